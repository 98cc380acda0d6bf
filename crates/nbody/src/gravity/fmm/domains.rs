//! Sending each body to the rank that has its branch, and its field back.

use std::ops::Range;

use ringfield_comm::{Comm, Operation};
use ringfield_compute::Team;
use ringfield_compute::process::lengthen;

use super::scaled::Scaled;
use super::trunk::Trunk;

/// The bodies in a thread's task.
pub(super) const STRIPE: usize = 1 << 14;

/// Where this rank's bodies go, and where its branches' bodies come from.
#[derive(Default)]
pub(super) struct Domains {
    /// Each rank's first branch, and then their number.
    starts: Vec<usize>,
    rank: usize,
    /// Each branch's bodies, on all ranks together.
    pub(super) totals: Vec<u64>,
    /// For each of this rank's bodies: its branch, and the place of its record among those sent.
    branches: Vec<u32>,
    places: Vec<u32>,
    /// For each rank, how many it sends for each of this rank's branches.
    counts: Vec<Vec<u32>>,
    /// The numbers in a record. A body's field comes back in the first four.
    width: usize,
    /// The records for each rank, and those from each other rank.
    sent: Parcels,
    received: Parcels,
}

/// One for each rank, end to end.
#[derive(Default)]
struct Parcels {
    values: Vec<f64>,
    lengths: Vec<usize>,
}

impl Parcels {
    fn make_room(&mut self, lengths: impl Iterator<Item = usize>) {
        self.lengths = lengths.collect();
        lengthen(&mut self.values, self.lengths.iter().sum());
    }

    fn each(&mut self) -> Vec<&mut [f64]> {
        parts(&mut self.values, self.lengths.iter().copied()).collect()
    }

    /// Collective.
    fn send(&mut self, comm: &Comm, rooms: &mut Parcels) {
        let parcels = Vec::from_iter(self.each().into_iter().map(|parcel| &*parcel));
        comm.all_to_all_into(&parcels, &mut rooms.each());
    }
}

/// Cuts the start of `whole` into parts of these `lengths`.
pub(super) fn parts<T>(
    mut whole: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.map(move |length| whole.split_off_mut(..length).expect("there is room for all parts"))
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
    /// Shares the branches out, and brings each its records. `costs` are the work that each body took
    /// last time, if there was one. Collective.
    pub(super) fn send_bodies(
        &mut self,
        comm: &Comm,
        team: &Team,
        trunk: &Trunk,
        bodies: &Scaled,
        costs: &[u32],
    ) {
        let (count, branches, width) = (bodies.len(), trunk.branches.len(), bodies.width());
        lengthen(&mut self.branches, count);
        lengthen(&mut self.places, count);
        let stripe = STRIPE.max(count.div_ceil(4 * team.threads()));
        let mut tallies = vec![vec![[0_u64; 2]; branches]; count.div_ceil(stripe)];
        team.for_each(
            self.branches[..count].chunks_mut(stripe).zip(&mut tallies).enumerate(),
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
        let (own, mut work) = (sum(0), sum(1));
        self.totals = own.clone();
        comm.all_reduce(&mut self.totals, Operation::Sum);
        comm.all_reduce(&mut work, Operation::Sum);
        (self.starts, self.rank, self.width) = (share_out(&work, comm.size()), comm.rank(), width);
        let run = |ends: &[usize]| Vec::from_iter(own[ends[0]..ends[1]].iter().map(|&n| n as u32));
        let counts = Vec::from_iter(self.starts.windows(2).map(run));
        let length = |counts: &Vec<u32>| width * counts.iter().sum::<u32>() as usize;
        self.sent.make_room(counts.iter().map(length));
        self.counts = comm.all_to_all(counts);
        let from = |(rank, counts)| if rank == comm.rank() { 0 } else { length(counts) };
        self.received.make_room(self.counts.iter().enumerate().map(from));

        // Each stripe gets its own part of each branch's records, so they keep the order of the input.
        let mut rooms = Vec::from_iter(tallies.iter().map(|_| Vec::with_capacity(branches)));
        let (mut rest, mut place) = (&mut self.sent.values[..], 0);
        for branch in 0..branches {
            for (tally, room) in tallies.iter().zip(&mut rooms) {
                let own = tally[branch][0] as usize;
                let records = rest.split_off_mut(..width * own).expect("they were counted");
                room.push((place as u32, records));
                place += own;
            }
        }
        team.for_each(
            self.places[..count].chunks_mut(stripe).zip(rooms).enumerate(),
            |(number, (places, mut room))| {
                for (row, place) in (number * stripe..).zip(places) {
                    let (next, rest) = &mut room[self.branches[row] as usize];
                    bodies.record(row, rest.split_off_mut(..width).expect("it was counted"));
                    (*place, *next) = (*next, *next + 1);
                }
            },
        );
        self.sent.send(comm, &mut self.received);
    }

    /// Returns the records, which now hold fields, to the ranks that sent them. Collective.
    pub(super) fn send_back(&mut self, comm: &Comm) {
        self.received.send(comm, &mut self.sent);
    }

    /// This rank's branches.
    pub(super) fn own(&self) -> Range<usize> {
        self.starts[self.rank]..self.starts[self.rank + 1]
    }

    pub(super) fn owner(&self, branch: usize) -> usize {
        self.starts.partition_point(|&start| start <= branch) - 1
    }

    pub(super) fn branch_of(&self, row: usize) -> usize {
        self.branches[row] as usize
    }

    /// For each of this rank's branches, its part of what each rank has sent.
    pub(super) fn by_branch(&mut self) -> Vec<Vec<&mut [f64]>> {
        let mut branches = Vec::from_iter(self.own().map(|_| Vec::new()));
        let mut parcels = self.received.each();
        parcels[self.rank] = self.sent.each().swap_remove(self.rank);
        for (parcel, counts) in parcels.into_iter().zip(&self.counts) {
            let lengths = counts.iter().map(|&count| self.width * count as usize);
            for (branch, part) in branches.iter_mut().zip(parts(parcel, lengths)) {
                branch.extend((!part.is_empty()).then_some(part));
            }
        }
        branches
    }

    /// The record of the body in `row`, once it has come back.
    #[inline]
    pub(super) fn answer(&self, row: usize) -> &[f64] {
        &self.sent.values[self.width * self.places[row] as usize..][..4]
    }

    /// Sets each body's cost to an even share of its branch's `work`.
    pub(super) fn spread(&self, work: &[u64], costs: &mut Vec<u32>) {
        let share = |(work, bodies): (&u64, &u64)| (work / bodies).min(u32::MAX.into()) as u32;
        let each = Vec::from_iter(work.iter().zip(&self.totals).map(share));
        let count = self.sent.lengths.iter().sum::<usize>() / self.width;
        costs.clear();
        costs.extend(self.branches[..count].iter().map(|&branch| each[branch as usize]));
    }
}

#[test]
fn work_is_shared_evenly() {
    assert_eq!(share_out(&[5, 1, 1, 1, 1, 1, 4, 1], 3), [0, 1, 6, 8]);
    assert_eq!(share_out(&[7], 3), [0, 1, 1, 1]);
}
