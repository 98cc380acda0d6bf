//! Measuring the error of a field, on a sample of the bodies, against direct sums.

use ringfield_comm::Operation;

use super::Fmm;
use super::cell::{offset, square};
use super::domains::STRIPE;
use crate::Bodies;
use crate::gravity::Field;
use crate::gravity::sources::{Source, meet};

/// The sample has about this many pairs for each body, and this many at the least.
const SAMPLE: f64 = 128.0;
const LEAST_PAIRS: f64 = 4e6;
/// A body's share of the sample is in these parts, up to the most that any may have.
const PARTS: f64 = 16.0;
const MOST_PARTS: f64 = 4e9;
/// An acceleration counts as at least this share of the expected one. Otherwise one body at a centre of
/// symmetry would force direct sums on all.
const LEAST_ACCELERATION: f64 = 1e-4;

/// SplitMix64's finaliser, as a number from 0 to 1.
fn draw(mut word: u64) -> f64 {
    for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
        word = (word ^ word >> shift).wrapping_mul(factor);
    }
    (word ^ word >> 31) as f64 / u64::MAX as f64
}

impl Fmm<'_> {
    /// The rms relative error of `field`. `expected` gives the |a|² that the walk took a body to have.
    /// Bodies with much less are those whose errors can be large, so they are drawn more often, and
    /// weighted less. Collective.
    pub(super) fn measure(
        &self,
        bodies: &Bodies,
        field: &Field,
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> f64 {
        let (comm, total) = (&self.comm.uncounted(), self.partition.total() as f64);
        let parts = |row: usize| {
            (PARTS * (1.0 + expected(row) / square(field.accelerations[row]))).min(MOST_PARTS)
                as u64
        };
        let all_parts =
            comm.all_reduce_value((0..bodies.len()).map(parts).sum::<u64>(), Operation::Sum);
        let each = SAMPLE.max(LEAST_PAIRS / total);
        // Half of the sample is drawn evenly.
        let chance = |row: usize| {
            (0.5 * each * (1.0 / total + parts(row) as f64 / all_parts as f64)).min(1.0)
        };
        let seed = self.approximation.audit.checks.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let drawn = self
            .partition
            .indices(comm.rank())
            .enumerate()
            .filter(|&(row, index)| draw(seed.wrapping_add(index as u64 + 1)) < chance(row));
        let rows = Vec::from_iter(drawn.map(|(row, _)| row));
        let source = |row: usize| {
            Source::new(&self.settings, bodies, row, self.partition.index(comm.rank(), row))
        };
        let targets = comm.all_gather(rows.iter().map(|&row| source(row)).collect());
        let first = comm.all_gather_value(rows.len())[..comm.rank()].iter().sum::<usize>();

        let mut partials = vec![vec![[0.0; 3]; targets.len()]; bodies.len().div_ceil(STRIPE)];
        self.team.for_each(partials.iter_mut().enumerate(), |(stripe, sums)| {
            let sources = Vec::from_iter(
                (stripe * STRIPE..bodies.len().min((stripe + 1) * STRIPE))
                    .filter(|&row| bodies.masses[row] > 0.0)
                    .map(source),
            );
            meet(self.settings.simd, &targets, &sources, sums, &mut vec![0.0; targets.len()]);
        });
        let mut exact = vec![0.0; 3 * targets.len()];
        partials.iter().for_each(|sums| {
            exact.iter_mut().zip(sums.as_flattened()).for_each(|(sum, part)| *sum += part)
        });
        comm.all_reduce(&mut exact, Operation::Sum);

        let term = |(&row, &exact): (&usize, &[f64; 3])| {
            let least = expected(row) * LEAST_ACCELERATION.powi(2) + f64::MIN_POSITIVE;
            square(offset(exact, field.accelerations[row])) / square(exact).max(least) / chance(row)
        };
        let [sum] =
            comm.total([rows.iter().zip(&exact.as_chunks().0[first..]).map(term).collect()]);
        (sum / total).sqrt()
    }
}
