//! The field on a line or plane of the mesh's nodes.

use std::ops::Range;

use ringfield_comm::Operation;
use ringfield_comm::algorithms::tree_reduce;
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
        // Lines run along the longer of Y and Z.
        let (nodes, unit) = (self.nodes(field), if field == Field::Magnetic { ETA_0 } else { 1.0 });
        let (axis, length, strides) =
            if ny > nz { (1, ny, [nx, nx * ny]) } else { (2, nz, [nx * ny, nx]) };
        let mut values = vec![[Complex::ZERO; 3]; if comm.is_root() { nx * ny * nz } else { 0 }];
        let (lines, most) = (nx * ny * nz / length, BATCH.div_ceil(length));
        for start in (0..lines).step_by(most) {
            let mut batch = vec![[Complex::ZERO; 3]; most.min(lines - start) * length];
            self.team.for_each_run(batch.chunks_mut(length).zip(start..), |(values, line)| {
                let mut first = window.each_ref().map(|range| range.start);
                (first[0], first[3 - axis]) = (first[0] + line % nx, first[3 - axis] + line / nx);
                for component in 0..3 {
                    let line = nodes.line(component, first, axis, length, with_incident);
                    values
                        .iter_mut()
                        .zip(line)
                        .for_each(|(place, value)| place[component] = value / unit);
                }
            });
            // Each value comes from one rank, and is added to the others' zeros as an integer.
            tree_reduce::<u64>(comm, bytemuck::cast_slice_mut(&mut batch), Operation::Sum, 0);
            for (number, value) in (start * length..).zip(batch).filter(|_| comm.is_root()) {
                let (line, step) = (number / length, number % length);
                values[line % nx + line / nx * strides[1] + step * strides[0]] = value;
            }
        }
        NearField {
            coordinates: [0, 1, 2].map(|axis| axes[axis].nodes[window[axis].clone()].into()),
            values,
        }
    }
}
