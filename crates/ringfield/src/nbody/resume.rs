//! Going on with a run from its checkpoint, to its own end or a later one.

use std::path::Path;

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::checkpoint::Film;
use ringfield_formats::{Remark, share};
use ringfield_nbody::adaptive::Rules;
use ringfield_nbody::gravity::Solver;

use super::camera::Camera;
use super::checkpoint::{self, Plan, State};
use super::engine::Engine;
use super::job::{Clocks, Job};
use super::records::{FINAL, Records};
use super::summary::describe;
use super::{Case, Run};
use crate::folder::{CHECKPOINT, FILM, Folder, REPORT, SUMMARY, another_run};
use crate::{Machine, Observer};

/// Goes on with the run in `folder`, on any ranks and threads, to the bits of an unbroken run. The
/// case may give a new `until` or `steps`, `checkpoint_every`, `max_wall_time` and `max_energy_error`,
/// and must give the run's `force` again. Collective.
pub fn resume(
    machine: &Machine,
    folder: &Path,
    case: &Case,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let clocks = Clocks::start(machine, case, true);
    case.validate()?;
    let Case { until, steps, checkpoint_every, max_wall_time, threads, device, quiet, .. } = *case;
    let changes = Case { until, steps, checkpoint_every, max_wall_time, ..Case::default() };
    let (max_energy_error, report, force) =
        (case.max_energy_error, case.report, case.force.clone());
    if *case != (Case { threads, device, quiet, max_energy_error, report, force, ..changes }) {
        return Err(Error::input(
            "a resumed run keeps its settings, but for its end and its limits",
        ));
    }
    machine.warn_if_overcommitted(observer);
    machine.team.enter(|| go_on(machine, case, folder, None, clocks, observer))
}

/// The first thing that makes the run which is `wanted` another than the one that is `stored`.
fn difference(
    stored: &State,
    (wanted, rules): (&Plan, Option<&Rules>),
    case: &Case,
) -> Option<String> {
    let settings = |plan: &Plan,
                    rules: Option<&Rules>,
                    (method, tolerance): (String, Option<f64>)| {
        let or_none =
            |value: Option<f64>| value.map_or("none".into(), |value| format!("{value:?}"));
        let [snapshots, rows] = plan.timetable.intervals().map(|every| match every {
            Some(every) => format!("{every:?}"),
            None => "its default".into(),
        });
        [
            ("--integrator", method),
            // A default longest block step follows from it.
            ("--tolerance", or_none(tolerance)),
            (
                "--dt",
                or_none(rules.map_or(Some(plan.timetable.dt.abs()), |rules| rules.longest_step)),
            ),
            ("--escape-radius", or_none(rules.and_then(|rules| rules.escape_radius))),
            ("--collisions", rules.map(|rules| rules.collisions).unwrap_or_default().to_string()),
            (
                "--potential",
                format!("{:?}", Vec::from_iter(plan.potentials.iter().map(ToString::to_string))),
            ),
            ("--gravity", plan.solver.to_string()),
            ("--force-error", or_none(plan.force_error)),
            ("--precision", plan.precision.to_string()),
            ("--softening", format!("{:?}", plan.softening)),
            ("G", format!("{:?}", plan.metadata.effective_constant())),
            ("--snapshot-every", snapshots),
            ("--diagnostics-every", rows),
            ("a start at", format!("{:?}", plan.timetable.start)),
        ]
    };
    if stored.plan.fingerprint != wanted.fingerprint {
        return Some("other bodies".into());
    }
    let ours = settings(
        wanted,
        rules,
        rules.map_or((case.method().to_string(), case.method().tolerance()), |rules| {
            (rules.method.to_string(), Some(rules.tolerance))
        }),
    );
    let saved = &stored.progress.integrator;
    let theirs = settings(
        &stored.plan,
        saved.adaptive().map(|state| &state.rules),
        (saved.name(), saved.tolerance()),
    );
    let (theirs, ours) = theirs.into_iter().zip(ours).find(|(theirs, ours)| theirs != ours)?;
    Some(format!("{} {}, not {}", theirs.0, theirs.1, ours.1))
}

