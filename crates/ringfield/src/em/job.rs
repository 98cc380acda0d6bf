//! Solving a model at each frequency that its run lacks, on groups of slabs.

use std::path::{Path, PathBuf};

use ringfield_comm::{ErrorKind, Result};
use ringfield_formats::oth::ModelFile;
use ringfield_formats::{Remark, share};
use ringfield_maxwell::results::Requests;
use ringfield_maxwell::{Problem, Settings, Survey};

use super::case::{self, Stop};
use super::check::{check_frequencies, doubts};
use super::journal::Task;
use super::ledger::Ledger;
use super::memory::Memory;
use super::placement::{Placement, Work};
use super::records::{Past, Records};
use super::summary::resonances;
use super::sweep::{Lookout, Sweep};
use super::{Case, FrequencySummary, History, Run, RunSettings, Summary};
use crate::folder::{CHECKPOINT, Destination, Existing, Folder, SUMMARY};
use crate::stored::ended_by;
use crate::usage::Stopwatch;
use crate::watch::{Reason, Watch};
use crate::{Machine, Observer, Silent, Usage};

pub(super) struct Job<'a> {
    pub(super) machine: &'a Machine,
    pub(super) case: &'a Case,
    pub(super) file: &'a ModelFile,
    pub(super) task: Task,
    pub(super) stopwatch: Stopwatch,
    pub(super) watch: Watch,
}

