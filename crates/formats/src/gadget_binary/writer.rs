//! Writing format 1 in single precision, which is what Gadget-2 takes as initial conditions.

use std::path::Path;

use bytemuck::cast_slice;
use ringfield_nbody::TYPES;

use super::{HEADER_BYTES, MARKER_BYTES, at};
use crate::Outcome;
use crate::binary::Pieces;
use crate::chunk::Chunk;
use crate::write::{Contents, Writer};

/// With more, the length of the positions' block would not fit its markers.
pub(crate) const MAX_BODIES: usize = u32::MAX as usize / 12;

struct GadgetWriter {
    file: Pieces,
    /// For the positions, velocities, ids and masses, where each type's next ones go.
    cursors: [[u64; TYPES]; 4],
    has_wide_ids: bool,
    velocity_unit: f64,
}

fn header(Contents { time, metadata, counts, .. }: &Contents) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    let mut put = |at: usize, bytes: &[u8]| header[at..at + bytes.len()].copy_from_slice(bytes);
    for offset in [at::COUNTS, at::TOTALS] {
        put(offset, cast_slice(&counts.map(|count| count as u32)));
    }
    put(at::TIME, &time.to_ne_bytes());
    put(at::FILES, &1_u32.to_ne_bytes());
    if let Some(cosmos) = metadata.cosmology {
        put(at::REDSHIFT, &cosmos.redshift().to_ne_bytes());
        let numbers = [cosmos.box_size, cosmos.matter, cosmos.lambda, cosmos.hubble];
        put(at::COSMOLOGY, cast_slice(&numbers));
    }
    header
}

pub(crate) fn create(path: &Path, contents: &Contents) -> Outcome<Box<dyn Writer>> {
    let (mut file, mut end, counts) = (Pieces::create(path)?, 0, contents.counts);
    let mut add_block = |length: u64| -> Outcome<u64> {
        let marker = (length as u32).to_ne_bytes();
        file.write(&mut end, &marker)?;
        end += length;
        file.write(&mut end, &marker)?;
        Ok(end - length - MARKER_BYTES)
    };
    let mut header_start = add_block(HEADER_BYTES as u64)?;
    let below = |kind: usize| counts[..kind].iter().sum::<u64>();
    let mut cursors = [[0; TYPES]; 4];
    let strides = [12, 12, if contents.has_wide_ids { 8 } else { 4 }, 4];
    for (cursors, stride) in cursors.iter_mut().zip(strides) {
        let start = add_block(stride * below(TYPES))?;
        *cursors = std::array::from_fn(|kind| start + stride * below(kind));
    }
    // Gadget expects the internal energies of any gas. They stay 0.
    if counts[0] > 0 {
        add_block(4 * counts[0])?;
    }
    file.write(&mut header_start, &header(contents))?;
    let (has_wide_ids, velocity_unit) = (contents.has_wide_ids, contents.gadget_velocity());
    Ok(Box::new(GadgetWriter { file, cursors, has_wide_ids, velocity_unit }))
}

impl Writer for GadgetWriter {
    fn write(&mut self, chunk: &Chunk) -> Outcome {
        let single = |values: &[f64], unit: f64| -> Vec<f32> {
            values.iter().map(|value| (value / unit) as f32).collect()
        };
        for (kind, bodies) in chunk.by_group(usize::from) {
            let positions = single(bodies.positions.as_flattened(), 1.0);
            let velocities = single(bodies.velocities.as_flattened(), self.velocity_unit);
            let (masses, narrow) = (
                single(&bodies.masses, 1.0),
                Vec::from_iter(bodies.ids.iter().map(|&id| id as u32)),
            );
            let ids = if self.has_wide_ids { cast_slice(&bodies.ids) } else { cast_slice(&narrow) };
            let blocks =
                [cast_slice(&positions), cast_slice(&velocities), ids, cast_slice(&masses)];
            for (cursors, bytes) in self.cursors.iter_mut().zip(blocks) {
                self.file.write(&mut cursors[kind], bytes)?;
            }
        }
        Ok(())
    }
}
