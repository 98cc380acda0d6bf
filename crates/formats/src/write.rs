//! Writing the bodies of all ranks, or their field, to one file.

use std::borrow::Cow;
use std::path::Path;

use ringfield_comm::{Error, Operation, Result};
use ringfield_nbody::gravity::Field;
use ringfield_nbody::{System, TYPES};

use crate::{CHUNK, Metadata, PendingFile, gadget_hdf5, table, write_error};

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Commas, under a header.
    Csv,
    /// Spaces, under a header that starts with `#`.
    Text,
    /// Spaces and no header, so that the number of columns tells their meaning: 5, 7 or 8.
    Columns(usize),
    /// Gadget's HDF5 layout.
    Hdf5,
}

impl Format {
    /// The format that `path`'s extension stands for. `columns` asks for a table without a header.
    pub fn of(path: &Path, columns: Option<usize>) -> Result<Format> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let cause = match (extension.as_str(), columns) {
            ("csv", None) => return Ok(Format::Csv),
            ("txt" | "dat", None) => return Ok(Format::Text),
            ("hdf5" | "h5", None) => return Ok(Format::Hdf5),
            ("csv" | "hdf5" | "h5", Some(_)) => {
                "a table without a header should end in .txt or .dat"
            }
            (_, Some(count @ (5 | 7 | 8))) => return Ok(Format::Columns(count)),
            (_, Some(_)) => "a table without a header has 5, 7 or 8 columns",
            (_, None) => "the name must end in .csv, .txt, .dat, .hdf5 or .h5, to tell the format",
        };
        Err(Error::input(cause).at(path.display()))
    }
}

/// Consecutive bodies on their way into a file. The field's columns are empty if there is none.
pub(crate) struct Chunk<'a> {
    pub(crate) ids: Cow<'a, [u64]>,
    pub(crate) kinds: Cow<'a, [u8]>,
    pub(crate) masses: Cow<'a, [f64]>,
    pub(crate) positions: Cow<'a, [[f64; 3]]>,
    pub(crate) velocities: Cow<'a, [[f64; 3]]>,
    pub(crate) accelerations: Cow<'a, [[f64; 3]]>,
    pub(crate) potentials: Cow<'a, [f64]>,
}

/// What a writer must know before the first body.
pub(crate) struct Contents {
    pub(crate) time: f64,
    pub(crate) metadata: Metadata,
    /// The number of bodies of each type.
    pub(crate) counts: [u64; TYPES],
    pub(crate) has_field: bool,
}

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// One format's writer.
pub(crate) trait Writer {
    fn write(&mut self, chunk: &Chunk) -> Outcome;
    fn close(self: Box<Self>) -> Outcome;
}

/// Writes the bodies of `system`, in order. A file that is already there is replaced at the end.
pub fn write_bodies(
    system: &System,
    metadata: Metadata,
    path: &Path,
    format: Format,
) -> Result<()> {
    if format == Format::Columns(5) {
        let flat =
            system.bodies.iter().all(|body| body.position[2] == 0.0 && body.velocity[2] == 0.0);
        if system.comm.first_rank_where(!flat).is_some() {
            return Err(
                Error::input("5 columns would lose z and vz, which are not 0").at(path.display())
            );
        }
    }
    write(system, None, metadata, path, format)
}

/// Writes each body's acceleration and potential: in a table with its id, in HDF5 with all of it.
pub fn write_field(
    system: &System,
    field: &Field,
    metadata: Metadata,
    path: &Path,
    format: Format,
) -> Result<()> {
    write(system, Some(field), metadata, path, format)
}

fn write(
    system: &System,
    field: Option<&Field>,
    metadata: Metadata,
    path: &Path,
    format: Format,
) -> Result<()> {
    let System { comm, bodies, .. } = system;
    let mut counts = [0; TYPES];
    for run in bodies.kinds.chunk_by(|a, b| a == b) {
        counts[usize::from(run[0])] += run.len() as u64;
    }
    comm.reduce(&mut counts, Operation::Sum, 0);
    let contents = Contents { time: system.time, metadata, counts, has_field: field.is_some() };
    let failed = |cause| write_error(path, cause);
    let mut output = comm.on_root(|| {
        let file = PendingFile::new(path)?;
        let writer = match format {
            Format::Hdf5 => gadget_hdf5::create(file.path(), &contents),
            _ => table::create(file.path(), &contents, format),
        };
        Ok((writer.map_err(failed)?, file))
    })?;

    for start in (0..system.total()).step_by(CHUNK) {
        let window = || start..system.total().min(start + CHUNK);
        let chunk = Chunk {
            ids: system.gather(&bodies.ids, window()),
            kinds: system.gather(&bodies.kinds, window()),
            masses: system.gather(&bodies.masses, window()),
            positions: system.gather(&bodies.positions, window()),
            velocities: system.gather(&bodies.velocities, window()),
            accelerations: field
                .map(|f| system.gather(&f.accelerations, window()))
                .unwrap_or_default(),
            potentials: field.map(|f| system.gather(&f.potentials, window())).unwrap_or_default(),
        };
        // Agreeing also keeps the others from running ahead and piling their bodies up on rank 0.
        comm.agree(
            output.as_mut().map_or(Ok(()), |(writer, _)| writer.write(&chunk).map_err(failed)),
        )?;
    }
    comm.agree(output.map_or(Ok(()), |(writer, file)| {
        writer.close().map_err(failed).and_then(|()| file.commit())
    }))
}
