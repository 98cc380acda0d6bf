//! One evaluation of the field, written to a file.

use std::path::Path;

use ringfield_comm::Result;
use ringfield_formats::{field_format, write_field};
use ringfield_nbody::gravity::{Field, Settings, Want};
use ringfield_nbody::{Breakdown, Diagnostics, System};

use super::files::check_output;
use super::setup::{self, Setup};
use super::{Case, IntegratorChoice, engine};
use crate::usage::Stopwatch;
use crate::{Machine, Observer, Usage};

/// The field of a file of bodies.
pub struct Forces {
    /// This rank's bodies.
    pub system: System,
    /// The field at them.
    pub field: Field,
    /// The force law that was used.
    pub settings: Settings,
    /// What it took.
    pub usage: Usage,
}

/// Writes the accelerations and potentials of the case's input to `output`. Collective.
pub fn forces(
    machine: &Machine,
    case: &Case,
    output: &Path,
    observer: &mut dyn Observer,
) -> Result<Forces> {
    let (world, mut stopwatch) = (&machine.world, Stopwatch::start(&machine.world));
    case.validate()?;
    let case = &Case { integrator: Some(IntegratorChoice::Leapfrog), ..case.clone() };
    field_format(output)?;
    let paths = &case.input[..];
    check_output(world, output, paths)?;
    let mut input = stopwatch.io(|| setup::bodies(world, case, observer))?;
    let setup = Setup::new(machine, case, &mut input, paths, observer)?;
    let (system, settings, mut field) = (input.system, setup.settings, Field::default());

    let mut gravity = engine::solver(machine, (settings, &case.potentials), &system)?;
    machine.team.enter(|| gravity.evaluate(&system.bodies, Want::Potential, &mut field));
    drop(gravity);
    let totals =
        Breakdown::check(&system, &field).and_then(|()| Diagnostics::measure(&system, &field));
    setup.check_units(
        (&system, &field),
        &totals.map_err(|breakdown| setup.bad_input(breakdown))?,
        observer,
    )?;

    field
        .potentials
        .iter_mut()
        .zip(field.external_potentials.drain(..))
        .for_each(|(own, external)| *own += external);
    stopwatch.io(|| write_field(&system, &field, &setup.metadata, output))?;
    Ok(Forces { system, field, settings, usage: stopwatch.usage(machine) })
}
