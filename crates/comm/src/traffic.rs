//! What a rank has sent, and how long it has waited.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// One rank's totals, over a communicator and all that were split from it.
///
/// A broadcast, all-gather, reduction or barrier counts as one message of the bytes that the rank
/// contributes, since the library does not tell how it moves them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Messages sent.
    pub messages: u64,
    /// Bytes sent.
    pub bytes: u64,
    /// Time inside calls that wait for other ranks.
    pub waiting: Duration,
}

#[derive(Default)]
pub(crate) struct Meter {
    messages: AtomicU64,
    bytes: AtomicU64,
    waiting_nanoseconds: AtomicU64,
}

impl Meter {
    pub(crate) fn count(&self, bytes: usize) {
        self.messages.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }

    pub(crate) fn time<R>(&self, wait: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = wait();
        self.waiting_nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    pub(crate) fn read(&self) -> Traffic {
        Traffic {
            messages: self.messages.load(Relaxed),
            bytes: self.bytes.load(Relaxed),
            waiting: Duration::from_nanos(self.waiting_nanoseconds.load(Relaxed)),
        }
    }
}
