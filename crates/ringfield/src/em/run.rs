//! Solving a model at each of its frequencies, on groups of slabs.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::Remark;
use ringfield_formats::oth::{self, ModelFile};
use ringfield_maxwell::results::{Requests, Results};
use ringfield_maxwell::{NotConverged, Problem, Survey};

use super::case::{self, Stop};
use super::check::{check_frequencies, doubts};
use super::placement::Placement;
use super::records::Records;
use super::summary::resonances;
use super::{Case, FrequencySummary, RunSettings, Summary};
use crate::folder::{Destination, Folder};
use crate::usage::Stopwatch;
use crate::{Iteration, Machine, Observer, post};

type Outcome = Result<Results, NotConverged>;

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
        let (placement, settings) = (
            Placement::new(world.size(), case.groups, stops.len(), &survey),
            case.settings(file, machine.simd),
        );
        check_frequencies(&stops, &survey)
            .and_then(|()| placement.check_memory(machine, &survey, settings.operator))
            .map_err(|error| error.at(path.display()))?;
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

        let group = placement.of(world.rank()).map(|(group, _)| group);
        let slabs = world.split(group.unwrap_or(placement.groups), 0);
        let problem = group.map(|_| Problem::new(&slabs, &machine.team, &file.model, settings));
        let mut sweep = Sweep {
            world,
            placement: &placement,
            problem: world.agree(problem.transpose())?,
            requests: &requests,
        };
        let mut results = Vec::new();
        let outcome =
            sweep.solve_all(&stops, (&mut records, &mut results), &mut self.stopwatch, observer);
        drop(sweep);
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
                solver: case.solver.unwrap_or_default().to_string(),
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

struct Sweep<'a> {
    world: &'a Comm,
    placement: &'a Placement,
    /// This rank's slab, unless it is idle.
    problem: Option<Problem<'a>>,
    requests: &'a Requests,
}

impl Sweep<'_> {
    /// In each round, every group solves one frequency. Neighbouring frequencies take about equally
    /// long, and rank 0 writes each round before the next, so a failure loses nothing before it.
    fn solve_all(
        &mut self,
        stops: &[Stop],
        (records, solved): (&mut Option<Records>, &mut Vec<Results>),
        stopwatch: &mut Stopwatch,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let groups = self.placement.groups;
        let group = self.placement.of(self.world.rank()).map(|(group, _)| group);
        for (round, batch) in stops.chunks(groups).enumerate() {
            let own = self.problem.as_mut().zip(group.and_then(|group| batch.get(group))).map(
                |(problem, &(hz, has_fields))| {
                    let (solved, total) = (round * groups, stops.len());
                    let progress = &mut |number, residual| {
                        observer.iteration(Iteration { solved, total, hz, number, residual })
                    };
                    problem
                        .solve(hz, progress)
                        .map(|solution| solution.results(has_fields.then_some(self.requests)))
                },
            );
            let outcomes = self.collect(own, batch.len());
            let kept = stopwatch
                .io(|| outcomes.into_iter().try_for_each(|outcome| keep(outcome, records, solved)));
            self.world.agree(kept)?;
        }
        Ok(())
    }

    /// Gives rank 0 the outcomes of the first `groups`, and the other ranks none.
    fn collect(&self, own: Option<Outcome>, groups: usize) -> Vec<Outcome> {
        let world = self.world;
        if !world.is_root() {
            if let (Some(outcome), Some((_, 0))) = (own, self.placement.of(world.rank())) {
                post::send(world, &outcome, 0);
            }
            return Vec::new();
        }
        let receive = |group| post::receive(world, self.placement.leader(group));
        own.into_iter().chain((1..groups).map(receive)).collect()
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
