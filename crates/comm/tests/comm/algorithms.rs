use proptest::prelude::{Strategy, prop_oneof, proptest};
use ringfield_comm::algorithms::{
    PipelinedBroadcast, RingAllGather, RingAllReduce, Schedule, TreeBroadcast, TreeReduce,
    pipelined_broadcast, ring_all_gather, ring_all_reduce, tree_broadcast, tree_reduce,
};
use ringfield_comm::testing::on_every_transport;
use ringfield_comm::{Comm, Cost, FastestAllGather, Grid, Link, Operation, in_process};

/// Numbers in [0, 1) with full mantissas, so that the order of a sum shows.
fn numbers(rank: usize, length: usize) -> Vec<f64> {
    (0..length).map(|index| ((index * 31 + rank * 17 + 1) as f64).sin().abs()).collect()
}

fn uneven_counts(ranks: usize, length: usize) -> Vec<usize> {
    let start = |rank: usize| length * rank * rank / (ranks * ranks);
    (0..ranks).map(|rank| start(rank + 1) - start(rank)).collect()
}

fn changed<T: Clone>(data: &[T], change: impl FnOnce(&mut [T])) -> Vec<T> {
    let mut data = data.to_vec();
    change(&mut data);
    data
}

fn results_equal_the_librarys(world: &Comm, length: usize, root: usize, segment: usize) {
    let own = numbers(world.rank(), length);
    let theirs = changed(&own, |data| world.broadcast(data, root));
    assert_eq!(changed(&own, |data| tree_broadcast(world, data, root)), theirs);
    assert_eq!(changed(&own, |data| pipelined_broadcast(world, data, root, segment)), theirs);

    let counts = uneven_counts(world.size(), length);
    let theirs = changed(&own, |data| world.all_gather_in_place(data, &counts));
    assert_eq!(changed(&own, |data| ring_all_gather(world, data, &counts)), theirs);

    for operation in [Operation::Sum, Operation::Min, Operation::Max] {
        let rounding = if operation == Operation::Sum { 16.0 * f64::EPSILON } else { 0.0 };
        let agree = |ours: &[f64], theirs: Vec<f64>| {
            assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= rounding * b));
        };
        let reduced = changed(&own, |data| tree_reduce(world, data, operation, root));
        agree(&reduced, changed(&own, |data| world.reduce(data, operation, root)));
        let everywhere = changed(&own, |data| ring_all_reduce(world, data, operation));
        agree(&everywhere, changed(&own, |data| world.all_reduce(data, operation)));
        assert_eq!(changed(&everywhere, |data| world.broadcast(data, root)), everywhere);
    }

    // Each rank's bit must be counted exactly once.
    let bit = vec![[1_u32 << world.rank(), 1]; length];
    let both = |a: [u32; 2], b: [u32; 2]| [a[0] | b[0], a[1] + b[1]];
    let all = vec![[(1 << world.size()) - 1, world.size() as u32]; length];
    assert_eq!(changed(&bit, |data| ring_all_reduce(world, data, both)), all);
    let reduced = changed(&bit, |data| tree_reduce(world, data, both, root));
    assert_eq!(reduced, if world.rank() == root { all } else { bit });
}

#[test]
fn results_equal_each_librarys_on_1_to_16_ranks() {
    on_every_transport(&[16], |all| {
        for size in 1..=16 {
            let world = all.split(usize::from(all.rank() >= size), 0);
            // Empty, shorter than the world, not divisible by it, and too long to be buffered.
            let lengths = [0, size - 1, 5 * size + 3, 20_011];
            for (case, length) in lengths.into_iter().enumerate().filter(|_| all.rank() < size) {
                results_equal_the_librarys(&world, length, (7 * case + 3) % size, 1 + length / 3);
            }
        }
    });
}

#[test]
fn long_chunks_are_combined_in_pieces() {
    on_every_transport(&[2, 3], |world| {
        // Some chunks fill whole pieces, and some have one item more.
        results_equal_the_librarys(world, world.size() * (1 << 16) + 1, 1, 50_000);
    });
}

/// Ranks, a length and a root.
fn cases() -> impl Strategy<Value = (usize, usize, usize)> {
    let lengths = prop_oneof![0..20_usize, 0..500_usize];
    (1..=16_usize, lengths, 0..16_usize)
        .prop_map(|(ranks, length, root)| (ranks, length, root % ranks))
}

/// Each rank's messages and bytes.
fn counted(
    ranks: usize,
    length: usize,
    work: impl Fn(&Comm, &mut [f64]) + Sync,
) -> Vec<[usize; 2]> {
    in_process(ranks, |world| {
        work(world, &mut numbers(0, length));
        [world.traffic().messages as usize, world.traffic().bytes as usize]
    })
}

