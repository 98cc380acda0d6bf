//! How a run tells its caller what is going on. The library itself prints nothing.

use ringfield_formats::{Metadata, Remark};
use ringfield_nbody::System;

/// Receives a run's news. Every rank's observer is called, but only rank 0's hears about files.
pub trait Observer: Send {
    /// Something for the user to know.
    fn remark(&mut self, _remark: Remark) {}

    /// Bodies have moved. It is called about ten times a second, or each step.
    fn progress(&mut self, _advance: Advance) {}

    /// A snapshot that `snapshot_every` asks for, in a run that has no folder to put it in.
    fn snapshot(&mut self, _system: &System, _metadata: &Metadata) {}

    /// This rank's linear solver has taken an iteration.
    fn iteration(&mut self, _iteration: Iteration) {}

    /// Whether the run should stop at a checkpoint. One rank's wish is enough. It is asked as often
    /// as there is progress or an iteration to report.
    fn wants_stop(&mut self) -> bool {
        false
    }
}

/// Where a gravity run stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advance {
    /// Of the whole run, from 0 to 1.
    pub share: f64,
    /// The steps taken.
    pub steps: u64,
    /// The bodies' time.
    pub time: f64,
}

/// Where a sweep over frequencies stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Iteration {
    /// The frequencies that are done.
    pub solved: usize,
    /// The frequencies in all.
    pub total: usize,
    /// The one being solved.
    pub hz: f64,
    /// The iterations that it has had.
    pub number: usize,
    /// Its relative residual.
    pub residual: f64,
}

/// An observer that ignores everything.
pub struct Silent;

impl Observer for Silent {}
