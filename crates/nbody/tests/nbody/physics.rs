//! Collisions, escapers, softening and external forces, under both adaptive methods.

use std::f64::consts::{PI, TAU};

use ringfield_nbody::adaptive::{Collisions, Happening, Method, Rules};
use ringfield_nbody::external::{Force, Potential};
use ringfield_nbody::models::Masses;
use ringfield_nbody::{Body, Cause};

use crate::evolving::*;

/// The relative accuracy of a few orbits.
fn accuracy(method: Method) -> f64 {
    if method == Method::Gauss { 1e-9 } else { 1e-4 }
}

#[test]
fn no_body_and_one_body_need_no_care() {
    for rules in METHODS.map(Rules::new) {
        assert_eq!(evolve(&[], &rules, 1e9), []);
        let end = evolve(&[Body::new(0, 1.0, [0.0; 3], [2.0, 0.0, 0.0])], &rules, 1e9);
        assert!((end[0].position[0] - 2e9).abs() < 1e-5);
    }
}

#[test]
fn a_head_on_fall_names_its_bodies_and_time() {
    for method in METHODS {
        let fault = try_evolve(
            &[at_rest(4, 1.0, -1.0), at_rest(9, 1.0, 1.0)],
            &Rules::new(method),
            None,
            5.0,
        )
        .err()
        .unwrap();
        assert!(matches!(fault.cause, Cause::Meeting([a, b]) if (a.id, b.id) == (4, 9)), "{fault}");
        assert!((fault.time - PI / 2_f64.sqrt()).abs() < accuracy(method), "{fault}");
    }
}

#[test]
fn bodies_merge_or_stop_when_they_touch() {
    for (method, reach) in METHODS.into_iter().flat_map(|method| [(method, 0.5), (method, 1e-5)]) {
        let start = [at_rest(0, 0.5, -1.5), at_rest(1, 1.5, 0.5)]
            .map(|body| Body { radius: 0.5 * reach, ..body });
        // From rest at a distance of 2, with G M = 2.
        let angle = (0.5_f64 * reach).sqrt().acos();
        let (time, rules) =
            (2_f64.sqrt() * (angle + 0.5 * (2.0 * angle).sin()), Rules::new(method));
        let end = try_evolve(&start, &rules, None, 5.0).unwrap();
        let ([event], [body]) = (&end.events[..], &end.system.everyone()[..]) else {
            panic!("{:?}", end.events)
        };
        assert!((event.time - time).abs() < accuracy(method), "{method}: {event:?}");
        assert_eq!(
            (event.what, event.other, body.id, body.mass),
            (Happening::Merger, Some(0), 1, 2.0)
        );
        assert!(
            (body.radius / reach - 0.25_f64.cbrt()).abs() < 1e-12
                && body.position[0].abs() < accuracy(method)
        );
        assert!(energy_error(&start, &rules, &end).abs() < accuracy(method));

        let fault = try_evolve(&start, &Rules { collisions: Collisions::Stop, ..rules }, None, 5.0)
            .err()
            .unwrap();
        assert!(matches!(fault.cause, Cause::Collision(_)) && fault.time == event.time);
    }
}

#[test]
fn a_fast_light_body_does_not_slip_through_another() {
    for (method, miss) in
        METHODS.into_iter().flat_map(|method| [(method, 0.0199), (method, 0.0201)])
    {
        let bullets = [(40, 1.0, 0.0), (41, -1.0, miss)].map(|(id, side, y)| Body {
            radius: 0.01,
            ..Body::new(id, 1e-12, [-3.0 * side, y, 30.0], [50.0 * side, 0.0, 0.0])
        });
        let start = [cluster(40, Masses::Equal, 0.0, 1), bullets.into()].concat();
        assert_eq!(
            evolve(&start, &Rules::new(method), 0.1).len(),
            if miss < 0.02 { 41 } else { 42 },
            "{method}"
        );
    }
}

#[test]
fn a_cluster_that_merges_and_loses_stars_keeps_its_accounts() {
    let start = Vec::from_iter(
        cluster(60, Masses::Kroupa, 0.0, 2).into_iter().map(|body| Body { radius: 0.02, ..body }),
    );
    for method in METHODS {
        let rules = Rules { escape_radius: Some(3.0), ..Rules::new(method) };
        let end = try_evolve(&start, &rules, None, 8.0).unwrap();
        let escaped =
            Vec::from_iter(end.events.iter().filter(|event| event.what == Happening::Escape));
        assert!(
            escaped.len() > 1
                && end.events.len() > escaped.len() + 1
                && end.system.total() + end.events.len() == 60
        );
        let mass = totals(&end.system.everyone(), &rules).mass
            + escaped.iter().map(|event| event.body.mass).sum::<f64>();
        assert!(
            (mass - 1.0).abs() < 1e-14
                && energy_error(&start, &rules, &end).abs() < 0.1 * accuracy(method),
            "{method}"
        );
    }
}

#[test]
fn an_unsoftened_planet_in_a_softened_disc_feels_an_unsoftened_star() {
    let [star, planet] = split(at_rest(0, 1.0, 0.0), 1e-9, 1, orbit(1.0, 0.3));
    let grain = |id: u64| {
        // In the star's softened field, this speed gives a circle.
        let (radius, angle) = (1.5 + 0.1 * id as f64, id as f64);
        let speed = radius * (radius * radius + 0.25_f64).powf(-0.75);
        Body {
            softening: 0.5,
            ..Body::new(
                id,
                1e-13,
                [radius * angle.cos(), radius * angle.sin(), 0.0],
                [-speed * angle.sin(), speed * angle.cos(), 0.0],
            )
        }
    };
    let start = Vec::from_iter([star, planet].into_iter().chain((2..40).map(grain)));
    for method in METHODS {
        let end = evolve(&start, &Rules::new(method), TAU);
        assert!(distance(end[1].position, planet.position) < accuracy(method), "{method}");
        assert!(
            (distance(end[5].position, [0.0; 3]) - 2.0).abs() < 10.0 * accuracy(method),
            "{method}"
        );
    }
    assert!(
        (totals(&start[..3], &Rules::new(Method::Gauss)).potential_energy
            / totals(&start[..2], &Rules::new(Method::Gauss)).potential_energy
            - 1.0)
            .abs()
            < 1e-4
    );
}

