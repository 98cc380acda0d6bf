//! Each rank makes a histogram of its own numbers, and a ring all-reduce gives all ranks the total.

use ringfield_comm::algorithms::ring_all_reduce;
use ringfield_comm::{Comm, Layout, Operation, Partition, Session, StartError};

const BINS: usize = 840;
const NUMBERS: usize = 1000 * BINS;

fn count(world: &Comm) {
    let mut histogram = vec![0_u64; BINS];
    for number in Partition::new(Layout::Cyclic, NUMBERS, world.size()).indices(world.rank()) {
        histogram[number % BINS] += 1;
    }

    ring_all_reduce(world, &mut histogram, Operation::Sum);
    assert_eq!(histogram, [1000; BINS]);

    let (sent, m, p) = (world.traffic(), size_of_val(&histogram[..]), world.size());
    if world.is_root() {
        println!(
            "rank 0 sent {} messages and {} bytes. 2(p − 1) is {}, and 2m(p − 1)/p is {}",
            sent.messages,
            sent.bytes,
            2 * (p - 1),
            2 * m * (p - 1) / p
        );
    }
}

fn main() -> Result<(), StartError> {
    let session = Session::start()?;
    session.abort_on_panic();
    count(session.world());
    Ok(())
}

#[test]
fn on_several_ranks() {
    ringfield_comm::testing::on_every_transport(&[1, 2, 7], count);
}
