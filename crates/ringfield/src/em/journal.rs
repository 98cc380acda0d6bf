//! A Maxwell run's checkpoint: what it is to solve, and then each frequency as it is finished.
//!
//! These types are a stored format. A change to them needs a new version, and a way from the old.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ringfield_comm::{Error, Result};
use ringfield_formats::PendingFile;
use ringfield_formats::checkpoint::{FrameReader, FrameWriter, Kind};
use ringfield_formats::oth::{self, ModelFile};
use ringfield_maxwell::results::Results;
use serde::{Deserialize, Serialize};

use super::Case;
use crate::Seconds;
use crate::folder::{CHECKPOINT, in_mid_run};

/// What defines a run.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Task {
    /// What messages call the model.
    pub(super) name: String,
    pub(super) model: Source,
    pub(super) frequencies: Vec<f64>,
    pub(super) tolerance: Option<f64>,
    pub(super) max_iterations: Option<usize>,
    pub(super) solver: Option<String>,
    pub(super) operator: Option<String>,
    pub(super) full: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Source {
    Text(String),
    /// A model that a program made.
    Made(Box<ModelFile>),
}

/// Bytes that were written to one of the folder's files.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Piece {
    pub(super) file: String,
    pub(super) start: u64,
    pub(super) length: u64,
    pub(super) crc: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Entry<'a> {
    /// The next frequency in order. Its far and near fields are in the `pieces` alone.
    Written { results: Cow<'a, Results>, pieces: Vec<Piece> },
    /// One that was solved ahead of its turn, with its fields.
    Held(Cow<'a, Results>),
    /// What a job took.
    Spent(Seconds),
}

impl Task {
    pub(super) fn new(name: &Path, model: Source, case: &Case) -> Task {
        Task {
            name: name.display().to_string(),
            model,
            frequencies: case.frequencies.clone(),
            tolerance: case.tolerance,
            max_iterations: case.max_iterations,
            solver: case.solver.map(|solver| solver.to_string()),
            operator: case.operator.map(|operator| operator.to_string()),
            full: case.full,
        }
    }

    pub(super) fn file(&self) -> Result<ModelFile> {
        match &self.model {
            Source::Text(text) => oth::parse_as(text, self.name.as_ref()),
            Source::Made(file) => file.validate(self.name.as_ref()).map(|()| *file.clone()),
        }
    }

    /// `case`, with what it leaves open as the run had it.
    pub(super) fn fill_in(&self, case: &Case) -> Case {
        Case {
            frequencies: self.frequencies.clone(),
            tolerance: case.tolerance.or(self.tolerance),
            max_iterations: case.max_iterations.or(self.max_iterations),
            solver: case.solver.or(self.solver.as_ref().and_then(|name| name.parse().ok())),
            operator: case.operator.or(self.operator.as_ref().and_then(|name| name.parse().ok())),
            full: case.full || self.full,
            ..case.clone()
        }
    }

    /// The first thing that makes its results other than those of `wanted`.
    pub(super) fn difference(&self, wanted: &Task) -> Option<&'static str> {
        let differences = [
            (self.model != wanted.model, "another model"),
            (self.frequencies != wanted.frequencies, "another --frequency"),
            (self.tolerance != wanted.tolerance, "another --tolerance"),
            (self.full != wanted.full, "another choice of --full"),
        ];
        differences.into_iter().find(|difference| difference.0).map(|difference| difference.1)
    }
}

impl Piece {
    /// Its bytes, if the file at `path` still holds them.
    pub(super) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.start))?;
            file.take(self.length).read_to_end(&mut bytes)
        });
        let is_whole = read.is_ok_and(|length| length as u64 == self.length);
        (is_whole && crc32fast::hash(&bytes) == self.crc).then_some(bytes)
    }

    pub(super) fn is_in(&self, path: &Path) -> bool {
        self.read(path).is_some()
    }
}

/// The task in `folder`'s checkpoint, and a reader of the entries after it.
pub(super) fn open(folder: &Path) -> Result<(Task, FrameReader)> {
    let path = folder.join(CHECKPOINT);
    if !path.exists() {
        return Err(Error::input(format!("the folder {} holds no checkpoint", folder.display())));
    }
    let read = |mut frames: FrameReader| Ok((frames.value()?, frames));
    FrameReader::open(&path, Kind::Maxwell).and_then(read).map_err(|e| Error::input(e.to_string()))
}

/// Replaces `folder`'s checkpoint by one of `entries`, to which more can be added.
pub(super) fn write(folder: &Path, task: &Task, entries: &[Entry]) -> Result<FrameWriter> {
    let path = folder.join(CHECKPOINT);
    let file = PendingFile::new(&path).map_err(in_mid_run)?;
    let mut frames = FrameWriter::create(file.path(), &path, Kind::Maxwell)?;
    frames.add(task)?;
    entries.iter().try_for_each(|entry| frames.add(entry))?;
    if !entries.is_empty() {
        frames.sync()?;
    }
    file.commit().map(|()| frames)
}