#[test]
fn each_potential_holds_a_circle_at_its_closed_form_speed_and_conserves_energy() {
    let cases = [
        ("point-mass:mass=3", 1.5),
        ("plummer:mass=3,a=1", 12.0 / 5_f64.powf(1.5)),
        ("hernquist:mass=3,a=1", 6.0 / 9.0),
        ("nfw:mass=3,a=1", 1.5 * (3_f64.ln() - 2.0 / 3.0)),
        ("nfw:mass=3e4,a=200", 1.5e4 * (1.01_f64.ln() - 0.01 / 1.01)),
        ("miyamoto-nagai:mass=3,a=0.7,b=0.3", 12.0 / 5_f64.powf(1.5)),
    ];
    for ((text, square), method) in
        cases.into_iter().flat_map(|case| METHODS.map(|method| (case, method)))
    {
        let potential: Potential = format!("{text},x=5").parse().unwrap();
        let (rules, speed) =
            (Rules { potentials: vec![potential], ..Rules::new(method) }, square.sqrt());
        let round = Body::new(0, 1e-3, [7.0, 0.0, 0.0], [0.0, speed, 0.0]);
        assert!(
            distance(evolve(&[round], &rules, TAU / speed)[0].position, [3.0, 0.0, 0.0])
                < 3.0 * accuracy(method),
            "{text} {method}"
        );
        let tilted = split(
            Body { velocity: [0.1, 0.6 * speed, 0.4 * speed], ..round },
            0.5,
            1,
            orbit(0.02, 0.3),
        );
        let error =
            energy_error(&tilted, &rules, &try_evolve(&tilted, &rules, None, 20.0).unwrap());
        assert!(error.abs() < 1e-3 * accuracy(method), "{text} {method}: {error:e}");
    }
}

#[test]
fn a_callers_force_gets_the_time_and_velocity_and_its_work_is_counted() {
    let force =
        Force::new(|time, body| [time.cos() - body.velocity[0], -0.1 * body.velocity[1], 0.0]);
    for (method, time) in METHODS.into_iter().flat_map(|method| [(method, 2.0), (method, -2.0_f64)])
    {
        let rules = Rules { is_backwards: time < 0.0, ..Rules::new(method) };
        let end = try_evolve(&[at_rest(0, 1.0, 0.0)], &rules, Some(force.clone()), time).unwrap();
        let speed = 0.5 * (time.cos() + time.sin() - (-time).exp());
        let error = (end.system.bodies.velocities[0][0] - speed) / speed.abs().max(1.0);
        assert!(error.abs() < accuracy(method), "{method} {time}: {error:e}");

        let mut start = cluster(30, Masses::Equal, 0.0, 1);
        let last = start.pop().unwrap();
        start.extend(split(last, 0.5, 30, orbit(0.003, 0.3)));
        let end = try_evolve(
            &start,
            &rules,
            Some(Force::new(|_, body| body.velocity.map(|v| -0.1 * v))),
            0.25 * time,
        )
        .unwrap();
        let error = energy_error(&start, &rules, &end);
        assert!(
            end.exchanged_energy.abs() > 1e-3 && error.abs() < 0.1 * accuracy(method),
            "{method}: {error:e}"
        );
    }
}

#[test]
fn a_run_backwards_returns_to_the_start() {
    let start = cluster(30, Masses::Equal, 0.0, 3);
    for method in METHODS {
        let there = evolve(&start, &Rules::new(method), 1.0);
        let back = evolve(&there, &Rules { is_backwards: true, ..Rules::new(method) }, -1.0);
        assert!(farthest(&back, &start) < accuracy(method), "{method}");
    }
}

#[test]
fn light_bodies_pass_close_to_stars() {
    for light in [0.0, 1e-12] {
        let weighed =
            |body: Body| Body { mass: if body.id < 30 { 1.0 / 30.0 } else { light }, ..body };
        let (start, rules) = (
            Vec::from_iter(cluster(100, Masses::Equal, 0.0, 1).into_iter().map(weighed)),
            Rules::new(Method::Hermite),
        );
        let end = try_evolve(&start, &rules, None, 5.0).unwrap();
        assert!(energy_error(&start, &rules, &end).abs() < 1e-5);
    }
}

#[test]
fn a_radial_orbit_passes_through_a_cusp() {
    for text in ["hernquist:mass=1,a=1", "nfw:mass=1,a=1"] {
        let rules = Rules { potentials: vec![text.parse().unwrap()], ..Rules::new(Method::Gauss) };
        let start = [at_rest(0, 1.0, 1.0)];
        let error = energy_error(&start, &rules, &try_evolve(&start, &rules, None, 20.0).unwrap());
        assert!(error.abs() < 1e-7, "{text}: {error:e}");
    }
}

#[test]
fn the_last_body_to_leave_is_noticed() {
    let start = [at_rest(0, 1.0, 0.0), Body::new(1, 0.0, [5.0, 0.0, 0.0], [2.0, 0.1, 0.0])];
    for method in METHODS {
        assert_eq!(
            evolve(&start, &Rules { escape_radius: Some(50.0), ..Rules::new(method) }, 100.0).len(),
            1,
            "{method}"
        );
    }
}
