//! The materials of one slab, in about a byte for each unknown.
//!
//! Each block of a row names a pattern of ids. Models have few patterns, so the kernels look up a
//! whole vector of coefficients at once.

use std::collections::HashMap;

use ringfield_compute::Team;

use crate::grid::Field;
use crate::model::Material;
use crate::paint::{CONDUCTOR, Id, Painter};
use crate::plane::{BLOCK, PlaneLayout};
use crate::slab::Slab;

pub(crate) struct Medium {
    pub(crate) materials: Vec<Material>,
    /// See [`Painter`].
    pub(crate) first_feed: Id,
    outside: Id,
    pub(crate) patterns: Vec<[Id; BLOCK]>,
    layout: PlaneLayout,
    /// For the plane below the slab and each of its own, the edges' blocks and then the faces'.
    blocks: Vec<u32>,
}

impl Medium {
    pub(crate) fn new(painter: &Painter, slab: &Slab, team: &Team) -> Medium {
        let (layout, outside) = (slab.layout, painter.outside);
        let planes: Vec<isize> =
            (slab.planes.start as isize - 1..slab.planes.end as isize).collect();
        let mut blocks = Vec::with_capacity(planes.len() * 2 * layout.samples() / BLOCK);
        let (mut patterns, mut numbers) =
            (vec![[outside; BLOCK]], HashMap::from([([outside; BLOCK], 0)]));
        let mut scratch =
            vec![vec![outside; 2 * layout.samples()]; team.threads().min(planes.len())];
        for batch in planes.chunks(scratch.len()) {
            team.for_each(batch.iter().zip(&mut scratch), |(&x, ids)| {
                ids.fill(outside);
                let fields = [Field::Electric, Field::Magnetic].into_iter();
                for (field, ids) in fields.zip(ids.chunks_exact_mut(layout.samples())) {
                    for component in 0..3 {
                        painter.plane(
                            field,
                            component,
                            painter.grid.axes[0].wrap(x),
                            |slots, id| {
                                let (row, place) = layout.locate(component, slots);
                                ids[row * layout.padded + place] = id;
                            },
                        );
                    }
                }
            });
            let mut number = 0;
            for pattern in scratch[..batch.len()].iter().flat_map(|ids| ids.as_chunks::<BLOCK>().0)
            {
                if patterns[number as usize] != *pattern {
                    number = *numbers.entry(*pattern).or_insert_with(|| {
                        patterns.push(*pattern);
                        patterns.len() as u32 - 1
                    });
                }
                blocks.push(number);
            }
        }
        Medium {
            materials: painter.materials.clone(),
            first_feed: painter.first_feed,
            outside,
            patterns,
            layout,
            blocks,
        }
    }

    /// The patterns of a row's blocks. `plane` counts from the slab's first, and may be −1.
    #[inline(always)]
    pub(crate) fn row(&self, field: Field, plane: isize, row: usize) -> &[u32] {
        let rows_before = (2 * (plane + 1) as usize + field as usize) * 3 * self.layout.rows + row;
        let length = self.layout.padded / BLOCK;
        &self.blocks[rows_before * length..][..length]
    }

    #[inline]
    pub(crate) fn id(&self, field: Field, plane: isize, component: usize, slots: [usize; 2]) -> Id {
        let (row, place) = self.layout.locate(component, slots);
        self.patterns[self.row(field, plane, row)[place / BLOCK] as usize][place % BLOCK]
    }

    /// Whether an edge's value is solved for. Conductors and forced gaps have theirs given.
    #[inline]
    pub(crate) fn is_free(&self, id: Id) -> bool {
        id != CONDUCTOR && id < self.outside
    }
}
