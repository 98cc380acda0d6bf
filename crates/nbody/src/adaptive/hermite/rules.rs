//! The scales of a system, and the thresholds that follow from them and the tolerance.

use serde::{Deserialize, Serialize};

use crate::adaptive::extent::Extent;
use crate::vector::Vector;

/// The tolerance that the constants are for.
pub(in crate::adaptive) const TOLERANCE: f64 = 1e-7;
/// Aarseth's η, for the neighbours and for the rest.
const ETAS: [f64; 2] = [0.03, 0.02];
/// In units of the system's G M / r: see [`Rules::close`] and [`Rules::near_eta`].
const CLOSE: f64 = 1.2;
const CAREFUL: f64 = 0.067;
/// The share of a binary's own force that the tide may reach while its orbit is taken as Kepler's.
const CALM: f64 = 1e-3;
const MOST_CARE: f64 = 45.0;
/// In half-mass radii.
const WIDEST_GROUP: f64 = 0.05;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Rules {
    /// The powers of two that lengths and speeds are multiplied by for the far force.
    pub(super) scales: [f64; 2],
    /// The velocity that is taken off for it.
    pub(super) drift: Vector,
    pub(super) is_single: bool,
    pub(super) eta: f64,
    /// A small cluster's far force is rougher, and cheap.
    pub(super) far_eta: f64,
    /// See [`Rules::near_eta`].
    care: f64,
    /// The number to aim for.
    pub(super) neighbours: f64,
    /// No reach grows beyond this.
    pub(super) widest_reach: f64,
    /// No reach shrinks below this, so that bodies are neighbours before they touch.
    pub(super) least_reach: f64,
    /// Bodies are close where G(m₁ + m₂) / r is above this square of a typical speed.
    pub(super) close: f64,
    /// The most that G(m₁ + m₂) counts for in that.
    pub(super) heaviest: f64,
    pub(super) calm: f64,
    /// Of the groups' own steps.
    pub(super) group_tolerance: f64,
}

pub(super) fn power_of_two_below(value: f64) -> f64 {
    libm::scalbn(1.0, libm::ilogb(value))
}

impl Rules {
    pub(super) fn new(
        extent: &Extent,
        massive: usize,
        largest_radius: f64,
        tolerance: f64,
        is_single: bool,
    ) -> Rules {
        let (speed, looser) = (extent.radius / extent.time, tolerance / TOLERANCE);
        // The error goes as the fifth power of the steps, and so as η^(5/2).
        let [eta, far_eta] = ETAS.map(|eta| eta * libm::pow(looser, 0.4));
        let close = CLOSE * speed * speed;
        Rules {
            scales: [extent.radius, speed].map(|size| 1.0 / power_of_two_below(size)),
            drift: extent.centre.velocity,
            is_single,
            eta,
            far_eta: far_eta * ((massive as f64).sqrt() / 64.0).clamp(0.5, 1.0),
            care: 1.0 / (CAREFUL * speed * speed),
            neighbours: (0.4 * (massive as f64).sqrt()).clamp(23.0, 200.0),
            widest_reach: 1e6 * extent.radius,
            least_reach: (4.0 * largest_radius).max(1e-6 * extent.radius),
            close,
            heaviest: close * WIDEST_GROUP * extent.radius,
            calm: CALM * looser.sqrt().min(1.0),
            group_tolerance: (1e-5 * tolerance).min(1e-12),
        }
    }

    /// An error counts in proportion to a pair's energy. So a body takes shorter steps where its
    /// `depth` in another's well, times its mass over the mean, is great.
    #[inline(always)]
    pub(super) fn near_eta(&self, depth: f64) -> f64 {
        self.eta / (1.0 + depth * self.care).min(MOST_CARE)
    }

    /// The size below which bodies with this total G m are a close group.
    pub(super) fn close_within(&self, gm: f64) -> f64 {
        gm.min(self.heaviest) / self.close
    }
}
