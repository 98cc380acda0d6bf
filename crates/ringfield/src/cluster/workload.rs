//! A job of either solver, to be predicted or timed.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Result};

use super::{Forecast, Profile};
use crate::{Machine, Observer, Usage, em, nbody};

/// A case, and what can stand in for the parts of it that are not known.
#[derive(Clone, Debug, PartialEq)]
pub enum Workload {
    /// A gravity run.
    Gravity {
        /// Its settings.
        case: nbody::Case,
        /// For a prediction, the number of bodies in place of the case's input.
        bodies: Option<usize>,
    },
    /// A Maxwell run.
    Maxwell {
        /// The model's file.
        model: PathBuf,
        /// Its settings.
        case: em::Case,
        /// For a prediction, the iterations at each frequency in place of an estimate.
        iterations: Option<f64>,
    },
}

impl Workload {
    /// Reads what the case names. Collective.
    pub(super) fn forecast<'a>(
        &self,
        world: &Comm,
        profile: &'a Profile,
        threads: usize,
        observer: &mut dyn Observer,
    ) -> Result<Box<dyn Forecast + 'a>> {
        Ok(match self {
            Workload::Gravity { case, bodies } => {
                Box::new(nbody::Outlook::new(world, profile, case, *bodies, threads, observer)?)
            }
            Workload::Maxwell { model, case, iterations } => {
                Box::new(em::Outlook::new(world, profile, case, model, *iterations, threads)?)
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
            Workload::Gravity { bodies: Some(_), .. } => {
                Err(Error::input("a run needs a file of bodies, which `nbody init` can make"))
            }
            Workload::Gravity { case, .. } => {
                let case = nbody::Case { output, overwrite: Some(true), ..case.clone() };
                Ok((nbody::run(machine, &case, folder, observer)?.summary.usage, self.clone()))
            }
            Workload::Maxwell { model, case, .. } => {
                let groups = case.groups.map(|groups| groups.min(machine.world.size()));
                let here = em::Case { output, overwrite: true, groups, ..case.clone() };
                let em::Summary { usage, frequencies, .. } =
                    em::run(machine, &here, model, observer)?.summary;
                let total: usize = frequencies.iter().map(|at| at.iterations).sum();
                let iterations = Some(total as f64 / frequencies.len().max(1) as f64);
                Ok((
                    usage,
                    Workload::Maxwell { model: model.clone(), case: case.clone(), iterations },
                ))
            }
        }
    }
}
