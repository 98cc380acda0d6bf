//! The disc of Miyamoto and Nagai (1975), φ = −1 / √(R² + s²), where s = a + ζ and ζ² = z² + b².
//!
//! It turns about z. Its velocities are Gaussian and the same in all directions about their mean,
//! with the mean and spread that solve Jeans's equations.

use super::draws::Draws;
use super::{MASS_FRACTION, Phase};

/// b, where a = 1.
const THICKNESS: f64 = 0.1;
const SLICES: usize = 1000;

pub(super) struct Disc {
    virial_radius: f64,
}

/// ζ at the height within which the disc has the share `u` of its mass.
fn zeta(u: f64) -> f64 {
    THICKNESS / (1.0 - u * u).sqrt()
}

impl Disc {
    pub(super) fn new() -> Disc {
        // The mean of −φ over a slice is (a/2 + 3ζ/4) / s².
        let depths = (0..SLICES).map(|slice| {
            let zeta = zeta((slice as f64 + 0.5) / SLICES as f64);
            (0.5 + 0.75 * zeta) / ((1.0 + zeta) * (1.0 + zeta))
        });
        Disc { virial_radius: SLICES as f64 / depths.sum::<f64>() }
    }

    pub(super) fn sample(&self, draws: &mut Draws) -> Phase {
        let u = MASS_FRACTION * (2.0 * draws.uniform() - 1.0);
        let (zeta, s) = (zeta(u), 1.0 + zeta(u));
        // A slice's mass beyond R is (a t + ζ t³) / s, where t = s / √(R² + s²).
        let beyond = 1.0 - MASS_FRACTION * draws.uniform();
        let t = if s * draws.uniform() < 1.0 { beyond } else { libm::cbrt(beyond) };
        let (radius, depth) = (s * (1.0 - t * t).sqrt() / t, t / s);
        let per_density = depth / (radius * radius + (1.0 + 3.0 * zeta) * s * s);
        let (spread, rotation) =
            ((0.5 * zeta * s * s * per_density).sqrt(), radius * per_density.sqrt());
        let (sin, cos) = draws.angle();
        let velocity = loop {
            let v = [-sin, cos, 0.0].map(|along| along * rotation + spread * draws.normal());
            if v.iter().map(|v| v * v).sum::<f64>() < 2.0 * depth {
                break v;
            }
        };
        [
            [radius * cos, radius * sin, u * zeta].map(|x| x / self.virial_radius),
            velocity.map(|v| v * self.virial_radius.sqrt()),
        ]
    }
}
