//! The ranks and threads that share a step. Each holds the whole state, and any one body's step is
//! the work of one thread. So the bits do not depend on how the bodies are shared.

use std::ops::Range;

use ringfield_comm::Comm;
use ringfield_compute::{Team, even_part};

/// In nanoseconds: the least work that is worth a message, and the least that is worth a thread.
const WORTH_RANKS: f64 = 6e3;
const WORTH_A_TASK: f64 = 4e3;
const MOST_TASKS_A_THREAD: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Crew<'a> {
    pub(super) comm: &'a Comm,
    pub(super) team: &'a Team,
}

/// How some work is cut into equal parts.
#[derive(Clone, Copy)]
pub(super) struct Shares {
    /// All of them, or 1 if each does the whole.
    pub(super) ranks: usize,
    pub(super) rank: usize,
    /// On this rank.
    pub(super) tasks: usize,
}

impl Crew<'_> {
    #[inline]
    pub(super) fn shares(&self, nanoseconds: f64) -> Shares {
        let is_shared = nanoseconds >= WORTH_RANKS;
        let (ranks, rank) = if is_shared { (self.comm.size(), self.comm.rank()) } else { (1, 0) };
        Shares { ranks, rank, tasks: self.tasks(nanoseconds / ranks as f64) }
    }

    /// The number of tasks for this rank's threads.
    #[inline]
    pub(super) fn tasks(&self, nanoseconds: f64) -> usize {
        match (self.team.threads(), (nanoseconds / WORTH_A_TASK) as usize) {
            (1, _) | (_, 0) => 1,
            (threads, tasks) if tasks < threads => tasks,
            (threads, tasks) => threads * (tasks / (8 * threads)).clamp(1, MOST_TASKS_A_THREAD),
        }
    }
}

impl Shares {
    /// A rank's part of `count` things, in whole `unit`s.
    pub(super) fn part(&self, rank: usize, count: usize, unit: usize) -> Range<usize> {
        let units = even_part(&(0..count.div_ceil(unit)), rank, self.ranks);
        count.min(units.start * unit)..count.min(units.end * unit)
    }
}
