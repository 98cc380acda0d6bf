//! The leapfrog with block steps, for softened bodies under `fmm`.
//!
//! A body's step is the whole step over a power of two, and at most √(2ηε/|a|), as in Gadget. All bodies
//! drift together, and a body is kicked only at the ends of its own steps.
//!
//! |a| is the mean over both ends of the step, with the later one extrapolated. Taken at the start alone,
//! every change of step would come late, and the energy would drift (Dehnen 2017).

use ringfield_comm::{Comm, Operation};
use serde::{Deserialize, Serialize};

use crate::gravity::{Field, Gravity, Scope, Want};
use crate::vector::Vector;
use crate::{Bodies, System};

/// η over the tolerance.
const ACCURACY: f64 = 100.0;
/// The most halvings of the whole step.
const MAX_LEVEL: u32 = 16;
const TICKS: u32 = 1 << MAX_LEVEL;
/// The default whole step, in those that a body of the mean acceleration needs.
const HEADROOM: f64 = 4.0;
/// A whole step starts with a look this far back, so that it needs nothing from the one before.
const LOOK_BACK: u32 = TICKS / 8;
/// The share of an evaluation that is the same however few bodies it is for.
const TREE_SHARE: f64 = 0.4;

/// What sets each body's step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocks {
    /// That of the force law.
    pub softening: f64,
    /// About the relative energy error that they may make.
    pub tolerance: f64,
}

impl Blocks {
    /// The default, for which η = 0.02.
    pub const TOLERANCE: f64 = 2e-4;

    /// The most that |a| dt² may be for the body in `row`.
    fn reach(&self, bodies: &Bodies, row: usize) -> f64 {
        2.0 * ACCURACY * self.tolerance * bodies.softening(row, self.softening)
    }

    /// A whole step that suits `system` in `field`: 1, 2 or 5 times a power of ten. There is none if
    /// nothing pulls on it. Collective.
    pub fn whole_step(&self, system: &System, field: &Field) -> Option<f64> {
        let haste = |(row, &a)| Vector(a).length() / self.reach(&system.bodies, row);
        let [sum] =
            system.comm.total([field.accelerations.iter().enumerate().map(haste).collect()]);
        let step = HEADROOM * (system.total() as f64 / sum).sqrt();
        let exponent = libm::log10(Some(step).filter(|step| step.is_normal())?).floor();
        [5, 2, 1]
            .into_iter()
            .filter_map(|digit| format!("{digit}e{exponent}").parse().ok())
            .find(|round| *round <= step * (1.0 + 1e-9))
    }

    /// About the evaluations that a whole step of `h` takes, and the number of all bodies that would
    /// take as long. Collective.
    pub fn evaluations(&self, system: &System, field: &Field, h: f64) -> [f64; 2] {
        let steps = field.accelerations.iter().enumerate().map(|(row, &a)| {
            let most = self.reach(&system.bodies, row) * (f64::from(TICKS) / h).powi(2);
            u64::from(TICKS / longest_span(0, [Vector(a), Vector::default()], most))
        });
        let (most, sum) = steps.fold((1, 0), |(most, sum), own| (most.max(own), sum + own));
        let most = system.comm.all_reduce_value(most, Operation::Max) as f64;
        let mean = system.comm.all_reduce_value(sum, Operation::Sum) as f64 / system.total() as f64;
        [1.0 + most, 1.0 + TREE_SHARE * most + (1.0 - TREE_SHARE) * mean]
    }

    /// Takes a whole step of `h`, unless a force on any rank is not finite. `scope` and `want` are for
    /// the evaluation at its end. Collective.
    pub(super) fn step(
        &self,
        (comm, bodies): (&Comm, &mut Bodies),
        (gravity, field): (&mut dyn Gravity, &mut Field),
        h: f64,
        (scope, want): (Scope, Want),
    ) -> bool {
        let time = |ticks: u32| h / f64::from(TICKS) * f64::from(ticks);
        // Each body's acceleration at its last kick.
        let mut earlier = Field::default();
        drift(bodies, -time(LOOK_BACK));
        gravity.evaluate(bodies, Want::Acceleration, &mut earlier);
        drift(bodies, time(LOOK_BACK));
        // Each body's step in ticks. It starts and ends on a multiple of that.
        let (mut spans, mut wanted) = (vec![0_u32; bodies.len()], vec![true; bodies.len()]);
        let mut now = 0;
        loop {
            let mut shortest = TICKS;
            for (row, span) in spans.iter_mut().enumerate() {
                if wanted[row] {
                    let (a, last) = (Vector(field.accelerations[row]), *span);
                    let before = Vector(std::mem::replace(&mut earlier.accelerations[row], a.0));
                    let slope = (a - before) / f64::from(if now == 0 { LOOK_BACK } else { last });
                    let most = self.reach(bodies, row) / time(1).powi(2);
                    *span = if now == TICKS { 0 } else { longest_span(now, [a, slope], most) };
                    let velocity = &mut bodies.velocities[row];
                    *velocity = (Vector(*velocity) + a * (0.5 * time(last + *span))).0;
                    if !a.square().is_finite() {
                        shortest = 0;
                    }
                }
                shortest = shortest.min(if now == TICKS { TICKS } else { *span });
            }
            let shortest = comm.all_reduce_value(u64::from(shortest), Operation::Min) as u32;
            if shortest == 0 || now == TICKS {
                return shortest > 0;
            }
            let next = (now + 1).next_multiple_of(shortest);
            drift(bodies, time(next - now));
            now = next;
            wanted.iter_mut().zip(&spans).for_each(|(own, span)| *own = now & (span - 1) == 0);
            if now == TICKS {
                gravity.evaluate_within(bodies, scope, want, field);
            } else {
                gravity.evaluate_within(bodies, Scope::Only(&wanted), Want::Acceleration, field);
            }
        }
    }
}

fn drift(bodies: &mut Bodies, time: f64) {
    let velocities = bodies.velocities.as_flattened();
    bodies
        .positions
        .as_flattened_mut()
        .iter_mut()
        .zip(velocities)
        .for_each(|(x, v)| *x += v * time);
}

/// The longest step that can start `now`, if the acceleration is `a` and gains `slope` in a tick. |a|
/// times its square must be at `most` this.
fn longest_span(now: u32, [a, slope]: [Vector; 2], most: f64) -> u32 {
    let (mut span, size) = (1 << (now | TICKS).trailing_zeros(), a.length());
    let is_too_long = |span: f64| 0.5 * (size + (a + slope * span).length()) * span * span > most;
    while span > 1 && is_too_long(span.into()) {
        span /= 2;
    }
    span
}
