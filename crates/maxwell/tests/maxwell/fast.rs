//! The fast solver on the cases that trip up its parts.

use std::ops::ControlFlow::Continue;

use ringfield_comm::testing::on_every_transport;
use ringfield_comm::{Comm, in_process};
use ringfield_compute::Team;
use ringfield_maxwell::model::{Boundary, CONDUCTOR, Material, Model, Solid};
use ringfield_maxwell::results::{Requests, Results};
use ringfield_maxwell::{FastSizes, Method, Problem, Settings, Solver, Survey};

use crate::support::{HZ, PML, dipole, even, feeds, microstrip, place, shape, wave};

fn solve_on(world: &Comm, threads: usize, model: &Model, hz: f64, settings: Settings) -> Results {
    let team = Team::new(threads).unwrap();
    let mut problem = Problem::new(world, &team, model, settings).unwrap();
    problem.solve(hz, &mut |_, _| Continue(())).unwrap().results(Some(&Requests::default()))
}

fn solve(model: &Model, hz: f64, settings: Settings) -> Results {
    solve_on(&Comm::solo(), 1, model, hz, settings)
}

/// The iterations of a default solve, which must be the fast solver's.
fn iterations(model: &Model, hz: f64) -> usize {
    let convergence = solve(model, hz, Settings::default()).convergence;
    assert_eq!(convergence.method, Method::Fast);
    convergence.iterations()
}

fn sizes(model: &Model, hz: f64) -> FastSizes {
    Survey::new(model).fast_sizes(hz, &Settings::default()).unwrap()
}

fn to(tolerance: f64) -> Settings {
    Settings { tolerance: Some(tolerance), ..Settings::default() }
}

fn body(cells: usize, width: f64, material: Material, solid: Solid) -> Model {
    let model = Model::new([(); 3].map(|()| even(cells, width)), wave(90.0, 0.0, true));
    Model { materials: vec![material], shapes: vec![shape(2, solid)], ..model }
}

/// A substrate that meets a Mur face makes the matrix unsymmetric, which COCG cannot take.
#[test]
fn an_unsymmetric_microstrip_takes_few_iterations() {
    assert!(iterations(&microstrip(), HZ) <= 20);
}

#[test]
fn a_ground_plane_goes_into_the_background() {
    let found = sizes(&microstrip(), HZ);
    // The ground alone would put an edge next to metal on each of its 41 × 25 nodes.
    assert!(found.layered_axis == 2 && found.band < 41.0 * 25.0 * 0.6, "{found:?}");
}

/// A forced gap's b dwarfs its current, so a fixed tolerance would leave these far off.
#[test]
fn a_fine_mesh_tightens_the_tolerance() {
    let reactance =
        |hz: f64| hz * solve(&dipole(), hz, Settings::default()).circuit.ports[0].impedance().im;
    assert!(
        (reactance(1e-4 * HZ) / reactance(1e-2 * HZ) - 1.0).abs() < 1e-3,
        "a short dipole is a capacitor"
    );

    let [default, tight] =
        [Settings::default(), to(1e-12)].map(|settings| solve(&microstrip(), 0.05 * HZ, settings));
    assert!(default.convergence.tolerance < 1e-9);
    assert!(
        (default.circuit.scattering[0].norm() - tight.circuit.scattering[0].norm()).abs() < 1e-3
    );
}

#[test]
fn a_rayleigh_anomaly_of_the_grid_converges() {
    let mut model = Model::new([even(12, 0.1), even(12, 0.1), even(14, 0.1)], wave(0.0, 0.0, true));
    model.boundaries[..2].fill(Boundary::Periodic { floquet: true });
    model.shapes.push(shape(CONDUCTOR, Solid::Box([[-0.3, 0.3], [-0.2, 0.2], [0.0, 0.1]])));
    // The first order grazes where k is the grid's (2/h) sin(π/n).
    let hz = HZ * 20.0 * (std::f64::consts::PI / 12.0).sin() / std::f64::consts::TAU;
    let convergence = solve(&model, hz, to(1e-10)).convergence;
    assert!(convergence.method == Method::Fast && convergence.iterations() < 80, "{convergence:?}");
}

#[test]
fn a_resonant_sphere_takes_under_150_iterations_and_survives_restarts() {
    let sphere =
        body(28, 0.05, Material::dielectric(12.0, 0.0), Solid::Ellipsoid([[-0.5, 0.5]; 3]));
    let free = solve(&sphere, HZ, Settings::default());
    assert!(free.convergence.iterations() <= 150 && free.convergence.restarts == 0);

    let vectors = 60.0 * 16.0 * sizes(&sphere, HZ).support;
    let tight = in_process(2, |world| {
        solve_on(world, 1, &sphere, HZ, Settings { memory: 1.5 * vectors, ..Settings::default() })
    })
    .remove(0);
    assert!(
        tight.convergence.restarts > 1
            && tight.convergence.iterations() < 2 * free.convergence.iterations()
    );
    let [one, other] = [free, tight].map(|results| results.cross_sections.unwrap().backward);
    assert!((one / other - 1.0).abs() < 1e-3);
}

