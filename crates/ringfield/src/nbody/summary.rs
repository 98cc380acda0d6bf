//! The contents of `summary.json`.

use serde::Serialize;

use super::checkpoint::State;
use crate::Usage;
use crate::quantities::counted;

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
    /// How often the run was resumed.
    pub resumes: u64,
    /// The time at the start.
    pub time_initial: f64,
    /// The time at the end.
    pub time: f64,
    /// The total energy at the start.
    pub energy_initial: f64,
    /// The total energy at the end.
    pub energy_final: f64,
    /// See [`relative_energy_error`](super::Diagnostics::relative_energy_error).
    pub relative_energy_error: f64,
    /// See [`virial_ratio`](super::Diagnostics::virial_ratio).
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
    /// The seconds between checkpoints.
    pub checkpoint_every: f64,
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

impl Summary {
    /// For a run that has reached its end.
    pub(super) fn new(state: &State, bodies: usize, usage: Usage) -> Summary {
        let State { plan, progress } = state;
        let (initial, last) = (progress.initial, progress.rows[progress.rows.len() - 1]);
        Summary {
            usage,
            kernel: progress.kernel.clone(),
            bodies,
            steps: plan.timetable.end.steps_taken(),
            resumes: progress.resumes,
            time_initial: initial.time,
            time: last.time,
            energy_initial: initial.energy(),
            energy_final: last.energy(),
            relative_energy_error: last.relative_energy_error(&initial),
            virial_ratio_initial: initial.virial_ratio(),
            settings: RunSettings::new(state),
        }
    }
}

impl RunSettings {
    fn new(State { plan, progress }: &State) -> RunSettings {
        let [snapshot_every, diagnostics_every] = plan.timetable.intervals();
        RunSettings {
            input: plan.input.clone(),
            integrator: progress.integrator.method.to_string(),
            dt: plan.timetable.dt,
            until: plan.timetable.end.time,
            snapshot_every,
            diagnostics_every,
            checkpoint_every: plan.checkpoint_every,
            gravity: plan.solver.to_string(),
            precision: plan.precision.to_string(),
            softening: plan.softening,
            gravitational_constant: plan.metadata.effective_constant(),
            units: plan.metadata.units.map(|units| units.to_string()),
        }
    }
}

/// What a run says as it starts.
pub(super) fn describe(state: &State, bodies: usize) -> String {
    let RunSettings {
        integrator,
        dt,
        until,
        gravity,
        precision,
        softening,
        gravitational_constant,
        ..
    } = RunSettings::new(state);
    let units = match state.plan.metadata.units {
        Some(units) => format!("units {units} (time in {})", units.time_symbol()),
        None if gravitational_constant == 1.0 => "N-body units".into(),
        None => "units not named".into(),
    };
    let initial = state.progress.initial;
    let virial_ratio =
        initial.virial_ratio().map_or("none".into(), |ratio| format!("{:?}", rounded(ratio, 3)));
    format!(
        "{}, {units}, G = {:?}, virial ratio {virial_ratio}\n\
         {integrator} from time {:?} to {until:?} in {} of {dt:?}; \
         {gravity} gravity, {precision} precision, softening {softening:?}",
        counted(bodies, "body"),
        rounded(gravitational_constant, 6),
        initial.time,
        counted(state.plan.timetable.end.steps_taken() as usize, "step"),
    )
}

fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
