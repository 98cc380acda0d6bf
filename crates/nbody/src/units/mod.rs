//! Units of mass, length and velocity, and the gravitational constant that follows from them.

mod time;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

pub use self::time::{Time, tidy};

/// G in SI (CODATA 2018).
const G_SI: f64 = 6.6743e-11;
const AU: f64 = 149_597_870_700.0;
const PARSEC: f64 = AU * 648_000.0 / std::f64::consts::PI;
/// The Sun's GM (DE440) is known far better than G, so its mass is defined from the two.
const SOLAR_MASS: f64 = 1.327_124_400_412_794e20 / G_SI;
const DAY: f64 = 86_400.0;
/// The Julian year.
const YEAR: f64 = 365.25 * DAY;

type Symbols = &'static [(&'static str, f64)];

/// Where two symbols name one unit, the first is the one written.
const MASSES: Symbols = &[
    ("kg", 1.0),
    ("g", 1e-3),
    ("Msun", SOLAR_MASS),
    ("1e10Msun", 1e10 * SOLAR_MASS),
    ("M_sun", SOLAR_MASS),
    ("Msol", SOLAR_MASS),
    ("solMass", SOLAR_MASS),
];
const LENGTHS: Symbols = &[
    ("m", 1.0),
    ("cm", 1e-2),
    ("km", 1e3),
    ("au", AU),
    ("pc", PARSEC),
    ("kpc", 1e3 * PARSEC),
    ("Mpc", 1e6 * PARSEC),
    ("Rsun", 6.957e8),
];
const TIMES: Symbols = &[
    ("s", 1.0),
    ("day", DAY),
    ("yr", YEAR),
    ("Myr", 1e6 * YEAR),
    ("Gyr", 1e9 * YEAR),
    ("d", DAY),
    ("days", DAY),
    ("year", YEAR),
    ("years", YEAR),
    ("yrs", YEAR),
    ("kyr", 1e3 * YEAR),
    ("h", 3600.0),
    ("hr", 3600.0),
    ("min", 60.0),
];

/// What a unit measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Dimension {
    /// Mass.
    Mass,
    /// Length.
    Length,
    /// Velocity.
    Velocity,
}

impl Dimension {
    /// The size in SI of a unit such as `pc`, `km/s` or `1e10Msun`, in any letter case.
    ///
    /// ```
    /// # use ringfield_nbody::units::Dimension;
    /// assert_eq!(Dimension::Velocity.parse("2.5km/s"), Some(2500.0));
    /// ```
    pub fn parse(self, unit: &str) -> Option<f64> {
        let unit = unit.replace(' ', "").to_lowercase();
        self.symbols().into_iter().find_map(|(symbol, size)| {
            let multiple = unit.strip_suffix(&symbol.to_lowercase())?;
            let multiple = if multiple.is_empty() { 1.0 } else { multiple.parse().ok()? };
            Some(multiple * size).filter(|size| size.is_normal() && *size > 0.0)
        })
    }

    /// The name that [`Dimension::parse`] reads as `size`.
    pub fn symbol(self, size: f64) -> String {
        let symbols = self.symbols();
        match symbols.iter().find(|(_, known)| agree(*known, size, ROUNDING)) {
            Some((symbol, _)) => symbol.clone(),
            None => format!("{size:e}{}", symbols[0].0),
        }
    }

    fn symbols(self) -> Vec<(String, f64)> {
        let plain = |symbols: Symbols| symbols.iter().map(|&(name, size)| (name.into(), size));
        let per_time = |&(length, metres): &(&'static str, f64)| {
            TIMES.iter().map(move |(time, seconds)| (format!("{length}/{time}"), metres / seconds))
        };
        match self {
            Dimension::Mass => plain(MASSES).collect(),
            Dimension::Length => plain(LENGTHS).collect(),
            Dimension::Velocity => LENGTHS.iter().flat_map(per_time).collect(),
        }
    }
}

const ROUNDING: f64 = 1e-14;

fn agree(a: f64, b: f64, tolerance: f64) -> bool {
    (a / b - 1.0).abs() <= tolerance
}

/// Whether two values of G can be meant as one. The margin of 1% takes in any published value, such
/// as the textbook's 6.673e-11, and is well short of the 4.6% between pc/Myr and km/s.
pub fn same_constant(a: f64, b: f64) -> bool {
    agree(a, b, 0.01)
}

/// The units of a system's numbers, each in SI. The unit of time is length over velocity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Units {
    /// The unit of mass, in kilograms.
    pub mass: f64,
    /// The unit of length, in metres.
    pub length: f64,
    /// The unit of velocity, in metres a second.
    pub velocity: f64,
}

