//! A gravity job as the user states it: on the command line, in a case file or in Rust.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_compute::Simd;
use ringfield_nbody::gravity::{Precision, Settings, Solver};
use ringfield_nbody::integrators::Method;
use ringfield_nbody::units::{Time, UnitSystem};
use serde::Deserialize;
use strum::{EnumString, VariantNames};

use crate::case_file::{self, Problem, named, one_or_more};
use crate::machine::{check_device, check_threads};
use crate::{Device, WallTime};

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
    /// The file of bodies, or several that make one system. `-` is standard input.
    #[serde(deserialize_with = "one_or_more")]
    pub input: Vec<PathBuf>,
    /// The folder to write.
    pub output: Option<PathBuf>,
    /// Whether to replace an earlier run in that folder.
    pub overwrite: Option<bool>,
    /// Whether to go on with the run in that folder, if there is one.
    #[serde(rename = "continue")]
    pub continues: Option<bool>,
    /// The real time between checkpoints.
    pub checkpoint_every: Option<WallTime>,
    /// The real time within which to stop at a checkpoint.
    pub max_wall_time: Option<WallTime>,
    /// The time to end at.
    pub until: Option<Time>,
    /// The number of steps, in place of `until`.
    pub steps: Option<u64>,
    /// The length of a step.
    pub dt: Option<Time>,
    /// How to move the bodies.
    #[serde(deserialize_with = "named")]
    pub integrator: Option<IntegratorChoice>,
    /// The time between snapshots.
    pub snapshot_every: Option<Time>,
    /// The time between rows of diagnostics.
    pub diagnostics_every: Option<Time>,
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
            return Ok(Case { input: vec![path.into()], ..Case::default() });
        }
        let case: Case = case_file::load(world, path, Case::check)?;
        let beside = |file: PathBuf| match path.parent().filter(|_| file != Path::new("-")) {
            Some(folder) => folder.join(file),
            None => file,
        };
        Ok(Case {
            input: case.input.into_iter().map(beside).collect(),
            output: case.output.map(beside),
            ..case
        })
    }

    /// The same for several files, which must be files of bodies. Collective.
    pub fn open_all(world: &Comm, paths: &[PathBuf]) -> Result<Case> {
        match paths {
            [path] => Case::open(world, path),
            _ => Ok(Case { input: paths.into(), ..Case::default() }),
        }
    }

    /// This case, with what it leaves open taken from `base`. `until` and `steps` count as one
    /// setting, and so do `G` and `units`, and `overwrite` and `continues`.
    pub fn over(self, base: Case) -> Case {
        let has_end = self.until.is_some() || self.steps.is_some();
        let has_constant = self.gravitational_constant.is_some() || self.units.is_some();
        let existing = if self.overwrite.or(self.continues).is_some() { &self } else { &base };
        let (end, constant) =
            (if has_end { &self } else { &base }, if has_constant { &self } else { &base });
        Case {
            until: end.until,
            steps: end.steps,
            gravitational_constant: constant.gravitational_constant,
            units: constant.units,
            overwrite: existing.overwrite,
            continues: existing.continues,
            input: if self.input.is_empty() { base.input } else { self.input },
            output: self.output.or(base.output),
            checkpoint_every: self.checkpoint_every.or(base.checkpoint_every),
            max_wall_time: self.max_wall_time.or(base.max_wall_time),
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

    /// Refuses a case that lacks what a run needs, and gives its step.
    pub(super) fn check_extent(&self) -> Result<Time> {
        if self.until.is_none() && self.steps.is_none() {
            return Err(Error::input("the run has no end: give --until or --steps"));
        }
        self.dt.ok_or_else(|| Error::input("the run has no time step: give --dt"))
    }

    pub(super) fn method(&self) -> Method {
        if self.integrator == Some(IntegratorChoice::Euler) {
            Method::Euler
        } else {
            Method::Leapfrog
        }
    }

    fn check(&self) -> Result<(), Problem> {
        let require = |key, value: Option<f64>, rule: &str, holds: fn(f64) -> bool| match value {
            Some(value) if !(value.is_finite() && holds(value)) => {
                Err(Problem { key, cause: format!("must be {rule}, not {value:?}") })
            }
            _ => Ok(()),
        };
        let number = |time: Option<Time>| time.map(|time| time.value);
        for (key, value) in [
            ("dt", number(self.dt)),
            ("snapshot_every", number(self.snapshot_every)),
            ("diagnostics_every", number(self.diagnostics_every)),
            ("G", self.gravitational_constant),
        ] {
            require(key, value, "a number above 0", |value| value > 0.0)?;
        }
        require("until", number(self.until), "a finite number", |_| true)?;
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
