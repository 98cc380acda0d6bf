use proptest::prelude::proptest;
use ringfield_comm::testing::on_every_transport;
use ringfield_comm::{Comm, in_process};
use ringfield_nbody::Body;
use ringfield_nbody::gravity::{Precision, Settings};

use crate::support::{SOLVERS, errors, exact_field, field, scattered, seeded, variants, worst};

const DOUBLE: f64 = 1e-13;

#[test]
fn every_solver_matches_extended_precision_on_1_to_16_ranks() {
    let bodies = scattered(301, 1);
    let exact = exact_field(&bodies, 0.0);
    on_every_transport(&[1, 2, 3, 7, 16], |world| {
        for settings in variants(&SOLVERS, Precision::Double) {
            let error = worst(&field(world, 1, &bodies, settings), &exact);
            assert!(error < DOUBLE, "{error:e} with {settings:?}");
        }
    });
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_count_works_on_any_ranks(count in 0..70_usize, ranks in 1..=16_usize, softened: bool) {
        let (bodies, softening) = (scattered(count, 2), if softened { 0.1 } else { 0.0 });
        let exact = exact_field(&bodies, softening);
        in_process(ranks, |world| {
            for (precision, limit) in [(Precision::Double, DOUBLE), (Precision::Mixed, 1e-5)] {
                for settings in variants(&SOLVERS, precision) {
                    let settings = Settings { softening, ..settings };
                    let error = worst(&field(world, 1, &bodies, settings), &exact);
                    assert!(error < limit, "{error:e} with {settings:?}");
                }
            }
        });
    }
}

#[test]
fn the_units_do_not_matter() {
    // A nucleus, an atom, planets and galaxies in SI, and two beyond any use.
    let scales = [
        (1e-15, 1e-27),
        (1e-10, 1e-30),
        (1e11, 1e30),
        (1e24, 1e45),
        (1e-120, 1e-200),
        (1e140, 1e250),
    ];
    for count in [3, 45] {
        let exact = exact_field(&scattered(count, 3), 0.0);
        for (length, mass) in scales {
            // Powers of two scale the exact field exactly.
            let [length, mass] = [length, mass].map(|size: f64| size.log2().round().exp2());
            let scale = |body: Body| Body {
                mass: body.mass * mass,
                position: body.position.map(|x| x * length),
                ..body
            };
            let bodies: Vec<_> = scattered(count, 3).into_iter().map(scale).collect();
            let potential = 6.6743e-11 * mass / length;
            let exact: Vec<_> = exact
                .iter()
                .map(|&[x, y, z, p]| [x / length, y / length, z / length, p].map(|v| v * potential))
                .collect();
            for (precision, limit) in [(Precision::Double, DOUBLE), (Precision::Mixed, 1e-5)] {
                for settings in variants(&SOLVERS, precision) {
                    let settings = Settings { gravitational_constant: 6.6743e-11, ..settings };
                    let error = worst(&field(&Comm::solo(), 1, &bodies, settings), &exact);
                    assert!(error < limit, "{error:e} at length {length:e} with {settings:?}");
                }
            }
        }
    }
}

#[test]
fn an_atom_and_a_galaxy_can_share_a_system() {
    let mut bodies = scattered(40, 4);
    for body in &mut bodies {
        let (length, mass) = if body.id < 20 { (1e-10, 1e-26) } else { (1e22, 1e41) };
        (body.position, body.mass) = (body.position.map(|x| x * length), body.mass * mass);
    }
    let exact = exact_field(&bodies, 0.0);
    for settings in variants(&SOLVERS, Precision::Double) {
        assert!(
            worst(&field(&Comm::solo(), 1, &bodies, settings), &exact) < DOUBLE,
            "{settings:?}"
        );
    }
}

#[test]
fn mixed_precision_resolves_two_clusters_a_thousand_radii_apart() {
    let mut bodies = scattered(2101, 5);
    bodies.iter_mut().step_by(2).for_each(|body| body.position[0] += 1000.0);
    let exact = exact_field(&bodies, 0.0);
    for settings in variants(&SOLVERS, Precision::Mixed) {
        let found = in_process(3, |world| field(world, 2, &bodies, settings)).remove(0);
        let squares = errors(&found, &exact).into_iter().map(|error| error * error);
        let rms = (squares.sum::<f64>() / bodies.len() as f64).sqrt();
        assert!(rms < 1e-6, "{rms:e} with {settings:?}");
    }
}

#[test]
fn massless_bodies_and_softened_twins_have_finite_fields() {
    let mut bodies = scattered(33, 6);
    (bodies[20].position, bodies[5].mass) = (bodies[3].position, 0.0);
    let exact = exact_field(&bodies, 0.01);
    for settings in variants(&SOLVERS, Precision::Double) {
        let settings = Settings { softening: 0.01, ..settings };
        assert!(worst(&field(&Comm::solo(), 1, &bodies, settings), &exact) < DOUBLE);
    }
}
