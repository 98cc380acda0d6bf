//! The right to call MPI, which one thread has at a time, and none after the end.
//!
//! A `Mutex` would add 7% to a short message within a node.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

const OPEN: u8 = 0;
const TAKEN: u8 = 1;
const CLOSED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(OPEN);
static IS_RESERVED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HAS_RESERVATION: Cell<bool> = const { Cell::new(false) };
}

/// The right to call MPI, until it is dropped.
pub(super) struct Entered {
    state_after: u8,
}

/// Waits for the right to call MPI. `None` once MPI has been finalised.
#[inline]
pub(super) fn enter() -> Option<Entered> {
    let entered = || Entered { state_after: OPEN };
    if HAS_RESERVATION.get() {
        return (STATE.load(Relaxed) != CLOSED).then(entered);
    }
    loop {
        assert!(!IS_RESERVED.load(Relaxed), "an unthreaded session was used from another thread");
        match STATE.compare_exchange(OPEN, TAKEN, Acquire, Relaxed) {
            Ok(_) => return Some(entered()),
            Err(CLOSED) => return None,
            Err(_) => std::thread::yield_now(),
        }
    }
}

impl Entered {
    /// Refuses every later call from another thread.
    pub(super) fn reserve(&self) {
        IS_RESERVED.store(true, Relaxed);
        HAS_RESERVATION.set(true);
    }

    /// Refuses every later call.
    pub(super) fn close(&mut self) {
        self.state_after = CLOSED;
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        STATE.store(self.state_after, Release);
    }
}
