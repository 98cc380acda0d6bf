//! The Plummer sphere, sampled by the method of Aarseth, Hénon and Wielen (1974).

use std::f64::consts::PI;

use super::draws::Draws;
use super::{MASS_FRACTION, Phase};

/// The scale radius that makes the energy −¼ when G = M = 1.
const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;

pub(super) fn sample(draws: &mut Draws) -> Phase {
    // M(r) = u³, where u = r / √(r² + a²).
    let u = libm::cbrt(MASS_FRACTION * draws.uniform());
    let radius = SCALE_RADIUS * u / (1.0 - u * u).sqrt();
    let escape_speed = (2.0 / (radius * radius + SCALE_RADIUS * SCALE_RADIUS).sqrt()).sqrt();
    // q = v / v_escape has a density in proportion to q² (1 − q²)^(7/2), which stays under 0.1.
    let q = loop {
        let (q, height) = (draws.uniform(), 0.1 * draws.uniform());
        let rest = 1.0 - q * q;
        if height < q * q * rest * rest * rest * rest.sqrt() {
            break q;
        }
    };
    [draws.isotropic(radius), draws.isotropic(q * escape_speed)]
}
