//! Few bodies, against published values and closed forms.

use std::f64::consts::TAU;

use proptest::prelude::proptest;
use proptest::test_runner::{Config, RngSeed};
use ringfield_comm::Comm;
use ringfield_compute::{Simd, Team};
use ringfield_nbody::adaptive::{Evolution, Method, Rules};
use ringfield_nbody::{Body, Elements};

use crate::evolving::*;

#[test]
fn the_pythagorean_problem_ends_as_published_on_every_kernel() {
    let corners = [(3.0, 1.0, 3.0), (4.0, -2.0, -1.0), (5.0, 1.0, -1.0)];
    let bodies = corners.map(|(mass, x, y)| Body::new(mass as u64, mass, [x, y, 0.0], [0.0; 3]));
    for simd in Simd::available() {
        let team = Team::solo();
        let mut run =
            Evolution::new(&system(&Comm::solo(), &bodies), Rules::new(Method::Gauss), &team, simd);
        let mut at = |time| {
            run.advance(time, u64::MAX).and_then(|_| run.frame(time)).unwrap().system.everyone()
        };
        assert!(distance(at(10.0)[0].position, [0.778480410138, 0.141392300290, 0.0]) < 1e-11);
        let end = at(70.0);
        let miss = distance(end[0].position, [6.933463588443, 20.261804282830, 0.0]);
        assert!(miss < 1e-4, "{simd}: {miss:e}");
        assert!((elements_of(&end[1], &end[2]).eccentricity - 0.988699076).abs() < 1e-5);
    }
}

#[test]
fn a_needle_of_an_orbit_keeps_its_elements_far_from_the_origin() {
    let start = split(at_rest(0, 1.0, 100.0), 0.25, 1, orbit(1.0, 0.9999));
    let end = evolve(&start, &Rules::new(Method::Gauss), 100.0 * TAU);
    let (was, is) = (orbit(1.0, 0.9999), elements_of(&end[0], &end[1]));
    assert!(
        (is.semi_major_axis - 1.0).abs() < 1e-10 && (is.eccentricity - 0.9999).abs() < 1e-13,
        "{is:?}"
    );
    assert!(
        (is.pericentre - was.pericentre).abs() < 1e-10 && (is.mean_anomaly - 3.0).abs() < 1e-7,
        "{is:?}"
    );
}

/// A step's rounding is about 5e-17, and there are 15 in an orbit. A drift of a hundredth of that
/// would end twenty times beyond the bound.
#[test]
fn the_energy_error_of_a_million_orbits_is_a_random_walks() {
    let (start, rules, team) = (
        split(at_rest(0, 1.0, 0.0), 1e-3, 1, orbit(1.0, 0.05)),
        Rules::new(Method::Gauss),
        Team::solo(),
    );
    let mut run =
        Evolution::new(&system(&Comm::solo(), &start), rules.clone(), &team, Simd::widest());
    for orbits in [1e2, 1e4, 1e6_f64] {
        run.advance(orbits * TAU, u64::MAX).unwrap();
        let error = energy_error(&start, &rules, &run.frame(orbits * TAU).unwrap())
            / totals(&start, &rules).energy();
        assert!(error.abs() < 6e-16 * orbits.sqrt(), "{error:e} after {orbits}");
    }
}

#[test]
fn a_looser_tolerance_takes_fewer_steps_and_still_keeps_to_it() {
    let start = split(at_rest(0, 1.0, 0.0), 0.5, 1, orbit(1.0, 0.9));
    let mut before = u64::MAX;
    for tolerance in [1e-14, 1e-10, 1e-6] {
        let rules = Rules { tolerance, ..Rules::new(Method::Gauss) };
        let end = try_evolve(&start, &rules, None, 10.0 * TAU).unwrap();
        assert!(end.steps < before && energy_error(&start, &rules, &end).abs() < 10.0 * tolerance);
        before = end.steps;
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_conic_follows_keplers_equation_in_any_units(
        e in 0.0..3.0_f64,
        [inclination, node, pericentre, anomaly] in [0.01..3.1_f64, 0.0..TAU, 0.0..TAU, -3.0..3.0_f64],
        [length, mass, time] in [-15.0..15.0_f64, -20.0..30.0_f64, -20.0..20.0_f64],
        share in 0.0..0.5_f64,
    ) {
        let (a, gm) = (10_f64.powf(length).copysign(1.0 - e), 10_f64.powf(mass));
        let was = Elements { semi_major_axis: a, eccentricity: e, inclination, node, pericentre, mean_anomaly: anomaly };
        let start = split(at_rest(0, gm, 0.0), share, 1, was);
        let rules = Rules { is_backwards: time < 0.0, ..Rules::new(Method::Gauss) };
        let end = evolve(&start, &rules, time * (a.abs().powi(3) / gm).sqrt());
        let expected = split(at_rest(0, gm, 0.0), share, 1, Elements { mean_anomaly: anomaly + time, ..was });
        assert!(farthest(&end, &expected) < 1e-9 * a.abs());
        let again = split(at_rest(0, gm, 0.0), share, 1, elements_of(&expected[0], &expected[1]));
        assert!(farthest(&again, &expected) < 1e-9 * a.abs());
    }
}
