//! Gravity: cases, the jobs that carry them out, and the solvers underneath.

mod case;
mod files;
mod forces;
mod outlook;
mod records;
mod run;
mod setup;
mod summary;
mod timetable;
mod unit_choice;

pub use ringfield_nbody::{
    Bodies, Body, Breakdown, Diagnostics, System, gravity, integrators, models, units,
};

pub use self::case::{Case, IntegratorChoice};
pub use self::files::{Model, convert, init};
pub use self::forces::{Forces, forces};
pub(crate) use self::outlook::{Outlook, kernel_name};
pub use self::run::{Run, evolve, run};
pub use self::summary::{RunSettings, Summary};
