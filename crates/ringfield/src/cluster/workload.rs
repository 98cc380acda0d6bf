//! A job of either solver, to be predicted or timed.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Result};
use ringfield_compute::Simd;

use super::predict::{check_counts, predict};
use super::{Forecast, Profile};
use crate::{Machine, Observer, Silent, Usage, em, nbody};

/// A case, and what can stand in for the parts of it that are not known.
#[derive(Clone, Debug, PartialEq)]
pub enum Workload {
    /// A gravity run.
    Gravity {
        /// Its settings.
        case: Box<nbody::Case>,
        /// For a prediction, the number of bodies in place of the case's input.
        bodies: Option<usize>,
    },
    /// A Maxwell run.
    Maxwell {
        /// The model's file.
        model: PathBuf,
        /// Its settings.
        case: em::Case,
        /// For a prediction, what takes the place of estimates.
        known: em::Known,
    },
}

impl Workload {
    /// Reads what the case names. Collective.
    pub(super) fn forecast(
        &self,
        world: &Comm,
        simd: Simd,
        threads: usize,
        observer: &mut dyn Observer,
    ) -> Result<Box<dyn Forecast>> {
        Ok(match self {
            Workload::Gravity { case, bodies } => {
                nbody::forecast(world, simd, (case, *bodies), threads, observer)?
            }
            Workload::Maxwell { model, case, known } => {
                Box::new(em::Outlook::new(world, simd, case, model, *known, threads)?)
            }
        })
    }

    /// Runs it into `folder`. Rank 0 also gets it back with what the run has shown. Collective.
    pub(super) fn run(
        &self,
        machine: &Machine,
        folder: &Path,
        observer: &mut dyn Observer,
    ) -> Result<(Usage, Workload)> {
        let output = Some(folder.to_owned());
        match self {
            Workload::Gravity { case, .. } => {
                let case =
                    nbody::Case { output, overwrite: Some(true), continues: None, ..*case.clone() };
                Ok((nbody::run(machine, &case, folder, observer)?.summary.usage, self.clone()))
            }
            Workload::Maxwell { model, case, .. } => {
                let groups = case.groups.map(|groups| groups.min(machine.world.size()));
                let here = em::Case { output, overwrite: true, groups, ..case.clone() };
                let em::Summary { usage, frequencies, .. } =
                    em::run(machine, &here, model, observer)?.summary;
                let total: usize = frequencies.iter().map(|at| at.iterations).sum();
                let solves = frequencies.iter().filter(|at| at.error_estimate.is_none()).count();
                let known = em::Known {
                    iterations: Some(total as f64 / solves.max(1) as f64),
                    solves: Some(solves),
                };
                Ok((usage, Workload::Maxwell { model: model.clone(), case: case.clone(), known }))
            }
        }
    }

    /// Refuses what could not be run on `counts`, or predicted from `profile`. Collective.
    pub fn check(&self, world: &Comm, counts: &[usize], profile: Option<&Profile>) -> Result<()> {
        check_counts(counts)?;
        match (self, profile) {
            (Workload::Gravity { bodies: Some(_), .. }, _) => {
                Err(Error::input("a run needs a file of bodies, which `nbody init` can make"))
            }
            (_, Some(profile)) => predict(world, profile, self, counts, 1, &mut Silent).map(drop),
            (_, None) => self.forecast(world, Simd::widest(), 1, &mut Silent).map(drop),
        }
    }
}
