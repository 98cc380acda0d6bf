//! What the readers of hand-written files have in common.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ringfield_comm::{Error, Result};

use crate::read::read_error;

/// How alike a wrong name and a right one must be for the right one to be suggested.
const MIN_SIMILARITY: f64 = 0.5;

/// All of a file that has at most `limit` bytes.
pub fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    match length.map_err(|cause| read_error(path, cause))? {
        length if length as u64 <= limit => Ok(bytes),
        _ => Err(Error::input(format!("it is longer than the limit of {limit} bytes"))
            .at(path.display())),
    }
}

/// A sentence that offers the `known` name nearest to `wrong`, or else all of them.
pub fn suggest(wrong: &str, known: &[&str]) -> String {
    let wrong: String = wrong.to_lowercase().chars().take(100).collect();
    let similarity =
        |name: &str| strsim::normalized_damerau_levenshtein(&wrong, &name.to_lowercase());
    let nearest = known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    match nearest.filter(|name| similarity(name) >= MIN_SIMILARITY) {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("The choices are {}", known.join(", ")),
    }
}
