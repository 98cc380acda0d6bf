//! The messages that a rank will send, known ahead of the run.

use std::ops::Add;

use crate::algorithms::{Schedule, TreeBroadcast};
use crate::{Cost, Link};

/// One rank's messages in a stretch of work: what [`Traffic`](crate::Traffic) will count, and what
/// they will cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plan {
    /// Messages sent.
    pub messages: u64,
    /// Bytes sent.
    pub bytes: u64,
    /// The messages that the rank waits for.
    pub awaited: Cost,
    /// The messages that travel while it works.
    pub overlapped: Cost,
}

impl Plan {
    /// `messages`, with `bytes` in all, that the rank waits for.
    pub fn awaited(messages: usize, bytes: usize) -> Plan {
        let awaited = Cost { latencies: messages as f64, bytes: bytes as f64 };
        Plan { messages: messages as u64, bytes: bytes as u64, awaited, ..Plan::default() }
    }

    /// The same messages, but travelling while the rank works.
    pub fn behind_work(self) -> Plan {
        Plan { awaited: Cost::default(), overlapped: self.overlapped + self.awaited, ..self }
    }

    /// An all-gather of `total` bytes, `own` of them this rank's. A good library takes a tree's
    /// rounds and a ring's bytes.
    pub fn all_gather(own: usize, total: usize, ranks: usize) -> Plan {
        let latencies = TreeBroadcast::new(ranks, 0, 0).rounds() as f64;
        let bytes = total as f64 * (ranks - 1) as f64 / ranks as f64;
        Plan::collective(own, ranks, Cost { latencies, bytes })
    }

    /// An all-reduce of a few `bytes`, which by recursive doubling costs as much as a tree.
    pub fn all_reduce(bytes: usize, ranks: usize) -> Plan {
        Plan::collective(bytes, ranks, TreeBroadcast::new(ranks, bytes, 0).cost(1))
    }

    fn collective(own: usize, ranks: usize, awaited: Cost) -> Plan {
        if ranks == 1 { Plan::default() } else { Plan { awaited, ..Plan::awaited(1, own) } }
    }

    /// All of it, `times` over.
    pub fn repeated(self, times: u64) -> Plan {
        Plan {
            messages: self.messages * times,
            bytes: self.bytes * times,
            awaited: self.awaited * times as f64,
            overlapped: self.overlapped * times as f64,
        }
    }

    /// The seconds that the messages add. Overlapped ones have `cover` seconds of work to hide
    /// behind, and `overlap`, from 0 to 1, is how well that succeeds.
    pub fn seconds(&self, link: Link, cover: f64, overlap: f64) -> f64 {
        let overlapped = self.overlapped.seconds(link);
        self.awaited.seconds(link) + overlapped - overlap * overlapped.min(cover)
    }
}

impl Add for Plan {
    type Output = Plan;

    fn add(self, other: Plan) -> Plan {
        Plan {
            messages: self.messages + other.messages,
            bytes: self.bytes + other.bytes,
            awaited: self.awaited + other.awaited,
            overlapped: self.overlapped + other.overlapped,
        }
    }
}
