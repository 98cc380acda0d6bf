use proptest::prelude::proptest;
use proptest::sample::select;
use ringfield_comm::testing::on_every_transport;
use ringfield_comm::{Comm, in_process};
use ringfield_compute::Team;
use ringfield_nbody::Diagnostics;
use ringfield_nbody::gravity::{Precision, Settings, Solver, Want};
use ringfield_nbody::integrators::Method;

use crate::support::{everywhere, field, scattered, seeded, start, variants};

const LEAPFROG: (Method, f64) = (Method::Leapfrog, 0.01);

fn both_precisions(solvers: &[Solver]) -> Vec<Settings> {
    [Precision::Double, Precision::Mixed].map(|precision| variants(solvers, precision)).concat()
}

/// The velocities and diagnostics after three steps.
fn evolve(
    world: &Comm,
    threads: usize,
    count: usize,
    settings: Settings,
) -> (Vec<[u64; 3]>, Diagnostics) {
    let team = Team::new(threads).unwrap();
    let mut run = start(world, &team, &scattered(count, 1), settings, LEAPFROG).unwrap();
    run.advance(3, Want::Potential).unwrap();
    let velocities =
        everywhere(run.system(), bytemuck::cast_slice(&run.system().bodies.velocities));
    (velocities, Diagnostics::measure(run.system(), run.field()).unwrap())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn ranks_and_threads_change_no_bits(
        size in 0.0..1.0_f64,
        ranks in 1..=16_usize,
        threads in 1..=5_usize,
        settings in select(both_precisions(&[Solver::Ring, Solver::Allgather])),
    ) {
        let count = (4500.0 * size * size) as usize;
        let alone = evolve(&Comm::solo(), 1, count, settings);
        // Nodes differ, so ranks need not have the same number of threads.
        let shared = in_process(ranks, |world| evolve(world, threads + world.rank() % 2, count, settings));
        assert!(shared.iter().all(|result| *result == alone));
    }
}

#[test]
fn a_ring_of_many_stripes_changes_no_bits() {
    let alone = evolve(&Comm::solo(), 1, 17_003, Settings::default());
    for (ranks, threads) in [(2, 1), (3, 2), (5, 1)] {
        assert!(
            in_process(ranks, |world| evolve(world, threads, 17_003, Settings::default()))[0]
                == alone
        );
    }
}

#[test]
fn real_mpi_changes_no_bits() {
    let mixed = Settings { precision: Precision::Mixed, ..Settings::default() };
    let allgather = Settings { solver: Solver::Allgather, ..Settings::default() };
    let cases =
        [(5, Settings::default()), (4099, Settings::default()), (4099, mixed), (999, allgather)];
    on_every_transport(&[2, 3, 4, 16], |world| {
        for (count, settings) in cases {
            let alone = world.is_root().then(|| evolve(&Comm::solo(), 1, count, settings));
            let shared = evolve(world, 2, count, settings);
            assert!(alone.is_none_or(|alone| alone == shared), "{count} bodies with {settings:?}");
        }
    });
}

#[test]
fn threads_change_no_bits_of_the_cyclic_solver() {
    let bodies = scattered(4501, 2);
    for settings in both_precisions(&[Solver::Cyclic]) {
        let on = |threads| in_process(2, |world| field(world, threads, &bodies, settings));
        assert!(on(1) == on(3), "{settings:?}");
    }
}

#[test]
fn looking_at_a_run_does_not_change_it() {
    let (world, team, bodies) = (Comm::solo(), Team::solo(), scattered(45, 3));
    for settings in both_precisions(&[Solver::Ring]) {
        let fresh = || start(&world, &team, &bodies, settings, LEAPFROG).unwrap();
        let (mut unseen, mut watched, mut shortened) = (fresh(), fresh(), fresh());
        unseen.advance(400, Want::Potential).unwrap();
        shortened.step_to(0.004, Want::Acceleration).unwrap();
        let seen = watched.preview(0.004, Want::Potential, |system, _| system.bodies.clone());
        assert_eq!(seen.unwrap(), shortened.system().bodies);
        // The bodies fly apart, so these evaluations change the kernel's units several times.
        (0..400).for_each(|_| watched.advance(1, Want::Potential).unwrap());
        assert_eq!(watched.system().bodies, unseen.system().bodies, "{settings:?}");
        assert_eq!(watched.system().time, 4.0);
    }
}

#[test]
fn the_ring_sends_fewer_messages_and_bytes_than_the_cyclic_solver() {
    let traffic = |solver| {
        let counts = in_process(16, |world| {
            let (team, settings) = (Team::solo(), Settings { solver, ..Settings::default() });
            let mut run = start(world, &team, &scattered(1024, 4), settings, LEAPFROG).unwrap();
            let before = world.traffic();
            run.advance(10, Want::Acceleration).unwrap();
            let after = world.traffic();
            ((after.messages - before.messages) / 10, (after.bytes - before.bytes) / 10 / 64)
        });
        counts[0]
    };
    assert_eq!(traffic(Solver::Cyclic), (16, 16 * 56));
    assert_eq!(traffic(Solver::Ring), (8 + 1, 8 * 56 + 24));
}
