//! The contents of `summary.json`.

use ringfield_nbody::Diagnostics;
use ringfield_nbody::integrators::Method;
use serde::Serialize;

use super::Case;
use super::setup::Setup;
use super::timetable::Timetable;
use crate::Usage;

/// A finished run in numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// What the run took.
    #[serde(flatten)]
    pub usage: Usage,
    /// The pair kernel's instructions: `avx512`, `avx2` or `scalar`.
    pub kernel: String,
    /// The number of bodies.
    pub bodies: usize,
    /// Steps taken, a short last one included.
    pub steps: u64,
    /// The time at the start.
    pub time_initial: f64,
    /// The time at the end.
    pub time: f64,
    /// The total energy at the start.
    pub energy_initial: f64,
    /// The total energy at the end.
    pub energy_final: f64,
    /// See [`Diagnostics::relative_energy_error`].
    pub relative_energy_error: f64,
    /// See [`Diagnostics::virial_ratio`].
    pub virial_ratio_initial: Option<f64>,
    /// The settings, with the defaults filled in.
    pub settings: RunSettings,
}

/// The settings that a run used, under the names of their options.
#[derive(Clone, Debug, Serialize)]
pub struct RunSettings {
    /// The file of bodies.
    pub input: Option<String>,
    /// `euler` or `leapfrog`.
    pub integrator: String,
    /// The length of a step.
    pub dt: f64,
    /// The time at the end.
    pub until: f64,
    /// The time between snapshots, if it was given.
    pub snapshot_every: Option<f64>,
    /// The time between rows of diagnostics, if it was given.
    pub diagnostics_every: Option<f64>,
    /// The solver.
    pub gravity: String,
    /// `double` or `mixed`.
    pub precision: String,
    /// Plummer's softening length.
    pub softening: f64,
    /// G.
    #[serde(rename = "G")]
    pub gravitational_constant: f64,
    /// The units of mass, length and velocity, if the bodies have any.
    pub units: Option<String>,
}

impl RunSettings {
    pub(super) fn new(
        case: &Case,
        setup: &Setup,
        method: Method,
        timetable: &Timetable,
    ) -> RunSettings {
        RunSettings {
            input: setup.path.map(|path| path.display().to_string()),
            integrator: method.to_string(),
            dt: timetable.dt,
            until: timetable.end.time,
            snapshot_every: case.snapshot_every,
            diagnostics_every: case.diagnostics_every,
            gravity: setup.settings.solver.to_string(),
            precision: setup.settings.precision.to_string(),
            softening: setup.settings.softening,
            gravitational_constant: setup.settings.gravitational_constant,
            units: setup.units.0.units.map(|units| units.to_string()),
        }
    }

    /// What a run says as it starts.
    pub(super) fn describe(
        &self,
        bodies: usize,
        setup: &Setup,
        timetable: &Timetable,
        initial: &Diagnostics,
    ) -> String {
        let RunSettings { integrator, dt, until, gravity, precision, softening, .. } = self;
        let units = match setup.units.0.units {
            Some(units) => format!("units {units} (time in {})", units.time_symbol()),
            None if self.gravitational_constant == 1.0 => "N-body units".into(),
            None => "units not named".into(),
        };
        let virial_ratio = initial
            .virial_ratio()
            .map_or("none".into(), |ratio| format!("{:?}", rounded(ratio, 3)));
        format!(
            "{bodies} bodies, {units}, G = {:?}, virial ratio {virial_ratio}\n\
             {integrator} from time {:?} to {until:?} in {} steps of {dt:?}; \
             {gravity} gravity, {precision} precision, softening {softening:?}",
            rounded(self.gravitational_constant, 6),
            initial.time,
            timetable.end.steps_taken(),
        )
    }
}

fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
