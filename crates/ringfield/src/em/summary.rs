//! The contents of a Maxwell run's `summary.json`.

use std::collections::BTreeMap;

use ringfield_formats::em::{ANTENNA_FIGURES, antenna_figures, decibels, named_cross_sections};
use ringfield_maxwell::Method;
use ringfield_maxwell::results::{Port, Results};
use serde::Serialize;

use crate::Usage;

/// The level that bounds a resonance's band.
const BAND_DB: f64 = -10.0;
/// Shallower dips are ripples.
const RESONANCE_DB: f64 = -3.0;

/// A finished run in numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// What the run took.
    #[serde(flatten)]
    pub usage: Usage,
    /// The kernels' instructions.
    pub kernel: String,
    /// The model's title.
    pub title: String,
    /// The mesh's cells.
    pub cells: [usize; 3],
    /// The grid's edges, with those in any PML.
    pub unknowns: u64,
    /// The settings, with the defaults filled in.
    pub settings: RunSettings,
    /// The results, by rising frequency.
    pub frequencies: Vec<FrequencySummary>,
    /// The dips in S11, for a sweep of a model with feeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resonances: Option<Vec<Resonance>>,
}

/// The settings that a run used, under the names of their options.
#[derive(Clone, Debug, Serialize)]
pub struct RunSettings {
    /// The model's file.
    pub model: String,
    /// The method for the linear system.
    pub solver: String,
    /// Whether projection was turned off.
    pub full: bool,
    /// The bytes that the fast solver could use on a rank, beyond the grid.
    pub memory: f64,
    /// `stencil` or `matrix`.
    pub operator: String,
    /// The tolerance, if it was given.
    pub tolerance: Option<f64>,
    /// The most iterations at one frequency.
    pub max_iterations: usize,
    /// The groups that shared out the frequencies.
    pub groups: usize,
    /// The slabs of the first group.
    pub slabs: usize,
}

/// One frequency.
#[derive(Clone, Debug, Serialize)]
pub struct FrequencySummary {
    /// The frequency.
    pub hz: f64,
    /// `fast`, `bicgstab` or `projection`.
    pub method: &'static str,
    /// For a projection, its residual over the feeds' currents: about the field's relative error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_estimate: Option<f64>,
    /// The iterations taken.
    pub iterations: usize,
    /// The true relative residual, or for a projection an estimate of it.
    pub residual: f64,
    /// The residual that was asked for.
    pub tolerance: f64,
    /// How often the method started again.
    pub restarts: usize,
    /// Each feed's resistance and reactance, in ohms.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub impedance: Vec<[f64; 2]>,
    /// Whether several feeds act together, so that each impedance is an active one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub impedance_is_active: bool,
    /// S11, S21, … from the points, or else a single feed's reflection.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub s_db: Vec<f64>,
    /// Gains and efficiencies, or cross sections, where fields were computed.
    #[serde(flatten)]
    pub figures: BTreeMap<&'static str, f64>,
}

impl From<&Results> for FrequencySummary {
    fn from(Results { hz, convergence, circuit, antenna, cross_sections, .. }: &Results) -> Self {
        let gains = antenna
            .iter()
            .flat_map(|antenna| ANTENNA_FIGURES.into_iter().zip(antenna_figures(antenna)));
        let sections = named_cross_sections(cross_sections.as_ref())
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)));
        let (method, error_estimate) = match convergence.method {
            Method::Fast => ("fast", None),
            Method::Bicgstab | Method::Fallback { .. } => ("bicgstab", None),
            Method::Projection { error_estimate } => ("projection", Some(error_estimate)),
        };
        FrequencySummary {
            hz: *hz,
            method,
            error_estimate,
            iterations: convergence.iterations(),
            residual: convergence.residual(),
            tolerance: convergence.tolerance,
            restarts: convergence.restarts,
            impedance: circuit.ports.iter().map(Port::impedance).map(|z| [z.re, z.im]).collect(),
            impedance_is_active: circuit.ports.len() > 1,
            s_db: circuit.s_parameters().iter().map(|value| decibels(value.norm_sqr())).collect(),
            figures: gains.chain(sections).collect(),
        }
    }
}

/// A dip in S11.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Resonance {
    /// The solved frequency at which it is deepest.
    pub hz: f64,
    /// S11 there.
    pub s11_db: f64,
    /// Where S11 crosses −10 dB on each side, if it gets below that. An end beyond the sweep is `None`.
    pub band_hz: Option<[Option<f64>; 2]>,
}

/// The dips inside a sweep of frequencies and S11 in decibels.
pub(super) fn resonances(sweep: &[(f64, f64)]) -> Vec<Resonance> {
    let crossing = |pair: &[(f64, f64)]| {
        let ((f0, s0), (f1, s1)) = (pair[0], pair[1]);
        ((s0 > BAND_DB) != (s1 > BAND_DB)).then(|| f0 + (f1 - f0) * (BAND_DB - s0) / (s1 - s0))
    };
    let is_dip = |&at: &usize| {
        sweep[at].1 < RESONANCE_DB.min(sweep[at - 1].1) && sweep[at].1 <= sweep[at + 1].1
    };
    let resonance = |at: usize| {
        let (hz, s11_db) = sweep[at];
        let ends = || {
            [
                sweep[..=at].windows(2).rev().find_map(crossing),
                sweep[at..].windows(2).find_map(crossing),
            ]
        };
        Resonance { hz, s11_db, band_hz: (s11_db <= BAND_DB).then(ends) }
    };
    (1..sweep.len().saturating_sub(1)).filter(is_dip).map(resonance).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dips_have_interpolated_bands() {
        let levels = [-5.0, -15.0, -5.0, -6.0, -1.0, -2.0, -1.0, -19.0, -12.0];
        let found = resonances(&(0..9).map(f64::from).zip(levels).collect::<Vec<_>>());
        let bands: Vec<_> = found.iter().map(|dip| (dip.hz, dip.band_hz)).collect();
        assert_eq!(
            bands,
            [(1.0, Some([Some(0.5), Some(1.5)])), (3.0, None), (7.0, Some([Some(6.5), None]))]
        );
    }
}
