//! When a run ends, and when it writes. It follows from the case alone, never from the clock.

use std::cmp::Ordering;

use ringfield_comm::{Error, Result};
use ringfield_nbody::adaptive::Choice;
use ringfield_nbody::gravity::{Settings, Want};
use ringfield_nbody::units::{Time, Units, tidy};
use serde::{Deserialize, Serialize};

use super::Case;

/// Above this, a step's number no longer fits in an `f64`.
const MAX_STEPS: f64 = 1e15;
/// The most snapshots, or rows of diagnostics, that can be asked for.
const MAX_OUTPUTS: f64 = 1e6;

/// An adaptive run has at least this many multiples of its `dt`.
const ADAPTIVE_TICKS: f64 = 1e4;

const DEFAULT_SNAPSHOTS: f64 = 100.0;
const DEFAULT_ROWS: f64 = 1000.0;
const DEFAULT_SNAPSHOT_BYTES: f64 = 1e9;
const SNAPSHOT_BYTES_A_BODY: f64 = 64.0;
/// The share of a run's time that snapshots may take by default. Diagnostics may take as much.
const DEFAULT_SHARE: f64 = 0.01;

/// Rough costs in nanoseconds on one current core, for `n` bodies.
pub(super) mod cost {
    pub fn step(n: f64) -> f64 {
        30.0 + 10.0 * n + 0.15 * n * n
    }

    pub fn fmm_step(n: f64, force_error: f64) -> f64 {
        1e5 + n * ringfield_nbody::gravity::nanoseconds_a_body(force_error)
    }

    /// A row of diagnostics, without its potentials.
    pub fn sums(n: f64) -> f64 {
        let neighbours = if n > crate::nbody::logbook::NEIGHBOURS_UP_TO as f64 {
            0.0
        } else {
            4.0 * n * libm::cbrt(n * n)
        };
        4e3 + if n < 10.0 { 0.0 } else { 2e4 + 200.0 * n + neighbours }
    }

    /// `stars` of the bodies have mass.
    pub fn row(n: f64, stars: f64) -> f64 {
        sums(stars) + 25.0 * n + 0.06 * n * stars
    }

    pub fn frame(n: f64, stars: f64) -> f64 {
        2e3 + 400.0 * n + 0.4 * n * stars
    }

    pub fn snapshot(n: f64) -> f64 {
        4e5 + 40.0 * n
    }
}

/// A point in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Moment {
    /// The whole steps before it.
    pub(super) steps: u64,
    /// Whether it lies part of a step beyond those.
    pub(super) is_between_steps: bool,
    pub(super) time: f64,
    is_backwards: bool,
}

impl Moment {
    /// The steps that it takes to get here, a short last one included.
    pub(super) fn steps_taken(&self) -> u64 {
        self.steps + u64::from(self.is_between_steps)
    }

    /// Times that differ only by rounding are the same moment.
    pub(super) fn order(&self, other: &Moment) -> Ordering {
        let (ours, theirs) =
            ((self.steps, self.is_between_steps), (other.steps, other.is_between_steps));
        let are_apart = (self.time - other.time).abs() > 8.0 * f64::EPSILON * self.time.abs();
        match ours.cmp(&theirs) {
            Ordering::Equal if self.is_between_steps && are_apart => {
                let order = self.time.total_cmp(&other.time);
                if self.is_backwards { order.reverse() } else { order }
            }
            order => order,
        }
    }
}

/// A moment at which something is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stop {
    pub(super) moment: Moment,
    pub(super) snapshot: bool,
    pub(super) row: bool,
    pub(super) is_end: bool,
}

