//! Groups of slabs solving a list of frequencies, and rank 0 receiving their results in order.

use std::ops::{ControlFlow, Range};

use ringfield_comm::{Comm, Result};
use ringfield_maxwell::results::{Requests, Results};
use ringfield_maxwell::{NotConverged, Problem};

use super::case::Stop;
use super::ledger::Ledger;
use super::placement::Placement;
use crate::usage::Stopwatch;
use crate::watch::{Reason, Watch};
use crate::{Iteration, Observer, post};

pub(super) type Outcome = Result<Results, NotConverged>;

pub(super) struct Sweep<'a> {
    pub(super) world: &'a Comm,
    pub(super) placement: &'a Placement,
    /// This rank's group and slab, unless it is idle.
    pub(super) own: Option<(usize, Problem<'a>)>,
    pub(super) stops: &'a [Stop],
    pub(super) requests: &'a Requests,
    pub(super) lookout: Lookout<'a>,
}

/// Reports each iteration of a group, and stops the group when it is time.
pub(super) struct Lookout<'a> {
    pub(super) observer: &'a mut dyn Observer,
    pub(super) watch: Watch,
    pub(super) group: Comm,
    pub(super) first_hz: Option<f64>,
    pub(super) reason: Option<Reason>,
}

impl Lookout<'_> {
    fn see(&mut self, iteration: Iteration) -> ControlFlow<()> {
        self.observer.iteration(iteration);
        let has_advanced = *self.first_hz.get_or_insert(iteration.hz) != iteration.hz;
        self.reason =
            self.watch.look(&self.group, self.observer, has_advanced, f64::INFINITY).reason;
        if self.reason.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Sweep<'_> {
    /// Gives each outcome to rank 0's `ledger` as soon as it can. A sweep that ends early also gives
    /// it what the groups have solved further on.
    ///
    /// Groups that project find their bases first, all at once. Others take a frequency each in every
    /// round: neighbouring ones take about equally long. Collective.
    pub(super) fn solve_all(
        &mut self,
        ledger: &mut Ledger,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        let (placement, total) = (self.placement, self.stops.len());
        let group = self.own.as_ref().map(|own| own.0);
        let band = group.and_then(|group| placement.band(group));
        let mut covered = band.clone().map_or(Ok(usize::MAX), |band| self.project(band));
        let round = if placement.band(0).is_some() { 1 } else { placement.groups };
        for numbers in (0..total).step_by(round).map(|first| first..total.min(first + round)) {
            let own = numbers.clone().find(|&number| Some(placement.solver_of(number)) == group);
            let mut outcome = own.map(|number| {
                if let Some(band) =
                    band.clone().filter(|_| covered.as_ref().is_ok_and(|&end| number >= end))
                {
                    covered = self.project(number..band.end);
                }
                covered.clone().and_then(|_| self.solve(number))
            });
            let mut kept = Ok(());
            for number in numbers.clone() {
                let Some(outcome) = self.pass_to_root(placement.solver_of(number), &mut outcome)
                else {
                    continue;
                };
                kept = stopwatch.io(|| match (kept, outcome) {
                    (Ok(()), outcome) => ledger.keep(outcome, self.lookout.observer),
                    (Err(first), Ok(results)) => ledger.save(results).and(Err(first)),
                    (failed, Err(_)) => failed,
                });
            }
            if let Err(error) = self.world.agree(kept) {
                // An error in saving matters less than the one that ended the sweep.
                let _ = self.save_projected(numbers.start, ledger);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Gives rank 0 the `value` that the leader of `group` has.
    fn pass_to_root<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        group: usize,
        value: &mut Option<T>,
    ) -> Option<T> {
        match (self.world.rank(), self.placement.leader(group)) {
            (0, 0) => return value.take(),
            (0, leader) => return Some(post::receive(self.world, leader)),
            (rank, leader) if rank == leader => {
                value.iter().for_each(|v| post::send(self.world, v, 0))
            }
            _ => {}
        }
        None
    }

    /// Passes on all that the projections have, from the frequency `first` on.
    fn save_projected(&mut self, first: usize, ledger: &mut Ledger) -> Result<()> {
        let mut saved = Ok(());
        for number in (first..self.stops.len()).filter(|_| self.placement.band(0).is_some()) {
            let group = self.placement.solver_of(number);
            let is_own = self.own.as_ref().is_some_and(|own| own.0 == group);
            let mut own = is_own.then(|| self.projected(number));
            if let Some(results) = self.pass_to_root(group, &mut own).flatten() {
                saved = saved.and_then(|()| ledger.save(results));
            }
        }
        saved
    }

    /// Gives the number of the first frequency that needs another projection.
    fn project(&mut self, band: Range<usize>) -> Result<usize, NotConverged> {
        let (solved, total) = (band.start, self.stops.len());
        let frequencies: Vec<f64> = self.stops[band].iter().map(|stop| stop.0).collect();
        let progress = &mut |hz, number, residual| {
            self.lookout.see(Iteration { solved, total, hz, number, residual })
        };
        let (_, problem) = self.own.as_mut().expect("only a group has a band");
        Ok(solved + problem.sweep(&frequencies, progress)?.max(1))
    }

    fn projected(&mut self, number: usize) -> Option<Results> {
        let (hz, has_fields) = self.stops[number];
        let solution = self.own.as_mut()?.1.projected(hz, has_fields)?;
        Some(solution.results(has_fields.then_some(self.requests)))
    }

    fn solve(&mut self, solved: usize) -> Outcome {
        if let Some(results) = self.projected(solved) {
            return Ok(results);
        }
        let ((hz, has_fields), total) = (self.stops[solved], self.stops.len());
        let (_, problem) = self.own.as_mut().expect("only a group has frequencies");
        let progress = &mut |number, residual| {
            self.lookout.see(Iteration { solved, total, hz, number, residual })
        };
        Ok(problem.solve(hz, progress)?.results(has_fields.then_some(self.requests)))
    }
}
