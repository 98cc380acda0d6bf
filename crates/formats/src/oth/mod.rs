//! The model files of OpenTHFD (`.oth`) and OpenFDTD (`.ofd`), which share one format.

mod drawing;
mod parser;
mod requests;
mod shapes;
mod values;

use std::path::Path;

use chardetng::EncodingDetector;
use ringfield_comm::{Comm, Error, Result};
use ringfield_maxwell::model::Model;
use ringfield_maxwell::results::Requests;
use ringfield_maxwell::{Doubt, Fault, validate};
use serde::{Deserialize, Serialize};

pub use self::drawing::Drawing;
pub use self::parser::parse;
use crate::read_limited;

/// In bytes: about a million shapes.
const MAX_LENGTH: u64 = 128 << 20;
/// The most frequencies in one list.
pub const MAX_FREQUENCIES: usize = 100_001;

/// A model, and what its file asks to be done with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    /// Its title, on one line.
    pub title: String,
    /// The model, which has passed [`validate`].
    pub model: Model,
    /// The frequencies of impedances, S-parameters and coupling.
    pub circuit_frequencies: Vec<f64>,
    /// The frequencies of far fields, near fields and cross sections.
    pub field_frequencies: Vec<f64>,
    /// The fields to compute.
    pub requests: Requests,
    /// How to draw the results.
    pub drawing: Drawing,
    /// Whether the parts of the gain include the mismatch.
    pub has_matching_loss: bool,
    /// OpenTHFD's iteration limit and tolerance. OpenFDTD's count time steps, and are left out.
    pub solver: Option<(usize, f64)>,
    /// Lines that may not do what their author meant.
    pub doubts: Vec<Doubt>,
}

impl ModelFile {
    /// Holds what a program has made or changed to the limits of a file. `name` is for the error.
    pub fn validate(&self, name: &Path) -> Result<()> {
        let are_sound = |list: &Vec<f64>| {
            list.len() <= MAX_FREQUENCIES && list.iter().all(|hz| (1e-100..=1e100).contains(hz))
        };
        let own = if ![&self.circuit_frequencies, &self.field_frequencies]
            .into_iter()
            .all(are_sound)
        {
            Err(format!("its frequencies must be above 0, and at most {MAX_FREQUENCIES} in a list"))
        } else if self.model.points.len() > parser::MAX_POINTS {
            Err(format!("it is limited to {} points", parser::MAX_POINTS))
        } else {
            requests::validate(&self.requests).and_then(|()| self.drawing.validate())
        };
        let own = own.map_err(|cause| Fault { line: None, cause });
        own.and_then(|()| validate(&self.model)).map_err(|fault| blame(name, fault))
    }
}

fn blame(path: &Path, Fault { line, cause }: Fault) -> Error {
    match line {
        Some(line) => Error::input(cause).at(format_args!("{}, line {line}", path.display())),
        None => Error::input(cause).at(path.display()),
    }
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
    parse(text).map_err(|fault| blame(path, fault))
}
