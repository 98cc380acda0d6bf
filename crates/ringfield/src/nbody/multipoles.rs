//! What a run decides about `fmm` at its start: the longest block step, and whether to recommend it.

use ringfield_comm::{Error, Operation, Result};
use ringfield_nbody::gravity::{FORCE_ERRORS, Settings, Want};
use ringfield_nbody::integrators::whole_step;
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

/// The case's `dt`, or else a longest block step that suits `system`. Collective.
pub(super) fn longest_step(
    machine: &Machine,
    case: &Case,
    setup: &Setup,
    system: &System,
) -> Result<Time> {
    let (softening, bodies) = (setup.settings.softening, &system.bodies);
    let is_bare =
        |row: usize| softening == 0.0 && bodies.softenings.get(row).is_none_or(|own| *own == 0.0);
    if system.comm.first_rank_where((0..bodies.len()).any(is_bare)).is_some() {
        return Err(Error::input(
            "block steps need every body to be softened: give --softening, or take equal steps by --integrator leapfrog and --dt",
        ));
    } else if let Some(dt) = case.dt {
        return Ok(dt);
    }
    let rough = Settings { force_error: *FORCE_ERRORS.end(), ..setup.settings };
    let field = engine::field(machine, (rough, &case.potentials), system, Want::Acceleration)?;
    Breakdown::check(system, &field).map_err(|breakdown| setup.bad_input(breakdown))?;
    whole_step(system, &field, softening).map(Time::from).ok_or_else(|| {
        Error::input("nothing pulls on the bodies, so nothing sets their steps: give --dt")
    })
}

/// The note for a long run of direct sums in equal steps. Collective.
pub(super) fn advice(machine: &Machine, plan: &Plan, system: &System) -> Option<String> {
    let (n, cores) = (plan.bodies as f64, machine.world.size() * machine.team.threads());
    let hours = |step: f64| plan.timetable.end.steps as f64 * step / (3.6e12 * cores as f64);
    let own = system.bodies.masses.iter().filter(|mass| **mass > 0.0).count() as u64;
    let stars = system.comm.uncounted().all_reduce_value(own, Operation::Sum) as f64;
    // Test bodies meet only those with mass, and each such pair is taken twice.
    let (direct, fast) = (
        hours(cost::step(n) * (2.0 * stars / n).min(1.0)),
        hours(cost::fmm_step(n, Settings::FORCE_ERROR)),
    );
    let is_direct = plan.force_error.is_none() && !plan.timetable.is_adaptive();
    (is_direct && direct >= HOURS && direct >= GAIN * fast).then(|| {
        format!("direct sums will take roughly {direct:.0} hours. --gravity fmm would take roughly {:.0} minutes, with errors of {:e} in the forces", (60.0 * fast).ceil(), Settings::FORCE_ERROR)
    })
}
