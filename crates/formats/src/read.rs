//! Reading a file of bodies onto ranks.

use std::path::{Path, PathBuf};

use bytemuck::Zeroable;
use ringfield_comm::{Comm, Error, Layout, Partition, Result};
use ringfield_nbody::{Bodies, Body, MAX_BODIES, System};

use crate::{Metadata, ids, input_name, orbits, share, source};

/// A body's quantities, in the order of the eight-column table.
pub(crate) const NAMES: [&str; 8] = ["id", "mass", "x", "y", "z", "vx", "vy", "vz"];

/// The contents of a file.
pub struct Input {
    /// The bodies, at the file's time or else at 0.
    pub system: System,
    /// What their numbers mean.
    pub metadata: Metadata,
    /// Whether the units are McLuster's, which it also prints over numbers in N-body units.
    pub has_mcluster_header: bool,
    /// Whether the file gave orbital elements. The velocities are then those for the metadata's G.
    pub has_elements: bool,
    /// What the user should know about how the file was read. Only rank 0 has these.
    pub remarks: Vec<Remark>,
}

impl Input {
    /// Bodies that came from no file.
    pub fn new(system: System, metadata: Metadata) -> Input {
        Input {
            system,
            metadata,
            has_mcluster_header: false,
            has_elements: false,
            remarks: Vec::new(),
        }
    }
}

/// Something for the user to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// Of interest only.
    Note(String),
    /// It may not be what they meant.
    Warning(String),
}

/// What a reader has learnt about its file.
#[derive(Default)]
pub(crate) struct Description {
    pub(crate) time: f64,
    pub(crate) metadata: Metadata,
    pub(crate) has_mcluster_header: bool,
    pub(crate) has_elements: bool,
    /// Whether the file gives no ids, or ones that a `u64` cannot hold.
    pub(crate) lacks_ids: bool,
    /// Whether what the reader took for particle types turned out to be something else.
    pub(crate) lacks_types: bool,
    /// For a reader that finds names for only some bodies.
    pub(crate) bodies_read: usize,
    pub(crate) remarks: Vec<Remark>,
}

/// One format's reader. Its errors name the file and the place in it.
pub(crate) trait Reader {
    /// Appends some thousands of bodies, or up to `limit`: at least one, unless the file is at its end.
    fn read(&mut self, limit: Option<usize>, bodies: &mut Bodies) -> Result<()>;

    /// The place of the last body read, such as `line 12`.
    fn place(&self) -> String;

    /// The number of bodies, if the file tells it ahead of them.
    fn count(&self) -> Option<usize>;

    /// Call it after the last body.
    fn describe(&mut self) -> Description;
}

/// Refuses values that no body can have.
#[inline]
pub fn check(body: &Body) -> Result<(), String> {
    let Body { mass, position: [x, y, z], velocity: [vx, vy, vz], softening, radius, .. } = *body;
    match [mass, x, y, z, vx, vy, vz]
        .into_iter()
        .zip(&NAMES[1..])
        .find(|(value, _)| !value.is_finite())
    {
        Some((value, name)) => Err(format!("{name} is {value}, which is not a finite number")),
        None if mass < 0.0 => Err(format!("the mass is negative ({mass:?})")),
        None if !(0.0..f64::INFINITY).contains(&softening) => {
            Err(format!("the softening is {softening:?}, which is no length"))
        }
        None if !(0.0..f64::INFINITY).contains(&radius) => {
            Err(format!("the radius is {radius:?}, which is no length"))
        }
        None => Ok(()),
    }
}

/// The error for a file that could not be read.
pub fn read_error(path: &Path, cause: std::io::Error) -> Error {
    Error::input(format!("cannot read {}: {cause}", path.display()))
}

/// Reads the bodies in `path`, whose content tells its format, and shares them out by `layout`.
/// The path `-` is standard input.
///
/// Ids are the file's own where those are unique, and otherwise the row numbers from 0.
pub fn read(comm: &Comm, path: &Path, layout: Layout) -> Result<Input> {
    read_together(comm, &[path.into()], layout)
}

/// The same for one file or more: Horizons tables, or the files of a split snapshot.
pub fn read_together(comm: &Comm, paths: &[PathBuf], layout: Layout) -> Result<Input> {
    let (mut reader, name) = (comm.on_root(|| source::open(paths))?, input_name(paths));
    let mut system =
        distribute(comm, reader.as_mut().map(|reader| &mut **reader as _), &name, layout)?;
    let own = reader.map(|mut reader| reader.describe()).unwrap_or_default();
    let mut remarks = own.remarks;
    let facts = (
        own.time,
        own.metadata,
        [own.lacks_ids, own.lacks_types, own.has_mcluster_header, own.has_elements],
    );
    let (time, mut metadata, [lacks_ids, lacks_types, has_mcluster_header, has_elements]): (
        _,
        Metadata,
        _,
    ) = share(comm, Some(facts));
    system.time = time;
    if has_elements {
        orbits::into_states(&mut system, metadata.effective_constant())
            .map_err(|error| error.at(&name))?;
    }
    if !metadata.names.is_empty() {
        metadata.names.resize(system.total(), String::new());
    }
    if lacks_types {
        system.bodies.kinds.fill(1);
    }
    if lacks_ids || !ids::are_unique(&system) {
        let rows = system.indices();
        system.bodies.ids.iter_mut().zip(rows).for_each(|(id, row)| *id = row as u64);
        if !lacks_ids {
            let note = "its ids are not unique, so the bodies are numbered by row, from 0";
            remarks.push(Remark::Note(format!("{name}: {note}")));
        }
    }
    if let gas @ 1.. = system.count_types()[0] {
        let warning = format!("its {gas} gas particles are read as bodies, without pressure");
        remarks.push(Remark::Warning(format!("{name}: {warning}")));
    }
    remarks.retain(|_| comm.is_root());
    Ok(Input { system, metadata, has_mcluster_header, has_elements, remarks })
}

