//! Broadcast along a chain of ranks, in segments, so that all links are busy at once.

use bytemuck::Pod;

use super::schedule::{Schedule, Step, Transfer, run_copies};
use crate::{Comm, Cost, Link};

/// Copies the root's `data` into everyone's, `segment` items at a time. With k segments it takes
/// (p + k − 2) (L + m/kB), which for long messages nears m/B on any number of ranks.
pub fn pipelined_broadcast<T: Pod>(comm: &Comm, data: &mut [T], root: usize, segment: usize) {
    run_copies(comm, &PipelinedBroadcast::new(comm.size(), data.len(), root, segment), data);
}

/// In round r, the rank q places after the root passes segment r − q on, and receives the next.
#[derive(Clone, Copy, Debug)]
pub struct PipelinedBroadcast {
    ranks: usize,
    length: usize,
    root: usize,
    segment: usize,
}

impl PipelinedBroadcast {
    /// For `length` items, in segments of `segment`. The last may be shorter.
    pub fn new(ranks: usize, length: usize, root: usize, segment: usize) -> PipelinedBroadcast {
        assert!(root < ranks, "there is no rank {root} among {ranks}");
        assert!(segment > 0, "a segment must hold at least one item");
        PipelinedBroadcast { ranks, length, root, segment: segment.min(length.max(1)) }
    }

    /// The items in the segment that makes the cost least, which has √(m L B / (p − 2)) bytes.
    pub fn best_segment(ranks: usize, length: usize, item_bytes: usize, link: Link) -> usize {
        let square = length as f64 * link.latency * link.bandwidth / item_bytes as f64;
        match ranks {
            ..=2 => length.max(1),
            _ => ((square / (ranks - 2) as f64).sqrt() as usize).clamp(1, length.max(1)),
        }
    }

    /// k.
    pub fn segments(&self) -> usize {
        self.length.div_ceil(self.segment).max(1)
    }
}

impl Schedule for PipelinedBroadcast {
    fn ranks(&self) -> usize {
        self.ranks
    }

    fn rounds(&self) -> usize {
        if self.ranks == 1 { 0 } else { self.ranks + self.segments() - 2 }
    }

    fn step(&self, rank: usize, round: usize) -> Step {
        let PipelinedBroadcast { ranks, length, root, segment } = *self;
        let place = (rank + ranks - root) % ranks;
        let transfer = |sender: usize, peer: usize| {
            let chunk = round.checked_sub(sender).filter(|&chunk| chunk < self.segments())?;
            let items = chunk * segment..length.min((chunk + 1) * segment);
            Some(Transfer { peer: (peer + root) % ranks, chunk, items })
        };
        Step {
            send: transfer(place, place + 1).filter(|_| place + 1 < ranks),
            receive: place.checked_sub(1).and_then(|before| transfer(before, before)),
            combines: false,
        }
    }

    fn cost(&self, item_bytes: usize) -> Cost {
        let segment = (self.length * item_bytes) as f64 / self.segments() as f64;
        Cost::message(segment) * self.rounds() as f64
    }
}
