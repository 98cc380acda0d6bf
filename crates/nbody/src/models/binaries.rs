//! Hard binaries, with thermal eccentricities and any phase and orientation.

use std::f64::consts::TAU;

use super::Phase;
use super::draws::Draws;
use crate::elements::eccentric_anomaly;

/// Binding energies are uniform in their logarithm between these multiples of kT.
const HARDNESS: [f64; 2] = [3.0, 300.0];

/// The second star's position and velocity relative to the first's, for G = 1.
pub(super) fn separation([first, second]: [f64; 2], kt: f64, draws: &mut Draws) -> Phase {
    let binding = kt * HARDNESS[0] * libm::pow(HARDNESS[1] / HARDNESS[0], draws.uniform());
    let (a, e) = (0.5 * first * second / binding, draws.uniform().sqrt());
    let (sin, cos) = libm::sincos(eccentric_anomaly(TAU * draws.uniform(), e));
    let (minor, rate) = ((1.0 - e * e).sqrt(), ((first + second) / a).sqrt() / (1.0 - e * cos));

    let (apse, other) = (draws.isotropic(1.0), draws.isotropic(1.0));
    let across = [[1, 2], [2, 0], [0, 1]].map(|[j, k]| apse[j] * other[k] - apse[k] * other[j]);
    let length = across.iter().map(|x| x * x).sum::<f64>().sqrt();
    [[a * (cos - e), a * minor * sin], [-rate * sin, rate * minor * cos]]
        .map(|[x, y]| [0, 1, 2].map(|axis| x * apse[axis] + y * across[axis] / length))
}
