//! Gravitational N-body solvers, on any number of ranks and threads.
//!
//! ```
//! use ringfield_comm::Comm;
//! use ringfield_compute::Team;
//! use ringfield_nbody::gravity::{self, Settings, Want};
//! use ringfield_nbody::integrators::{Integrator, Method};
//! use ringfield_nbody::{Diagnostics, models};
//!
//! let (world, team) = (Comm::solo(), Team::solo());
//! let settings = Settings { softening: 0.05, ..Settings::default() };
//! let cluster = models::plummer(&world, settings.layout(), 100, 1)?;
//! let gravity = gravity::solver(&cluster, &team, settings)?;
//!
//! let mut run = Integrator::new(cluster, gravity, Method::Leapfrog, 0.001)?;
//! let before = Diagnostics::measure(run.system(), run.field())?;
//! run.advance(100, Want::Potential)?;
//! let after = Diagnostics::measure(run.system(), run.field())?;
//! assert!(after.relative_energy_error(&before) < 1e-5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod adaptive;
mod bodies;
mod breakdown;
mod diagnostics;
mod elements;
pub mod external;
pub mod gravity;
pub mod integrators;
pub mod models;
mod structure;
mod system;
pub mod units;
mod vector;

pub use bodies::{Bodies, Body, TYPES};
pub use breakdown::{Breakdown, Cause, Culprit};
pub use diagnostics::Diagnostics;
pub use elements::Elements;
pub use structure::Structure;
pub use system::{MAX_BODIES, System};
