use ringfield_comm::Comm;
use ringfield_compute::Team;
use ringfield_maxwell::model::{
    Boundary, Direction, Feed, Model, Place, PlaneWave, Shape, Solid, Source,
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
            .solve(HZ, &mut |_, _| {})
            .unwrap(),
    )
}
