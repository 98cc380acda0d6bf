//! A run that its caller advances, and looks at in between.

use ringfield_comm::{Error, ErrorKind, Result};
use ringfield_formats::{Columns, Input, Metadata};
use ringfield_nbody::adaptive::Event;
use ringfield_nbody::units::Time;
use ringfield_nbody::{Diagnostics, System};

use super::engine::Engine;
use super::job::{Clocks, Job};
use super::logbook::{check_energy, metadata_of};
use super::run::{Opening, given_or_read};
use super::timetable::{Stop, Timetable};
use super::{Case, RunSettings, tables};
use crate::{Machine, Observer};

/// Looking never changes the trajectory: at any time the bodies have the bits of a run that ends
/// there. Its methods that take an observer are collective.
pub struct Simulation<'a> {
    job: Job<'a>,
    /// As it was at the start.
    timetable: Timetable,
    now: Now,
    /// After it, the bodies cannot be moved again.
    breakdown: Option<Error>,
}

/// Where a [`Simulation`] stands.
pub struct Now {
    /// This rank's bodies, and their time.
    pub system: System,
    /// Their units and names.
    pub metadata: Metadata,
    /// Their energy and momenta.
    pub diagnostics: Diagnostics,
    /// The steps taken, a short last one included.
    pub steps: u64,
    /// The mergers and escapes so far.
    pub events: Vec<Event>,
}

impl<'a> Simulation<'a> {
    /// Starts from the `given` bodies, or else from the case's. It writes nothing, and has no end but
    /// those that it is given later. Collective.
    pub fn new(
        machine: &'a Machine,
        case: &Case,
        given: Option<Input>,
        is_backwards: bool,
        observer: &mut dyn Observer,
    ) -> Result<Simulation<'a>> {
        case.validate()?;
        let (until, snapshot_every, diagnostics_every, max_wall_time) = Default::default();
        let (steps, report) = (Some(0), Some(false));
        let mut case = Case {
            until,
            steps,
            snapshot_every,
            diagnostics_every,
            max_wall_time,
            report,
            ..case.clone()
        };
        let mut clocks = Clocks::start(machine, &case, false);
        let (input, paths) = given_or_read(machine, &case, given, &mut clocks, observer)?;
        let paths = &paths.to_vec();
        if is_backwards {
            // Any earlier end sets the direction.
            let span = case.dt.and_then(|dt| dt.in_units(input.metadata.units)).unwrap_or(1.0);
            let until = input.system.time - span.max(1e-6 * input.system.time.abs());
            (case.until, case.steps) = (Some(until.into()), None);
        }
        let case = &case;
        machine.team.enter(|| {
            let mut job = Opening::new(machine, case, input, paths, observer)?
                .begin(None, clocks, observer)?;
            let timetable = job.state.plan.timetable.clone();
            let now = look(&mut job, &timetable.pause(timetable.start))?;
            Ok(Simulation { job, timetable, now, breakdown: None })
        })
    }

    /// Where it stands.
    pub fn now(&self) -> &Now {
        &self.now
    }

    /// The totals at the start.
    pub fn initial(&self) -> &Diagnostics {
        &self.job.state.progress.initial
    }

    /// The rows of `diagnostics.csv` for the start and for now, and those of `events.csv`.
    pub fn tables(&self) -> [Columns; 2] {
        let [diagnostics, _, events] =
            tables::columns((&[*self.initial(), self.now.diagnostics], &[], &self.now.events));
        [diagnostics, events]
    }

    /// Its settings, with the defaults filled in.
    pub fn settings(&self) -> RunSettings {
        RunSettings { until: None, ..RunSettings::new(&self.job.state) }
    }

    /// Goes on to `time`.
    pub fn advance_to(&mut self, time: Time, observer: &mut dyn Observer) -> Result<()> {
        self.go(&Case { until: Some(time), ..Case::default() }, observer)
    }

    /// Takes `count` whole steps.
    pub fn step(&mut self, count: u64, observer: &mut dyn Observer) -> Result<()> {
        let steps = Some(self.job.engine.steps().saturating_add(count));
        if count == 0 { Ok(()) } else { self.go(&Case { steps, ..Case::default() }, observer) }
    }

    fn go(&mut self, end: &Case, observer: &mut dyn Observer) -> Result<()> {
        self.breakdown.clone().map_or(Ok(()), Err)?;
        end.validate()?;
        let (mut timetable, plan, now) =
            (self.timetable.clone(), &mut self.job.state.plan, self.now.system.time);
        let until = end.until.and_then(|until| until.in_units(plan.metadata.units));
        if let Some(until) = until.filter(|until| (until - now) * timetable.dt < 0.0) {
            return Err(Error::input(format!(
                "the run is at time {now:?}, past {until:?}. Only one that is made to run backwards goes back"
            )));
        }
        timetable.move_end(end, plan.metadata.units, plan.bodies)?;
        let stop = Stop { moment: timetable.end, ..timetable.pause(now) };
        plan.timetable = timetable;
        let machine = self.job.machine;
        let outcome = machine.team.enter(|| {
            let mut stretch = self.job.first_stretch();
            let arrived = self.job.go_to(&stop, &mut stretch, observer);
            let last = self.timetable.pause(self.job.engine.time());
            let reached = match &arrived {
                Ok(true) => stop,
                Err(error) if error.kind() != ErrorKind::Stopped => return Err(error.clone()),
                // It was stopped before its first step.
                _ if (last.moment.time - now) * self.timetable.dt < 0.0 => return Ok(arrived),
                _ => last,
            };
            if let (Err(_), Engine::Fixed(integrator)) = (&arrived, &mut self.job.engine) {
                integrator.find_potentials();
            }
            self.now = look(&mut self.job, &reached)?;
            Ok(arrived)
        });
        self.breakdown = outcome.as_ref().err().cloned();
        outcome??;
        check_energy(&self.job.state.plan, &self.job.state.progress)
    }
}

fn look(job: &mut Job, stop: &Stop) -> Result<Now> {
    let plan = &job.state.plan;
    let seen = job.engine.observe(stop, job.machine, plan, true, |sight| {
        let exchanged_energy = sight.frame.map_or(0.0, |frame| frame.exchanged_energy);
        Ok(Now {
            diagnostics: Diagnostics {
                exchanged_energy,
                ..Diagnostics::measure(sight.system, sight.field)?
            },
            system: sight.system.clone(),
            metadata: metadata_of(plan, sight.frame.map(|frame| &frame.indices[..])),
            steps: sight.steps.min(plan.timetable.step_limit.unwrap_or(u64::MAX)),
            events: sight.frame.map_or(Vec::new(), |frame| frame.events.clone()),
        })
    });
    let now = seen.and_then(|(now, _)| now).map_err(|breakdown| job.fail(breakdown))?;
    job.state.progress.rows = vec![now.diagnostics];
    Ok(now)
}
