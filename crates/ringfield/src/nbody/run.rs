//! Starting a run from its case.

use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::checkpoint::Film;
use ringfield_formats::{Input, Metadata, Remark, input_name};
use ringfield_nbody::adaptive::{Choice, Collisions, Event, Evolution, Rules};
use ringfield_nbody::gravity::{Field, Want};
use ringfield_nbody::integrators::Integrator;
use ringfield_nbody::{Breakdown, Diagnostics, Structure, System};

use super::camera::{self, Camera};
use super::checkpoint::{self, Plan, Progress, State, fingerprint};
use super::engine::{self, Engine};
use super::job::{Clocks, Job};
use super::logbook;
use super::multipoles::{advice, longest_step};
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
const DEFAULT_MAX_ENERGY_ERROR: f64 = 0.01;

/// A finished run.
pub struct Run {
    /// This rank's bodies at the end.
    pub system: System,
    /// The rows of `diagnostics.csv`.
    pub diagnostics: Vec<Diagnostics>,
    /// The rows of `structure.csv`.
    pub structures: Vec<Structure>,
    /// Those of `events.csv`.
    pub events: Vec<Event>,
    /// The units and names of the bodies at the end.
    pub metadata: Metadata,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The folder, if one was written.
    pub folder: Option<PathBuf>,
    pub(super) film: Film,
}

/// Runs the case's input, and writes its `output` or else the next free `runs/NAME-001`, where NAME
/// is the stem of `name`. A run that stops early gives an error of the kind `Stopped`. Collective.
pub fn run(
    machine: &Machine,
    case: &Case,
    name: &Path,
    observer: &mut dyn Observer,
) -> Result<Run> {
    start(machine, case, None, Some(Destination::named_after(name)), observer)
}

/// Runs `system`, which must have the case's [`layout`](Case::layout). Nothing is written unless the
/// case has an `output`. Collective.
pub fn evolve(
    machine: &Machine,
    case: &Case,
    system: System,
    observer: &mut dyn Observer,
) -> Result<Run> {
    evolve_from(machine, case, Some(Input::new(system, Metadata::default())), observer)
}

/// The same for `given` bodies with their units and names, or else for the case's own. Collective.
pub fn evolve_from(
    machine: &Machine,
    case: &Case,
    given: Option<Input>,
    observer: &mut dyn Observer,
) -> Result<Run> {
    start(machine, case, given, None, observer)
}

/// The bodies, and the files that they came from. Collective.
pub(super) fn given_or_read<'c>(
    machine: &Machine,
    case: &'c Case,
    given: Option<Input>,
    clocks: &mut Clocks,
    observer: &mut dyn Observer,
) -> Result<(Input, &'c [PathBuf])> {
    case.check_extent()?;
    let paths = if given.is_some() { &[] } else { &case.input[..] };
    Ok((clocks.stopwatch.io(|| setup::bodies(&machine.world, case, given, observer))?, paths))
}

fn start(
    machine: &Machine,
    case: &Case,
    given: Option<Input>,
    by_default: Option<Destination>,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let mut clocks = Clocks::start(machine, case, case.output.is_some() || by_default.is_some());
    case.validate()?;
    let (overwrites, continues) = (case.overwrite == Some(true), case.continues == Some(true));
    let destination = Destination::given(&case.output, overwrites, continues)?.or(by_default);
    let (input, paths) = given_or_read(machine, case, given, &mut clocks, observer)?;
    let world = &machine.world;
    machine.team.enter(|| {
        let opening = Opening::new(machine, case, input, paths, observer)?;
        if let Some(Destination::Given { path, existing: Existing::Continue }) = &destination
            && world
                .first_rank_where(world.is_root() && !checkpoint::present(path).is_empty())
                .is_some()
        {
            let Opening { plan, rules, system, .. } = opening;
            drop(system);
            return go_on(machine, case, path, Some((&plan, rules.as_ref())), clocks, observer);
        }
        opening.begin(destination, clocks, observer)?.carry_out(true, observer)
    })
}

/// A run that is planned, and has had no force worked out.
pub(super) struct Opening<'a, 'c> {
    machine: &'a Machine,
    case: &'c Case,
    paths: &'c [PathBuf],
    setup: Setup<'c>,
    system: System,
    plan: Plan,
    rules: Option<Rules>,
    choice: Option<Choice>,
}

