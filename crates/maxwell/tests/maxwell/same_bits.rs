use std::ops::ControlFlow::Continue;

use proptest::array::uniform3;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any, proptest};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use ringfield_comm::testing::on_every_transport;
use ringfield_comm::{Comm, in_process};
use ringfield_compute::{Simd, Team};
use ringfield_maxwell::model::{Boundary, CONDUCTOR, Material, Model, Solid};
use ringfield_maxwell::results::{FarRequest, NearRequest, Requests, Results};
use ringfield_maxwell::{Field, OperatorKind, Problem, Settings, Solver, Survey};

use crate::support::{HZ, even, feeds, place, shape, wave};

/// The results after the residual has fallen to `tolerance`. Only rank 0 has the near fields.
fn results(world: &Comm, threads: usize, model: &Model, settings: Settings) -> Results {
    let near = |field, at| NearRequest { field, at, with_incident: true };
    let near = vec![
        near(Field::Electric, [None, None, Some(0.0)]),
        near(Field::Magnetic, [None, Some(9.0), None]),
    ];
    let (team, requests) =
        (Team::new(threads).unwrap(), Requests { far: vec![FarRequest::Sphere([3, 4])], near });
    let mut problem = Problem::new(world, &team, model, settings).unwrap();
    problem.solve(HZ, &mut |_, _| Continue(())).unwrap().results(Some(&requests))
}

fn to(tolerance: f64) -> Settings {
    Settings { solver: Solver::Bicgstab, tolerance: Some(tolerance), ..Settings::default() }
}

/// Small graded meshes with any boundaries, and blocks of any material that may reach them.
fn models() -> impl Strategy<Value = Model> {
    let layer = Boundary::Pml { layers: 2, order: 2.0, reflection: 1e-2 };
    let boundaries =
        uniform3(select(vec![Boundary::Mur, layer, Boundary::Periodic { floquet: true }]));
    let widths = uniform3(vec(0.04..0.08, 1..11));
    let blocks = vec((1..4_usize, uniform3([-0.1..0.6, -0.1..0.6])), 1..4);
    (widths, boundaries, blocks, any::<bool>()).prop_map(|(widths, boundaries, blocks, is_fed)| {
        let mesh = widths
            .map(|widths| (0..=widths.len()).map(|node| widths[..node].iter().sum()).collect());
        let source =
            if is_fed { feeds(&[(place(1, [0.13; 3]), 1.0)]) } else { wave(70.0, 25.0, true) };
        let magnetic = Material::Plain {
            permittivity: 2.0,
            conductivity: 0.01,
            permeability: 1.5,
            magnetic_conductivity: 300.0,
        };
        let mut shapes = vec![shape(3, Solid::Box([[-1.0, 0.1], [-1.0, 0.2], [-1.0, 1.0]]))];
        shapes.extend(
            blocks.into_iter().map(|(material, ranges)| shape(material, Solid::Box(ranges))),
        );
        let materials = vec![magnetic, Material::dielectric(3.0, 0.02)];
        Model {
            boundaries,
            materials,
            shapes,
            points: vec![place(2, [0.2; 3])],
            ..Model::new(mesh, source)
        }
    })
}

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn slabs_and_threads_change_no_bits(
        model in models(),
        ranks in 2..=14_usize,
        threads in 1..=3_usize,
        operator in select(&[OperatorKind::Stencil, OperatorKind::Matrix]),
    ) {
        let (settings, slabs) = (Settings { operator, ..to(1e-2) }, ranks.min(Survey::new(&model).max_slabs()));
        let alone = results(&Comm::solo(), 1, &model, settings);
        let shared = in_process(slabs, |world| results(world, threads, &model, settings));
        // As text, since a model that takes no power has gains that are NaN.
        assert!(format!("{:?}", shared[0]) == format!("{alone:?}"));
    }

    #[test]
    fn an_iteration_sends_just_what_the_survey_says(model in models(), ranks in 1..=14_usize) {
        let survey = Survey::new(&model);
        let slabs = ranks.min(survey.max_slabs());
        in_process(slabs, |world| {
            let (team, settings, mut counts) = (Team::solo(), Settings { max_iterations: 2, ..to(0.0) }, Vec::new());
            let mut problem = Problem::new(world, &team, &model, settings).unwrap();
            let _ = problem.solve(HZ, &mut |_, _| { counts.push(world.traffic()); Continue(()) });
            let plan = survey.messages(world.rank(), slabs);
            if let [first, second] = counts[..] {
                assert_eq!([second.messages - first.messages, second.bytes - first.bytes], [plan.messages, plan.bytes]);
            }
        });
    }

    #[test]
    fn the_matrix_and_each_kernels_stencil_are_one_operator(model in models()) {
        let field = |operator, simd| {
            let results = results(&Comm::solo(), 1, &model, Settings { operator, simd, ..to(1e-10) });
            results.near.into_iter().flat_map(|near| near.values).flatten().collect::<Vec<_>>()
        };
        let stored = field(OperatorKind::Matrix, Simd::widest());
        let size = stored.iter().map(|value| value.norm()).fold(1.0, f64::max);
        for simd in Simd::available() {
            let found = field(OperatorKind::Stencil, simd);
            assert!(found.iter().zip(&stored).all(|(a, b)| (a - b).norm() < 1e-6 * size), "{simd}");
        }
    }
}

#[test]
fn real_mpi_changes_no_bits() {
    let mut model = Model::new(
        [even(16, 0.05), even(10, 0.05), even(15, 0.05)],
        feeds(&[(place(2, [0.0; 3]), 1.0)]),
    );
    model.shapes.push(shape(CONDUCTOR, Solid::Box([[0.0; 2], [0.0; 2], [-0.225, 0.225]])));
    model.boundaries[0] = Boundary::Periodic { floquet: false };
    on_every_transport(&[2, 3, 16], |world| {
        let shared = results(world, 1, &model, to(1e-3));
        assert!(!world.is_root() || shared == results(&Comm::solo(), 1, &model, to(1e-3)));
    });
}
