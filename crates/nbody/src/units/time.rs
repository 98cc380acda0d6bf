//! A time as the user writes it, with or without a unit.

use std::fmt;
use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error};

use super::{TIMES, Units};

/// Such as `2.5`, in the bodies' own unit of time, or `10Myr`.
///
/// ```
/// # use ringfield_nbody::units::{Time, UnitSystem};
/// let time: Time = "2 yr".parse()?;
/// assert_eq!(time.in_units(UnitSystem::SolarDay.units()), Some(730.5));
/// assert_eq!(time.in_units(None), None);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    /// The number.
    pub value: f64,
    /// The unit's symbol, and its size in seconds.
    unit: Option<(&'static str, f64)>,
}

impl Time {
    /// Its value for bodies in `units`. `None` if it has a unit and they have none.
    pub fn in_units(self, units: Option<Units>) -> Option<f64> {
        let Some((_, seconds)) = self.unit else { return Some(self.value) };
        units.map(|units| self.value * tidy(seconds * units.velocity / units.length))
    }

    /// Its value in seconds, which is also what a bare number is taken for.
    pub fn in_seconds(self) -> f64 {
        self.value * self.unit.map_or(1.0, |(_, seconds)| seconds)
    }
}

/// The short decimal that `value` is but for rounding, as 0.3 is for 3 × 0.1, or else `value`.
pub fn tidy(value: f64) -> f64 {
    let short: f64 = format!("{value:.13e}").parse().unwrap_or(value);
    if (short - value).abs() <= 2.0 * f64::EPSILON * value.abs() { short } else { value }
}

impl From<f64> for Time {
    fn from(value: f64) -> Time {
        Time { value, unit: None }
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Time, String> {
        let lower = text.trim().to_lowercase();
        let with_unit = |&(symbol, seconds): &(&'static str, f64)| {
            let value = lower.strip_suffix(&symbol.to_lowercase())?.trim_end().parse().ok()?;
            Some(Time { value, unit: Some((symbol, seconds)) })
        };
        let bare = lower.parse::<f64>().ok().map(Time::from);
        bare.or_else(|| TIMES.iter().find_map(with_unit)).ok_or_else(|| {
            format!(
                "`{text}` is not a number, alone or before one of s, min, h, day, yr, kyr, Myr and Gyr"
            )
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}{}", self.value, self.unit.map_or("", |(symbol, _)| symbol))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(untagged, expecting = "a time must be a number, or a text such as \"10Myr\"")]
        enum Written {
            Number(f64),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Number(value) => Ok(value.into()),
            Written::Text(text) => text.parse().map_err(D::Error::custom),
        }
    }
}
