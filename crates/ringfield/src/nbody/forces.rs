//! One evaluation of the field, written to a file.

use std::path::Path;

use ringfield_comm::{Error, Result};
use ringfield_formats::{Input, Metadata, field_format, write_field};
use ringfield_nbody::gravity::{Field, Settings, Want};
use ringfield_nbody::{Breakdown, Diagnostics, System};

use super::files::check_output;
use super::setup::{self, Setup};
use super::{Case, engine};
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
    field_on(machine, case, None, Some(output), observer)
}

/// The same for the `given` bodies or else the case's, and with or without a file. Collective.
pub fn field_on(
    machine: &Machine,
    case: &Case,
    given: Option<Input>,
    output: Option<&Path>,
    observer: &mut dyn Observer,
) -> Result<Forces> {
    let (world, mut stopwatch) = (&machine.world, Stopwatch::start(&machine.world));
    case.validate()?;
    let case = &case.clone().for_forces();
    let paths = if given.is_some() { &[] } else { &case.input[..] };
    output.map_or(Ok(()), |output| {
        field_format(output).and_then(|_| check_output(world, output, paths))
    })?;
    let mut input = stopwatch.io(|| setup::bodies(world, case, given, observer))?;
    let setup = Setup::new(machine, case, &mut input, paths, observer)?;
    let (system, settings) = (input.system, setup.settings);

    let law = (settings, &case.potentials[..]);
    let mut field =
        machine.team.enter(|| engine::field(&machine.team, law, &system, Want::Potential))?;
    let totals =
        Breakdown::check(&system, &field).and_then(|()| Diagnostics::measure(&system, &field));
    let totals = totals.map_err(|breakdown| setup.bad_input(breakdown))?;
    setup.check_units((&system, &field), &totals, observer)?;

    field
        .potentials
        .iter_mut()
        .zip(field.external_potentials.drain(..))
        .for_each(|(own, external)| *own += external);
    stopwatch.io(|| {
        output.map_or(Ok(()), |output| write_field(&system, &field, &setup.metadata, output))
    })?;
    Ok(Forces { system, field, settings, usage: stopwatch.usage(machine) })
}

/// This rank's accelerations of bodies that have no units of their own, with no more work than they
/// need. `case` must come from [`Case::for_forces`], and `system` have its layout. Collective.
pub fn accelerations(machine: &Machine, case: &Case, system: &System) -> Result<Vec<[f64; 3]>> {
    let metadata = case.label(Metadata::default())?;
    let settings = Settings {
        gravitational_constant: metadata.effective_constant(),
        ..case.settings(machine.simd)
    };
    let field =
        engine::field(&machine.team, (settings, &case.potentials), system, Want::Acceleration)?;
    Breakdown::check(system, &field)
        .map_err(|breakdown| Error::input(breakdown.cause.to_string()))?;
    Ok(field.accelerations)
}
