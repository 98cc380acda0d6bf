//! Clusters and their binaries, against Gauss's method and closed forms.

use std::f64::consts::TAU;

use ringfield_comm::Comm;
use ringfield_comm::testing::on_every_transport;
use ringfield_compute::{Simd, Team};
use ringfield_nbody::adaptive::{Evolution, Method, Rules};
use ringfield_nbody::models::Masses;
use ringfield_nbody::{Body, Elements};

use crate::evolving::*;

#[test]
fn a_cluster_follows_gauss_more_closely_with_each_tolerance() {
    let start = cluster(100, Masses::Kroupa, 0.0, 1);
    let exact = evolve(&start, &Rules::new(Method::Gauss), 0.5);
    for (tolerance, miss) in [(1e-5, 1e-3), (1e-7, 5e-5), (1e-10, 5e-7)] {
        let rules = Rules { tolerance, ..Rules::new(Method::Hermite) };
        let end = try_evolve(&start, &rules, None, 0.5).unwrap();
        let (off, error) =
            (farthest(&end.system.everyone(), &exact), 4.0 * energy_error(&start, &rules, &end));
        assert!(off < miss && error.abs() < 30.0 * tolerance, "{tolerance:e}: {off:e}, {error:e}");
    }
}

#[test]
fn every_kernel_keeps_the_energy_far_from_the_origin() {
    let moved = |body: Body| Body { position: body.position.map(|x| x + 1e4), ..body };
    let (start, rules) = (
        Vec::from_iter(cluster(600, Masses::Equal, 0.0, 2).into_iter().map(moved)),
        Rules::new(Method::Hermite),
    );
    for simd in Simd::available() {
        let team = Team::solo();
        let mut run = Evolution::new(&system(&Comm::solo(), &start), rules.clone(), &team, simd);
        run.advance(0.7, u64::MAX).unwrap();
        assert!(
            4.0 * energy_error(&start, &rules, &run.frame(0.7).unwrap()).abs() < 1e-6,
            "{simd}"
        );
    }
}

#[test]
fn hard_binaries_neither_set_the_steps_nor_spoil_the_energy() {
    let rules = Rules::new(Method::Hermite);
    let [single, paired] = [0.0, 0.4].map(|fraction| cluster(500, Masses::Equal, fraction, 3));
    let [plain, end] =
        [&single, &paired].map(|start| try_evolve(start, &rules, None, 5.0).unwrap());
    assert!(end.steps < 2 * plain.steps, "{} and {}", end.steps, plain.steps);
    assert!(4.0 * energy_error(&paired, &rules, &end).abs() < 1e-5);
}

/// Its last body becomes two, on `elements`.
fn with_binary(mut bodies: Vec<Body>, share: f64, elements: Elements) -> Vec<Body> {
    let last = bodies.pop().unwrap();
    bodies.extend(split(last, share, last.id + 1, elements));
    bodies
}

/// Stars at rest so far off that they only set the scales.
fn far_stars() -> Vec<Body> {
    (0..6)
        .map(|id| {
            Body::new(id, 1.0, [1e5 * (1.0 + id as f64), 3e4 * (id * id) as f64, 0.0], [0.0; 3])
        })
        .collect()
}

#[test]
fn a_lone_binary_keeps_its_phase_for_a_million_orbits() {
    for e in [0.0, 0.9] {
        let start =
            with_binary([far_stars(), vec![at_rest(6, 1.0, 0.0)]].concat(), 0.3, orbit(1.0, e));
        let end = try_evolve(&start, &Rules::new(Method::Hermite), None, 1e6 * TAU).unwrap();
        let [was, is] = [&start, &end.system.everyone()]
            .map(|bodies| elements_of(&bodies[6], &bodies[7]).state(1.0).unwrap());
        assert!(distance(was[0], is[0]) < 1e-4 && end.steps < 1000, "{was:?} {is:?} {}", end.steps);
    }
}

