//! Starting or resuming a Maxwell run.

use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::oth::{self, ModelFile};
use ringfield_formats::share;
use ringfield_maxwell::results::Results;

use super::job::Job;
use super::journal::{self, Source, Task};
use super::{Case, Summary};
use crate::folder::{Destination, Existing};
use crate::usage::Stopwatch;
use crate::watch::Watch;
use crate::{Machine, Observer};

/// What messages call a model that came from no file.
pub const MADE: &str = "the model";

/// A finished run. Only rank 0 has the results, and the frequencies in the summary.
pub struct Run {
    /// The results by rising frequency. Far and near fields that went into a folder are left out.
    pub results: Vec<Results>,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The folder, if one was written.
    pub folder: Option<PathBuf>,
    /// What was solved.
    pub file: ModelFile,
}

/// Runs the model in `path`, and writes the case's `output` or else the next free `runs/NAME-001`.
/// A run that stops early gives an error of the kind `Stopped`. Collective.
pub fn run(
    machine: &Machine,
    case: &Case,
    path: &Path,
    observer: &mut dyn Observer,
) -> Result<Run> {
    from_file(machine, case, path, Some(Destination::named_after(path)), observer)
}

/// The same, but nothing is written unless the case has an `output`. Collective.
pub fn solve_file(
    machine: &Machine,
    case: &Case,
    path: &Path,
    observer: &mut dyn Observer,
) -> Result<Run> {
    from_file(machine, case, path, None, observer)
}

fn from_file(
    machine: &Machine,
    case: &Case,
    path: &Path,
    by_default: Option<Destination>,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let destination = given_destination(case)?.or(by_default);
    let (mut stopwatch, watch) = clocks(machine, case, destination.is_some());
    let text = stopwatch.io(|| oth::read_text(&machine.world, path))?;
    let file = &stopwatch.io(|| oth::parse_as(&text, path))?;
    let task = Task::new(path, Source::Text(text), case);
    Job { machine, case, file, task, stopwatch, watch }.carry_out(destination, observer)
}

/// Runs a model that has been read or made already. Nothing is written unless the case has an
/// `output`. Collective.
pub fn solve(
    machine: &Machine,
    case: &Case,
    file: &ModelFile,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let (stopwatch, watch) = clocks(machine, case, case.output.is_some());
    file.validate(MADE.as_ref())?;
    let (destination, task) = (
        given_destination(case)?,
        Task::new(MADE.as_ref(), Source::Made(file.clone().into()), case),
    );
    Job { machine, case, file, task, stopwatch, watch }.carry_out(destination, observer)
}

/// Solves the frequencies that the run in `folder` lacks, on any ranks. They take the settings that
/// `case` gives, and otherwise the run's. The model's file is not needed. Collective.
pub fn resume(
    machine: &Machine,
    folder: &Path,
    case: &Case,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let (world, (mut stopwatch, watch)) = (&machine.world, clocks(machine, case, true));
    if !case.frequencies.is_empty() || case.output.is_some() || case.overwrite {
        return Err(Error::input("a resumed run keeps its frequencies and its folder"));
    }
    let task = stopwatch.io(|| world.on_root(|| journal::open(folder).map(|(task, _)| task)))?;
    let task: Task = share(world, task);
    let (case, file) = (&task.fill_in(case), &task.file()?);
    let destination = Destination::Given { path: folder.into(), existing: Existing::Continue };
    Job { machine, case, file, task, stopwatch, watch }.carry_out(Some(destination), observer)
}

fn clocks(machine: &Machine, case: &Case, can_resume: bool) -> (Stopwatch, Watch) {
    let watch = Watch::start(&machine.world, case.max_wall_time, can_resume);
    (Stopwatch::start(&machine.world), watch)
}

fn given_destination(case: &Case) -> Result<Option<Destination>> {
    Destination::given(&case.output, case.overwrite, case.continues)
}
