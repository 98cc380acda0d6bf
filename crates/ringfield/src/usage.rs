//! The time, memory and messages that a job used.

use std::ops::Add;
use std::time::{Duration, Instant};

use ringfield_comm::{Comm, Operation, Traffic};
use ringfield_compute::process;
use serde::{Deserialize, Serialize};

use crate::Machine;

/// The part of a summary that every kind of job has. Each figure is the largest of any rank.
#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    /// Ringfield's version.
    pub version: &'static str,
    /// The number of ranks.
    pub ranks: usize,
    /// Threads on a rank.
    pub threads: usize,
    /// The MPI library, if there was one.
    pub mpi_library: Option<String>,
    /// Where the time went, in all the jobs of a run that was resumed.
    pub seconds: Seconds,
    /// The same on each rank, in the last of those jobs.
    pub rank_seconds: Vec<Seconds>,
    /// Resident memory at its peak, or 0 where the system does not tell.
    pub peak_memory_bytes: u64,
    /// Messages sent, those for reading and writing included.
    pub messages_sent: u64,
    /// Bytes in those messages.
    pub bytes_sent: u64,
}

/// Wall time, without MPI's start-up.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Seconds {
    /// All of it.
    pub total: f64,
    /// What is neither of the next two.
    pub compute: f64,
    /// Waiting for other ranks, outside reading and writing.
    pub communication: f64,
    /// Reading and writing.
    pub io: f64,
}

impl Add for Seconds {
    type Output = Seconds;

    fn add(self, other: Seconds) -> Seconds {
        Seconds {
            total: self.total + other.total,
            compute: self.compute + other.compute,
            communication: self.communication + other.communication,
            io: self.io + other.io,
        }
    }
}

/// Times a job on one rank.
pub(crate) struct Stopwatch {
    world: Comm,
    start: Instant,
    traffic_before: Traffic,
    io: Duration,
    waiting_in_io: Duration,
}

impl Stopwatch {
    pub(crate) fn start(world: &Comm) -> Stopwatch {
        world.time_waits();
        let (io, waiting_in_io) = Default::default();
        let (start, traffic_before) = (Instant::now(), world.traffic());
        Stopwatch { world: world.clone(), start, traffic_before, io, waiting_in_io }
    }

    /// Counts `work` as reading or writing.
    pub(crate) fn io<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let (start, waited) = (Instant::now(), self.world.traffic().waiting);
        let result = work();
        self.waiting_in_io += self.world.traffic().waiting - waited;
        self.io += start.elapsed();
        result
    }

    /// Collective.
    pub(crate) fn usage(&self, machine: &Machine) -> Usage {
        let (traffic, before, total) =
            (self.world.traffic(), self.traffic_before, self.start.elapsed());
        let waiting = traffic.waiting - before.waiting - self.waiting_in_io;
        let compute = total.saturating_sub(waiting + self.io);
        let times = [total, compute, waiting, self.io].map(|time| time.as_secs_f64());
        let mut counts = [
            machine.team.threads() as u64,
            process::peak_memory().unwrap_or(0),
            traffic.messages - before.messages,
            traffic.bytes - before.bytes,
        ];
        let each = self.world.all_gather_value(times);
        let most = [0, 1, 2, 3].map(|part| each.iter().map(|own| own[part]).fold(0.0, f64::max));
        self.world.all_reduce(&mut counts, Operation::Max);
        let named = |[total, compute, communication, io]: [f64; 4]| Seconds {
            total,
            compute,
            communication,
            io,
        };
        let [threads, peak_memory_bytes, messages_sent, bytes_sent] = counts;
        Usage {
            version: env!("CARGO_PKG_VERSION"),
            ranks: self.world.size(),
            threads: threads as usize,
            mpi_library: machine.library.clone(),
            seconds: named(most),
            rank_seconds: each.into_iter().map(named).collect(),
            peak_memory_bytes,
            messages_sent,
            bytes_sent,
        }
    }
}
