//! Picking the library's all-gather or our ring, by timing both.

use std::time::Instant;

use bytemuck::{Pod, zeroed_vec};

use crate::algorithms::ring_all_gather;
use crate::{Comm, Operation};

/// The first heat also makes the connections.
const HEATS: usize = 4;
/// For each rank. A longer message is bound by the bandwidth in just the same way.
const MOST_BYTES: usize = 1 << 18;

/// An all-gather that is done again and again, by whichever algorithm is faster on these ranks.
///
/// Both only copy, so the choice changes no bits. It counts as one message of the rank's own part
/// whichever wins, so it changes no [`Traffic`](crate::Traffic) either.
#[derive(Clone)]
pub struct FastestAllGather {
    comm: Comm,
    /// The ranks again, but with counters that nobody reads.
    uncounted: Comm,
    ring_wins: bool,
}

impl FastestAllGather {
    /// Races the two on about `bytes` from all ranks together. Collective.
    pub fn new(comm: &Comm, bytes: usize) -> FastestAllGather {
        let uncounted = comm.uncounted();
        let counts = vec![bytes.div_ceil(comm.size()).min(MOST_BYTES); comm.size()];
        let (mut data, mut least) = (zeroed_vec::<u8>(counts.iter().sum()), [f64::INFINITY; 2]);
        let rivals = [Comm::all_gather_in_place, ring_all_gather];
        comm.meter.time(|| {
            for _ in 0..if comm.size() > 1 { HEATS } else { 0 } {
                for (all_gather, least) in rivals.iter().zip(&mut least) {
                    uncounted.barrier();
                    let start = Instant::now();
                    all_gather(&uncounted, &mut data, &counts);
                    *least = start.elapsed().as_secs_f64().min(*least);
                }
            }
            uncounted.all_reduce(&mut least, Operation::Max);
        });
        FastestAllGather { comm: comm.clone(), uncounted, ring_wins: least[1] < least[0] }
    }

    /// The same as [`Comm::all_gather_in_place`]. Collective.
    pub fn run<T: Pod>(&self, data: &mut [T], counts: &[usize]) {
        if self.ring_wins {
            let own = counts[self.comm.rank()] * size_of::<T>();
            self.comm.collective(Some(own), |_| ring_all_gather(&self.uncounted, data, counts));
        } else {
            self.comm.all_gather_in_place(data, counts);
        }
    }
}
