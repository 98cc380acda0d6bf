//! What the tests of the adaptive integrators share.

use ringfield_comm::Comm;
use ringfield_compute::{Simd, Team};
use ringfield_nbody::adaptive::{Evolution, Frame, Method, Rules};
use ringfield_nbody::external::Force;
use ringfield_nbody::gravity::{self, Field, Settings, Want};
use ringfield_nbody::models::{Masses, Profile, Recipe};
use ringfield_nbody::{Body, Breakdown, Diagnostics, Elements, System};

pub const METHODS: [Method; 2] = [Method::Gauss, Method::Hermite];

pub fn system(world: &Comm, bodies: &[Body]) -> System {
    System::share_out(world, Settings::default().layout(), bodies, 0.0)
}

pub fn try_evolve(
    bodies: &[Body],
    rules: &Rules,
    force: Option<Force>,
    time: f64,
) -> Result<Frame, Breakdown> {
    let team = Team::solo();
    let mut evolution =
        Evolution::new(&system(&Comm::solo(), bodies), rules.clone(), &team, Simd::widest())
            .with_force(force);
    evolution.advance(time, u64::MAX)?;
    evolution.frame(time)
}

pub fn evolve(bodies: &[Body], rules: &Rules, time: f64) -> Vec<Body> {
    try_evolve(bodies, rules, None, time).unwrap().system.everyone()
}

pub fn totals(bodies: &[Body], rules: &Rules) -> Diagnostics {
    let (system, team, mut field) = (system(&Comm::solo(), bodies), Team::solo(), Field::default());
    let settings = Settings { softening: rules.softening, ..Settings::default() };
    let own = gravity::solver(&system, &team, settings).unwrap();
    gravity::immersed(own, settings, &rules.potentials).evaluate(
        &system.bodies,
        Want::Potential,
        &mut field,
    );
    Diagnostics::measure(&system, &field).unwrap()
}

/// Absolute, and with what was exchanged counted.
pub fn energy_error(start: &[Body], rules: &Rules, end: &Frame) -> f64 {
    totals(&end.system.everyone(), rules).energy()
        - end.exchanged_energy
        - totals(start, rules).energy()
}

pub fn cluster(count: usize, masses: Masses, binary_fraction: f64, seed: u64) -> Vec<Body> {
    let recipe = Recipe { profile: Profile::Plummer, masses, binary_fraction, seed };
    recipe.make(&Comm::solo(), Settings::default().layout(), count).unwrap().0.everyone()
}

pub fn orbit(semi_major_axis: f64, eccentricity: f64) -> Elements {
    Elements {
        semi_major_axis,
        eccentricity,
        inclination: 0.3,
        node: 1.0,
        pericentre: 2.0,
        mean_anomaly: 3.0,
    }
}

/// Splits `body` into two on this orbit, of which the second has `share` of the mass and this `id`.
pub fn split(body: Body, share: f64, id: u64, elements: Elements) -> [Body; 2] {
    let [x, v] = elements.state(body.mass).unwrap();
    let along = |centre: [f64; 3], apart: [f64; 3], part: f64| {
        [0, 1, 2].map(|k| centre[k] + part * apart[k])
    };
    [(body.id, 1.0 - share, -share), (id, share, 1.0 - share)].map(|(id, own, part)| Body {
        id,
        mass: own * body.mass,
        position: along(body.position, x, part),
        velocity: along(body.velocity, v, part),
        ..body
    })
}

pub fn at_rest(id: u64, mass: f64, x: f64) -> Body {
    Body::new(id, mass, [x, 0.0, 0.0], [0.0; 3])
}

pub fn elements_of(a: &Body, b: &Body) -> Elements {
    let apart = |a: [f64; 3], b: [f64; 3]| [0, 1, 2].map(|k| b[k] - a[k]);
    Elements::of([apart(a.position, b.position), apart(a.velocity, b.velocity)], a.mass + b.mass)
}

pub fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|k| (a[k] - b[k]).powi(2)).sum::<f64>().sqrt()
}

pub fn farthest(a: &[Body], b: &[Body]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| distance(a.position, b.position)).fold(0.0, f64::max)
}
