//! A body as others see it: a polynomial in time, from its last step.

use bytemuck::{Pod, Zeroable, cast_ref};
use ringfield_compute::{CacheLine, Doubles, Eight, InstructionSet, Lanes, axes};

use crate::vector::{Phase, Vector};

/// The members of a group all have the motion of its centre of mass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Source {
    pub(super) phase: Phase,
    pub(super) gm: f64,
    pub(super) softening_squared: f64,
    pub(super) force: Pull,
    pub(super) time: f64,
    /// A heavy body is a neighbour from further off: this multiplies the square of the reach.
    pub(super) weight: f64,
}

/// An acceleration and its rate of change.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pull {
    pub(super) acceleration: Vector,
    pub(super) jerk: Vector,
}

impl Pull {
    /// self + factor × other
    #[inline(always)]
    pub(super) fn plus(self, factor: f64, other: Pull) -> Pull {
        Pull {
            acceleration: self.acceleration + other.acceleration * factor,
            jerk: self.jerk + other.jerk * factor,
        }
    }

    #[inline(always)]
    pub(super) fn after(self, time: f64) -> Pull {
        Pull { acceleration: self.acceleration + self.jerk * time, ..self }
    }
}

impl Source {
    #[inline(always)]
    pub(super) fn at(&self, time: f64) -> Phase {
        let (dt, Phase { position, velocity }, Pull { acceleration, jerk }) =
            (time - self.time, self.phase, self.force);
        Phase {
            position: position
                + (velocity + (acceleration + jerk * (dt * (1.0 / 3.0))) * (0.5 * dt)) * dt,
            velocity: velocity + (acceleration + jerk * (0.5 * dt)) * dt,
        }
    }
}

/// Eight sources at one time.
pub(super) struct Predicted<S> {
    pub(super) position: [Eight<S>; 3],
    pub(super) velocity: [Eight<S>; 3],
    pub(super) gm: Eight<S>,
    pub(super) softening_squared: Eight<S>,
    pub(super) weight: Eight<S>,
}

/// Zeros from its middle on, so that a window on it masks any last lanes.
const ONES: [f64; 16] = [1., 1., 1., 1., 1., 1., 1., 1., 0., 0., 0., 0., 0., 0., 0., 0.];

/// The sources in `slots`. Those from `count` on have no mass.
#[inline(always)]
pub(super) fn predict<S: InstructionSet>(
    d: Doubles<S>,
    sources: &[Source],
    slots: [u32; 8],
    count: usize,
    time: f64,
) -> Predicted<S> {
    let mut halves = [[CacheLine::default(); 8]; 2];
    for (lane, slot) in slots.into_iter().enumerate() {
        [halves[0][lane], halves[1][lane]] =
            *cast_ref::<_, [CacheLine; 2]>(&sources[slot as usize]);
    }
    let (state, force) = (d.transpose(halves[0]), d.transpose(halves[1]));
    let dt = d.wide(time) - force[6];
    let (half, third) = (dt * 0.5, dt * (1.0 / 3.0));
    let mask = CacheLine(*ONES[8 - count.min(8)..].first_chunk().expect("eight are left"));
    Predicted {
        position: axes!(|k| force[k + 3]
            .mul_add(third, force[k])
            .mul_add(half, state[k + 3])
            .mul_add(dt, state[k])),
        velocity: axes!(|k| force[k + 3].mul_add(half, force[k]).mul_add(dt, state[k + 3])),
        gm: state[6] * d.load(&mask),
        softening_squared: state[7],
        weight: force[7],
    }
}
