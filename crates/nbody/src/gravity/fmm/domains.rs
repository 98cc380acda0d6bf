//! Sending each body to the rank that has its branch, and its field back.

use std::ops::Range;

use ringfield_comm::{Comm, Operation};
use ringfield_compute::Team;
use ringfield_compute::process::zeroed;

use super::Scaled;
use super::trunk::Trunk;

/// The bodies in a thread's task.
pub(super) const STRIPE: usize = 1 << 14;

/// Where this rank's bodies go, and where its branches' bodies come from.
pub(super) struct Domains {
    /// Each rank's first branch, and then their number.
    starts: Vec<usize>,
    pub(super) own: Range<usize>,
    /// Each branch's bodies, on all ranks together.
    pub(super) totals: Vec<u64>,
    /// For each of this rank's bodies: its branch, and its place among those that go to that rank.
    pub(super) branch_of: Vec<u32>,
    places: Vec<u32>,
    /// For each rank, how many it sends for each of this rank's branches.
    counts: Vec<Vec<u32>>,
}

/// Cuts `work` into `ranks` runs, so that the largest is as small as can be.
fn share_out(work: &[u64], ranks: usize) -> Vec<usize> {
    let starts_within = |most: u64| {
        let (mut starts, mut load) = (vec![0], 0);
        for (branch, &own) in work.iter().enumerate() {
            if load + own > most {
                starts.push(branch);
                load = 0;
            }
            load += own;
        }
        starts
    };
    let (mut low, mut high) = (work.iter().copied().max().unwrap_or(0), work.iter().sum::<u64>());
    while low < high {
        let middle = low.midpoint(high);
        if starts_within(middle).len() <= ranks { high = middle } else { low = middle + 1 }
    }
    let mut starts = starts_within(high);
    starts.resize(ranks + 1, work.len());
    starts
}

impl Domains {
    /// Also gives the records that each rank has sent, branch by branch. `costs` are the work that
    /// each body took last time, if there was one. Collective.
    pub(super) fn new(
        comm: &Comm,
        team: &Team,
        trunk: &Trunk,
        bodies: &Scaled,
        costs: &[u32],
    ) -> (Domains, Vec<Vec<f64>>) {
        let (count, branches, width) = (bodies.len(), trunk.branches.len(), bodies.width());
        let mut branch_of = zeroed::<u32>(count);
        let stripe = STRIPE.max(count.div_ceil(4 * team.threads()));
        let mut tallies = vec![vec![[0_u64; 2]; branches]; count.div_ceil(stripe)];
        team.for_each(
            branch_of.chunks_mut(stripe).zip(&mut tallies).enumerate(),
            |(number, (found, tally))| {
                trunk.locate(|row| bodies.point(number * stripe + row), found);
                for (row, &branch) in (number * stripe..).zip(&*found) {
                    let [bodies, work] = &mut tally[branch as usize];
                    (*bodies, *work) =
                        (*bodies + 1, *work + u64::from(costs.get(row).copied().unwrap_or(1)));
                }
            },
        );
        let sum = |part: usize| {
            Vec::from_iter(
                (0..branches)
                    .map(|branch| tallies.iter().map(|tally| tally[branch][part]).sum::<u64>()),
            )
        };
        let (sent, mut work) = (sum(0), sum(1));
        let mut totals = sent.clone();
        comm.all_reduce(&mut totals, Operation::Sum);
        comm.all_reduce(&mut work, Operation::Sum);
        let starts = share_out(&work, comm.size());
        let runs = || starts.windows(2).map(|ends| ends[0]..ends[1]);

        // Each stripe gets its own part of each branch's records, so they keep the order of the input.
        let mut records = Vec::from_iter(
            runs().map(|run| zeroed::<f64>(width * sent[run].iter().sum::<u64>() as usize)),
        );
        let mut rooms = Vec::from_iter(tallies.iter().map(|_| Vec::with_capacity(branches)));
        for (run, records) in runs().zip(&mut records) {
            let (mut rest, mut place) = (&mut records[..], 0);
            for branch in run {
                for (tally, room) in tallies.iter().zip(&mut rooms) {
                    let own = tally[branch][0] as usize;
                    room.push((
                        place as u32,
                        rest.split_off_mut(..width * own).expect("they were counted"),
                    ));
                    place += own;
                }
            }
        }
        let mut places = zeroed::<u32>(count);
        team.for_each(
            places.chunks_mut(stripe).zip(rooms).enumerate(),
            |(number, (places, mut room))| {
                for (row, place) in (number * stripe..).zip(places) {
                    let (next, rest) = &mut room[branch_of[row] as usize];
                    bodies.record(row, rest.split_off_mut(..width).expect("it was counted"));
                    (*place, *next) = (*next, *next + 1);
                }
            },
        );
        let counts = comm.all_to_all(
            runs().map(|run| sent[run].iter().map(|&count| count as u32).collect()).collect(),
        );
        let own = starts[comm.rank()]..starts[comm.rank() + 1];
        (Domains { starts, own, totals, branch_of, places, counts }, comm.all_to_all(records))
    }

    pub(super) fn owner(&self, branch: usize) -> usize {
        self.starts.partition_point(|&start| start <= branch) - 1
    }

    /// For each of this rank's branches, its part of what each rank has sent.
    pub(super) fn by_branch<'a>(
        &self,
        records: &'a mut [Vec<f64>],
        width: usize,
    ) -> Vec<Vec<&'a mut [f64]>> {
        let mut parts = Vec::from_iter(self.own.clone().map(|_| Vec::new()));
        for (records, counts) in records.iter_mut().zip(&self.counts) {
            let mut rest = &mut records[..];
            for (parts, &count) in parts.iter_mut().zip(counts).filter(|part| *part.1 > 0) {
                parts.extend(rest.split_off_mut(..width * count as usize));
            }
        }
        parts
    }

    /// The record of the body in `row`, among those that have come back.
    #[inline]
    pub(super) fn answer<'a>(
        &self,
        records: &'a [Vec<f64>],
        width: usize,
        row: usize,
    ) -> &'a [f64] {
        &records[self.owner(self.branch_of[row] as usize)][width * self.places[row] as usize..]
            [..width]
    }
}

#[test]
fn work_is_shared_evenly() {
    assert_eq!(share_out(&[5, 1, 1, 1, 1, 1, 4, 1], 3), [0, 1, 6, 8]);
    assert_eq!(share_out(&[7], 3), [0, 1, 1, 1]);
}
