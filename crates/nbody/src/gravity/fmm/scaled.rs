//! The solver's units, which differ from the user's by powers of two.

use libm::ilogb;
use ringfield_comm::{Comm, Operation};
use ringfield_compute::{Team, axes};

use super::domains::STRIPE;
use super::point::Point;
use crate::Bodies;

/// The largest coordinate becomes about 2 to this power. In `f32`, that keeps 1/r³ in range down to
/// 10⁻²² of it.
const EXTENT_EXPONENT: i32 = 32;
const MAX_EXPONENT: i32 = 950;

/// The powers of two that scale lengths and masses, unless a position is not finite. Collective.
pub(super) fn exponents(
    comm: &Comm,
    team: &Team,
    bodies: &Bodies,
    softening: f64,
) -> Option<[i32; 2]> {
    // The bits of a size rise with it, and a NaN's are above all others.
    let largest =
        |values: &[f64]| values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
    let mut stripes = vec![[0; 2]; bodies.len().div_ceil(STRIPE)];
    let columns = bodies.positions.chunks(STRIPE).zip(bodies.masses.chunks(STRIPE));
    team.for_each(stripes.iter_mut().zip(columns), |(sizes, (positions, masses))| {
        *sizes = [largest(positions.as_flattened()), largest(masses)]
    });
    let softest = largest(&bodies.softenings).max(softening.to_bits());
    let mut sizes =
        stripes.iter().fold([softest, 0], |most, own| [most[0].max(own[0]), most[1].max(own[1])]);
    comm.all_reduce(&mut sizes, Operation::Max);
    let exponent =
        |size: f64| if size > 0.0 { ilogb(size).clamp(-MAX_EXPONENT, MAX_EXPONENT) } else { 0 };
    let [extent, heaviest] = sizes.map(f64::from_bits);
    extent.is_finite().then(|| [EXTENT_EXPONENT - exponent(extent), -exponent(heaviest)])
}

/// This rank's bodies in those units.
pub(super) struct Scaled<'a> {
    pub(super) bodies: &'a Bodies,
    /// Whether each needs its field, or nothing for all.
    pub(super) wanted: &'a [bool],
    pub(super) length: f64,
    pub(super) mass: f64,
    pub(super) softening: f64,
    pub(super) has_own_softenings: bool,
}

impl Scaled<'_> {
    pub(super) fn len(&self) -> usize {
        self.bodies.len()
    }

    #[inline(always)]
    pub(super) fn is_wanted(&self, row: usize) -> bool {
        self.wanted.get(row) != Some(&false)
    }

    pub(super) fn width(&self) -> usize {
        4 + usize::from(self.has_own_softenings)
    }

    #[inline(always)]
    pub(super) fn softening_squared(&self, row: usize) -> f64 {
        (self.bodies.softening(row, self.softening) * self.length).powi(2)
    }

    #[inline(always)]
    pub(super) fn point(&self, row: usize) -> Point {
        Point::new(
            axes!(|axis| self.bodies.positions[row][axis] * self.length),
            self.softening_squared(row),
            0,
        )
    }

    #[inline(always)]
    pub(super) fn record(&self, row: usize, record: &mut [f64]) {
        let ([x, y, z], mass) =
            (self.point(row).position(), self.bodies.masses[row].abs() * self.mass);
        [record[0], record[1], record[2], record[3]] =
            [x, y, z, if self.is_wanted(row) { mass } else { -mass }];
        if let Some(softening) = record.get_mut(4) {
            *softening = self.softening_squared(row);
        }
    }
}
