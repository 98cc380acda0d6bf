//! The basic solver: every rank gets all positions, and sums all forces on its own bodies.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use ringfield_comm::{Comm, Partition};
use ringfield_compute::even_part;

use super::direct::{Job, Traversal, stripe_count};
use super::home::Home;
use super::kernel::{OwnPartners, Partners};
use super::parcel::{self, Parcel, Sums, Visitors};

pub(super) struct Allgather {
    /// The number of groups on each rank.
    groups: Vec<usize>,
    own: Range<usize>,
    stripes: usize,
    everyone: Parcel,
}

impl Traversal for Allgather {
    const MUTUAL: bool = false;

    fn new(comm: &Comm, partition: Partition, threads: usize, width: usize) -> Allgather {
        let groups: Vec<_> = (0..comm.size()).map(|r| partition.count(r).div_ceil(width)).collect();
        let first = groups[..comm.rank()].iter().sum();
        let own = first..first + groups[comm.rank()];
        // A stripe meets the bodies of all ranks, so it can be that much shorter.
        let stripes = stripe_count(partition.total(), threads).min(own.len());
        Allgather { groups, own, stripes, everyone: Parcel::new() }
    }

    fn traverse(&mut self, Job { comm, team, kernel, scale }: Job, mut home: Home) {
        let (shape, groups) = (kernel.shape(), self.groups.iter().sum::<usize>());
        let words = |groups: &Range<usize>| {
            groups.start * shape.source_words..groups.end * shape.source_words
        };
        parcel::resize(&mut self.everyone, groups * shape.source_words);
        let sources = &mut cast_slice_mut(&mut self.everyone)[words(&(0..groups))];
        kernel.start(&mut home, &mut sources[words(&self.own)], &mut Sums::default(), scale);
        let counts: Vec<_> = self.groups.iter().map(|groups| groups * shape.source_words).collect();
        comm.all_gather_in_place(sources, &counts);

        let sources = &*sources;
        let visitors = |groups: Range<usize>| Visitors {
            first_group: groups.start,
            groups: groups.len(),
            sources: &sources[words(&groups)],
            sums: Sums::default(),
        };
        home.first_group = self.own.start;
        let stripes = (0..self.stripes).map(|stripe| even_part(&self.own, stripe, self.stripes));
        team.for_each(home.stripes(shape, stripes), |mut stripe| {
            let own = stripe.first_group..stripe.first_group + shape.groups(stripe.masses.len());
            kernel.meet_own(&mut stripe, &mut visitors(own), OwnPartners::Others, scale);
            kernel.meet(&mut stripe, &mut visitors(0..groups), Partners::Lower, scale);
            kernel.meet(&mut stripe, &mut visitors(0..groups), Partners::Higher, scale);
            kernel.fold(&mut stripe);
            kernel.finish(&mut stripe, &[], scale);
        });
    }
}
