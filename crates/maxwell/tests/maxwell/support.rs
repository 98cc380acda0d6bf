use std::ops::ControlFlow::Continue;

use ringfield_comm::Comm;
use ringfield_compute::Team;
use ringfield_maxwell::model::{
    Boundary, CONDUCTOR, Direction, Feed, Material, Model, Place, PlaneWave, Shape, Solid, Source,
};
use ringfield_maxwell::results::Solution;
use ringfield_maxwell::{LIGHT_SPEED, Problem, Settings};

/// Lengths in the tests are wavelengths.
pub const HZ: f64 = LIGHT_SPEED;
pub const PML: Boundary = Boundary::Pml { layers: 5, order: 2.0, reflection: 1e-5 };

/// Equal cells, centred on 0.
pub fn even(cells: usize, width: f64) -> Vec<f64> {
    (0..=cells).map(|node| width * (node as f64 - 0.5 * cells as f64)).collect()
}

pub fn place(axis: usize, position: [f64; 3]) -> Place {
    Place { axis, position, line: 0 }
}

pub fn feeds(feeds: &[(Place, f64)]) -> Source {
    let feed =
        |&(place, volts)| Feed { place, volts, phase: 0.0, delay: 0.0, reference_impedance: 50.0 };
    Source::Feeds { feeds: feeds.iter().map(feed).collect(), resistance: 0.0 }
}

pub fn wave(theta: f64, phi: f64, is_vertical: bool) -> Source {
    Source::PlaneWave(PlaneWave { from: Direction { theta, phi }, is_vertical })
}

pub fn shape(material: usize, solid: Solid) -> Shape {
    Shape { material, solid, line: 0 }
}

/// Solves on one rank, and returns what `read` makes of the field.
pub fn solve<R>(model: &Model, read: impl FnOnce(&Solution) -> R) -> R {
    let (team, settings) = (
        Team::solo(),
        Settings { tolerance: Some(1e-9), max_iterations: 20_000, ..Settings::default() },
    );
    read(
        &Problem::new(&Comm::solo(), &team, model, settings)
            .unwrap()
            .solve(HZ, &mut |_, _| Continue(()))
            .unwrap(),
    )
}

/// A half-wave dipole.
pub fn dipole() -> Model {
    let mesh = [even(16, 0.05), even(14, 0.05), even(19, 0.05)];
    let shapes = vec![shape(CONDUCTOR, Solid::Box([[0.0; 2], [0.0; 2], [-0.225, 0.225]]))];
    Model { shapes, ..Model::new(mesh, feeds(&[(place(2, [0.0; 3]), 1.0)])) }
}

/// A line with a stub, on a grounded substrate that reaches the Mur faces.
pub fn microstrip() -> Model {
    let mesh =
        [even(40, 0.005), even(24, 0.005), (-1..=9).map(|node| 0.003 * f64::from(node)).collect()];
    let everywhere = |low, high| Solid::Box([[-1.0, 1.0], [-1.0, 1.0], [low, high]]);
    Model {
        materials: vec![Material::dielectric(2.2, 0.0)],
        shapes: vec![
            shape(2, everywhere(0.0, 0.006)),
            shape(CONDUCTOR, everywhere(-0.003, 0.0)),
            shape(CONDUCTOR, Solid::Box([[-1.0, 1.0], [-0.01, 0.01], [0.006; 2]])),
            shape(CONDUCTOR, Solid::Box([[0.03, 0.04], [0.0, 0.05], [0.006; 2]])),
            shape(CONDUCTOR, Solid::Box([[-0.08; 2], [0.0; 2], [0.0, 0.006]])),
        ],
        points: vec![place(2, [-0.02, 0.0, 0.0015])],
        ..Model::new(mesh, feeds(&[(place(2, [-0.08, 0.0, 0.0015]), 1.0)]))
    }
}
