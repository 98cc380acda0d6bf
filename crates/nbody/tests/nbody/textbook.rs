//! Values from Pacheco, *An Introduction to Parallel Programming*.

use ringfield_comm::Comm;
use ringfield_comm::testing::on_every_transport;
use ringfield_compute::Team;
use ringfield_nbody::gravity::{Settings, Solver, Stage, Want, trace_cyclic};
use ringfield_nbody::integrators::Method;
use ringfield_nbody::{Body, models};

use crate::support::{SOLVERS, everywhere, exact_field, share, start};

const G: f64 = 6.673e-11;

fn settings(solver: Solver) -> Settings {
    Settings { solver, gravitational_constant: G, ..Settings::default() }
}

fn line(count: usize) -> Vec<Body> {
    models::line(&Comm::solo(), Settings::default().layout(), count)
        .unwrap()
        .bodies
        .iter()
        .collect()
}

fn unequal_masses() -> Vec<Body> {
    let places = [[0.0, 0.0, 0.0], [1e5, 0.0, 0.0], [0.0, 2e5, 0.0], [3e5, 3e5, 0.0]];
    (0..4).map(|k| Body::new(k as u64, (k + 1) as f64 * 1e24, places[k], [0.0; 3])).collect()
}

fn euler(world: &Comm, bodies: &[Body], solver: Solver, steps: u64) -> Vec<Body> {
    let team = Team::solo();
    let mut run = start(world, &team, bodies, settings(solver), (Method::Euler, 0.01)).unwrap();
    run.advance(steps, Want::Acceleration).unwrap();
    everywhere(run.system(), &run.system().bodies.iter().collect::<Vec<_>>())
}

#[test]
fn the_textbook_problems_come_out_on_1_to_16_ranks() {
    on_every_transport(&[1, 2, 3, 4, 16], |world| {
        for solver in SOLVERS {
            four_bodies_end_at_the_printed_values(world, solver);
            visitors_pull_with_their_own_masses(world, solver);
            leftover_bodies_move(world, solver);
        }
    });
}

fn four_bodies_end_at_the_printed_values(world: &Comm, solver: Solver) {
    let printed = |Body { position: [x, y, _], velocity: [vx, vy, _], .. }: Body| {
        format!("{x:.3e} {y:.3e} {vx:.3e} {vy:.3e}")
    };
    let bodies = euler(world, &line(4), solver, 100);
    assert_eq!(printed(bodies[0]), "2.238e4 2.672e4 4.529e4 2.001e4");
    assert_eq!(printed(bodies[1]), "1.039e5 -2.399e4 7.725e3 -1.230e4");
}

/// A ring that looks masses up by the wrong index gives −48.83 on two ranks.
fn visitors_pull_with_their_own_masses(world: &Comm, solver: Solver) {
    let vx = euler(world, &unequal_masses(), solver, 1)[1].velocity[0];
    assert_eq!(format!("{vx:.2}"), "-73.25");
}

/// A ring that gives each rank N/p bodies leaves the remainder where they were.
fn leftover_bodies_move(world: &Comm, solver: Solver) {
    let before = line(53);
    let (after, field) = (euler(world, &before, solver, 1), exact_field(&before, 0.0));
    for ((before, after), [pull, ..]) in before.iter().zip(after).zip(field) {
        assert_eq!(after.position[1], before.velocity[1] * 0.01);
        assert!((after.velocity[0] - G * pull * 0.01).abs() < 1e-11);
    }
}

/// Each rank's home and visiting forces after each stage. `03` is the force on body 0 from body 3.
const TRACE: [[&str; 4]; 2] = [
    [
        "02,        | , -02",
        "02,        | , -13",
        "01 02 03, 23 | -01, -03 -13 -23",
        "01 02 03, 23 | , -02 -12",
    ],
    ["13, | , -13", "13, | , -02", "12 13, | , -02 -12", "12 13, | -01, -03 -13 -23"],
];

#[test]
fn the_cyclic_ring_follows_the_printed_trace() {
    let bodies = unequal_masses();
    let force = |term: &str| {
        let digit = |from_end: usize| usize::from(term.as_bytes()[term.len() - from_end] - b'0');
        let (on, from) = (bodies[digit(2)], bodies[digit(1)]);
        let sign = if term.starts_with('-') { -1.0 } else { 1.0 };
        exact_field(&[on, from], 0.0)[0].map(|pull| sign * G * on.mass * pull)
    };
    on_every_transport(&[2], |world| {
        let settings = settings(Solver::Cyclic);
        let rows = trace_cyclic(&share(world, &bodies, settings), settings).unwrap();
        let stages: Vec<_> = rows.iter().map(|row| row.stage).collect();
        assert_eq!(stages, [Stage::Pairs, Stage::Pass, Stage::Pairs, Stage::Pass]);
        for (row, printed) in rows.iter().zip(TRACE[world.rank()]) {
            let indices = [world.rank(), world.rank() + 2, row.owner, row.owner + 2];
            let sums = row.home.iter().chain(&row.visiting).zip(indices);
            assert_eq!(sums.clone().count(), 4);
            for ((sum, index), terms) in sums.zip(printed.split([',', '|'])) {
                for (axis, acceleration) in sum.iter().enumerate() {
                    let expected: f64 = terms.split_whitespace().map(|t| force(t)[axis]).sum();
                    let found = acceleration * bodies[index].mass;
                    assert!((found - expected).abs() <= 1e-14 * expected.abs(), "{printed}");
                }
            }
        }
    });
}
