//! All-gather and all-reduce round a ring, after Patarasuk and Yuan (2009). No algorithm sends
//! fewer bytes.

use std::ops::Range;

use bytemuck::Pod;

use super::schedule::{Operator, Schedule, Step, Transfer, run, run_copies};
use crate::{Comm, Cost};

/// Completes everyone's `data`, of which rank r has filled in its own `counts[r]` items. With equal
/// counts it takes (p − 1) (L + m/pB).
pub fn ring_all_gather<T: Pod>(comm: &Comm, data: &mut [T], counts: &[usize]) {
    comm.check_counts(counts, data.len());
    run_copies(comm, &RingAllGather::new(counts), data);
}

/// Combines everyone's `data` into everyone's, in 2 (p − 1) (L + m/pB). Best for long messages.
///
/// Each item is combined on one path and then copied, so all ranks get the same bits.
///
/// ```
/// use ringfield_comm::algorithms::ring_all_reduce;
///
/// let products = ringfield_comm::in_process(4, |world| {
///     let mut data = [world.rank() as u32 + 1, 2];
///     ring_all_reduce(world, &mut data, |a, b| a * b);
///     data
/// });
/// assert_eq!(products, [[24, 16]; 4]);
/// ```
pub fn ring_all_reduce<T: Pod>(comm: &Comm, data: &mut [T], operator: impl Operator<T>) {
    run(comm, &RingAllReduce::new(comm.size(), data.len()), data, operator, |_, _| {});
}

/// Rank q sends chunk q − `behind` to the rank above, and receives the chunk before that one.
fn pass_on(
    ranks: usize,
    rank: usize,
    behind: usize,
    items: impl Fn(usize) -> Range<usize>,
    combines: bool,
) -> Step {
    let back = |places: usize| (rank + ranks - places % ranks) % ranks;
    let transfer = |peer, chunk| Some(Transfer { peer, chunk, items: items(chunk) });
    Step {
        send: transfer((rank + 1) % ranks, back(behind)),
        receive: transfer(back(1), back(behind + 1)),
        combines,
    }
}

/// Each rank sends its own chunk, and after that the one that it has just received.
#[derive(Clone, Debug)]
pub struct RingAllGather {
    /// Where each chunk starts, and where the last ends.
    edges: Vec<usize>,
}

impl RingAllGather {
    /// For `counts[r]` items from rank r.
    pub fn new(counts: &[usize]) -> RingAllGather {
        assert!(!counts.is_empty(), "there must be one count for each rank");
        let mut edges = vec![0];
        counts.iter().for_each(|count| edges.push(edges[edges.len() - 1] + count));
        RingAllGather { edges }
    }
}

impl Schedule for RingAllGather {
    fn ranks(&self) -> usize {
        self.edges.len() - 1
    }

    fn rounds(&self) -> usize {
        self.ranks() - 1
    }

    fn step(&self, rank: usize, round: usize) -> Step {
        pass_on(self.ranks(), rank, round, |chunk| self.edges[chunk]..self.edges[chunk + 1], false)
    }

    fn cost(&self, item_bytes: usize) -> Cost {
        let chunk = (self.edges[self.ranks()] * item_bytes) as f64 / self.ranks() as f64;
        Cost::message(chunk) * self.rounds() as f64
    }
}

/// A reduce-scatter, in which chunk q collects terms on its way from rank q + 1 round to rank q,
/// and then an all-gather.
#[derive(Clone, Copy, Debug)]
pub struct RingAllReduce {
    ranks: usize,
    length: usize,
}

impl RingAllReduce {
    /// For `length` items, in chunks that differ by one item at most.
    pub fn new(ranks: usize, length: usize) -> RingAllReduce {
        assert!(ranks > 0, "there must be a rank");
        RingAllReduce { ranks, length }
    }
}

impl Schedule for RingAllReduce {
    fn ranks(&self) -> usize {
        self.ranks
    }

    fn rounds(&self) -> usize {
        2 * (self.ranks - 1)
    }

    fn step(&self, rank: usize, round: usize) -> Step {
        let RingAllReduce { ranks, length } = *self;
        let edge = |chunk: usize| chunk * length / ranks;
        pass_on(ranks, rank, round + 1, |chunk| edge(chunk)..edge(chunk + 1), round + 1 < ranks)
    }

    fn cost(&self, item_bytes: usize) -> Cost {
        let chunk = (self.length * item_bytes) as f64 / self.ranks as f64;
        Cost::message(chunk) * self.rounds() as f64
    }
}