/// From a round orbit at inclination i, Kozai's cycle reaches e² = 1 − (5/3) cos² i.
#[test]
fn a_far_companion_drives_kozais_cycle() {
    let flat = Elements { inclination: 0.0, ..orbit(60.0, 0.0) };
    let triple = [far_stars(), split(at_rest(6, 2.0, 0.0), 0.5, 7, flat).into()].concat();
    let start = with_binary(
        triple,
        1e-6,
        Elements { inclination: 60_f64.to_radians(), ..orbit(1.0, 0.01) },
    );
    let team = Team::solo();
    let mut run = Evolution::new(
        &system(&Comm::solo(), &start),
        Rules::new(Method::Hermite),
        &team,
        Simd::widest(),
    );
    let eccentricity = |step| {
        let time = 1e4 * f64::from(step);
        let bodies =
            run.advance(time, u64::MAX).and_then(|_| run.frame(time)).unwrap().system.everyone();
        elements_of(&bodies[7], &bodies[8]).eccentricity
    };
    let most = (1..200).map(eccentricity).fold(0.0, f64::max);
    assert!((most - (7.0_f64 / 12.0).sqrt()).abs() < 0.005, "{most}");
}

/// The nearest pass opens the binary, and the others act through the averaged tide. That does not
/// keep its phase exactly, on which the small exchange of energy in a near pass depends.
#[test]
fn a_passing_star_changes_a_binary_as_under_gauss() {
    for (miss, axis) in [(20.0, 1e-3), (70.0, 1e-6), (300.0, 1e-6)] {
        let intruder = Body::new(6, 0.8, [-5e4, miss, 0.0], [0.5, 0.0, 0.0]);
        let start = with_binary(
            [far_stars(), vec![intruder, at_rest(7, 1.0, 0.0)]].concat(),
            0.4,
            orbit(3.0, 0.5),
        );
        let [exact, ours] = METHODS
            .map(|method| evolve(&start, &Rules::new(method), 1.1e5))
            .map(|end| elements_of(&end[7], &end[8]));
        assert!(
            (ours.semi_major_axis / exact.semi_major_axis - 1.0).abs() < axis,
            "{ours:?} {exact:?}"
        );
        let pericentre = |own: Elements| {
            Elements { semi_major_axis: 1.0, mean_anomaly: 0.0, ..own }.state(1.0).unwrap()[0]
        };
        let [ours, exact, was] = [ours, exact, orbit(3.0, 0.5)].map(pericentre);
        assert!(distance(ours, exact) < 0.06 * distance(exact, was), "{ours:?} {exact:?} {was:?}");
    }
}

#[test]
fn a_massless_planet_stays_with_its_star() {
    let start = with_binary(cluster(200, Masses::Equal, 0.0, 4), 0.0, orbit(1e-5, 0.2));
    let end = evolve(&start, &Rules::new(Method::Hermite), 2.0);
    assert!((elements_of(&end[199], &end[200]).semi_major_axis / 1e-5 - 1.0).abs() < 1e-6);
}

#[test]
fn ranks_threads_frames_and_resuming_change_no_bit() {
    let stars = cluster(400, Masses::Kroupa, 0.2, 5);
    let light = |kept: usize| {
        Vec::from_iter(stars[80..].iter().enumerate().map(|(row, &body)| Body {
            mass: if row < kept { 1.0 / kept as f64 } else { 0.0 },
            radius: 0.01,
            ..body
        }))
    };
    let cases = [
        (Method::Hermite, stars.clone(), 0.3),
        (Method::Hermite, light(200), 0.2),
        (Method::Gauss, light(4), 0.5),
        (Method::Gauss, light(260), 0.002),
    ];
    let rules = |method| Rules { escape_radius: Some(4.0), ..Rules::new(method) };
    let alone = cases.each_ref().map(|(method, start, time)| evolve(start, &rules(*method), *time));
    on_every_transport(&[2, 3], |world| {
        let team = Team::new(1 + world.rank() % 2).unwrap();
        for ((method, start, time), alone) in cases.iter().zip(&alone) {
            let mut run =
                Evolution::new(&system(world, start), rules(*method), &team, Simd::widest());
            run.advance(0.37 * time, u64::MAX).unwrap();
            run.frame(0.37 * time).unwrap();
            let mut run = Evolution::resume(&run.catalogue(), run.save(), &team, Simd::widest());
            run.advance(*time, u64::MAX).unwrap();
            assert!(run.frame(*time).unwrap().system.everyone() == *alone, "{method}");
        }
    });
}
