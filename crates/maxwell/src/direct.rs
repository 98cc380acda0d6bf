//! The fast solver against a direct sparse solve of the same system, on random models.

use std::collections::HashMap;
use std::ops::ControlFlow::Continue;

use faer::Mat;
use faer::linalg::solvers::Solve;
use faer::sparse::{SparseColMat, Triplet};
use proptest::array::uniform3;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any, proptest};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use ringfield_comm::{Comm, in_process};
use ringfield_compute::{Simd, Team};

use crate::excitation::Excitation;
use crate::fields::{Fields, System};
use crate::grid::{Field, Grid, Slot};
use crate::model::{
    Boundary, Direction, Element, Feed, Load, Material, Model, Place, PlaneWave, Shape, Solid,
    Source,
};
use crate::operator::{Operator, Product, columns};
use crate::results::Unknowns;
use crate::scene::Scene;
use crate::{Complex, LIGHT_SPEED, Method, OperatorKind, Problem, Settings, wavenumber};

const HZ: f64 = LIGHT_SPEED;

type Values = HashMap<(usize, Slot), Complex>;

fn free_edges(operator: &Operator) -> Vec<(usize, Slot)> {
    let mut edges = Vec::new();
    for plane in operator.slab.planes.clone() {
        operator.for_each_sample(
            Field::Electric,
            plane,
            |id| operator.medium.is_free(id),
            |edge| edges.push((edge.component, edge.slot)),
        );
    }
    edges
}

fn solve_directly(model: &Model) -> Values {
    let team = Team::solo();
    let scene = Scene::new(&Comm::solo(), &team, model, Grid::new(model), Simd::widest());
    let operator = Operator::new(&scene, wavenumber(HZ));
    let excitation = Excitation::new(model, &operator);
    let product = Product::new(&operator, OperatorKind::Stencil, Simd::widest(), &team);
    let (mut system, mut fields) = (
        System { team: &team, operator: &operator, excitation: &excitation, product },
        Fields::new(&scene.slab),
    );
    system.start(&mut fields);
    system.residual(&mut fields, &mut vec![(); scene.slab.planes.len()], |_, _| ());
    std::mem::swap(&mut fields.x, &mut fields.r);

    let edges = free_edges(&operator);
    let numbers: HashMap<_, _> = edges.iter().copied().zip(0..).collect();
    let mut entries = Vec::new();
    for (row, &(component, slot)) in edges.iter().enumerate() {
        for ((other, offset), entry) in
            columns(component).into_iter().zip(operator.entries(component, slot))
        {
            let at = [0, 1, 2]
                .map(|axis| scene.grid.axes[axis].wrap(slot[axis] + offset[axis]) as isize);
            entries
                .extend(numbers.get(&(other, at)).map(|&column| Triplet::new(row, column, entry)));
        }
    }
    let matrix = SparseColMat::try_new_from_triplets(edges.len(), edges.len(), &entries).unwrap();
    let side = Mat::from_fn(edges.len(), 1, |row, _| {
        operator.value(fields.extended(), edges[row].0, edges[row].1)
    });
    let solution = matrix.sp_lu().unwrap().solve(side);
    std::mem::swap(&mut fields.x, &mut fields.r);
    let value = |(edge, change): ((usize, Slot), &Complex)| {
        (edge, operator.value(fields.extended(), edge.0, edge.1) + change)
    };
    edges.into_iter().zip(solution.col(0).iter()).map(value).collect()
}

/// One slab's values, and its iterations. A `sweep` has `HZ` in it, but not at its middle.
fn solve_quickly(world: &Comm, threads: usize, model: &Model, sweep: bool) -> (Values, usize) {
    let (team, settings) = (
        Team::new(threads).unwrap(),
        Settings { tolerance: Some(if sweep { 1e-8 } else { 1e-10 }), ..Settings::default() },
    );
    let mut problem = Problem::new(world, &team, model, settings).unwrap();
    let frequencies: Vec<f64> = (-30..6).map(|step| HZ * (1.0 + 0.004 * f64::from(step))).collect();
    let is_projected = sweep
        && problem.sweep(&frequencies, &mut |_, _, _| Continue(())).unwrap() > 30
        && problem.projected(HZ, true).is_some();
    let solution = if is_projected {
        problem.projected(HZ, true).unwrap()
    } else {
        problem.solve(HZ, &mut |_, _| Continue(())).unwrap()
    };
    let applies =
        model.boundaries.iter().any(|boundary| !matches!(boundary, Boundary::Periodic { .. }));
    assert!(
        !applies || !matches!(solution.convergence.method, Method::Fallback { .. }),
        "{:?}",
        solution.convergence
    );
    let Unknowns::Stored(field) = solution.field else { panic!("the whole field was asked for") };
    let value =
        |(component, slot)| ((component, slot), solution.operator.value(field, component, slot));
    (
        free_edges(&solution.operator).into_iter().map(value).collect(),
        solution.convergence.iterations(),
    )
}

