//! Running a case on several rank counts, beside its prediction.

use std::path::Path;

use ringfield_comm::{Comm, Error, Result};
use ringfield_compute::process;
use ringfield_formats::Remark;
use serde::Serialize;

use super::predict::{check_counts, predict};
use super::{Profile, Workload, bench};
use crate::quantities::{counted, in_seconds};
use crate::{Machine, Observer, Silent, Usage, post};

/// A run on one rank count.
#[derive(Clone, Debug, Serialize)]
pub struct Measured {
    /// The number of ranks.
    pub ranks: usize,
    /// The whole run, without MPI's start-up.
    pub seconds: f64,
    /// Against the fewest ranks that were run.
    pub speed_up: f64,
    /// The speed-up over the growth in ranks.
    pub efficiency: f64,
    /// The most that a rank held.
    pub memory_bytes: u64,
    /// The predicted time.
    pub predicted_seconds: f64,
    /// The predicted efficiency, against the same ranks.
    pub predicted_efficiency: f64,
    /// The predicted memory.
    pub predicted_memory_bytes: u64,
    /// Whether ranks shared cores. The prediction gives each its own.
    pub shares_cores: bool,
}

/// Runs `workload` on the first ranks of `world`, for each of `counts`, with one thread a rank and
/// a temporary folder. Without a `profile`, it then measures one. Only rank 0 gets rows. Call
/// [`Workload::check`] first, so that no run is wasted. Collective.
pub fn scale(
    world: &Comm,
    workload: &Workload,
    counts: &[usize],
    profile: Option<Profile>,
    observer: &mut dyn Observer,
) -> Result<Vec<Measured>> {
    check_counts(counts)?;
    if let Some(count) = counts.iter().find(|&&count| count > world.size()) {
        let started = counted(world.size(), "rank");
        return Err(Error::input(format!("--ranks asks for {count}, but the job has {started}")));
    }
    let base_memory = process::peak_memory().unwrap_or(0);
    let temporary = world.on_root(|| {
        tempfile::tempdir()
            .map_err(|cause| Error::input(format!("cannot make a temporary folder: {cause}")))
    })?;
    let folder = temporary.as_ref().map(|folder| folder.path());

    // A process's peak memory can only rise, so the runs that need the least come first.
    let mut counts = counts.to_vec();
    counts.sort_unstable();
    counts.dedup();
    let mut runs = Vec::new();
    for &count in counts.iter().rev() {
        let run = on_first(world, count, |machine| {
            let output = folder.unwrap_or(Path::new("")).join("run");
            let mut warnings = Warnings { observer: &mut *observer, are_heard: runs.is_empty() };
            Ok((workload.run(machine, &output, &mut warnings)?, machine.shares_cores()))
        })?;
        if let Some(((usage, _), _)) = &run {
            let seconds = in_seconds(usage.seconds.total);
            observer.remark(Remark::Note(format!("{}: {seconds}", counted(count, "rank"))));
        }
        runs.extend(run);
    }
    runs.reverse();

    let sound =
        runs.iter().filter(|(_, shares_cores)| !shares_cores).map(|((usage, _), _)| usage.ranks);
    let measured_on = world.broadcast_value(sound.max().unwrap_or(0).max(2).min(world.size()), 0);
    let profile = match profile {
        Some(profile) => Some(profile),
        None => on_first(world, measured_on, |machine| {
            bench::measure(machine, folder, base_memory, observer)
        })?
        .flatten(),
    };
    let rows =
        world.on_root(|| profile.map_or(Ok(Vec::new()), |profile| compare(&runs, &profile)))?;
    Ok(rows.unwrap_or_default())
}

fn on_first<R>(
    world: &Comm,
    ranks: usize,
    work: impl FnOnce(&Machine) -> Result<R>,
) -> Result<Option<R>> {
    let outcome =
        post::only_on(world, world.rank() < ranks, |first| work(&Machine::on(first, Some(1))?));
    world.agree(outcome.transpose())
}

fn compare(runs: &[((Usage, Workload), bool)], profile: &Profile) -> Result<Vec<Measured>> {
    let Some(((first, workload), _)) = runs.first() else { return Ok(Vec::new()) };
    let counts: Vec<_> = runs.iter().map(|((usage, _), _)| usage.ranks).collect();
    let predicted = predict(&Comm::solo(), profile, workload, &counts, 1, &mut Silent)?.rows;
    let rows = runs.iter().zip(&predicted).map(|(((usage, _), shares_cores), row)| {
        let speed_up = first.seconds.total / usage.seconds.total;
        Measured {
            ranks: usage.ranks,
            seconds: usage.seconds.total,
            speed_up,
            efficiency: speed_up * first.ranks as f64 / usage.ranks as f64,
            memory_bytes: usage.peak_memory_bytes,
            predicted_seconds: row.seconds,
            predicted_efficiency: row.efficiency / predicted[0].efficiency,
            predicted_memory_bytes: row.memory_bytes,
            shares_cores: *shares_cores,
        }
    });
    Ok(rows.collect())
}

/// Passes on a wish to stop, a run's warnings if they `are_heard`, and nothing else.
struct Warnings<'a, 'b> {
    observer: &'a mut (dyn Observer + 'b),
    are_heard: bool,
}

impl Observer for Warnings<'_, '_> {
    fn remark(&mut self, remark: Remark) {
        if self.are_heard && matches!(remark, Remark::Warning(_)) {
            self.observer.remark(remark);
        }
    }

    fn wants_stop(&mut self) -> bool {
        self.observer.wants_stop()
    }
}
