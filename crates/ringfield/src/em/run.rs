//! Solving a model at each of its frequencies, on groups of slabs.

use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::Remark;
use ringfield_formats::oth::{self, ModelFile};
use ringfield_maxwell::results::Results;
use ringfield_maxwell::{Method, NotConverged, Problem, Survey};

use super::case;
use super::check::{check_frequencies, doubts};
use super::memory::Memory;
use super::placement::Placement;
use super::records::Records;
use super::summary::resonances;
use super::sweep::{Outcome, Sweep};
use super::{Case, FrequencySummary, RunSettings, Summary};
use crate::folder::{Destination, Folder};
use crate::usage::Stopwatch;
use crate::{Machine, Observer};

/// A finished run. Only rank 0 has the results, and the frequencies in the summary.
pub struct Run {
    /// The results by rising frequency. Far and near fields that went into a folder are left out.
    pub results: Vec<Results>,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The folder, if one was written.
    pub folder: Option<PathBuf>,
}

/// Runs the model in `path`, and writes the case's `output` or else the next free `runs/NAME-001`.
/// Collective.
pub fn run(
    machine: &Machine,
    case: &Case,
    path: &Path,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let mut stopwatch = Stopwatch::start(&machine.world);
    let file = stopwatch.io(|| oth::read(&machine.world, path))?;
    let destination =
        Destination::given(&case.output, case.overwrite).unwrap_or(Destination::named_after(path));
    Job { machine, case, file: &file, path, stopwatch }.carry_out(Some(destination), observer)
}

/// Runs a model that has been read or made already. Nothing is written unless the case has an
/// `output`. Collective.
pub fn solve(
    machine: &Machine,
    case: &Case,
    file: &ModelFile,
    observer: &mut dyn Observer,
) -> Result<Run> {
    ringfield_maxwell::validate(&file.model).map_err(|fault| Error::input(fault.cause))?;
    let job = Job {
        machine,
        case,
        file,
        path: Path::new("the model"),
        stopwatch: Stopwatch::start(&machine.world),
    };
    job.carry_out(Destination::given(&case.output, case.overwrite), observer)
}

struct Job<'a> {
    machine: &'a Machine,
    case: &'a Case,
    file: &'a ModelFile,
    path: &'a Path,
    stopwatch: Stopwatch,
}

impl Job<'_> {
    fn carry_out(
        mut self,
        destination: Option<Destination>,
        observer: &mut dyn Observer,
    ) -> Result<Run> {
        let Job { machine, case, file, path, .. } = self;
        let world = &machine.world;
        case.validate(world.size())?;
        let (survey, stops, requests) =
            (Survey::new(&file.model), case.stops(file), case::requests(file));
        let (memory, mut settings) = (Memory::new(world), case.settings(file, machine.simd));
        let placement =
            Placement::new(world.size(), case.groups, case.work(file, &survey), memory.a_rank);
        let own = placement.of(world.rank());
        let grid = own.map_or(0.0, |(group, slab)| {
            survey.memory(slab, placement.slabs(group), machine.team.threads(), settings.operator)
        });
        let spare =
            check_frequencies(&stops, &survey).and_then(|()| memory.admit(grid, survey.cells()));
        settings.memory = case.memory.unwrap_or(spare.map_err(|error| error.at(path.display()))?);
        machine.warn_if_overcommitted(observer);
        if world.is_root() {
            doubts(file, path, &survey, &stops, &placement)
                .into_iter()
                .for_each(|doubt| observer.remark(Remark::Warning(doubt)));
        }
        let folder = world.on_root(|| {
            destination.map(|destination| Folder::claim(&destination, Some(path))).transpose()
        })?;
        let mut records = folder.flatten().map(|folder| Records::new(folder, file, &requests));
        let ([x, y, z], unknowns) = (survey.cells(), survey.unknowns());
        observer.remark(Remark::Note(format!(
            "{x} × {y} × {z} cells, {unknowns} unknowns; frequencies: {}, groups: {}, slabs in each: {}",
            stops.len(),
            placement.groups,
            placement.slabs(0)
        )));

        let group = own.map(|(group, _)| group);
        let slabs = world.split(group.unwrap_or(placement.groups), 0);
        let problem = group.map(|_| Problem::new(&slabs, &machine.team, &file.model, settings));
        let own = group.zip(world.agree(problem.transpose())?);
        let sweep = Sweep { world, placement: &placement, own, stops: &stops, requests: &requests };
        let mut results = Vec::new();
        let outcome = sweep.solve_all(observer, |outcome, observer| {
            tell_of_fallback(&outcome, &results, observer);
            self.stopwatch.io(|| keep(outcome, &mut records, &mut results))
        });
        let written = self
            .stopwatch
            .io(|| records.iter().try_for_each(|records| records.write_touchstone(&results)));
        outcome.map_err(|error| error.at(path.display()))?;
        world.agree(written)?;

        let frequencies: Vec<_> = results.iter().map(FrequencySummary::from).collect();
        let s11: Vec<_> =
            frequencies.iter().filter_map(|at| Some((at.hz, *at.s_db.first()?))).collect();

        let summary = Summary {
            usage: self.stopwatch.usage(machine),
            kernel: machine.simd.to_string(),
            title: file.title.clone(),
            cells: survey.cells(),
            unknowns,
            settings: RunSettings {
                model: path.display().to_string(),
                solver: settings.solver.to_string(),
                full: case.full,
                memory: settings.memory,
                operator: settings.operator.to_string(),
                tolerance: settings.tolerance,
                max_iterations: settings.max_iterations,
                groups: placement.groups,
                slabs: placement.slabs(0),
            },
            frequencies,
            resonances: (s11.len() > 1 && !file.model.feeds().is_empty()).then(|| resonances(&s11)),
        };
        world
            .agree(records.iter().try_for_each(|records| records.folder.write_summary(&summary)))?;
        Ok(Run { results, summary, folder: records.map(|records| records.folder.path) })
    }
}

/// Says why BiCGSTAB was used, the first time that it is.
fn tell_of_fallback(outcome: &Outcome, earlier: &[Results], observer: &mut dyn Observer) {
    let (hz, convergence) = match outcome {
        Ok(Results { hz, convergence, .. }) | Err(NotConverged { hz, convergence }) => {
            (hz, convergence)
        }
    };
    if let Method::Fallback { reason } = &convergence.method
        && !earlier
            .iter()
            .any(|results| matches!(results.convergence.method, Method::Fallback { .. }))
    {
        let text =
            format!("BiCGSTAB was used in place of the fast solver, first at {hz:e} Hz: {reason}");
        observer.remark(Remark::Warning(text));
    }
}

fn keep(outcome: Outcome, records: &mut Option<Records>, solved: &mut Vec<Results>) -> Result<()> {
    match (outcome, records) {
        (Ok(results), None) => solved.push(results),
        (Ok(results), Some(records)) => {
            records.add(&results)?;
            solved.push(Results { far: Vec::new(), near: Vec::new(), ..results });
        }
        (Err(failure), records) => {
            records.iter_mut().try_for_each(|records| {
                records.add_history(failure.hz, &failure.convergence.history)
            })?;
            return Err(Error::failure(format!(
                "{failure}. --max-iterations and --tolerance change these limits"
            )));
        }
    }
    Ok(())
}
