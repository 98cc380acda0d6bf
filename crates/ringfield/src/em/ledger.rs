//! Rank 0's account of a sweep: the frequencies that are done, in order, and those ahead of their turn.

use ringfield_comm::{Error, Result};
use ringfield_formats::Remark;
use ringfield_maxwell::results::Results;
use ringfield_maxwell::{Method, NotConverged};

use super::records::Records;
use super::sweep::Outcome;
use crate::Observer;

pub(super) struct Ledger<'a> {
    pub(super) records: Option<Records<'a>>,
    /// By rising frequency, with no gaps.
    pub(super) done: Vec<Results>,
    pub(super) ahead: Vec<Results>,
    /// All frequencies of the run.
    pub(super) order: Vec<f64>,
}

impl Ledger<'_> {
    /// Takes a frequency's outcome. A failure comes back as the job's error.
    pub(super) fn keep(&mut self, outcome: Outcome, observer: &mut dyn Observer) -> Result<()> {
        self.tell_of_fallback(&outcome, observer);
        match outcome {
            Ok(results) => {
                if self.order.get(self.done.len()) != Some(&results.hz) {
                    self.records.iter_mut().try_for_each(|records| records.hold(&results))?;
                }
                self.ahead.push(results);
                self.catch_up()
            }
            Err(NotConverged { was_stopped: true, .. }) => Err(Error::stopped("")),
            Err(failure) => {
                if let Some(records) = &mut self.records {
                    records.add_history(failure.hz, &failure.convergence.history)?;
                }
                Err(Error::failure(format!(
                    "{failure}. --max-iterations and --tolerance change these limits"
                )))
            }
        }
    }

    /// Takes a frequency that was saved from a sweep which has ended early.
    pub(super) fn save(&mut self, results: Results) -> Result<()> {
        self.records.iter_mut().try_for_each(|records| records.hold(&results))?;
        self.ahead.push(results);
        Ok(())
    }

    /// Writes the frequencies whose turn has come.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        while let Some(next) = self.order.get(self.done.len())
            && let Some(place) = self.ahead.iter().rposition(|results| results.hz == *next)
        {
            let results = self.ahead.swap_remove(place);
            self.done.push(match &mut self.records {
                Some(records) => records.add(results)?,
                None => results,
            });
        }
        Ok(())
    }

    /// Says why BiCGSTAB was used, the first time that it is.
    fn tell_of_fallback(&self, outcome: &Outcome, observer: &mut dyn Observer) {
        let (Ok(Results { hz, convergence, .. }) | Err(NotConverged { hz, convergence, .. })) =
            outcome;
        let fell_back =
            |results: &Results| matches!(results.convergence.method, Method::Fallback { .. });
        if let Method::Fallback { reason } = &convergence.method
            && !self.done.iter().any(fell_back)
        {
            let text = format!(
                "BiCGSTAB was used in place of the fast solver, first at {hz:e} Hz: {reason}"
            );
            observer.remark(Remark::Warning(text));
        }
    }
}
