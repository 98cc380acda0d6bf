//! Timing work that ranks do together.

use std::time::Instant;

use ringfield_comm::{Comm, Operation};

const BATCHES: usize = 5;

/// The slowest rank's seconds for one call of `work`: the median of batches that take about `budget`
/// in all. All ranks make as many calls, and get the same answer. Collective.
pub(super) fn seconds(comm: &Comm, budget: f64, mut work: impl FnMut()) -> f64 {
    let mut batch = |repeats: usize| {
        comm.barrier();
        let start = Instant::now();
        (0..repeats).for_each(|_| work());
        comm.all_reduce_value(start.elapsed().as_secs_f64(), Operation::Max) / repeats as f64
    };
    // The first call pays for connections and page faults.
    batch(1);
    let rough = batch(1).max(1e-8);
    let calls = (budget / rough) as usize;
    let mut times: Vec<_> =
        (0..calls.min(BATCHES)).map(|_| batch((calls / BATCHES).max(1))).collect();
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or(rough)
}
