use ringfield_comm::in_process;
use ringfield_compute::Team;
use ringfield_nbody::gravity::{Precision, Settings, Want};
use ringfield_nbody::integrators::Method;
use ringfield_nbody::{Body, Breakdown, Cause};

use crate::support::{SOLVERS, scattered, start, variants};

/// The breakdown that every rank, solver and kernel must agree on.
fn breakdown(bodies: &[Body], dt: f64) -> Breakdown {
    let mut all = Vec::new();
    for precision in [Precision::Double, Precision::Mixed] {
        for (ranks, settings) in [1, 3, 7].into_iter().cycle().zip(variants(&SOLVERS, precision)) {
            all.extend(in_process(ranks, |world| {
                let (team, settings) =
                    (Team::solo(), Settings { gravitational_constant: 1e-300, ..settings });
                let run = start(world, &team, bodies, settings, (Method::Euler, dt));
                run.and_then(|mut run| run.advance(50, Want::Acceleration)).unwrap_err()
            }));
        }
    }
    assert!(all.iter().all(|breakdown| *breakdown == all[0]), "{all:?}");
    all[0]
}

fn coincident_ids(breakdown: Breakdown) -> [u64; 2] {
    let Cause::Coincidence(bodies) = breakdown.cause else { panic!("{breakdown}") };
    bodies.map(|body| body.id)
}

#[test]
fn twins_are_named() {
    for (count, twins) in [(4, [1, 3]), (70, [23, 69]), (70, [6, 7])] {
        let mut bodies = scattered(count, 1);
        bodies[twins[1]].position = bodies[twins[0]].position;
        let breakdown = breakdown(&bodies, 0.1);
        assert_eq!((breakdown.time, coincident_ids(breakdown)), (0.0, twins.map(|id| id as u64)));
    }
}

#[test]
fn a_collision_in_mid_run_has_its_time() {
    let mut bodies = scattered(70, 2);
    bodies[2] = Body::new(2, 1.0, [1.0, 5.0, 5.0], [1.0, 0.0, 0.0]);
    bodies[66] = Body::new(66, 1.0, [6.0, 5.0, 5.0], [-1.0, 0.0, 0.0]);
    let breakdown = breakdown(&bodies, 0.25);
    assert_eq!((breakdown.time, coincident_ids(breakdown)), (2.5, [2, 66]));
}

#[test]
fn a_position_that_overflows_is_named() {
    let mut bodies = scattered(70, 3);
    bodies[40].velocity[2] = 1e308;
    let Breakdown { time, cause: Cause::Position(body) } = breakdown(&bodies, 10.0) else {
        panic!()
    };
    assert_eq!((time, body.id), (10.0, 40));
}
