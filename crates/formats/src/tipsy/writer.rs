//! Writing the standard kind: big-endian, padded and in single precision.

use std::path::Path;

use super::{FAMILIES, GAS, family_of};
use crate::Outcome;
use crate::binary::Pieces;
use crate::chunk::Chunk;
use crate::write::{Contents, Writer};

/// A mass, a position and a velocity.
const COMMON: usize = 7;

struct TipsyWriter {
    file: Pieces,
    /// Where each family's next records go.
    cursors: [u64; 3],
    /// Masses are multiplied by it, which gives the same orbits where G is 1.
    gravitational_constant: f64,
    softening: f64,
}

pub(crate) fn create(path: &Path, contents: &Contents) -> Outcome<Box<dyn Writer>> {
    let mut counts = [0; 3];
    contents.counts.iter().enumerate().for_each(|(kind, count)| counts[family_of(kind)] += count);
    let integers = [counts.iter().sum(), 3, counts[0], counts[1], counts[2], 0];
    let (mut file, mut end) = (Pieces::create(path)?, 0);
    file.write(&mut end, &contents.time.to_be_bytes())?;
    file.write(&mut end, integers.map(|integer| (integer as u32).to_be_bytes()).as_flattened())?;
    let length = |family: usize| counts[family] * 4 * (COMMON + FAMILIES[family].extras) as u64;
    Ok(Box::new(TipsyWriter {
        file,
        cursors: std::array::from_fn(|family| end + (0..family).map(length).sum::<u64>()),
        gravitational_constant: contents.metadata.effective_constant(),
        softening: contents.metadata.softening.unwrap_or(0.0),
    }))
}

impl Writer for TipsyWriter {
    fn write(&mut self, chunk: &Chunk) -> Outcome {
        let word = |value: f64| (value as f32).to_be_bytes();
        for (family, bodies) in chunk.by_group(|kind| family_of(kind.into())) {
            let width = COMMON + FAMILIES[family].extras;
            let mut words = vec![[0; 4]; width * bodies.ids.len()];
            for (row, record) in words.chunks_exact_mut(width).enumerate() {
                record[0] = word(self.gravitational_constant * bodies.masses[row]);
                record[1..4].copy_from_slice(&bodies.positions[row].map(word));
                record[4..COMMON].copy_from_slice(&bodies.velocities[row].map(word));
                record[width - 2 - usize::from(family == GAS)] = word(self.softening);
            }
            self.file.write(&mut self.cursors[family], words.as_flattened())?;
        }
        Ok(())
    }
}
