//! Whether a file's ids tell its bodies apart.

use ringfield_nbody::System;

/// Fibonacci hashing spreads any regular run of ids evenly over the ranks.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Whether no two bodies have the same id. Collective.
pub(crate) fn are_unique(system: &System) -> bool {
    let (comm, ids) = (&system.comm, &system.bodies.ids);
    if ascend(system) {
        return true;
    }
    // Repeats within a rank come first: sent on, equal ids would all land on one rank.
    let mut own = ids.clone();
    if comm.first_rank_where(has_repeat(&mut own)).is_some() {
        return false;
    }
    let mut parts = vec![Vec::new(); comm.size()];
    for id in own {
        parts[(id.wrapping_mul(GOLDEN_RATIO) >> 32) as usize % comm.size()].push(id);
    }
    comm.first_rank_where(has_repeat(&mut comm.all_to_all(parts).concat())).is_none()
}

/// Whether the ids ascend on each rank, and from each rank to the next, as they mostly do.
fn ascend(system: &System) -> bool {
    let (comm, ids) = (&system.comm, &system.bodies.ids);
    let ends = [ids.first(), ids.last()].map(|id| id.copied().unwrap_or(0));
    let ends = &comm.all_gather_value(ends)[..system.partition.occupied_ranks()];
    comm.first_rank_where(!ids.is_sorted_by(|a, b| a < b)).is_none()
        && ends.is_sorted_by(|below, above| below[1] < above[0])
}

fn has_repeat(ids: &mut [u64]) -> bool {
    ids.sort_unstable();
    ids.windows(2).any(|pair| pair[0] == pair[1])
}
