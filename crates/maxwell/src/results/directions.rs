//! Summing the faces' currents towards many directions, one in each lane.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use ringfield_compute::{Doubles, InstructionSet, Routine};

use super::far_field::{Currents, Face};
use crate::complex_lanes::ComplexLanes;
use crate::model::Direction;
use crate::plane::Parts;
use crate::{Complex, across};

/// Terms of exp's series, which reach rounding for angles up to the second.
const TERMS: usize = 14;
const SMALL_ANGLE: f64 = 0.5;

/// Fills `fields` with the θ and φ parts of N and L together, in each of `directions`.
pub(super) struct Sums<'a> {
    pub(super) k: f64,
    /// The coordinates of the currents along each axis.
    pub(super) points: [&'a [f64]; 3],
    pub(super) faces: &'a [Face],
    pub(super) directions: &'a [Direction],
    pub(super) fields: &'a mut [[Complex; 2]],
}

impl Routine for Sums<'_> {
    type Output = ();

    fn run<S: InstructionSet>(self, set: S) {
        self.fill(Doubles(set));
    }
}

/// exp(j `cosine` `angle`), by halving the angle until a series will do, and squaring back.
#[inline(always)]
fn phase<L: ComplexLanes>(l: L, cosine: L::Vector, mut angle: f64) -> Parts<L::Vector> {
    let mut halvings = 0;
    while angle.abs() > SMALL_ANGLE {
        (angle, halvings) = (0.5 * angle, halvings + 1);
    }
    let (x, mut sum) = (l.mul(cosine, l.splat(angle)), l.spread(Complex::ONE));
    for term in (1..TERMS).rev() {
        let step = l.mul(x, l.splat(1.0 / term as f64));
        sum = [l.neg_mul_add(step, sum[1], l.splat(1.0)), l.mul(step, sum[0])];
    }
    for _ in 0..halvings {
        sum = l.times(sum, sum);
    }
    sum
}

impl Sums<'_> {
    fn fill<L: ComplexLanes>(self, l: L) {
        let Sums { k, points, faces, directions, fields } = self;
        let mut phases = points.map(|points| vec![Parts::<L::Vector>::zeroed(); points.len()]);
        for (directions, fields) in directions.chunks(L::WIDTH).zip(fields.chunks_mut(L::WIDTH)) {
            let units: Vec<_> = directions.iter().map(Direction::unit_vectors).collect();
            let mut cosines = [L::Vector::zeroed(); 3];
            for (place, cosine) in cast_slice_mut::<_, f64>(&mut cosines).iter_mut().enumerate() {
                *cosine = units.get(place % L::WIDTH).map_or(0.0, |unit| unit[0][place / L::WIDTH]);
            }
            let totals = l.vectorize(
                #[inline(always)]
                || {
                    for axis in 0..3 {
                        for (value, &x) in phases[axis].iter_mut().zip(points[axis]) {
                            *value = phase(l, cosines[axis], k * x);
                        }
                    }
                    // N and then L, along each axis.
                    let mut totals = [[Parts::<L::Vector>::zeroed(); 3]; 2];
                    for face in faces {
                        let sums = over_face(
                            l,
                            &face.currents,
                            &phases[face.axes[0]],
                            &phases[face.axes[1]],
                        );
                        let shift = phase(l, cosines[face.normal], k * face.coordinate);
                        for (number, sum) in sums.into_iter().enumerate() {
                            let total = &mut totals[number / 2][across(face.normal)[number % 2]];
                            *total = l.times_plus(sum, shift, *total);
                        }
                    }
                    totals
                },
            );
            let numbers: &[f64] = cast_slice(&totals);
            for (lane, (field, [_, theta, phi])) in fields.iter_mut().zip(units).enumerate() {
                let along = |current: usize, unit: [f64; 3]| {
                    let part = |axis: usize, part: usize| {
                        numbers[(2 * (3 * current + axis) + part) * L::WIDTH + lane]
                    };
                    (0..3)
                        .map(|axis| Complex::new(part(axis, 0), part(axis, 1)) * unit[axis])
                        .sum::<Complex>()
                };
                *field = [along(0, theta) + along(1, phi), along(0, phi) - along(1, theta)];
            }
        }
    }
}

#[inline(always)]
fn over_face<L: ComplexLanes>(
    l: L,
    currents: &[Currents],
    outer: &[Parts<L::Vector>],
    inner: &[Parts<L::Vector>],
) -> [Parts<L::Vector>; 4] {
    let mut totals = [Parts::<L::Vector>::zeroed(); 4];
    for (line, &outer_phase) in currents.chunks_exact(inner.len()).zip(outer) {
        let mut sums = [Parts::<L::Vector>::zeroed(); 4];
        for (currents, &phase) in line.iter().zip(inner) {
            for n in 0..4 {
                sums[n] = l.times_plus(l.spread(currents[n]), phase, sums[n]);
            }
        }
        for n in 0..4 {
            totals[n] = l.times_plus(sums[n], outer_phase, totals[n]);
        }
    }
    totals
}
