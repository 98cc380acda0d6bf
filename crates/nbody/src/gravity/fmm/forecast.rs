//! About what an evaluation takes. The figures are fitted to Plummer's sphere.

use ringfield_comm::{Partition, Plan};

use crate::gravity::plan::{NANOSECONDS_A_PAIR, Planner};
use crate::gravity::{RankPlan, Settings, Want};

const BYTES_A_BODY: f64 = 230.0;
/// A body goes to its domain, and its field comes back.
const BYTES_THERE_AND_BACK: f64 = 64.0;
/// A domain of n bodies imports about this times n^(2/3), each with its share of cells.
const SURFACE: f64 = 25.0;
const BYTES_AN_IMPORT: f64 = 90.0;
/// Those in which every rank sends to every other.
const EXCHANGES: usize = 14;

/// About the time of an evaluation on one current core.
pub fn nanoseconds_a_body(error: f64) -> f64 {
    480.0 * libm::pow(1e-3 / error.min(2e-3), 0.3)
}

pub(in crate::gravity) fn planner(
    settings: Settings,
    partition: Partition,
    threads: usize,
    _: Want,
) -> Planner {
    let (total, ranks) = (partition.total() as f64, partition.ranks());
    let (own, others) = (total / ranks as f64, 1.0 - 1.0 / ranks as f64);
    let imported = BYTES_AN_IMPORT * (SURFACE * libm::cbrt(own * own)).min(total * others);
    Box::new(move |rank| RankPlan {
        bodies: partition.count(rank),
        pairs: own * nanoseconds_a_body(settings.force_error) / NANOSECONDS_A_PAIR,
        threads,
        messages: Plan::awaited(
            EXCHANGES * (ranks - 1),
            (BYTES_THERE_AND_BACK * own * others + imported) as usize,
        ),
        memory: (BYTES_A_BODY * own + BYTES_THERE_AND_BACK / 2.0 * own * others + 2.0 * imported)
            as usize,
    })
}
