//! Rank 0 deals numbers out, each rank counts the Collatz steps of its own, and rank 0 collects them.

use ringfield_comm::{Comm, Layout, Partition, Session, StartError};

const NUMBERS: usize = 9_999;

fn steps_to_one(mut number: u64) -> u32 {
    let mut steps = 0;
    while number > 1 {
        number = if number.is_multiple_of(2) { number / 2 } else { 3 * number + 1 };
        steps += 1;
    }
    steps
}

fn find_longest(world: &Comm) {
    let share = Partition::new(Layout::Blocks { unit: 1 }, NUMBERS, world.size());
    let counts: Vec<usize> = (0..world.size()).map(|rank| share.count(rank)).collect();
    let numbers: Vec<u64> =
        if world.is_root() { (1..=NUMBERS as u64).collect() } else { Vec::new() };

    let mut own = vec![0; counts[world.rank()]];
    world.scatter(&numbers, &counts, &mut own, 0);
    let own_steps: Vec<u32> = own.into_iter().map(steps_to_one).collect();
    let mut steps = vec![0; numbers.len()];
    world.gather(&own_steps, &mut steps, &counts, 0);

    if let Some((steps, number)) = steps.into_iter().zip(numbers).max() {
        println!("up to {NUMBERS}, {number} takes the most steps: {steps}");
        assert_eq!((number, steps), (6171, 261));
    }
}

fn main() -> Result<(), StartError> {
    let session = Session::start()?;
    session.abort_on_panic();
    find_longest(session.world());
    Ok(())
}

#[test]
fn on_several_ranks() {
    ringfield_comm::testing::on_every_transport(&[1, 2, 7], find_longest);
}
