//! A gravity checkpoint: the caller's state, the number of bodies and their names, and then the
//! bodies. Each of their frames holds the columns of ids, masses, positions and velocities, any
//! softenings and radii, and types.

use std::path::Path;

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use ringfield_comm::{Comm, Layout, Result};
use ringfield_nbody::{Bodies, System, TYPES};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{FrameReader, FrameWriter, Kind};
use crate::chunk::chunks;
use crate::read::{self, Description, distribute};
use crate::{PendingFile, share};

/// In frames, of half a megabyte each.
const HURRY_EVERY: usize = 16;

/// Writes a checkpoint and waits for the disk. Rank 0 gets the file, to give it its name. Collective.
pub fn write_system(
    system: &System,
    names: &[String],
    state: &impl Serialize,
    path: &Path,
) -> Result<Option<PendingFile>> {
    let (comm, has_sizes) = (&system.comm, system.has_sizes());
    let mut output = comm.on_root(|| {
        let file = PendingFile::new(path)?;
        let mut frames = FrameWriter::create(file.path(), path, Kind::Gravity)?;
        frames.add(state)?;
        frames.add(&(system.total(), has_sizes, names))?;
        Ok((frames, file))
    })?;
    for (number, chunk) in chunks(system, None, (has_sizes, &[])).enumerate() {
        let columns = [
            cast_slice(&chunk.ids),
            cast_slice(&chunk.masses),
            cast_slice(&chunk.positions),
            cast_slice(&chunk.velocities),
            cast_slice(&chunk.sizes[0]),
            cast_slice(&chunk.sizes[1]),
            &*chunk.kinds,
        ];
        comm.agree(output.iter_mut().try_for_each(|(frames, _)| frames.add_bytes(&columns)))?;
        output
            .iter()
            .filter(|_| (number + 1) % HURRY_EVERY == 0)
            .for_each(|(frames, _)| frames.hurry());
    }
    comm.agree(output.map(|(frames, file)| frames.sync().map(|()| file)).transpose())
}

/// A checkpoint's state, its bodies in the `layout` that the state calls for, and on rank 0 their
/// names. Collective.
pub fn read_system<T: Serialize + DeserializeOwned>(
    comm: &Comm,
    path: &Path,
    layout: impl FnOnce(&T) -> Layout,
) -> Result<(T, System, Vec<String>)> {
    let opened = comm.on_root(|| {
        let mut frames = FrameReader::open(path, Kind::Gravity)?;
        let (state, (total, has_sizes, names)): (T, (usize, [bool; 2], Vec<String>)) =
            (frames.value()?, frames.value()?);
        if total as u64 > frames.bytes_left() / Bodies::BYTES_A_BODY as u64 {
            return Err(frames.damaged("it is cut short"));
        }
        Ok((state, (Reader { frames, has_sizes, total, left: total }, names)))
    })?;
    let (state, rest) = opened.unzip();
    let (state, (mut reader, names)) = (share(comm, state), rest.unzip());
    let reader = reader.as_mut().map(|reader| reader as &mut dyn read::Reader);
    let system = distribute(comm, reader, &path.display().to_string(), layout(&state))?;
    Ok((state, system, names.unwrap_or_default()))
}

struct Reader {
    frames: FrameReader,
    has_sizes: [bool; 2],
    total: usize,
    left: usize,
}

fn take<T: Pod>(bytes: &mut &[u8], count: usize, column: &mut Vec<T>) {
    let own = bytes.split_off(..count * size_of::<T>()).unwrap_or_default();
    column.extend(own.chunks_exact(size_of::<T>()).map(pod_read_unaligned::<T>));
}

impl read::Reader for Reader {
    fn read(&mut self, _limit: Option<usize>, bodies: &mut Bodies) -> Result<()> {
        if self.left == 0 {
            return Ok(());
        }
        let mut bytes = self.frames.next_bytes()?;
        let width = Bodies::BYTES_A_BODY
            + size_of::<f64>() * self.has_sizes.iter().filter(|has| **has).count();
        let (first, count) = (bodies.len(), bytes.len() / width);
        take(&mut bytes, count, &mut bodies.ids);
        take(&mut bytes, count, &mut bodies.masses);
        take(&mut bytes, count, &mut bodies.positions);
        take(&mut bytes, count, &mut bodies.velocities);
        for (column, _) in
            bodies.sizes_mut().into_iter().zip(self.has_sizes).filter(|(_, has)| *has)
        {
            take(&mut bytes, count, column);
        }
        take(&mut bytes, count, &mut bodies.kinds);
        let highest = bodies.kinds[first..].iter().copied().max().unwrap_or(0);
        if !(1..=self.left).contains(&count) || !bytes.is_empty() || usize::from(highest) >= TYPES {
            return Err(self.frames.damaged("a frame does not hold bodies"));
        }
        self.left -= count;
        Ok(())
    }

    fn place(&self) -> String {
        format!("row {}", self.total - self.left)
    }

    fn count(&self) -> Option<usize> {
        Some(self.total)
    }

    fn describe(&mut self) -> Description {
        Description::default()
    }
}
