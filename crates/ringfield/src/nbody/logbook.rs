//! Measuring and writing what is due at a stop, and watching the energy.

use ringfield_comm::{Error, Result};
use ringfield_formats::Metadata;
use ringfield_nbody::adaptive::Happening;
use ringfield_nbody::gravity::Field;
use ringfield_nbody::integrators::Method;
use ringfield_nbody::{Breakdown, Diagnostics, Structure, System};

use super::checkpoint::{Plan, Progress};
use super::engine::{Saved, Sight};
use super::records::Records;
use super::timetable::Stop;
use crate::Machine;
use crate::usage::Stopwatch;

/// Up to this many bodies, a run in equal steps also finds neighbours, for which each rank holds all.
pub(super) const NEIGHBOURS_UP_TO: usize = 32_768;

/// A row of each table. Collective.
pub(super) fn measure(
    machine: &Machine,
    plan: &Plan,
    system: &System,
    field: &Field,
) -> Result<(Diagnostics, Option<Structure>), Breakdown> {
    let (totals, settings) = (Diagnostics::measure(system, field)?, plan.settings(machine.simd));
    let neighbours = plan.timetable.is_adaptive() || system.total() <= NEIGHBOURS_UP_TO;
    Ok((
        totals,
        Structure::measure(
            system,
            field,
            (&totals, &settings),
            neighbours.then_some(&machine.team),
        ),
    ))
}

/// That of the bodies which had these `indices` at the start.
pub(super) fn metadata_of(plan: &Plan, indices: Option<&[usize]>) -> Metadata {
    let names = &plan.metadata.names;
    let left = indices
        .map(|indices| indices.iter().filter_map(|&index| names.get(index).cloned()).collect());
    Metadata { names: left.unwrap_or_else(|| names.clone()), ..plan.metadata }
}

/// What only the end of a run tells.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) steps: u64,
    pub(super) mergers: usize,
    pub(super) escapers: usize,
    pub(super) force_error: Option<f64>,
}

/// Collective.
pub(super) fn log(
    machine: &Machine,
    (stop, sight): (&Stop, Sight),
    (plan, progress): (&Plan, &mut Progress),
    records: Option<&mut Records>,
    stopwatch: &mut Stopwatch,
) -> Result<Tally> {
    let Sight { system, field, steps, frame } = sight;
    let rows = match stop.row {
        true if progress.is_start(stop) => Some((progress.initial, progress.initial_structure)),
        is_due => is_due.then(|| measure(machine, plan, system, field)).transpose()?,
    };
    let exchanged_energy = frame.map_or(0.0, |frame| frame.exchanged_energy);
    let rows =
        rows.map(|(totals, structure)| (Diagnostics { exchanged_energy, ..totals }, structure));
    let snapshot = stop.snapshot.then_some(progress.snapshots);
    progress.rows.extend(rows.map(|rows| rows.0));
    progress.structures.extend(rows.and_then(|rows| rows.1));
    progress.snapshots += u64::from(stop.snapshot);
    progress.reached = Some(stop.moment);

    let events = frame.map_or(&[][..], |frame| &frame.events);
    let count = |what: Happening| events.iter().filter(|event| event.what == what).count();
    // The time of the last step is rounded, and the copy may have made up for that.
    let steps = steps.min(plan.timetable.step_limit.unwrap_or(steps));
    let tally = Tally {
        steps,
        mergers: count(Happening::Merger),
        escapers: count(Happening::Escape),
        force_error: field.audit.map(|audit| audit.error),
    };
    let Some(records) = records else { return Ok(tally) };
    let is_ruined = check_energy(plan, progress).is_err();
    let metadata = || metadata_of(plan, frame.map(|frame| &frame.indices[..]));
    stopwatch.io(|| {
        rows.iter().try_for_each(|(totals, structure)| {
            records.add_rows(totals, &progress.initial, structure)
        })?;
        snapshot.map_or(Ok(()), |number| records.add_snapshot(number, system, &metadata()))?;
        // The events of a copy's last steps stand only if the run ends there.
        if stop.is_end {
            records.add_events(events)?;
        }
        if stop.is_end && !is_ruined { records.write_final(system, &metadata()) } else { Ok(()) }
    })?;
    Ok(tally)
}

/// Fails if the last row's energy is ruined.
pub(super) fn check_energy(plan: &Plan, progress: &Progress) -> Result<()> {
    let (error, limit) = (progress.scaled_energy_error(), plan.max_energy_error);
    let advice = match &progress.integrator {
        _ if error <= limit => return Ok(()),
        // It is there to show its error.
        Saved::Fixed(state) if state.method == Method::Euler => return Ok(()),
        Saved::Fixed(state) if matches!(state.method, Method::Blocks(_)) => {
            "Use a smaller --tolerance or --force-error"
        }
        Saved::Fixed(_) => {
            "Leave out --dt, so that the steps adapt, or use a smaller one or a larger --softening"
        }
        Saved::Adaptive(_) => {
            "Use a smaller --tolerance, or give close bodies radii or a --softening"
        }
    };
    Err(Error::failure(format!(
        "at time {:?} the energy error is {error:.1e} of the energy's scale, past --max-energy-error \
         {limit:?}, so the orbits are not to be trusted. {advice}. To go on all the same, resume with \
         a larger limit",
        progress.rows.last().map_or(0.0, |row| row.time)
    )))
}
