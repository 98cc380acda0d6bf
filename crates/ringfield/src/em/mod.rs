//! Electromagnetics: the jobs that run and check a model file, and the solver underneath.

mod case;
mod check;
pub(crate) mod effort;
mod history;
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

pub use ringfield_report::maxwell::{Fields, model_page};

pub use self::case::Case;
pub use self::check::{Check, check, check_model};
pub use self::history::History;
pub use self::outlook::Known;
pub(crate) use self::outlook::{Outlook, kernel_name};
pub use self::run::{MADE, Run, resume, run, solve, solve_file};
pub use self::summary::{FrequencySummary, Resonance, RunSettings, Summary};
