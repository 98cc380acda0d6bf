//! Gravity: cases, the jobs that carry them out, and the solvers underneath.

mod adaptive_outlook;
mod case;
mod checkpoint;
mod convert;
mod engine;
mod files;
mod forces;
mod init;
mod job;
mod logbook;
mod outlook;
mod records;
mod resume;
mod run;
mod setup;
mod summary;
mod tables;
mod timetable;
mod unit_choice;

pub use ringfield_nbody::{
    Bodies, Body, Breakdown, Diagnostics, Elements, Structure, System, adaptive, external, gravity,
    integrators, models, units,
};

pub use self::case::{Case, IntegratorChoice};
pub use self::convert::{Conversion, convert, convert_series};
pub use self::forces::{Forces, forces};
pub use self::init::{Init, Model, init};
pub(crate) use self::outlook::{forecast, kernel_name};
pub use self::resume::resume;
pub use self::run::{Run, evolve, run};
pub use self::summary::{RunSettings, Summary};
