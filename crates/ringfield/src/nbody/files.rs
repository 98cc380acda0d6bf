//! What the jobs that write one file of bodies have in common.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_formats::{Format, Metadata, PendingFile, Remark, write_bodies};
use ringfield_nbody::System;

use crate::Observer;
use crate::folder::is_same_file;

pub(super) const LAYOUT: Layout = Layout::Blocks { unit: 1 };

/// Refuses, before any work is done, an output that cannot be written or that is an input.
pub(super) fn check_output(world: &Comm, output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let checked = world.on_root(|| match inputs.iter().any(|input| is_same_file(input, output)) {
        true => Err(Error::input("the output would replace the input: choose another name")
            .at(output.display())),
        false => PendingFile::new(output),
    });
    checked.map(drop)
}

/// Writes the bodies, and warns of what the format does not keep. Collective.
pub fn save(
    system: &System,
    metadata: &Metadata,
    output: &Path,
    format: Format,
    observer: &mut dyn Observer,
) -> Result<()> {
    write_bodies(system, metadata, output, format)?;
    for caveat in format.caveats(system, metadata) {
        observer.remark(Remark::Warning(format!("{} {caveat}", output.display())));
    }
    Ok(())
}
