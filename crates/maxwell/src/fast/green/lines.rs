//! Lines of edges along the axis b, as modes, and their passage between the ranks.
//!
//! A rank transforms its slab's lines, and then has all ranks' lines for a share of the modes.

use std::ops::Range;

use faer::{MatMut, MatRef};
use ringfield_comm::{Comm, Layout, Partition, Tag};

use crate::Complex;
use crate::dense::{LINE, Numbers, matrix, matrix_mut};

const TAG: Tag = 2;
/// About the most numbers in one message.
const PARCEL: usize = 1 << 14;

/// A line's layer, its edges' direction as a place in a, b, z, and its slot along a.
pub(super) type Line = [u32; 3];

/// Lines of one layer and direction that are next to each other.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) slots: Range<usize>,
    /// The first one's place among all lines.
    pub(super) first: usize,
}

/// The lines of all ranks together, in order.
pub(super) struct Outline {
    /// For each layer of the grid and each direction.
    pub(super) runs: Vec<[Vec<Run>; 3]>,
    /// From the lowest that has any to the highest.
    pub(super) layers: Range<usize>,
    pub(super) count: usize,
}

pub(in crate::fast) struct Lines {
    pub(super) outline: Outline,
    comm: Comm,
    shares: Partition,
    /// For each rank, the places of its lines among all.
    places: Vec<Vec<u32>>,
    /// All modes of each of this rank's lines.
    by_line: Numbers,
    /// This rank's modes of each line. One rank alone has only `by_line`.
    by_mode: Numbers,
    parcels: [Vec<Complex>; 2],
}

impl Lines {
    /// `own` must be in order. Ranks may ask for the same line, but only one may give it. Collective.
    pub(super) fn new(comm: &Comm, own: &[Line], layers: usize, modes: usize) -> Lines {
        let counts = comm.all_gather_value(own.len());
        let mut by_rank = vec![Line::default(); counts.iter().sum()];
        by_rank[counts[..comm.rank()].iter().sum()..][..own.len()].copy_from_slice(own);
        comm.all_gather_in_place(&mut by_rank, &counts);
        let mut all = by_rank.clone();
        all.sort();
        all.dedup();
        let mut places =
            by_rank.iter().map(|line| all.partition_point(|other| other < line) as u32);
        let places = counts.iter().map(|&count| places.by_ref().take(count).collect()).collect();

        let (mut runs, mut first) = (vec![<[Vec<Run>; 3]>::default(); layers], 0);
        for run in all.chunk_by(|a, b| *b == [a[0], a[1], a[2] + 1]) {
            let [layer, direction, slot] = run[0].map(|number| number as usize);
            runs[layer][direction].push(Run { slots: slot..slot + run.len(), first });
            first += run.len();
        }
        let ends = all.first().zip(all.last());
        let layers = ends.map_or(0..0, |(low, high)| low[0] as usize..high[0] as usize + 1);
        let shares = Partition::new(Layout::Blocks { unit: LINE }, modes, comm.size());
        let shared = if comm.size() > 1 { all.len() * shares.count(comm.rank()) } else { 0 };
        Lines {
            outline: Outline { runs, layers, count: all.len() },
            comm: comm.clone(),
            shares,
            places,
            by_line: Numbers::zeros(own.len() * modes),
            by_mode: Numbers::zeros(shared),
            parcels: Default::default(),
        }
    }

    fn modes_of(&self, rank: usize) -> Range<usize> {
        self.shares.index(rank, 0)..self.shares.index(rank + 1, 0)
    }

    /// Those of all ranks.
    pub(in crate::fast) fn count(&self) -> usize {
        self.outline.count
    }

    /// The layers to solve between these lines and `others`. A field takes the g of the layer below.
    pub(in crate::fast) fn window(&self, others: &Lines) -> Range<usize> {
        let [one, other] = [&self.outline.layers, &others.outline.layers];
        one.start.min(other.start).saturating_sub(1)..one.end.max(other.end)
    }

    /// The modes that this rank has of every line.
    pub(super) fn own_modes(&self) -> Range<usize> {
        self.modes_of(self.comm.rank())
    }

    pub(super) fn own_lines(&self) -> &[Complex] {
        &self.by_line
    }

