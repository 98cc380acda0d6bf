//! A table that grows in place while a run lasts.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use ringfield_comm::Result;
use ringfield_formats::write_error;

pub(crate) struct GrowingFile {
    path: PathBuf,
    file: File,
    length: u64,
}

impl GrowingFile {
    /// Goes on after the first `length` bytes of `path`.
    pub(crate) fn open(path: &Path, length: u64) -> Result<GrowingFile> {
        let file = File::options().append(true).create(true).open(path);
        let file = file.and_then(|file| file.set_len(length).map(|()| file));
        let file = file.map_err(|cause| write_error(path, cause))?;
        Ok(GrowingFile { path: path.into(), file, length })
    }

    /// Appends all `rows`, or on a full disk none.
    pub(crate) fn append(&mut self, rows: &[u8]) -> Result<()> {
        self.file.write_all(rows).map_err(|cause| {
            let _ = self.file.set_len(self.length);
            write_error(&self.path, cause)
        })?;
        self.length += rows.len() as u64;
        Ok(())
    }
}
