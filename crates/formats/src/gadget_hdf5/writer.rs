//! Writing a snapshot in `f64`.

use std::path::Path;

use rust_hdf5::{H5Dataset, H5File, H5Type};

use super::{COORDINATES, IDS, MASSES, VELOCITIES, group_name, header};
use crate::write::{Chunk, Contents, Outcome, Writer};

struct SnapshotWriter {
    /// One for each type that has bodies.
    parts: Vec<Option<Part>>,
    file: H5File,
}

struct Part {
    next_row: u64,
    ids: H5Dataset,
    /// The datasets of `f64`, in the order of [`columns`].
    numbers: Vec<H5Dataset>,
}

/// The names of the datasets of `f64`, and their values a body. The last two are the field's.
const NUMBERS: [(&str, usize); 5] =
    [(COORDINATES, 3), (VELOCITIES, 3), (MASSES, 1), ("Acceleration", 3), ("Potential", 1)];

fn columns<'a>(chunk: &'a Chunk) -> [&'a [f64]; 5] {
    let [positions, velocities, accelerations] =
        [&chunk.positions, &chunk.velocities, &chunk.accelerations]
            .map(|column| column.as_flattened());
    [positions, velocities, &chunk.masses, accelerations, &chunk.potentials]
}

pub(crate) fn create(path: &Path, contents: &Contents) -> Outcome<Box<dyn Writer>> {
    // Nobody else knows this path yet, and cluster file systems often have no locks.
    let file = H5File::options().no_locking().track_times(false).create(path)?;
    header::write(&file, contents)?;
    let part = |kind: usize, count: u64| -> Outcome<Part> {
        let group = file.create_group(&group_name(kind))?;
        let numbers =
            NUMBERS[..if contents.has_field { 5 } else { 3 }].iter().map(|&(name, width)| {
                let shape = if width == 1 { vec![count] } else { vec![count, width as u64] };
                group.new_dataset::<f64>().shape(shape).create(name)
            });
        let numbers = numbers.collect::<Result<_, _>>()?;
        Ok(Part {
            next_row: 0,
            ids: group.new_dataset::<u64>().shape([count]).create(IDS)?,
            numbers,
        })
    };
    let counts = contents.counts.into_iter().enumerate();
    let parts = counts.map(|(kind, count)| (count > 0).then(|| part(kind, count)).transpose());
    Ok(Box::new(SnapshotWriter { parts: parts.collect::<Outcome<_>>()?, file }))
}

impl Part {
    fn append<T: H5Type>(&self, dataset: &H5Dataset, values: &[T], width: usize) -> Outcome {
        let (starts, counts) = ([self.next_row, 0], [(values.len() / width) as u64, width as u64]);
        let rank = if width == 1 { 1 } else { 2 };
        Ok(dataset.write_slice(&starts[..rank], &counts[..rank], values)?)
    }
}

impl Writer for SnapshotWriter {
    fn write(&mut self, chunk: &Chunk) -> Outcome {
        let mut start = 0;
        for run in chunk.kinds.chunk_by(|a, b| a == b) {
            let part = self.parts[usize::from(run[0])].as_mut().ok_or("a type was not counted")?;
            let end = start + run.len();
            part.append(&part.ids, &chunk.ids[start..end], 1)?;
            for ((dataset, column), (_, width)) in
                part.numbers.iter().zip(columns(chunk)).zip(NUMBERS)
            {
                part.append(dataset, &column[start * width..end * width], width)?;
            }
            (part.next_row, start) = (part.next_row + run.len() as u64, end);
        }
        Ok(())
    }

    fn close(self: Box<Self>) -> Outcome {
        drop(self.parts);
        Ok(self.file.close_no_sync()?)
    }
}
