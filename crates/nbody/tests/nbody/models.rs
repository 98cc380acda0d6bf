use std::f64::consts::PI;

use ringfield_comm::{Comm, Layout, in_process};
use ringfield_compute::Team;
use ringfield_nbody::gravity::{Settings, Want};
use ringfield_nbody::integrators::Method;
use ringfield_nbody::models::{Masses, Profile, Recipe};
use ringfield_nbody::units::{Dimension, UnitSystem};
use ringfield_nbody::{Body, Diagnostics, models};

use crate::support::{everywhere, start};

fn plummer(world: &Comm, count: usize, seed: u64) -> Vec<Body> {
    let system = models::plummer(world, Layout::Cyclic, count, seed).unwrap();
    everywhere(&system, &system.bodies.iter().collect::<Vec<_>>())
}

#[test]
fn a_plummer_sphere_has_the_closed_form_energy_and_radius() {
    let (world, team) = (Comm::solo(), Team::solo());
    let bodies = plummer(&world, 20_000, 1);
    let run = start(&world, &team, &bodies, Settings::default(), (Method::Leapfrog, 1.0)).unwrap();
    let totals = Diagnostics::measure(run.system(), run.field()).unwrap();
    assert!((totals.energy() + 0.25).abs() < 0.005, "{totals:?}");
    assert!((totals.virial_ratio().unwrap() - 0.5).abs() < 0.01);
    assert!(totals.momentum.iter().all(|component| component.abs() < 1e-15));
    let half_mass_radius = 3.0 * PI / 16.0 / (2_f64.powf(2.0 / 3.0) - 1.0).sqrt();
    let radius = |body: &&Body| body.position.iter().map(|x| x * x).sum::<f64>().sqrt();
    let inside = bodies.iter().filter(|body| radius(body) < half_mass_radius).count();
    assert!(inside.abs_diff(10_000) < 250);
}

const PROFILES: [Profile; 6] = [
    Profile::Plummer,
    Profile::King { w0: 1.0 },
    Profile::King { w0: 9.0 },
    Profile::Hernquist,
    Profile::Disc,
    Profile::ColdSphere,
];

fn recipe(profile: Profile) -> Recipe {
    Recipe { profile, masses: Masses::Equal, binary_fraction: 0.0, seed: 3 }
}

fn make(world: &Comm, recipe: Recipe, count: usize) -> Vec<Body> {
    let (system, _) = recipe.make(world, Layout::Cyclic, count).unwrap();
    everywhere(&system, &system.bodies.iter().collect::<Vec<_>>())
}

fn length(vector: [f64; 3]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}

/// The distances along `axes` within which a tenth and a half of the bodies lie.
fn extents(bodies: impl Iterator<Item = Body>, axes: [f64; 3]) -> [f64; 2] {
    let along = |body: Body| length([0, 1, 2].map(|axis| axes[axis] * body.position[axis]));
    let mut radii: Vec<f64> = bodies.map(along).collect();
    radii.sort_by(f64::total_cmp);
    [radii[radii.len() / 10], radii[radii.len() / 2]]
}

#[test]
fn every_profile_has_an_energy_of_a_quarter_and_is_in_equilibrium_or_at_rest() {
    let (world, team) = (Comm::solo(), Team::solo());
    for profile in PROFILES {
        let bodies = make(&world, recipe(profile), 30_000);
        let run =
            start(&world, &team, &bodies, Settings::default(), (Method::Leapfrog, 1.0)).unwrap();
        let totals = Diagnostics::measure(run.system(), run.field()).unwrap();
        let ratio = if profile == Profile::ColdSphere { 0.0 } else { 0.5 };
        assert!((totals.energy() + 0.25).abs() < 0.008, "{profile:?}: {totals:?}");
        assert!((totals.virial_ratio().unwrap() - ratio).abs() < 0.01, "{profile:?}: {totals:?}");
    }
}

