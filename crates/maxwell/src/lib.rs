//! Maxwell's equations at one frequency, on Yee's grid, split into slabs along X.
//!
//! Time dependence is exp(+jωt). Slabs and threads change the fast solver's results by less than
//! its tolerance, and no bit of BiCGSTAB's.
//!
//! ```
//! use std::ops::ControlFlow::Continue;
//!
//! use ringfield_comm::Comm;
//! use ringfield_compute::Team;
//! use ringfield_maxwell::model::{CONDUCTOR, Feed, Model, Place, Shape, Solid, Source};
//! use ringfield_maxwell::{Problem, Settings};
//!
//! let even = |cells: i32| (0..=cells).map(|i| 0.005 * (f64::from(i) - 0.5 * f64::from(cells))).collect();
//! let place = Place { axis: 2, position: [0.0; 3], line: 0 };
//! let feed = Feed { place, volts: 1.0, phase: 0.0, delay: 0.0, reference_impedance: 50.0 };
//! let source = Source::Feeds { feeds: vec![feed], resistance: 0.0 };
//! let mut model = Model::new([even(16), even(16), even(25)], source);
//! let wire = Solid::Box([[0.0, 0.0], [0.0, 0.0], [-0.0225, 0.0225]]);
//! model.shapes.push(Shape { material: CONDUCTOR, solid: wire, line: 0 });
//!
//! let team = Team::solo();
//! let mut problem = Problem::new(&Comm::solo(), &team, &model, Settings::default())?;
//! let solution = problem.solve(3e9, &mut |_, _| Continue(()))?;
//! let impedance = solution.circuit().ports[0].impedance();
//! assert!((50.0..150.0).contains(&impedance.re));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod background;
mod bicgstab;
mod complex_lanes;
mod convergence;
mod dense;
#[cfg(test)]
mod direct;
mod excitation;
mod fast;
mod fields;
mod grid;
mod medium;
pub mod model;
mod operator;
mod paint;
mod plane;
mod problem;
pub mod results;
mod scene;
mod settings;
mod slab;
mod solver;
mod survey;
mod sweep;
mod validation;
mod vectors;
mod workspace;

pub use convergence::{Convergence, Method, NotConverged};
pub use fast::sizes::FastSizes;
pub use grid::Field;
pub use operator::OperatorKind;
pub use problem::Problem;
pub use settings::{Settings, Solver};
pub use survey::{Doubt, Survey};
pub use sweep::{FEWEST_FREQUENCIES, projection_nodes};
pub use validation::{Fault, MAX_CELLS_AN_AXIS, validate};

/// A phasor.
pub type Complex = num_complex::Complex64;

/// The speed of light, in m/s.
pub const LIGHT_SPEED: f64 = 299_792_458.0;
/// μ₀, in H/m.
pub const MU_0: f64 = 4e-7 * std::f64::consts::PI;
/// η₀, in ohms.
pub const ETA_0: f64 = MU_0 * LIGHT_SPEED;
/// ε₀, in F/m.
pub const EPSILON_0: f64 = 1.0 / (ETA_0 * LIGHT_SPEED);

/// The two axes across `axis`, in right-handed order.
#[inline(always)]
pub const fn across(axis: usize) -> [usize; 2] {
    [(axis + 1) % 3, (axis + 2) % 3]
}

/// The vacuum wavenumber k of a frequency in hertz.
pub fn wavenumber(hz: f64) -> f64 {
    std::f64::consts::TAU * hz / LIGHT_SPEED
}
