//! Measuring the error of a field on a sample of the bodies, against direct sums, and acting on it.

use libm::{log2, scalbn};
use ringfield_comm::Operation;

use super::Fmm;
use super::cell::offset;
use super::domains::STRIPE;
use crate::Bodies;
use crate::gravity::sources::{Source, meet};
use crate::gravity::{Audit, Field, Precision, Settings};
use crate::vector::Vector;

/// The sample has about this many pairs for each body, and this many at the least.
const SAMPLE: f64 = 128.0;
const LEAST_PAIRS: f64 = 4e6;
/// One that fails is made this many times as large.
const SECOND_SAMPLE: f64 = 8.0;
/// A body's share of the sample is in these parts, up to the most that any may have.
const PARTS: f64 = 16.0;
const MOST_PARTS: f64 = 4e9;
/// Under this share of the expected one, an acceleration is 0 but for rounding, as at a centre of
/// symmetry. It has no relative error, and is left out.
const NOUGHT: f64 = 1e-13;
/// No error need be under this share of the expected acceleration, since direct sums do no better.
const LEAST_ERROR: f64 = 1e-14;

/// A sample's error must be under this share of what was asked for, since it is only a sample's.
const MARGIN: f64 = 0.75;
/// By then every pair is summed directly.
const MOST_HALVINGS: u32 = 200;
/// Under this, an error may be the rounding of `f32`.
const ROUNDING: f64 = 1e-6;

impl Audit {
    /// The `asked` settings, as the checks have tightened them.
    pub(super) fn tightened(&self, asked: Settings) -> Settings {
        Settings {
            force_error: scalbn(asked.force_error, -(self.halvings as i32)),
            precision: if self.needs_doubles { Precision::Double } else { asked.precision },
            ..asked
        }
    }

    /// Whether a measured `error` passes. If not, the next attempt is finer.
    pub(super) fn judge(&mut self, error: f64, asked: Settings, is_first: bool) -> bool {
        let (used, limit) = (self.tightened(asked), MARGIN * asked.force_error);
        let passes = error <= limit || self.halvings >= MOST_HALVINGS;
        self.checks += 1;
        // After the first, a failure tells of evaluations that have been used.
        if passes || !is_first {
            self.error = self.error.max(error);
        }
        if passes {
            return true;
        } else if used.precision == Precision::Mixed && used.force_error < ROUNDING {
            self.needs_doubles = true;
        } else {
            self.halvings += log2(error / (0.7 * limit)).ceil().clamp(1.0, 20.0) as u32;
        }
        false
    }
}

/// SplitMix64's finaliser, as a number from 0 to 1.
fn draw(mut word: u64) -> f64 {
    for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
        word = (word ^ word >> shift).wrapping_mul(factor);
    }
    (word ^ word >> 31) as f64 / u64::MAX as f64
}

impl Fmm<'_> {
    /// The rms relative error of `field`. `expected` gives the |a|² that the walk took a body to have.
    /// Collective.
    pub(super) fn measure(
        &self,
        bodies: &Bodies,
        field: &Field,
        expected: &dyn Fn(usize) -> f64,
    ) -> f64 {
        let error = self.sample(bodies, field, expected, 1.0);
        // One unlucky body must not slow the rest of a run.
        if error > MARGIN * self.settings.force_error {
            self.sample(bodies, field, expected, SECOND_SAMPLE)
        } else {
            error
        }
    }

    /// The same from one sample, which is `size` times the usual. Bodies with much less than was expected
    /// are those whose errors can be large, so they are drawn more often, and weighted less.
    fn sample(
        &self,
        bodies: &Bodies,
        field: &Field,
        expected: &dyn Fn(usize) -> f64,
        size: f64,
    ) -> f64 {
        let (comm, total) = (&self.comm.uncounted(), self.partition.total() as f64);
        let parts = |row: usize| {
            (PARTS * (1.0 + expected(row) / Vector(field.accelerations[row]).square()))
                .min(MOST_PARTS) as u64
        };
        let all_parts =
            comm.all_reduce_value((0..bodies.len()).map(parts).sum::<u64>(), Operation::Sum);
        let each = size * SAMPLE.max(LEAST_PAIRS / total);
        // Half of the sample is drawn evenly.
        let chance = |row: usize| {
            (0.5 * each * (1.0 / total + parts(row) as f64 / all_parts as f64)).min(1.0)
        };
        let seed = self.audit.checks.wrapping_mul(0x9e37_79b9_7f4a_7c15);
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
            let (square, usual) = (Vector(exact).square(), expected(row));
            let least = usual * (LEAST_ERROR / self.settings.force_error).powi(2);
            match square > usual * NOUGHT * NOUGHT {
                true => {
                    offset(exact, field.accelerations[row]).square()
                        / square.max(least)
                        / chance(row)
                }
                false => 0.0,
            }
        };
        let [sum] =
            comm.total([rows.iter().zip(&exact.as_chunks().0[first..]).map(term).collect()]);
        (sum / total).sqrt()
    }
}
