//! A body as the steppers see it, and what they report.

use bytemuck::{Pod, Zeroable};

use crate::vector::Phase;

/// Two bodies touch when their gap is this share of their radii.
const TOUCHING: f64 = 1e-9;
/// A step goes this share of the way to a contact.
const CAUTION: f64 = 0.9;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    pub(super) phase: Phase,
    /// G m
    pub(super) gm: f64,
    pub(super) softening_squared: f64,
    pub(super) radius: f64,
}

/// The outcome of asking for a step. Bodies are known by their places in the stepper's input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stepped {
    Taken,
    /// The next step would pass the limit.
    Waiting,
    /// These two touched, this long ago.
    Touching([usize; 2], f64),
    /// No step is short enough for this body, or these two, since this long ago.
    Singular([usize; 2], f64),
}

impl Point {
    /// The square of the rate at which the pull between the two changes.
    pub(super) fn rate_squared(&self, other: &Point) -> f64 {
        let Phase { position, velocity } = other.phase - self.phase;
        let square = position.square() + self.softening_squared.max(other.softening_squared);
        (velocity.square() + (self.gm + other.gm) / square.sqrt()) / square
    }

    /// A time that is surely too short for the two to overlap, or 0 if they touch.
    #[inline]
    pub(super) fn time_to_touch(&self, other: &Point) -> f64 {
        let (Phase { position, velocity }, reach) =
            (other.phase - self.phase, self.radius + other.radius);
        let distance = position.length();
        let (gap, closing) = (distance - reach, -position.dot(velocity) / distance);
        if reach <= 0.0 {
            return f64::INFINITY;
        } else if gap <= TOUCHING * reach {
            return 0.0;
        }
        let sideways = velocity.square() - closing * closing;
        let pull = (((self.gm + other.gm) / distance - sideways) / distance).max(0.0);
        CAUTION * 2.0 * gap / (closing + (closing * closing + 2.0 * pull * gap).sqrt()).max(0.0)
    }
}

/// The places of the points that have mass, then those of the others, and the number of the first.
pub(super) fn massive_first(points: &[Point]) -> (Vec<usize>, usize) {
    let (mut order, massless): (Vec<usize>, Vec<usize>) =
        (0..points.len()).partition(|&place| points[place].gm > 0.0);
    let massive = order.len();
    order.extend(massless);
    (order, massive)
}
