//! The materials of one slab, in about a byte for each unknown.
//!
//! Each block of a row names a pattern of ids. Models have few patterns, so the kernels look up a
//! whole vector of coefficients at once.

use std::collections::HashMap;
use std::ops::Range;

use ringfield_compute::Team;

use crate::grid::{Field, Slot};
use crate::model::Material;
use crate::paint::{CONDUCTOR, Id, Painter};
use crate::plane::{BLOCK, PlaneLayout};
use crate::slab::Slab;

/// The fast solver marks the neighbours of neighbours.
const PLANES_BELOW: isize = 2;

pub(crate) struct Medium {
    pub(crate) materials: Vec<Material>,
    /// See [`Painter`].
    pub(crate) first_feed: Id,
    pub(crate) outside: Id,
    /// Whether any of the model's materials is.
    pub(crate) is_magnetic: bool,
    /// The slab's, with two below and one above.
    pub(crate) planes: Range<isize>,
    pub(crate) patterns: Vec<[Id; BLOCK]>,
    layout: PlaneLayout,
    /// For each plane, the edges' blocks and then the faces'.
    blocks: Vec<u32>,
}

impl Medium {
    pub(crate) fn new(painter: &Painter, slab: &Slab, team: &Team) -> Medium {
        let (layout, outside) = (slab.layout, painter.outside);
        let held = slab.planes.start as isize - PLANES_BELOW..slab.planes.end as isize + 1;
        let (planes, line): (Vec<isize>, _) = (held.clone().collect(), &painter.grid.axes[0]);
        let is_magnetic = painter.materials.iter().any(Material::is_magnetic);
        let mut blocks = Vec::with_capacity(planes.len() * 2 * layout.samples() / BLOCK);
        let (mut patterns, mut numbers) =
            (vec![[outside; BLOCK]], HashMap::from([([outside; BLOCK], 0)]));
        let mut scratch =
            vec![vec![outside; 2 * layout.samples()]; team.threads().min(planes.len())];
        for batch in planes.chunks(scratch.len()) {
            team.for_each(batch.iter().zip(&mut scratch), |(&x, ids)| {
                ids.fill(outside);
                // Faces matter only for their μ.
                let fields = if line.is_periodic() || x as usize == line.wrap(x) {
                    1 + usize::from(is_magnetic)
                } else {
                    0
                };
                let fields = [Field::Electric, Field::Magnetic].into_iter().take(fields);
                for (field, ids) in fields.zip(ids.chunks_exact_mut(layout.samples())) {
                    for component in 0..3 {
                        painter.plane(field, component, line.wrap(x), |slots, id| {
                            let (row, place) = layout.locate(component, slots);
                            ids[row * layout.padded + place] = id;
                        });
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
            is_magnetic,
            planes: held,
            patterns,
            layout,
            blocks,
        }
    }

    /// The patterns of a row's blocks. `plane` counts from the slab's first, and may be beside it.
    #[inline(always)]
    pub(crate) fn row(&self, field: Field, plane: isize, row: usize) -> &[u32] {
        let rows_before =
            (2 * (plane + PLANES_BELOW) as usize + field as usize) * 3 * self.layout.rows + row;
        let length = self.layout.padded / BLOCK;
        &self.blocks[rows_before * length..][..length]
    }

    #[inline]
    pub(crate) fn id(&self, field: Field, plane: isize, component: usize, slots: [usize; 2]) -> Id {
        let (row, place) = self.layout.locate(component, slots);
        self.patterns[self.row(field, plane, row)[place / BLOCK] as usize][place % BLOCK]
    }

    /// Calls `visit` with the component, first slot, length and id of each run of one id along the
    /// rows of the grid's `plane`. The padding has the id `outside`.
    #[inline]
    pub(crate) fn for_each_run(
        &self,
        field: Field,
        plane: isize,
        mut visit: impl FnMut(usize, Slot, usize, Id),
    ) {
        let (layout, local) = (self.layout, plane - self.planes.start - PLANES_BELOW);
        for (component, row) in
            (0..3).flat_map(|component| (0..layout.rows).map(move |row| (component, row)))
        {
            let mut run = |places: Range<usize>, id| {
                let [y, z] = layout.slots(row, places.start);
                visit(component, [plane, y as isize, z as isize], places.len(), id);
            };
            let patterns = self.row(field, local, component * layout.rows + row);
            let (mut start, mut id) = (0, self.patterns[patterns[0] as usize][0]);
            for (block, ids) in
                patterns.iter().map(|&pattern| &self.patterns[pattern as usize]).enumerate()
            {
                if *ids == [id; BLOCK] {
                    continue;
                }
                for (place, &next) in (block * BLOCK..).zip(ids) {
                    if next != id {
                        run(start..place, id);
                        (start, id) = (place, next);
                    }
                }
            }
            run(start..layout.padded, id);
        }
    }

    /// Whether an edge's value is solved for. Conductors and forced gaps have theirs given.
    #[inline]
    pub(crate) fn is_free(&self, id: Id) -> bool {
        id != CONDUCTOR && id < self.outside
    }
}
