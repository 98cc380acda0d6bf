//! A gravity job as the user states it: on the command line, in a case file or in Rust.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Layout, Result};
use ringfield_compute::Simd;
use ringfield_nbody::gravity::{Precision, Settings, Solver};
use ringfield_nbody::units::UnitSystem;
use serde::Deserialize;
use strum::{EnumString, VariantNames};

use crate::Device;
use crate::case_file::{self, Problem, named};
use crate::machine::{check_device, check_threads};

/// How to move the bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum IntegratorChoice {
    /// The best for the other settings: leapfrog.
    Auto,
    /// First order, for teaching.
    Euler,
    /// Second order and symplectic.
    Leapfrog,
}

/// The settings of a job. Each has the name of its option, and `None` stands for its default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// The file of bodies.
    pub input: Option<PathBuf>,
    /// The folder to write.
    pub output: Option<PathBuf>,
    /// Whether to replace an earlier run in that folder.
    pub overwrite: Option<bool>,
    /// The time to end at.
    pub until: Option<f64>,
    /// The number of steps, in place of `until`.
    pub steps: Option<u64>,
    /// The length of a step.
    pub dt: Option<f64>,
    /// How to move the bodies.
    #[serde(deserialize_with = "named")]
    pub integrator: Option<IntegratorChoice>,
    /// The time between snapshots.
    pub snapshot_every: Option<f64>,
    /// The time between rows of diagnostics.
    pub diagnostics_every: Option<f64>,
    /// How the pairs are shared among ranks.
    #[serde(deserialize_with = "named")]
    pub gravity: Option<Solver>,
    /// The arithmetic of one pair.
    #[serde(deserialize_with = "named")]
    pub precision: Option<Precision>,
    /// Plummer's softening length.
    pub softening: Option<f64>,
    /// G.
    #[serde(rename = "G")]
    pub gravitational_constant: Option<f64>,
    /// The units of the bodies.
    #[serde(deserialize_with = "named")]
    pub units: Option<UnitSystem>,
    /// Threads on each rank, for whoever makes the [`Machine`](crate::Machine).
    pub threads: Option<usize>,
    /// Where the arithmetic is done.
    #[serde(deserialize_with = "named")]
    pub device: Option<Device>,
    /// Whether the command line leaves out its progress and notes.
    pub quiet: Option<bool>,
}

impl Case {
    /// The case in a `.toml` file, or for any other file, the case with that input. Collective.
    pub fn open(world: &Comm, path: &Path) -> Result<Case> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return Ok(Case { input: Some(path.into()), ..Case::default() });
        }
        let case: Case = case_file::load(world, path, Case::check)?;
        let beside = |file: PathBuf| path.parent().unwrap_or(Path::new("")).join(file);
        Ok(Case { input: case.input.map(beside), output: case.output.map(beside), ..case })
    }

    /// This case, with what it leaves open taken from `base`. `until` and `steps` count as one
    /// setting, and so do `G` and `units`.
    pub fn over(self, base: Case) -> Case {
        let has_end = self.until.is_some() || self.steps.is_some();
        let has_constant = self.gravitational_constant.is_some() || self.units.is_some();
        let (end, constant) =
            (if has_end { &self } else { &base }, if has_constant { &self } else { &base });
        Case {
            until: end.until,
            steps: end.steps,
            gravitational_constant: constant.gravitational_constant,
            units: constant.units,
            input: self.input.or(base.input),
            output: self.output.or(base.output),
            overwrite: self.overwrite.or(base.overwrite),
            dt: self.dt.or(base.dt),
            integrator: self.integrator.or(base.integrator),
            snapshot_every: self.snapshot_every.or(base.snapshot_every),
            diagnostics_every: self.diagnostics_every.or(base.diagnostics_every),
            gravity: self.gravity.or(base.gravity),
            precision: self.precision.or(base.precision),
            softening: self.softening.or(base.softening),
            threads: self.threads.or(base.threads),
            device: self.device.or(base.device),
            quiet: self.quiet.or(base.quiet),
        }
    }

    /// How bodies must be shared among ranks for this case.
    pub fn layout(&self) -> Layout {
        self.settings(Simd::Portable).layout()
    }

    /// The force law on `simd`, with G = 1.
    pub(crate) fn settings(&self, simd: Simd) -> Settings {
        Settings {
            solver: self.gravity.unwrap_or_default(),
            precision: self.precision.unwrap_or_default(),
            simd,
            gravitational_constant: 1.0,
            softening: self.softening.unwrap_or(0.0),
        }
    }

    /// Refuses a value that is wrong whatever the bodies are, and calls it by its option.
    pub fn validate(&self) -> Result<()> {
        self.check().map_err(Problem::into_error)
    }

    fn check(&self) -> Result<(), Problem> {
        let require = |key, value: Option<f64>, rule: &str, holds: fn(f64) -> bool| match value {
            Some(value) if !(value.is_finite() && holds(value)) => {
                Err(Problem { key, cause: format!("must be {rule}, not {value:?}") })
            }
            _ => Ok(()),
        };
        for (key, value) in [
            ("dt", self.dt),
            ("snapshot_every", self.snapshot_every),
            ("diagnostics_every", self.diagnostics_every),
            ("G", self.gravitational_constant),
        ] {
            require(key, value, "a number above 0", |value| value > 0.0)?;
        }
        require("until", self.until, "a finite number", |_| true)?;
        require("softening", self.softening, "0 or a number above it", |value| value >= 0.0)?;
        if self.until.is_some() && self.steps.is_some() {
            return Err(Problem {
                key: "steps",
                cause: "and until both end the run: give one of them".into(),
            });
        }
        check_threads(self.threads).and(check_device(self.device))
    }
}
