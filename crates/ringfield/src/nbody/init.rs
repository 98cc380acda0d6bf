//! Writing initial conditions.

use std::path::Path;

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_formats::{Format, Metadata};
use ringfield_nbody::System;
use ringfield_nbody::models::{self, Masses, Profile, Recipe};
use ringfield_nbody::units::UnitSystem;
use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

use super::files::{LAYOUT, check_output, save};
use crate::Observer;
use crate::case_file::{name, named};

const DEFAULT_W0: f64 = 6.0;
const DEFAULT_SEED: u64 = 1;

/// A kind of initial conditions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Model {
    /// A star cluster in equilibrium.
    #[default]
    Plummer,
    /// A star cluster with an edge.
    King,
    /// An elliptical galaxy, with a cusp.
    Hernquist,
    /// A uniform sphere at rest.
    ColdSphere,
    /// A turning disc.
    Disc,
    /// Two discs that fall towards each other.
    Merger,
    /// The Sun, the four giants and Pluto.
    OuterSolarSystem,
    /// The Sun, Jupiter and massless asteroids.
    AsteroidBelt,
    /// The textbook's row of bodies, in SI.
    Line,
}

/// The options of [`init`]. `None` stands for the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Init {
    /// What to make.
    #[serde(deserialize_with = "name")]
    pub model: Model,
    /// The number of bodies.
    pub bodies: Option<usize>,
    /// The seed of the random numbers.
    pub seed: Option<u64>,
    /// The depth of a King model.
    pub w0: Option<f64>,
    /// How the mass is shared.
    #[serde(default, deserialize_with = "named")]
    pub masses: Option<Masses>,
    /// The share of the bodies that are in binaries.
    pub binary_fraction: Option<f64>,
    /// The units of the bodies, in place of N-body units.
    #[serde(default, deserialize_with = "named")]
    pub units: Option<UnitSystem>,
    /// The total mass, in those units.
    pub mass: Option<f64>,
    /// The virial radius, in those units.
    pub radius: Option<f64>,
    /// Where its centre is.
    pub position: Option<[f64; 3]>,
    /// How fast that moves.
    pub velocity: Option<[f64; 3]>,
}

/// Writes the bodies that `options` describe, and returns their number. Collective.
pub fn init(
    world: &Comm,
    options: &Init,
    output: &Path,
    format: Format,
    observer: &mut dyn Observer,
) -> Result<usize> {
    check_output(world, output, &[])?;
    let (system, metadata) = options.make(world, LAYOUT)?;
    save(&system, &metadata, output, format, observer).map(|()| system.total())
}

impl Init {
    /// The bodies that it describes. Collective.
    pub fn make(&self, world: &Comm, layout: Layout) -> Result<(System, Metadata)> {
        self.validate()?;
        let (mut system, metadata) = self.at_the_origin(world, layout)?;
        for (vectors, shift) in [
            (&mut system.bodies.positions, self.position),
            (&mut system.bodies.velocities, self.velocity),
        ] {
            let Some(shift) = shift else { continue };
            vectors
                .iter_mut()
                .for_each(|vector| *vector = [0, 1, 2].map(|axis| vector[axis] + shift[axis]));
        }
        Ok((system, metadata))
    }

    fn at_the_origin(&self, world: &Comm, layout: Layout) -> Result<(System, Metadata)> {
        let missing = || Error::input(format!("{} needs a number of bodies: give -n", self.model));
        let count = || self.bodies.ok_or_else(missing);
        let labelled =
            |system: UnitSystem| Metadata { units: system.units(), ..Metadata::default() };
        let profile = match self.model {
            Model::Line => {
                return Ok((models::line(world, layout, count()?)?, labelled(UnitSystem::Si)));
            }
            Model::OuterSolarSystem => {
                let names = models::OUTER_SOLAR_SYSTEM.map(String::from).into();
                let metadata = Metadata { names, ..labelled(UnitSystem::SolarDay) };
                return Ok((models::outer_solar_system(world, layout)?, metadata));
            }
            Model::AsteroidBelt => {
                let belt = models::asteroid_belt(
                    world,
                    layout,
                    count()?,
                    self.seed.unwrap_or(DEFAULT_SEED),
                )?;
                return Ok((belt, labelled(UnitSystem::SolarYear)));
            }
            Model::Plummer => Profile::Plummer,
            Model::King => Profile::King { w0: self.w0.unwrap_or(DEFAULT_W0) },
            Model::Hernquist => Profile::Hernquist,
            Model::ColdSphere => Profile::ColdSphere,
            Model::Disc | Model::Merger => Profile::Disc,
        };
        let recipe = Recipe {
            profile,
            masses: self.masses.unwrap_or_default(),
            binary_fraction: self.binary_fraction.unwrap_or(0.0),
            seed: self.seed.unwrap_or(DEFAULT_SEED),
        };
        let (mut system, solar_masses) = recipe.make(world, layout, count()?)?;
        if self.model == Model::Merger {
            models::split_into_a_merger(&mut system);
        }
        let metadata = labelled(self.units.unwrap_or(UnitSystem::NBody));
        let stars = UnitSystem::Cluster.units().zip(metadata.units);
        let stars = stars.map(|(suns, units)| solar_masses * suns.factors_into(&units)[0]);
        let (mass, radius) = (self.mass.or(stars).unwrap_or(1.0), self.radius.unwrap_or(1.0));
        system.scale([mass, radius, (metadata.effective_constant() * mass / radius).sqrt()]);
        system.time = 0.0;
        Ok((system, metadata))
    }

    fn validate(&self) -> Result<()> {
        let is_fixed =
            matches!(self.model, Model::Line | Model::OuterSolarSystem | Model::AsteroidBelt);
        let is_counted = self.bodies.is_some_and(|count| count != models::OUTER_SOLAR_SYSTEM.len());
        let strays = [
            ("-n", is_counted && self.model == Model::OuterSolarSystem),
            ("--w0", self.w0.is_some() && self.model != Model::King),
            ("--masses", self.masses.is_some() && is_fixed),
            (
                "--binary-fraction",
                self.binary_fraction.is_some() && (is_fixed || self.model == Model::Merger),
            ),
            ("--units", self.units.is_some() && is_fixed),
            ("--mass", self.mass.is_some() && is_fixed),
            ("--radius", self.radius.is_some() && is_fixed),
        ];
        if let Some((option, _)) = strays.iter().find(|stray| stray.1) {
            return Err(Error::input(format!("{option} does not apply to {}", self.model)));
        }
        if !self.position.iter().chain(&self.velocity).flatten().all(|value| value.is_finite()) {
            return Err(Error::input("--position and --velocity must be finite"));
        }
        for (option, size) in [("--mass", self.mass), ("--radius", self.radius)] {
            if let Some(size) = size.filter(|size| !(1e-100..=1e100).contains(size)) {
                return Err(Error::input(format!(
                    "{option} must be a number above 0, not {size:?}"
                )));
            }
        }
        Ok(())
    }
}
