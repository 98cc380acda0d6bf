//! Reading a TOML case file, with errors that give the line.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use ringfield_comm::{Comm, Error, Result};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use strum::VariantNames;
use toml::Spanned;

/// In bytes. A case is a dozen short lines.
const MAX_LENGTH: u64 = 1 << 20;
/// How alike a wrong name and a right one must be for the right one to be suggested.
const MIN_SIMILARITY: f64 = 0.5;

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
    let mut text = String::new();
    let length =
        File::open(path).and_then(|file| file.take(MAX_LENGTH + 1).read_to_string(&mut text));
    match length
        .map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?
    {
        length if length as u64 <= MAX_LENGTH => Ok(text),
        _ => Err(Error::input(format!("a case file is limited to {MAX_LENGTH} bytes"))
            .at(path.display())),
    }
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

fn suggest(wrong: &str, known: &[&str]) -> String {
    let similarity = |name: &str| {
        strsim::normalized_damerau_levenshtein(&wrong.to_lowercase(), &name.to_lowercase())
    };
    let nearest = known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    match nearest.filter(|name| similarity(name) >= MIN_SIMILARITY) {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("The choices are {}", known.join(", ")),
    }
}

/// The choice called `name`, or a message that suggests one.
pub fn by_name<T: FromStr + VariantNames>(name: &str) -> Result<T, String> {
    name.parse().map_err(|_| format!("`{name}` is not available. {}", suggest(name, T::VARIANTS)))
}

pub(crate) fn named<'de, D: Deserializer<'de>, T: FromStr + VariantNames>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    by_name(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}
