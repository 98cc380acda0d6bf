//! The model files of OpenTHFD (`.oth`) and OpenFDTD (`.ofd`), which share one format.

mod parser;
mod requests;
mod shapes;
mod values;

use std::path::Path;

use chardetng::EncodingDetector;
use ringfield_comm::{Comm, Error, Result};
use ringfield_maxwell::model::Model;
use ringfield_maxwell::results::Requests;
use ringfield_maxwell::{Doubt, Fault};

pub use self::parser::parse;
use crate::read_limited;

/// In bytes: about a million shapes.
const MAX_LENGTH: u64 = 128 << 20;
/// The most frequencies in one list.
pub const MAX_FREQUENCIES: usize = 100_001;

/// A model, and what its file asks to be done with it.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    /// Its title, on one line.
    pub title: String,
    /// The model, which has passed [`validate`](ringfield_maxwell::validate).
    pub model: Model,
    /// The frequencies of impedances, S-parameters and coupling.
    pub circuit_frequencies: Vec<f64>,
    /// The frequencies of far fields, near fields and cross sections.
    pub field_frequencies: Vec<f64>,
    /// The fields to compute.
    pub requests: Requests,
    /// Whether the parts of the gain include the mismatch.
    pub has_matching_loss: bool,
    /// OpenTHFD's iteration limit and tolerance. OpenFDTD's count time steps, and are left out.
    pub solver: Option<(usize, f64)>,
    /// Lines that may not do what their author meant.
    pub doubts: Vec<Doubt>,
}

/// Reads `path` on rank 0, and parses it on all. Collective.
pub fn read(comm: &Comm, path: &Path) -> Result<ModelFile> {
    parse_as(&read_text(comm, path)?, path)
}

/// Gives every rank the text of the model in `path`. Collective.
pub fn read_text(comm: &Comm, path: &Path) -> Result<String> {
    let text = comm.on_root(|| {
        let (bytes, mut detector) = (read_limited(path, MAX_LENGTH)?, EncodingDetector::new());
        detector.feed(&bytes, true);
        Ok(detector.guess(Some(b"jp"), true).decode(&bytes).0.into_owned())
    })?;
    Ok(comm.broadcast_text(&text.unwrap_or_default(), 0))
}

/// Parses `text`, with errors that name `path`.
pub fn parse_as(text: &str, path: &Path) -> Result<ModelFile> {
    parse(text).map_err(|Fault { line, cause }| match line {
        Some(line) => Error::input(cause).at(format_args!("{}, line {line}", path.display())),
        None => Error::input(cause).at(path.display()),
    })
}
