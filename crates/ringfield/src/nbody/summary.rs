//! The contents of `summary.json`.

use ringfield_nbody::gravity::Precision;
use serde::Serialize;

use super::checkpoint::State;
use super::logbook::Tally;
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
    /// The number of bodies at the end.
    pub bodies: usize,
    /// How many were lost to mergers.
    pub mergers: usize,
    /// How many escaped.
    pub escapers: usize,
    /// Steps taken, a short last one included. For `hermite` each is a block of bodies.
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
    /// See [`energy_scale`](super::Diagnostics::energy_scale).
    pub energy_scale: f64,
    /// The energy error over that scale, which `max_energy_error` limits.
    pub scaled_energy_error: f64,
    /// See [`virial_ratio`](super::Diagnostics::virial_ratio).
    pub virial_ratio_initial: Option<f64>,
    /// The largest rms relative error that the checks of `fmm` found in the accelerations.
    pub measured_force_error: Option<f64>,
    /// The settings, with the defaults filled in.
    pub settings: RunSettings,
}

/// The settings that a run used, under the names of their options.
#[derive(Clone, Debug, Serialize)]
pub struct RunSettings {
    /// The file of bodies.
    pub input: Option<String>,
    /// `euler`, `leapfrog`, `blocks`, `gauss` or `hermite`.
    pub integrator: String,
    /// The length of a step, or an adaptive integrator's limit on it.
    pub dt: Option<f64>,
    /// The accuracy of adaptive or block steps.
    pub tolerance: Option<f64>,
    /// The limit on the scaled energy error.
    pub max_energy_error: f64,
    /// What became of bodies that touched, under an adaptive integrator.
    pub collisions: Option<String>,
    /// The distance at which bodies were removed.
    pub escape_radius: Option<f64>,
    /// The fixed potentials.
    pub potential: Vec<String>,
    /// The time at the end, unless only the number of adaptive steps was given.
    pub until: Option<f64>,
    /// The time between snapshots, if it was given.
    pub snapshot_every: Option<f64>,
    /// The time between rows of diagnostics, if it was given.
    pub diagnostics_every: Option<f64>,
    /// The seconds between checkpoints.
    pub checkpoint_every: f64,
    /// The solver.
    pub gravity: String,
    /// The error that `fmm` may make.
    pub force_error: Option<f64>,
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
    pub(super) fn new(state: &State, (bodies, tally): (usize, Tally), usage: Usage) -> Summary {
        let progress = &state.progress;
        let (initial, last) = (progress.initial, progress.rows[progress.rows.len() - 1]);
        Summary {
            usage,
            kernel: progress.kernel.clone(),
            bodies,
            steps: tally.steps,
            mergers: tally.mergers,
            escapers: tally.escapers,
            energy_scale: progress.energy_scale(),
            scaled_energy_error: progress.scaled_energy_error(),
            resumes: progress.resumes,
            time_initial: initial.time,
            time: last.time,
            energy_initial: initial.energy(),
            energy_final: last.energy(),
            relative_energy_error: last.relative_energy_error(&initial),
            virial_ratio_initial: initial.virial_ratio(),
            measured_force_error: tally.force_error,
            settings: RunSettings::new(state),
        }
    }
}

impl RunSettings {
    pub(super) fn new(State { plan, progress }: &State) -> RunSettings {
        let [snapshot_every, diagnostics_every] = plan.timetable.intervals();
        let rules = progress.integrator.adaptive().map(|state| &state.rules);
        let precision = match rules {
            Some(rules) if rules.is_mixed() => Precision::Mixed,
            _ if progress.integrator.needs_doubles() => Precision::Double,
            _ => plan.precision,
        };
        RunSettings {
            input: plan.input.clone(),
            integrator: progress.integrator.name(),
            dt: rules.map_or(Some(plan.timetable.dt.abs()), |rules| rules.longest_step),
            tolerance: progress.integrator.tolerance(),
            max_energy_error: plan.max_energy_error,
            collisions: rules.map(|rules| rules.collisions.to_string()),
            escape_radius: rules.and_then(|rules| rules.escape_radius),
            potential: plan.potentials.iter().map(ToString::to_string).collect(),
            until: plan.timetable.step_limit.is_none().then_some(plan.timetable.end.time),
            snapshot_every,
            diagnostics_every,
            checkpoint_every: plan.checkpoint_every,
            gravity: plan.solver.to_string(),
            force_error: plan.force_error,
            precision: precision.to_string(),
            softening: plan.softening,
            gravitational_constant: plan.metadata.effective_constant(),
            units: plan.metadata.units.map(|units| units.to_string()),
        }
    }
}

/// What a run says as it starts.
pub(super) fn describe(state: &State) -> String {
    let RunSettings {
        integrator,
        dt,
        tolerance,
        until,
        gravity,
        force_error,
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
    let timetable = &state.plan.timetable;
    let steps = |count: u64| counted(count as usize, "step");
    let end = until.map_or_else(
        || format!("for {}", steps(timetable.step_limit.unwrap_or(0))),
        |until| format!("to {until:?}"),
    );
    let within = force_error.map_or(String::new(), |error| format!(" to {error:e}"));
    let method = match tolerance {
        Some(tolerance) if force_error.is_none() => format!("with tolerance {tolerance:e};"),
        _ => format!(
            "in {} of {:?}; {gravity} gravity{within},",
            steps(timetable.end.steps_taken()),
            dt.unwrap_or(0.0)
        ),
    };
    format!(
        "{}, {units}, G = {:?}, virial ratio {virial_ratio}\n\
         {integrator} {}from time {:?} {end} {method} {precision} precision, softening {softening:?}",
        counted(state.plan.bodies, "body"),
        rounded(gravitational_constant, 6),
        if timetable.dt < 0.0 { "backwards " } else { "" },
        initial.time,
    )
}

fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
