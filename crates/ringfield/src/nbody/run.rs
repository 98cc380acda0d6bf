//! Starting a run from its case.

use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::{Input, Metadata, Remark, input_name};
use ringfield_nbody::integrators::Integrator;
use ringfield_nbody::{Diagnostics, System, gravity};

use super::checkpoint::{self, Plan, Progress, State, fingerprint};
use super::job::{Clocks, Job};
use super::records::Records;
use super::resume::go_on;
use super::setup::{self, Setup};
use super::summary::describe;
use super::timetable::Timetable;
use super::{Case, Summary};
use crate::folder::{Destination, Existing, Folder};
use crate::{Machine, Observer, Seconds};

/// In seconds.
const DEFAULT_CHECKPOINT_EVERY: f64 = 600.0;

/// A finished run.
pub struct Run {
    /// This rank's bodies at the end.
    pub system: System,
    /// The rows of `diagnostics.csv`.
    pub diagnostics: Vec<Diagnostics>,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The folder, if one was written.
    pub folder: Option<PathBuf>,
}

/// Runs the case's input, and writes its `output` or else the next free `runs/NAME-001`, where NAME
/// is the stem of `name`. A run that stops early gives an error of the kind `Stopped`. Collective.
pub fn run(
    machine: &Machine,
    case: &Case,
    name: &Path,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let mut clocks = Clocks::start(machine, case, true);
    case.validate()?;
    case.check_extent()?;
    let destination = given_destination(case)?.unwrap_or(Destination::named_after(name));
    let paths = setup::input_paths(case)?;
    let read = || setup::read(&machine.world, paths, case.layout(), observer);
    let input = clocks.stopwatch.io(read)?;
    machine.team.enter(|| start(machine, case, (input, paths), Some(destination), clocks, observer))
}

/// Runs `system`, which must have the case's [`layout`](Case::layout). Nothing is written unless the
/// case has an `output`. Collective.
pub fn evolve(
    machine: &Machine,
    case: &Case,
    system: System,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let clocks = Clocks::start(machine, case, case.output.is_some());
    case.validate()?;
    if system.partition.layout() != case.layout() {
        return Err(Error::input("the system is not shared out as the case's solver needs"));
    }
    let (metadata, destination) = (Metadata::default(), given_destination(case)?);
    let input = Input { system, metadata, has_mcluster_header: false, remarks: Vec::new() };
    machine.team.enter(|| start(machine, case, (input, &[]), destination, clocks, observer))
}

fn given_destination(case: &Case) -> Result<Option<Destination>> {
    Destination::given(&case.output, case.overwrite == Some(true), case.continues == Some(true))
}

fn start(
    machine: &Machine,
    case: &Case,
    (mut input, paths): (Input, &[PathBuf]),
    destination: Option<Destination>,
    mut clocks: Clocks,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let world = &machine.world;
    let setup = Setup::new(machine, case, &mut input, paths, observer)?;
    let (system, settings) = (input.system, setup.settings);
    let plan = Plan {
        input: (!paths.is_empty()).then(|| input_name(paths)),
        fingerprint: fingerprint(&system),
        solver: settings.solver,
        precision: settings.precision,
        softening: settings.softening,
        timetable: Timetable::new(case, setup.metadata.units, system.time, system.total())?,
        metadata: setup.metadata.clone(),
        checkpoint_every: case
            .checkpoint_every
            .map_or(DEFAULT_CHECKPOINT_EVERY, |time| time.seconds),
    };
    if let Some(Destination::Given { path, existing: Existing::Continue }) = &destination
        && world
            .first_rank_where(world.is_root() && !checkpoint::present(path).is_empty())
            .is_some()
    {
        drop(system);
        return go_on(machine, case, path, Some(&plan), clocks, observer);
    }

    let gravity = gravity::solver(&system, &machine.team, settings)?;
    let started = Integrator::new(system, gravity, case.method(), plan.timetable.dt);
    let started = started.and_then(|integrator| {
        Ok((Diagnostics::measure(integrator.system(), integrator.field())?, integrator))
    });
    let (initial, integrator) = started.map_err(|breakdown| setup.bad_input(breakdown))?;
    setup.check_units((integrator.system(), integrator.field()), &initial, observer)?;

    // Only now is the input known to be good, and an earlier run worth replacing.
    let claim = |destination| world.on_root(|| Folder::claim(&destination, paths));
    let folder = clocks.stopwatch.io(|| destination.map(claim).transpose())?;
    let progress = Progress {
        integrator: integrator.state(),
        reached: None,
        snapshots: 0,
        initial,
        rows: Vec::new(),
        kernel: machine.simd.to_string(),
        ranks: world.size(),
        resumes: 0,
        seconds: Seconds::default(),
    };
    let (state, records) = (State { plan, progress }, folder.map(|own| Records::new(world, own)));
    observer.remark(Remark::Note(describe(&state, integrator.system().total())));
    Job { machine, integrator, state, records, clocks, observer }.carry_out(true)
}