/// With a `wanted` plan, the run must be that one but for its end.
pub(super) fn go_on(
    machine: &Machine,
    case: &Case,
    path: &Path,
    wanted: Option<(&Plan, Option<&Rules>)>,
    mut clocks: Clocks,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let world = &machine.world;
    let folder = world.on_root(|| Folder::reopen(path))?;
    let (mut state, system, source) =
        clocks.stopwatch.io(|| checkpoint::load(world, path, observer))?;
    if let Some(difference) = wanted.and_then(|wanted| difference(&state, wanted, case)) {
        return Err(another_run(path, &difference));
    }
    let State { plan, progress } = &mut state;
    if plan.has_force != case.force.is_some() {
        let cause = if plan.has_force {
            "a program gave it a force of its own, and must give it again to go on"
        } else {
            "it began without a force of the program's own"
        };
        return Err(Error::input(cause).at(path.display()));
    }
    let changeable = |plan: &Plan| {
        (
            (plan.timetable.end, plan.timetable.step_limit),
            plan.checkpoint_every,
            plan.max_energy_error,
        )
    };
    let old @ (old_end, old_interval, _) = changeable(plan);
    plan.max_energy_error = case.max_energy_error.unwrap_or(plan.max_energy_error);
    if case.until.is_some() || case.steps.is_some() {
        plan.timetable.move_end(case, plan.metadata.units, plan.bodies)?;
    }
    plan.checkpoint_every = case.checkpoint_every.map_or(old_interval, |time| time.seconds);
    let (end, done) = (plan.timetable.end, progress.integrator.steps());
    let is_past = match progress.integrator.adaptive() {
        Some(state) => {
            plan.timetable.step_limit.is_some_and(|limit| limit < done)
                || (end.time - state.time()) * plan.timetable.dt < 0.0
        }
        None => end.steps < done,
    };
    if is_past || progress.reached.is_some_and(|reached| end.order(&reached).is_lt()) {
        return Err(Error::input(format!(
            "the run in {} is at step {done}, past that end. --until and --steps count from its start",
            path.display(),
        )));
    }
    let has_ended = || [SUMMARY, FINAL].iter().all(|name| path.join(name).exists());
    let is_finished = changeable(plan).0 == old_end
        && (plan.timetable.is_adaptive() || done == end.steps)
        && world.first_rank_where(world.is_root() && has_ended()).is_some();
    let is_changed = (changeable(plan), source) != (old, CHECKPOINT);

    let mut engine =
        Engine::resume(machine, plan, (system, progress.integrator.clone()), case.force.clone())?;
    if is_finished {
        observer.remark(Remark::Note(format!("the run in {} has finished", path.display())));
        let job = Job { machine, engine, state, records: None, clocks, camera: None };
        return job.carry_out(false, observer).map(|run| Run { folder: Some(path.into()), ..run });
    }
    let kernel = std::mem::replace(&mut progress.kernel, machine.simd.to_string());
    let ranks = std::mem::replace(&mut progress.ranks, world.size());
    let changes = [
        (kernel != progress.kernel).then(|| format!("the {kernel} kernel")),
        (ranks != progress.ranks && plan.solver == Solver::Cyclic && !plan.timetable.is_adaptive())
            .then(|| format!("cyclic gravity on a number of ranks, {ranks},")),
    ];
    for change in changes.into_iter().flatten() {
        let warning =
            format!("it ran with {change} that rounds otherwise, so its last bits will differ");
        observer.remark(Remark::Warning(warning));
    }
    progress.resumes += 1;
    let note = format!("resuming at step {done}, time {:?}", engine.time());
    observer.remark(Remark::Note(format!("{}\n{note}", describe(&state))));

    // Without its earlier shots, a report is better drawn from the snapshots.
    let film = (case.report != Some(false)).then(|| read_film(world, path)).flatten();
    world.agree(folder.iter().try_for_each(|folder| {
        [SUMMARY, REPORT].iter().try_for_each(|name| folder.remove(name, |_| true))?;
        folder.remove(FILM, |_| film.is_none())?;
        // A damaged checkpoint must not take the place of the good one before it.
        folder.remove(CHECKPOINT, |_| source != CHECKPOINT)
    }))?;
    let records = Some(Records::new(world, folder));
    let camera = film.map(|film| Camera::new(world, film, &state, &mut engine));
    let is_drawn_from_folder = camera.is_none() && case.report != Some(false);
    let run =
        Job { machine, engine, state, records, clocks, camera }.carry_out(is_changed, observer);
    if is_drawn_from_folder
        && world.is_root()
        && let Err(error) = crate::report(path, None)
    {
        observer.remark(Remark::Warning(format!("there is no report: {error}")));
    }
    run
}

/// The film in `folder`, if it is whole. Only rank 0 gets its coordinates. Collective.
fn read_film(world: &Comm, folder: &Path) -> Option<Film> {
    let own = world.is_root().then(|| Film::read(&folder.join(FILM)).ok());
    let outline = own
        .as_ref()
        .map(|own| own.as_ref().map(|film| Film { coordinates: Vec::new(), ..film.clone() }));
    let outline = share(world, outline);
    own.unwrap_or(outline)
}
