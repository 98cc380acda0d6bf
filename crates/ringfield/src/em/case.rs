//! The options of a Maxwell job, and what they make of a model file's own settings.

use std::path::PathBuf;

use ringfield_comm::{Error, Result};
use ringfield_compute::Simd;
use ringfield_formats::oth::{MAX_FREQUENCIES, ModelFile};
use ringfield_maxwell::results::{FarRequest, Requests};
use ringfield_maxwell::{OperatorKind, Settings, Solver, Survey};
use serde::Deserialize;

use super::placement::Work;
use crate::WallTime;
use crate::case_file::named;

/// Frequencies that differ by less than this share are one.
const SAME_FREQUENCY: f64 = 1e-12;
/// Steps of 15°, for a file that asks for no far field.
const DEFAULT_SPHERE: FarRequest = FarRequest::Sphere([12, 24]);

/// The options of a job. `None` stands for the default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// The folder to write.
    pub output: Option<PathBuf>,
    /// Whether to replace an earlier run in that folder.
    pub overwrite: bool,
    /// Whether to go on with the run in that folder, if there is one.
    #[serde(rename = "continue")]
    pub continues: bool,
    /// Whether to draw `report.html` in that folder. By default it does.
    pub report: Option<bool>,
    /// The real time within which to stop, keeping the frequencies that are solved.
    pub max_wall_time: Option<WallTime>,
    /// If there are any, they replace both of the model's lists.
    #[serde(rename = "frequency")]
    pub frequencies: Vec<f64>,
    /// The relative residual to reach, whatever the default and the model say.
    pub tolerance: Option<f64>,
    /// The most iterations at one frequency, whatever the default and the model say.
    pub max_iterations: Option<usize>,
    /// The method for the linear system.
    #[serde(deserialize_with = "named")]
    pub solver: Option<Solver>,
    /// How the operator is applied.
    #[serde(deserialize_with = "named")]
    pub operator: Option<OperatorKind>,
    /// How many groups of ranks share out the frequencies.
    pub groups: Option<usize>,
    /// Whether to solve every frequency in full, and project none.
    pub full: bool,
    /// The bytes that the fast solver may use on a rank, beyond what the grid takes.
    pub memory: Option<f64>,
}

/// A frequency to solve, and whether its far and near fields are wanted.
pub(super) type Stop = (f64, bool);

impl Case {
    pub(super) fn validate(&self, ranks: usize) -> Result<()> {
        let cause = if let Some(hz) =
            self.frequencies.iter().find(|hz| !(1e-100..=1e100).contains(*hz))
        {
            format!("--frequency must be a number of hertz above 0, not {hz:?}")
        } else if self.frequencies.len() > MAX_FREQUENCIES {
            format!("a run is limited to {MAX_FREQUENCIES} frequencies")
        } else if let Some(tolerance) = self.tolerance.filter(|t| !(*t > 0.0 && *t < 1.0)) {
            format!("--tolerance must be between 0 and 1, not {tolerance:?}")
        } else if let Some(groups) = self.groups.filter(|groups| !(1..=ranks).contains(groups)) {
            format!("--groups must be from 1 to the number of ranks, {ranks}, not {groups}")
        } else if let Some(bytes) = self.memory.filter(|bytes| !(1.0..=1e18).contains(bytes)) {
            format!("--memory must be a number of bytes above 0, not {bytes:?}")
        } else {
            return Ok(());
        };
        Err(Error::input(cause))
    }

    /// The frequencies to solve, rising.
    pub(super) fn stops(&self, file: &ModelFile) -> Vec<Stop> {
        let model = &file.model;
        let has_circuit = !model.feeds().is_empty() || !model.points.is_empty();
        let (circuit, fields) = match (&file.circuit_frequencies[..], &file.field_frequencies[..]) {
            _ if !self.frequencies.is_empty() => (&[][..], &self.frequencies[..]),
            // Without feeds or points, only the fields are there to report.
            (circuit, []) if !has_circuit => (&[][..], circuit),
            (_, fields) if !has_circuit => (&[][..], fields),
            both => both,
        };
        let mut stops: Vec<Stop> = circuit
            .iter()
            .map(|&hz| (hz, false))
            .chain(fields.iter().map(|&hz| (hz, true)))
            .collect();
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        stops.dedup_by(|later, kept| {
            let is_same = later.0 - kept.0 <= SAME_FREQUENCY * kept.0;
            kept.1 |= is_same && later.1;
            is_same
        });
        stops
    }

    pub(super) fn work<'a>(&self, file: &ModelFile, survey: &'a Survey) -> Work<'a> {
        let is_fast = self.solver.unwrap_or_default() == Solver::Fast;
        Work {
            survey,
            frequencies: self.stops(file).len(),
            may_project: is_fast && !self.full && !file.model.feeds().is_empty(),
            bytes: survey.memory(0, 1, 1, self.operator.unwrap_or_default()),
        }
    }

    /// The model's tolerance can only tighten the default, and its limit only raise it.
    pub(super) fn settings(&self, file: &ModelFile, simd: Simd) -> Settings {
        let default = Settings::default();
        let (limit, tolerance) = file.solver.unwrap_or((0, 0.0));
        Settings {
            solver: self.solver.unwrap_or_default(),
            memory: self.memory.unwrap_or(default.memory),
            operator: self.operator.unwrap_or_default(),
            simd,
            tolerance: self.tolerance,
            tolerance_at_most: if tolerance > 0.0 { tolerance } else { default.tolerance_at_most },
            max_iterations: self.max_iterations.unwrap_or(limit.max(default.max_iterations)),
        }
    }
}

/// `file`, with any `frequencies` in place of its own.
pub(super) fn as_solved(mut file: ModelFile, frequencies: &[f64]) -> ModelFile {
    if !frequencies.is_empty() {
        (file.circuit_frequencies, file.field_frequencies) =
            (frequencies.into(), frequencies.into());
    }
    file
}

pub(super) fn requests(file: &ModelFile) -> Requests {
    let mut requests = file.requests.clone();
    requests.far.extend(requests.far.is_empty().then_some(DEFAULT_SPHERE));
    requests
}