/// The cost of the longest message of each round, after checking that each has its other end.
fn walked_cost(schedule: &dyn Schedule) -> Cost {
    let round_cost = |round| {
        let sends = (0..schedule.ranks()).filter_map(|rank| {
            let send = schedule.step(rank, round).send?;
            let receive = schedule.step(send.peer, round).receive.expect("the peer receives");
            assert_eq!(
                (receive.peer, receive.chunk, &receive.items),
                (rank, send.chunk, &send.items)
            );
            Some(send.items.len())
        });
        Cost::message(8.0 * sends.max().expect("no round is idle") as f64)
    };
    (0..schedule.rounds()).map(round_cost).sum()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn any_root_and_length_give_the_plain_results((ranks, length, root) in cases(), segment in 1..40_usize) {
        in_process(ranks, |world| results_equal_the_librarys(world, length, root, segment));
    }

    #[test]
    fn counted_messages_and_bytes_equal_the_formulas((p, length, root) in cases()) {
        let (m, rounds) = (8 * length, (p as f64).log2().ceil() as usize);
        let total = |sent: &[[usize; 2]]| [0, 1].map(|n| sent.iter().map(|sent| sent[n]).sum::<usize>());

        let sent = counted(p, length, |world, data| tree_broadcast(world, data, root));
        assert_eq!((sent[root], total(&sent)), ([rounds, rounds * m], [p - 1, (p - 1) * m]));
        let sent = counted(p, length, |world, data| tree_reduce(world, data, Operation::Sum, root));
        assert_eq!((sent[root], total(&sent)), ([0, 0], [p - 1, (p - 1) * m]));
        let sent = counted(p, length, |world, data| pipelined_broadcast(world, data, root, 7));
        assert_eq!(total(&sent), [(p - 1) * length.div_ceil(7).max(1), (p - 1) * m]);

        let sent = counted(p, length, |world, data| ring_all_reduce(world, data, Operation::Sum));
        assert_eq!(total(&sent)[1], 2 * m * (p - 1));
        for [messages, bytes] in sent {
            assert_eq!(messages, 2 * (p - 1));
            assert!(bytes.abs_diff(2 * m * (p - 1) / p) <= if length % p == 0 { 0 } else { 16 });
        }
    }

    #[test]
    fn schedules_cost_what_their_formulas_say((p, length, root) in cases(), k in 1..9_usize) {
        let log = (p as f64).log2().ceil() as usize;
        let chain = if p == 1 { 0 } else { p + k - 2 };
        let chunk = length + 1;
        let schedules: [(&dyn Schedule, usize); 5] = [
            (&TreeBroadcast::new(p, chunk, root), log),
            (&TreeReduce::new(p, chunk, root), log),
            (&PipelinedBroadcast::new(p, k * chunk, root, chunk), chain),
            (&RingAllGather::new(&vec![chunk; p]), p - 1),
            (&RingAllReduce::new(p, p * chunk), 2 * (p - 1)),
        ];
        for (schedule, rounds) in schedules {
            let formula = Cost::message(8.0 * chunk as f64) * rounds as f64;
            assert_eq!([schedule.cost(8), walked_cost(schedule)], [formula; 2]);
        }
    }
}

#[test]
fn the_best_segment_beats_its_neighbours() {
    let (link, length) = (Link { latency: 2e-6, bandwidth: 1e10 }, 1 << 20);
    let seconds = |segment| PipelinedBroadcast::new(16, length, 0, segment).cost(8).seconds(link);
    let best = PipelinedBroadcast::best_segment(16, length, 8, link);
    assert!(seconds(best) < seconds(best / 2).min(seconds(2 * best)));
}

#[test]
fn a_grid_has_rows_and_columns() {
    on_every_transport(&[1, 6, 7], |world| {
        let grid = Grid::squarest(world);
        let ([rows, columns], [row, column]) = (grid.shape(), grid.place());
        assert_eq!(
            (rows, row * columns + column),
            (if world.size() == 6 { 2 } else { 1 }, world.rank())
        );
        let members = [&grid.row, &grid.column].map(|line| line.all_gather_value(world.rank()));
        assert!((0..columns).map(|other| row * columns + other).eq(members[0].clone()));
        assert!((0..rows).map(|other| other * columns + column).eq(members[1].clone()));
    });
}

#[test]
fn the_fastest_all_gather_counts_as_one_message() {
    on_every_transport(&[2, 5], |world| {
        let (own, counts) = (numbers(world.rank(), 999), uneven_counts(world.size(), 999));
        let theirs = changed(&own, |data| world.all_gather_in_place(data, &counts));
        let before = world.traffic();
        let fastest = FastestAllGather::new(world, 8 * 999);
        assert_eq!(changed(&own, |data| fastest.run(data, &counts)), theirs);
        let sent =
            [world.traffic().messages - before.messages, world.traffic().bytes - before.bytes];
        assert_eq!(sent, [1, 8 * counts[world.rank()] as u64]);
    });
}

#[test]
fn a_message_over_2_gib_arrives_whole() {
    const WORDS: usize = (1 << 28) + 1001;
    on_every_transport(&[2], |world| {
        let (rank, mut data) = (world.rank(), vec![0_u64; WORDS]);
        let mut check = |sender: usize, send: &dyn Fn(&mut [u64])| {
            let word = |index: usize| (2 * index + sender) as u64;
            if rank == sender {
                data.iter_mut().enumerate().for_each(|(index, value)| *value = word(index));
            }
            send(&mut data);
            assert!(data.iter().enumerate().all(|(index, &value)| value == word(index)));
        };
        check(0, &|data| {
            if rank == 0 { world.send(data, 1, 0) } else { world.receive(data, 0, 0) }
        });
        check(1, &|data| tree_broadcast(world, data, 1));
        check(0, &|data| world.broadcast(data, 0));
        check(1, &|data| ring_all_gather(world, data, &[0, WORDS]));
    });
}
