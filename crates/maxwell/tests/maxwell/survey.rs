use std::ops::ControlFlow::Continue;

use ringfield_comm::Comm;
use ringfield_compute::Team;
use ringfield_maxwell::model::{CONDUCTOR, Element, Load, Material, Model, Place, Shape, Solid};
use ringfield_maxwell::{OperatorKind, Problem, Settings, Survey};

use crate::support::{HZ, even, feeds, place, shape};

fn empty(cells: usize) -> Model {
    Model::new([(); 3].map(|()| even(cells, 0.1)), feeds(&[(place(2, [0.0; 3]), 1.0)]))
}

#[test]
fn what_has_no_effect_is_named_with_its_line() {
    let on_line = |line, solid| Shape { line, ..shape(CONDUCTOR, solid) };
    let load = |line, position| Load {
        place: Place { line, ..place(0, position) },
        element: Element::Resistor(50.0),
    };
    let model = Model {
        shapes: vec![
            on_line(1, Solid::Box([[-0.3, 0.3], [-0.3, 0.3], [0.21, 0.21]])),
            on_line(2, Solid::Box([[-0.3, 0.3], [-0.3, 0.3], [0.01, 0.04]])),
            on_line(3, Solid::Box([[-0.3, 0.3], [0.0; 2], [-0.2; 2]])),
        ],
        loads: vec![
            load(4, [0.05, 0.0, 0.2]),
            load(5, [0.05, 0.0, -0.2]),
            load(6, [9.0, 0.0, 0.0]),
        ],
        ..empty(10)
    };
    let doubts = Survey::new(&model).doubts();
    assert_eq!(doubts.iter().map(|doubt| doubt.line).collect::<Vec<_>>(), [2, 4, 6]);
    for (doubt, cause) in
        doubts.iter().zip(["covers no sample", "a conductor shorts", "outside the mesh"])
    {
        assert!(doubt.text.contains(cause), "{doubt:?}");
    }
}

#[test]
fn a_wavelength_is_counted_in_the_densest_material() {
    let mut model = Model {
        materials: vec![Material::dielectric(4.0, 0.0), Material::dielectric(1.0, 5.8e7)],
        ..empty(10)
    };
    assert!((Survey::new(&model).cells_a_wavelength(HZ) - 10.0).abs() < 1e-9);
    model.shapes = [2, 3].map(|material| shape(material, Solid::Box([[0.0, 0.2]; 3]))).into();
    assert!((Survey::new(&model).cells_a_wavelength(HZ) - 5.0).abs() < 1e-9);
}

#[test]
fn a_huge_grid_is_sized_without_being_made() {
    let model = empty(100_000);
    let survey = Survey::new(&model);
    assert_eq!(survey.unknowns(), 3 * 100_000 * 100_001 * 100_001);
    let bytes_an_unknown =
        1000.0 * survey.memory(0, 1000, 1, OperatorKind::Stencil) / survey.unknowns() as f64;
    assert!((96.0..114.0).contains(&bytes_an_unknown) && survey.doubts().is_empty());
}

#[test]
fn a_solve_that_does_not_converge_gives_no_field() {
    let (model, team, settings) =
        (empty(8), Team::solo(), Settings { max_iterations: 1, ..Settings::default() });
    let mut problem = Problem::new(&Comm::solo(), &team, &model, settings).unwrap();
    let Err(failure) = problem.solve(HZ, &mut |_, _| Continue(())) else {
        panic!("one iteration cannot do")
    };
    assert_eq!((failure.hz, failure.convergence.iterations()), (HZ, 1));
    assert!(failure.convergence.residual() > failure.convergence.tolerance);
}
