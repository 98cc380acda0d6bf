//! The quantities that an isolated system conserves.

use ringfield_comm::ExactSum;
use serde::{Deserialize, Serialize};

use crate::gravity::Field;
use crate::{Breakdown, Cause, Structure, System};

/// Totals over all bodies. They are summed exactly, so the ranks do not change their bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
    /// The time of the state.
    pub time: f64,
    /// K = ½ Σ m v²
    pub kinetic_energy: f64,
    /// W = ½ Σ m φ, softened as the forces are.
    pub potential_energy: f64,
    /// Σ m φ of the fixed potentials.
    pub external_energy: f64,
    /// What the energy has gained from mergers, escapes and a caller's force.
    pub exchanged_energy: f64,
    /// Σ m v
    pub momentum: [f64; 3],
    /// Σ m x × v, about the origin.
    pub angular_momentum: [f64; 3],
    /// Σ m
    pub mass: f64,
}

impl Diagnostics {
    /// Measures `system`, whose `field` must hold potentials. Collective.
    pub fn measure(system: &System, field: &Field) -> Result<Diagnostics, Breakdown> {
        assert_eq!(field.potentials.len(), system.bodies.len(), "the field has no potentials");
        let mut sums: [ExactSum; 10] = Default::default();
        for (body, potential) in system.bodies.iter().zip(&field.potentials) {
            let ([x, y, z], [vx, vy, vz]) = (body.position, body.velocity);
            let per_mass = [
                0.5 * (vx * vx + vy * vy + vz * vz),
                0.5 * potential,
                vx,
                vy,
                vz,
                y * vz - z * vy,
                z * vx - x * vz,
                x * vy - y * vx,
                1.0,
            ];
            sums.iter_mut().zip(per_mass).for_each(|(sum, term)| sum.add(body.mass * term));
        }
        for (mass, potential) in system.bodies.masses.iter().zip(&field.external_potentials) {
            sums[9].add(mass * potential);
        }
        let totals = system.comm.total(sums);
        if !totals.iter().all(|total| total.is_finite()) {
            return Err(Breakdown { time: system.time, cause: Cause::Totals });
        }
        let [kinetic_energy, potential_energy, px, py, pz, lx, ly, lz, mass, external_energy] =
            totals;
        Ok(Diagnostics {
            time: system.time,
            kinetic_energy,
            potential_energy,
            external_energy,
            exchanged_energy: 0.0,
            momentum: [px, py, pz],
            angular_momentum: [lx, ly, lz],
            mass,
        })
    }

    /// E = K + W, and the external energy.
    pub fn energy(&self) -> f64 {
        self.kinetic_energy + self.potential_energy + self.external_energy
    }

    /// |E − E₀|, without what was exchanged.
    pub fn energy_error(&self, initial: &Diagnostics) -> f64 {
        (self.energy() - self.exchanged_energy - initial.energy()).abs()
    }

    /// The kinetic energy of the centre of mass.
    pub fn drift_energy(&self) -> f64 {
        self.momentum.iter().filter(|_| self.mass > 0.0).map(|p| 0.5 * p * (p / self.mass)).sum()
    }

    /// The energy error over |E₀|. Where E₀ is 0 to rounding, as on a parabolic orbit, the divisor is K₀ − W₀.
    pub fn relative_energy_error(&self, initial: &Diagnostics) -> f64 {
        let parts = initial.kinetic_energy - initial.potential_energy - initial.external_energy;
        let energy = initial.energy().abs();
        let scale = if energy > 1e-12 * parts { energy } else { parts };
        if scale == 0.0 { 0.0 } else { self.energy_error(initial) / scale }
    }

    /// The energy that errors are to be small against: |E|, without the drift of a free system and
    /// the insides of a cluster's hard binaries. Where the terms of E cancel, it is a tenth of their sizes.
    pub fn energy_scale(&self, structure: Option<&Structure>) -> f64 {
        let [inner_kinetic, inner_potential] =
            structure.map_or([0.0; 2], |structure| structure.binary_energies);
        let drift = if self.external_energy == 0.0 { self.drift_energy() } else { 0.0 };
        let kinetic = self.kinetic_energy - drift - inner_kinetic;
        let potential = self.potential_energy + self.external_energy - inner_potential;
        // What is left may be no more than the rounding of what was taken out.
        let least = 1e-6 * (self.kinetic_energy - self.potential_energy);
        (kinetic + potential).abs().max(0.1 * (kinetic - potential)).max(least)
    }

    /// K / |W| in the centre-of-mass frame: ½ in equilibrium. `None` where W is 0.
    pub fn virial_ratio(&self) -> Option<f64> {
        let drift = self.drift_energy();
        let internal = self.kinetic_energy - drift;
        let internal = if internal > 1e-12 * drift { internal } else { 0.0 };
        (self.potential_energy < 0.0).then(|| internal / -self.potential_energy)
    }
}
