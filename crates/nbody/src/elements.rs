//! Orbital elements, and Kepler's equation.

use std::f64::consts::{PI, TAU};

use libm::{asinh, atan2, cosh, hypot, sincos, sinh};
use ringfield_comm::{Error, Operation, Result};

use crate::vector::{Phase, Vector};
use crate::{Body, System};

const NEWTON_STEPS: usize = 30;

/// A conic about a primary. Angles are in radians, from the x axis and the plane z = 0.
///
/// ```
/// # use ringfield_nbody::Elements;
/// let circle = Elements { semi_major_axis: 4.0, ..Elements::default() };
/// let [position, velocity] = circle.state(1.0).unwrap();
/// assert!((position[0] - 4.0).abs() < 1e-15 && (velocity[1] - 0.5).abs() < 1e-15);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Elements {
    /// a, which is negative for a hyperbola.
    pub semi_major_axis: f64,
    /// e
    pub eccentricity: f64,
    /// i
    pub inclination: f64,
    /// Ω, the longitude of the ascending node.
    pub node: f64,
    /// ω, the argument of pericentre.
    pub pericentre: f64,
    /// M
    pub mean_anomaly: f64,
}

/// Solves M = E − e sin E for M from 0 to 2π. From π, Newton's method does so for any eccentricity.
pub(crate) fn eccentric_anomaly(mean_anomaly: f64, e: f64) -> f64 {
    (0..NEWTON_STEPS).fold(PI, |anomaly, _| {
        let (sin, cos) = sincos(anomaly);
        anomaly - (anomaly - e * sin - mean_anomaly) / (1.0 - e * cos)
    })
}

/// A conic in the plane of two unit vectors: towards pericentre, and along the motion there.
#[derive(Clone, Copy)]
pub(crate) struct Conic {
    pub(crate) a: f64,
    pub(crate) e: f64,
    /// √|1 − e²|, which keeps its digits where e is near 1.
    pub(crate) minor: f64,
    pub(crate) axes: [Vector; 2],
}

impl Conic {
    pub(crate) fn phase(&self, gm: f64, mean_anomaly: f64) -> Phase {
        let Conic { a, e, minor, axes: [p, q] } = *self;
        let (sin, cos) = if a > 0.0 {
            sincos(eccentric_anomaly(mean_anomaly.rem_euclid(TAU), e))
        } else {
            // M = e sinh H − H. From beyond the root, Newton's method falls straight to it.
            let size = mean_anomaly.abs();
            let start = asinh(size / (e - 1.0)).min(libm::cbrt(6.0 * size));
            let newton = |h: f64, _| h - (e * sinh(h) - h - size) / (e * cosh(h) - 1.0);
            let anomaly = (0..2 * NEWTON_STEPS).fold(start, newton).copysign(mean_anomaly);
            (sinh(anomaly), cosh(anomaly))
        };
        let rate = (gm / a.abs()).sqrt() / (1.0 - e * cos).abs();
        Phase {
            position: p * (a * (cos - e)) + q * (a.abs() * minor * sin),
            velocity: p * (-rate * sin) + q * (rate * minor * cos),
        }
    }

    pub(crate) fn mean_anomaly(&self, position: Vector) -> f64 {
        let Conic { a, e, minor, axes: [p, q] } = *self;
        let (sin, cos) = (position.dot(q) / (a.abs() * minor), position.dot(p) / a + e);
        if a > 0.0 { atan2(sin, cos) - e * sin } else { e * sin - asinh(sin) }
    }
}

/// The eccentricity vector, which points to pericentre.
pub(crate) fn eccentricity(Phase { position, velocity }: Phase, gm: f64) -> Vector {
    velocity.cross(position.cross(velocity)) / gm - position.unit()
}

/// The directions of the ascending node, and of the orbit a quarter turn on.
fn plane(inclination: f64, node: f64) -> [Vector; 2] {
    let ((sin_i, cos_i), (sin, cos)) = (sincos(inclination), sincos(node));
    [Vector([cos, sin, 0.0]), Vector([-sin * cos_i, cos * cos_i, sin_i])]
}

impl Elements {
    /// The elements of a relative position and velocity, where G(m₁ + m₂) is `gm`. A flat orbit has
    /// Ω = 0.
    pub fn of([position, velocity]: [[f64; 3]; 2], gm: f64) -> Elements {
        let phase = Phase { position: Vector(position), velocity: Vector(velocity) };
        let (spin, e) = (phase.position.cross(phase.velocity), eccentricity(phase, gm));
        let tilt = hypot(spin[0], spin[1]);
        let node = if tilt > 0.0 { atan2(spin[0], -spin[1]) } else { 0.0 };
        let [ascending, onward] = plane(atan2(tilt, spin[2]), node);
        let mut elements = Elements {
            semi_major_axis: -0.5 * gm / phase.energy(gm),
            eccentricity: e.length(),
            inclination: atan2(tilt, spin[2]),
            node: node.rem_euclid(TAU),
            pericentre: atan2(e.dot(onward), e.dot(ascending)).rem_euclid(TAU),
            mean_anomaly: 0.0,
        };
        let minor = spin.length() / (gm * elements.semi_major_axis.abs()).sqrt();
        let anomaly = Conic { minor, ..elements.conic() }.mean_anomaly(phase.position);
        elements.mean_anomaly =
            if phase.energy(gm) < 0.0 { anomaly.rem_euclid(TAU) } else { anomaly };
        elements
    }

    fn conic(&self) -> Conic {
        let ([ascending, onward], e) = (plane(self.inclination, self.node), self.eccentricity);
        let (sin, cos) = sincos(self.pericentre);
        let axes = [ascending * cos + onward * sin, onward * cos - ascending * sin];
        Conic { a: self.semi_major_axis, e, minor: ((1.0 - e) * (1.0 + e)).abs().sqrt(), axes }
    }

    /// Says why they are no ellipse and no hyperbola, if so.
    pub fn check(&self) -> Result<(), String> {
        let (a, e) = (self.semi_major_axis, self.eccentricity);
        match (a > 0.0 && (0.0..1.0).contains(&e)) || (a < 0.0 && e > 1.0) {
            true => Ok(()),
            false => Err(format!(
                "a = {a:?} and e = {e:?} are no orbit: it needs a above 0 and e from 0 to below 1, \
                 or a below 0 and e above 1"
            )),
        }
    }

    /// The relative position and velocity, where G(m₁ + m₂) is `gm`.
    pub fn state(&self, gm: f64) -> Result<[[f64; 3]; 2], String> {
        let Phase { position, velocity } =
            self.check().map(|()| self.conic().phase(gm, self.mean_anomaly))?;
        Ok([position.0, velocity.0])
    }
}

impl System {
    /// The heaviest body, or the first of those, and its index. Collective.
    pub fn primary(&self) -> Result<(usize, Body)> {
        let heaviest = self.bodies.masses.iter().fold(0.0, |most, mass| mass.max(most));
        let heaviest = self.comm.all_reduce_value(heaviest, Operation::Max);
        let found = self.find(|row, _| heaviest > 0.0 && self.bodies.masses[row] == heaviest);
        found.ok_or_else(|| Error::input("orbital elements need a body that has mass"))
    }
}
