//! Reading and writing bodies, on one rank.

use std::path::Path;

use ringfield_comm::{Comm, Layout, Result};
use ringfield_formats::{Format, Metadata, PendingFile, read, write_bodies};
use ringfield_nbody::models;

use super::timing::seconds;
use crate::cluster::FileSpeeds;

const BUDGET: f64 = 0.05;
const BODIES: usize = 50_000;

pub(super) fn measure(folder: &Path) -> Result<FileSpeeds> {
    let (solo, layout) = (Comm::solo(), Layout::Cyclic);
    // It is never committed, so it is gone at the end.
    let file = PendingFile::new(&folder.join("bodies"))?;
    let time = |work: &dyn Fn() -> Result<()>| {
        let mut outcome = Ok(());
        let seconds = seconds(&solo, BUDGET, || outcome = outcome.clone().and_then(|()| work()));
        outcome.map(|()| seconds)
    };
    let [few, many] = [2, BODIES].map(|bodies| models::plummer(&solo, layout, bodies, 1));
    let (few, many) = (few?, many?);
    let write = |system, format| {
        // A run writes new files, and replacing one costs some file systems a flush.
        let _ = std::fs::remove_file(file.path());
        write_bodies(system, &Metadata::default(), file.path(), format)
    };
    let file_seconds = time(&|| write(&few, Format::Hdf5))?;
    let hdf5_body_seconds = time(&|| write(&many, Format::Hdf5))? / BODIES as f64;
    write(&many, Format::Csv)?;
    let text_body_seconds = time(&|| read(&solo, file.path(), layout).map(drop))? / BODIES as f64;
    Ok(FileSpeeds { file_seconds, hdf5_body_seconds, text_body_seconds })
}
