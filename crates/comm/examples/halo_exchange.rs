//! Heat spreads round a ring of cells: u′ᵢ = uᵢ + r (uᵢ₋₁ − 2uᵢ + uᵢ₊₁).
//!
//! Only a rank's two end cells need a neighbour's value. So it starts those messages, updates the
//! cells between, and only then waits.

use std::f64::consts::{PI, TAU};

use ringfield_comm::{Comm, Operation, Session, StartError, Tag};

const CELLS_A_RANK: usize = 50;
const STEPS: i32 = 100;
const RATE: f64 = 0.25;
// On two ranks both neighbours are one rank, so the tag tells the messages apart.
const DOWNWARD: Tag = 0;
const UPWARD: Tag = 1;

fn updated(below: f64, own: f64, above: f64) -> f64 {
    own + RATE * (below - 2.0 * own + above)
}

fn step(world: &Comm, old: &[f64]) -> Vec<f64> {
    let (rank, ranks, last) = (world.rank(), world.size(), old.len() - 1);
    let (below, above) = ((rank + ranks - 1) % ranks, (rank + 1) % ranks);
    let from_below = world.start_receive(vec![0.0], below, UPWARD);
    let from_above = world.start_receive(vec![0.0], above, DOWNWARD);
    let _sends = [
        world.start_send(vec![old[0]], below, DOWNWARD),
        world.start_send(vec![old[last]], above, UPWARD),
    ];

    let mut new = vec![0.0; old.len()];
    for cell in 1..last {
        new[cell] = updated(old[cell - 1], old[cell], old[cell + 1]);
    }

    new[0] = updated(from_below.wait()[0], old[0], old[1]);
    new[last] = updated(old[last - 1], old[last], from_above.wait()[0]);
    new
}

fn diffuse(world: &Comm) {
    let (first, cells) = (world.rank() * CELLS_A_RANK, (world.size() * CELLS_A_RANK) as f64);
    let wave = (first..first + CELLS_A_RANK).map(|cell| (TAU * cell as f64 / cells).cos());
    let start: Vec<f64> = wave.collect();
    let end = (0..STEPS).fold(start.clone(), |heat, _| step(world, &heat));

    // A cosine keeps its shape, and fades by 1 − 4r sin²(π/n) each step.
    let fading = (1.0 - 4.0 * RATE * (PI / cells).sin().powi(2)).powi(STEPS);
    let errors = start.iter().zip(end).map(|(start, end)| (end - fading * start).abs());
    let error = world.all_reduce_value(errors.fold(0.0, f64::max), Operation::Max);
    assert!(error < 1e-13);
    if world.is_root() {
        println!("the wave has faded to {fading:.6}, with an error of {error:.1e}");
    }
}

fn main() -> Result<(), StartError> {
    let session = Session::start()?;
    session.abort_on_panic();
    diffuse(session.world());
    Ok(())
}

#[test]
fn on_several_ranks() {
    ringfield_comm::testing::on_every_transport(&[1, 2, 5], diffuse);
}
