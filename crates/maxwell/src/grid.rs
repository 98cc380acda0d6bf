//! Yee's grid: the model's mesh, with any matched layers round it.
//!
//! *Mesh* indices count the model's own nodes and cells. *Slots* count the layers too. Slot i holds
//! node i and the cell after it, so the last slot of an open axis has no cell.

use std::ops::Range;

use crate::across;
use crate::model::{Boundary, Model, Place};

/// The two kinds of sample. E lies on edges, and H on faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Field {
    /// E.
    Electric,
    /// H.
    Magnetic,
}

impl Field {
    /// Whether `component` lies at cell centres along `axis`. Otherwise it lies at nodes.
    #[inline]
    pub(crate) fn is_centred(self, component: usize, axis: usize) -> bool {
        (component == axis) == (self == Field::Electric)
    }
}

/// Slots on the three axes. One beyond either end stands for the slot at the other end.
pub(crate) type Slot = [isize; 3];

/// The neighbour of `slot`, `by` slots along `axis`.
#[inline(always)]
pub(crate) fn shifted(mut slot: Slot, axis: usize, by: isize) -> Slot {
    slot[axis] += by;
    slot
}

/// An edge of the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edge {
    pub(crate) component: usize,
    pub(crate) index: [usize; 3],
}

pub(crate) struct Axis {
    pub(crate) boundary: Boundary,
    pub(crate) nodes: Vec<f64>,
    pub(crate) centres: Vec<f64>,
    pub(crate) layers: usize,
    /// Cells, the layers included.
    pub(crate) cells: usize,
    pub(crate) slots: usize,
}

impl Axis {
    fn new(nodes: &[f64], boundary: Boundary) -> Axis {
        let centres: Vec<f64> = nodes.windows(2).map(|pair| 0.5 * (pair[0] + pair[1])).collect();
        let layers = if let Boundary::Pml { layers, .. } = boundary { layers } else { 0 };
        let cells = centres.len() + 2 * layers;
        let slots = cells + usize::from(!matches!(boundary, Boundary::Periodic { .. }));
        Axis { boundary, nodes: nodes.into(), centres, layers, cells, slots }
    }

    pub(crate) fn is_periodic(&self) -> bool {
        self.slots == self.cells
    }

    pub(crate) fn length(&self) -> f64 {
        self.nodes[self.centres.len()] - self.nodes[0]
    }

    pub(crate) fn middle(&self) -> f64 {
        self.nodes[0] + 0.5 * self.length()
    }

    pub(crate) fn coordinates(&self, centred: bool) -> &[f64] {
        if centred { &self.centres } else { &self.nodes }
    }

    /// The width of a cell of the mesh.
    pub(crate) fn width(&self, cell: usize) -> f64 {
        self.nodes[cell + 1] - self.nodes[cell]
    }

    /// The distance between the centres beside a node of the mesh, or at an open end the cell's width.
    pub(crate) fn dual_width(&self, node: usize) -> f64 {
        let last = self.centres.len() - 1;
        let [before, after] = match self.is_periodic() {
            true => [self.wrap(node as isize - 1), self.wrap(node as isize)],
            false => [node.saturating_sub(1), node.min(last)],
        };
        0.5 * (self.width(before) + self.width(after))
    }

    /// The mesh's node or cell whose material a slot has. The layers continue the outermost.
    pub(crate) fn mesh_index(&self, slot: usize, centred: bool) -> usize {
        slot.saturating_sub(self.layers).min(self.coordinates(centred).len() - 1)
    }

    /// The width of a slot's cell.
    pub(crate) fn step(&self, slot: usize) -> f64 {
        self.width(self.mesh_index(slot, true))
    }

    /// The coordinate of a slot's node or cell centre.
    pub(crate) fn position(&self, slot: usize, centred: bool) -> f64 {
        let node = self.mesh_index(slot, false);
        let beyond = slot as f64 - (node + self.layers) as f64 + if centred { 0.5 } else { 0.0 };
        self.nodes[node] + beyond * self.step(slot)
    }

    /// The slots whose edges are in the grid: not beyond its end, nor in the wall behind a layer.
    pub(crate) fn live_slots(&self, centred: bool) -> Range<usize> {
        match self.boundary {
            _ if centred => 0..self.cells,
            Boundary::Pml { .. } => 1..self.cells,
            _ => 0..self.slots,
        }
    }

    #[inline(always)]
    pub(crate) fn wrap(&self, slot: isize) -> usize {
        if (slot as usize) < self.slots {
            slot as usize
        } else {
            slot.rem_euclid(self.slots as isize) as usize
        }
    }

    /// The nearest node or centre. A tie goes to the lower.
    pub(crate) fn nearest(&self, coordinate: f64, centred: bool) -> usize {
        let values = self.coordinates(centred);
        let above = values.partition_point(|&value| value < coordinate).min(values.len() - 1);
        let below = above.saturating_sub(1);
        // Rounding in the mesh must not settle what its author would see as a tie.
        let rounding = 1e-9 * (values[above] - values[below]);
        if coordinate - values[below] <= values[above] - coordinate + rounding {
            below
        } else {
            above
        }
    }
}

pub(crate) struct Grid {
    pub(crate) axes: [Axis; 3],
}

impl Grid {
    pub(crate) fn new(model: &Model) -> Grid {
        Grid { axes: [0, 1, 2].map(|axis| Axis::new(&model.mesh[axis], model.boundaries[axis])) }
    }

    /// The number of edges in the grid, conductors' included.
    pub(crate) fn edges(&self) -> u64 {
        let along =
            |component| (0..3).map(move |axis| self.axes[axis].live_slots(axis == component));
        (0..3).map(|c| along(c).map(|slots| slots.len() as u64).product::<u64>()).sum()
    }

    pub(crate) fn has_periodic_axis(&self) -> bool {
        self.axes.iter().any(Axis::is_periodic)
    }

    /// The mesh's faces that are not periodic, each as its normal axis and its node on that axis.
    pub(crate) fn open_faces(&self) -> impl Iterator<Item = (usize, usize)> {
        let open = (0..3).filter(|&normal| !self.axes[normal].is_periodic());
        open.flat_map(|normal| [(normal, 0), (normal, self.axes[normal].centres.len())])
    }

    pub(crate) fn locate(&self, place: &Place) -> Edge {
        let index =
            [0, 1, 2].map(|axis| self.axes[axis].nearest(place.position[axis], axis == place.axis));
        Edge { component: place.axis, index }
    }

    /// The same, but an edge in the far face of a periodic axis is taken in the near face.
    pub(crate) fn locate_once(&self, place: &Place) -> Edge {
        let Edge { component, index } = self.locate(place);
        Edge { component, index: [0, 1, 2].map(|axis| index[axis] % self.axes[axis].slots) }
    }

    pub(crate) fn slot(&self, index: [usize; 3]) -> Slot {
        [0, 1, 2].map(|a| ((index[a] + self.axes[a].layers) % self.axes[a].slots) as isize)
    }

    /// The edge's length over its dual area, which turns a lumped value into a material's.
    pub(crate) fn aspect(&self, Edge { component, index }: Edge) -> f64 {
        let [u, v] = across(component).map(|axis| self.axes[axis].dual_width(index[axis]));
        self.axes[component].width(index[component]) / (u * v)
    }

    /// The least and greatest width of any cell.
    pub(crate) fn extreme_widths(&self) -> [f64; 2] {
        let widths =
            self.axes.iter().flat_map(|axis| (0..axis.centres.len()).map(|cell| axis.width(cell)));
        [f64::min, f64::max].map(|pick| widths.clone().fold(f64::NAN, pick))
    }
}
