//! The names of a snapshot's files: `NAME.0`, `NAME.1`, … or `NAME.0.hdf5`, `NAME.1.hdf5`, …

use std::path::{Path, PathBuf};

/// `path`, or where there is no such file, the first file of a split snapshot of that name.
pub(crate) fn first_part(path: &Path) -> PathBuf {
    let whole = path.to_string_lossy();
    let stem = whole.strip_suffix(".hdf5").unwrap_or(&whole);
    let names = [path.into(), format!("{stem}.0.hdf5").into(), format!("{whole}.0").into()];
    names.into_iter().find(|name: &PathBuf| name.exists()).unwrap_or_else(|| path.into())
}

/// The name of file `number` of the snapshot that `path` is a file of.
pub(super) fn part(path: &Path, number: usize) -> Option<PathBuf> {
    let mut words: Vec<&str> = path.file_name()?.to_str()?.split('.').collect();
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let place = (1..words.len()).rev().take(2).find(|&place| is_number(words[place]))?;
    let number = number.to_string();
    words[place] = &number;
    Some(path.with_file_name(words.join(".")))
}
