//! Gravitational N-body and frequency-domain Maxwell simulation, from a laptop to an MPI cluster.
//!
//! [`nbody::run`] and [`em::run`] do what the commands of those names do, and so
//! does each function of [`cluster`].
//! The crates below it are re-exported, for programs that drive the solvers themselves.
//!
//! ```
//! use ringfield::comm::Session;
//! use ringfield::nbody::{self, Case, models};
//! use ringfield::{Machine, Silent};
//!
//! let session = Session::start()?;
//! let machine = Machine::new(&session, None)?;
//! let (dt, until) = (Some(0.01.into()), Some(1.0.into()));
//! let case = Case { dt, until, softening: Some(0.05), ..Case::default() };
//! let cluster = models::plummer(session.world(), case.layout(), 256, 1)?;
//!
//! let run = nbody::evolve(&machine, &case, cluster, &mut Silent)?;
//! assert_eq!(run.system.time, 1.0);
//! assert!(run.summary.relative_energy_error < 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use ringfield_comm as comm;
pub use ringfield_compute as compute;
pub use ringfield_formats as formats;
pub use ringfield_report::Page;

mod case_file;
pub mod cli;
pub mod cluster;
pub mod em;
mod examples;
mod folder;
mod growing_file;
mod machine;
pub mod nbody;
mod observer;
mod post;
pub mod quantities;
mod stored;
mod usage;
mod watch;

pub use case_file::by_name;
pub use examples::{EXAMPLES, Example};
pub use machine::{Device, Machine};
pub use observer::{Advance, Iteration, Observer, Silent};
pub use stored::{Stored, report, write_page};
pub use usage::{Seconds, Usage};
pub use watch::WallTime;

/// The manual's programs are compiled as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