impl Units {
    /// The units of these sizes in SI. A size that is a named unit but for rounding becomes that
    /// unit, so that G has the same bits whichever format the units came through.
    pub fn new(mass: f64, length: f64, velocity: f64) -> Option<Units> {
        let named = |dimension: Dimension, size| dimension.parse(&dimension.symbol(size));
        Some(Units {
            mass: named(Dimension::Mass, mass)?,
            length: named(Dimension::Length, length)?,
            velocity: named(Dimension::Velocity, velocity)?,
        })
    }

    /// What a mass, a length and a velocity are multiplied by, to be in the `other` units.
    pub fn factors_into(&self, other: &Units) -> [f64; 3] {
        [self.mass / other.mass, self.length / other.length, self.velocity / other.velocity]
    }

    /// G in these units.
    ///
    /// ```
    /// # use ringfield_nbody::units::UnitSystem;
    /// let g = UnitSystem::Cluster.units().unwrap().gravitational_constant();
    /// assert!((g - 4.30092e-3).abs() < 1e-8);
    /// ```
    pub fn gravitational_constant(&self) -> f64 {
        G_SI * self.mass / (self.length * self.velocity * self.velocity)
    }

    /// The unit of time, in gigayears.
    pub fn gigayears(&self) -> f64 {
        self.length / self.velocity / (1e9 * YEAR)
    }

    /// The name of the unit of `dimension`.
    pub fn symbol(&self, dimension: Dimension) -> String {
        dimension.symbol(match dimension {
            Dimension::Mass => self.mass,
            Dimension::Length => self.length,
            Dimension::Velocity => self.velocity,
        })
    }

    /// The unit of time, such as `day` or `0.9778 Myr`.
    pub fn time_symbol(&self) -> String {
        let seconds = self.length / self.velocity;
        let distance = |size: f64| (seconds / size).ln().abs();
        let nearest = TIMES.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        match nearest.copied().unwrap_or(TIMES[0]) {
            (symbol, size) if agree(seconds, size, ROUNDING) => symbol.into(),
            (symbol, size) => format!("{:.4} {symbol}", seconds / size),
        }
    }

    /// Whether these are the same units, allowing for programs' different solar masses and parsecs.
    pub fn matches(&self, other: &Units) -> bool {
        self.factors_into(other).into_iter().all(|factor| agree(factor, 1.0, 1e-3))
    }
}

impl fmt::Display for Units {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dimensions = [Dimension::Mass, Dimension::Length, Dimension::Velocity];
        formatter.write_str(&dimensions.map(|dimension| self.symbol(dimension)).join(", "))
    }
}

impl FromStr for Units {
    type Err = String;

    /// Reads what `Display` writes, such as `Msun, pc, km/s`.
    fn from_str(text: &str) -> Result<Units, String> {
        let read = || {
            let [mass, length, velocity] = Vec::from_iter(text.split(',')).try_into().ok()?;
            Some(Units {
                mass: Dimension::Mass.parse(mass)?,
                length: Dimension::Length.parse(length)?,
                velocity: Dimension::Velocity.parse(velocity)?,
            })
        };
        read().ok_or_else(|| format!("`{text}` is not three units, such as Msun, pc, km/s"))
    }
}

/// A system of units that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum UnitSystem {
    /// No physical units, and G = 1.
    #[strum(serialize = "nbody")]
    NBody,
    /// Kilograms, metres and seconds.
    Si,
    /// Grams, centimetres and seconds.
    Cgs,
    /// Solar masses, astronomical units and days.
    SolarDay,
    /// Solar masses, astronomical units and Julian years.
    SolarYear,
    /// Solar masses, parsecs and km/s.
    Cluster,
    /// 10¹⁰ solar masses, kiloparsecs and km/s.
    Gadget,
}

impl UnitSystem {
    /// Its units, unless it has none.
    pub fn units(self) -> Option<Units> {
        let (mass, length, velocity) = match self {
            UnitSystem::NBody => return None,
            UnitSystem::Si => (1.0, 1.0, 1.0),
            UnitSystem::Cgs => (1e-3, 1e-2, 1e-2),
            UnitSystem::SolarDay => (SOLAR_MASS, AU, AU / DAY),
            UnitSystem::SolarYear => (SOLAR_MASS, AU, AU / YEAR),
            UnitSystem::Cluster => (SOLAR_MASS, PARSEC, 1e3),
            UnitSystem::Gadget => (1e10 * SOLAR_MASS, 1e3 * PARSEC, 1e3),
        };
        Some(Units { mass, length, velocity })
    }

    /// G in these units.
    pub fn gravitational_constant(self) -> f64 {
        self.units().map_or(1.0, |units| units.gravitational_constant())
    }
}
