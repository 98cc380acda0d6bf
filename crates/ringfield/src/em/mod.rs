//! Electromagnetics: the jobs that run and check a model file, and the solver underneath.

mod case;
mod check;
pub(crate) mod effort;
mod job;
mod journal;
mod ledger;
mod memory;
mod outlook;
mod placement;
mod records;
mod run;
mod summary;
mod sweep;

pub use ringfield_maxwell::{
    Complex, Convergence, Doubt, FastSizes, Field, Method, NotConverged, OperatorKind, Problem,
    Settings, Solver, Survey, model, results,
};

pub use self::case::Case;
pub use self::check::{Check, check};
pub use self::outlook::Known;
pub(crate) use self::outlook::{Outlook, kernel_name};
pub use self::run::{Run, resume, run, solve};
pub use self::summary::{FrequencySummary, Resonance, RunSettings, Summary};
