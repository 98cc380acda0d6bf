//! The folder that a run writes: claiming it, and clearing an earlier run out of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};

/// Marks a folder as a run's, and is locked while the run lasts.
const MARKER: &str = ".ringfield";
const MARKER_TEXT: &str = "Ringfield run folder, format 1\n";
const DEFAULT_PARENT: &str = "runs";

pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const DIAGNOSTICS: &str = "diagnostics.csv";
pub(crate) const FINAL: &str = "final.hdf5";
pub(crate) const SNAPSHOTS: &str = "snapshots";

pub(crate) fn snapshot_name(number: u64) -> String {
    format!("snapshot_{number:06}.hdf5")
}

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
        let (marker, stale) = (path.join(MARKER), run_files(&path).map_err(unwritable)?);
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
        fs::create_dir_all(path.join(SNAPSHOTS)).map_err(unwritable)?;
        Ok(Folder { path, _lock: lock })
    }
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

/// The files in `folder` that have the names of a run's.
fn run_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files: Vec<_> = [SUMMARY, DIAGNOSTICS, FINAL].map(|name| folder.join(name)).into();
    files.retain(|file| file.symlink_metadata().is_ok());
    let snapshots = match fs::read_dir(folder.join(SNAPSHOTS)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(files),
        snapshots => snapshots?,
    };
    for entry in snapshots {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let number = name.trim_start_matches("snapshot_").trim_end_matches(".hdf5").parse();
        if number.is_ok_and(|number| snapshot_name(number) == name) {
            files.push(entry.path());
        }
    }
    Ok(files)
}

/// Whether two paths lead to one file.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}
