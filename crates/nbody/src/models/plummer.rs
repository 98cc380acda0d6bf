//! The Plummer sphere, sampled by the method of Aarseth, Hénon and Wielen (1974).
//!
//! A seed must keep its meaning on every machine and in every release. So each body draws from a
//! ChaCha stream of its own, and the functions are `libm`'s, not the platform's.

use std::f64::consts::{PI, TAU};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use ringfield_comm::{Comm, Layout, Result};

use crate::{Body, System};

/// The scale radius that makes the energy −¼ when G = M = 1.
const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;
/// The mass outside this fraction, beyond 23 virial radii, is left out.
const MASS_FRACTION: f64 = 0.999;

/// Equal masses in N-body units, with their centre of mass at rest at the origin. Collective.
pub fn plummer(comm: &Comm, layout: Layout, total: usize, seed: u64) -> Result<System> {
    let streams = ChaCha8Rng::seed_from_u64(seed);
    let mut system = System::from_fn(comm, layout, total, |index| {
        let mut stream = streams.clone();
        stream.set_stream(index as u64);
        let (position, velocity) =
            sample(|| (stream.next_u64() >> 11) as f64 / (1_u64 << 53) as f64);
        Body::new(index as u64, 1.0 / total as f64, position, velocity)
    })?;
    for vectors in [&mut system.bodies.positions, &mut system.bodies.velocities] {
        let sums = comm.total([0, 1, 2].map(|axis| vectors.iter().map(|v| v[axis]).collect()));
        for vector in vectors {
            *vector = [0, 1, 2].map(|axis| vector[axis] - sums[axis] / total as f64);
        }
    }
    Ok(system)
}

fn sample(mut uniform: impl FnMut() -> f64) -> ([f64; 3], [f64; 3]) {
    // M(r) = u³, where u = r / √(r² + a²).
    let u = libm::cbrt(MASS_FRACTION * uniform());
    let radius = SCALE_RADIUS * u / (1.0 - u * u).sqrt();
    let escape_speed = (2.0 / (radius * radius + SCALE_RADIUS * SCALE_RADIUS).sqrt()).sqrt();
    // q = v / v_escape has a density in proportion to q² (1 − q²)^(7/2), which stays under 0.1.
    let q = loop {
        let (q, height) = (uniform(), 0.1 * uniform());
        let rest = 1.0 - q * q;
        if height < q * q * rest * rest * rest * rest.sqrt() {
            break q;
        }
    };
    (isotropic(radius, &mut uniform), isotropic(q * escape_speed, &mut uniform))
}

fn isotropic(length: f64, mut uniform: impl FnMut() -> f64) -> [f64; 3] {
    let z = 2.0 * uniform() - 1.0;
    let (sin, cos) = libm::sincos(TAU * uniform());
    let across = (1.0 - z * z).sqrt();
    [across * cos, across * sin, z].map(|component| length * component)
}
