use std::f64::consts::PI;

use ringfield_comm::{Comm, Layout, in_process};
use ringfield_compute::Team;
use ringfield_nbody::gravity::Settings;
use ringfield_nbody::integrators::Method;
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
