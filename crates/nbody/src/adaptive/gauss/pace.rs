//! Choosing the length of a step.

use serde::{Deserialize, Serialize};

use super::attempt::Verdict;

/// The share of the last Legendre term at which a step's error is far below rounding.
const ROUGHNESS_AT_ROUNDING: f64 = 7e-9;
const ROUNDING: f64 = 1e-16;
/// In units of a pair's time scale. In a longer step, an encounter could slip between the stages.
const LONGEST: f64 = 1.5;
const MOST_GROWTH: f64 = 2.0;
/// A step is taken again if it should have been this much shorter.
const REJECTED_BELOW: f64 = 0.7;
/// Steps this much shorter than the longest mean a pericentre that has no digits left.
const SINGULAR: f64 = 1e-20;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Pace {
    /// The length to try next.
    pub(super) planned: f64,
    /// That of the last step, and what it should have been.
    pub(super) last: f64,
    ideal: f64,
    longest: f64,
    /// The aim for [`Verdict::roughness`].
    roughness: f64,
    /// See [`Attempt::slack`](super::attempt::Attempt::slack).
    pub(super) slack: f64,
}

impl Pace {
    /// For bodies whose fastest pair has this `rate`.
    pub(super) fn new(tolerance: f64, rate: f64) -> Pace {
        let planned = if rate.is_normal() { 0.1 / rate } else { 1.0 };
        // The error goes as h¹⁶, and the seventh term as h⁷.
        let looser = tolerance.max(ROUNDING) / ROUNDING;
        Pace {
            planned,
            last: 0.0,
            ideal: 0.0,
            longest: if rate.is_normal() { planned } else { 0.0 },
            roughness: (ROUGHNESS_AT_ROUNDING * libm::pow(looser, 7.0 / 16.0)).powi(2),
            slack: (1e-3 * ROUNDING * looser).powi(2),
        }
    }

    pub(super) fn is_singular(&self) -> bool {
        self.planned <= (SINGULAR * self.longest).max(f64::MIN_POSITIVE)
    }

    /// Whether the step `h` is good. It plans the next one, or the next try.
    #[inline]
    pub(super) fn accepts(&mut self, h: f64, verdict: Verdict) -> bool {
        let smooth = (self.roughness / verdict.roughness).sqrt().sqrt().sqrt().sqrt();
        let factor = smooth.min(LONGEST / (h * verdict.rate_squared.sqrt()));
        if factor < REJECTED_BELOW {
            self.planned = h * factor.max(0.1);
            return false;
        }
        // On the way into an encounter, each step must be shorter than the last should have been.
        let trend = (h * factor / self.ideal).clamp(0.5, 1.0);
        (self.planned, self.ideal) = match factor < MOST_GROWTH {
            true => (h * factor * trend, h * factor),
            // A step that was cut short says little about longer ones.
            false => (self.planned.max(h * MOST_GROWTH), 0.0),
        };
        (self.last, self.longest) = (h, self.longest.max(h));
        true
    }
}
