//! Taking a run from where it stands to its end, or to a checkpoint at which it stops.

use ringfield_comm::Result;
use ringfield_formats::Remark;
use ringfield_nbody::gravity::{Field, Want};
use ringfield_nbody::integrators::{Integrator, Method};
use ringfield_nbody::{Diagnostics, System};

use super::checkpoint::State;
use super::records::Records;
use super::timetable::Stop;
use super::{Case, Run, Summary};
use crate::usage::Stopwatch;
use crate::watch::{Look, Watch};
use crate::{Machine, Observer, Seconds};

/// A leapfrog run whose relative energy error ends above this gets a warning.
const DOUBTFUL_ENERGY_ERROR: f64 = 0.01;
/// The seconds between two looks at the clock, where steps are quicker than that.
const LOOK_EVERY: f64 = 0.1;

pub(super) struct Clocks {
    pub(super) stopwatch: Stopwatch,
    watch: Watch,
    /// Of the run's jobs before this one.
    earlier: Seconds,
}

impl Clocks {
    /// Collective.
    pub(super) fn start(machine: &Machine, case: &Case, can_resume: bool) -> Clocks {
        let watch = Watch::start(&machine.world, case.max_wall_time, can_resume);
        Clocks { stopwatch: Stopwatch::start(&machine.world), watch, earlier: Seconds::default() }
    }
}

pub(super) struct Job<'a> {
    pub(super) machine: &'a Machine,
    pub(super) integrator: Integrator<'a>,
    pub(super) state: State,
    pub(super) records: Option<Records>,
    pub(super) clocks: Clocks,
    pub(super) observer: &'a mut dyn Observer,
}

impl Job<'_> {
    /// A state that `is_new` gets a checkpoint before anything else is written.
    pub(super) fn carry_out(mut self, is_new: bool) -> Result<Run> {
        self.clocks.earlier = self.state.progress.seconds;
        if is_new {
            self.write_checkpoint()?;
        }
        if let Some(records) = &mut self.records {
            self.clocks.stopwatch.io(|| records.rewind(&self.state.progress))?;
        }
        self.follow_timetable()?;

        let Job { machine, integrator, state, records, mut clocks, observer } = self;
        let system = integrator.into_system();
        if let Some(records) = &records {
            clocks.stopwatch.io(|| records.write_final(&system, &state.plan.metadata))?;
        }
        let mut usage = clocks.stopwatch.usage(machine);
        usage.seconds = usage.seconds + clocks.earlier;
        let summary = Summary::new(&state, system.total(), usage);
        records.iter().try_for_each(|records| records.write_summary(&summary))?;
        let error = summary.relative_energy_error;
        if state.progress.integrator.method == Method::Leapfrog && error > DOUBTFUL_ENERGY_ERROR {
            observer.remark(Remark::Warning(format!(
                "the relative energy error is {error:.1e}, so the orbits are not to be trusted. Use a \
                 smaller --dt or a larger --softening"
            )));
        }
        let folder = records.map(|records| records.path);
        Ok(Run { system, diagnostics: state.progress.rows, summary, folder })
    }

    fn follow_timetable(&mut self) -> Result<()> {
        let (mut stretch, mut steps) = (1.0_f64, 1);
        let (timetable, first) = (self.state.plan.timetable.clone(), self.integrator.state().steps);
        let (mut done, total) = (first, timetable.end.steps_taken());
        self.observer.progress(done, total);
        for stop in timetable.stops(self.state.progress.reached) {
            let (moment, want) =
                (stop.moment, if stop.row { Want::Potential } else { Want::Acceleration });
            while done < moment.steps {
                let gap = self.look_at_the_clock(done > first)?;
                stretch = (steps as f64 * LOOK_EVERY / gap).clamp(1.0, 4.0 * stretch).min(1e9);
                steps = (stretch as u64).min(moment.steps - done);
                done += steps;
                let arrives = done == moment.steps && !moment.is_between_steps;
                self.integrator.advance(steps, if arrives { want } else { Want::Acceleration })?;
                self.observer.progress(done, total);
            }
            // The last checkpoint is of a whole step, without the outputs of the end. So a longer
            // run goes on from it as if there had been no end.
            if stop.is_end {
                self.write_checkpoint()?;
            } else if moment.is_between_steps {
                self.look_at_the_clock(done > first)?;
            }
            let Job { integrator, state, records, clocks, .. } = self;
            let mut log = |system: &System, field: &Field| {
                log(&stop, system, field, state, records.as_mut(), &mut clocks.stopwatch)
            };
            if moment.is_between_steps && !stop.is_end {
                integrator.preview(moment.time, want, log)??;
                continue;
            } else if moment.is_between_steps {
                integrator.step_to(moment.time, want)?;
                self.observer.progress(total, total);
            }
            integrator.relabel(moment.time);
            log(integrator.system(), integrator.field())?;
        }
        Ok(())
    }

    /// Gives the seconds since the last look.
    fn look_at_the_clock(&mut self, has_advanced: bool) -> Result<f64> {
        let (world, interval) = (&self.machine.world, self.state.plan.checkpoint_every);
        let Look { reason, is_checkpoint_due, gap } =
            self.clocks.watch.look(world, self.observer, has_advanced, interval);
        if is_checkpoint_due || reason.is_some() {
            self.write_checkpoint()?;
        }
        let Some(reason) = reason else { return Ok(gap) };
        let (done, total) =
            (self.integrator.state().steps, self.state.plan.timetable.end.steps_taken());
        let place = format!("at step {done} of {total}, time {:?}", self.integrator.system().time);
        let resume =
            self.records.as_ref().map(|own| format!("nbody resume {}", own.path.display()));
        Err(reason.into_error(&place, resume))
    }

    fn write_checkpoint(&mut self) -> Result<()> {
        let Clocks { stopwatch, watch, earlier } = &mut self.clocks;
        let Some(records) = &mut self.records else { return Ok(()) };
        self.state.progress.integrator = self.integrator.state();
        self.state.progress.seconds = stopwatch.usage(self.machine).seconds + *earlier;
        let write = || records.write_checkpoint(&self.state, self.integrator.system());
        watch.checkpoint(|| stopwatch.io(write))
    }
}

/// Measures and writes what is due at `stop`.
fn log(
    stop: &Stop,
    system: &System,
    field: &Field,
    State { plan, progress }: &mut State,
    records: Option<&mut Records>,
    stopwatch: &mut Stopwatch,
) -> Result<()> {
    let row = stop.row.then(|| Diagnostics::measure(system, field)).transpose()?;
    let snapshot = stop.snapshot.then_some(progress.snapshots);
    progress.rows.extend(row);
    progress.snapshots += u64::from(stop.snapshot);
    progress.reached = Some(stop.moment);
    let Some(records) = records else { return Ok(()) };
    stopwatch.io(|| {
        row.iter().try_for_each(|row| records.add_row(row, &progress.initial))?;
        snapshot.map_or(Ok(()), |number| records.add_snapshot(number, system, &plan.metadata))
    })
}
