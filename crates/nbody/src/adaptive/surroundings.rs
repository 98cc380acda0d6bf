//! The external forces as the steppers see them: at eight states at once, in a time that runs forwards.

use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes, axes};

use crate::Body;
use crate::external::{Force, Potential};
use crate::vector::{Phase, Vector};

/// One body at eight moments.
#[derive(Clone, Copy, Default)]
pub(super) struct Stages {
    pub(super) times: CacheLine,
    pub(super) positions: [CacheLine; 3],
    /// Only a caller's force needs them.
    pub(super) velocities: [CacheLine; 3],
}

impl Stages {
    pub(super) fn phase(&self, lane: usize) -> Phase {
        Phase {
            position: in_lane(&self.positions, lane),
            velocity: in_lane(&self.velocities, lane),
        }
    }

    pub(super) fn set(&mut self, lane: usize, time: f64, phase: Phase) {
        self.times.0[lane] = time;
        for axis in 0..3 {
            self.positions[axis].0[lane] = phase.position[axis];
            self.velocities[axis].0[lane] = phase.velocity[axis];
        }
    }
}

pub(super) fn in_lane(vectors: &[CacheLine; 3], lane: usize) -> Vector {
    Vector(axes!(|axis| vectors[axis].0[lane]))
}

#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a, S> {
    pub(super) d: Doubles<S>,
    pub(super) potentials: &'a [Potential],
    pub(super) force: Option<&'a Force>,
    /// The stepper's input.
    pub(super) bodies: &'a [Body],
    pub(super) g: f64,
    /// The true time is `origin + direction × time`.
    pub(super) origin: f64,
    pub(super) direction: f64,
}

impl<S: InstructionSet> Surroundings<'_, S> {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.potentials.is_empty() && self.force.is_none()
    }

    /// The same, with its time counted from `time`.
    pub(super) fn after(&self, time: f64) -> Self {
        Surroundings { origin: self.origin + self.direction * time, ..*self }
    }

    /// The acceleration that the caller's force gives the body at `place`.
    pub(super) fn push(&self, place: usize, at: &Stages) -> [CacheLine; 3] {
        let mut lines = [CacheLine::default(); 3];
        let Some(force) = self.force else { return lines };
        for lane in 0..8 {
            let velocity = in_lane(&at.velocities, lane) * self.direction;
            let body = Phase { position: in_lane(&at.positions, lane), velocity }
                .given_to(self.bodies[place]);
            let acceleration = force.on(self.origin + self.direction * at.times.0[lane], &body);
            lines.iter_mut().zip(acceleration).for_each(|(line, value)| line.0[lane] = value);
        }
        lines
    }

    /// The potentials' acceleration, added to `start`.
    pub(super) fn pull(&self, at: &Stages, start: [CacheLine; 3]) -> [CacheLine; 3] {
        let d = self.d;
        d.vectorize(
            #[inline(always)]
            || {
                let mut sums = axes!(|axis| d.load(&start[axis]));
                for potential in self.potentials {
                    potential.pull(d, self.g, axes!(|axis| d.load(&at.positions[axis])), &mut sums);
                }
                axes!(|axis| sums[axis].line)
            },
        )
    }

    /// The power that the caller's force gives the body at `place`.
    pub(super) fn power(&self, place: usize, at: &Stages) -> [f64; 8] {
        let (push, mass) = (self.push(place, at), self.bodies[place].mass);
        std::array::from_fn(|lane| mass * in_lane(&push, lane).dot(in_lane(&at.velocities, lane)))
    }

    /// The rows of the potentials' ∂²φ / ∂xᵢ∂xⱼ, from differences over `length`.
    pub(super) fn tidal_tensor(&self, position: Vector, length: f64) -> [Vector; 3] {
        let mut at = Stages::default();
        if self.potentials.is_empty() {
            return Default::default();
        }
        for lane in 0..8 {
            let mut position = position;
            position.0[lane % 3] += if lane < 3 { length } else { -length };
            at.set(lane, 0.0, Phase { position, ..Phase::default() });
        }
        let pull = self.pull(&at, Default::default());
        axes!(|axis| (in_lane(&pull, axis + 3) - in_lane(&pull, axis)) / (2.0 * length))
    }
}