    pub(super) fn own_lines_mut(&mut self) -> &mut [Complex] {
        &mut self.by_line
    }

    /// A row for each of this rank's modes, and a column for each line.
    pub(super) fn shared(&self) -> MatRef<'_, Complex> {
        let numbers = if self.comm.size() > 1 { &self.by_mode } else { &self.by_line };
        matrix(numbers, self.own_modes().len(), self.outline.count)
    }

    pub(super) fn shared_mut(&mut self) -> (MatMut<'_, Complex>, &Outline) {
        let rows = self.own_modes().len();
        let numbers = if self.comm.size() > 1 { &mut self.by_mode } else { &mut self.by_line };
        (matrix_mut(numbers, rows, self.outline.count), &self.outline)
    }

    /// From `own_lines` to `shared`. Collective.
    pub(super) fn share(&mut self) {
        self.transpose(true);
    }

    /// From `shared` to `own_lines`. Collective.
    pub(super) fn bring_home(&mut self) {
        self.transpose(false);
    }

    /// Each rank swaps with each other one, in turn round the ring.
    fn transpose(&mut self, is_outward: bool) {
        let (rank, ranks) = (self.comm.rank(), self.comm.size());
        let (all_modes, own_modes, own_lines) =
            (self.shares.total(), self.own_modes().len(), self.places[rank].len());
        for shift in 0..if ranks > 1 { ranks } else { 0 } {
            let (to, from) = ((rank + shift) % ranks, (rank + ranks - shift) % ranks);
            let (other_modes, other_lines) = if is_outward { (to, from) } else { (from, to) };
            let (modes, places) = (self.modes_of(other_modes), &self.places[other_lines]);
            let in_lines = (0..own_lines)
                .map(|line| line * all_modes + modes.start..line * all_modes + modes.end);
            let in_modes = places
                .iter()
                .map(|&place| place as usize * own_modes..(place as usize + 1) * own_modes);
            let (lines, shared) = (&mut *self.by_line, &mut *self.by_mode);
            match is_outward {
                true => swap(
                    &self.comm,
                    [to, from],
                    &mut self.parcels,
                    (lines, in_lines),
                    (shared, in_modes),
                ),
                false => swap(
                    &self.comm,
                    [to, from],
                    &mut self.parcels,
                    (shared, in_modes),
                    (lines, in_lines),
                ),
            }
        }
    }
}

/// Sends the `pieces` of one buffer, and fills the `gaps` of another. They go in parcels that stay in
/// the cache. Pieces are equally long, and so are gaps, so both ends cut a message alike.
fn swap(
    comm: &Comm,
    [to, from]: [usize; 2],
    [outgoing, incoming]: &mut [Vec<Complex>; 2],
    (source, pieces): (&[Complex], impl Iterator<Item = Range<usize>>),
    (target, gaps): (&mut [Complex], impl Iterator<Item = Range<usize>>),
) {
    if to == comm.rank() {
        return pieces
            .zip(gaps)
            .for_each(|(piece, gap)| target[gap].copy_from_slice(&source[piece]));
    }
    let (mut pieces, mut gaps) =
        (pieces.filter(|piece| !piece.is_empty()), gaps.filter(|gap| !gap.is_empty()));
    loop {
        let (leaving, arriving) = (next_parcel(&mut pieces), next_parcel(&mut gaps));
        outgoing.clear();
        leaving.iter().for_each(|piece| outgoing.extend_from_slice(&source[piece.clone()]));
        incoming.resize(arriving.iter().map(Range::len).sum(), Complex::ZERO);
        match (leaving.is_empty(), arriving.first()) {
            (true, None) => return,
            (false, None) => comm.send(outgoing, to, TAG),
            (true, Some(_)) => comm.receive(incoming, from, TAG),
            (false, Some(_)) => comm.send_receive(outgoing, to, incoming, from, TAG),
        }
        let length = arriving.first().map_or(1, Range::len);
        arriving
            .into_iter()
            .zip(incoming.chunks_exact(length))
            .for_each(|(gap, piece)| target[gap].copy_from_slice(piece));
    }
}

fn next_parcel(ranges: &mut impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let Some(first) = ranges.next() else { return Vec::new() };
    let others = PARCEL / first.len();
    std::iter::once(first).chain(ranges.take(others)).collect()
}
