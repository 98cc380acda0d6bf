//! The field on a line or plane of the mesh's nodes.

use std::ops::Range;

use ringfield_comm::Operation;
use serde::{Deserialize, Serialize};

use super::Solution;
use crate::grid::Field;
use crate::{Complex, ETA_0};

/// Nodes that go to rank 0 in one message.
const BATCH: usize = 16_384;

/// One field at a box of nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearField {
    /// The nodes' coordinates on each axis.
    pub coordinates: [Vec<f64>; 3],
    /// E in V/m or H in A/m. x changes fastest, and z slowest. Only rank 0 has them.
    pub values: Vec<[Complex; 3]>,
}

impl Solution<'_> {
    /// The field at the nodes nearest to `at` on the axes where it is given, and at all nodes on
    /// the others. It is the total field if `with_incident`, and otherwise the scattered one.
    pub fn near_field(&self, field: Field, at: [Option<f64>; 3], with_incident: bool) -> NearField {
        let (axes, comm) = (&self.scene.grid.axes, &self.scene.slab.comm);
        let window: [Range<usize>; 3] = [0, 1, 2].map(|axis| match at[axis] {
            Some(at) => axes[axis].nearest(at, false)..axes[axis].nearest(at, false) + 1,
            None => 0..axes[axis].nodes.len(),
        });
        let [nx, ny, nz] = window.each_ref().map(Range::len);
        let value = |number: usize| {
            let offsets = [number % nx, number / nx % ny, number / (nx * ny)];
            let node = [0, 1, 2].map(|axis| window[axis].start + offsets[axis]);

            let unit = if field == Field::Magnetic { ETA_0 } else { 1.0 };
            [0, 1, 2].map(|component| self.at_node(field, component, node, with_incident) / unit)
        };
        let mut values = Vec::new();
        for start in (0..nx * ny * nz).step_by(BATCH) {
            let mut batch: Vec<_> = (start..(start + BATCH).min(nx * ny * nz)).map(value).collect();
            // Each value comes from one rank, and is added to the others' zeros as an integer.
            comm.reduce::<u64>(bytemuck::cast_slice_mut(&mut batch), Operation::Sum, 0);
            values.extend(batch.into_iter().filter(|_| comm.is_root()));
        }
        NearField {
            coordinates: [0, 1, 2].map(|axis| axes[axis].nodes[window[axis].clone()].into()),
            values,
        }
    }
}