impl<'a: 'c, 'c> Opening<'a, 'c> {
    /// Collective.
    pub(super) fn new(
        machine: &'a Machine,
        case: &'c Case,
        mut input: Input,
        paths: &'c [PathBuf],
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        let setup = Setup::new(machine, case, &mut input, paths, observer)?;
        let (system, settings) = (input.system, setup.settings);
        let adaptive =
            case.is_adaptive().then(|| case.rules(&system, &setup.metadata)).transpose()?;
        let (rules, choice) = adaptive.unzip();
        let can_collide = system.has_sizes()[1] && case.collisions != Some(Collisions::Ignore);
        if can_collide && rules.is_none() {
            let cause = format!(
                "its bodies have radii, and collisions need an adaptive integrator: leave out {}, or give --collisions ignore",
                case.what_fixes_steps()
            );
            return Err(Error::input(cause).at(input_name(paths)));
        } else if !can_collide && case.collisions.is_some_and(|kind| kind != Collisions::Ignore) {
            return Err(Error::input("--collisions needs a column radius, which it lacks")
                .at(input_name(paths)));
        }
        let timed = match case.takes_block_steps() {
            true => case.with_longest_step(longest_step(&machine.team, case, &setup, &system)?),
            false => case.clone(),
        };
        let plan = Plan {
            potentials: case.potentials.clone(),
            has_force: case.force.is_some(),
            bodies: system.total(),
            can_lose_bodies: can_collide || case.escape_radius.is_some(),
            max_energy_error: case.max_energy_error.unwrap_or(DEFAULT_MAX_ENERGY_ERROR),
            input: (!paths.is_empty()).then(|| input_name(paths)),
            fingerprint: fingerprint(&system),
            solver: settings.solver,
            precision: settings.precision,
            force_error: case.is_fmm().then_some(settings.force_error),
            softening: settings.softening,
            timetable: Timetable::new(
                &timed,
                setup.metadata.units,
                (system.time, system.total()),
                choice.as_ref(),
            )?,
            metadata: setup.metadata.clone(),
            checkpoint_every: case
                .checkpoint_every
                .map_or(DEFAULT_CHECKPOINT_EVERY, |time| time.seconds),
        };
        Ok(Opening { machine, case, paths, setup, system, plan, rules, choice })
    }

    /// Measures the bodies, and claims any folder. Collective.
    pub(super) fn begin(
        self,
        destination: Option<Destination>,
        mut clocks: Clocks,
        observer: &mut dyn Observer,
    ) -> Result<Job<'a>> {
        let Opening { machine, case, paths, setup, system, plan, rules, choice } = self;
        let (world, law) = (&machine.world, (setup.settings, &plan.potentials[..]));
        let film =
            (case.report != Some(false)).then(|| camera::cast(&system, &plan.metadata.names));
        let advice = advice(machine, &plan, &system);
        let mut first_rows = |system: &System, field: &Field| {
            let rows = logbook::measure(machine, &plan, system, field);
            let rows = rows.map_err(|breakdown| setup.bad_input(breakdown))?;
            setup.check_units((system, field), &rows.0, observer).map(|()| rows)
        };
        let ((initial, structure), mut engine) = if let Some(rules) = rules {
            let field = engine::field(&machine.team, law, &system, Want::Potential)?;
            Breakdown::check(&system, &field).map_err(|breakdown| setup.bad_input(breakdown))?;
            let rows = first_rows(&system, &field)?;
            let evolution = Evolution::new(&system, rules, &machine.team, machine.simd)
                .with_force(case.force.clone());
            (rows, Engine::Adaptive(Box::new(evolution)))
        } else {
            let gravity = engine::solver(&machine.team, law, &system)?;
            let integrator = Integrator::new(system, gravity, case.method(), plan.timetable.dt);
            let integrator = integrator.map_err(|breakdown| setup.bad_input(breakdown))?;
            (
                first_rows(integrator.system(), integrator.field())?,
                Engine::Fixed(Box::new(integrator)),
            )
        };

        // Only now is the input known to be good, and an earlier run worth replacing.
        let claim = |destination| world.on_root(|| Folder::claim(&destination, paths));
        let folder = clocks.stopwatch.io(|| destination.map(claim).transpose())?;
        let progress = Progress {
            integrator: engine.save(),
            reached: None,
            snapshots: 0,
            initial,
            initial_structure: structure,
            rows: Vec::new(),
            structures: Vec::new(),
            kernel: machine.simd.to_string(),
            ranks: world.size(),
            resumes: 0,
            seconds: Seconds::default(),
        };
        let (state, records) =
            (State { plan, progress }, folder.map(|own| Records::new(world, own)));
        let choice = choice.filter(|_| case.adaptive_method().is_none());
        let reason = choice
            .map(|choice| format!("\nauto chose {} because {}", choice.method, choice.reason));
        observer.remark(Remark::Note(describe(&state) + &reason.unwrap_or_default()));
        advice.into_iter().for_each(|note| observer.remark(Remark::Note(note)));
        let camera = film.map(|film| Camera::new(world, film, &state, &mut engine));
        Ok(Job { machine, engine, state, records, clocks, camera })
    }
}
