//! What a run decides about `fmm` at its start: the longest block step, and whether to recommend it.

use ringfield_comm::{Error, Operation, Result};
use ringfield_compute::Team;
use ringfield_nbody::external::Shape;
use ringfield_nbody::gravity::{FORCE_ERRORS, Field, Settings, Want};
use ringfield_nbody::units::Time;
use ringfield_nbody::{Breakdown, System};

use super::checkpoint::Plan;
use super::setup::Setup;
use super::timetable::cost;
use super::{Case, engine};
use crate::Machine;

/// A direct run is told of `fmm` from these hours on, if that would be this many times as quick.
const HOURS: f64 = 2.0;
const GAIN: f64 = 3.0;

/// Refuses block steps unless all that pulls is softened. Collective.
fn require_softening(case: &Case, settings: &Settings, system: &System) -> Result<()> {
    if case.potentials.iter().any(|own| own.shape == Shape::PointMass) {
        return Err(Error::input(
            "block steps cannot follow bodies past a point mass, which is not softened: give plummer:mass=M,a=A, with an A no less than the softening",
        ));
    }
    let is_bare = |row: usize| system.bodies.softening(row, settings.softening) == 0.0;
    match system.comm.first_rank_where((0..system.bodies.len()).any(is_bare)) {
        Some(_) => Err(Error::input(
            "block steps need every body to be softened: give --softening, or take equal steps by --integrator leapfrog and --dt",
        )),
        None => Ok(()),
    }
}

/// A field that is good enough to judge block steps by. Collective.
pub(super) fn rough_field(
    team: &Team,
    case: &Case,
    settings: Settings,
    system: &System,
) -> Result<Field> {
    require_softening(case, &settings, system)?;
    let rough = Settings { force_error: *FORCE_ERRORS.end(), ..settings };
    engine::field(team, (rough, &case.potentials), system, Want::Acceleration)
}

/// The case's `dt`, or else a longest block step that suits `system` in `field`. Collective.
pub(super) fn step_for(case: &Case, system: &System, field: &Field) -> Result<Time> {
    case.dt.or_else(|| case.blocks().whole_step(system, field).map(Time::from)).ok_or_else(|| {
        Error::input("nothing pulls on the bodies, so nothing sets their steps: give --dt")
    })
}

/// The same, with a field found only if it is needed. Collective.
pub(super) fn longest_step(
    team: &Team,
    case: &Case,
    setup: &Setup,
    system: &System,
) -> Result<Time> {
    if let Some(dt) = case.dt {
        return require_softening(case, &setup.settings, system).map(|()| dt);
    }
    let field = rough_field(team, case, setup.settings, system)?;
    Breakdown::check(system, &field).map_err(|breakdown| setup.bad_input(breakdown))?;
    step_for(case, system, &field)
}

/// The note for a long run of direct sums in equal steps. Collective.
pub(super) fn advice(machine: &Machine, plan: &Plan, system: &System) -> Option<String> {
    let (n, cores) = (plan.bodies as f64, machine.world.size() * machine.team.threads());
    let hours = |step: f64| plan.timetable.end.steps as f64 * step / (3.6e12 * cores as f64);
    if plan.force_error.is_some() || plan.timetable.is_adaptive() {
        return None;
    }
    let own = system.bodies.masses.iter().filter(|mass| **mass > 0.0).count() as u64;
    let stars = system.comm.uncounted().all_reduce_value(own, Operation::Sum) as f64;
    // Test bodies meet only those with mass, and each such pair is taken twice.
    let direct = hours(cost::step(n) * (2.0 * stars / n).min(1.0));
    let fast = hours(cost::fmm_step(n, Settings::FORCE_ERROR));
    (direct >= HOURS && direct >= GAIN * fast).then(|| {
        let (minutes, error) = ((60.0 * fast).ceil(), Settings::FORCE_ERROR);
        format!(
            "direct sums will take roughly {direct:.0} hours. --gravity fmm would take roughly \
             {minutes:.0} minutes, with errors of {error:e} in the forces"
        )
    })
}
