//! Vectors in space, and a position with its velocity.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Index, Mul, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::Body;

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Vector(pub(crate) [f64; 3]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Phase {
    pub(crate) position: Vector,
    pub(crate) velocity: Vector,
}

impl Vector {
    #[inline(always)]
    pub(crate) fn dot(self, other: Vector) -> f64 {
        self[0] * other[0] + self[1] * other[1] + self[2] * other[2]
    }

    #[inline(always)]
    pub(crate) fn square(self) -> f64 {
        self.dot(self)
    }

    #[inline(always)]
    pub(crate) fn length(self) -> f64 {
        self.square().sqrt()
    }

    pub(crate) fn unit(self) -> Vector {
        self / self.length()
    }

    pub(crate) fn cross(self, other: Vector) -> Vector {
        Vector([[1, 2], [2, 0], [0, 1]].map(|[j, k]| self[j] * other[k] - self[k] * other[j]))
    }
}

impl Phase {
    pub(crate) fn of(body: &Body) -> Phase {
        Phase { position: Vector(body.position), velocity: Vector(body.velocity) }
    }

    pub(crate) fn given_to(self, body: Body) -> Body {
        Body { position: self.position.0, velocity: self.velocity.0, ..body }
    }

    /// The total of the masses, and their centre. Without mass it is the first phase.
    pub(crate) fn centre(parts: impl Iterator<Item = (f64, Phase)> + Clone) -> (f64, Phase) {
        let first = parts.clone().next().unwrap_or_default().1;
        let mass: f64 = parts.clone().map(|part| part.0).sum();
        let moment: Phase = parts.map(|(mass, phase)| (phase - first) * mass).sum();
        (mass, if mass > 0.0 { first + moment / mass } else { first })
    }

    /// The energy of a relative orbit for each unit of reduced mass, where G(m₁ + m₂) is `gm`.
    pub(crate) fn energy(self, gm: f64) -> f64 {
        0.5 * self.velocity.square() - gm / self.position.length()
    }
}

impl Index<usize> for Vector {
    type Output = f64;

    #[inline(always)]
    fn index(&self, axis: usize) -> &f64 {
        &self.0[axis]
    }
}

macro_rules! arithmetic {
    ($($operator:ident, $method:ident, $sign:tt, $scaling:ident, $scale:ident, $times:tt, $assigning:ident, $assign:ident;)+) => {$(
        impl $operator for Vector {
            type Output = Vector;

            #[inline(always)]
            fn $method(self, b: Vector) -> Vector {
                Vector([self[0] $sign b[0], self[1] $sign b[1], self[2] $sign b[2]])
            }
        }

        impl $scaling<f64> for Vector {
            type Output = Vector;

            #[inline(always)]
            fn $scale(self, b: f64) -> Vector {
                Vector([self[0] $times b, self[1] $times b, self[2] $times b])
            }
        }

        impl $assigning for Vector {
            #[inline(always)]
            fn $assign(&mut self, b: Vector) {
                *self = *self $sign b;
            }
        }

        impl $operator for Phase {
            type Output = Phase;

            #[inline(always)]
            fn $method(self, b: Phase) -> Phase {
                Phase { position: self.position $sign b.position, velocity: self.velocity $sign b.velocity }
            }
        }

        impl $scaling<f64> for Phase {
            type Output = Phase;

            #[inline(always)]
            fn $scale(self, b: f64) -> Phase {
                Phase { position: self.position $times b, velocity: self.velocity $times b }
            }
        }
    )+};
}

arithmetic! {
    Add, add, +, Mul, mul, *, AddAssign, add_assign;
    Sub, sub, -, Div, div, /, SubAssign, sub_assign;
}

impl Neg for Vector {
    type Output = Vector;

    fn neg(self) -> Vector {
        self * -1.0
    }
}

impl Sum for Phase {
    fn sum<I: Iterator<Item = Phase>>(phases: I) -> Phase {
        phases.fold(Phase::default(), Add::add)
    }
}
