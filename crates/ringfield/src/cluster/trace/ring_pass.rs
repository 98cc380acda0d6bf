//! Which pair forces are in which sum, after each phase of the cyclic solver.
//!
//! Sums are linear in the masses. So with only body j massive, the sums that are not 0 are those
//! that hold a force from j.

use ringfield_comm::{Comm, Layout, Result, in_process};
use ringfield_nbody::gravity::{Settings, Stage, TraceRow, trace_cyclic};
use ringfield_nbody::{Body, System};

use super::{MAX_RANKS, check_range};

const MAX_BODIES: usize = 128;

/// One rank after one phase. Each sum is a body, and the bodies whose forces on it have been added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phase {
    /// What the rank has just done.
    pub stage: Stage,
    /// The sums that stay with its own bodies.
    pub home: Vec<(usize, Vec<usize>)>,
    /// The sums that travel with the visitors.
    pub visiting: Vec<(usize, Vec<usize>)>,
}

/// Each rank's phases in one evaluation of the forces.
pub fn trace_ring_pass(ranks: usize, bodies: usize) -> Result<Vec<Vec<Phase>>> {
    check_range("ranks", ranks, MAX_RANKS)?;
    check_range("bodies", bodies, MAX_BODIES)?;
    in_process(ranks, |world| record(world, bodies)).into_iter().collect()
}

fn record(world: &Comm, bodies: usize) -> Result<Vec<Phase>> {
    let with_massive = |massive: usize| {
        let body = |i| Body::new(i as u64, f64::from(i == massive), [i as f64, 0.0, 0.0], [0.0; 3]);
        trace_cyclic(&System::from_fn(world, Layout::Cyclic, bodies, body)?, Settings::default())
    };
    let traces: Vec<Vec<TraceRow>> = (0..bodies).map(with_massive).collect::<Result<_>>()?;
    let phase = |(number, row): (usize, &TraceRow)| {
        let sums = |owner: usize, of: fn(&TraceRow) -> &Vec<[f64; 3]>| {
            let sources = |place: usize| {
                (0..bodies).filter(|&j| of(&traces[j][number])[place][0] != 0.0).collect()
            };
            (0..of(row).len()).map(|place| (owner + place * world.size(), sources(place))).collect()
        };
        Phase {
            stage: row.stage,
            home: sums(world.rank(), |row| &row.home),
            visiting: sums(row.owner, |row| &row.visiting),
        }
    };
    Ok(traces[0].iter().enumerate().map(phase).collect())
}
