//! The basic solver: every rank gets all positions, and sums all forces on its own bodies.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use ringfield_comm::{Comm, FastestAllGather, Partition, Plan};
use ringfield_compute::even_part;

use super::direct::{Job, Traversal, stripe_count};
use super::home::Home;
use super::kernel::{OwnPartners, Partners, Shape};
use super::parcel::{self, Parcel, Sums, Visitors};
use super::plan::{Planner, RankPlan};

pub(super) struct Allgather {
    /// The number of groups on each rank.
    groups: Vec<usize>,
    own: Range<usize>,
    stripes: usize,
    everyone: Parcel,
    all_gather: FastestAllGather,
}

fn source_bytes(shape: &Shape, bodies: usize) -> usize {
    shape.groups(bodies) * shape.source_words * size_of::<f64>()
}

impl Traversal for Allgather {
    const MUTUAL: bool = false;

    fn new(comm: &Comm, partition: Partition, threads: usize, shape: &Shape) -> Allgather {
        let groups: Vec<_> = (0..comm.size()).map(|r| shape.groups(partition.count(r))).collect();
        let first = groups[..comm.rank()].iter().sum();
        let own = first..first + groups[comm.rank()];
        // A stripe meets the bodies of all ranks, so it can be that much shorter.
        let stripes = stripe_count(partition.total(), threads).min(own.len());
        let all_gather = FastestAllGather::new(comm, source_bytes(shape, partition.total()));
        Allgather { groups, own, stripes, everyone: Parcel::new(), all_gather }
    }

    fn planner(partition: Partition, threads: usize, shape: Shape) -> Planner {
        Box::new(move |rank| {
            let (own, all) = (partition.count(rank), partition.total());
            let [own_bytes, all_bytes] = [own, all].map(|bodies| source_bytes(&shape, bodies));
            RankPlan {
                pairs: shape.pairs(shape.groups(own), shape.groups(all)),
                threads: threads.min(stripe_count(all, threads)).min(shape.groups(own)),
                messages: Plan::all_gather(own_bytes, all_bytes, partition.ranks()),
                memory: all_bytes,
                ..RankPlan::default()
            }
        })
    }

    fn traverse(&mut self, Job { team, kernel, scale, .. }: Job, mut home: Home) {
        let (shape, groups) = (kernel.shape(), self.groups.iter().sum::<usize>());
        let words = |groups: &Range<usize>| {
            groups.start * shape.source_words..groups.end * shape.source_words
        };
        parcel::resize(&mut self.everyone, groups * shape.source_words);
        let sources = &mut cast_slice_mut(&mut self.everyone)[words(&(0..groups))];
        kernel.start(&mut home, &mut sources[words(&self.own)], &mut Sums::default(), scale);
        let counts: Vec<_> = self.groups.iter().map(|groups| groups * shape.source_words).collect();
        self.all_gather.run(sources, &counts);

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
