use std::ops::ControlFlow::Continue;

use ringfield_comm::{Comm, in_process};
use ringfield_compute::Team;
use ringfield_maxwell::model::{CONDUCTOR, Material, Model, Solid, VACUUM};
use ringfield_maxwell::results::{NearRequest, Requests, Results};
use ringfield_maxwell::{Field, Method, Problem, Settings};

use crate::support::{HZ, PML, dipole, even, feeds, microstrip, place, shape, wave};

fn band(low: f64, high: f64, steps: usize) -> Vec<f64> {
    (0..=steps).map(|step| HZ * (low + (high - low) * step as f64 / steps as f64)).collect()
}

/// Each projected frequency whose number `is_checked`, beside its full solve. Also the solves made.
fn compare(
    world: &Comm,
    model: &Model,
    frequencies: &[f64],
    is_checked: impl Fn(usize) -> bool,
) -> (Vec<[Results; 2]>, usize) {
    let (team, near) = (
        Team::solo(),
        NearRequest { field: Field::Magnetic, at: [None, None, Some(0.0)], with_incident: false },
    );
    let (requests, settings) =
        (Requests { far: Vec::new(), near: vec![near] }, Settings::default());
    let [mut swept, mut full] =
        [(); 2].map(|()| Problem::new(world, &team, model, settings).unwrap());
    assert_eq!(swept.sweep(frequencies, &mut |_, _, _| Continue(())), Ok(frequencies.len()));
    let (mut pairs, mut solves) = (Vec::new(), 0);
    for (number, &hz) in frequencies.iter().enumerate() {
        let brief = swept.projected(hz, false).unwrap().results(None);
        if !matches!(brief.convergence.method, Method::Projection { .. }) {
            solves += 1;
        } else if is_checked(number) {
            let Some(whole) = swept.projected(hz, true) else { continue };
            let whole = whole.results(Some(&requests));
            assert!(
                (whole.circuit.ports[0].current / brief.circuit.ports[0].current - 1.0).norm()
                    < 1e-9
            );
            pairs.push([
                whole,
                full.solve(hz, &mut |_, _| Continue(())).unwrap().results(Some(&requests)),
            ]);
        }
    }
    assert!(!pairs.is_empty());
    (pairs, solves)
}

fn impedance_error([swept, full]: &[Results; 2]) -> f64 {
    (swept.circuit.ports[0].impedance() / full.circuit.ports[0].impedance() - 1.0).norm()
}

#[test]
fn a_microstrips_sweep_is_its_full_solves_on_any_slabs() {
    let model = microstrip();
    for (pairs, solves) in
        in_process(3, |world| compare(world, &model, &band(0.2, 2.0, 90), |number| number % 7 == 1))
    {
        assert!(solves < 20);
        for pair @ [swept, full] in &pairs {
            assert!(impedance_error(pair) < 1e-4);
            assert!(
                (swept.circuit.scattering[0].norm() - full.circuit.scattering[0].norm()).abs()
                    < 1e-3
            );
            for (one, other) in swept.near[0].values.iter().zip(&full.near[0].values) {
                assert!(
                    (one[1] - other[1]).norm()
                        < 1e-3 * full.circuit.ports[0].current.norm() / 0.005
                );
            }
        }
    }
}

/// A PML that was frozen at the centre, or fitted by a polynomial, would be decibels off at the low end.
#[test]
fn a_pml_is_followed_over_a_band_of_1_to_20() {
    let model = Model { boundaries: [PML; 3], ..dipole() };
    let (pairs, _) = compare(&Comm::solo(), &model, &band(0.1, 2.0, 190), |number| {
        number < 8 || number % 30 == 0
    });
    for pair @ [swept, full] in &pairs {
        let gain =
            10.0 * (swept.antenna.unwrap().peak_gain / full.antenna.unwrap().peak_gain).log10();
        assert!(
            impedance_error(pair) < 1e-4 && gain.abs() < 0.05,
            "{gain} dB at {}",
            swept.hz / HZ
        );
    }
}

