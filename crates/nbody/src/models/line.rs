//! The test problem of Pacheco, *An Introduction to Parallel Programming*.

use ringfield_comm::{Comm, Layout, Result};

use crate::{Body, System};

const MASS: f64 = 5e24;
const SPACING: f64 = 1e5;
const SPEED: f64 = 3e4;

/// Equal masses along the x axis that move up and down the y axis in turn, in SI. Collective.
pub fn line(comm: &Comm, layout: Layout, total: usize) -> Result<System> {
    System::from_fn(comm, layout, total, |index| {
        let vy = if index % 2 == 0 { SPEED } else { -SPEED };
        Body::new(index as u64, MASS, [SPACING * index as f64, 0.0, 0.0], [0.0, vy, 0.0])
    })
}
