//! The lowered isothermal spheres of King (1966): f ∝ exp(W − v²/2) − 1, where W is the depth of
//! the potential below the tidal radius's. The table is in core radii, with G = σ = 1.

use std::f64::consts::{E, PI};

use super::Phase;
use super::draws::Draws;

/// The table's first radius, and its step in ln r.
const START: f64 = 1e-3;
const STEP: f64 = 1.0 / 512.0;

#[derive(Clone, Copy)]
struct Shell {
    radius: f64,
    depth: f64,
    /// Within the radius.
    mass: f64,
}

pub(super) struct King {
    shells: Vec<Shell>,
    mass: f64,
    virial_radius: f64,
}

/// In any unit.
fn density(depth: f64) -> f64 {
    let w = depth.max(0.0);
    (libm::exp(w) * libm::erf(w.sqrt()) - (4.0 * w / PI).sqrt() * (1.0 + 2.0 * w / 3.0)).max(0.0)
}

impl King {
    /// Solves Poisson's equation, dW/d ln r = −M/r and dM/d ln r = 9 r³ ρ/ρ₀, by the midpoint rule.
    pub(super) fn new(central_depth: f64) -> King {
        let central = density(central_depth);
        let moved = |from: Shell, by: Shell, step: f64| Shell {
            radius: from.radius * libm::exp(step),
            depth: from.depth - step * by.mass / by.radius,
            mass: from.mass
                + step * 9.0 * by.radius * by.radius * by.radius * density(by.depth) / central,
        };
        let (depth, mass) = (central_depth - 1.5 * START * START, 3.0 * START * START * START);
        let mut shell = Shell { radius: START, depth, mass };
        let mut shells = vec![Shell { radius: 0.0, depth: central_depth, mass: 0.0 }, shell];
        let mut binding = 0.0;
        while shell.depth > 0.0 {
            let middle = moved(shell, shell, 0.5 * STEP);
            let next = moved(shell, middle, STEP);
            binding += middle.mass * (next.mass - shell.mass) / middle.radius;
            shell = next;
            shells.push(shell);
        }
        King { shells, mass: shell.mass, virial_radius: 0.5 * shell.mass * shell.mass / binding }
    }

    pub(super) fn sample(&self, draws: &mut Draws) -> Phase {
        let mass = self.mass * draws.uniform();
        let above = self.shells.partition_point(|shell| shell.mass <= mass);
        let [inner, outer] = [above - 1, above].map(|row| self.shells[row]);
        let share = (mass - inner.mass) / (outer.mass - inner.mass);
        let radius = inner.radius + share * (outer.radius - inner.radius);
        let depth = (inner.depth + share * (outer.depth - inner.depth)).max(0.0);
        // The density of speeds is v² (exp(−v²/2) − exp(−W)).
        let ceiling = (0.5 * depth * depth).min(2.0 / E);
        let speed = loop {
            let v = (2.0 * depth).sqrt() * draws.uniform();
            let height = v * v * (libm::expm1(-0.5 * v * v) - libm::expm1(-depth));
            if ceiling * draws.uniform() <= height {
                break v;
            }
        };
        let speed = speed * (self.virial_radius / self.mass).sqrt();
        [draws.isotropic(radius / self.virial_radius), draws.isotropic(speed)]
    }
}

#[test]
fn concentrations_are_the_published_ones() {
    for (depth, concentration) in [(3.0, 0.672), (6.0, 1.255), (9.0, 2.119), (12.0, 2.739)] {
        let tidal_radius = King::new(depth).shells.last().unwrap().radius;
        assert!((tidal_radius.log10() - concentration).abs() < 0.002, "{depth}: {tidal_radius}");
    }
}
