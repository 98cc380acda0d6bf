//! A gravity job as the user states it: on the command line, in a case file or in Rust.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_compute::Simd;
use ringfield_formats::Metadata;
use ringfield_nbody::System;
use ringfield_nbody::adaptive::{self, Choice, Collisions, Rules};
use ringfield_nbody::external::{Force, Potential};
use ringfield_nbody::gravity::{FORCE_ERRORS, Precision, Settings, Solver};
use ringfield_nbody::integrators::{Blocks, Method};
use ringfield_nbody::units::{Time, UnitSystem, Units};
use serde::Deserialize;
use strum::{EnumString, VariantNames};

use super::timetable::resolve;
use super::{Init, unit_choice};
use crate::case_file::{self, Problem, named, one_or_more};
use crate::machine::{check_device, check_threads};
use crate::{Device, WallTime};

/// How to move the bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum IntegratorChoice {
    /// Leapfrog if there is a `dt`, and otherwise `Blocks` under `fmm`, or the better of the last two.
    Auto,
    /// First order, for teaching.
    Euler,
    /// Second order and symplectic.
    Leapfrog,
    /// Leapfrog with a step for each body, for softened systems under `fmm`.
    Blocks,
    /// Adaptive and of order 16, for few massive bodies.
    Gauss,
    /// Adaptive, with a step for each body, for clusters.
    Hermite,
}

const TOLERANCES: std::ops::RangeInclusive<f64> = 1e-16..=1e-3;

