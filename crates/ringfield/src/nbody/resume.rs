//! Going on with a run from its checkpoint, to its own end or a later one.

use std::path::Path;

use ringfield_comm::{Error, Result};
use ringfield_formats::Remark;
use ringfield_nbody::gravity::{self, Solver};
use ringfield_nbody::integrators::Integrator;

use super::checkpoint::{self, Plan, State};
use super::job::{Clocks, Job};
use super::records::{FINAL, Records};
use super::summary::describe;
use super::{Case, Run};
use crate::folder::{CHECKPOINT, Folder, SUMMARY, another_run};
use crate::{Machine, Observer};

/// Goes on with the run in `folder`, on any ranks and threads, to the bits of an unbroken run. The
/// case may give a new `until` or `steps`, `checkpoint_every` and `max_wall_time`. Collective.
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
    if *case != (Case { threads, device, quiet, ..changes }) {
        return Err(Error::input(
            "a resumed run keeps its settings, but for its end and its clocks",
        ));
    }
    machine.warn_if_overcommitted(observer);
    machine.team.enter(|| go_on(machine, case, folder, None, clocks, observer))
}

/// The first thing that makes the run which is `wanted` another than the one that is `stored`.
fn difference(stored: &State, wanted: &Plan, case: &Case) -> Option<String> {
    let settings = |plan: &Plan, method: String| {
        let [snapshots, rows] = plan.timetable.intervals().map(|every| match every {
            Some(every) => format!("{every:?}"),
            None => "its default".into(),
        });
        [
            ("--dt", format!("{:?}", plan.timetable.dt)),
            ("--integrator", method),
            ("--gravity", plan.solver.to_string()),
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
    let ours = settings(wanted, case.method().to_string());
    let theirs = settings(&stored.plan, stored.progress.integrator.method.to_string());
    let (theirs, ours) = theirs.into_iter().zip(ours).find(|(theirs, ours)| theirs != ours)?;
    Some(format!("{} {}, not {}", theirs.0, theirs.1, ours.1))
}

/// With a `wanted` plan, the run must be that one but for its end.
pub(super) fn go_on(
    machine: &Machine,
    case: &Case,
    path: &Path,
    wanted: Option<&Plan>,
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
    let (old_end, old_interval) = (plan.timetable.end, plan.checkpoint_every);
    if case.until.is_some() || case.steps.is_some() {
        plan.timetable.move_end(case, plan.metadata.units, system.total())?;
    }
    plan.checkpoint_every = case.checkpoint_every.map_or(old_interval, |time| time.seconds);
    let (end, done) = (plan.timetable.end, progress.integrator.steps);
    if end.steps < done || progress.reached.is_some_and(|reached| end.order(&reached).is_lt()) {
        return Err(Error::input(format!(
            "the run in {} is at step {done}, past time {:?}. --until and --steps count from its start",
            path.display(),
            end.time
        )));
    }
    let has_ended = || [SUMMARY, FINAL].iter().all(|name| path.join(name).exists());
    let is_finished = (end, done) == (old_end, end.steps)
        && world.first_rank_where(world.is_root() && has_ended()).is_some();
    let is_changed = (end, plan.checkpoint_every, source) != (old_end, old_interval, CHECKPOINT);

    let gravity = gravity::solver(&system, &machine.team, plan.settings(machine.simd))?;
    let integrator = Integrator::resume(system, gravity, progress.integrator)?;
    if is_finished {
        observer.remark(Remark::Note(format!("the run in {} has finished", path.display())));
        let job = Job { machine, integrator, state, records: None, clocks, observer };
        return job.carry_out(false).map(|run| Run { folder: Some(path.into()), ..run });
    }
    let kernel = std::mem::replace(&mut progress.kernel, machine.simd.to_string());
    let ranks = std::mem::replace(&mut progress.ranks, world.size());
    let changes = [
        (kernel != progress.kernel).then(|| format!("the {kernel} kernel")),
        (ranks != progress.ranks && plan.solver == Solver::Cyclic)
            .then(|| format!("cyclic gravity on a number of ranks, {ranks},")),
    ];
    for change in changes.into_iter().flatten() {
        let warning =
            format!("it ran with {change} that rounds otherwise, so its last bits will differ");
        observer.remark(Remark::Warning(warning));
    }
    progress.resumes += 1;
    let note = format!("resuming at step {done}, time {:?}", integrator.system().time);
    observer
        .remark(Remark::Note(format!("{}\n{note}", describe(&state, integrator.system().total()))));

    world.agree(folder.iter().try_for_each(|folder| {
        folder.remove(SUMMARY, |_| true)?;
        // A damaged checkpoint must not take the place of the good one before it.
        folder.remove(CHECKPOINT, |_| source != CHECKPOINT)
    }))?;
    let records = Some(Records::new(world, folder));
    Job { machine, integrator, state, records, clocks, observer }.carry_out(is_changed)
}
