//! One rank's X-planes, the planes that it borrows from its neighbours, and sums over all planes.

use std::mem::take;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use ringfield_comm::algorithms::ring_all_reduce;
use ringfield_comm::{Comm, FastestAllGather, Layout, Operation, Partition, Request, Tag};
use ringfield_compute::CacheLine;
use ringfield_compute::process::prefer_huge_pages;

use crate::Complex;
use crate::grid::{Axis, Grid};
use crate::plane::PlaneLayout;
use crate::vectors::Terms;

/// From this many bytes for each rank, our ring all-reduce is faster than the libraries'.
const RING_CHUNK: usize = 1 << 20;

/// The planes of `rank` among `ranks`. Cells are shared evenly, and the last rank also has the
/// nodes beyond the last cell.
pub(crate) fn planes_of(x: &Axis, rank: usize, ranks: usize) -> Range<usize> {
    let cells = Partition::new(Layout::Blocks { unit: 1 }, x.cells, ranks);
    cells.index(rank, 0)..if rank + 1 == ranks { x.slots } else { cells.index(rank + 1, 0) }
}

/// The ranks below and above `rank`.
pub(crate) fn neighbours_of(x: &Axis, rank: usize, ranks: usize) -> [Option<usize>; 2] {
    let below = (rank > 0 || x.is_periodic()).then_some((rank + ranks - 1) % ranks);
    let above = (rank + 1 < ranks || x.is_periodic()).then_some((rank + 1) % ranks);
    [below, above]
}

/// The numbers of a plane that go to the ranks below and above. A product reads no Ex from the
/// plane above, so that is sent only if `whole`.
pub(crate) fn halo_parts(layout: PlaneLayout, whole: bool) -> [Range<usize>; 2] {
    let downward = if whole { 0 } else { layout.row_start(layout.rows) };
    [downward..layout.len(), 0..layout.len()]
}

pub(crate) struct Slab {
    pub(crate) comm: Comm,
    pub(crate) layout: PlaneLayout,
    pub(crate) planes: Range<usize>,
    /// The number of planes on each rank.
    counts: Vec<usize>,
    /// The ranks below and above.
    neighbours: [Option<usize>; 2],
    all_gather: FastestAllGather,
}

impl Slab {
    pub(crate) fn new(comm: &Comm, grid: &Grid) -> Slab {
        let (x, rank, ranks) = (&grid.axes[0], comm.rank(), comm.size());
        Slab {
            comm: comm.clone(),
            layout: PlaneLayout::new(grid),
            planes: planes_of(x, rank, ranks),
            counts: (0..ranks).map(|rank| planes_of(x, rank, ranks).len()).collect(),
            neighbours: neighbours_of(x, rank, ranks),
            all_gather: FastestAllGather::new(comm, x.slots * size_of::<Terms>()),
        }
    }

    pub(crate) fn owns(&self, x: isize) -> bool {
        self.planes.contains(&(x as usize))
    }

    /// Which of the lowest and the highest plane need a neighbour's.
    pub(crate) fn has_neighbours(&self) -> [bool; 2] {
        self.neighbours.map(|neighbour| neighbour.is_some())
    }

    /// Adds up all ranks' `terms`, one for each plane, in the order of the planes. So the totals do
    /// not depend on the slabs. Collective.
    pub(crate) fn total<const N: usize>(&self, terms: &[[Complex; N]]) -> [Complex; N] {
        let mut all = vec![[Complex::ZERO; N]; self.counts.iter().sum()];
        all[self.planes.clone()].copy_from_slice(terms);
        self.all_gather.run(&mut all, &self.counts);
        all.iter()
            .fold([Complex::ZERO; N], |sums, plane| std::array::from_fn(|n| sums[n] + plane[n]))
    }

    /// Adds up all ranks' `values`. All get the same bits, which a library's all-reduce does not
    /// promise, so all take the same branches. Collective.
    pub(crate) fn sum(&self, values: &mut [Complex]) {
        // Two terms have one sum.
        if self.comm.size() == 2 {
            return self.comm.all_reduce::<f64>(cast_slice_mut(values), Operation::Sum);
        }
        self.comm.reduce::<f64>(cast_slice_mut(values), Operation::Sum, 0);
        self.comm.broadcast(values, 0);
    }

    /// The planes of the thickest slab.
    pub(crate) fn most_planes(&self) -> usize {
        self.counts.iter().copied().max().unwrap_or(0)
    }

    /// Completes `values`, each of which is given by one rank and is zero on the others. Collective.
    pub(crate) fn share<T: Pod>(&self, values: &mut [T]) {
        // As integers, so that even the sign of a zero arrives.
        let words: &mut [u64] = cast_slice_mut(values);
        if size_of_val(words) >= RING_CHUNK * self.comm.size() {
            ring_all_reduce(&self.comm, words, Operation::Sum);
        } else {
            self.comm.all_reduce(words, Operation::Sum);
        }
    }
}

const NUMBERS_A_LINE: usize = size_of::<CacheLine>() / size_of::<f64>();

