//! One particle's step. A particle is a single body, or the centre of mass of a group.
//!
//! The neighbours' force is renewed at every step, and the far force at some (Makino and Aarseth
//! 1992). Each corrects the predicted state by the cubic through its old and new values.

use bytemuck::{Pod, Zeroable};
use ringfield_compute::InstructionSet;

use super::pairs::near;
use super::search::Found;
use super::source::Pull;
use super::{Context, Hermite};
use crate::adaptive::point::Point;
use crate::adaptive::surroundings::{Stages, in_lane};
use crate::vector::{Phase, Vector};

/// The share of η under a caller's force, which sees a predicted velocity and so costs an order.
const PUSHED: f64 = 0.15;
/// A force that is only rounding must not set a step. So this share of the other one is added to it.
const FLOOR: f64 = 1e-3;

/// What only the particle itself needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Particle {
    /// The neighbours' and the external force, at its source's time.
    pub(super) near: Pull,
    pub(super) far: Pull,
    pub(super) far_time: f64,
    /// The steps that the two forces call for, and the ticks at which the present ones end.
    pub(super) steps: [f64; 2],
    pub(super) ends: [u64; 2],
    pub(super) reach_squared: f64,
    /// Of all its members.
    pub(super) gm: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Outcome {
    pub(super) particle: Particle,
    pub(super) phase: Phase,
    /// See [`near`].
    pub(super) depth: f64,
    /// That of the caller's force, in this step.
    pub(super) work: f64,
    /// The length of its new list, after a far step.
    pub(super) neighbours: u32,
    /// One more than the slot of a body that it touches, or 0.
    pub(super) touches: u32,
}

/// The second and third derivatives of a force at the start of a step, times dt² and dt³.
#[derive(Clone, Copy)]
struct Bend([Vector; 2]);

impl Bend {
    #[inline(always)]
    fn new(start: Pull, end: Pull, dt: f64) -> Bend {
        let change = end.acceleration - start.acceleration;
        Bend([
            change * 6.0 - (start.jerk * 2.0 + end.jerk) * (2.0 * dt),
            (start.jerk + end.jerk) * (6.0 * dt) - change * 12.0,
        ])
    }

    #[inline(always)]
    fn correction(self, dt: f64) -> Phase {
        let [second, third] = self.0;
        Phase {
            position: (second + third * 0.2) * (dt * dt * (1.0 / 24.0)),
            velocity: (second + third * 0.25) * (dt * (1.0 / 6.0)),
        }
    }

    /// Aarseth's criterion, for a force of this `size` squared that has been taking steps of `before`.
    #[inline(always)]
    fn next_step(self, eta: f64, size: f64, jerk: Vector, [dt, before]: [f64; 2]) -> f64 {
        let [first, second, third] =
            [jerk * dt, self.0[0] + self.0[1], self.0[1]].map(Vector::square);
        let ratio = eta * ((size * second).sqrt() + first) / ((first * third).sqrt() + second);
        // A step that was cut very short shows only rounding.
        if 16.0 * dt < before { before } else { (dt * ratio.sqrt()).min(2.0 * before) }
    }
}

impl Hermite {
    pub(super) fn point(&self, slot: u32, time: f64) -> Point {
        let source = &self.sources[slot as usize];
        let (gm, softening_squared) = (source.gm, source.softening_squared);
        Point { phase: source.at(time), gm, softening_squared, radius: self.radii[slot as usize] }
    }

    /// The same for a whole particle, without a radius.
    #[inline(always)]
    pub(super) fn target(&self, slot: u32, time: f64) -> Point {
        let (source, gm) = (&self.sources[slot as usize], self.particles[slot as usize].gm);
        Point {
            phase: source.at(time),
            gm,
            softening_squared: source.softening_squared,
            radius: 0.0,
        }
    }

