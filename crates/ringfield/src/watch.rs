//! When a run writes a checkpoint, and when it stops: by the clock, or because it is asked to.

use std::str::FromStr;
use std::time::{Instant, SystemTime};

use ringfield_comm::{Comm, Error, Operation};
use ringfield_nbody::units::Time;
use serde::Deserialize;

use crate::Observer;

/// In seconds since 1970. Slurm sets it from version 23.02.
const JOB_END: &str = "SLURM_JOB_END_TIME";
/// A run ends this share of its wall time early, up to this many seconds.
const MARGIN: (f64, f64) = (0.1, 60.0);

/// A span of real time: `600`, `10min`, `2h`, or in Slurm's way `MM:SS`, `HH:MM:SS` or `D-HH:MM:SS`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct WallTime {
    /// Its length.
    pub seconds: f64,
}

impl FromStr for WallTime {
    type Err = String;

    fn from_str(text: &str) -> Result<WallTime, String> {
        let as_clock = || {
            let (days, clock) = text.split_once('-').map_or((None, text), |(d, c)| (Some(d), c));
            let parts: Vec<u32> =
                clock.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
            let sizes = match (days, parts.len()) {
                (None, 2) => &[60.0, 1.0][..],
                (_, ..=3) => &[3600.0, 60.0, 1.0],
                _ => return None,
            };
            let days: u32 = days.map_or(Ok(0), str::parse).ok()?;
            let clock = parts.iter().zip(sizes).map(|(&part, size)| f64::from(part) * size);
            Some(86_400.0 * f64::from(days) + clock.sum::<f64>())
        };
        let with_unit = |text: &str| text.parse().ok().map(Time::in_seconds);
        let seconds = with_unit(text).or_else(|| with_unit(&format!("{text}in"))).or_else(as_clock);
        seconds.filter(|seconds| *seconds >= 0.0).map(|seconds| WallTime { seconds }).ok_or_else(
            || format!("`{text}` is not a span of time, such as 600, 10min, 2h or 01:30:00"),
        )
    }
}

impl TryFrom<toml::Value> for WallTime {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<WallTime, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

/// Why a run stops before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    WallTime = 1,
    Request,
}

impl Reason {
    /// The error that ends a run which has got as far as `place`. `resume` is what goes on with it.
    pub(crate) fn into_error(self, place: &str, resume: Option<String>) -> Error {
        let why = if self == Reason::WallTime { "ahead of the wall time" } else { "as asked" };
        let advice = resume.map(|command| format!("\nto go on: ringfield {command}"));
        Error::stopped(format!("stopped {why}, {place}{}", advice.unwrap_or_default()))
    }
}

/// What the ranks agree on when they look at the clock.
pub(crate) struct Look {
    pub(crate) reason: Option<Reason>,
    pub(crate) is_checkpoint_due: bool,
    /// The seconds since the look before, without any checkpoint.
    pub(crate) gap: f64,
}

/// One rank's view of the wall clock.
pub(crate) struct Watch {
    start: Instant,
    /// In seconds from the start, without the margin.
    limit: f64,
    /// When it was last looked at, and the longest time between two looks.
    last_look: Option<Instant>,
    longest_gap: f64,
    last_checkpoint: Instant,
    checkpoint_cost: f64,
}

impl Watch {
    /// Without a `limit`, a run that `can_resume` takes that of its job. Collective.
    pub(crate) fn start(world: &Comm, limit: Option<WallTime>, can_resume: bool) -> Watch {
        let left_of_job = || {
            let end: f64 = std::env::var(JOB_END).ok().filter(|_| can_resume)?.parse().ok()?;
            let now = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs_f64();
            // A job that outlives this time has been given more.
            Some(end - now).filter(|left| *left > 0.0)
        };
        let seconds = limit.map(|limit| limit.seconds).or_else(left_of_job).unwrap_or(f64::MAX);
        let (seconds, start) = (world.broadcast_value(seconds, 0), Instant::now());
        Watch {
            start,
            limit: seconds - (MARGIN.0 * seconds).min(MARGIN.1),
            last_look: None,
            longest_gap: 0.0,
            last_checkpoint: start,
            checkpoint_cost: 0.0,
        }
    }

    /// A checkpoint is due `interval` seconds after the last. The wall time stops only a run that
    /// `has_advanced`, so that one which is started again and again gets to its end. Collective.
    pub(crate) fn look(
        &mut self,
        comm: &Comm,
        observer: &mut dyn Observer,
        has_advanced: bool,
        interval: f64,
    ) -> Look {
        let now = Instant::now();
        let since = |then: Instant| (now - then).as_secs_f64();
        let gap = self.last_look.replace(now).map_or(0.0, since);
        self.longest_gap = self.longest_gap.max(gap);
        let needed = 1.5 * self.longest_gap + 2.0 * self.checkpoint_cost;
        let is_late = has_advanced && since(self.start) + needed >= self.limit;
        let reasons = [(observer.wants_stop(), Reason::Request), (is_late, Reason::WallTime)];
        let own = reasons.into_iter().find(|reason| reason.0).map_or(0, |reason| reason.1 as u64);
        let mut news = [own, (since(self.last_checkpoint) >= interval).into(), (1e9 * gap) as u64];
        // How often the ranks look depends on the clock, so it is no part of a solver's traffic.
        comm.uncounted().all_reduce(&mut news, Operation::Max);
        let reason = [None, Some(Reason::WallTime), Some(Reason::Request)][news[0] as usize];
        Look { reason, is_checkpoint_due: news[1] == 1, gap: 1e-9 * news[2] as f64 }
    }

    /// Times the writing of a checkpoint.
    pub(crate) fn checkpoint<R>(&mut self, write: impl FnOnce() -> R) -> R {
        let (start, result) = (Instant::now(), write());
        self.last_checkpoint = Instant::now();
        self.checkpoint_cost = (self.last_checkpoint - start).as_secs_f64();
        self.last_look = self.last_look.map(|_| self.last_checkpoint);
        result
    }
}

#[test]
fn wall_times_are_read_as_slurm_writes_them() {
    let cases =
        [("90", 90.0), ("1.5m", 90.0), ("2h", 7200.0), ("1:30", 90.0), ("01:00:05", 3605.0)];
    for (text, seconds) in cases.into_iter().chain([("2-12", 216_000.0), ("1-00:01", 86_460.0)]) {
        assert_eq!(text.parse(), Ok(WallTime { seconds }), "{text}");
    }
    assert!(
        ["-1", "nan", "1:2:3:4", "soon", ""].iter().all(|text| text.parse::<WallTime>().is_err())
    );
}
