use proptest::prelude::proptest;
use proptest::sample::select;
use ringfield_comm::{Comm, in_process};
use ringfield_compute::{Simd, Team};
use ringfield_nbody::gravity::{self, Field, Precision, Settings, Solver, Want};
use ringfield_nbody::integrators::{Blocks, Integrator, Method};
use ringfield_nbody::{Body, Diagnostics, models};

use crate::support::{Value, errors, everywhere, field, scattered, seeded, share, start};

fn fmm(force_error: f64) -> Settings {
    Settings {
        solver: Solver::Fmm,
        precision: Precision::Mixed,
        force_error,
        ..Settings::default()
    }
}

fn plummer(count: usize) -> Vec<Body> {
    models::plummer(&Comm::solo(), fmm(1e-3).layout(), count, 1).unwrap().bodies.iter().collect()
}

const SHAPES: [&str; 10] =
    ["sphere", "cube", "disc", "clumps", "line", "row", "heavy", "far", "massless", "softened"];

fn shaped(shape: &str, count: usize) -> Vec<Body> {
    let mut bodies = plummer(count);
    for (row, (body, Body { position: cube, .. })) in
        bodies.iter_mut().zip(scattered(count, 1)).enumerate()
    {
        match shape {
            "cube" => body.position = cube,
            "disc" => body.position[2] = 0.01 * cube[2],
            "clumps" if row % 3 == 0 => body.position[0] += 1e4,
            "line" => body.position = [cube[0], 0.0, 0.0],
            "row" => body.position = [row as f64 + 0.1 * cube[0], 0.0, 0.0],
            "heavy" if row == 0 => body.mass *= 1e6,
            "far" if row == 0 => body.position = [1e12, 0.0, 0.0],
            "massless" if row % 4 > 0 => body.mass = 0.0,
            "softened" => body.softening = [0.01, 0.1][row % 2],
            _ => {}
        }
    }
    bodies
}

fn direct(bodies: &[Body], softening: f64) -> Vec<Value> {
    field(&Comm::solo(), 1, bodies, Settings { softening, ..Settings::default() })
}

fn rms(found: &[Value], exact: &[Value]) -> f64 {
    (errors(found, exact).iter().map(|error| error * error).sum::<f64>()
        / found.len().max(1) as f64)
        .sqrt()
}

#[test]
fn the_error_is_met_on_every_shape() {
    let mut misses = Vec::new();
    for shape in SHAPES {
        let bodies = shaped(shape, 12_000);
        let exact = direct(&bodies, 0.0);
        for asked in [1e-2, 1e-3, 1e-4, 1e-5, 1e-7] {
            let error = rms(&field(&Comm::solo(), 1, &bodies, fmm(asked)), &exact);
            misses.extend((error > asked).then_some((shape, asked, error)));
        }
    }
    assert_eq!(misses, []);
}

