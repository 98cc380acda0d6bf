//! Our collective algorithms beside the library's.

use ringfield_comm::algorithms::{
    PipelinedBroadcast, RingAllReduce, Schedule, TreeBroadcast, pipelined_broadcast,
    ring_all_gather, ring_all_reduce, tree_broadcast, tree_reduce,
};
use ringfield_comm::{Comm, Layout, Link, Operation::Sum, Partition};

use super::timing::seconds;
use crate::cluster::{Collective, LinkSpeed};

const SIZES: [usize; 5] = [8, 1 << 8, 1 << 13, 1 << 18, 1 << 23];
const BUDGET: f64 = 0.02;
/// A size is left out if one call would take longer than this.
const LONGEST_CALL: f64 = 0.15;

/// It is given the data and a root.
type Call<'a> = &'a dyn Fn(&mut [f64], usize);

/// Collective.
pub(super) fn measure(world: &Comm, speed: LinkSpeed) -> Vec<Collective> {
    let link = Link { latency: speed.latency_seconds, bandwidth: speed.bytes_per_second };
    let (ranks, mut results) = (world.size(), Vec::<Collective>::new());
    for bytes in SIZES {
        let costs =
            [TreeBroadcast::new(ranks, bytes, 0).cost(1), RingAllReduce::new(ranks, bytes).cost(1)];
        let expected = costs.map(|cost| cost.seconds(link));
        let so_far = results.iter().flat_map(|result| result.our_seconds.values());
        if bytes > SIZES[0] && so_far.chain(&expected).any(|&seconds| seconds > LONGEST_CALL) {
            break;
        }
        results.extend(measure_size(world, bytes / size_of::<f64>(), link));
    }
    results.sort_by(|a, b| a.name.cmp(&b.name));
    results
}

fn measure_size(world: &Comm, length: usize, link: Link) -> [Collective; 4] {
    let ranks = world.size();
    let parts = Partition::new(Layout::Blocks { unit: 1 }, length, ranks);
    let counts: Vec<_> = (0..ranks).map(|rank| parts.count(rank)).collect();
    let segment = PipelinedBroadcast::best_segment(ranks, length, size_of::<f64>(), link);
    let time = |call: Call| {
        // With one root, it would run ahead of the others, and calls would overlap.
        let (mut data, mut roots) = (vec![1.0; length], (0..ranks).cycle());
        seconds(world, BUDGET, || call(&mut data, roots.next().unwrap_or(0)))
    };
    let compare = |name: &str, library: Call, ours: &[(&str, Call)]| Collective {
        name: name.into(),
        bytes: length * size_of::<f64>(),
        library_seconds: time(library),
        our_seconds: ours.iter().map(|&(name, call)| (name.into(), time(call))).collect(),
    };
    [
        compare(
            "broadcast",
            &|data, root| world.broadcast(data, root),
            &[
                ("tree", &|data, root| tree_broadcast(world, data, root)),
                ("pipeline", &|data, root| pipelined_broadcast(world, data, root, segment)),
            ],
        ),
        compare(
            "reduce",
            &|data, root| world.reduce(data, Sum, root),
            &[("tree", &|data, root| tree_reduce(world, data, Sum, root))],
        ),
        compare(
            "all-reduce",
            &|data, _| world.all_reduce(data, Sum),
            &[("ring", &|data, _| ring_all_reduce(world, data, Sum))],
        ),
        compare(
            "all-gather",
            &|data, _| world.all_gather_in_place(data, &counts),
            &[("ring", &|data, _| ring_all_gather(world, data, &counts))],
        ),
    ]
}
