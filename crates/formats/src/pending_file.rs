//! Writing a file so that its name never holds half of it.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};

/// The error for a file that could not be written to the end.
pub fn write_error(path: &Path, cause: impl Display) -> Error {
    Error::failure(format!("cannot write {}: {cause}", path.display()))
}

/// Returns when the contents of a file, or the names in a folder, are on the disk.
pub fn sync(path: &Path) -> Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        // Some file systems cannot do it for a folder.
        Err(cause) if cause.kind() == ErrorKind::InvalidInput && path.is_dir() => Ok(()),
        outcome => outcome.map_err(|cause| write_error(path, cause)),
    }
}

/// A file that is written under a temporary name. Dropping it uncommitted removes it.
pub struct PendingFile {
    temporary: PathBuf,
    destination: PathBuf,
}

impl PendingFile {
    /// Checks that `path` can be written, and leaves whatever is there as it is.
    pub fn new(path: &Path) -> Result<PendingFile> {
        let refuse = |cause: &dyn Display| Error::input(write_error(path, cause).to_string());
        // A link is followed, as writing through it would.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        match fs::metadata(&destination) {
            Ok(old) if !old.is_file() => return Err(refuse(&"it is not a regular file")),
            Ok(old) if old.permissions().readonly() => return Err(refuse(&"it is read-only")),
            _ => {}
        }
        let temporary = PendingFile::temporary(&destination, std::process::id());
        match File::create_new(&temporary).and_then(|_| fs::remove_file(&temporary)) {
            Ok(()) => Ok(PendingFile { temporary, destination }),
            Err(cause) if cause.kind() == ErrorKind::StorageFull => Err(write_error(path, cause)),
            Err(cause) => Err(refuse(&cause)),
        }
    }

    /// The name under which the process of this `id` writes `path`.
    pub fn temporary(path: &Path, id: impl Display) -> PathBuf {
        path.with_file_name(format!(".{}.{id}.tmp", path.file_name().unwrap_or_default().display()))
    }

    /// Writes `contents` as the whole of `path`.
    pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
        let file = PendingFile::new(path)?;
        fs::write(file.path(), contents).map_err(|cause| write_error(path, cause))?;
        file.commit()
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Gives the file its name, and the permissions of the file that it replaces.
    pub fn commit(self) -> Result<()> {
        let inherited = match fs::metadata(&self.destination) {
            Ok(old) => fs::set_permissions(&self.temporary, old.permissions()),
            Err(_) => Ok(()),
        };
        inherited
            .and_then(|()| fs::rename(&self.temporary, &self.destination))
            .map_err(|cause| write_error(&self.destination, cause))
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        // After a commit there is nothing to remove.
        let _ = fs::remove_file(&self.temporary);
    }
}
