//! Taking a run from where it stands to its end, or to a checkpoint at which it stops.

use ringfield_comm::{Error, Result};
use ringfield_formats::{Metadata, share};
use ringfield_nbody::adaptive::Event;
use ringfield_nbody::{Breakdown, Cause, Culprit, System};
use serde_json::json;

use super::camera::Camera;
use super::checkpoint::State;
use super::engine::{Engine, Sight};
use super::logbook::{self, Tally, check_energy, metadata_of};
use super::records::Records;
use super::timetable::Stop;
use super::{Case, History, Run, RunSettings, Summary};
use crate::stored::ended_by;
use crate::usage::Stopwatch;
use crate::watch::{Look, Watch};
use crate::{Advance, Machine, Observer, Seconds, Silent};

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
    pub(super) camera: Option<Camera>,
}

/// How many steps to take between two looks at the clock.
pub(super) struct Stretch {
    /// Those before this job, the last stretch's, and what the next may have.
    first: u64,
    taken: u64,
    most: f64,
}

/// What a run has come to.
struct End {
    tally: Tally,
    /// An adaptive run's bodies.
    system: Option<System>,
    metadata: Metadata,
    events: Vec<Event>,
}

impl Job<'_> {
    /// A state that `is_new` gets a checkpoint before anything else is written.
    pub(super) fn carry_out(mut self, is_new: bool, observer: &mut dyn Observer) -> Result<Run> {
        self.clocks.earlier = self.state.progress.seconds;
        if is_new {
            self.write_checkpoint().and_then(|()| self.write_film())?;
        }
        if let Some(records) = &mut self.records {
            self.clocks.stopwatch.io(|| records.rewind(&self.state))?;
        }
        let end = self.follow_timetable(observer);
        let filmed = self.write_film();
        let end = end.and_then(|end| filmed.map(|()| end));
        let End { tally, system, metadata, events } =
            end.inspect_err(|error| self.draw_unfinished(error))?;

        let Job { machine, engine, state, records, clocks, camera } = self;
        let system = match engine {
            Engine::Fixed(integrator) => integrator.into_system(),
            Engine::Adaptive(_) => system.expect("an adaptive run makes each system that it shows"),
        };
        let mut usage = clocks.stopwatch.usage(machine);
        usage.seconds = usage.seconds + clocks.earlier;
        let is_filmed = camera.is_some();
        let run = Run {
            summary: Summary::new(&state, (system.total(), tally), usage),
            system,
            diagnostics: state.progress.rows,
            structures: state.progress.structures,
            events,
            metadata,
            folder: records.as_ref().map(|records| records.path.clone()),
            film: camera.map(|camera| camera.film).unwrap_or_default(),
        };
        let Some(records) = records else { return Ok(run) };
        if let Some(folder) = records.folder.as_ref().filter(|_| is_filmed) {
            folder.write_report(History::of(&run).page(), observer);
        }
        records.write_summary(&run.summary).map(|()| run)
    }

    /// The report of a run that has ended with `error`, which is trouble enough to tell of.
    fn draw_unfinished(&self, error: &Error) {
        let folder = self.records.as_ref().and_then(|records| records.folder.as_ref());
        let (Some(folder), Some(camera), progress) = (folder, &self.camera, &self.state.progress)
        else {
            return;
        };
        let summary = json!({ "settings": RunSettings::new(&self.state) });
        let rows = (&progress.rows[..], &progress.structures[..], self.engine.events());
        let page = History::so_far(summary, rows, camera.film.clone(), Some(&folder.path)).page();
        folder.write_report(page.map(|page| ended_by(page, error)), &mut Silent);
    }

    pub(super) fn first_stretch(&self) -> Stretch {
        Stretch { first: self.engine.steps(), taken: 1, most: 1.0 }
    }

    fn follow_timetable(&mut self, observer: &mut dyn Observer) -> Result<End> {
        let (timetable, mut stretch) = (self.state.plan.timetable.clone(), self.first_stretch());
        self.tell_progress(observer);
        for mut stop in timetable.stops(self.state.progress.reached) {
            if !self.go_to(&stop, &mut stretch, observer)? {
                stop = timetable.early_end(self.engine.time());
            }
            // The last checkpoint is of a whole step, without the outputs of the end. So a longer
            // run goes on from it as if there had been no end.
            if stop.is_end {
                self.write_checkpoint()?;
            } else if stop.moment.is_between_steps {
                self.look_at_the_clock(self.engine.steps() > stretch.first, observer)?;
            }
            let end = self.log(&stop, observer)?;
            let energy = check_energy(&self.state.plan, &self.state.progress);
            if let Some(end) = end {
                observer.progress(Advance {
                    share: 1.0,
                    steps: end.tally.steps,
                    time: stop.moment.time,
                });
                return energy.map(|()| end);
            } else if stop.row && energy.is_err() {
                self.write_checkpoint().and(energy)?;
            }
        }
        unreachable!("a timetable has an end")
    }

    /// Measures and writes what is due at `stop`.
    fn log(&mut self, stop: &Stop, observer: &mut dyn Observer) -> Result<Option<End>> {
        let Job { machine, engine, state: State { plan, progress }, records, clocks, camera } =
            self;
        let is_measured = stop.row && !progress.is_start(stop);
        let is_handed_over =
            stop.snapshot && records.is_none() && plan.timetable.intervals()[0].is_some();
        let seen = engine.observe(stop, machine, plan, is_measured, |sight| {
            let Sight { system, frame, .. } = sight;
            let indices = frame.map(|frame| &frame.indices[..]);
            if is_handed_over {
                observer.snapshot(system, &metadata_of(plan, indices));
            }
            if let Some(camera) = camera.as_mut().filter(|_| stop.is_end) {
                camera.finish(system, indices);
            }
            let tally = logbook::log(
                machine,
                (stop, sight),
                (plan, progress),
                records.as_mut(),
                &mut clocks.stopwatch,
            )?;
            let events = || frame.map_or(Vec::new(), |frame| frame.events.clone());
            Ok(stop.is_end.then(|| End {
                tally,
                system: None,
                metadata: metadata_of(plan, indices),
                events: events(),
            }))
        });
        let (end, system): (Result<_>, _) = seen.map_err(|breakdown| self.fail(breakdown))?;
        Ok(end?.map(|end| End { system, ..end }))
    }

    /// Takes the whole steps before `stop`, unless the run's last step comes first.
    pub(super) fn go_to(
        &mut self,
        stop: &Stop,
        stretch: &mut Stretch,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        let (limit, mut has_arrived) =
            (self.state.plan.timetable.step_limit.unwrap_or(u64::MAX), self.engine.is_at(stop));
        while !has_arrived && self.engine.steps() < limit {
            let before = self.engine.steps();
            let gap = self.look_at_the_clock(before > stretch.first, observer)?;
            stretch.most =
                (stretch.taken as f64 * LOOK_EVERY / gap).clamp(1.0, 4.0 * stretch.most).min(1e9);
            let advanced = self.advance(stop, (stretch.most as u64).min(limit - before));
            has_arrived = advanced.map_err(|breakdown| self.fail(breakdown))?;
            stretch.taken = (self.engine.steps() - before).max(1);
            self.records
                .iter_mut()
                .try_for_each(|records| records.add_events(self.engine.events()))?;
            self.tell_progress(observer);
        }
        Ok(has_arrived)
    }

    /// [`Engine::advance`], with pauses for the camera.
    fn advance(&mut self, stop: &Stop, most: u64) -> Result<bool, Breakdown> {
        let (engine, Some(camera)) = (&mut self.engine, &mut self.camera) else {
            return self.engine.advance(stop, most);
        };
        let last = engine.steps() + most;
        loop {
            let has_arrived =
                engine.advance(stop, camera.patience(engine.steps()).min(last - engine.steps()))?;
            camera.watch(engine);
            if has_arrived || engine.steps() == last {
                return Ok(has_arrived);
            }
        }
    }

    fn tell_progress(&self, observer: &mut dyn Observer) {
        let (steps, time) = (self.engine.steps(), self.engine.time());
        observer.progress(Advance {
            share: self.state.plan.timetable.share_done(steps, time),
            steps,
            time,
        });
    }

    /// The error for a breakdown, with the bodies' names. After a collision it writes how things stood.
    pub(super) fn fail(&mut self, breakdown: Breakdown) -> Error {
        let plan = &self.state.plan;
        if let (Some(records), Engine::Adaptive(evolution)) = (&mut self.records, &mut self.engine)
        {
            let mut written = records.add_events(&evolution.state().events);
            if matches!(breakdown.cause, Cause::Collision(_)) {
                let metadata = metadata_of(plan, Some(&evolution.state().indices));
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
    fn look_at_the_clock(
        &mut self,
        has_advanced: bool,
        observer: &mut dyn Observer,
    ) -> Result<f64> {
        let (world, interval) = (&self.machine.world, self.state.plan.checkpoint_every);
        let Look { reason, is_checkpoint_due, gap } =
            self.clocks.watch.look(world, observer, has_advanced, interval);
        if is_checkpoint_due || reason.is_some() {
            self.write_checkpoint()?;
        }
        let Some(reason) = reason else {
            return if is_checkpoint_due { self.write_film().map(|()| gap) } else { Ok(gap) };
        };
        let place = format!("at step {}, time {:?}", self.engine.steps(), self.engine.time());
        let resume =
            self.records.as_ref().map(|own| format!("nbody resume {}", own.path.display()));
        Err(reason.into_error(&place, resume))
    }

    fn write_film(&mut self) -> Result<()> {
        let (Some(records), Some(camera)) = (&self.records, &self.camera) else { return Ok(()) };
        self.clocks.stopwatch.io(|| records.write_film(&camera.film))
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
