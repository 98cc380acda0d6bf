//! The reduced solver of Pacheco, *An Introduction to Parallel Programming*.
//!
//! Body i lives on rank i mod p. Positions and sums go all the way round the ring in one buffer, p
//! messages a step, and a pair is taken where the home body has the lower index.

use bytemuck::cast_slice;
use ringfield_comm::{Comm, Partition, Plan, Result};
use ringfield_compute::{Team, even_part};

use super::direct::{Direct, Job, Traversal, stripe_count};
use super::home::Home;
use super::kernel::{OwnPartners, Partners, Shape};
use super::parcel::{self, Parcel, Visitors};
use super::plan::{Planner, RankPlan};
use super::{Field, Settings, Solver, Want};
use crate::System;

const TAG: u16 = 0;

pub(super) struct Cyclic {
    groups: usize,
    stripes: usize,
    buffer: Parcel,
}

/// Enough for the fullest rank.
fn buffer_groups(partition: Partition, shape: &Shape) -> usize {
    shape.groups(partition.count(0))
}

/// What a rank has just done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It took the pairs between its own bodies and the visitors.
    Pairs,
    /// It passed its visitors on, and took in the next.
    Pass,
}

impl Traversal for Cyclic {
    const MUTUAL: bool = true;

    fn new(_: &Comm, partition: Partition, threads: usize, shape: &Shape) -> Cyclic {
        // Later diagonals of the triangle are shorter, so threads need more stripes to stay busy.
        let stripes = if threads == 1 { 1 } else { stripe_count(partition.count(0), 4 * threads) };
        Cyclic { groups: buffer_groups(partition, shape), stripes, buffer: Parcel::new() }
    }

    fn planner(partition: Partition, threads: usize, shape: Shape) -> Planner {
        let (groups, ranks) = (buffer_groups(partition, &shape), partition.ranks());
        let bytes = parcel::bytes(groups * shape.parcel_words());
        let pass = if ranks > 1 { Plan::awaited(1, bytes) } else { Plan::default() };
        Box::new(move |_| RankPlan {
            pairs: ranks as f64 * shape.pairs(groups, groups + 1) / 2.0,
            threads: threads.min(stripe_count(partition.count(0), threads)),
            messages: pass.repeated(ranks as u64),
            // The library copies a buffer that it replaces.
            memory: bytes + pass.bytes as usize,
            ..RankPlan::default()
        })
    }

    fn traverse(&mut self, job: Job, home: Home) {
        self.go_round(job, home, |_, _, _, _| {});
    }
}

impl Cyclic {
    /// `observe` sees each stage, with the visitors' owner, the home and the visitors' totals.
    fn go_round(
        &mut self,
        job: Job,
        mut home: Home,
        mut observe: impl FnMut(Stage, usize, &Home, &[f64]),
    ) {
        let Job { comm, kernel, scale, .. } = job;
        let (shape, rank, ranks) = (kernel.shape(), comm.rank(), comm.size());
        parcel::resize(&mut self.buffer, self.groups * shape.parcel_words());
        let (sources, mut sums) = parcel::open(&mut self.buffer, shape, self.groups);
        kernel.start(&mut home, sources, &mut sums, scale);
        for phase in 0..ranks {
            let owner = (rank + phase) % ranks;
            // The visitor in the same row as a home body has the higher index if its rank is higher.
            let own = if owner > rank { OwnPartners::SameOrHigher } else { OwnPartners::Higher };
            self.take_pairs(job, &mut home, own);
            observe(Stage::Pairs, owner, &home, cast_slice(&self.buffer));
            if ranks > 1 {
                let (below, above) = ((rank + ranks - 1) % ranks, (rank + 1) % ranks);
                comm.send_receive_in_place(&mut self.buffer, below, above, TAG);
            }
            observe(Stage::Pass, (owner + 1) % ranks, &home, cast_slice(&self.buffer));
        }
        kernel.finish(&mut home, cast_slice(&self.buffer), scale);
    }

    /// Takes the triangle of pairs one diagonal of stripes at a time. The stripes on a diagonal
    /// touch distinct sums, and each sum gets its terms in the same order as on one thread.
    fn take_pairs(
        &mut self,
        Job { team, kernel, scale, .. }: Job,
        home: &mut Home,
        own: OwnPartners,
    ) {
        let (shape, groups, stripes) = (kernel.shape(), self.groups, self.stripes);
        let stripe = |stripe| even_part(&(0..groups), stripe, stripes);
        for distance in 0..stripes {
            let (sources, sums) = parcel::open(&mut self.buffer, shape, groups);
            let mut rest = Visitors { first_group: 0, groups, sources, sums };
            rest.split_off(shape, stripe(distance).start);
            let visitors = (distance..stripes).map(|far| rest.split_off(shape, stripe(far).len()));
            let cells = home.stripes(shape, (0..stripes - distance).map(stripe)).zip(visitors);
            team.for_each(cells, |(mut home, mut visitors)| {
                if distance == 0 {
                    kernel.meet_own(&mut home, &mut visitors, own, scale);
                }
                kernel.meet(&mut home, &mut visitors, Partners::Higher, scale);
                if visitors.first_group + visitors.groups == groups {
                    kernel.fold(&mut home);
                }
                if home.first_group == 0 {
                    kernel.flush(&mut visitors.sums);
                }
            });
        }
    }
}

/// One rank's sums after one stage of the ring pass, as accelerations.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceRow {
    /// What the rank has just done.
    pub stage: Stage,
    /// The rank that the visitors belong to.
    pub owner: usize,
    /// The sums that stay with the rank's own bodies.
    pub home: Vec<[f64; 3]>,
    /// The sums that travel with the visitors.
    pub visiting: Vec<[f64; 3]>,
}

/// Records one evaluation by the cyclic solver, stage by stage. Collective.
pub fn trace_cyclic(system: &System, settings: Settings) -> Result<Vec<TraceRow>> {
    let (team, mut rows) = (Team::solo(), Vec::new());
    let settings = Settings { solver: Solver::Cyclic, ..settings };
    let mut direct = Direct::<Cyclic>::new(system, &team, settings)?;
    direct.prepare(
        &system.bodies,
        Want::Acceleration,
        &mut Field::default(),
        |cyclic, job, home| {
            let in_user_units = |mut accelerations: Vec<[f64; 3]>, totals: &[f64]| {
                let mut sums = Home { accelerations: &mut accelerations, ..Home::default() };
                job.kernel.finish(&mut sums, totals, job.scale);
                accelerations
            };
            cyclic.go_round(job, home, |stage, owner, home, totals| {
                let visiting = in_user_units(vec![[0.0; 3]; system.partition.count(owner)], totals);
                let home = in_user_units(home.accelerations.to_vec(), &[]);
                rows.push(TraceRow { stage, owner, home, visiting });
            });
        },
    );
    Ok(rows)
}
