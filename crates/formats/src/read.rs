//! Reading a file of bodies onto ranks.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use bytemuck::Zeroable;
use ringfield_comm::{Comm, Error, Layout, Partition, Result};
use ringfield_nbody::{Bodies, Body, MAX_BODIES, System};

use crate::{CHUNK, Metadata, gadget_hdf5, ids, table};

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
    /// What the user should know about how the file was read. Only rank 0 has these.
    pub remarks: Vec<Remark>,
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
    /// Whether the file gives no ids, or ones that a `u64` cannot hold.
    pub(crate) lacks_ids: bool,
    pub(crate) remarks: Vec<Remark>,
}

/// One format's reader. Its errors name the file and the place in it.
pub(crate) trait Reader {
    /// Appends up to `limit` bodies, and at least one unless the file is at its end.
    fn read(&mut self, limit: usize, bodies: &mut Bodies) -> Result<()>;

    /// The place of the last body read, such as `line 12`.
    fn place(&self) -> String;

    /// The number of bodies, if the file tells it ahead of them.
    fn count(&self) -> Option<usize>;

    /// Call it after the last body.
    fn describe(&mut self) -> Description;
}

/// Refuses values that no body can have.
#[inline]
pub(crate) fn check(body: &Body) -> Result<(), String> {
    let Body { mass, position: [x, y, z], velocity: [vx, vy, vz], .. } = *body;
    match [mass, x, y, z, vx, vy, vz]
        .into_iter()
        .zip(&NAMES[1..])
        .find(|(value, _)| !value.is_finite())
    {
        Some((value, name)) => Err(format!("{name} is {value}, which is not a finite number")),
        None if mass < 0.0 => Err(format!("the mass is negative ({mass:?})")),
        None => Ok(()),
    }
}

pub(crate) fn read_error(path: &Path, cause: std::io::Error) -> Error {
    Error::input(format!("cannot read {}: {cause}", path.display()))
}

fn open(path: &Path) -> Result<Box<dyn Reader>> {
    let unreadable = |cause| read_error(path, cause);
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    if file.fill_buf().map_err(unreadable)?.starts_with(gadget_hdf5::SIGNATURE) {
        Ok(Box::new(gadget_hdf5::Reader::open(path)?))
    } else {
        Ok(Box::new(table::Reader::open(path, file)?))
    }
}

/// Reads the bodies in `path`, whose content tells its format, and shares them out by `layout`.
///
/// Ids are the file's own where those are unique, and otherwise the row numbers from 0.
pub fn read(comm: &Comm, path: &Path, layout: Layout) -> Result<Input> {
    let mut reader = comm.on_root(|| open(path))?;
    let room_for = |total| System::with_room(comm, layout, total).map_err(|e| e.at(path.display()));
    let count = reader.as_ref().and_then(|reader| reader.count());
    let [is_counted, count] = comm.broadcast_value([count.is_some().into(), count.unwrap_or(0)], 0);
    let mut system = match &mut reader {
        Some(reader) if comm.size() == 1 => read_alone(room_for(count)?, path, &mut **reader)?,
        _ if is_counted == 1 => read_counted(room_for(count)?, &mut reader)?,
        _ => read_uncounted(comm, path, &mut reader, room_for)?,
    };
    let mut description = reader.map(|mut reader| reader.describe()).unwrap_or_default();
    let flags = [description.lacks_ids, description.has_mcluster_header].map(u8::from);
    let [lacks_ids, has_mcluster_header] = comm.broadcast_value(flags, 0).map(|flag| flag == 1);
    if lacks_ids || !ids::are_unique(&system) {
        let rows = system.indices();
        system.bodies.ids.iter_mut().zip(rows).for_each(|(id, row)| *id = row as u64);
        if !lacks_ids && comm.is_root() {
            let note = "its ids are not unique, so the bodies are numbered by row, from 0";
            description.remarks.push(Remark::Note(format!("{}: {note}", path.display())));
        }
    }
    system.time = comm.broadcast_value(description.time, 0);
    let metadata = description.metadata.broadcast(comm);
    Ok(Input { system, metadata, has_mcluster_header, remarks: description.remarks })
}

fn too_many(path: &Path) -> Error {
    Error::input(format!("it has more than the limit of {MAX_BODIES} bodies")).at(path.display())
}

/// A lone rank reads straight into its own columns.
fn read_alone(mut system: System, path: &Path, reader: &mut dyn Reader) -> Result<System> {
    let layout = system.partition.layout();
    loop {
        let total = system.bodies.len();
        reader.read(CHUNK, &mut system.bodies)?;
        match system.bodies.len() {
            count if count > MAX_BODIES => return Err(too_many(path)),
            count if count == total => {
                return Ok(System { partition: Partition::new(layout, total, 1), ..system });
            }
            _ => {}
        }
    }
}

/// Rank 0's next bodies go into its `chunk`. All ranks get their number, which is 0 at the end.
fn next_chunk(
    comm: &Comm,
    reader: &mut Option<Box<dyn Reader>>,
    chunk: &mut Bodies,
) -> Result<usize> {
    chunk.clear();
    comm.agree(reader.as_mut().map_or(Ok(()), |reader| reader.read(CHUNK, chunk)))?;
    Ok(comm.broadcast_value(chunk.len(), 0))
}

/// With the total known, each chunk goes straight to its owners.
fn read_counted(mut system: System, reader: &mut Option<Box<dyn Reader>>) -> Result<System> {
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
    path: &Path,
    reader: &mut Option<Box<dyn Reader>>,
    room_for: impl Fn(usize) -> Result<System>,
) -> Result<System> {
    const TAG: u16 = 0;
    let (mut windows, mut held, mut total) = (Vec::new(), Vec::<Body>::new(), 0);
    let mut chunk = Bodies::default();
    while let count @ 1.. = next_chunk(comm, reader, &mut chunk)? {
        if total + count > MAX_BODIES {
            return Err(too_many(path));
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

/// Where the body of `index` is in `path`, such as `line 12`. It reads the file again, on this rank.
pub fn locate(path: &Path, index: usize) -> Option<String> {
    // A pipe cannot be read twice.
    let mut reader = path.is_file().then(|| open(path))?.ok()?;
    let mut left = index + 1;
    while left > 0 {
        let mut chunk = Bodies::default();
        reader.read(left.min(CHUNK), &mut chunk).ok().filter(|()| !chunk.is_empty())?;
        left -= chunk.len();
    }
    Some(reader.place())
}
