//! The folder that a run writes: claiming it, and clearing an earlier run out of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::{PendingFile, Remark, read_error, write_error};
use ringfield_report::Page;
use serde::Serialize;
use serde_json::Value;

use crate::Observer;

/// Marks a folder as a run's, and is locked while the run lasts.
const MARKER: &str = ".ringfield";
const MARKER_TITLE: &str = "Ringfield run folder, format ";
const VERSION: u64 = 1;
const DEFAULT_PARENT: &str = "runs";

pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const CHECKPOINT: &str = "checkpoint.bin";
pub(crate) const EARLIER_CHECKPOINT: &str = "checkpoint.previous.bin";
/// The newest first.
pub(crate) const CHECKPOINTS: [&str; 2] = [CHECKPOINT, EARLIER_CHECKPOINT];
pub(crate) const REPORT: &str = "report.html";
pub(crate) const FILM: &str = "film.bin";

/// The names of all files that a run writes, with `#` for each number. They are removed in this
/// order, so that what is left after a kill can neither be resumed nor pass for a finished run.
const RUN_FILES: [&str; 20] = [
    SUMMARY,
    EARLIER_CHECKPOINT,
    CHECKPOINT,
    REPORT,
    FILM,
    "diagnostics.csv",
    "structure.csv",
    "events.csv",
    "final.hdf5",
    "snapshots/snapshot_#.hdf5",
    "spectrum.csv",
    "far_field.csv",
    "far_field.csv.part",
    "residuals.csv",
    "residuals.csv.part",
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
        existing: Existing,
    },
}

/// What becomes of a folder that holds something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Existing {
    Refuse,
    Overwrite,
    Continue,
}

impl Destination {
    pub(crate) fn given(
        path: &Option<PathBuf>,
        overwrites: bool,
        continues: bool,
    ) -> Result<Option<Destination>> {
        let existing = match (overwrites, continues) {
            (true, true) => return Err(Error::input("give --overwrite or --continue, not both")),
            (_, true) if path.is_none() => {
                return Err(Error::input("--continue needs the run's folder: give -o"));
            }
            (_, true) => Existing::Continue,
            (true, _) => Existing::Overwrite,
            _ => Existing::Refuse,
        };
        Ok(path.clone().map(|path| Destination::Given { path, existing }))
    }

    pub(crate) fn named_after(file: &Path) -> Destination {
        let stem = file.file_stem().filter(|stem| *stem != "-");
        Destination::Next {
            name: stem.map_or("stdin".into(), |stem| stem.to_string_lossy().into()),
        }
    }
}

