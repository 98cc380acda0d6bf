//! The shape and state of a star cluster.

mod neighbours;
mod quantiles;

use ringfield_comm::{ExactSum, Operation};
use ringfield_compute::Team;
use serde::{Deserialize, Serialize};

use self::neighbours::Local;
use crate::gravity::{Field, Settings};
use crate::vector::{Phase, Vector};
use crate::{Body, Diagnostics, System};

/// Fewer massive bodies are no cluster.
const LEAST_STARS: u64 = 10;

/// Figures of the massive bodies. Their bits do not depend on the ranks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    /// The time of the state.
    pub time: f64,
    /// The number of massive bodies.
    pub stars: u64,
    /// The mean position, weighted by the density, or without neighbours towards deep potentials.
    pub centre: [f64; 3],
    /// The radii about it that hold the [`SHARES`](Structure::SHARES) of the mass.
    pub lagrangian_radii: [f64; 7],
    /// The rms distance from it, weighted by the density squared. It needs neighbours.
    pub core_radius: Option<f64>,
    /// K / |W| about the centre of mass, with each hard binary as one body.
    pub virial_ratio: f64,
    /// That of the bodies and binaries that are too slow to escape from the others.
    pub bound_mass: f64,
    /// The hard ones: mutual nearest neighbours that are bound by more than kT. It needs neighbours.
    pub binaries: Option<u64>,
    /// The kinetic and the potential energy within them.
    pub binary_energies: [f64; 2],
}

/// A star with its companion, if it has one.
struct Star {
    body: Body,
    weight: f64,
    /// Of the two together.
    velocity: Vector,
    /// Without the companion's.
    potential: f64,
    /// Half of the pair's kinetic and potential energy.
    inner: [f64; 2],
}

fn pair_energies(settings: &Settings, a: &Body, b: &Body) -> [f64; 2] {
    let (relative, softening) =
        (Phase::of(b) - Phase::of(a), a.softening.max(b.softening).max(settings.softening));
    let distance = (relative.position.square() + softening * softening).sqrt();
    [
        0.5 * relative.velocity.square() / (a.mass + b.mass),
        -settings.gravitational_constant / distance,
    ]
    .map(|term| term * (a.mass * b.mass))
}

fn totals<const N: usize>(system: &System, terms: impl Iterator<Item = [f64; N]>) -> [f64; N] {
    let mut sums: [ExactSum; N] = std::array::from_fn(|_| ExactSum::default());
    terms.for_each(|terms| sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.add(term)));
    system.comm.total(sums)
}

impl Structure {
    /// Of the Lagrangian radii.
    pub const SHARES: [f64; 7] = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9];

    /// That of `system`, whose `field` and `totals` these are, unless it is no cluster. With a team to find
    /// `neighbours`, every rank holds all bodies for a moment. Collective.
    pub fn measure(
        system: &System,
        field: &Field,
        (whole, settings): (&Diagnostics, &Settings),
        neighbours: Option<&Team>,
    ) -> Option<Structure> {
        let massive = system.bodies.masses.iter().filter(|mass| **mass > 0.0).count() as u64;
        let count = system.comm.all_reduce_value(massive, Operation::Sum);
        if count < LEAST_STARS {
            return None;
        }
        let binding = |a: &Body, b: &Body| -pair_energies(settings, a, b).iter().sum::<f64>();
        let locals =
            neighbours.map_or(Vec::new(), |team| neighbours::survey(system, team, binding));
        let star = |row: usize| {
            let (body, potential) = (system.bodies.get(row), field.potentials[row]);
            let depth = (0.5 * potential * whole.mass / whole.potential_energy).min(1.0).powi(8);
            let Local { density, companion } = locals
                .get(row)
                .copied()
                .unwrap_or(Local { density: body.mass * depth, companion: None });
            let inner = companion.map_or([0.0; 2], |other| pair_energies(settings, &body, &other));
            let (_, pair) = Phase::centre(
                [body].iter().chain(&companion).map(|one| (one.mass, Phase::of(one))),
            );
            Star {
                body,
                weight: density,
                velocity: pair.velocity,
                potential: potential - inner[1] / body.mass,
                inner: inner.map(|energy| 0.5 * energy),
            }
        };
        let stars =
            (0..system.bodies.len()).filter(|&row| system.bodies.masses[row] > 0.0).map(star);

        let moments = stars.clone().map(
            |Star { body: Body { position: [x, y, z], .. }, weight, velocity, inner, .. }| {
                let [a, b, c, d, e, f, g] = [1.0, x, y, z, velocity[0], velocity[1], velocity[2]]
                    .map(|value| weight * value);
                [a, b, c, d, e, f, g, inner[1]]
            },
        );
        let [weight, x, y, z, vx, vy, vz, paired] = totals(system, moments);
        let [centre, drift] =
            [[x, y, z], [vx, vy, vz]].map(|sum| Vector(sum) / weight.max(f64::MIN_POSITIVE));
        // In equilibrium (3/2) N kT = |W| / 2. The potential gives a cold system a kT too.
        let kt = (paired - whole.potential_energy) / (3 * count) as f64;
        let distance = |star: &Star| (Vector(star.body.position) - centre).length();
        let figures = stars.clone().map(|star| {
            let hard = f64::from(-2.0 * (star.inner[0] + star.inner[1]) > kt.max(0.0));
            let bound = f64::from(0.5 * (star.velocity - drift).square() + star.potential < 0.0);
            let square = (star.weight / weight).powi(2);
            [
                square,
                square * distance(&star).powi(2),
                bound * star.body.mass,
                hard,
                hard * star.inner[0],
                hard * star.inner[1],
            ]
        });
        let [squares, spread, bound_mass, members, kinetic, potential] = totals(system, figures);
        let radii = stars.map(|star| (distance(&star), star.body.mass / whole.mass));
        Some(Structure {
            time: system.time,
            stars: count,
            centre: centre.0,
            lagrangian_radii: quantiles::radii(&system.comm, radii, Structure::SHARES),
            core_radius: neighbours.map(|_| (spread / squares).sqrt()),
            virial_ratio: (whole.kinetic_energy - whole.drift_energy() - kinetic)
                / (potential - whole.potential_energy),
            bound_mass,
            binaries: neighbours.map(|_| members as u64 / 2),
            binary_energies: [kinetic, potential],
        })
    }
}
