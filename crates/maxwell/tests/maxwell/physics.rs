use std::f64::consts::{PI, TAU};

use ringfield_maxwell::model::{
    Boundary, CONDUCTOR, Direction, Element, Load, Material, Model, Solid,
};
use ringfield_maxwell::results::Solution;
use ringfield_maxwell::{Complex, EPSILON_0, ETA_0, Field};

use crate::support::{HZ, PML, even, feeds, place, shape, solve, wave};

const LOSSY: Material = Material::Plain {
    permittivity: 2.5,
    conductivity: 0.01,
    permeability: 1.4,
    magnetic_conductivity: 500.0,
};

/// The mean of |F|² over the sphere, by the midpoint rule.
fn mean_intensity(solution: &Solution) -> f64 {
    let grid =
        (0..36).flat_map(|i| (0..36).map(move |j| (5.0 * f64::from(i) + 2.5, 10.0 * f64::from(j))));
    let directions: Vec<_> = grid.map(|(theta, phi)| Direction { theta, phi }).collect();
    let fields = solution.radiator().pattern(&directions);
    let weighted =
        fields.iter().zip(&directions).map(|(f, d)| f.intensity() * d.theta.to_radians().sin());
    weighted.sum::<f64>() * PI / 2.0 / directions.len() as f64
}

/// Two wires along z with a gap in each, and a lossy block beside them.
fn two_wires(volts: [f64; 2]) -> Model {
    let gaps = [(place(2, [-0.1, 0.0, 0.0]), volts[0]), (place(2, [0.15, 0.05, 0.05]), volts[1])];
    let mut model = Model::new([even(14, 0.05), even(12, 0.05), even(15, 0.05)], feeds(&gaps));
    model.materials.push(LOSSY);
    model.shapes = vec![
        shape(2, Solid::Box([[-0.11, 0.06], [-0.16, -0.04], [-0.2, 0.1]])),
        shape(CONDUCTOR, Solid::Box([[-0.1; 2], [0.0; 2], [-0.225, 0.225]])),
        shape(CONDUCTOR, Solid::Box([[0.15; 2], [0.05; 2], [-0.125, 0.225]])),
    ];
    model
}

fn currents(model: &Model) -> Vec<Complex> {
    solve(model, |solution| solution.circuit().ports.iter().map(|port| port.current).collect())
}

#[test]
fn a_slab_reflects_and_transmits_as_fresnel_says() {
    const CELL: f64 = 0.005;
    let (thickness, omega) = (40.0 * CELL, TAU * HZ);
    let debye = Material::Dispersive { permittivity: 2.0, a: 0.0, b: 2.0 * omega, c: omega };
    for (material, theta, is_vertical) in
        [(LOSSY, 0.0, true), (LOSSY, 40.0, true), (LOSSY, 40.0, false), (debye, 25.0, false)]
    {
        let mut model = Model::new(
            [even(2, CELL), even(3, CELL), even(64, CELL)],
            wave(theta, 30.0, is_vertical),
        );
        let periodic = Boundary::Periodic { floquet: true };
        model.boundaries =
            [periodic, periodic, Boundary::Pml { layers: 16, order: 2.0, reflection: 1e-4 }];
        model.materials.push(material);
        let start = -19.75 * CELL;
        model
            .shapes
            .push(shape(2, Solid::Box([[-1.0, 1.0], [-1.0, 1.0], [start, start + thickness]])));
        let size = |solution: &Solution, z, with_incident| {
            let near = solution.near_field(
                Field::Electric,
                [Some(0.0), Some(0.0), Some(z)],
                with_incident,
            );
            near.values[0].iter().map(Complex::norm_sqr).sum::<f64>().sqrt()
        };
        let found =
            solve(&model, |solution| [size(solution, 0.13, false), size(solution, -0.13, true)]);

        let (eps, mu, (sin, cos)) = (
            material.permittivity(omega),
            material.permeability(omega),
            f64::to_radians(theta).sin_cos(),
        );
        let normal = (eps * mu - sin * sin).sqrt();
        let ratio = normal / (cos * if is_vertical { eps } else { mu });
        let (r, passage) =
            ((1.0 - ratio) / (1.0 + ratio), (-Complex::I * TAU * normal * thickness).exp());
        let echoes = 1.0 - r * r * passage * passage;
        let exact = [r * (1.0 - passage * passage) / echoes, (1.0 - r * r) * passage / echoes]
            .map(Complex::norm);
        assert!(
            (0..2).all(|i| (found[i] - exact[i]).abs() < 0.01),
            "{found:?} against {exact:?} at {theta}"
        );
    }
}