/// Equal runs of numbers, one for each of a slab's planes.
pub(crate) struct Planes {
    lines: Vec<CacheLine>,
    len: usize,
}

impl Planes {
    /// `count` planes of `len` zeros, which must be whole cache lines.
    pub(crate) fn zeros(count: usize, len: usize) -> Planes {
        let mut planes = Planes::with_room(count, len);
        planes.push_zeros(count);
        planes
    }

    /// No planes yet. The room for `count` takes no memory until it is used.
    pub(crate) fn with_room(count: usize, len: usize) -> Planes {
        let mut lines = Vec::with_capacity(count * len / NUMBERS_A_LINE);
        prefer_huge_pages(&mut lines);
        Planes { lines, len }
    }

    fn push_zeros(&mut self, count: usize) {
        self.lines
            .resize(self.lines.len() + count * self.len / NUMBERS_A_LINE, CacheLine::zeroed());
    }

    pub(crate) fn push(&mut self, plane: &[f64]) {
        let start = self.numbers().len();
        self.push_zeros(1);
        cast_slice_mut(&mut self.lines)[start..].copy_from_slice(plane);
    }

    /// All planes, one after another.
    #[inline]
    pub(crate) fn numbers(&self) -> &[f64] {
        cast_slice(&self.lines)
    }

    #[inline]
    pub(crate) fn plane_mut(&mut self, index: usize) -> &mut [f64] {
        &mut cast_slice_mut(&mut self.lines)[index * self.len..][..self.len]
    }

    #[inline(always)]
    pub(crate) fn plane(&self, index: usize) -> &[f64] {
        &cast_slice(&self.lines)[index * self.len..][..self.len]
    }

    pub(crate) fn planes_mut(&mut self) -> std::slice::ChunksExactMut<'_, f64> {
        cast_slice_mut(&mut self.lines).chunks_exact_mut(self.len)
    }
}

/// The planes just below and above a slab. They are zero where it has no neighbour.
pub(crate) struct Halo {
    layout: PlaneLayout,
    pub(crate) planes: [Vec<f64>; 2],
    outgoing: [Vec<f64>; 2],
    incoming: [Vec<f64>; 2],
}

/// Transfers under way: for each side, the receive and the send.
pub(crate) struct Exchange([Option<[Request<f64>; 2]>; 2]);

impl Halo {
    pub(crate) fn new(layout: PlaneLayout) -> Halo {
        let (outgoing, incoming) = Default::default();
        Halo { layout, planes: [(); 2].map(|()| vec![0.0; layout.len()]), outgoing, incoming }
    }

    /// Starts to swap boundary planes of `field`, with the [`halo_parts`] for `whole`. Collective.
    pub(crate) fn start(&mut self, slab: &Slab, field: &Planes, whole: bool) -> Exchange {
        let [down, up] = halo_parts(self.layout, whole);
        let ends = [&field.plane(0)[down], &field.plane(slab.planes.len() - 1)[up]];
        Exchange([0, 1].map(|side| {
            let neighbour = slab.neighbours[side]?;
            let (mut incoming, mut outgoing) =
                (take(&mut self.incoming[side]), take(&mut self.outgoing[side]));
            incoming.resize(ends[1 - side].len(), 0.0);
            ends[side].clone_into(&mut outgoing);
            // A message is tagged with the side that it leaves by: both neighbours may be one rank.
            let receive = slab.comm.start_receive(incoming, neighbour, 1 - side as Tag);
            Some([receive, slab.comm.start_send(outgoing, neighbour, side as Tag)])
        }))
    }

    pub(crate) fn finish(&mut self, Exchange(sides): Exchange) {
        for (side, requests) in sides.into_iter().enumerate() {
            let Some([receive, send]) = requests else { continue };
            (self.incoming[side], self.outgoing[side]) = (receive.wait(), send.wait());
            let start = self.layout.len() - self.incoming[side].len();
            self.planes[side][start..].copy_from_slice(&self.incoming[side]);
        }
    }
}

impl Exchange {
    /// Lets the library move the messages, which it does only while it is being called.
    pub(crate) fn make_progress(&mut self) {
        for request in self.0.iter_mut().flatten().flatten() {
            request.test();
        }
    }
}

/// A field on a slab and the planes beside it.
#[derive(Clone, Copy)]
pub(crate) struct Extended<'a> {
    pub(crate) own: &'a [f64],
    /// The planes below and above.
    pub(crate) beside: [&'a [f64]; 2],
}

impl<'a> Extended<'a> {
    pub(crate) fn new(field: &'a Planes, halo: &'a Halo) -> Extended<'a> {
        Extended { own: field.numbers(), beside: [&halo.planes[0], &halo.planes[1]] }
    }

    /// The slab's plane `index`, from −1 to one past the last.
    #[inline(always)]
    pub(crate) fn plane(&self, index: isize) -> &'a [f64] {
        let len = self.beside[0].len();
        match usize::try_from(index) {
            Ok(index) => self.own.get(index * len..(index + 1) * len).unwrap_or(self.beside[1]),
            Err(_) => self.beside[0],
        }
    }
}
