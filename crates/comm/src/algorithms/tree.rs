//! Broadcast and reduce on a binomial tree, which doubles the ranks that it has reached each round.

use bytemuck::Pod;

use super::schedule::{Operator, Schedule, Step, Transfer, run, run_copies};
use crate::{Comm, Cost};

/// Copies the root's `data` into everyone's, in ⌈log₂ p⌉ (L + m/B). Best for short messages.
///
/// ```
/// let copies = ringfield_comm::in_process(5, |world| {
///     let mut data = [world.rank()];
///     ringfield_comm::algorithms::tree_broadcast(world, &mut data, 3);
///     data[0]
/// });
/// assert_eq!(copies, [3; 5]);
/// ```
pub fn tree_broadcast<T: Pod>(comm: &Comm, data: &mut [T], root: usize) {
    run_copies(comm, &TreeBroadcast::new(comm.size(), data.len(), root), data);
}

/// Combines everyone's `data` into the root's, in ⌈log₂ p⌉ (L + m/B). The others' stay unchanged.
pub fn tree_reduce<T: Pod>(comm: &Comm, data: &mut [T], operator: impl Operator<T>, root: usize) {
    let schedule = TreeReduce::new(comm.size(), data.len(), root);
    let receives = |round| schedule.step(comm.rank(), round).receive.is_some();
    let is_branch = comm.rank() != root && (0..schedule.rounds()).any(receives);
    let mut copy = is_branch.then(|| data.to_vec());
    run(comm, &schedule, copy.as_deref_mut().unwrap_or(data), operator, |_, _| {});
}

/// In round r, each of the 2ʳ ranks from the root on sends to the rank 2ʳ above it.
#[derive(Clone, Copy, Debug)]
pub struct TreeBroadcast {
    ranks: usize,
    length: usize,
    root: usize,
}

impl TreeBroadcast {
    /// For `length` items.
    pub fn new(ranks: usize, length: usize, root: usize) -> TreeBroadcast {
        assert!(root < ranks, "there is no rank {root} among {ranks}");
        TreeBroadcast { ranks, length, root }
    }
}

impl Schedule for TreeBroadcast {
    fn ranks(&self) -> usize {
        self.ranks
    }

    fn rounds(&self) -> usize {
        self.ranks.next_power_of_two().ilog2() as usize
    }

    fn step(&self, rank: usize, round: usize) -> Step {
        let TreeBroadcast { ranks, length, root } = *self;
        let (place, reach) = ((rank + ranks - root) % ranks, 1 << round);
        let with = |place| Transfer { peer: (place + root) % ranks, chunk: 0, items: 0..length };
        Step {
            send: (place < reach && place + reach < ranks).then(|| with(place + reach)),
            receive: (reach..2 * reach).contains(&place).then(|| with(place - reach)),
            combines: false,
        }
    }

    fn cost(&self, item_bytes: usize) -> Cost {
        Cost::message((self.length * item_bytes) as f64) * self.rounds() as f64
    }
}

/// A [`TreeBroadcast`] run backwards.
#[derive(Clone, Copy, Debug)]
pub struct TreeReduce(TreeBroadcast);

impl TreeReduce {
    /// For `length` items.
    pub fn new(ranks: usize, length: usize, root: usize) -> TreeReduce {
        TreeReduce(TreeBroadcast::new(ranks, length, root))
    }
}

impl Schedule for TreeReduce {
    fn ranks(&self) -> usize {
        self.0.ranks()
    }

    fn rounds(&self) -> usize {
        self.0.rounds()
    }

    fn step(&self, rank: usize, round: usize) -> Step {
        let Step { send, receive, .. } = self.0.step(rank, self.rounds() - 1 - round);
        Step { send: receive, receive: send, combines: true }
    }

    fn cost(&self, item_bytes: usize) -> Cost {
        self.0.cost(item_bytes)
    }
}
