//! Writing the bodies of all ranks, or their field, to one file.

use std::path::Path;

use ringfield_comm::{Error, Result};
use ringfield_nbody::gravity::Field;
use ringfield_nbody::{System, TYPES};

use crate::chunk::{Chunk, chunks};
use crate::{
    Cosmology, Format, Metadata, Outcome, PendingFile, gadget_binary, gadget_hdf5, orbits, table,
    tipsy, vtk, write_error,
};

/// What a writer must know before the first body.
pub(crate) struct Contents<'a> {
    pub(crate) time: f64,
    pub(crate) metadata: &'a Metadata,
    /// The number of bodies of each type.
    pub(crate) counts: [u64; TYPES],
    pub(crate) has_field: bool,
    /// Whether they have softenings, and radii.
    pub(crate) has_sizes: [bool; 2],
    /// Whether a Gadget file needs more than 32 bits for an id.
    pub(crate) has_wide_ids: bool,
}

impl Contents<'_> {
    /// What velocities are divided by in Gadget's formats.
    pub(crate) fn gadget_velocity(&self) -> f64 {
        self.metadata.cosmology.as_ref().map_or(1.0, Cosmology::gadget_velocity)
    }
}

/// One format's writer.
pub(crate) trait Writer {
    fn write(&mut self, chunk: &Chunk) -> Outcome;

    fn close(self: Box<Self>) -> Outcome {
        Ok(())
    }
}

/// Writes the bodies of `system`, in order. A file that is already there is replaced at the end.
pub fn write_bodies(
    system: &System,
    metadata: &Metadata,
    path: &Path,
    format: Format,
) -> Result<()> {
    format.admit(system, metadata).map_err(|cause| Error::input(cause).at(path.display()))?;
    let rows = (format == Format::Elements)
        .then(|| orbits::from_states(system, metadata.effective_constant()));
    write(rows.transpose()?.as_ref().unwrap_or(system), None, metadata, path, format)
}

/// Writes each body's acceleration and potential: in a table with its id, in HDF5 with all of it.
pub fn write_field(system: &System, field: &Field, metadata: &Metadata, path: &Path) -> Result<()> {
    write(system, Some(field), metadata, path, field_format(path)?)
}

/// The format that [`write_field`] uses for `path`.
pub fn field_format(path: &Path) -> Result<Format> {
    let format = Format::of(path, None).ok();
    format.filter(|format| format.is_table() || *format == Format::Hdf5).ok_or_else(|| {
        Error::input("the name must end in .csv, .txt or .hdf5, to tell the format")
            .at(path.display())
    })
}

fn write(
    system: &System,
    field: Option<&Field>,
    metadata: &Metadata,
    path: &Path,
    format: Format,
) -> Result<()> {
    let contents = Contents {
        time: system.time,
        metadata,
        counts: system.count_types(),
        has_field: field.is_some(),
        has_sizes: system.has_sizes(),
        has_wide_ids: format == Format::Gadget && system.has_any(|body| body.id >> 32 > 0),
    };
    let (comm, failed) = (&system.comm, |cause| write_error(path, cause));
    let mut output = comm.on_root(|| {
        if ![0, system.total()].contains(&metadata.names.len()) {
            return Err(Error::input("there must be no names, or one for each body"));
        }
        let file = PendingFile::new(path)?;
        let writer = match format {
            Format::Hdf5 => gadget_hdf5::create(file.path(), &contents),
            Format::Gadget => gadget_binary::create(file.path(), &contents),
            Format::Tipsy => tipsy::create(file.path(), &contents),
            Format::Vtk => vtk::create(file.path(), &contents),
            _ => table::create(file.path(), &contents, format),
        };
        Ok((writer.map_err(failed)?, file))
    })?;
    for chunk in chunks(system, field, (contents.has_sizes, &metadata.names)) {
        // Agreeing also keeps the others from running ahead and piling their bodies up on rank 0.
        comm.agree(
            output.as_mut().map_or(Ok(()), |(writer, _)| writer.write(&chunk).map_err(failed)),
        )?;
    }
    comm.agree(output.map_or(Ok(()), |(writer, file)| {
        writer.close().map_err(failed).and_then(|()| file.commit())
    }))
}
