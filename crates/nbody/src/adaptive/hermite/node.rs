//! The parts of a group: single bodies, and pairs that move as one.

use serde::{Deserialize, Serialize};

use super::orbit::{Orbit, Tide};
use super::rules::Rules;
use crate::adaptive::point::Point;
use crate::vector::{Phase, Vector};

/// In widths of a binary: no body may be nearer while it moves as one.
const CLEARANCE: f64 = 7.0;
/// A pair is let go under this much more tide than it is taken under, so that it does not flicker.
const MARGIN: f64 = 2.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Node {
    Single(Member),
    Binary([Member; 2], Orbit),
    /// They touched at this relative phase and time, and wait to be merged.
    Touching([Member; 2], Phase, f64),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) slot: u32,
    pub(super) gm: f64,
    pub(super) softening_squared: f64,
    pub(super) radius: f64,
}

/// A node and its centre of mass.
pub(super) type Part = (Node, Phase);

/// What the others are to a pair at one place.
pub(super) struct Setting {
    pub(super) tide: Tide,
    /// The least distance to another body, less twice its radius.
    pub(super) gap: f64,
}

impl Setting {
    pub(super) fn new<'a>(
        external: Tide,
        position: Vector,
        others: impl Iterator<Item = &'a Point>,
    ) -> Setting {
        let mut setting = Setting { tide: external, gap: f64::INFINITY };
        for other in others {
            let offset = other.phase.position - position;
            setting.tide.add(other.gm, offset);
            setting.gap = setting.gap.min(offset.length() - 2.0 * other.radius);
        }
        setting
    }

    /// Whether two bodies can stay on `orbit`, or if they are `new` to it, safely start on it.
    pub(super) fn allows(
        &self,
        rules: &Rules,
        [a, b]: [Member; 2],
        orbit: &Orbit,
        is_new: bool,
    ) -> bool {
        let ([least, most], strict) = (orbit.range(), if is_new { MARGIN } else { 1.0 });
        strict * orbit.disturbance() < MARGIN * rules.calm
            && strict.sqrt() * CLEARANCE * most + 2.0 * (a.radius + b.radius) < self.gap
            && least > (a.radius + b.radius) * (1.0 + 0.01 * strict)
    }
}

impl Node {
    pub(super) fn members(&self) -> &[Member] {
        match self {
            Node::Single(member) => std::slice::from_ref(member),
            Node::Binary(members, _) | Node::Touching(members, ..) => members,
        }
    }

    pub(super) fn gm(&self) -> f64 {
        self.members().iter().map(|member| member.gm).sum()
    }

    pub(super) fn width(&self) -> f64 {
        match self {
            Node::Binary(_, orbit) => orbit.range()[1],
            _ => self.members()[0].softening_squared.sqrt(),
        }
    }

    pub(super) fn point(&self, phase: Phase) -> Point {
        let radius = match self {
            Node::Single(member) => member.radius,
            Node::Binary([a, b], _) if a.radius + b.radius > 0.0 => {
                a.radius.max(b.radius) + self.width()
            }
            Node::Binary(..) => 0.0,
            // It touches nothing more.
            Node::Touching(..) => f64::NEG_INFINITY,
        };
        Point {
            phase,
            gm: self.gm(),
            softening_squared: self.members()[0].softening_squared,
            radius,
        }
    }

    /// Its members, about its centre at `phase`.
    pub(super) fn opened(&self, phase: Phase) -> Vec<Part> {
        let ([a, b], relative) = match *self {
            Node::Single(_) => return vec![(*self, phase)],
            Node::Binary(members, orbit) => (members, orbit.relative()),
            Node::Touching(members, relative, _) => (members, relative),
        };
        let gm = self.gm();
        let places =
            |relative: Phase| [phase - relative * (b.gm / gm), phase + relative * (a.gm / gm)];
        // Far from the origin, rounding would change a tight pair's energy. Its speed makes up for that.
        let [first, second] = places(relative);
        let depth = |separation: Vector| 2.0 * gm / separation.length();
        let gain = (depth(second.position - first.position) - depth(relative.position))
            / relative.velocity.square();
        let velocity =
            relative.velocity * if gain.abs() < 0.01 { (1.0 + gain).sqrt() } else { 1.0 };
        let [first, second] = places(Phase { velocity, ..relative });
        vec![(Node::Single(a), first), (Node::Single(b), second)]
    }
}

/// The total G m of `points`, their centre, and about the greatest distance between two of them.
/// Each has a width of its own.
pub(super) fn span(points: impl Iterator<Item = (f64, Phase, f64)> + Clone) -> (f64, Phase, f64) {
    let (total, centre) = Phase::centre(points.clone().map(|(gm, phase, _)| (gm, phase)));
    let reach = |(gm, phase, width): (f64, Phase, f64)| {
        (phase.position - centre.position).length() / (1.0 - gm / total).max(0.5) + width
    };
    (total, centre, points.map(reach).fold(0.0, f64::max))
}