#[test]
fn the_equilibria_keep_their_shapes() {
    let (world, team) = (Comm::solo(), Team::solo());
    let settings = Settings { softening: 0.01, ..Settings::default() };
    for profile in [Profile::King { w0: 6.0 }, Profile::Hernquist, Profile::Disc] {
        let mut bodies = make(&world, recipe(profile), 8000);
        // The few bodies far out move the centre of mass off the middle.
        let median = |axis: usize| {
            let mut values: Vec<f64> = bodies.iter().map(|body| body.position[axis]).collect();
            *values.select_nth_unstable_by(4000, f64::total_cmp).1
        };
        let middle = [0, 1, 2].map(median);
        bodies
            .iter_mut()
            .for_each(|body| body.position = [0, 1, 2].map(|i| body.position[i] - middle[i]));
        let mut run = start(&world, &team, &bodies, settings, (Method::Leapfrog, 0.01)).unwrap();
        run.advance(50, Want::Acceleration).unwrap();
        for axes in [[1.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
            let [before, after] =
                [extents(bodies.iter().copied(), axes), extents(run.system().bodies.iter(), axes)];
            assert!(
                (0..2).all(|i| (after[i] / before[i] - 1.0).abs() < 0.12),
                "{profile:?}: {before:?} {after:?}"
            );
        }
    }
}

#[test]
fn kroupas_stars_have_the_closed_form_mean_and_share_of_dwarfs() {
    let kroupa = Recipe { masses: Masses::Kroupa, ..recipe(Profile::Plummer) };
    let (system, mass) = kroupa.make(&Comm::solo(), Layout::Cyclic, 400_000).unwrap();
    let stars: Vec<f64> = system.bodies.masses.iter().map(|share| share * mass).collect();
    assert!((mass / 400_000.0 - 0.574).abs() < 0.01, "{mass}");
    assert!(stars.iter().all(|star| (0.079_999..100.001).contains(star)));
    assert!(stars.iter().filter(|&&star| star < 0.5).count().abs_diff(304_300) < 1000);
}

#[test]
fn binaries_are_hard_and_thermal() {
    let binaries =
        Recipe { masses: Masses::Kroupa, binary_fraction: 0.5, ..recipe(Profile::Plummer) };
    let bodies = make(&Comm::solo(), binaries, 8000);
    let (kt, mut squares) = (1.0 / (6.0 * 6000.0), 0.0);
    for pair in bodies[..4000].chunks(2) {
        let [x, v] = [[pair[0].position, pair[1].position], [pair[0].velocity, pair[1].velocity]]
            .map(|[a, b]| [0, 1, 2].map(|axis| a[axis] - b[axis]));
        let mass = pair[0].mass + pair[1].mass;
        let a = 1.0 / (2.0 / length(x) - length(v).powi(2) / mass);
        assert!((2.99..301.0).contains(&(pair[0].mass * pair[1].mass / (2.0 * a * kt))));
        let spin = length([[1, 2], [2, 0], [0, 1]].map(|[j, k]| x[j] * v[k] - x[k] * v[j]));
        squares += 1.0 - spin * spin / (mass * a);
    }
    assert!((squares / 2000.0 - 0.5).abs() < 0.02);
}

#[test]
fn the_outer_planets_have_their_published_distances() {
    let bodies = models::outer_solar_system(&Comm::solo(), Layout::Cyclic).unwrap().bodies;
    let gm = UnitSystem::SolarDay.gravitational_constant() * bodies.masses.iter().sum::<f64>();
    for (body, published) in bodies.iter().skip(1).zip([5.203, 9.537, 19.19, 30.07, 39.48]) {
        let a = 1.0 / (2.0 / length(body.position) - length(body.velocity).powi(2) / gm);
        assert!((a / published - 1.0).abs() < 0.005, "{a}");
    }
}

#[test]
fn no_recipe_depends_on_the_ranks() {
    for profile in PROFILES {
        let recipe = Recipe { masses: Masses::Kroupa, binary_fraction: 0.3, ..recipe(profile) };
        assert_eq!(
            in_process(3, |world| make(world, recipe, 50))[0],
            make(&Comm::solo(), recipe, 50)
        );
    }
}

#[test]
fn only_the_seed_changes_the_bodies() {
    let alone = plummer(&Comm::solo(), 101, 7);
    assert_eq!(in_process(5, |world| plummer(world, 101, 7))[0], alone);
    assert_ne!(plummer(&Comm::solo(), 101, 8), alone);
}

#[test]
fn named_units_give_the_published_constants() {
    let gauss = 0.017_202_098_95_f64;
    let published = [
        (UnitSystem::NBody, 1.0, 0.0),
        (UnitSystem::Cgs, 6.6743e-8, 1e-14),
        (UnitSystem::SolarDay, gauss * gauss, 1e-10),
        (UnitSystem::SolarYear, 4.0 * PI * PI, 1e-4),
        (UnitSystem::Cluster, 4.30092e-3, 1e-6),
        (UnitSystem::Gadget, 43_009.2, 1e-6),
    ];
    for (system, constant, tolerance) in published {
        assert!((system.gravitational_constant() / constant - 1.0).abs() <= tolerance, "{system}");
    }
}

#[test]
fn any_unit_survives_its_name() {
    for dimension in [Dimension::Mass, Dimension::Length, Dimension::Velocity] {
        for size in [1.0, 1e3, 3.085_678e19, 1.989e40] {
            assert_eq!(dimension.parse(&dimension.symbol(size)), Some(size));
        }
    }
    assert_eq!(Dimension::Length.parse("furlong"), None);
}
