//! The stellar masses of Kroupa (2001): dN/dm ∝ m^−1.3 below half a solar mass, and m^−2.3 above.

use libm::pow;

use super::draws::Draws;

const LEAST: f64 = 0.08;
const BREAK: f64 = 0.5;
const MOST: f64 = 100.0;
/// One less than each slope.
const POWERS: [f64; 2] = [0.3, 1.3];

/// In solar masses.
pub(super) fn sample(draws: &mut Draws) -> f64 {
    // The number of stars between the break and m is (1 − (m / break)^−p) / p.
    let count = |mass: f64, power: f64| (1.0 - pow(mass / BREAK, -power)) / power;
    let (below, above) = (count(LEAST, POWERS[0]), count(MOST, POWERS[1]));
    let drawn = below + (above - below) * draws.uniform();
    let power = POWERS[usize::from(drawn > 0.0)];
    BREAK * pow(1.0 - power * drawn, -1.0 / power)
}