#[test]
fn conductors_enter_the_band_and_good_ones_stay_cheap() {
    let cube = |conductivity| {
        body(20, 0.05, Material::dielectric(1.0, conductivity), Solid::Box([[-0.3, 0.3]; 3]))
    };
    let (poor, copper) = (cube(3.0), cube(5.8e7));
    assert!(iterations(&poor, HZ) < 40 && iterations(&copper, HZ) < 40);
    assert!(sizes(&copper, HZ).factors < 0.5 * sizes(&poor, HZ).factors);

    // The source in copper is a billion times the metal's, and must not set the residual's scale.
    let plain = solve(&copper, HZ, Settings { solver: Solver::Bicgstab, ..Settings::default() });
    let metal = Model { shapes: vec![shape(CONDUCTOR, copper.shapes[0].solid)], ..copper.clone() };
    let [one, other] = [&copper, &metal]
        .map(|model| solve(model, HZ, Settings::default()).cross_sections.unwrap().backward);
    assert!(
        [one, plain.cross_sections.unwrap().backward]
            .iter()
            .all(|found| (found / other - 1.0).abs() < 1e-3)
    );
}

/// The modes of a deep, strong PML are nearly parallel.
#[test]
fn ill_conditioned_modes_still_give_a_small_true_residual() {
    for boundary in [PML, Boundary::Pml { layers: 16, order: 3.0, reflection: 1e-10 }] {
        let convergence =
            solve(&Model { boundaries: [boundary; 3], ..dipole() }, HZ, to(1e-10)).convergence;
        assert!(
            convergence.method == Method::Fast && convergence.iterations() < 30,
            "{convergence:?}"
        );
    }
}

#[test]
fn where_it_does_not_apply_bicgstab_is_used() {
    let reason = |model: &Model, settings| match solve(model, HZ, settings).convergence.method {
        Method::Fallback { reason } => reason,
        method => panic!("{method:?}"),
    };
    let mut closed =
        Model::new([(); 3].map(|()| even(6, 0.05)), feeds(&[(place(2, [0.0; 3]), 1.0)]));
    closed.boundaries = [Boundary::Periodic { floquet: false }; 3];
    assert!(reason(&closed, Settings::default()).contains("periodic"));
    assert!(
        reason(&dipole(), Settings { memory: 100.0, ..Settings::default() }).contains("memory")
    );
}

#[test]
fn real_mpi_and_threads_change_no_iteration_count() {
    let model = microstrip();
    on_every_transport(&[2, 3, 7], |world| {
        let (shared, alone) = (
            solve_on(world, 2, &model, HZ, Settings::default()),
            solve(&model, HZ, Settings::default()),
        );
        assert_eq!(shared.convergence.iterations(), alone.convergence.iterations());
        assert!(
            (shared.circuit.ports[0].impedance() / alone.circuit.ports[0].impedance() - 1.0).norm()
                < 1e-9
        );
    });
}

#[test]
fn threads_cut_a_large_band_without_changing_it() {
    let mut model = body(32, 0.04, Material::VACUUM, Solid::Ellipsoid([[-0.5, 0.5]; 3]));
    (model.shapes[0].material, model.boundaries[0]) =
        (CONDUCTOR, Boundary::Periodic { floquet: true });
    model.shapes.push(shape(CONDUCTOR, Solid::Box([[-1.0, 1.0], [0.0, 0.1], [0.0, 0.1]])));
    let [one, other] =
        [1, 4].map(|threads| solve_on(&Comm::solo(), threads, &model, HZ, Settings::default()));
    assert_eq!(one.convergence.iterations(), other.convergence.iterations());
    assert!(
        (one.cross_sections.unwrap().backward / other.cross_sections.unwrap().backward - 1.0).abs()
            < 1e-7
    );
}

#[test]
fn both_solvers_agree() {
    let [fast, plain] = [Solver::Fast, Solver::Bicgstab]
        .map(|solver| solve(&dipole(), HZ, Settings { solver, ..to(1e-9) }));
    assert!(
        (fast.circuit.ports[0].impedance() / plain.circuit.ports[0].impedance() - 1.0).norm()
            < 1e-6
    );
    assert!(10 * fast.convergence.iterations() < plain.convergence.iterations());
}

#[test]
fn a_large_grid_is_sized_from_coarser_ones() {
    let cube = |cells: usize| {
        let mut model =
            body(cells, 1.0 / cells as f64, Material::VACUUM, Solid::Box([[-0.25, 0.25]; 3]));
        model.shapes[0].material = CONDUCTOR;
        sizes(&model, HZ)
    };
    let (small, large) = (cube(96), cube(960));
    assert!(large.is_scaled && !small.is_scaled);
    assert!((0.6..1.4).contains(&(large.band / (100.0 * small.band))), "{large:?}");
}
