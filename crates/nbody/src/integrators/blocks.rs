//! The leapfrog with block steps, for softened bodies under `fmm`.
//!
//! A body's step is the whole step over a power of two, and at most √(2ηε/|a|), as in Gadget. All bodies
//! drift together, and a body is kicked only at the ends of its own steps.

use ringfield_comm::{Comm, Operation};
use ringfield_compute::axes;

use crate::gravity::{Field, Gravity, Want};
use crate::{Bodies, System};

/// η. Changing a step is not symmetric in time, and with Gadget's 0.025 a merger's energy drifts by 2%.
const ACCURACY: f64 = 0.005;
/// The most halvings of the whole step.
const MAX_LEVEL: u32 = 16;
const TICKS: u32 = 1 << MAX_LEVEL;
/// The default whole step, in those that a body of the mean acceleration needs.
const HEADROOM: f64 = 4.0;

/// 1/dt² for the step dt that the body in `row` needs.
fn haste(bodies: &Bodies, field: &Field, row: usize, softening: f64) -> f64 {
    let own = bodies.softenings.get(row).map_or(softening, |own| own.max(softening));
    field.accelerations[row].iter().map(|a| a * a).sum::<f64>().sqrt() / (2.0 * ACCURACY * own)
}

/// A whole step that suits `system` in `field`: 1, 2 or 5 times a power of ten. There is none if
/// nothing pulls on it. Collective.
pub fn whole_step(system: &System, field: &Field, softening: f64) -> Option<f64> {
    let hastes = (0..system.bodies.len()).map(|row| haste(&system.bodies, field, row, softening));
    let [sum] = system.comm.total([hastes.collect()]);
    let step =
        Some(HEADROOM * (system.total() as f64 / sum).sqrt()).filter(|step| step.is_normal())?;
    let exponent = libm::log10(step).floor();
    [5, 2, 1]
        .into_iter()
        .filter_map(|digit| format!("{digit}e{exponent}").parse().ok())
        .find(|round| *round <= step * (1.0 + 1e-9))
}

/// Takes a whole step of `h`, unless a force on any rank is not finite. Collective.
pub(super) fn step(
    (comm, bodies): (&Comm, &mut Bodies),
    (gravity, field): (&mut dyn Gravity, &mut Field),
    (h, softening): (f64, f64),
    want: Want,
) -> bool {
    let tick = h / f64::from(TICKS);
    let is_check_due =
        gravity.approximation().is_some_and(|own| std::mem::take(&mut own.is_check_due));
    // Each body's step in ticks. It starts and ends on a multiple of that.
    let (mut spans, mut now) = (vec![0_u32; bodies.len()], 0_u32);
    loop {
        let mut shortest = TICKS;
        for (row, span) in spans.iter_mut().enumerate() {
            if now & span.wrapping_sub(1) == 0 {
                let (haste, last) = (h * h * haste(bodies, field, row, softening), *span);
                *span = if now == TICKS { 0 } else { longest_span(haste, now) };
                let (kick, velocity) =
                    (0.5 * tick * f64::from(last + *span), &mut bodies.velocities[row]);
                *velocity = axes!(|axis| velocity[axis] + kick * field.accelerations[row][axis]);
                if !haste.is_finite() {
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
        let drift = tick * f64::from(next - now);
        for (x, v) in
            bodies.positions.as_flattened_mut().iter_mut().zip(bodies.velocities.as_flattened())
        {
            *x += v * drift;
        }
        now = next;
        if let Some(approximation) = gravity.approximation() {
            approximation.wanted.clear();
            approximation
                .wanted
                .extend(spans.iter().filter(|_| now < TICKS).map(|span| now & (span - 1) == 0));
            approximation.is_check_due = is_check_due && now == TICKS;
        }
        gravity.evaluate(bodies, if now == TICKS { want } else { Want::Acceleration }, field);
        gravity.approximation().into_iter().for_each(|own| own.wanted.clear());
    }
}

/// The longest step that can start `now`, for a body whose `haste` is in whole steps.
fn longest_span(mut haste: f64, now: u32) -> u32 {
    let mut span = TICKS;
    while span > 1 && (haste > 1.0 || now & (span - 1) != 0) {
        (span, haste) = (span / 2, haste / 4.0);
    }
    span
}
