//! Groups of slabs solving a list of frequencies, and rank 0 receiving their results in order.

use std::ops::Range;

use ringfield_comm::{Comm, Result};
use ringfield_maxwell::results::{Requests, Results};
use ringfield_maxwell::{NotConverged, Problem};

use super::case::Stop;
use super::placement::Placement;
use crate::{Iteration, Observer, post};

pub(super) type Outcome = Result<Results, NotConverged>;

pub(super) struct Sweep<'a> {
    pub(super) world: &'a Comm,
    pub(super) placement: &'a Placement,
    /// This rank's group and slab, unless it is idle.
    pub(super) own: Option<(usize, Problem<'a>)>,
    pub(super) stops: &'a [Stop],
    pub(super) requests: &'a Requests,
}

impl Sweep<'_> {
    /// Gives each outcome to `keep` on rank 0 as soon as it can, so a failure loses nothing before it.
    ///
    /// Groups that project find their bases first, all at once. Others take a frequency each in every
    /// round: neighbouring ones take about equally long. Collective.
    pub(super) fn solve_all(
        mut self,
        observer: &mut dyn Observer,
        mut keep: impl FnMut(Outcome, &mut dyn Observer) -> Result<()>,
    ) -> Result<()> {
        let (placement, total) = (self.placement, self.stops.len());
        let group = self.own.as_ref().map(|own| own.0);
        let band = group.and_then(|group| placement.band(group));
        let mut covered = band.clone().map_or(Ok(usize::MAX), |band| self.project(band, observer));
        let round = if placement.band(0).is_some() { 1 } else { placement.groups };
        for numbers in (0..total).step_by(round).map(|first| first..total.min(first + round)) {
            let own = numbers.clone().find(|&number| Some(placement.solver_of(number)) == group);
            let mut outcome = own.map(|number| {
                if let Some(band) =
                    band.clone().filter(|_| covered.as_ref().is_ok_and(|&end| number >= end))
                {
                    covered = self.project(number..band.end, observer);
                }
                covered.clone().and_then(|_| self.solve(number, observer))
            });
            let mut kept = Ok(());
            for leader in numbers.map(|number| placement.leader(placement.solver_of(number))) {
                match (self.world.rank(), leader) {
                    (0, 0) => {
                        kept = outcome.take().map_or(Ok(()), |outcome| keep(outcome, observer))
                    }
                    (0, _) => {
                        let outcome = post::receive(self.world, leader);
                        kept = kept.and_then(|()| keep(outcome, observer));
                    }
                    (rank, _) if rank == leader => {
                        outcome.iter().for_each(|outcome| post::send(self.world, outcome, 0))
                    }
                    _ => {}
                }
            }
            self.world.agree(kept)?;
        }
        Ok(())
    }

    /// Gives the number of the first frequency that needs another projection.
    fn project(
        &mut self,
        band: Range<usize>,
        observer: &mut dyn Observer,
    ) -> Result<usize, NotConverged> {
        let (solved, total) = (band.start, self.stops.len());
        let frequencies: Vec<f64> = self.stops[band].iter().map(|stop| stop.0).collect();
        let progress = &mut |hz, number, residual| {
            observer.iteration(Iteration { solved, total, hz, number, residual })
        };
        let (_, problem) = self.own.as_mut().expect("only a group has a band");
        Ok(solved + problem.sweep(&frequencies, progress)?.max(1))
    }

    fn solve(&mut self, solved: usize, observer: &mut dyn Observer) -> Outcome {
        let ((hz, has_fields), total) = (self.stops[solved], self.stops.len());
        let (_, problem) = self.own.as_mut().expect("only a group has frequencies");
        let requests = has_fields.then_some(self.requests);
        if let Some(solution) = problem.projected(hz, has_fields) {
            return Ok(solution.results(requests));
        }
        let progress = &mut |number, residual| {
            observer.iteration(Iteration { solved, total, hz, number, residual })
        };
        Ok(problem.solve(hz, progress)?.results(requests))
    }
}
