//! A group of ranks, and the groups that are split from it.

use std::sync::Arc;

use crate::Operation;
use crate::channel::Channel;
use crate::traffic::{Meter, Traffic};
use crate::transport::{Mode, Transport};

/// A communicator: this rank's handle on a group of ranks. Clones refer to the same group.
///
/// Any thread may use it, but one at a time: a call that waits keeps other threads out of MPI.
#[derive(Clone)]
pub struct Comm {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) meter: Arc<Meter>,
    pub(crate) mode: Mode,
    rank: usize,
    size: usize,
}

impl Comm {
    /// A world of one rank, which needs no MPI.
    pub fn solo() -> Comm {
        Comm::new(Box::new(Channel::world(1).remove(0)), Arc::default())
    }

    pub(crate) fn new(transport: Box<dyn Transport>, meter: Arc<Meter>) -> Comm {
        Comm {
            rank: transport.rank(),
            size: transport.size(),
            transport: transport.into(),
            meter,
            mode: Mode::Whole,
        }
    }

    /// This rank's number, from 0.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether this is rank 0.
    #[inline]
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// The same communicator, but its non-blocking messages of up to 31 KiB go in pieces that MPI
    /// sends without a handshake. Within a node that saves a few microseconds. Each still counts as
    /// one message, and both its ends must be started on an eager communicator.
    pub fn eager(&self) -> Comm {
        Comm { mode: Mode::Eager, ..self.clone() }
    }

    /// The same ranks, with counters of their own.
    pub fn uncounted(&self) -> Comm {
        Comm { meter: Arc::default(), ..self.clone() }
    }

    /// Starts the clock behind [`Traffic::waiting`]. It is off at first, because reading it would
    /// add a fifth to a short message within a node.
    pub fn time_waits(&self) {
        self.meter.start_clock();
    }

    /// What this rank has sent so far, and how long it has waited.
    pub fn traffic(&self) -> Traffic {
        self.meter.read()
    }

    /// The communicator of the ranks that give the same `colour`, ordered by `key` and then by
    /// rank. Collective.
    pub fn split(&self, colour: usize, key: usize) -> Comm {
        let choices = self.all_gather_value([colour, key]);
        let mut members: Vec<usize> =
            (0..self.size).filter(|&rank| choices[rank][0] == colour).collect();
        members.sort_by_key(|&rank| choices[rank][1]);
        Comm::new(self.meter.time(|| self.transport.split(&members)), self.meter.clone())
    }

    /// The communicator of the ranks on this rank's node. Collective.
    pub fn split_by_node(&self) -> Comm {
        Comm::new(self.meter.time(|| self.transport.split_by_node()), self.meter.clone())
    }

    /// For each rank, the lowest rank on its node. Collective.
    pub fn node_leaders(&self) -> Vec<usize> {
        self.all_gather_value(self.split_by_node().broadcast_value(self.rank, 0))
    }

    /// This rank's share of `cores`, the ones that it may run on: a core that k ranks of the node
    /// may use counts as 1/k. Collective.
    ///
    /// If any rank's share is under one core, all ranks give up their core while they wait from
    /// then on. Otherwise each message would cost a time slice of the scheduler.
    pub fn claim_cores(&self, cores: &[usize]) -> f64 {
        const ROUNDING: f64 = 1e-9;
        let node = self.split_by_node();
        let highest = cores.iter().max().map_or(0, |&core| core as u64);
        let mut users = vec![0_u64; node.all_reduce_value(highest, Operation::Max) as usize + 1];
        cores.iter().for_each(|&core| users[core] = 1);
        node.all_reduce(&mut users, Operation::Sum);
        let share = cores.iter().map(|&core| 1.0 / users[core] as f64).sum::<f64>() + ROUNDING;
        self.transport.share_cores(self.first_rank_where(share < 1.0).is_some());
        share
    }
}