#[test]
fn the_feeds_power_is_radiated_or_absorbed() {
    let model = Model { boundaries: [PML; 3], ..two_wires([1.0, -0.5]) };
    solve(&model, |solution| {
        let antenna = solution.antenna(&solution.radiator(), &solution.circuit()).unwrap();
        let radiated = mean_intensity(solution) * antenna.gain_factor;
        assert!((0.5..0.9).contains(&radiated), "the block must matter: {radiated}");
        assert!(
            (radiated / antenna.efficiency - 1.0).abs() < 0.02,
            "{radiated} against {antenna:?}"
        );
    });
}

#[test]
fn extinction_is_scattering_and_absorption() {
    let off_centre = even(20, 0.03).iter().map(|x| x + 0.7).collect();
    let mut model =
        Model::new([off_centre, even(20, 0.03), even(20, 0.03)], wave(60.0, 20.0, false));
    (model.boundaries, model.materials) = ([PML; 3], vec![LOSSY]);
    model.shapes.push(shape(2, Solid::Ellipsoid([[0.5, 0.9], [-0.15, 0.15], [-0.1, 0.2]])));
    solve(&model, |solution| {
        let extinction = solution.cross_sections(&solution.radiator()).unwrap().extinction.unwrap();
        let (scattering, absorption) =
            (mean_intensity(solution), 2.0 * ETA_0 * solution.absorbed_power());
        assert!((0.3..3.0).contains(&(scattering / absorption)));
        assert!(
            ((scattering + absorption) / extinction - 1.0).abs() < 0.02,
            "{scattering} {absorption} {extinction}"
        );
    });
}

#[test]
fn a_dielectric_sphere_scatters_as_mie_says() {
    let radius = 1.0 / TAU;
    let mut model = Model::new([(); 3].map(|()| even(27, radius / 10.0)), wave(90.0, 0.0, true));
    (model.boundaries, model.materials) = ([PML; 3], vec![Material::dielectric(4.0, 0.0)]);
    model.shapes.push(shape(2, Solid::Ellipsoid([[-radius, radius]; 3])));
    let found = solve(&model, |solution| solution.cross_sections(&solution.radiator()).unwrap());
    // For ε = 4 and ka = 1, over πa². The staircase accounts for the difference.
    for (found, mie) in [(found.extinction.unwrap(), 0.79683), (found.backward, 0.53579)] {
        assert!((found / (PI * radius * radius) / mie - 1.0).abs() < 0.08, "{found}");
    }
}

#[test]
fn a_short_dipole_has_a_gain_of_one_and_a_half() {
    let mut model = Model::new(
        [even(14, 0.03), even(14, 0.03), even(15, 0.03)],
        feeds(&[(place(2, [0.0; 3]), 1.0)]),
    );
    model.boundaries = [PML; 3];
    let antenna = solve(&model, |solution| {
        solution.antenna(&solution.radiator(), &solution.circuit()).unwrap()
    });
    assert!((antenna.peak_gain / 1.5 - 1.0).abs() < 0.02, "{antenna:?}");
    assert_eq!(antenna.efficiency, 1.0);
}

#[test]
fn crossed_dipoles_in_quadrature_are_right_handed_along_their_axis() {
    let mut model =
        Model::new([(); 3].map(|()| even(12, 0.05)), feeds(&[(place(0, [0.02, 0.0, 0.0]), 1.0)]));
    let mut fields = Vec::new();
    for (axis, position) in [(0, [0.02, 0.0, 0.0]), (1, [0.0, 0.02, 0.0])] {
        model.source = feeds(&[(place(axis, position), 1.0)]);
        fields.push(solve(&model, |s| {
            s.radiator().pattern(&[Direction { theta: 0.0, phi: 0.0 }])[0]
        }));
    }
    // x − jy turns from x to y, which is right-handed for a wave along +z.
    let (theta, phi) = (
        fields[0].theta - Complex::I * fields[1].theta,
        fields[0].phi - Complex::I * fields[1].phi,
    );
    let field = ringfield_maxwell::results::FarField { theta, phi };
    let ([right, left], [major, minor]) = (field.circular(), field.axes());
    assert!(left < 1e-3 * right && minor > 0.9 * major, "{field:?}");
}

#[test]
fn two_feeds_are_reciprocal() {
    for boundary in [Boundary::Mur, PML] {
        let [first, second] = [[1.0, 0.0], [0.0, 1.0]]
            .map(|v| currents(&Model { boundaries: [boundary; 3], ..two_wires(v) }));
        assert!((first[1] / second[0] - 1.0).norm() < 1e-6);
    }
}

