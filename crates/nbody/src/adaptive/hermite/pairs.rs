//! The acceleration and jerk of a pair, and their sums over a body's neighbours.
//!
//! With d and u the relative position and velocity, and s = |d|² + ε²:
//! a = G m d / s^(3/2) and ȧ = G m (u − 3 (d · u) d / s) / s^(3/2).

use ringfield_compute::{Doubles, InstructionSet, Lanes, Wide, axes};

use super::source::{Pull, Source, predict};
use crate::adaptive::point::Point;
use crate::vector::Vector;

#[derive(Clone, Copy)]
pub(super) struct Sums<L> {
    pub(super) acceleration: [Wide<L>; 3],
    pub(super) jerk: [Wide<L>; 3],
}

impl<L: Lanes> Sums<L> {
    #[inline(always)]
    pub(super) fn new(lanes: L) -> Self {
        Sums { acceleration: [lanes.wide(0.0); 3], jerk: [lanes.wide(0.0); 3] }
    }

    /// `weight` is G m / s^(3/2), and `swing` is 3 (d · u) / s.
    #[inline(always)]
    pub(super) fn add(&mut self, [d, u]: [[Wide<L>; 3]; 2], weight: Wide<L>, swing: Wide<L>) {
        self.acceleration = axes!(|axis| weight.mul_add(d[axis], self.acceleration[axis]));
        self.jerk =
            axes!(|axis| weight.mul_add(swing.neg_mul_add(d[axis], u[axis]), self.jerk[axis]));
    }

    #[inline(always)]
    pub(super) fn total(self) -> Pull {
        Pull {
            acceleration: Vector(axes!(|axis| self.acceleration[axis].sum())),
            jerk: Vector(axes!(|axis| self.jerk[axis].sum())),
        }
    }
}

/// The pull of the sources in `slots` on `target`, and the largest G(m₁ + m₂) / r, in which
/// G(m₁ + m₂) counts for no more than `heaviest`.
#[inline(always)]
pub(super) fn near<S: InstructionSet>(
    d: Doubles<S>,
    (sources, slots): (&[Source], &[u32]),
    target: &Point,
    time: f64,
    heaviest: f64,
) -> (Pull, f64) {
    let (mut sums, mut depth) = (Sums::new(d), d.wide(0.0));
    let (whole, rest) = slots.as_chunks::<8>();
    let mut last = [rest.first().copied().unwrap_or(0); 8];
    for (lane, slot) in last.iter_mut().enumerate() {
        *slot = rest.get(lane).copied().unwrap_or(*slot);
    }
    for chunk in 0..slots.len().div_ceil(8) {
        let others =
            predict(d, sources, *whole.get(chunk).unwrap_or(&last), slots.len() - 8 * chunk, time);
        let apart = axes!(|axis| others.position[axis] - target.phase.position[axis]);
        let closing = axes!(|axis| others.velocity[axis] - target.phase.velocity[axis]);
        let softening = others.softening_squared.max(d.wide(target.softening_squared));
        let y = Wide::dot_add(apart, apart, softening).inverse_sqrt();
        sums.add(
            [apart, closing],
            others.gm * y * (y * y),
            Wide::dot(apart, closing) * 3.0 * (y * y),
        );
        depth = depth.max((others.gm + target.gm).min(d.wide(heaviest)) * y);
    }
    let ([x, y, z], [u, v, w]) = (sums.acceleration, sums.jerk);
    let rows = d.transpose([x.line, y.line, z.line, u.line, v.line, w.line, w.line, w.line]);
    let total =
        ((rows[0] + rows[1]) + (rows[2] + rows[3])) + ((rows[4] + rows[5]) + (rows[6] + rows[7]));
    let [x, y, z, u, v, w, ..] = total.line.0;
    (Pull { acceleration: Vector([x, y, z]), jerk: Vector([u, v, w]) }, depth.largest())
}
