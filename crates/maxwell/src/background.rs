//! The stack of layers that is nearest to the model, and each Mur face's commonest material.

use ringfield_comm::Operation;

use crate::across;
use crate::grid::{Field, Grid, Slot};
use crate::medium::Medium;
use crate::paint::{Id, VACUUM};
use crate::slab::Slab;

/// Materials with higher ids never make up a layer, which bounds the counts' memory.
const CANDIDATES: usize = 255;
/// Modes are padded to whole cache lines.
const MODES_A_LINE: usize = 4;

/// A layer's edges that lie in it and that cross it, and then its faces likewise.
pub(crate) type Layer = [Id; 4];

pub(crate) struct Background {
    /// The refractive index that the scaling assumes at each end of each axis.
    pub(crate) end_indices: [[f64; 2]; 3],
    /// `None` if no axis is open.
    pub(crate) layers: Option<Layers>,
    /// The number of edges of each candidate material.
    pub(crate) edge_counts: Vec<u64>,
}

pub(crate) struct Layers {
    /// The axes a and b, which are diagonalised, and z, which crosses the layers. b is never X.
    pub(crate) axes: [usize; 3],
    pub(crate) ids: Vec<Layer>,
}

/// A sample's place in a [`Layer`] across `normal`.
#[inline]
pub(crate) fn kind(field: Field, component: usize, normal: usize) -> usize {
    2 * field as usize + usize::from(component == normal)
}

impl Layers {
    #[inline]
    pub(crate) fn id(&self, field: Field, component: usize, slot: Slot) -> Id {
        let normal = self.axes[2];
        self.ids[slot[normal] as usize][kind(field, component, normal)]
    }
}

impl Background {
    /// Collective.
    pub(crate) fn new(grid: &Grid, slab: &Slab, medium: &Medium, materials: usize) -> Background {
        // The last id stands for all that are not candidates.
        let ids = materials.min(CANDIDATES) + 1;
        let counts = count(grid, slab, medium, ids);
        // Each layer's commonest ids, and the samples that differ from them.
        let stacks = counts.each_ref().map(|counts| -> Vec<(Layer, u64)> {
            let layer = |counts: &[u64]| {
                let kinds = [0, 1, 2, 3].map(|kind| &counts[kind * ids..][..ids]);
                let commonest = kinds
                    .map(|counts| (0..ids - 1).rev().max_by_key(|&id| counts[id]).unwrap_or(0));
                let kept: u64 = kinds.iter().zip(commonest).map(|(counts, id)| counts[id]).sum();
                (commonest.map(|id| id as Id), counts.iter().sum::<u64>() - kept)
            };
            counts.chunks_exact(4 * ids).map(layer).collect()
        });
        let odd = |axis: usize| stacks[axis].iter().map(|layer| layer.1).sum::<u64>();
        let extent = |axis: usize| stacks[axis].iter().filter(|layer| layer.1 > 0).count() + 2;
        let modes = |axis: usize| grid.axes[axis].slots;
        let products = |[a, b, z]: [usize; 3]| {
            let lines = extent(z) * extent(a).min(modes(a));
            lines * modes(b).next_multiple_of(MODES_A_LINE) * (modes(a) + extent(b))
        };
        let orders = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [2, 1, 0]].into_iter();
        let open = orders.filter(|&[_, _, z]| !grid.axes[z].is_periodic());
        let layers = open.min_by_key(|&axes| (odd(axes[2]), products(axes))).map(|axes| Layers {
            axes,
            ids: stacks[axes[2]].iter().map(|layer| layer.0).collect(),
        });
        let index = |layer: &(Layer, u64)| medium.materials[layer.0[0] as usize].boundary_index();
        let of_edges =
            |id: usize| counts[0].chunks_exact(4 * ids).map(|c| c[id] + c[ids + id]).sum();
        Background {
            end_indices: stacks
                .each_ref()
                .map(|stack| [index(&stack[0]), index(&stack[stack.len() - 1])]),
            layers,
            edge_counts: (0..ids - 1).map(of_edges).collect(),
        }
    }
}

/// For each axis, layer, [`kind`] and id, the samples on all slabs. Collective.
fn count(grid: &Grid, slab: &Slab, medium: &Medium, ids: usize) -> [Vec<u64>; 3] {
    let mut counts = grid.axes.each_ref().map(|axis| vec![0_u64; axis.slots * 4 * ids]);
    let fields =
        [Field::Electric, Field::Magnetic].into_iter().take(1 + usize::from(medium.is_magnetic));
    for (field, plane) in
        fields.flat_map(|field| slab.planes.clone().map(move |plane| (field, plane)))
    {
        medium.for_each_run(field, plane as isize, |component, first, length, id| {
            if id == medium.outside {
                return;
            }
            let id = if field == Field::Magnetic && !medium.materials[id as usize].is_magnetic() {
                VACUUM
            } else {
                id
            };
            let mut add = |axis: usize, layer: usize, count: usize| {
                let place =
                    (4 * layer + kind(field, component, axis)) * ids + (ids - 1).min(id.into());
                counts[axis][place] += count as u64;
            };
            let along = slab.layout.along;
            across(along).into_iter().for_each(|axis| add(axis, first[axis] as usize, length));
            (0..length).for_each(|step| add(along, first[along] as usize + step, 1));
        });
    }
    counts.iter_mut().for_each(|counts| slab.comm.all_reduce(counts, Operation::Sum));
    counts
}
