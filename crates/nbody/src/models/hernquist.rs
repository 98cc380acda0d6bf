//! The sphere of Hernquist (1990), with its isotropic distribution function.

use super::draws::Draws;
use super::{MASS_FRACTION, Phase};

/// The scale radius a that makes the energy, −1/(12a), −¼.
const SCALE_RADIUS: f64 = 1.0 / 3.0;

/// f(E) is in proportion to this over (1 − q²)^(5/2), where q² = −E a. It rises with q.
fn numerator(square: f64) -> f64 {
    let polynomial = (1.0 - 2.0 * square) * (8.0 * square * (square - 1.0) - 3.0);
    3.0 * libm::asin(square.sqrt()) + (square * (1.0 - square)).sqrt() * polynomial
}

pub(super) fn sample(draws: &mut Draws) -> Phase {
    // M(r) = u², where u = r / (r + a). The depth of the potential there is (1 − u) / a.
    let u = (MASS_FRACTION * draws.uniform()).sqrt();
    let (depth, ceiling) = (1.0 - u, numerator(1.0 - u));
    // With ½ v² a = u s² / (1 − s²), the density v² / (1 − q²)^(5/2) is uniform in s³.
    let kinetic = loop {
        let s = libm::cbrt(draws.uniform()) * depth.sqrt();
        let kinetic = u * s * s / (1.0 - s * s);
        if ceiling * draws.uniform() < numerator(depth - kinetic) {
            break kinetic;
        }
    };
    let speed = (2.0 * kinetic / SCALE_RADIUS).sqrt();
    [draws.isotropic(SCALE_RADIUS * u / depth), draws.isotropic(speed)]
}
