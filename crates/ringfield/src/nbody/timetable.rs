//! When a run ends, and when it writes. It follows from the case alone, never from the clock.

use std::cmp::Ordering;

use ringfield_comm::{Error, Result};

use super::Case;

/// Above this, a step's number no longer fits in an `f64`.
const MAX_STEPS: f64 = 1e15;
/// The most snapshots, or rows of diagnostics, that can be asked for.
const MAX_OUTPUTS: f64 = 1e6;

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

    /// A row of diagnostics, without its potentials.
    pub fn sums(n: f64) -> f64 {
        4e3 + 25.0 * n
    }

    pub fn row(n: f64) -> f64 {
        sums(n) + 0.06 * n * n
    }

    pub fn snapshot(n: f64) -> f64 {
        4e5 + 40.0 * n
    }
}

/// A point in a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment {
    /// The whole steps before it.
    pub(super) steps: u64,
    /// Whether it lies part of a step beyond those.
    pub(super) is_between_steps: bool,
    pub(super) time: f64,
}

impl Moment {
    /// The steps that it takes to get here, a short last one included.
    pub(super) fn steps_taken(&self) -> u64 {
        self.steps + u64::from(self.is_between_steps)
    }

    /// Times that differ only by rounding are the same moment.
    fn order(&self, other: &Moment) -> Ordering {
        let (ours, theirs) =
            ((self.steps, self.is_between_steps), (other.steps, other.is_between_steps));
        let are_apart = (self.time - other.time).abs() > 8.0 * f64::EPSILON * self.time.abs();
        match ours.cmp(&theirs) {
            Ordering::Equal if self.is_between_steps && are_apart => {
                self.time.total_cmp(&other.time)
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

#[derive(Clone, Copy)]
enum Interval {
    Steps(u64),
    Time(f64),
}

pub(super) struct Timetable {
    start: f64,
    pub(super) dt: f64,
    pub(super) end: Moment,
    snapshots: Interval,
    rows: Interval,
}

/// The case's step, if it has all that a run needs.
fn required_step(case: &Case) -> Result<f64> {
    if case.until.is_none() && case.steps.is_none() {
        return Err(Error::input("the run has no end: give --until or --steps"));
    }
    case.dt.ok_or_else(|| Error::input("the run has no time step: give --dt"))
}

/// The steps that `ranks` take in about a tenth of a second.
pub(super) fn steps_between_reports(bodies: usize, ranks: usize) -> u64 {
    const MESSAGE: f64 = 2e3;
    let step = cost::step(bodies as f64) / ranks as f64 + MESSAGE * (ranks - 1) as f64;
    (1e8 / step).max(1.0) as u64
}

impl Timetable {
    /// For a run of `bodies` that starts at time `start`.
    pub(super) fn new(case: &Case, start: f64, bodies: usize) -> Result<Timetable> {
        let dt = required_step(case)?;
        let until = case.until.unwrap_or(start + case.steps.unwrap_or(0) as f64 * dt);
        let (duration, steps) =
            (until - start, case.steps.map_or((until - start) / dt, |steps| steps as f64));
        if duration < 0.0 {
            return Err(Error::input(format!(
                "--until {until:?} is before the input's time, {start:?}"
            )));
        } else if steps > MAX_STEPS || !until.is_finite() {
            let cause = format!(
                "{steps:.3e} steps of {dt:?} are past the limit of {MAX_STEPS:e} steps, or of finite time"
            );
            return Err(Error::input(cause));
        }
        let latest = start.abs().max(until.abs());
        let mut intervals =
            [Some(dt), case.snapshot_every, case.diagnostics_every].into_iter().flatten();
        if let Some(short) = intervals.find(|interval| latest + 0.25 * interval == latest) {
            return Err(Error::input(format!(
                "an interval of {short:?} is lost in the rounding of the time {latest:?}"
            )));
        }
        let n = bodies as f64;
        let affordable = |cost: f64| DEFAULT_SHARE * steps * cost::step(n) / cost;
        let interval = |option: &str, every: Option<f64>, most_intervals: f64| match every {
            Some(every) if duration / every >= MAX_OUTPUTS => Err(Error::input(format!(
                "--{option} {every:?} asks for {:.3e} outputs, and the limit is {MAX_OUTPUTS:e}",
                duration / every + 1.0
            ))),
            Some(every) => Ok(Interval::Time(every)),
            None if most_intervals < 1.0 => Ok(Interval::Steps(u64::MAX)),
            None => Ok(Interval::Steps(round_up(steps / most_intervals.floor()))),
        };
        let fitting = DEFAULT_SNAPSHOT_BYTES / (SNAPSHOT_BYTES_A_BODY * n);
        let snapshots = affordable(cost::snapshot(n)).min(DEFAULT_SNAPSHOTS).min(fitting) - 1.0;
        let rows = affordable(cost::row(n)).min(DEFAULT_ROWS - 1.0);
        let mut timetable = Timetable {
            start,
            dt,
            end: Moment { steps: case.steps.unwrap_or(0), is_between_steps: false, time: until },
            snapshots: interval("snapshot-every", case.snapshot_every, snapshots)?,
            rows: interval("diagnostics-every", case.diagnostics_every, rows)?,
        };
        if case.steps.is_none() {
            timetable.end = timetable.moment_at(until);
        }
        Ok(timetable)
    }

    /// The stops in order, from the start to the end.
    pub(super) fn stops(&self) -> impl Iterator<Item = Stop> {
        let (mut snapshots, mut rows) =
            (self.series(self.snapshots).peekable(), self.series(self.rows).peekable());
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

    fn series(&self, interval: Interval) -> impl Iterator<Item = Moment> {
        let moment = move |number: u64| match interval {
            Interval::Time(every) => self.moment_at(self.start + number as f64 * every),
            Interval::Steps(every) => {
                let steps = number.saturating_mul(every);
                Moment { steps, is_between_steps: false, time: self.start + steps as f64 * self.dt }
            }
        };
        (0..).map(moment).take_while(|moment| moment.order(&self.end).is_le())
    }

    fn moment_at(&self, time: f64) -> Moment {
        let steps = (time - self.start) / self.dt;
        // A time such as 0.3 is meant as three steps of 0.1, not as two and nearly another.
        let rounding = 4.0 * f64::EPSILON * (time.abs() + self.start.abs()) / self.dt;
        let is_between_steps = (steps - steps.round()).abs() > rounding;
        Moment {
            steps: if is_between_steps { steps } else { steps.round() } as u64,
            is_between_steps,
            time,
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
        Timetable::new(&case, 0.0, bodies).unwrap().stops().collect()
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
            let stops = stops(Case { dt: Some(1.0), until: Some(10_f64.powf(until)), ..Case::default() }, bodies);
            let count = |is: fn(&&Stop) -> bool| stops.iter().filter(is).count();
            assert!((1..=100).contains(&count(|stop| stop.snapshot)));
            assert!(count(|stop| stop.snapshot) * bodies * 64 <= 1_000_000_000);
            assert!((2..=1000).contains(&count(|stop| stop.row)));
            assert!(stops.is_sorted_by(|a, b| a.moment.time < b.moment.time));
        }
    }

    #[test]
    fn outputs_fall_at_the_times_asked_for() {
        let every =
            Case { snapshot_every: Some(0.25), diagnostics_every: Some(0.5), ..Case::default() };
        let stops = stops(Case { dt: Some(0.1), until: Some(0.75), ..every }, 2);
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
