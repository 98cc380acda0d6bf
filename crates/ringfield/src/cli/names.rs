//! Options whose value is one of a few names, which a shell can complete.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::str::FromStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};
use strum::VariantNames;

use crate::by_name;

#[derive(Clone)]
pub struct Names<T>(PhantomData<T>);

pub fn one_of<T>() -> Names<T> {
    Names(PhantomData)
}

impl<T: FromStr + VariantNames + Clone + Send + Sync + 'static> TypedValueParser for Names<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        option: Option<&Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        by_name::<T>.parse_ref(command, option, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::VARIANTS.iter().map(PossibleValue::new)))
    }
}
