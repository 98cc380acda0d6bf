//! π = ∫₀¹ 4 / (1 + x²) dx by the midpoint rule. Each rank sums its own intervals, and a tree adds
//! the sums up.

use ringfield_comm::algorithms::{tree_broadcast, tree_reduce};
use ringfield_comm::{Comm, Layout, Operation, Partition, Session, StartError};

fn integrate(world: &Comm) {
    // Only rank 0 knows the input, as if it had read it from a file.
    let mut intervals = [if world.is_root() { 1_000_003 } else { 0 }];
    tree_broadcast(world, &mut intervals, 0);

    let share = Partition::new(Layout::Blocks { unit: 1 }, intervals[0], world.size());
    let width = 1.0 / intervals[0] as f64;
    let middles = share.indices(world.rank()).map(|interval| (interval as f64 + 0.5) * width);
    let mut sum = [middles.map(|x| 4.0 * width / (1.0 + x * x)).sum::<f64>()];
    tree_reduce(world, &mut sum, Operation::Sum, 0);

    if world.is_root() {
        println!("π is about {:.10}", sum[0]);
        assert!((sum[0] - std::f64::consts::PI).abs() < 1e-11);
    }
}

fn main() -> Result<(), StartError> {
    let session = Session::start()?;
    session.abort_on_panic();
    integrate(session.world());
    Ok(())
}

#[test]
fn on_several_ranks() {
    ringfield_comm::testing::on_every_transport(&[1, 2, 7], integrate);
}
