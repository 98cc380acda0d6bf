//! Writing a snapshot in `f64`.

use std::path::Path;

use rust_hdf5::{H5Dataset, H5File, H5Group, H5Type};

use super::{COORDINATES, IDS, MASSES, NAMES, SIZES, VELOCITIES, group_name, header};
use crate::Outcome;
use crate::chunk::Chunk;
use crate::write::{Contents, Writer};

struct SnapshotWriter {
    /// One for each type that has bodies.
    parts: Vec<Option<Part>>,
    file: H5File,
    velocity_unit: f64,
}

struct Part {
    group: H5Group,
    names: Vec<String>,
    next_row: u64,
    ids: H5Dataset,
    /// The datasets of `f64`, in the order of [`columns`].
    numbers: Vec<Option<H5Dataset>>,
}

/// The names of the datasets of `f64`, and their values a body. The last two are the field's.
const NUMBERS: [(&str, usize); 7] = [
    (COORDINATES, 3),
    (VELOCITIES, 3),
    (MASSES, 1),
    (SIZES[0], 1),
    (SIZES[1], 1),
    ("Acceleration", 3),
    ("Potential", 1),
];

fn columns<'a>(chunk: &'a Chunk) -> [&'a [f64]; 7] {
    let [positions, velocities, accelerations] =
        [&chunk.positions, &chunk.velocities, &chunk.accelerations]
            .map(|column| column.as_flattened());
    [
        positions,
        velocities,
        &chunk.masses,
        &chunk.sizes[0],
        &chunk.sizes[1],
        accelerations,
        &chunk.potentials,
    ]
}

pub(crate) fn create(path: &Path, contents: &Contents) -> Outcome<Box<dyn Writer>> {
    // Nobody else knows this path yet, and cluster file systems often have no locks.
    let file = H5File::options().no_locking().track_times(false).create(path)?;
    header::write(&file, contents)?;
    let part = |kind: usize, count: u64| -> Outcome<Part> {
        let group = file.create_group(&group_name(kind))?;
        let Contents { has_sizes: [has_softenings, has_radii], has_field, .. } = *contents;
        let present = [true, true, true, has_softenings, has_radii, has_field, has_field];
        let numbers = NUMBERS.iter().zip(present).map(|(&(name, width), is_present)| {
            let shape = if width == 1 { vec![count] } else { vec![count, width as u64] };
            is_present.then(|| group.new_dataset::<f64>().shape(shape).create(name)).transpose()
        });
        let numbers = numbers.collect::<Result<_, _>>()?;
        Ok(Part {
            next_row: 0,
            ids: group.new_dataset::<u64>().shape([count]).create(IDS)?,
            numbers,
            group,
            names: Vec::new(),
        })
    };
    let counts = contents.counts.into_iter().enumerate();
    let parts = counts.map(|(kind, count)| (count > 0).then(|| part(kind, count)).transpose());
    let (parts, velocity_unit) = (parts.collect::<Outcome<_>>()?, contents.gadget_velocity());
    Ok(Box::new(SnapshotWriter { parts, file, velocity_unit }))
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
        for (kind, mut bodies) in chunk.by_group(usize::from) {
            let part = self.parts[kind].as_mut().ok_or("a type was not counted")?;
            if self.velocity_unit != 1.0 {
                let velocities = bodies.velocities.to_mut().as_flattened_mut();
                velocities.iter_mut().for_each(|v| *v /= self.velocity_unit);
            }
            part.append(&part.ids, &bodies.ids, 1)?;
            for ((dataset, column), (_, width)) in
                part.numbers.iter().zip(columns(&bodies)).zip(NUMBERS)
            {
                dataset.iter().try_for_each(|dataset| part.append(dataset, column, width))?;
            }
            part.names.extend_from_slice(&bodies.names);
            part.next_row += bodies.ids.len() as u64;
        }
        Ok(())
    }

    fn close(self: Box<Self>) -> Outcome {
        for Part { group, names, .. } in self.parts.into_iter().flatten() {
            if !names.is_empty() {
                group
                    .write_vlen_strings(NAMES, &Vec::from_iter(names.iter().map(String::as_str)))?;
            }
        }
        Ok(self.file.close_no_sync()?)
    }
}