impl Job<'_> {
    pub(super) fn carry_out(
        mut self,
        destination: Option<Destination>,
        observer: &mut dyn Observer,
    ) -> Result<Run> {
        let Job { machine, case, file, .. } = self;
        let (world, path) = (&machine.world, PathBuf::from(&self.task.name));
        case.validate(world.size())?;
        let (survey, all_stops, requests) =
            (Survey::new(&file.model), case.stops(file), case::requests(file));
        check_frequencies(&all_stops, &survey).map_err(|error| error.at(path.display()))?;
        let earlier =
            self.stopwatch.io(|| world.on_root(|| reopen(&destination, &self.task, observer)))?;
        let (folder, past) =
            earlier.flatten().map_or((None, Past::default()), |(f, p)| (Some(f), p));
        let mut known: Vec<f64> = past.written.iter().chain(&past.held).map(|at| at.hz).collect();
        known.sort_by(f64::total_cmp);
        let (known, seconds_before): (Vec<f64>, _) = share(world, Some((known, past.seconds)));
        let is_new = |stop: &Stop| known.binary_search_by(|hz| hz.total_cmp(&stop.0)).is_err();
        let stops: Vec<Stop> = all_stops.iter().copied().filter(is_new).collect();

        let (placement, settings) =
            self.place(&survey, stops.len()).map_err(|e| e.at(path.display()))?;
        machine.warn_if_overcommitted(observer);
        if world.is_root() {
            let doubts = doubts(file, &path, &survey, &all_stops, &placement);
            doubts.into_iter().for_each(|doubt| observer.remark(Remark::Warning(doubt)));
        }
        // Only now is the model known to be good, and an earlier run worth replacing.
        let claim = |destination| Folder::claim(&destination, std::slice::from_ref(&path));
        let is_finished =
            stops.is_empty() && folder.as_ref().is_some_and(|own| own.path.join(SUMMARY).exists());
        let new = destination.filter(|_| world.is_root() && folder.is_none());
        let folder = world.agree(new.map(claim).transpose())?.or(folder);
        let folder_path = folder.as_ref().map(|folder| folder.path.clone());
        let open = |folder| Records::new(folder, (file, &requests), &self.task, &past);
        let records = world.agree(folder.filter(|_| !is_finished).map(open).transpose())?;
        let order = all_stops.iter().map(|stop| stop.0).collect();
        let mut ledger = Ledger { records, done: past.written, ahead: past.held, order };
        world.agree(ledger.catch_up())?;
        observer.remark(Remark::Note(describe(&survey, &placement, stops.len(), known.len())));

        let Job { task, mut stopwatch, watch, .. } = self;
        let lookout = (watch, &mut *observer as &mut dyn Observer);
        let sweep = (&stops[..], &requests, &placement);
        let (outcome, reason) =
            solve(machine, (file, settings), sweep, lookout, &mut ledger, &mut stopwatch)?;
        let Ledger { mut records, done: results, ahead, .. } = ledger;
        let seconds = stopwatch.usage(machine).seconds;
        let closed =
            stopwatch.io(|| records.iter_mut().try_for_each(|own| own.close(&results, seconds)));
        let folder =
            records.as_ref().map(|records| &records.folder).filter(|_| case.report != Some(false));
        let outcome = match (outcome, world.agree(closed)) {
            (Err(stop), Ok(())) if stop.kind() == ErrorKind::Stopped => {
                let place = format!(
                    "with {} of {} frequencies solved",
                    results.len() + ahead.len(),
                    all_stops.len()
                );
                let resume =
                    folder_path.as_ref().map(|path| format!("em resume {}", path.display()));
                world.agree(Err(reason.into_error(&place, resume)))
            }
            (Err(error), _) if error.kind() != ErrorKind::Stopped => Err(error.at(path.display())),
            (_, closed) => closed,
        };
        if let (Err(error), Some(folder)) = (&outcome, folder) {
            let page = History::open(&folder.path).map(|history| ended_by(history.page(), error));
            folder.write_report(page, &mut Silent);
        }
        outcome?;

        let usage = stopwatch.usage(machine);
        let frequencies: Vec<_> = results.iter().map(FrequencySummary::from).collect();
        let s11: Vec<_> =
            frequencies.iter().filter_map(|at| Some((at.hz, *at.s_db.first()?))).collect();
        let summary = Summary {
            usage: Usage { seconds: usage.seconds + seconds_before, ..usage },
            kernel: machine.simd.to_string(),
            title: file.title.clone(),
            cells: survey.cells(),
            unknowns: survey.unknowns(),
            settings: RunSettings {
                model: task.name,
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
        if let Some(folder) = folder {
            let history =
                History::open(&folder.path).map(|history| history.finished_with(&summary));
            folder.write_report(history.map(|history| history.page()), observer);
        }
        world
            .agree(records.iter().try_for_each(|records| records.folder.write_summary(&summary)))?;
        Ok(Run {
            results,
            summary,
            folder: folder_path,
            file: case::as_solved(file.clone(), &case.frequencies),
        })
    }

    /// Shares `frequencies` out, and refuses a grid that does not fit. Collective.
    fn place(&self, survey: &Survey, frequencies: usize) -> Result<(Placement, Settings)> {
        let Job { machine, case, file, .. } = *self;
        let world = &machine.world;
        let (memory, settings) = (Memory::new(world), case.settings(file, machine.simd));
        let work = Work { frequencies: frequencies.max(1), ..case.work(file, survey) };
        let placement = Placement::new(world.size(), case.groups, work, memory.a_rank);
        let grid =
            placement.of(world.rank()).filter(|_| frequencies > 0).map_or(0.0, |(group, slab)| {
                survey.memory(
                    slab,
                    placement.slabs(group),
                    machine.team.threads(),
                    settings.operator,
                )
            });
        let spare = memory.admit(grid, survey.cells())?;
        Ok((placement, Settings { memory: case.memory.unwrap_or(spare), ..settings }))
    }
}

/// The folder and the past of a run that is to go on, if there is one.
fn reopen(
    destination: &Option<Destination>,
    task: &Task,
    observer: &mut dyn Observer,
) -> Result<Option<(Folder, Past)>> {
    let path: &Path = match destination {
        Some(Destination::Given { path, existing: Existing::Continue })
            if path.join(CHECKPOINT).exists() =>
        {
            path
        }
        _ => return Ok(None),
    };
    let folder = Folder::reopen(path)?;
    let past = Past::read(&folder, task, observer)?;
    Ok(Some((folder, past)))
}

fn describe(survey: &Survey, placement: &Placement, new: usize, known: usize) -> String {
    let ([x, y, z], unknowns) = (survey.cells(), survey.unknowns());
    let before = if known > 0 { format!(" and {known} solved before") } else { String::new() };
    format!(
        "{x} × {y} × {z} cells, {unknowns} unknowns; frequencies: {new}{before}, groups: {}, slabs in each: {}",
        placement.groups,
        placement.slabs(0)
    )
}

/// The sweep's outcome, and why it stopped if it did. Collective.
fn solve(
    machine: &Machine,
    (file, settings): (&ModelFile, Settings),
    (stops, requests, placement): (&[Stop], &Requests, &Placement),
    (watch, observer): (Watch, &mut dyn Observer),
    ledger: &mut Ledger,
    stopwatch: &mut Stopwatch,
) -> Result<(Result<()>, Reason)> {
    let world = &machine.world;
    let group = placement.of(world.rank()).filter(|_| !stops.is_empty()).map(|(group, _)| group);
    let slabs = world.split(group.unwrap_or(placement.groups), 0);
    let problem = group.map(|_| Problem::new(&slabs, &machine.team, &file.model, settings));
    let own = group.zip(world.agree(problem.transpose())?);
    let lookout = Lookout { observer, watch, group: slabs.clone(), first_hz: None, reason: None };
    let mut sweep = Sweep { world, placement, own, stops, requests, lookout };
    let outcome = sweep.solve_all(ledger, stopwatch);
    let was_asked = world.first_rank_where(sweep.lookout.reason == Some(Reason::Request)).is_some();
    Ok((outcome, if was_asked { Reason::Request } else { Reason::WallTime }))
}