#[test]
fn a_load_terminates_a_port_as_circuit_theory_says() {
    let [first, second] = [[1.0, 0.0], [0.0, 1.0]].map(|volts| currents(&two_wires(volts)));
    let (omega, gap_capacitance) = (TAU * HZ, EPSILON_0 * 0.05);
    // A feed's current includes that of the gap's own capacitance, which a capacitor replaces.
    let gap = Complex::I * omega * gap_capacitance;
    let elements = [
        (Element::Resistor(80.0), gap + 1.0 / 80.0),
        (Element::Capacitor(5e-12), Complex::I * omega * 5e-12),
        (Element::Inductor(4e-8), gap + 1.0 / (Complex::I * omega * 4e-8)),
    ];
    for (element, admittance) in elements {
        let mut model = two_wires([1.0, 0.0]);
        model.loads.push(Load { place: model.feeds()[1].place, element });
        model.source = feeds(&[(model.feeds()[0].place, 1.0)]);
        let expected = first[0] - first[1] * second[0] / (second[1] + admittance);
        assert!((currents(&model)[0] / expected - 1.0).norm() < 1e-6, "{element:?}");
    }
}

#[test]
fn a_model_turned_onto_each_axis_keeps_its_impedance_and_gain() {
    fn turn<T>(mut values: [T; 3], by: usize) -> [T; 3] {
        values.rotate_right(by);
        values
    }
    let results = [0, 1, 2].map(|by| {
        let graded =
            [-0.3, -0.24, -0.19, -0.15, -0.1, -0.05, -0.02, 0.0, 0.03, 0.07, 0.12, 0.18, 0.25, 0.3]
                .into();
        let gap = place((2 + by) % 3, [0.0; 3]);
        let mut model =
            Model::new(turn([graded, even(10, 0.05), even(17, 0.04)], by), feeds(&[(gap, 1.0)]));
        model.boundaries = turn([Boundary::Mur, Boundary::Periodic { floquet: false }, PML], by);
        model.materials =
            vec![LOSSY, Material::Dispersive { permittivity: 2.0, a: 1e8, b: 1e9, c: 2e9 }];
        let corners = [[0.06, -0.1], [0.2, -0.1], [0.1, 0.13]];
        let widths = [[0.2, 0.3], [0.02, 0.1]];
        model.shapes = vec![
            shape(2, Solid::Box(turn([[-1.0, -0.17], [-1.0, 1.0], [-1.0, 0.0]], by))),
            shape(
                3,
                Solid::Cylinder {
                    axis: by,
                    ranges: turn([[0.1, 0.26], [-0.22, 0.0], [0.1, 0.3]], by),
                },
            ),
            shape(CONDUCTOR, Solid::Prism { axis: (2 + by) % 3, span: [-0.27, -0.17], corners }),
            shape(
                2,
                Solid::Frustum {
                    axis: (1 + by) % 3,
                    span: [0.08, 0.22],
                    centre: [0.1, 0.0],
                    widths,
                    is_round: true,
                },
            ),
            shape(CONDUCTOR, Solid::Box(turn([[0.0; 2], [0.0; 2], [-0.14, 0.18]], by))),
        ];
        solve(&model, |solution| {
            let circuit = solution.circuit();
            (
                circuit.ports[0].impedance(),
                solution.antenna(&solution.radiator(), &circuit).unwrap().peak_gain,
            )
        })
    });
    for (impedance, gain) in results {
        assert!(
            (impedance / results[0].0 - 1.0).norm() < 1e-6
                && (gain / results[0].1 - 1.0).abs() < 1e-4,
            "{results:?}"
        );
    }
}

#[test]
fn points_across_a_periodic_face_see_one_wave() {
    let mut model =
        Model::new([even(8, 0.05), even(2, 0.05), even(4, 0.05)], wave(45.0, 180.0, false));
    model.boundaries[..2].fill(Boundary::Periodic { floquet: true });
    model.points = vec![place(1, [0.15, 0.0, 0.0]), place(1, [0.2, 0.0, 0.0])];
    let s = solve(&model, |solution| solution.circuit().scattering);
    let step = Complex::cis(-TAU * 0.05 * 0.5_f64.sqrt());
    assert!(s[0].norm() < 1e-12 && (s[1] - step).norm() < 1e-12, "{s:?}");
}

#[test]
fn a_periodic_model_does_not_care_where_its_faces_are() {
    let widths = [0.03, 0.05, 0.04, 0.06, 0.05, 0.07];
    let results = [(0, 0.0), (0, 0.3), (2, 0.3)].map(|(first, load_at)| {
        let node = |n: usize| (0..n).map(|cell| widths[cell % 6]).sum();
        let mesh = [(first..=first + 6).map(node).collect(), even(8, 0.05), even(9, 0.05)];
        let mut model = Model::new(mesh, feeds(&[(place(2, [0.12, 0.0, 0.0]), 1.0)]));
        model.boundaries[0] = Boundary::Periodic { floquet: false };
        model.loads.push(Load {
            place: place(2, [load_at, 0.0, 0.0]),
            element: Element::Capacitor(1e-11),
        });
        currents(&model)[0]
    });
    assert!(
        results.iter().all(|current| (current / results[0] - 1.0).norm() < 1e-7),
        "{results:?}"
    );
}
