//! Writing and reading frames.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use ringfield_comm::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{message, write_error};

/// The version that is written, and the newest that can be read.
const VERSION: u64 = 1;
const TITLE: &str = "Ringfield checkpoint for ";
const MAX_FIRST_LINE: u64 = 100;
/// A frame's length and its CRC.
const OVERHEAD: u64 = 12;

/// The solver that a checkpoint is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A state, and then bodies.
    Gravity,
    /// A model, and then results as they come.
    Maxwell,
}

impl Kind {
    fn command(self) -> &'static str {
        if self == Kind::Gravity { "nbody" } else { "em" }
    }
}

/// Appends frames to a file.
pub struct FrameWriter {
    file: BufWriter<File>,
    sum: Hasher,
    /// What errors call the file.
    name: PathBuf,
}

impl FrameWriter {
    /// Starts a file at `path`, which will be called `name`.
    pub fn create(path: &Path, name: &Path, kind: Kind) -> Result<FrameWriter> {
        let file = File::create_new(path).map_err(|cause| write_error(name, cause))?;
        let mut writer =
            FrameWriter { file: BufWriter::new(file), sum: Hasher::new(), name: name.into() };
        let line = format!("{TITLE}{}, format {VERSION}\n", kind.command());
        writer.put(line.as_bytes()).map_err(|cause| write_error(name, cause))?;
        Ok(writer)
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.sum.update(bytes);
        self.file.write_all(bytes)
    }

    /// Appends one frame that holds all `parts`.
    pub(super) fn add_bytes(&mut self, parts: &[&[u8]]) -> Result<()> {
        let length = parts.iter().map(|part| part.len() as u64).sum::<u64>();
        self.put(&length.to_le_bytes())
            .and_then(|()| parts.iter().try_for_each(|part| self.put(part)))
            .and_then(|()| self.file.write_all(&self.sum.clone().finalize().to_le_bytes()))
            .and_then(|()| self.file.flush())
            .map_err(|cause| write_error(&self.name, cause))
    }

    /// Has the system start to put on the disk what is written, while more is being made.
    pub(super) fn hurry(&self) {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(self.file.get_ref(), 0, None, rustix::fs::Advice::DontNeed);
    }

    /// Appends `value`. Killing the process then no longer loses it.
    pub fn add(&mut self, value: &impl Serialize) -> Result<()> {
        self.add_bytes(&[&message::encode(value)])
    }

    /// Returns when all frames are on the disk.
    pub fn sync(&self) -> Result<()> {
        self.file.get_ref().sync_all().map_err(|cause| write_error(&self.name, cause))
    }
}

/// Reads frames in order, and gives out none that fails its CRC.
pub struct FrameReader {
    file: BufReader<File>,
    sum: Hasher,
    path: PathBuf,
    left: u64,
    frame: Vec<u8>,
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::failure(format!("{} is damaged: {}", path.display(), cause.to_string()))
}

impl Kind {
    /// That of the checkpoint at `path`, if it starts as one does.
    pub fn of(path: &Path) -> Option<Kind> {
        let mut start = Vec::new();
        File::open(path).ok()?.take(MAX_FIRST_LINE).read_to_end(&mut start).ok()?;
        let command = start.strip_prefix(TITLE.as_bytes())?;
        let is_named = |kind: &Kind| command.starts_with(kind.command().as_bytes());
        [Kind::Gravity, Kind::Maxwell].into_iter().find(is_named)
    }
}

impl FrameReader {
    /// Opens a checkpoint of `kind`.
    pub fn open(path: &Path, kind: Kind) -> Result<FrameReader> {
        let unreadable = |cause| damaged(path, cause);
        let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
        let (length, mut line) = (file.get_ref().metadata().map_err(unreadable)?.len(), Vec::new());
        file.by_ref().take(MAX_FIRST_LINE).read_until(b'\n', &mut line).map_err(unreadable)?;
        let text = String::from_utf8_lossy(&line);
        let parts = text.strip_prefix(TITLE).and_then(|rest| rest.split_once(", format "));
        let (command, version) = parts.unwrap_or_default();
        let refuse = |cause| Err(Error::input(cause).at(path.display()));
        match version.strip_suffix('\n').and_then(|version| version.parse().ok()) {
            Some(VERSION) if command == kind.command() => {}
            Some(version) if version > VERSION => {
                return refuse(format!(
                    "it has format {version}, and this release reads up to format {VERSION}. Use \
                     a newer Ringfield"
                ));
            }
            Some(_)
                if [Kind::Gravity, Kind::Maxwell].map(Kind::command).contains(&command)
                    && command != kind.command() =>
            {
                return refuse(format!("it is for `ringfield {command} resume`"));
            }
            _ => return Err(damaged(path, "it does not start as a checkpoint does")),
        }
        let (mut sum, left) = (Hasher::new(), length.saturating_sub(line.len() as u64));
        sum.update(&line);
        Ok(FrameReader { file, sum, path: path.into(), left, frame: Vec::new() })
    }

    /// The bytes after the frames that have been read.
    pub fn bytes_left(&self) -> u64 {
        self.left
    }

    pub(super) fn damaged(&self, cause: &str) -> Error {
        damaged(&self.path, cause)
    }

    pub(super) fn next_bytes(&mut self) -> Result<&[u8]> {
        let (mut length, mut sum) = ([0; 8], [0; 4]);
        let cut_short = |_| damaged(&self.path, "it is cut short");
        self.file.read_exact(&mut length).map_err(cut_short)?;
        self.sum.update(&length);
        let length = u64::from_le_bytes(length);
        let left = self.left.checked_sub(length.saturating_add(OVERHEAD));
        self.left = left.ok_or_else(|| self.damaged("it is cut short"))?;
        self.frame.resize(length as usize, 0);
        self.file.read_exact(&mut self.frame).map_err(cut_short)?;
        self.file.read_exact(&mut sum).map_err(cut_short)?;
        self.sum.update(&self.frame);
        match self.sum.clone().finalize() == u32::from_le_bytes(sum) {
            true => Ok(&self.frame),
            false => Err(self.damaged("its checksum is wrong")),
        }
    }

    /// The value in the next frame.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        rmp_serde::from_slice(self.next_bytes()?).map_err(|cause| damaged(&self.path, cause))
    }
}
