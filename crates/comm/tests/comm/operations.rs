use ringfield_comm::testing::on_every_transport;
use ringfield_comm::{Comm, Error, MAX_TAG, Operation, in_process};

/// Empty, shorter than most worlds, and too long for any library to buffer.
const LENGTHS: [usize; 3] = [0, 3, 40_001];

fn pattern(rank: usize, length: usize) -> Vec<u64> {
    (0..length as u64).map(|index| index * 100 + rank as u64).collect()
}

fn neighbours(world: &Comm) -> (usize, usize) {
    ((world.rank() + world.size() - 1) % world.size(), (world.rank() + 1) % world.size())
}

#[test]
fn every_operation_works_on_1_to_16_ranks() {
    on_every_transport(&[1, 2, 3, 5, 8, 16], |world| {
        for length in LENGTHS {
            blocking_messages(world, length);
            requests_match_by_tag(world, length);
            requests_match_by_tag(&world.eager(), length / 20);
            scatter_and_gather(world, length);
            reductions(world, length);
        }
        sub_communicators(world);
        errors_are_agreed(world);
        traffic_is_counted(world);
    });
}

fn blocking_messages(world: &Comm, length: usize) {
    let ((below, above), rank) = (neighbours(world), world.rank());
    let (own, mut incoming) = (pattern(rank, length), vec![0; length]);
    if rank > 0 {
        world.receive(&mut incoming, below, MAX_TAG);
        assert_eq!(incoming, pattern(below, length));
    }
    if above > 0 {
        world.send(&own, above, MAX_TAG);
    }
    world.send_receive(&own, below, &mut incoming, above, 1);
    assert_eq!(incoming, pattern(above, length));
    world.send_receive_in_place(&mut incoming, above, below, 2);
    assert_eq!(incoming, own);
}

fn requests_match_by_tag(world: &Comm, length: usize) {
    let (below, above) = neighbours(world);
    let mut second = world.start_receive(vec![0_u64; length], above, 2);
    let first = world.start_receive(vec![0_u64; length], above, 1);
    assert!(!second.test(), "nothing has been sent yet");
    world.barrier();
    let sends = [1, 2].map(|tag| world.start_send(pattern(tag.into(), length), below, tag));
    while !second.test() {
        std::thread::yield_now();
    }
    assert_eq!([first.wait(), second.wait()], [pattern(1, length), pattern(2, length)]);
    assert_eq!(sends.map(|send| send.wait().len()), [length; 2]);
}

fn scatter_and_gather(world: &Comm, length: usize) {
    let (rank, size, root) = (world.rank(), world.size(), world.size() / 2);
    let start = |rank: usize| length * rank * rank / (size * size);
    let counts: Vec<usize> = (0..size).map(|rank| start(rank + 1) - start(rank)).collect();
    let (whole, own) = (pattern(7, length), start(rank)..start(rank + 1));
    let on_root = if rank == root { whole.clone() } else { vec![0; length] };

    let mut part = vec![0; own.len()];
    world.scatter(&on_root, &counts, &mut part, root);
    assert_eq!(part, whole[own.clone()]);

    let mut gathered = vec![0; length];
    world.gather(&part, &mut gathered, &counts, root);
    assert_eq!(gathered, on_root);
    world.broadcast(&mut gathered, root);
    assert_eq!(gathered, whole);

    let mut shared = vec![0; length];
    shared[own].copy_from_slice(&part);
    world.all_gather_in_place(&mut shared, &counts);
    assert_eq!(shared, whole);

    let received = world.all_to_all(counts.iter().map(|&count| pattern(rank, count)).collect());
    assert!(received.into_iter().eq((0..size).map(|from| pattern(from, counts[rank]))));
}

fn reductions(world: &Comm, length: usize) {
    let (rank, size, root) = (world.rank(), world.size(), world.size() - 1);
    let sums = (0..length).map(|index| (index * 100 * size + size * (size - 1) / 2) as u64);
    let expectations = [
        (Operation::Sum, sums.collect()),
        (Operation::Min, pattern(0, length)),
        (Operation::Max, pattern(size - 1, length)),
    ];
    for (operation, expected) in expectations {
        let (mut everywhere, mut on_root) = (pattern(rank, length), pattern(rank, length));
        world.all_reduce(&mut everywhere, operation);
        assert_eq!(everywhere, expected);
        world.reduce(&mut on_root, operation, root);
        assert_eq!(on_root, if rank == root { expected } else { pattern(rank, length) });
    }
    assert_eq!(world.all_reduce_value(0.5_f64, Operation::Sum), size as f64 / 2.0);
    assert_eq!(world.all_reduce_value(-(rank as f32), Operation::Min), 1.0 - size as f32);
    assert_eq!(world.all_reduce_value(1 - rank as i64, Operation::Max), 1);
    assert_eq!(world.all_reduce_value(u64::MAX * (rank as u64 % 2), Operation::Min), 0);
}

fn sub_communicators(world: &Comm) {
    let (rank, size) = (world.rank(), world.size());
    let reversed = world.split(rank % 2, size - rank);
    let expected: Vec<usize> = (0..size).rev().filter(|other| other % 2 == rank % 2).collect();
    assert_eq!(reversed.all_gather_value(rank), expected);
    assert_eq!(reversed.split_by_node().all_gather_value(rank), expected);
}

fn errors_are_agreed(world: &Comm) {
    let (rank, first) = (world.rank(), world.size() / 2);
    assert_eq!(world.agree(Ok(rank)), Ok(rank));
    let own = if rank >= first { Err(Error::failure(format!("rank {rank}"))) } else { Ok(()) };
    assert_eq!(world.agree(own), Err(Error::failure(format!("rank {first}"))));
    assert_eq!(world.on_root::<()>(|| Err(Error::input("é"))), Err(Error::input("é")));
}

fn traffic_is_counted(world: &Comm) {
    world.time_waits();
    let ((below, above), before) = (neighbours(world), world.traffic());
    world.send_receive_in_place(&mut [0.0_f64; 5], below, above, 0);
    let after = world.traffic();
    assert_eq!((after.messages - before.messages, after.bytes - before.bytes), (1, 40));
    assert!(after.waiting > before.waiting);
}

#[test]
fn cores_are_shared_among_the_ranks_that_may_use_them() {
    let masks: [&[usize]; 3] = [&[0, 1, 2, 3], &[0, 1, 2, 3], &[4]];
    let shares = in_process(3, |world| world.claim_cores(masks[world.rank()]) as usize);
    assert_eq!(shares, [2, 2, 1]);
}

#[test]
#[should_panic]
fn a_panic_on_one_rank_is_not_a_hang() {
    in_process(4, |world| {
        assert_ne!(world.rank(), 2);
        world.barrier();
    });
}