    /// Steps `slot` to `time`. With `found`, it renews the far force too.
    #[inline(always)]
    pub(super) fn step_one<S: InstructionSet>(
        &self,
        context: &Context<S>,
        slot: u32,
        time: f64,
        found: Option<Found>,
    ) -> Outcome {
        let (source, old, rules) =
            (&self.sources[slot as usize], &self.particles[slot as usize], &self.rules);
        let (d, dt, mut neighbours) =
            (context.outside.d, time - source.time, &self.lists[slot as usize][..]);
        let target = self.target(slot, time);
        let external = if context.outside.is_empty() {
            Pull::default()
        } else {
            self.external(context, slot, time)
        };
        let (own, depth) = near(d, (&self.sources, neighbours), &target, time, rules.heaviest);
        let mut new = Particle { near: own.plus(1.0, external), ..*old };
        let bend = Bend::new(old.near, new.near, dt);
        let mut outcome =
            Outcome { phase: target.phase + bend.correction(dt), depth, ..Outcome::zeroed() };
        let gravity = (own.acceleration + old.far.after(time - old.far_time).acceleration).square();
        let size = gravity + FLOOR * FLOOR * external.acceleration.square();
        let eta =
            rules.near_eta(depth * source.weight) * context.outside.force.map_or(1.0, |_| PUSHED);
        new.steps[0] =
            bend.next_step(eta, size, new.near.jerk, [dt, old.steps[0]]).min(2.0 * old.steps[1]);

        if let Some(found) = found {
            (new.far, new.reach_squared, neighbours, new.far_time) =
                (found.pull, found.reach_squared, found.neighbours, time);
            let (renewed, depth) =
                near(d, (&self.sources, neighbours), &target, time, rules.heaviest);
            // The cubic needs the far force of the same bodies at both ends.
            let (end, dt) = (new.far.plus(1.0, renewed.plus(-1.0, own)), time - old.far_time);
            let bend = Bend::new(old.far, end, dt);
            let size = end.acceleration.square() + FLOOR * FLOOR * own.acceleration.square();
            new.steps[1] = bend
                .next_step(rules.far_eta, size, end.jerk, [dt, old.steps[1]])
                .min(2.0 * self.era);
            new.near = renewed.plus(1.0, external);
            outcome = Outcome {
                phase: outcome.phase + bend.correction(dt),
                depth,
                neighbours: neighbours.len() as u32,
                ..outcome
            };
        }
        if context.outside.force.is_some() && !self.groups.contains_key(&slot) {
            outcome.work = self.work(context, slot, time);
        }
        outcome.particle = new;
        if self.has_radii {
            self.look_ahead(slot, time, neighbours, &mut outcome);
        }
        outcome
    }

    /// The external force, with its jerk from differences along the path.
    #[inline(never)]
    fn external<S: InstructionSet>(&self, context: &Context<S>, slot: u32, time: f64) -> Pull {
        let (source, particle) = (&self.sources[slot as usize], &self.particles[slot as usize]);
        let (shift, mut at) = (particle.steps[0].min(self.era) / 64.0, Stages::default());
        for lane in 0..8 {
            let time = time + shift * [0.0, -1.0, 1.0][lane % 3];
            at.set(lane, time, source.at(time));
        }
        let pull = self.pull_on_centre(&context.outside, slot, &at);
        Pull {
            acceleration: in_lane(&pull, 0),
            jerk: (in_lane(&pull, 2) - in_lane(&pull, 1)) / (2.0 * shift),
        }
    }

    /// Boole's rule along the predicted path.
    #[inline(never)]
    fn work<S: InstructionSet>(&self, context: &Context<S>, slot: u32, time: f64) -> f64 {
        let (source, mut at) = (&self.sources[slot as usize], Stages::default());
        for lane in 0..8 {
            let time = source.time + (time - source.time) * (lane % 5) as f64 / 4.0;
            at.set(lane, time, source.at(time));
        }
        let powers = context.outside.power(self.places[slot as usize], &at);
        let sum: f64 = powers
            .iter()
            .zip([7.0, 32.0, 12.0, 32.0, 7.0])
            .map(|(power, weight)| power * weight)
            .sum();
        sum * (time - source.time) / 90.0
    }

    /// Keeps the next step short of any contact, and notes one that has come.
    #[inline(never)]
    fn look_ahead(&self, slot: u32, time: f64, neighbours: &[u32], outcome: &mut Outcome) {
        let own = Point { phase: outcome.phase, ..self.point(slot, time) };
        for &other in neighbours {
            let left = own.time_to_touch(&self.point(other, time));
            outcome.particle.steps[0] =
                outcome.particle.steps[0].min(left.max(64.0 * self.tick_length()));
            if left < 64.0 * self.tick_length() {
                outcome.touches = other + 1;
            }
        }
    }
}