impl Stop {
    pub(super) fn want(&self) -> Want {
        if self.row { Want::Potential } else { Want::Acceleration }
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Interval {
    /// As it was asked for.
    Time(f64),
    /// The default. A run that is extended can get a longer one for its new steps.
    Steps(Vec<Stage>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stage {
    /// It holds for the steps after this one.
    after: u64,
    every: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Timetable {
    pub(super) start: f64,
    /// It is negative in a run backwards. An adaptive run's outputs fall on its multiples too, but
    /// its own steps have nothing to do with it.
    pub(super) dt: f64,
    pub(super) end: Moment,
    /// An adaptive run's cost for each unit of time, and the most steps that it may take.
    nanoseconds: Option<f64>,
    pub(super) step_limit: Option<u64>,
    /// At most this many bodies have mass.
    stars: usize,
    /// That of `fmm`.
    #[serde(default)]
    force_error: Option<f64>,
    snapshots: Interval,
    rows: Interval,
}

/// The value of an `option` for bodies in `units`.
pub(super) fn resolve(option: &str, time: Time, units: Option<Units>) -> Result<f64> {
    time.in_units(units).ok_or_else(|| {
        Error::input(format!(
            "--{option} {time} has a unit, but the bodies have none. Give --units, or a bare number"
        ))
    })
}

impl Timetable {
    /// For a run of `bodies` in `units` that starts at time `start`, by an adaptive `choice` if any.
    pub(super) fn new(
        case: &Case,
        units: Option<Units>,
        (start, bodies): (f64, usize),
        choice: Option<&Choice>,
    ) -> Result<Timetable> {
        case.check_extent()?;
        let duration = case.duration(start, units)?.unwrap_or(0.0);
        let dt = match (choice, case.dt) {
            (Some(choice), _) => {
                let span = if duration == 0.0 { choice.crossing_time } else { duration.abs() };
                format!("1e{}", libm::log10(span / ADAPTIVE_TICKS).floor())
                    .parse()
                    .unwrap_or(f64::MIN_POSITIVE)
            }
            (None, dt) => resolve(
                "dt",
                dt.ok_or_else(|| Error::input("the run has no time step: give --dt"))?,
                units,
            )?,
        };
        let interval = |option, every: Option<Time>| match every {
            Some(every) => resolve(option, every, units).map(Interval::Time),
            None => Ok(Interval::Steps(Vec::new())),
        };
        let mut timetable = Timetable {
            start,
            dt: if duration < 0.0 { -dt } else { dt },
            nanoseconds: choice.map(|choice| choice.nanoseconds),
            step_limit: None,
            stars: choice.map_or(bodies, |choice| choice.massive),
            force_error: case.is_fmm().then(|| case.force_error.unwrap_or(Settings::FORCE_ERROR)),
            end: Moment::default(),
            snapshots: interval("snapshot-every", case.snapshot_every)?,
            rows: interval("diagnostics-every", case.diagnostics_every)?,
        };
        timetable.move_end(case, units, bodies).map(|()| timetable)
    }

    /// Takes the case's `until` or `steps`. The outputs up to the old end stay as they were.
    pub(super) fn move_end(
        &mut self,
        case: &Case,
        units: Option<Units>,
        bodies: usize,
    ) -> Result<()> {
        let (start, dt, after) = (self.start, self.dt, self.end.steps);
        let until = case.until.map(|until| resolve("until", until, units)).transpose()?;
        self.step_limit = case.steps.filter(|_| self.is_adaptive());
        if self.step_limit.is_some() {
            // Nothing tells how long it will last, so it has no default outputs but at its ends.
            self.end = self.moment_after(MAX_STEPS as u64);
            for interval in [&mut self.snapshots, &mut self.rows] {
                if let Interval::Steps(stages) = interval {
                    stages.retain(|stage| stage.after < after);
                    stages.push(Stage { after, every: u64::MAX });
                }
            }
            return Ok(());
        }
        let end = until.map_or(self.moment_after(case.steps.unwrap_or(0)), |t| self.moment_at(t));
        let (until, duration) = (end.time, (end.time - start) * dt.signum());
        let steps = case.steps.map_or(duration / dt.abs(), |steps| steps as f64);
        if duration < 0.0 {
            return Err(Error::input(format!(
                "the run goes the other way from time {start:?} than to --until {until:?}"
            )));
        } else if steps > MAX_STEPS || !(until + dt).is_finite() {
            let cause = format!(
                "{steps:.3e} steps of {dt:?} are past the limit of {MAX_STEPS:e} steps, or of finite time"
            );
            return Err(Error::input(cause));
        }
        let latest = start.abs().max(until.abs());
        let mut intervals =
            self.intervals().into_iter().flatten().chain((!self.is_adaptive()).then_some(dt.abs()));
        if let Some(short) = intervals.find(|interval| latest + 0.25 * interval == latest) {
            return Err(Error::input(format!(
                "an interval of {short:?} is lost in the rounding of the time {latest:?}"
            )));
        }
        let (n, stars) = (bodies as f64, bodies.min(self.stars) as f64);
        let (step, row) = match self.force_error {
            Some(error) => (cost::fmm_step(n, error), cost::row(n, 0.0) + cost::sums(n)),
            None => (cost::step(n), cost::row(n, stars)),
        };
        let whole = self.nanoseconds.map_or(steps * step, |rate| rate * duration);
        // An adaptive run takes a step of all bodies for each output.
        let affordable = |cost: f64| {
            DEFAULT_SHARE * whole / (cost + self.nanoseconds.map_or(0.0, |_| cost::frame(n, stars)))
        };
        let fitting = (DEFAULT_SNAPSHOT_BYTES / (SNAPSHOT_BYTES_A_BODY * n)).min(DEFAULT_SNAPSHOTS);
        // The intervals that a default may have: for their cost, and at the very most.
        let snapshots = [affordable(cost::snapshot(n)).min(fitting) - 1.0, fitting];
        let rows = [affordable(row).min(DEFAULT_ROWS - 1.0), DEFAULT_ROWS];
        for (option, interval, [cheap, most]) in [
            ("snapshot-every", &mut self.snapshots, snapshots),
            ("diagnostics-every", &mut self.rows, rows),
        ] {
            match interval {
                Interval::Time(every) if duration / *every >= MAX_OUTPUTS => {
                    return Err(Error::input(format!(
                        "--{option} {every:?} asks for {:.3e} outputs, and the limit is {MAX_OUTPUTS:e}",
                        duration / *every + 1.0
                    )));
                }
                Interval::Time(_) => {}
                Interval::Steps(stages) => {
                    let every =
                        if cheap < 1.0 { u64::MAX } else { round_up(steps / cheap.floor()) };
                    let added = end.steps.saturating_sub(after);
                    let is_kept = |last: &Stage| {
                        added == 0 || (last.every < u64::MAX && (added / last.every) as f64 <= most)
                    };
                    stages.retain(|stage| stage.after < after.max(1));
                    if !stages.last().is_some_and(is_kept) {
                        stages.push(Stage { after, every });
                    }
                }
            }
        }
        self.end = end;
        Ok(())
    }

    pub(super) fn is_adaptive(&self) -> bool {
        self.nanoseconds.is_some()
    }

    /// The stop at `time` of an adaptive run that has taken its last step.
    pub(super) fn early_end(&self, time: f64) -> Stop {
        Stop { moment: self.moment_at(time), snapshot: false, row: true, is_end: true }
    }

    /// A look at the bodies at `time`, after which the run goes on.
    pub(super) fn pause(&self, time: f64) -> Stop {
        Stop { is_end: false, ..self.early_end(time) }
    }

    pub(super) fn share_done(&self, steps: u64, time: f64) -> f64 {
        let share = match self.step_limit {
            Some(limit) => steps as f64 / limit as f64,
            None => (time - self.start) / (self.end.time - self.start),
        };
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// The times between snapshots and between rows, where they were asked for.
    pub(super) fn intervals(&self) -> [Option<f64>; 2] {
        [&self.snapshots, &self.rows].map(|interval| match interval {
            Interval::Time(every) => Some(*every),
            Interval::Steps(_) => None,
        })
    }

    /// The stops in order, from the first that is beyond `reached` to the end.
    pub(super) fn stops(&self, reached: Option<Moment>) -> impl Iterator<Item = Stop> {
        let is_past =
            move |next: &Moment| reached.is_some_and(|reached| next.order(&reached).is_le());
        let [mut snapshots, mut rows] = [&self.snapshots, &self.rows]
            .map(|interval| self.series(interval).skip_while(is_past).peekable());
        let mut has_ended = false;
        std::iter::from_fn(move || {
            let candidates = [Some(&self.end), snapshots.peek(), rows.peek()].into_iter().flatten();
            let moment = *candidates.min_by(|a, b| a.order(b)).filter(|_| !has_ended)?;
            let is_due = |next: &Moment| next.order(&moment).is_le();
            has_ended = moment == self.end;
            let [snapshot, row] = [&mut snapshots, &mut rows]
                .map(|series| std::iter::from_fn(|| series.next_if(is_due)).count() > 0);
            Some(Stop { moment, snapshot, row: row || has_ended, is_end: has_ended })
        })
    }

    fn series(&self, interval: &Interval) -> impl Iterator<Item = Moment> {
        let mut steps = 0;
        let moment = move |number: u64| match interval {
            _ if number == 0 => self.moment_after(0),
            Interval::Time(every) => {
                self.moment_at(tidy(self.start + number as f64 * every.copysign(self.dt)))
            }
            Interval::Steps(stages) => {
                let ends = stages.iter().skip(1).map(|next| next.after).chain([u64::MAX]);
                let next_in = |(&Stage { after, every }, end): (&Stage, u64)| {
                    Some((after.max(steps) / every + 1).saturating_mul(every))
                        .filter(|&next| next <= end)
                };
                steps = stages.iter().zip(ends).find_map(next_in).unwrap_or(u64::MAX);
                self.moment_after(steps)
            }
        };
        (0..).map(moment).take_while(|moment| moment.order(&self.end).is_le())
    }

    fn moment_after(&self, steps: u64) -> Moment {
        let time = if steps == 0 { self.start } else { tidy(self.start + steps as f64 * self.dt) };
        Moment { steps, is_between_steps: false, time, is_backwards: self.dt < 0.0 }
    }

    fn moment_at(&self, time: f64) -> Moment {
        let steps = (time - self.start) / self.dt;
        // A time such as 0.3 is meant as three steps of 0.1, not as two and nearly another.
        let rounding = 6.0 * f64::EPSILON * (time.abs() + self.start.abs()) / self.dt.abs();
        let is_between_steps = (steps - steps.round()).abs() > rounding;
        Moment {
            steps: if is_between_steps { steps } else { steps.round() } as u64,
            is_between_steps,
            time,
            is_backwards: self.dt < 0.0,
        }
    }
}

/// The least of 1, 2, 5, 10, 20, … that is at least `steps`, so that outputs fall at round times.
fn round_up(steps: f64) -> u64 {
    let round = (0..=18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    round.into_iter().find(|&candidate| candidate as f64 >= steps).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::proptest;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn stops(case: Case, bodies: usize) -> Vec<Stop> {
        Timetable::new(&case, None, (0.0, bodies), None).unwrap().stops(None).collect()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn decimal_multiples_of_the_step_need_no_short_one(digits in 1..999_u32, steps in 1..99_999_u32) {
            let decimal = |digits: u32| format!("{digits}e-4").parse().ok();
            let case = Case { dt: decimal(digits), until: decimal(digits * steps), ..Case::default() };
            let end = stops(case, 2).pop().unwrap().moment;
            assert_eq!((end.steps, end.is_between_steps), (steps.into(), false));
        }

        #[test]
        fn defaults_keep_to_their_limits(bodies in 0.0..7.0_f64, until in 0.0..9.0_f64) {
            let bodies = 10_f64.powf(bodies) as usize;
            let stops = stops(Case { dt: Some(1.0.into()), until: Some(10_f64.powf(until).into()), ..Case::default() }, bodies);
            let count = |is: fn(&&Stop) -> bool| stops.iter().filter(is).count();
            assert!((1..=100).contains(&count(|stop| stop.snapshot)));
            assert!(count(|stop| stop.snapshot) * bodies * 64 <= 1_000_000_000);
            assert!((2..=1000).contains(&count(|stop| stop.row)));
            assert!(stops.is_sorted_by(|a, b| a.moment.time < b.moment.time));
        }

        #[test]
        fn a_later_end_keeps_the_outputs_before_it(bodies in 2..3000_usize, first in 0.0..7.0_f64, more in 0.0..3.0_f64) {
            let [short, long] = [first, first + more].map(|power| Case {
                dt: Some(0.1.into()),
                steps: Some(10_f64.powf(power) as u64),
                ..Case::default()
            });
            let mut timetable = Timetable::new(&short, None, (0.0, bodies), None).unwrap();
            let before: Vec<Stop> = timetable.stops(None).filter(|stop| !stop.is_end).collect();
            timetable.move_end(&long, None, bodies).unwrap();
            let after: Vec<Stop> = timetable.stops(before.last().map(|stop| stop.moment)).collect();
            assert!(after.iter().filter(|stop| stop.snapshot).count() <= 102 && after.len() <= 1104);
            assert_eq!([before, after].concat(), timetable.stops(None).collect::<Vec<_>>());
        }
    }

    #[test]
    fn outputs_fall_at_the_times_asked_for() {
        let every = Case {
            snapshot_every: Some(0.25.into()),
            diagnostics_every: Some(0.5.into()),
            ..Case::default()
        };
        let stops = stops(Case { dt: Some(0.1.into()), until: Some(0.75.into()), ..every }, 2);
        let brief =
            |stop: &Stop| (stop.moment.time, stop.moment.steps_taken(), stop.snapshot, stop.row);
        let expected = [
            (0.0, 0, true, true),
            (0.25, 3, true, false),
            (0.5, 5, true, true),
            (0.75, 8, true, true),
        ];
        assert_eq!(stops.iter().map(brief).collect::<Vec<_>>(), expected);
    }
}