/// A dipole couples through a small hole to a cavity, whose resonance is a thousandth of the band wide.
#[test]
fn a_narrow_resonance_is_found() {
    let mut model = Model::new(
        [even(26, 0.05), even(18, 0.05), even(13, 0.05)],
        feeds(&[(place(2, [-0.4, 0.0, 0.0]), 1.0)]),
    );
    model.materials.push(Material::dielectric(1.0, 1e-6));
    model.shapes = vec![
        shape(CONDUCTOR, Solid::Box([[-0.4; 2], [0.0; 2], [-0.225, 0.225]])),
        shape(CONDUCTOR, Solid::Box([[-0.25, 0.55], [-0.4, 0.4], [-0.175, 0.175]])),
        shape(2, Solid::Box([[-0.19, 0.49], [-0.34, 0.34], [-0.115, 0.115]])),
        shape(VACUUM, Solid::Box([[-0.26, -0.19], [-0.09, 0.09], [-0.07, 0.07]])),
    ];
    let frequencies = band(0.8, 1.2, 4000);
    let team = Team::solo();
    let mut problem = Problem::new(&Comm::solo(), &team, &model, Settings::default()).unwrap();
    problem.sweep(&frequencies, &mut |_, _, _| Continue(())).unwrap();
    let impedances: Vec<_> = frequencies
        .iter()
        .map(|&hz| problem.projected(hz, false).unwrap().circuit().ports[0].impedance())
        .collect();
    let bend = |number: usize| {
        (impedances[number - 1] - 2.0 * impedances[number] + impedances[number + 1]).norm()
    };
    let sharpest = (1..4000).max_by(|&a, &b| bend(a).total_cmp(&bend(b))).unwrap();
    assert!(bend(sharpest) > 1000.0 * bend(sharpest - 200), "there is no narrow resonance");

    let (pairs, solves) =
        compare(&Comm::solo(), &model, &frequencies, |number| number.abs_diff(sharpest) < 6);
    assert!(solves < 20 && pairs.iter().all(|pair| impedance_error(pair) < 1e-3));
}

#[test]
fn a_sweep_covers_what_its_memory_and_band_allow() {
    let (model, team) = (dipole(), Team::solo());
    let covered = |frequencies: &[f64], memory: f64| {
        let mut problem =
            Problem::new(&Comm::solo(), &team, &model, Settings { memory, ..Settings::default() })
                .unwrap();
        problem.sweep(frequencies, &mut |_, _, _| Continue(())).unwrap()
    };
    assert_eq!(covered(&band(0.5, 1.0, 1), 1e9), 0);
    assert_eq!(covered(&band(0.02, 1.0, 49), 1e9), 25);
    assert!((3..60).contains(&covered(&band(0.5, 2.0, 99), 8e6)));
}

#[test]
fn a_plane_waves_sweep_starts_each_solve_from_those_before() {
    let mut model = Model::new([(); 3].map(|()| even(20, 0.04)), wave(90.0, 0.0, true));
    model.materials.push(Material::dielectric(4.0, 0.0));
    model.shapes.push(shape(2, Solid::Ellipsoid([[-0.25, 0.25]; 3])));
    let team = Team::solo();
    let [mut warm, mut cold] =
        [(); 2].map(|()| Problem::new(&Comm::solo(), &team, &model, Settings::default()).unwrap());
    assert_eq!(warm.sweep(&band(0.9, 1.0, 10), &mut |_, _, _| Continue(())), Ok(0));
    let solve = |problem: &mut Problem, hz| {
        problem.solve(hz, &mut |_, _| Continue(())).unwrap().results(Some(&Requests::default()))
    };
    let last = band(0.9, 1.0, 10).into_iter().map(|hz| solve(&mut warm, hz)).last().unwrap();
    let alone = solve(&mut cold, last.hz);
    assert!(3 * last.convergence.iterations() < 2 * alone.convergence.iterations());
    assert!(
        (last.cross_sections.unwrap().forward / alone.cross_sections.unwrap().forward - 1.0).abs()
            < 1e-5
    );
}
