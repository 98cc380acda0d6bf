//! Mergers and escapes, and the energy that they take from the system.

use serde::{Deserialize, Serialize};

use super::Rules;
use crate::vector::{Phase, Vector};
use crate::{Body, external};

/// What happened to a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum Happening {
    /// It took in another.
    Merger,
    /// It touched another, which stopped the run.
    Collision,
    /// It left, and was removed.
    Escape,
}

/// A change in the bodies of a system.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// When.
    pub time: f64,
    /// What.
    pub what: Happening,
    /// The body: after a merger, the merged one.
    pub body: Body,
    /// The id of the other.
    pub other: Option<u64>,
    /// What the system's energy gained.
    pub energy: f64,
}

/// What `body` adds to the energy of `others`.
fn energy(rules: &Rules, body: &Body, others: &[Body]) -> f64 {
    if body.mass == 0.0 {
        return 0.0;
    }
    let depth = |other: &Body| {
        let square = (Vector(other.position) - Vector(body.position)).square();
        other.mass
            / (square + other.softening.max(body.softening).max(rules.softening).powi(2)).sqrt()
    };
    let g = rules.gravitational_constant;
    let potential = -g * others.iter().filter(|other| other.mass > 0.0).map(depth).sum::<f64>();
    body.mass
        * (0.5 * Vector(body.velocity).square()
            + potential
            + external::total(&rules.potentials, g, body.position))
}

/// Takes the mass of the body at `place` out of `bodies`, and gives it and the energy that it had.
fn lift(rules: &Rules, bodies: &mut [Body], place: usize) -> (Body, f64) {
    let body = bodies[place];
    bodies[place].mass = 0.0;
    (body, energy(rules, &body, bodies))
}

/// The caller removes the body at `place`.
pub(super) fn escape(rules: &Rules, bodies: &mut [Body], place: usize, time: f64) -> Event {
    let (body, energy) = lift(rules, bodies, place);
    Event { time, what: Happening::Escape, body, other: None, energy: 0.0 - energy }
}

/// Merges two bodies into the heavier, which keeps their mass, momentum and volume. It gives the
/// place of the other, which the caller removes.
pub(super) fn merge(
    rules: &Rules,
    bodies: &mut [Body],
    pair: [usize; 2],
    time: f64,
) -> (Event, usize) {
    let [first, second] = [pair[0].min(pair[1]), pair[0].max(pair[1])];
    let [kept, lost] =
        if bodies[second].mass > bodies[first].mass { [second, first] } else { [first, second] };
    let [(a, of_a), (b, of_b)] = [kept, lost].map(|place| lift(rules, bodies, place));
    let (mass, phase) = Phase::centre([a, b].iter().map(|body| (body.mass, Phase::of(body))));
    // A test body changes nothing.
    let radius =
        if b.mass > 0.0 { libm::cbrt(a.radius.powi(3) + b.radius.powi(3)) } else { a.radius };
    let body = phase.given_to(Body { mass, radius, ..a });
    let gain = if b.mass > 0.0 { energy(rules, &body, bodies) - of_a - of_b } else { 0.0 };
    bodies[kept] = body;
    (Event { time, what: Happening::Merger, body, other: Some(b.id), energy: gain }, lost)
}