/// A claimed folder. Only rank 0 has one. The system frees its lock when the process ends.
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    _lock: File,
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::input(format!("the folder {} {cause}", path.display()))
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
    /// Claims a folder for a new run that reads `inputs`.
    pub(crate) fn claim(destination: &Destination, inputs: &[PathBuf]) -> Result<Folder> {
        Folder::claim_for(destination, &RUN_FILES, inputs)
    }

    /// The same for a job that writes `files`, which are all that it replaces.
    pub(crate) fn claim_for(
        destination: &Destination,
        files: &[&str],
        inputs: &[PathBuf],
    ) -> Result<Folder> {
        let (path, existing) = match destination {
            Destination::Next { name } => (create_next(name)?, Existing::Refuse),
            Destination::Given { path, existing } => (path.clone(), *existing),
        };
        let (unwritable, refuse) =
            (|cause| unwritable(&path, cause), |cause: &str| refusal(&path, cause));
        let occupied = || {
            refuse(
                "is not empty. Choose another, or use --continue or --overwrite for the run in it",
            )
        };
        fs::create_dir_all(&path).map_err(unwritable)?;
        let is_marked = path.join(MARKER).exists();
        let earlier = is_marked.then(|| Folder::lock(&path, false)).transpose()?;
        if existing == Existing::Refuse && fs::read_dir(&path).map_err(unwritable)?.next().is_some()
        {
            return Err(occupied());
        }
        let stale = named_like(files, &path).map_err(unwritable)?;
        if let Some(file) = stale.first().map(|file| file.display()) {
            let is_input = |file: &PathBuf| inputs.iter().any(|input| is_same_file(file, input));
            if !is_marked {
                return Err(refuse(&format!(
                    "holds {file}, which no run of Ringfield wrote there"
                )));
            } else if existing == Existing::Continue {
                return Err(refuse(
                    "holds results, but no checkpoint to continue from. Choose another, or use --overwrite",
                ));
            } else if stale.iter().any(is_input) {
                return Err(refuse(
                    "holds this run's input, which --overwrite would remove. Choose another",
                ));
            }
        }
        let folder = earlier.map_or_else(|| Folder::lock(&path, true), Ok)?;
        stale.iter().try_for_each(fs::remove_file).map_err(unwritable)?;
        folder.remove_unfinished(files)?;
        // A subfolder that still holds the user's files stays.
        SUBFOLDERS.iter().for_each(|name| drop(fs::remove_dir(path.join(name))));
        Ok(folder)
    }

    /// Claims the folder of a run that is to go on.
    pub(crate) fn reopen(path: &Path) -> Result<Folder> {
        if !path.is_dir() {
            return Err(refusal(path, "does not exist"));
        } else if ![MARKER, CHECKPOINT, EARLIER_CHECKPOINT]
            .iter()
            .any(|name| path.join(name).exists())
        {
            return Err(refusal(path, "holds no run of Ringfield"));
        }
        // A copy of a folder often lacks its hidden files.
        let folder = Folder::lock(path, !path.join(MARKER).exists())?;
        folder.remove_unfinished(&RUN_FILES).map(|()| folder)
    }

    fn lock(path: &Path, is_new: bool) -> Result<Folder> {
        let (unwritable, in_use) =
            (|cause| unwritable(path, cause), || refusal(path, "is in use by another run"));
        let opened =
            File::options().read(true).write(true).create_new(is_new).open(path.join(MARKER));
        let mut lock = opened.map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => in_use(),
            _ => unwritable(cause),
        })?;
        // Any other error means a file system without locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(in_use());
        }
        let mut text = String::new();
        (&lock).take(100).read_to_string(&mut text).map_err(unwritable)?;
        let version =
            text.strip_prefix(MARKER_TITLE).and_then(|rest| rest.trim().parse::<u64>().ok());
        if let Some(version) = version.filter(|&version| version > VERSION) {
            let cause =
                format!("has format {version}, and this release reads up to format {VERSION}");
            return Err(refusal(path, &format!("{cause}. Use a newer Ringfield")));
        } else if text.is_empty() {
            lock.write_all(format!("{MARKER_TITLE}{VERSION}\n").as_bytes()).map_err(unwritable)?;
        }
        Ok(Folder { path: path.into(), _lock: lock })
    }

    /// Removes those files named like `pattern` that are `unwanted`.
    pub(crate) fn remove(&self, pattern: &str, unwanted: impl Fn(&Path) -> bool) -> Result<()> {
        self.remove_all(&[pattern], unwanted)
    }

    fn remove_all(&self, patterns: &[&str], unwanted: impl Fn(&Path) -> bool) -> Result<()> {
        named_like(patterns, &self.path)
            .and_then(|files| {
                files.iter().filter(|file| unwanted(file)).try_for_each(fs::remove_file)
            })
            .map_err(|cause| write_error(&self.path, cause))
    }

    /// Removes what a killed job was writing.
    fn remove_unfinished(&self, files: &[&str]) -> Result<()> {
        let patterns: Vec<String> = files
            .iter()
            .map(|file| PendingFile::temporary(Path::new(file), "#").display().to_string())
            .collect();
        self.remove_all(&Vec::from_iter(patterns.iter().map(String::as_str)), |_| true)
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

    /// A run's results stand without their report, so trouble with it is only a warning.
    pub(crate) fn write_report(&self, page: Result<Page>, observer: &mut dyn Observer) {
        if let Err(error) = page.and_then(|page| self.write(REPORT, page.into_html().as_bytes())) {
            observer.remark(Remark::Warning(format!("there is no report: {error}")));
        }
    }
}

/// The text of a file that a run may not have written.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>> {
    path.exists()
        .then(|| fs::read_to_string(path).map_err(|cause| read_error(path, cause)))
        .transpose()
}

/// That of the run in `folder`, if it has finished.
pub(crate) fn read_summary(folder: &Path) -> Result<Option<Value>> {
    let path = folder.join(SUMMARY);
    let parse = |text: String| {
        serde_json::from_str(&text)
            .map_err(|cause| Error::input(cause.to_string()).at(path.display()))
    };
    read_if_present(&path)?.map(parse).transpose()
}

/// The error for `--continue` in a folder whose run has some `difference`.
pub(crate) fn another_run(path: &Path, difference: &str) -> Error {
    let advice = "Choose another, or use --overwrite in place of --continue";
    refusal(path, &format!("holds a run with {difference}. {advice}"))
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

/// The files in `folder` whose names match one of `patterns`, in the patterns' order.
pub(crate) fn named_like(patterns: &[&str], folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let is_named = |subfolder: &&str| patterns.iter().any(|pattern| pattern.starts_with(subfolder));
    let subfolders = [""].into_iter().chain(SUBFOLDERS).filter(is_named);
    for subfolder in subfolders.filter(|name| folder.join(name).is_dir()) {
        for entry in fs::read_dir(folder.join(subfolder))? {
            let entry = entry?;
            let name = format!("{subfolder}{}", entry.file_name().to_string_lossy());
            let place = patterns.iter().position(|pattern| matches(pattern, &name));
            files.extend(place.map(|place| (place, entry.path())));
        }
    }
    files.sort();
    Ok(files.into_iter().map(|(_, path)| path).collect())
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
