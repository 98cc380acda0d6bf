//! The Sun, Jupiter and an even belt of massless asteroids, in which Jupiter opens Kirkwood's gaps.

use std::f64::consts::TAU;

use ringfield_comm::{Comm, Layout, Result};

use super::draws::{Draws, Purpose};
use crate::units::UnitSystem;
use crate::{Body, Elements, System};

const JUPITER_MASS: f64 = 9.547_92e-4;
const JUPITER: [f64; 2] = [5.2029, 0.0484];
/// In astronomical units.
const BELT: [f64; 2] = [2.0, 3.5];
/// The greatest eccentricity, and inclination in radians.
const SPREAD: f64 = 0.15;

/// `asteroids` after the two massive bodies, in solar masses, astronomical units and years. Collective.
pub fn asteroid_belt(comm: &Comm, layout: Layout, asteroids: usize, seed: u64) -> Result<System> {
    let (g, draws) = (UnitSystem::SolarYear.gravitational_constant(), Draws::new(seed));
    let state =
        |elements: Elements, mass: f64| elements.state(g * (1.0 + mass)).expect("it is an ellipse");
    let jupiter = state(
        Elements { semi_major_axis: JUPITER[0], eccentricity: JUPITER[1], ..Elements::default() },
        JUPITER_MASS,
    );
    let sun =
        jupiter.map(|vector| vector.map(|value| 0.0 - value * JUPITER_MASS / (1.0 + JUPITER_MASS)));
    System::from_fn(comm, layout, asteroids.saturating_add(2), |index| {
        let mut draws = draws.of(index, Purpose::Orbit);
        let [a, e, i, node, pericentre, mean_anomaly] =
            [BELT[1] - BELT[0], SPREAD, SPREAD, TAU, TAU, TAU].map(|range| range * draws.uniform());
        let elements = Elements {
            semi_major_axis: BELT[0] + a,
            eccentricity: e,
            inclination: i,
            node,
            pericentre,
            mean_anomaly,
        };
        let (mass, own) = match index {
            0 => (1.0, [[0.0; 3]; 2]),
            1 => (JUPITER_MASS, jupiter),
            _ => (0.0, state(elements, 0.0)),
        };
        let [position, velocity] =
            [0, 1].map(|part| [0, 1, 2].map(|axis| sun[part][axis] + own[part][axis]));
        Body::new(index as u64, mass, position, velocity)
    })
}
