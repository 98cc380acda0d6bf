use std::f64::consts::TAU;

use ringfield_comm::Comm;
use ringfield_compute::Team;
use ringfield_nbody::gravity::{Settings, Want};
use ringfield_nbody::integrators::Method;
use ringfield_nbody::{Body, Diagnostics};

use crate::support::{scattered, start};

const ECCENTRICITY: f64 = 0.5;

/// Masses of ¾ and ¼ at the pericentre of an orbit with a = 1, whose period is 2π.
fn binary() -> [Body; 2] {
    let (distance, speed) =
        (1.0 - ECCENTRICITY, ((1.0 + ECCENTRICITY) / (1.0 - ECCENTRICITY)).sqrt());
    [(0, 0.75, -0.25), (1, 0.25, 0.75)].map(|(id, mass, share)| {
        Body::new(id, mass, [share * distance, 0.0, 0.0], [0.0, share * speed, 0.0])
    })
}

/// The distance from Kepler's solution at time 1.
fn error(method: Method, steps: u64) -> f64 {
    let anomaly = (0..100).fold(1.0, |anomaly: f64, _| 1.0 + ECCENTRICITY * anomaly.sin());
    let exact = [anomaly.cos() - ECCENTRICITY, (1.0 - ECCENTRICITY.powi(2)).sqrt() * anomaly.sin()];
    let (team, step) = (Team::solo(), (method, 1.0 / steps as f64));
    let mut run = start(&Comm::solo(), &team, &binary(), Settings::default(), step).unwrap();
    run.advance(steps, Want::Acceleration).unwrap();
    let [x, y, _] = run.system().bodies.positions[1];
    (x / 0.75 - exact[0]).hypot(y / 0.75 - exact[1])
}

#[test]
fn euler_is_of_first_order_and_leapfrog_of_second() {
    for (method, order) in [(Method::Euler, 1.0), (Method::Leapfrog, 2.0)] {
        let measured = (error(method, 2000) / error(method, 4000)).log2();
        assert!((measured - order).abs() < 0.01, "{method} has order {measured}");
    }
}

#[test]
fn a_binary_has_keplers_energy_and_angular_momentum_for_a_hundred_orbits() {
    let (team, step) = (Team::solo(), (Method::Leapfrog, TAU / 10_000.0));
    let mut run = start(&Comm::solo(), &team, &binary(), Settings::default(), step).unwrap();
    run.advance(1_000_000, Want::Potential).unwrap();
    let totals = Diagnostics::measure(run.system(), run.field()).unwrap();
    let reduced_mass = 0.75 * 0.25;
    assert!((totals.energy() / (-0.5 * reduced_mass) - 1.0).abs() < 1e-6);
    let angular_momentum = reduced_mass * (1.0 - ECCENTRICITY.powi(2)).sqrt();
    assert!((totals.angular_momentum[2] / angular_momentum - 1.0).abs() < 1e-12);
}

#[test]
fn leapfrog_keeps_both_momenta_to_rounding() {
    let (team, settings) = (Team::solo(), Settings { softening: 0.05, ..Settings::default() });
    let step = (Method::Leapfrog, 0.001);
    let mut run = start(&Comm::solo(), &team, &scattered(101, 1), settings, step).unwrap();
    let before = Diagnostics::measure(run.system(), run.field()).unwrap();
    run.advance(1000, Want::Potential).unwrap();
    let after = Diagnostics::measure(run.system(), run.field()).unwrap();
    assert!(after.relative_energy_error(&before) < 1e-6);
    for axis in 0..3 {
        assert!((after.momentum[axis] - before.momentum[axis]).abs() < 1e-15);
        assert!((after.angular_momentum[axis] - before.angular_momentum[axis]).abs() < 1e-15);
    }
}
