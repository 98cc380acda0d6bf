//! Reading a TOML case file, with errors that give the line.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::{read_limited, suggest};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use strum::VariantNames;
use toml::Spanned;

/// In bytes. A case is a dozen short lines.
const MAX_LENGTH: u64 = 1 << 20;

/// A setting whose value cannot be used.
pub(crate) struct Problem {
    pub(crate) key: &'static str,
    /// It continues a sentence that starts with the key.
    pub(crate) cause: String,
}

impl Problem {
    /// The error for a value that came from the command line or from Rust.
    pub(crate) fn into_error(self) -> Error {
        Error::input(format!("--{} {}", self.key.replace('_', "-"), self.cause))
    }
}

/// Reads `path` on rank 0, and parses and checks it on all. Collective.
pub(crate) fn load<T: DeserializeOwned>(
    world: &Comm,
    path: &Path,
    check: impl FnOnce(&T) -> Result<(), Problem>,
) -> Result<T> {
    let text = world.broadcast_text(&world.on_root(|| read(path))?.unwrap_or_default(), 0);
    let error = |span: Option<Range<usize>>, cause: String| {
        let line =
            text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n');
        Error::input(cause).at(format_args!("{}, line {}", path.display(), line.count() + 1))
    };
    let case =
        toml::from_str(&text).map_err(|cause| error(cause.span(), explain(cause.message())))?;
    check(&case).map_err(|Problem { key, cause }| {
        let values: BTreeMap<String, Spanned<toml::Value>> =
            toml::from_str(&text).unwrap_or_default();
        error(values.get(key).map(Spanned::span), format!("{key} {cause}"))
    })?;
    Ok(case)
}

fn read(path: &Path) -> Result<String> {
    let bytes = read_limited(path, MAX_LENGTH)?;
    String::from_utf8(bytes)
        .map_err(|_| Error::input("a case file must be in UTF-8").at(path.display()))
}

/// Rewords serde's complaint about an unknown field, which quotes it and then all known ones.
fn explain(message: &str) -> String {
    let names: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match names.split_first() {
        Some((key, known)) if message.starts_with("unknown field") => {
            format!("unknown key `{key}`. {}", suggest(key, known))
        }
        _ => message.replace('\n', "; "),
    }
}

/// The choice called `name`, or a message that suggests one.
pub fn by_name<T: FromStr + VariantNames>(name: &str) -> Result<T, String> {
    name.parse().map_err(|_| format!("`{name}` is not available. {}", suggest(name, T::VARIANTS)))
}

pub(crate) fn named<'de, D: Deserializer<'de>, T: FromStr + VariantNames>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    name(deserializer).map(Some)
}

/// A text, or a list of them.
pub(crate) fn one_or_more<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "it must be a text in quotes, or a list of them")]
    enum Texts {
        One(String),
        More(Vec<String>),
    }
    let texts = match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::More(texts) => texts,
    };
    texts.iter().map(|text| text.parse().map_err(D::Error::custom)).collect()
}

pub(crate) fn name<'de, D: Deserializer<'de>, T: FromStr + VariantNames>(
    deserializer: D,
) -> Result<T, D::Error> {
    by_name(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}
