//! A job's time, memory and messages on any number of ranks, from a machine's profile.

use ringfield_comm::{Comm, Error, Plan, Result};
use serde::Serialize;

use super::{Profile, Workload};
use crate::Observer;
use crate::machine::check_threads;

/// The most ranks in a prediction.
pub const MAX_RANKS: usize = 100_000;
/// More ranks stop paying where the efficiency falls below this.
pub const WORTHWHILE_EFFICIENCY: f64 = 0.5;
/// The bytes of code and file buffers that any run touches.
const RUN_MEMORY: f64 = 3e6;
/// The most rank counts in one table.
const MAX_COUNTS: usize = 1000;
/// The search for the best counts tries each up to this, and then steps by one part in this many.
const FINENESS: usize = 16;

/// What a solver tells of one case. Its messages come from its own schedule.
pub(crate) trait Forecast {
    /// The case, in one line.
    fn describe(&self) -> String;
    /// `step` or `iteration`.
    fn unit(&self) -> &'static str;
    /// What the time rests on that cannot be known ahead.
    fn estimate(&self) -> Option<String>;
    /// What else to know of a job on `ranks`.
    fn caveats(&self, ranks: usize) -> Vec<String>;
    /// The whole job's, on its slowest rank.
    fn times(&self, profile: &Profile, ranks: usize) -> Result<Times>;
    /// The most that any rank needs.
    fn demands(&self, ranks: usize) -> Demands;
}

/// In seconds.
pub(crate) struct Times {
    pub(crate) compute: f64,
    pub(crate) communication: f64,
    pub(crate) io: f64,
}

impl Times {
    fn total(&self) -> f64 {
        self.compute + self.communication + self.io
    }
}

/// Messages and bytes for each step or iteration, and bytes of memory.
#[derive(Default)]
pub(crate) struct Demands {
    messages: u64,
    bytes: u64,
    memory: f64,
}

impl Demands {
    /// The most of each among the ranks' messages and memory.
    pub(crate) fn most(ranks: impl Iterator<Item = (Plan, f64)>) -> Demands {
        ranks.fold(Demands::default(), |most, (plan, memory)| Demands {
            messages: most.messages.max(plan.messages),
            bytes: most.bytes.max(plan.bytes),
            memory: most.memory.max(memory),
        })
    }
}

/// A job on several rank counts.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The case, in one line.
    pub description: String,
    /// What messages are counted for: `step` or `iteration`.
    pub unit: &'static str,
    /// One for each count asked for.
    pub rows: Vec<Predicted>,
    /// The count past which more ranks stop paying, and the quickest, each with its seconds. `None`
    /// if the machine's messages were not measured.
    pub best: Option<[(usize, f64); 2]>,
    /// What the figures rest on that was not measured.
    pub caveats: Vec<String>,
}

/// A job on one rank count.
#[derive(Clone, Debug, Serialize)]
pub struct Predicted {
    /// The number of ranks.
    pub ranks: usize,
    /// The whole job, without MPI's start-up.
    pub seconds: f64,
    /// One rank's time, over this time and the ranks.
    pub efficiency: f64,
    /// The part of the time that is arithmetic.
    pub compute_seconds: f64,
    /// The part that is waiting for messages.
    pub communication_seconds: f64,
    /// The part that is reading and writing.
    pub io_seconds: f64,
    /// Whether the times rest on an estimated number of iterations.
    pub is_estimate: bool,
    /// The most that a rank holds.
    pub memory_bytes: u64,
    /// The most messages that a rank sends in a step or iteration.
    pub messages_a_step: u64,
    /// The most bytes.
    pub bytes_a_step: u64,
    /// The count past which more ranks stop paying. It is the same in all rows.
    pub worthwhile_ranks: Option<usize>,
    /// The quickest count, likewise.
    pub fastest_ranks: Option<usize>,
}

pub(super) fn check_counts(counts: &[usize]) -> Result<()> {
    match counts.iter().find(|count| !(1..=MAX_RANKS).contains(count)) {
        Some(count) => {
            Err(Error::input(format!("--ranks must be from 1 to {MAX_RANKS}, not {count}")))
        }
        None if counts.len() > MAX_COUNTS => {
            Err(Error::input(format!("--ranks is limited to {MAX_COUNTS} counts")))
        }
        None => Ok(()),
    }
}

/// Predicts `workload` on each of `counts` ranks, with `threads` on each. With no counts, it takes
/// the powers of two until past the fastest. Collective.
pub fn predict(
    world: &Comm,
    profile: &Profile,
    workload: &Workload,
    counts: &[usize],
    threads: usize,
    observer: &mut dyn Observer,
) -> Result<Prediction> {
    check_counts(counts)?;
    check_threads(Some(threads)).map_err(|problem| problem.into_error())?;
    if profile.network().is_none() && counts.iter().any(|&count| count > 1) {
        return Err(Error::input(
            "the machine's file has no latency_seconds and bytes_per_second. Run `cluster bench` on \
             two ranks or more",
        ));
    }
    let forecast = workload.forecast(world, profile.kernel, threads, observer)?;
    let most = if profile.network().is_some() { MAX_RANKS } else { 1 };
    let next = |&ranks: &usize| (ranks < most).then(|| most.min(ranks + (ranks / FINENESS).max(1)));
    let mut tried =
        std::iter::successors(Some(1), next).chain(counts.iter().copied()).collect::<Vec<_>>();
    tried.extend((0..=most.ilog2()).map(|power| 1 << power));
    tried.sort_unstable();
    tried.dedup();
    let curve = tried.into_iter().map(|ranks| Ok((ranks, forecast.times(profile, ranks)?.total())));
    let curve: Vec<(usize, f64)> = curve.collect::<Result<_>>()?;
    let efficiency = |(ranks, seconds): (usize, f64)| curve[0].1 / (ranks as f64 * seconds);
    let quickest = |least_efficiency: f64| {
        let points = curve.iter().copied().filter(|&point| efficiency(point) >= least_efficiency);
        points.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(curve[0])
    };
    let (worthwhile, fastest) = (quickest(WORTHWHILE_EFFICIENCY), quickest(0.0));

    let best = profile.network().map(|_| [worthwhile, fastest]);

    let doubling = |&ranks: &usize| (ranks < most.min(2 * fastest.0)).then(|| most.min(2 * ranks));
    let counts = if counts.is_empty() {
        std::iter::successors(Some(1), doubling).collect()
    } else {
        counts.to_vec()
    };
    let row = |&ranks: &usize| {
        let (times, demands) = (forecast.times(profile, ranks)?, forecast.demands(ranks));
        Ok(Predicted {
            ranks,
            seconds: times.total(),
            efficiency: efficiency((ranks, times.total())),
            compute_seconds: times.compute,
            communication_seconds: times.communication,
            io_seconds: times.io,
            is_estimate: forecast.estimate().is_some(),
            memory_bytes: (profile.base_memory_bytes as f64 + RUN_MEMORY + demands.memory) as u64,
            messages_a_step: demands.messages,
            bytes_a_step: demands.bytes,
            worthwhile_ranks: best.map(|_| worthwhile.0),
            fastest_ranks: best.map(|_| fastest.0),
        })
    };
    let rows = counts.iter().map(row).collect::<Result<_>>()?;
    let largest = counts.iter().copied().max().unwrap_or(1);
    let mut caveats = Vec::from_iter(forecast.estimate());
    caveats.extend(forecast.caveats(largest));
    caveats.extend(profile.caveats(largest.max(fastest.0), threads));
    Ok(Prediction { description: forecast.describe(), unit: forecast.unit(), rows, best, caveats })
}
