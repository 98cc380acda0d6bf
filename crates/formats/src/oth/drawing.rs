//! The lines that say how results are to be drawn.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::values::{Parsed, Values};
use crate::suggest;

pub(super) const KEYS: [&str; 18] = [
    "plotzin",
    "plotyin",
    "plotref",
    "plotspara",
    "plotcoupling",
    "far1dcomponent",
    "far1dstyle",
    "far1ddb",
    "far1dnorm",
    "far1dscale",
    "far2dcomponent",
    "far2ddb",
    "far2dscale",
    "near1ddb",
    "near1dscale",
    "near2ddb",
    "near2dscale",
    "near2dcontour",
];
/// No key has more.
const MAX_VALUES: usize = 7;

/// Scales, styles and components. They change no result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Drawing {
    /// The numbers after each key, such as `far1dscale`. Those of `plotfar0d` follow its angles.
    pub keys: BTreeMap<String, Vec<f64>>,
    /// For each near request, the axis of the one component to draw.
    pub near_components: Vec<Option<usize>>,
}

impl Drawing {
    /// Takes a line whose key is among [`KEYS`].
    pub(super) fn add(&mut self, values: &mut Values) -> Parsed {
        Values { words: values.words.clone(), ..*values }.number("value")?;
        self.add_rest(values);
        Ok(())
    }

    pub(super) fn add_rest(&mut self, values: &mut Values) {
        let numbers = (0..MAX_VALUES).map_while(|_| values.number("value").ok()).collect();
        self.keys.insert(values.key.into(), numbers);
    }

    pub(super) fn validate(&self) -> Parsed {
        match self.keys.keys().find(|key| *key != "plotfar0d" && !KEYS.contains(&key.as_str())) {
            Some(key) => Err(format!("unknown drawing key `{key}`. {}", suggest(key, &KEYS))),
            None => Ok(()),
        }
    }

    /// Whether the value in `place` of `key` is other than 0, if it is given.
    pub fn flag(&self, key: &str, place: usize) -> Option<bool> {
        self.keys.get(key)?.get(place).map(|value| *value != 0.0)
    }

    /// The ends of the scale that `key` gives: as `min max`, or in a plot's key as `2 min max`.
    pub fn range(&self, key: &str) -> Option<[f64; 2]> {
        let values = &self.keys.get(key)?[..];
        let ends = if key.starts_with("plot") { values.strip_prefix(&[2.0])? } else { values };
        ends.first_chunk().copied().filter(|[least, most]| least < most)
    }
}
