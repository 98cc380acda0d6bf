//! Taking a run from where it stands to its end, or to a checkpoint at which it stops.

use ringfield_comm::{Error, Result};
use ringfield_formats::share;
use ringfield_nbody::gravity::{Field, Want};
use ringfield_nbody::{Breakdown, Cause, Culprit, System};

use super::checkpoint::State;
use super::engine::{self, Engine};
use super::logbook::{self, Tally, check_energy};
use super::records::Records;
use super::timetable::Stop;
use super::{Case, Run, Summary};
use crate::usage::Stopwatch;
use crate::watch::{Look, Watch};
use crate::{Advance, Machine, Observer, Seconds};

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
    pub(super) engine: Engine<'a>,
    pub(super) state: State,
    pub(super) records: Option<Records>,
    pub(super) clocks: Clocks,
    pub(super) observer: &'a mut dyn Observer,
}

/// How many steps to take between two looks at the clock.
struct Stretch {
    /// Those before this job, the last stretch's, and what the next may have.
    first: u64,
    taken: u64,
    most: f64,
}

impl Job<'_> {
    /// A state that `is_new` gets a checkpoint before anything else is written.
    pub(super) fn carry_out(mut self, is_new: bool) -> Result<Run> {
        self.clocks.earlier = self.state.progress.seconds;
        if is_new {
            self.write_checkpoint()?;
        }
        if let Some(records) = &mut self.records {
            self.clocks.stopwatch.io(|| records.rewind(&self.state))?;
        }
        let (tally, last) = self.follow_timetable()?;

        let Job { machine, engine, state, records, clocks, .. } = self;
        let system = match engine {
            Engine::Fixed(integrator) => integrator.into_system(),
            Engine::Adaptive(_) => last.expect("an adaptive run makes each system that it shows"),
        };
        let mut usage = clocks.stopwatch.usage(machine);
        usage.seconds = usage.seconds + clocks.earlier;
        let summary = Summary::new(&state, (system.total(), tally), usage);
        records.iter().try_for_each(|records| records.write_summary(&summary))?;
        let (folder, progress) = (records.map(|records| records.path), state.progress);
        Ok(Run {
            system,
            diagnostics: progress.rows,
            structures: progress.structures,
            summary,
            folder,
        })
    }

    fn follow_timetable(&mut self) -> Result<(Tally, Option<System>)> {
        let timetable = self.state.plan.timetable.clone();
        let mut stretch = Stretch { first: self.engine.steps(), taken: 1, most: 1.0 };
        self.report();
        for mut stop in timetable.stops(self.state.progress.reached) {
            if !self.go_to(&stop, &mut stretch)? {
                stop = timetable.early_end(self.engine.time());
            }
            // The last checkpoint is of a whole step, without the outputs of the end. So a longer
            // run goes on from it as if there had been no end.
            if stop.is_end {
                self.write_checkpoint()?;
            } else if stop.moment.is_between_steps {
                self.look_at_the_clock(self.engine.steps() > stretch.first)?;
            }
            let Job { machine, engine, state, records, clocks, .. } = self;
            let (settings, potentials) =
                (state.plan.settings(machine.simd), state.plan.potentials.clone());
            let is_measured = stop.row && !state.progress.is_start(&stop);
            let field_of = |system: &System| {
                let mut field = Field::default();
                if !is_measured {
                    return field;
                }
                let solver = engine::solver(machine, (settings, &potentials), system);
                solver.expect("it served at the start").evaluate(
                    &system.bodies,
                    Want::Potential,
                    &mut field,
                );
                field
            };
            let seen = engine.observe(&stop, field_of, |sight| {
                logbook::log(
                    machine,
                    (&stop, sight),
                    state,
                    records.as_mut(),
                    &mut clocks.stopwatch,
                )
            });
            let (tally, system) = seen.map_err(|breakdown| self.fail(breakdown))?;
            let (tally, energy) = (tally?, check_energy(&self.state.plan, &self.state.progress));
            if stop.is_end {
                self.observer.progress(Advance {
                    share: 1.0,
                    steps: tally.steps,
                    time: stop.moment.time,
                });
                return energy.map(|()| (tally, system));
            } else if stop.row && energy.is_err() {
                self.write_checkpoint().and(energy)?;
            }
        }
        unreachable!("a timetable has an end")
    }

    /// Takes the whole steps before `stop`, unless the run's last step comes first.
    fn go_to(&mut self, stop: &Stop, stretch: &mut Stretch) -> Result<bool> {
        let (limit, mut has_arrived) =
            (self.state.plan.timetable.step_limit.unwrap_or(u64::MAX), self.engine.is_at(stop));
        while !has_arrived && self.engine.steps() < limit {
            let before = self.engine.steps();
            let gap = self.look_at_the_clock(before > stretch.first)?;
            stretch.most =
                (stretch.taken as f64 * LOOK_EVERY / gap).clamp(1.0, 4.0 * stretch.most).min(1e9);
            let advanced = self.engine.advance(stop, (stretch.most as u64).min(limit - before));
            has_arrived = advanced.map_err(|breakdown| self.fail(breakdown))?;
            stretch.taken = (self.engine.steps() - before).max(1);
            self.records
                .iter_mut()
                .try_for_each(|records| records.add_events(self.engine.events()))?;
            self.report();
        }
        Ok(has_arrived)
    }

    fn report(&mut self) {
        let (steps, time) = (self.engine.steps(), self.engine.time());
        self.observer.progress(Advance {
            share: self.state.plan.timetable.share_done(steps, time),
            steps,
            time,
        });
    }

    /// The error for a breakdown, with the bodies' names. After a collision it writes how things stood.
    fn fail(&mut self, breakdown: Breakdown) -> Error {
        let plan = &self.state.plan;
        if let (Some(records), Engine::Adaptive(evolution)) = (&mut self.records, &mut self.engine)
        {
            let mut written = records.add_events(&evolution.state().events);
            if matches!(breakdown.cause, Cause::Collision(_)) {
                let metadata = logbook::metadata_of(plan, Some(&evolution.state().indices));
                written = written.and_then(|()| records.write_final(&evolution.wreck(), &metadata));
            }
            if let Err(error) = written {
                return error;
            }
        }
        let named = |culprit: &Culprit| {
            let name = plan.metadata.names.get(culprit.index).filter(|name| !name.is_empty());
            name.map(|name| format!(". Body {} is {name}", culprit.id))
        };
        let names: String = share(
            &self.machine.world,
            Some(breakdown.cause.culprits().iter().filter_map(named).collect()),
        );
        Error::failure(format!("{breakdown}{names}"))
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
        let place = format!("at step {}, time {:?}", self.engine.steps(), self.engine.time());
        let resume =
            self.records.as_ref().map(|own| format!("nbody resume {}", own.path.display()));
        Err(reason.into_error(&place, resume))
    }

    fn write_checkpoint(&mut self) -> Result<()> {
        let Clocks { stopwatch, watch, earlier } = &mut self.clocks;
        let Some(records) = &mut self.records else { return Ok(()) };
        self.state.progress.integrator = self.engine.save();
        self.state.progress.seconds = stopwatch.usage(self.machine).seconds + *earlier;
        let write =
            || self.engine.with_bodies(|system| records.write_checkpoint(&self.state, system));
        watch.checkpoint(|| stopwatch.io(write))
    }
}
