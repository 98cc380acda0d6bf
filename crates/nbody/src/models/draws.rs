//! The random numbers of one body.

use std::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// Each has streams of its own, so that asking for one leaves the others as they were.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Phase,
    Mass,
    Orbit,
}

pub(super) struct Draws(ChaCha8Rng);

impl Draws {
    pub(super) fn new(seed: u64) -> Draws {
        Draws(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(super) fn of(&self, index: usize, purpose: Purpose) -> Draws {
        let mut stream = self.0.clone();
        stream.set_stream((purpose as u64) << 48 | index as u64);
        Draws(stream)
    }

    /// From 0 up to 1.
    pub(super) fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// The sine and cosine of any angle.
    pub(super) fn angle(&mut self) -> (f64, f64) {
        libm::sincos(TAU * self.uniform())
    }

    /// Of mean 0 and variance 1, by Box and Muller's method.
    pub(super) fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(1.0 - self.uniform())).sqrt() * self.angle().0
    }

    /// A vector of `length` in any direction.
    pub(super) fn isotropic(&mut self, length: f64) -> [f64; 3] {
        let z = 2.0 * self.uniform() - 1.0;
        let (sin, cos) = self.angle();
        let across = (1.0 - z * z).sqrt();
        [across * cos, across * sin, z].map(|component| length * component)
    }
}