#[test]
fn every_kernel_meets_it() {
    let bodies = plummer(4000);
    let exact = direct(&bodies, 0.02);
    for (simd, asked) in Simd::available().flat_map(|simd| [(simd, 1e-3), (simd, 1e-6)]) {
        let found =
            field(&Comm::solo(), 1, &bodies, Settings { simd, softening: 0.02, ..fmm(asked) });
        assert!(rms(&found, &exact) < asked, "{simd} at {asked}");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_number_of_bodies_has_the_same_bits_on_any_ranks(
        size in 0.0..1.0_f64,
        ranks in 1..=7_usize,
        threads in 1..=3_usize,
        shape in select(&SHAPES[..]),
        asked in select(&[1e-2, 1e-3, 1e-6][..]),
    ) {
        let bodies = shaped(shape, 2 + 6000_f64.powf(size) as usize);
        let alone = field(&Comm::solo(), 1, &bodies, fmm(asked));
        assert!(rms(&alone, &direct(&bodies, 0.0)) <= asked);
        for found in in_process(ranks, |world| field(world, threads, &bodies, fmm(asked))) {
            assert!(found == alone);
        }
    }
}

#[test]
fn no_bodies_one_body_and_copies_of_a_body_work() {
    let settings = Settings { softening: 0.1, ..fmm(1e-3) };
    for (count, places) in [(0, 1), (1, 1), (300, 1), (3000, 7)] {
        let mut bodies = scattered(count, 1);
        (0..count).for_each(|row| bodies[row].position = bodies[row % places].position);
        for found in in_process(2, |world| field(world, 1, &bodies, settings)) {
            assert!(rms(&found, &direct(&bodies, 0.1)) < 1e-3, "{count} bodies");
        }
    }
}

#[test]
fn test_bodies_may_coincide_without_softening() {
    let mut bodies = shaped("massless", 2000);
    bodies[2].position = bodies[1].position;
    assert!(rms(&field(&Comm::solo(), 1, &bodies, fmm(1e-3)), &direct(&bodies, 0.0)) < 1e-3);
}

#[test]
fn a_solver_that_has_tightened_itself_resumes_with_its_bits() {
    let (team, settings) = (Team::solo(), fmm(1e-3));
    let mut run =
        start(&Comm::solo(), &team, &shaped("row", 3000), settings, (Method::Leapfrog, 1e-3))
            .unwrap();
    run.advance(17, Want::Potential).unwrap();
    assert!(run.state().audit.halvings > 0);
    let gravity = gravity::solver(run.system(), &team, settings).unwrap();
    let resumed = Integrator::resume(run.system().clone(), gravity, run.state()).unwrap();
    assert!(resumed.field().accelerations == run.field().accelerations);
}

#[test]
fn forces_cancel_to_rounding() {
    let bodies = scattered(8000, 1);
    for (precision, rounding) in [(Precision::Mixed, 1e-7), (Precision::Double, 1e-15)] {
        let found = field(&Comm::solo(), 1, &bodies, Settings { precision, ..fmm(1e-2) });
        let forces = || bodies.iter().zip(&found).map(|(body, value)| body.mass * value[0]);
        assert!(forces().sum::<f64>().abs() < rounding * forces().map(f64::abs).sum::<f64>());
    }
}

#[test]
fn sixteen_ranks_share_two_clumps_evenly_and_none_holds_them() {
    let (bodies, settings) = (shaped("clumps", 100_000), fmm(1e-3));
    let efforts = in_process(16, |world| {
        let (system, team) = (share(world, &bodies, settings), Team::solo());
        let mut gravity = gravity::solver(&system, &team, settings).unwrap();
        (0..2).for_each(|_| {
            gravity.evaluate(&system.bodies, Want::Acceleration, &mut Field::default())
        });
        gravity.effort()
    });
    let mean = efforts.iter().map(|own| own.work).sum::<u64>() as f64 / 16.0;
    let busiest = efforts.iter().map(|own| own.work).max().unwrap() as f64 / mean;
    println!("the busiest does {busiest:.3} of the mean");
    assert!(busiest < 1.1);
    assert!(efforts.iter().all(|own| own.bodies + own.imported < bodies.len() / 4));
}

#[test]
fn a_binary_across_two_domains_stays_bound() {
    let mut bodies = scattered(2000, 1);
    bodies.iter_mut().for_each(|body| (body.mass, body.velocity) = (1e-9, [0.0; 3]));
    // Its centre is that of the cube, where the first cuts fall, and its period is 2π/100.
    for (row, side) in [(0, 0.5), (1999, -0.5)] {
        bodies[row] = Body::new(row as u64, 5.0, [0.1 * side, 0.0, 0.0], [0.0, 10.0 * side, 0.0]);
    }
    in_process(2, |world| {
        let (team, settings) = (Team::solo(), Settings { softening: 1e-3, ..fmm(1e-3) });
        let mut run = start(world, &team, &bodies, settings, (Method::Leapfrog, 5e-4)).unwrap();
        run.advance(250, Want::Acceleration).unwrap();
        let at = everywhere(run.system(), &run.system().bodies.positions);
        let apart = (0..3).map(|axis| (at[0][axis] - at[1999][axis]).powi(2)).sum::<f64>().sqrt();
        assert!((apart / 0.1 - 1.0).abs() < 2e-3, "{apart}");
    });
}

#[test]
fn block_steps_keep_the_energy_that_their_longest_step_would_lose() {
    let (bodies, settings) = (plummer(1500), Settings { softening: 0.02, ..fmm(1e-3) });
    let evolve = |world: &Comm, method| {
        let team = Team::solo();
        let mut run = start(world, &team, &bodies, settings, (method, 0.25)).unwrap();
        let before = Diagnostics::measure(run.system(), run.field()).unwrap();
        run.advance(4, Want::Potential).unwrap();
        let after = Diagnostics::measure(run.system(), run.field()).unwrap();
        (
            after.relative_energy_error(&before),
            everywhere(run.system(), &run.system().bodies.velocities),
        )
    };
    let blocks = Method::Blocks(Blocks { softening: 0.02, tolerance: Blocks::TOLERANCE });
    let (alone, equal) = (evolve(&Comm::solo(), blocks), evolve(&Comm::solo(), Method::Leapfrog));
    assert!(alone.0 < 5e-4 && equal.0 > 10.0 * alone.0, "{} and {}", alone.0, equal.0);
    assert!(in_process(3, |world| evolve(world, blocks)).iter().all(|found| *found == alone));
}

#[test]
fn the_error_is_met_on_an_even_row_where_the_pulls_nearly_cancel() {
    let bodies =
        Vec::from_iter((0..20_000).map(|x| Body::new(x, 1.0, [x as f64, 0.0, 0.0], [0.0; 3])));
    assert!(rms(&field(&Comm::solo(), 1, &bodies, fmm(1e-3)), &direct(&bodies, 0.0)) < 1e-3);
}