/// The settings of a job. Each has the name of its option, and `None` stands for its default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// The file of bodies, or several that make one system. `-` is standard input.
    #[serde(deserialize_with = "one_or_more")]
    pub input: Vec<PathBuf>,
    /// A model to start from, in place of a file.
    pub init: Option<Init>,
    /// The folder to write.
    pub output: Option<PathBuf>,
    /// Whether to replace an earlier run in that folder.
    pub overwrite: Option<bool>,
    /// Whether to go on with the run in that folder, if there is one.
    #[serde(rename = "continue")]
    pub continues: Option<bool>,
    /// Whether to film the run, and to draw `report.html` in that folder. By default it does.
    pub report: Option<bool>,
    /// The real time between checkpoints.
    pub checkpoint_every: Option<WallTime>,
    /// The real time within which to stop at a checkpoint.
    pub max_wall_time: Option<WallTime>,
    /// The time to end at, which may be before the start.
    pub until: Option<Time>,
    /// The number of steps, in place of `until`.
    pub steps: Option<u64>,
    /// The length of a step, or for an adaptive integrator the most that it may be.
    pub dt: Option<Time>,
    /// How to move the bodies.
    #[serde(deserialize_with = "named")]
    pub integrator: Option<IntegratorChoice>,
    /// About the relative energy error that adaptive or block steps may add in a crossing time.
    pub tolerance: Option<f64>,
    /// The share of the energy's scale past which its error stops the run.
    pub max_energy_error: Option<f64>,
    /// What becomes of bodies that touch.
    #[serde(deserialize_with = "named")]
    pub collisions: Option<Collisions>,
    /// The distance from the centre at which a body that is leaving is removed.
    pub escape_radius: Option<f64>,
    /// Fixed potentials.
    #[serde(rename = "potential", deserialize_with = "one_or_more")]
    pub potentials: Vec<Potential>,
    /// A force of the program's own, for an adaptive integrator.
    #[serde(skip)]
    pub force: Option<Force>,
    /// The time between snapshots.
    pub snapshot_every: Option<Time>,
    /// The time between rows of diagnostics.
    pub diagnostics_every: Option<Time>,
    /// How the pairs are shared among ranks.
    #[serde(deserialize_with = "named")]
    pub gravity: Option<Solver>,
    /// The rms relative error that `fmm` may make in the accelerations.
    pub force_error: Option<f64>,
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
            init: self.init.or(base.init),
            tolerance: self.tolerance.or(base.tolerance),
            max_energy_error: self.max_energy_error.or(base.max_energy_error),
            collisions: self.collisions.or(base.collisions),
            escape_radius: self.escape_radius.or(base.escape_radius),
            potentials: if self.potentials.is_empty() { base.potentials } else { self.potentials },
            force: self.force.or(base.force),
            output: self.output.or(base.output),
            report: self.report.or(base.report),
            checkpoint_every: self.checkpoint_every.or(base.checkpoint_every),
            max_wall_time: self.max_wall_time.or(base.max_wall_time),
            dt: self.dt.or(base.dt),
            integrator: self.integrator.or(base.integrator),
            snapshot_every: self.snapshot_every.or(base.snapshot_every),
            diagnostics_every: self.diagnostics_every.or(base.diagnostics_every),
            gravity: self.gravity.or(base.gravity),
            force_error: self
                .force_error
                .or(base.force_error.filter(|_| self.gravity.is_none_or(|own| own == Solver::Fmm))),
            precision: self.precision.or(base.precision),
            softening: self.softening.or(base.softening),
            threads: self.threads.or(base.threads),
            device: self.device.or(base.device),
            quiet: self.quiet.or(base.quiet),
        }
    }

    /// The same for one evaluation of the field, which has the precision that is asked for.
    pub fn for_forces(self) -> Case {
        Case { integrator: Some(IntegratorChoice::Leapfrog), ..self }
    }

    /// `metadata` with this case's units and G, which must agree with any that it has.
    pub fn label(&self, metadata: Metadata) -> Result<Metadata> {
        self.validate()?;
        unit_choice::combine(metadata, self.units, self.gravitational_constant)
    }

    /// How bodies must be shared among ranks for this case.
    pub fn layout(&self) -> Layout {
        self.settings(Simd::Portable).layout()
    }

    /// The force law on `simd`, with G = 1.
    pub(crate) fn settings(&self, simd: Simd) -> Settings {
        let force_error = self.force_error.unwrap_or(Settings::FORCE_ERROR);
        Settings {
            solver: self.gravity.unwrap_or_default(),
            precision: match self.precision {
                Some(Precision::Mixed) | None if self.is_fmm() => Precision::Mixed,
                // An adaptive run uses the solver only to measure its energy.
                given => given.filter(|_| !self.is_adaptive()).unwrap_or_default(),
            },
            force_error,
            simd,
            gravitational_constant: 1.0,
            softening: self.softening.unwrap_or(0.0),
        }
    }

    /// Refuses a value that is wrong whatever the bodies are, and calls it by its option.
    pub fn validate(&self) -> Result<()> {
        self.check().map_err(Problem::into_error)?;
        // A case file may leave the solver to the command line, so these are not its faults.
        let cause = match self.adaptive_method() {
            Some(method) if self.is_fmm() => {
                format!(
                    "--integrator {method} needs exact forces: leave out either it or --gravity fmm"
                )
            }
            _ if self.is_fmm() => return Ok(()),
            _ if self.force_error.is_some() => "--force-error needs --gravity fmm".into(),
            _ if self.takes_block_steps() => "--integrator blocks needs --gravity fmm".into(),
            _ => return Ok(()),
        };
        Err(Error::input(cause))
    }

    /// Refuses a run that has no end, or that asks equal steps for what only adaptive ones do.
    pub(super) fn check_extent(&self) -> Result<()> {
        if self.until.is_none() && self.steps.is_none() {
            return Err(Error::input("the run has no end: give --until or --steps"));
        }
        let needs = [
            (self.tolerance.is_some() && !self.takes_block_steps(), "--tolerance"),
            (self.escape_radius.is_some(), "--escape-radius"),
            (self.force.is_some(), "a force of the program's own"),
        ];
        match needs.into_iter().find(|need| need.0 && !self.is_adaptive()) {
            Some((_, "--tolerance")) if self.is_fmm() => {
                Err(Error::input("--tolerance needs block steps: give --integrator blocks"))
            }
            Some((_, what)) => Err(Error::input(format!(
                "{what} needs an adaptive integrator: leave out {}",
                self.what_fixes_steps()
            ))),
            None => Ok(()),
        }
    }

    /// Whether it is of a run whose integrator chooses its own steps.
    pub(super) fn is_adaptive(&self) -> bool {
        self.adaptive_method().is_some() || (self.leaves_steps_open() && !self.is_fmm())
    }

    pub(super) fn takes_block_steps(&self) -> bool {
        self.integrator == Some(IntegratorChoice::Blocks)
            || (self.leaves_steps_open() && self.is_fmm())
    }

    fn leaves_steps_open(&self) -> bool {
        matches!(self.integrator, None | Some(IntegratorChoice::Auto)) && self.dt.is_none()
    }

    pub(super) fn is_fmm(&self) -> bool {
        self.gravity == Some(Solver::Fmm)
    }

    /// The option that keeps a run from being adaptive.
    pub(super) fn what_fixes_steps(&self) -> &'static str {
        if self.is_fmm() { "--gravity fmm, and any --dt" } else { "--dt" }
    }

    pub(super) fn adaptive_method(&self) -> Option<adaptive::Method> {
        match self.integrator {
            Some(IntegratorChoice::Gauss) => Some(adaptive::Method::Gauss),
            Some(IntegratorChoice::Hermite) => Some(adaptive::Method::Hermite),
            _ => None,
        }
    }

    /// From `start` to its `until`, for bodies in `units`.
    pub(super) fn duration(&self, start: f64, units: Option<Units>) -> Result<Option<f64>> {
        self.until
            .map(|until| resolve("until", until, units).map(|until| until - start))
            .transpose()
    }

    /// The adaptive integrator for `system`, and why it suits. Collective.
    pub(super) fn rules(&self, system: &System, metadata: &Metadata) -> Result<(Rules, Choice)> {
        let physics = Rules {
            longest_step: self.dt.map(|dt| resolve("dt", dt, metadata.units)).transpose()?,
            is_all_double: self.precision == Some(Precision::Double),
            gravitational_constant: metadata.effective_constant(),
            softening: self.softening.unwrap_or(0.0),
            is_backwards: self
                .duration(system.time, metadata.units)?
                .is_some_and(|duration| duration < 0.0),
            potentials: self.potentials.clone(),
            collisions: self.collisions.unwrap_or_default(),
            escape_radius: self.escape_radius,
            ..Rules::new(adaptive::Method::Gauss)
        };
        let choice = physics.choose(system, self.adaptive_method(), self.tolerance);
        let tolerance = self.tolerance.unwrap_or(Rules::new(choice.method).tolerance);
        Ok((Rules { method: choice.method, tolerance, ..physics }, choice))
    }

    /// The same case, with `dt` as its longest block step.
    pub(super) fn with_longest_step(&self, dt: Time) -> Case {
        Case { dt: Some(dt), integrator: Some(IntegratorChoice::Blocks), ..self.clone() }
    }

    pub(super) fn blocks(&self) -> Blocks {
        Blocks {
            softening: self.softening.unwrap_or(0.0),
            tolerance: self.tolerance.unwrap_or(Blocks::TOLERANCE),
        }
    }

    pub(super) fn method(&self) -> Method {
        if self.integrator == Some(IntegratorChoice::Euler) {
            Method::Euler
        } else if self.takes_block_steps() {
            Method::Blocks(self.blocks())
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
            ("escape_radius", self.escape_radius),
            ("max_energy_error", self.max_energy_error),
            ("G", self.gravitational_constant),
        ] {
            require(key, value, "a number above 0", |value| value > 0.0)?;
        }
        require("until", number(self.until), "a finite number", |_| true)?;
        require("softening", self.softening, "0 or a number above it", |value| value >= 0.0)?;
        require("tolerance", self.tolerance, "from 1e-16 to 1e-3", |value| {
            TOLERANCES.contains(&value)
        })?;
        require("force_error", self.force_error, "from 1e-7 to 1e-2", |value| {
            FORCE_ERRORS.contains(&value)
        })?;
        for potential in &self.potentials {
            potential.check().map_err(|cause| Problem { key: "potential", cause })?;
        }
        if self.init.is_some() && !self.input.is_empty() {
            return Err(Problem {
                key: "init",
                cause: "and input both give the bodies: keep one of them".into(),
            });
        }
        if self.until.is_some() && self.steps.is_some() {
            return Err(Problem {
                key: "steps",
                cause: "and until both end the run: give one of them".into(),
            });
        }
        check_threads(self.threads).and(check_device(self.device))
    }
}
