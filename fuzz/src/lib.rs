//! What the fuzz targets share. `scripts/fuzz` runs them.

use std::path::Path;

use ringfield_comm::{Comm, Layout};
use ringfield_formats::{Format, read, write_bodies};

/// Calls `work` with a file that holds `bytes`.
pub fn with_file(bytes: &[u8], work: impl FnOnce(&Path)) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    work(file.path());
}

/// A refusal must name the file, and what is accepted must come back the same through CSV.
pub fn read_bodies(bytes: &[u8]) {
    let world = Comm::solo();
    with_file(bytes, |path| match read(&world, path, Layout::Cyclic) {
        Err(error) => assert!(error.to_string().contains(path.to_str().unwrap()), "{error}"),
        Ok(input) => {
            write_bodies(&input.system, &input.metadata, path, Format::Csv).unwrap();
            let again = read(&world, path, Layout::Cyclic).unwrap();
            assert_eq!(again.system.bodies, input.system.bodies);
            assert_eq!(again.metadata.names, input.metadata.names);
        }
    });
}
