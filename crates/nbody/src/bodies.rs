//! The bodies that one rank holds.

use std::collections::TryReserveError;

use bytemuck::{Pod, Zeroable};
use ringfield_compute::process::prefer_huge_pages;
use serde::{Deserialize, Serialize};

/// The number of Gadget's particle types.
pub const TYPES: usize = 6;

/// One body.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Body {
    /// The name that outputs and messages give it.
    pub id: u64,
    /// Its Gadget particle type, below [`TYPES`]. Gravity treats all types alike.
    pub kind: u64,
    /// Its mass.
    pub mass: f64,
    /// Its position.
    pub position: [f64; 3],
    /// Its velocity.
    pub velocity: [f64; 3],
    /// Its own softening length. A pair takes the larger of the two.
    pub softening: f64,
    /// The radius at which it touches another.
    pub radius: f64,
}

impl Body {
    /// A point of the collisionless type.
    pub fn new(id: u64, mass: f64, position: [f64; 3], velocity: [f64; 3]) -> Body {
        Body { id, kind: 1, mass, position, velocity, softening: 0.0, radius: 0.0 }
    }
}

/// Bodies as columns, which are all equally long. The last two may be empty, which stands for zeros.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bodies {
    /// See [`Body::id`].
    pub ids: Vec<u64>,
    /// See [`Body::kind`].
    pub kinds: Vec<u8>,
    /// The masses.
    pub masses: Vec<f64>,
    /// The positions.
    pub positions: Vec<[f64; 3]>,
    /// The velocities.
    pub velocities: Vec<[f64; 3]>,
    /// See [`Body::softening`].
    pub softenings: Vec<f64>,
    /// See [`Body::radius`].
    pub radii: Vec<f64>,
}

impl Bodies {
    /// In the id, type, mass, position and velocity.
    pub const BYTES_A_BODY: usize = size_of::<u64>() + size_of::<u8>() + size_of::<[f64; 7]>();

    /// The number of bodies.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Makes room for exactly `additional` more.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        fn reserve<T>(column: &mut Vec<T>, additional: usize) -> Result<(), TryReserveError> {
            column.try_reserve_exact(additional).map(|()| prefer_huge_pages(column))
        }
        reserve(&mut self.ids, additional)?;
        reserve(&mut self.kinds, additional)?;
        reserve(&mut self.masses, additional)?;
        reserve(&mut self.positions, additional)?;
        reserve(&mut self.velocities, additional)
    }

    /// Removes all bodies, and keeps the room.
    pub fn clear(&mut self) {
        self.ids.clear();
        self.kinds.clear();
        self.masses.clear();
        self.positions.clear();
        self.velocities.clear();
        self.softenings.clear();
        self.radii.clear();
    }

    /// The softenings and the radii.
    pub fn sizes(&self) -> [&Vec<f64>; 2] {
        [&self.softenings, &self.radii]
    }

    /// The same, to change.
    pub fn sizes_mut(&mut self) -> [&mut Vec<f64>; 2] {
        [&mut self.softenings, &mut self.radii]
    }

    /// Appends a body.
    #[inline]
    pub fn push(&mut self, body: Body) {
        self.ids.push(body.id);
        self.kinds.push(body.kind as u8);
        self.masses.push(body.mass);
        self.positions.push(body.position);
        self.velocities.push(body.velocity);
        for (column, size) in
            [(&mut self.softenings, body.softening), (&mut self.radii, body.radius)]
        {
            if size != 0.0 || !column.is_empty() {
                column.resize(self.ids.len() - 1, 0.0);
                column.push(size);
            }
        }
    }

    /// The softening of the body in `row`, under a force law whose own is `shared`.
    #[inline(always)]
    pub fn softening(&self, row: usize, shared: f64) -> f64 {
        self.softenings.get(row).map_or(shared, |own| own.max(shared))
    }

    /// The body in row `row`.
    #[inline]
    pub fn get(&self, row: usize) -> Body {
        Body {
            id: self.ids[row],
            kind: self.kinds[row].into(),
            mass: self.masses[row],
            position: self.positions[row],
            velocity: self.velocities[row],
            softening: self.softenings.get(row).copied().unwrap_or(0.0),
            radius: self.radii.get(row).copied().unwrap_or(0.0),
        }
    }

    /// The bodies, one by one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Body> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }
}

impl Extend<Body> for Bodies {
    fn extend<I: IntoIterator<Item = Body>>(&mut self, bodies: I) {
        bodies.into_iter().for_each(|body| self.push(body));
    }
}

impl FromIterator<Body> for Bodies {
    fn from_iter<I: IntoIterator<Item = Body>>(bodies: I) -> Bodies {
        let mut columns = Bodies::default();
        columns.extend(bodies);
        columns
    }
}
