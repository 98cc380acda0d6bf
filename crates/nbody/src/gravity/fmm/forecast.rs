//! About what an evaluation takes. The figures are fitted to Plummer's sphere.

use ringfield_comm::{Partition, Plan};

use crate::gravity::plan::Planner;
use crate::gravity::{RankPlan, Settings, Want};

/// Those of `ring` in `double`, on the core that the figures are from.
const NANOSECONDS_A_PAIR: f64 = 0.28;
const BYTES_A_BODY: f64 = 250.0;
/// A body goes to its domain, and its field comes back.
const BYTES_THERE_AND_BACK: f64 = 64.0;
/// A domain is taken as a cube of branches, and imports those within two of it.
const BRANCHES: f64 = 1000.0;
const BYTES_AN_IMPORT: f64 = 55.0;
/// Those in which every rank sends to every other.
const EXCHANGES: usize = 5;

/// About the time of an evaluation on one current core.
pub fn nanoseconds_a_body(error: f64) -> f64 {
    600.0 * libm::pow(1e-3 / error, 0.37)
}

pub(in crate::gravity) fn planner(
    settings: Settings,
    partition: Partition,
    threads: usize,
    _: Want,
) -> Planner {
    let (total, ranks) = (partition.total() as f64, partition.ranks());
    let (own, others) = (total / ranks as f64, 1.0 - 1.0 / ranks as f64);
    let side = libm::cbrt(BRANCHES / ranks as f64);
    let imported =
        BYTES_AN_IMPORT * total * (((side + 4.0).powi(3) - side.powi(3)) / BRANCHES).min(others);
    Box::new(move |rank| RankPlan {
        bodies: partition.count(rank),
        pairs: own * nanoseconds_a_body(settings.force_error) / NANOSECONDS_A_PAIR,
        threads,
        messages: Plan::awaited(
            EXCHANGES * (ranks - 1),
            (BYTES_THERE_AND_BACK * own * others + imported) as usize,
        ),
        memory: (BYTES_A_BODY * own + 2.0 * imported) as usize,
    })
}
