//! The folder that a run writes: claiming it, and clearing an earlier run out of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::PendingFile;
use serde::Serialize;

/// Marks a folder as a run's, and is locked while the run lasts.
const MARKER: &str = ".ringfield";
const MARKER_TEXT: &str = "Ringfield run folder, format 1\n";
const DEFAULT_PARENT: &str = "runs";

const SUMMARY: &str = "summary.json";

/// The names of all files that a run writes, with `#` for each number.
const RUN_FILES: [&str; 12] = [
    SUMMARY,
    "diagnostics.csv",
    "final.hdf5",
    "snapshots/snapshot_#.hdf5",
    "spectrum.csv",
    "far_field.csv",
    "residuals.csv",
    "ports.s1p",
    "feed#.s1p",
    "feed#_active.s1p",
    "fields/line#_#.csv",
    "fields/plane#_#.vtk",
];
const SUBFOLDERS: [&str; 2] = ["snapshots/", "fields/"];

/// Where a run's files go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    /// The next free `runs/NAME-001`.
    Next {
        name: String,
    },
    Given {
        path: PathBuf,
        overwrite: bool,
    },
}

impl Destination {
    pub(crate) fn given(path: &Option<PathBuf>, overwrite: bool) -> Option<Destination> {
        Some(Destination::Given { path: path.clone()?, overwrite })
    }

    pub(crate) fn named_after(file: &Path) -> Destination {
        Destination::Next { name: file.file_stem().unwrap_or_default().to_string_lossy().into() }
    }
}

/// A claimed folder. Only rank 0 has one.
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    _lock: File,
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    let message = format!("cannot write to the folder {}: {cause}", path.display());
    if cause.kind() == ErrorKind::StorageFull {
        Error::failure(message)
    } else {
        Error::input(message)
    }
}

impl Folder {
    /// Claims a folder for a run that reads `input`.
    pub(crate) fn claim(destination: &Destination, input: Option<&Path>) -> Result<Folder> {
        Folder::claim_for(destination, &RUN_FILES, input)
    }

    /// The same for a job that writes `files`, which are all that it replaces.
    pub(crate) fn claim_for(
        destination: &Destination,
        files: &[&str],
        input: Option<&Path>,
    ) -> Result<Folder> {
        let (path, overwrite) = match destination {
            Destination::Next { name } => (create_next(name)?, false),
            Destination::Given { path, overwrite } => (path.clone(), *overwrite),
        };
        let unwritable = |cause| unwritable(&path, cause);
        let refuse = |cause: &str| Error::input(format!("the folder {} {cause}", path.display()));
        let occupied =
            || refuse("is not empty. Choose another, or use --overwrite to replace the run in it");

        fs::create_dir_all(&path).map_err(unwritable)?;
        if !overwrite && fs::read_dir(&path).map_err(unwritable)?.next().is_some() {
            return Err(occupied());
        }
        let (marker, stale) = (path.join(MARKER), named_like(files, &path).map_err(unwritable)?);
        if let Some(foreign) = stale.first().filter(|_| !marker.exists()) {
            return Err(refuse(&format!(
                "holds {}, which no run of Ringfield wrote there",
                foreign.display()
            )));
        }
        if input.is_some_and(|input| stale.iter().any(|file| is_same_file(file, input))) {
            return Err(refuse(
                "holds this run's input, which --overwrite would remove. Choose another",
            ));
        }
        let mut options = File::options();
        let opened =
            options.write(true).create(true).truncate(false).create_new(!overwrite).open(&marker);
        let mut lock = opened.map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => occupied(),
            _ => unwritable(cause),
        })?;
        // Any other error means a file system without locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(refuse("is in use by another run"));
        }
        lock.write_all(MARKER_TEXT.as_bytes()).map_err(unwritable)?;
        stale.iter().try_for_each(fs::remove_file).map_err(unwritable)?;
        // A subfolder that still holds the user's files stays.
        SUBFOLDERS.iter().for_each(|name| drop(fs::remove_dir(path.join(name))));
        Ok(Folder { path, _lock: lock })
    }

    pub(crate) fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        PendingFile::write(&self.path.join(name), contents).map_err(in_mid_run)
    }

    pub(crate) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(value).expect("it is plain data");
        self.write(name, (text + "\n").as_bytes())
    }

    pub(crate) fn write_summary(&self, summary: &impl Serialize) -> Result<()> {
        self.write_json(SUMMARY, summary)
    }
}

/// The folder was writable when the run began, so trouble with it is no longer the input's fault.
pub(crate) fn in_mid_run(error: Error) -> Error {
    Error::failure(error.to_string())
}

/// Creating a folder is atomic, so runs that start together get different ones.
fn create_next(name: &str) -> Result<PathBuf> {
    let parent = Path::new(DEFAULT_PARENT);
    fs::create_dir_all(parent).map_err(|cause| unwritable(parent, cause))?;
    let mut number = 1;
    loop {
        let path = parent.join(format!("{name}-{number:03}"));
        match fs::create_dir(&path) {
            Ok(()) => return Ok(path),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(cause) => return Err(unwritable(&path, cause)),
        }
    }
}

/// The files in `folder` whose names match one of `patterns`.
fn named_like(patterns: &[&str], folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for subfolder in [""].into_iter().chain(SUBFOLDERS).filter(|name| folder.join(name).is_dir()) {
        for entry in fs::read_dir(folder.join(subfolder))? {
            let entry = entry?;
            let name = format!("{subfolder}{}", entry.file_name().to_string_lossy());
            files.extend(
                patterns.iter().any(|pattern| matches(pattern, &name)).then(|| entry.path()),
            );
        }
    }
    Ok(files)
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('#') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|number| {
        let after = number.trim_start_matches(|c: char| c.is_ascii_digit());
        after.len() < number.len() && matches(rest, after)
    })
}

/// Whether two paths lead to one file.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}
