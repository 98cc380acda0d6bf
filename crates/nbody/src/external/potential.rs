//! Fixed potentials, such as a galaxy's.

use std::fmt;
use std::str::FromStr;

use ringfield_compute::{Doubles, Eight, InstructionSet, Lanes, Wide, axes};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::vector::{Phase, Vector};

/// The form of a [`Potential`], with r the distance from its centre.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Shape {
    /// −GM / r
    #[strum(to_string = "point-mass", serialize = "point")]
    PointMass,
    /// −GM / √(r² + a²)
    Plummer,
    /// −GM / (r + a)
    Hernquist,
    /// −GM ln(1 + r/a) / r, where M = 4π ρ₀ a³.
    Nfw,
    /// −GM / √(x² + y² + (a + √(z² + b²))²)
    MiyamotoNagai,
}

/// A potential that pulls all bodies, and that they do not move.
///
/// ```
/// # use ringfield_nbody::external::Potential;
/// let bulge: Potential = "hernquist:mass=3,a=1,x=5".parse()?;
/// assert_eq!(bulge.value([7.0, 0.0, 0.0]), -1.0);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Potential {
    /// Its form.
    pub shape: Shape,
    /// M
    pub mass: f64,
    /// The scale length, where the form has one.
    pub a: f64,
    /// A disc's scale height.
    pub b: f64,
    /// Its centre.
    pub centre: [f64; 3],
}

const KEYS: [&str; 6] = ["mass", "a", "b", "x", "y", "z"];
const CENTRE: usize = 3;
/// In scale lengths. A cusp's force is rounded off within it, so that a radial orbit can pass.
const CUSP: f64 = 1e-8;

impl Shape {
    /// How many of the [`KEYS`] it needs.
    fn sizes(self) -> usize {
        match self {
            Shape::PointMass => 1,
            Shape::MiyamotoNagai => 3,
            _ => 2,
        }
    }
}

/// (ln(1 + x) − x / (1 + x)) / x², which the series gives where the terms would cancel.
fn nfw_mass_over_square(x: f64) -> f64 {
    match x {
        ..0.02 => (0..10).rev().fold(0.0, |sum, k| f64::from(k + 1) / f64::from(k + 2) - x * sum),
        _ => (libm::log1p(x) - x / (1.0 + x)) / (x * x),
    }
}

impl Potential {
    fn values(&self) -> [f64; 6] {
        [self.mass, self.a, self.b, self.centre[0], self.centre[1], self.centre[2]]
    }

    /// Says which number it cannot have, if any.
    pub fn check(&self) -> Result<(), String> {
        let is_bad = |&(place, value): &(usize, f64)| {
            !value.is_finite() || (place < self.shape.sizes() && value <= 0.0)
        };
        match self.values().into_iter().enumerate().find(is_bad) {
            Some((place @ ..CENTRE, _)) => {
                Err(format!("{} needs {} above 0", self.shape, KEYS[place]))
            }
            Some((place, _)) => Err(format!("{} needs a finite {}", self.shape, KEYS[place])),
            None => Ok(()),
        }
    }

    /// Its value at `position`, for G = 1.
    pub fn value(&self, position: [f64; 3]) -> f64 {
        let (Potential { a, b, .. }, offset) = (*self, Vector(position) - Vector(self.centre));
        let ([x, y, z], r) = (offset.0, offset.length());
        let length = match self.shape {
            Shape::PointMass => r,
            Shape::Plummer => libm::hypot(r, a),
            Shape::Hernquist => r + a,
            Shape::Nfw if r == 0.0 => a,
            Shape::Nfw => r / libm::log1p(r / a),
            Shape::MiyamotoNagai => Vector([x, y, a + libm::hypot(z, b)]).length(),
        };
        -self.mass / length
    }

    /// The square of three times the rate at which a body could reach its cusp, if it has one.
    pub(crate) fn cusp_rate_squared(&self, Phase { position, velocity }: Phase) -> f64 {
        let square = (position - Vector(self.centre)).square() + (CUSP * self.a).powi(2);
        if matches!(self.shape, Shape::Hernquist | Shape::Nfw) {
            9.0 * velocity.square() / square
        } else {
            0.0
        }
    }

    /// Adds its acceleration at eight `positions` to `sums`.
    #[inline(always)]
    pub(crate) fn pull<S: InstructionSet>(
        &self,
        d: Doubles<S>,
        g: f64,
        positions: [Eight<S>; 3],
        sums: &mut [Eight<S>; 3],
    ) {
        let Potential { a, b, .. } = *self;
        let mut offset = axes!(|axis| positions[axis] - self.centre[axis]);
        let weight = match self.shape {
            Shape::Hernquist | Shape::Nfw => {
                let r = Wide::dot_add(offset, offset, d.wide((CUSP * a).powi(2))).sqrt();
                if self.shape == Shape::Hernquist {
                    d.wide(1.0) / (r * (r + a) * (r + a))
                } else {
                    let mut inside = r / a;
                    inside.line.0 = inside.line.0.map(nfw_mass_over_square);
                    inside / (r * (a * a))
                }
            }
            Shape::MiyamotoNagai => {
                let zeta = offset[2].mul_add(offset[2], d.wide(b * b)).sqrt();
                let stretched = [offset[0], offset[1], zeta + a];
                offset[2] = offset[2] * stretched[2] / zeta;
                let y = Wide::dot(stretched, stretched).inverse_sqrt();
                y * y * y
            }
            Shape::PointMass | Shape::Plummer => {
                let core = if self.shape == Shape::Plummer { a * a } else { 0.0 };
                let y = Wide::dot_add(offset, offset, d.wide(core)).inverse_sqrt();
                y * y * y
            }
        } * (g * self.mass);
        *sums = axes!(|axis| weight.neg_mul_add(offset[axis], sums[axis]));
    }
}

impl FromStr for Potential {
    type Err = String;

    fn from_str(text: &str) -> Result<Potential, String> {
        let (name, list) = text.split_once(':').unwrap_or((text, ""));
        let shape: Shape = name.trim().parse().map_err(|_| {
            format!(
                "`{name}` is not a potential. Give one of {}, as in plummer:mass=1,a=0.5",
                Shape::VARIANTS.join(", ")
            )
        })?;
        let mut values = [None; 6];
        for item in list.split(',').filter(|item| !item.trim().is_empty()) {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            let place = KEYS.iter().position(|known| known.eq_ignore_ascii_case(key.trim()));
            let place = place
                .filter(|&place| place < shape.sizes() || place >= CENTRE)
                .ok_or_else(|| {
                    format!(
                        "{shape} takes {}, and x, y and z for its centre, not `{key}`",
                        KEYS[..shape.sizes()].join(", ")
                    )
                })?;
            let number = value
                .trim()
                .parse()
                .map_err(|_| format!("{key} is `{value}`, which is not a number"))?;
            if values[place].replace(number).is_some() {
                return Err(format!("{key} is given twice"));
            }
        }
        let [mass, a, b, x, y, z] = values.map(Option::unwrap_or_default);
        let potential = Potential { shape, mass, a, b, centre: [x, y, z] };
        potential.check().map(|()| potential)
    }
}

impl fmt::Display for Potential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let given = KEYS.iter().zip(self.values()).filter(|(_, value)| *value != 0.0);
        let items: Vec<String> = given.map(|(key, value)| format!("{key}={value:?}")).collect();
        write!(formatter, "{}:{}", self.shape, items.join(","))
    }
}
