//! Gravity: cases, the jobs that carry them out, and the solvers underneath.

mod adaptive_outlook;
mod camera;
mod case;
mod checkpoint;
mod convert;
mod engine;
mod files;
mod forces;
mod history;
mod init;
mod job;
mod logbook;
mod multipoles;
mod outlook;
mod records;
mod resume;
mod run;
mod setup;
mod simulation;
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
pub use self::files::save;
pub use self::forces::{Forces, accelerations, field_on, forces};
pub use self::history::History;
pub use self::init::{Init, Model, init};
pub(crate) use self::outlook::{forecast, kernel_name};
pub use self::resume::resume;
pub use self::run::{Run, evolve, evolve_from, run};
pub use self::simulation::{Now, Simulation};
pub use self::summary::{RunSettings, Summary};
