//! What a rank has sent, and how long it has waited.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

/// One rank's totals, over a communicator and all that were split from it.
///
/// A broadcast, all-gather, reduction or barrier counts as one message of the bytes that the rank
/// contributes, since the library does not tell how it moves them. The
/// [`algorithms`](crate::algorithms) count the message of each step, as one however long it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Messages sent.
    pub messages: u64,
    /// Bytes sent.
    pub bytes: u64,
    /// Time inside calls that wait for other ranks, since [`time_waits`](crate::Comm::time_waits).
    pub waiting: Duration,
}

#[derive(Default)]
pub(crate) struct Meter {
    messages: AtomicU64,
    bytes: AtomicU64,
    waiting_nanoseconds: AtomicU64,
    has_clock: AtomicBool,
}

/// A locked addition would slow short messages down, and only one thread at a time sends.
#[inline]
fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed) + amount, Relaxed);
}

impl Meter {
    #[inline]
    pub(crate) fn count(&self, bytes: usize) {
        add(&self.messages, 1);
        add(&self.bytes, bytes as u64);
    }

    pub(crate) fn start_clock(&self) {
        self.has_clock.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn time<R>(&self, wait: impl FnOnce() -> R) -> R {
        let start = self.has_clock.load(Relaxed).then(Instant::now);
        let result = wait();
        if let Some(start) = start {
            add(&self.waiting_nanoseconds, start.elapsed().as_nanos() as u64);
        }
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