fn error(found: &[(Values, usize)], exact: &Values) -> f64 {
    assert_eq!(found.iter().map(|(values, _)| values.len()).sum::<usize>(), exact.len());
    let differences = found
        .iter()
        .flat_map(|(values, _)| values)
        .map(|(edge, value)| (value - exact[edge]).norm_sqr());
    (differences.sum::<f64>() / exact.values().map(Complex::norm_sqr).sum::<f64>().max(1e-20))
        .sqrt()
}

fn shapes() -> impl Strategy<Value = Shape> {
    (0..8_usize, uniform3([-0.1..0.5, -0.1..0.5]), 0..3_usize, 0..5_usize).prop_map(
        |(material, mut ranges, axis, kind)| {
            match kind {
                0 => ranges[axis][1] = ranges[axis][0],
                // A layer, or a sheet that fills one.
                1 | 2 => {
                    ranges = [0, 1, 2].map(|other| {
                        if other == axis {
                            [ranges[axis][0], ranges[axis][kind - 1]]
                        } else {
                            [-1.0, 1.0]
                        }
                    })
                }
                _ => {}
            }
            Shape {
                material,
                solid: if kind == 3 { Solid::Ellipsoid(ranges) } else { Solid::Box(ranges) },
                line: 0,
            }
        },
    )
}

fn models() -> impl Strategy<Value = Model> {
    let layer = Boundary::Pml { layers: 2, order: 2.0, reflection: 1e-3 };
    let boundaries = uniform3(select(vec![
        Boundary::Mur,
        Boundary::Mur,
        layer,
        Boundary::Periodic { floquet: true },
    ]));
    let places = vec(
        (0..3_usize, uniform3(0.0..0.4)).prop_map(|(axis, position)| Place {
            axis,
            position,
            line: 0,
        }),
        3,
    );
    let parts = (
        uniform3(vec(0.03..0.08, 1..9)),
        boundaries,
        vec(shapes(), 1..5),
        places,
        0..4,
        any::<bool>(),
    );
    let build = |(widths, boundaries, shapes, places, source, is_vertical): (
        [Vec<f64>; 3],
        _,
        _,
        Vec<Place>,
        _,
        _,
    )| {
        let mesh = widths
            .map(|widths| (0..=widths.len()).map(|node| widths[..node].iter().sum()).collect());
        let feed = |number: usize| Feed {
            place: places[number],
            volts: 1.0,
            phase: 40.0,
            delay: 1e-9 * number as f64,
            reference_impedance: 50.0,
        };
        let source = match source {
            0 => Source::Feeds { feeds: vec![feed(0), feed(1)], resistance: 0.0 },
            1 => Source::Feeds { feeds: vec![feed(0)], resistance: 20.0 },
            _ => Source::PlaneWave(PlaneWave {
                from: Direction { theta: 70.0, phi: 25.0 },
                is_vertical,
            }),
        };
        let materials = vec![
            Material::dielectric(3.0, 0.0),
            Material::dielectric(30.0, 0.001),
            Material::dielectric(1.0, 5.0),
            Material::dielectric(1.0, 1e5),
            Material::Plain {
                permittivity: 2.0,
                conductivity: 0.01,
                permeability: 1.5,
                magnetic_conductivity: 300.0,
            },
            Material::Dispersive { permittivity: 2.0, a: 0.0, b: 4e9, c: 1e9 },
        ];
        let element = if is_vertical { Element::Resistor(50.0) } else { Element::Inductor(1e-7) };
        Model {
            boundaries,
            materials,
            shapes,
            loads: vec![Load { place: places[2], element }],
            ..Model::new(mesh, source)
        }
    };
    let is_open = |model: &Model| {
        model.boundaries.iter().any(|boundary| !matches!(boundary, Boundary::Periodic { .. }))
    };
    parts.prop_map(build).prop_filter("it must be valid and open", move |model| {
        crate::validate(model).is_ok() && is_open(model)
    })
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn any_model_on_any_slabs_gives_the_direct_solution(model in models(), ranks in 2..=9_usize, threads in 1..=3_usize) {
        let (exact, slabs) = (solve_directly(&model), ranks.min(Grid::new(&model).axes[0].cells));
        let alone = [solve_quickly(&Comm::solo(), 1, &model, false)];
        let shared = in_process(slabs, |world| solve_quickly(world, threads, &model, false));
        let errors = [error(&alone, &exact), error(&shared, &exact)];
        assert!(errors.iter().all(|&error| error < 1e-6), "{errors:?}");
        assert!(shared[0].1 <= alone[0].1 + 2 + alone[0].1 / 10, "{} iterations against {}", shared[0].1, alone[0].1);
        if !model.feeds().is_empty() {
            let error = error(&in_process(slabs.min(3), |world| solve_quickly(world, threads, &model, true)), &exact);
            assert!(error < 1e-5, "the sweep is off by {error}");
        }
    }
}