/// Only rank 0 has one.
type RootReader<'a> = Option<&'a mut dyn Reader>;

/// Shares out the bodies of the input that is called `name`. Collective.
pub(crate) fn distribute(
    comm: &Comm,
    mut reader: RootReader,
    name: &str,
    layout: Layout,
) -> Result<System> {
    let room_for = |total| System::with_room(comm, layout, total).map_err(|error| error.at(name));
    let count = reader.as_ref().and_then(|reader| reader.count());
    let [is_counted, count] = comm.broadcast_value([count.is_some().into(), count.unwrap_or(0)], 0);
    match &mut reader {
        Some(reader) if comm.size() == 1 => read_alone(room_for(count)?, name, *reader),
        _ if is_counted == 1 => read_counted(room_for(count)?, &mut reader),
        _ => read_uncounted(comm, name, &mut reader, room_for),
    }
}

fn too_many(name: &str) -> Error {
    Error::input(format!("it has more than the limit of {MAX_BODIES} bodies")).at(name)
}

/// A lone rank reads straight into its own columns.
fn read_alone(mut system: System, name: &str, reader: &mut dyn Reader) -> Result<System> {
    let layout = system.partition.layout();
    loop {
        let total = system.bodies.len();
        reader.read(None, &mut system.bodies)?;
        match system.bodies.len() {
            count if count > MAX_BODIES => return Err(too_many(name)),
            count if count == total => {
                return Ok(System { partition: Partition::new(layout, total, 1), ..system });
            }
            _ => {}
        }
    }
}

/// Rank 0's next bodies go into its `chunk`. All ranks get their number, which is 0 at the end.
fn next_chunk(comm: &Comm, reader: &mut RootReader, chunk: &mut Bodies) -> Result<usize> {
    chunk.clear();
    comm.agree(reader.as_mut().map_or(Ok(()), |reader| reader.read(None, chunk)))?;
    Ok(comm.broadcast_value(chunk.len(), 0))
}

/// With the total known, each chunk goes straight to its owners.
fn read_counted(mut system: System, reader: &mut RootReader) -> Result<System> {
    let (mut chunk, mut start) = (Bodies::default(), 0);
    while let count @ 1.. = next_chunk(&system.comm, reader, &mut chunk)? {
        system.scatter(&chunk, start..start + count, 0);
        start += count;
    }
    Ok(system)
}

/// A body's owner depends on the total, which a table tells only at its end. So the ranks take the
/// chunks in turn, and pass them on once the total is known.
fn read_uncounted(
    comm: &Comm,
    name: &str,
    reader: &mut RootReader,
    room_for: impl Fn(usize) -> Result<System>,
) -> Result<System> {
    const TAG: u16 = 0;
    let (mut windows, mut held, mut total) = (Vec::new(), Vec::<Body>::new(), 0);
    let mut chunk = Bodies::default();
    while let count @ 1.. = next_chunk(comm, reader, &mut chunk)? {
        if total + count > MAX_BODIES {
            return Err(too_many(name));
        }
        match (comm.rank(), windows.len() % comm.size()) {
            (0, 0) => held.extend(chunk.iter()),
            (0, holder) => comm.send(&chunk.iter().collect::<Vec<Body>>(), holder, TAG),
            (rank, holder) if rank == holder => {
                let start = held.len();
                held.resize(start + count, Body::zeroed());
                comm.receive(&mut held[start..], 0, TAG);
            }
            _ => {}
        }
        windows.push(total..total + count);
        total += count;
    }
    let (mut system, mut held) = (room_for(total)?, held.into_iter());
    for (number, window) in windows.into_iter().enumerate() {
        let holder = number % comm.size();
        chunk.clear();
        chunk.extend(held.by_ref().take(if holder == comm.rank() { window.len() } else { 0 }));
        system.scatter(&chunk, window, holder);
    }
    Ok(system)
}

/// Where the body of `index` is in `paths`, such as `line 12`. It reads them again, on this rank.
pub fn locate(paths: &[PathBuf], index: usize) -> Option<String> {
    // A pipe cannot be read twice.
    let mut reader = paths.iter().all(|path| path.is_file()).then(|| source::open(paths))?.ok()?;
    let mut left = index + 1;
    while left > 0 {
        let mut chunk = Bodies::default();
        reader.read(Some(left), &mut chunk).ok().filter(|()| !chunk.is_empty())?;
        left -= chunk.len();
    }
    Some(reader.place())
}
