//! Random systems: a profile, masses and binaries, put together in N-body units.

use std::ops::RangeInclusive;

use ringfield_comm::{Comm, Error, Layout, Result};
use strum::{EnumString, VariantNames};

use super::disc::Disc;
use super::draws::{Draws, Purpose};
use super::king::King;
use super::{Phase, binaries, hernquist, kroupa};
use crate::{Body, System};

/// The radius that makes a uniform sphere's energy at rest, −3/(5R), −¼.
const COLD_RADIUS: f64 = 2.4;
const KING_DEPTHS: RangeInclusive<f64> = 0.1..=16.0;

/// How the bodies are spread. With G = M = 1, each has an energy of −¼.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    /// Plummer's sphere.
    Plummer,
    /// King's sphere.
    King {
        /// The depth of its central potential, from 0.1 to 16.
        w0: f64,
    },
    /// Hernquist's sphere.
    Hernquist,
    /// A uniform sphere at rest.
    ColdSphere,
    /// Miyamoto and Nagai's disc, with b = a/10.
    Disc,
}

/// How the mass is shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Masses {
    /// Stars of one solar mass.
    #[default]
    Equal,
    /// Kroupa's stars, from 0.08 to 100 solar masses.
    Kroupa,
}

/// A random system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// How the bodies are spread.
    pub profile: Profile,
    /// How the mass is shared.
    pub masses: Masses,
    /// The share of the bodies that are in binaries. These come first, in pairs.
    pub binary_fraction: f64,
    /// The seed of the random numbers.
    pub seed: u64,
}

/// A Plummer sphere of equal masses. Collective.
pub fn plummer(comm: &Comm, layout: Layout, total: usize, seed: u64) -> Result<System> {
    let recipe =
        Recipe { profile: Profile::Plummer, masses: Masses::Equal, binary_fraction: 0.0, seed };
    recipe.make(comm, layout, total).map(|(system, _)| system)
}

impl Profile {
    fn sampler(self) -> Box<dyn Fn(&mut Draws) -> Phase> {
        match self {
            Profile::Plummer => Box::new(super::plummer::sample),
            Profile::Hernquist => Box::new(hernquist::sample),
            Profile::King { w0 } => {
                let king = King::new(w0);
                Box::new(move |draws| king.sample(draws))
            }
            Profile::Disc => {
                let disc = Disc::new();
                Box::new(move |draws| disc.sample(draws))
            }
            Profile::ColdSphere => Box::new(|draws| {
                let radius = COLD_RADIUS * libm::cbrt(draws.uniform());
                [draws.isotropic(radius), [0.0; 3]]
            }),
        }
    }
}

impl Recipe {
    /// `total` bodies in N-body units, with their centre of mass at rest at the origin, and the
    /// solar masses that their unit of mass stands for. Collective.
    pub fn make(&self, comm: &Comm, layout: Layout, total: usize) -> Result<(System, f64)> {
        self.validate()?;
        let draws = Draws::new(self.seed);
        let weight = |index| match self.masses {
            Masses::Equal => 1.0,
            Masses::Kroupa => kroupa::sample(&mut draws.of(index, Purpose::Mass)),
        };
        let mut system = System::with_room(comm, layout, total)?;
        let [mass] = comm.total([system.indices().map(weight).collect()]);

        let pairs = ((0.5 * self.binary_fraction * total as f64).round() as usize).min(total / 2);
        // (3/2) kT for each single star or binary makes up the kinetic energy of ¼.
        let (sample, kt) = (self.profile.sampler(), 1.0 / (6 * (total - pairs)) as f64);
        let phase = |index: usize| {
            if index >= 2 * pairs {
                return sample(&mut draws.of(index, Purpose::Phase));
            }
            let first = index - index % 2;
            let [m1, m2] = [first, first + 1].map(|index| weight(index) / mass);
            let centre = sample(&mut draws.of(first, Purpose::Phase));
            let apart = binaries::separation([m1, m2], kt, &mut draws.of(first, Purpose::Orbit));
            let share = if index == first { -m2 } else { m1 } / (m1 + m2);
            [0, 1].map(|part| [0, 1, 2].map(|axis| centre[part][axis] + share * apart[part][axis]))
        };
        system.bodies.extend(system.indices().map(|index| {
            let [position, velocity] = phase(index);
            Body::new(index as u64, weight(index), position, velocity)
        }));

        system.centre();
        system.bodies.masses.iter_mut().for_each(|weight| *weight /= mass);
        Ok((system, mass))
    }

    fn validate(&self) -> Result<()> {
        let fraction = self.binary_fraction;
        match self.profile {
            Profile::King { w0 } if !KING_DEPTHS.contains(&w0) => {
                let (least, most) = KING_DEPTHS.into_inner();
                Err(Error::input(format!("--w0 must be from {least} to {most}, not {w0:?}")))
            }
            _ if !(0.0..=1.0).contains(&fraction) => Err(Error::input(format!(
                "--binary-fraction must be from 0 to 1, not {fraction:?}"
            ))),
            _ => Ok(()),
        }
    }
}
