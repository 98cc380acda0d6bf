//! What `run` and `forces` both do first: read the bodies and settle the force law.

use std::path::Path;

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_formats::{self as formats, Input, Remark};
use ringfield_nbody::gravity::{Field, Settings};
use ringfield_nbody::{Breakdown, Cause, Diagnostics, System};

use super::Case;
use super::unit_choice::UnitChoice;

use crate::{Machine, Observer};

pub(super) fn input_path(case: &Case) -> Result<&Path> {
    let missing = || Error::input("the case names no file of bodies: add input = \"FILE\"");
    case.input.as_deref().ok_or_else(missing)
}

/// Reads a file of bodies, and passes on what the reader has to say. Collective.
pub(super) fn read(
    world: &Comm,
    path: &Path,
    layout: Layout,
    observer: &mut dyn Observer,
) -> Result<Input> {
    let mut input = formats::read(world, path, layout)?;
    input.remarks.drain(..).for_each(|remark| observer.remark(remark));
    Ok(input)
}

/// The force law for one input, and the means to blame that input.
pub(super) struct Setup<'a> {
    world: &'a Comm,
    /// The file that the bodies came from, if any.
    pub(super) path: Option<&'a Path>,
    pub(super) units: UnitChoice,
    pub(super) settings: Settings,
}

impl<'a> Setup<'a> {
    /// Collective.
    pub(super) fn new(
        machine: &'a Machine,
        case: &Case,
        input: &Input,
        path: Option<&'a Path>,
        observer: &mut dyn Observer,
    ) -> Result<Setup<'a>> {
        machine.warn_if_overcommitted(observer);
        let units = UnitChoice::settle(input, case.units, case.gravitational_constant);
        let mut units = units.map_err(|error| blame(path, error))?;
        if let (Some(earlier), None) = (units.0.softening, case.softening) {
            let warning =
                format!("it was evolved with --softening {earlier:?}, but this job has none");
            observer.remark(Remark::Warning(blame(path, Error::input(warning)).to_string()));
        }
        units.0.softening = case.softening.filter(|softening| softening.is_normal());
        let gravitational_constant = units.gravitational_constant();
        let settings = Settings { gravitational_constant, ..case.settings(machine.simd) };
        Ok(Setup { world: &machine.world, path, units, settings })
    }

    /// The error for a breakdown before the first step, which is the input's fault. Collective.
    pub(super) fn bad_input(&self, breakdown: Breakdown) -> Error {
        let culprits = match &breakdown.cause {
            Cause::Coincidence(bodies) => bodies.as_slice(),
            Cause::Position(body) | Cause::Acceleration(body) => std::slice::from_ref(body),
            Cause::Totals => &[],
        };
        let error = Error::input(breakdown.cause.to_string());
        let Some(path) = self.path else { return error };
        let own = culprits.iter().filter(|_| self.world.is_root());
        let places: Vec<_> = own.filter_map(|body| formats::locate(path, body.index)).collect();
        match self.world.broadcast_text(&places.join(" and "), 0).as_str() {
            "" => error.at(path.display()),
            places => error.at(format_args!("{}, {places}", path.display())),
        }
    }

    /// Refuses, or warns of, a G that does not suit the bodies.
    pub(super) fn check_units(
        &self,
        (system, field): (&System, &Field),
        initial: &Diagnostics,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let warning = self
            .units
            .check_default(initial.virial_ratio().or_else(|| test_body_ratio(system, field)))
            .map_err(|e| blame(self.path, e))?;
        if let Some(warning) = warning {
            observer.remark(Remark::Warning(blame(self.path, Error::input(warning)).to_string()));
        }
        Ok(())
    }
}

/// Stands in for the virial ratio where only one body has mass: ½ for circular orbits. Collective.
fn test_body_ratio(system: &System, field: &Field) -> Option<f64> {
    let squares = system.bodies.velocities.as_flattened().iter().map(|v| 0.5 * v * v);
    let [kinetic, potential] =
        system.comm.total([squares.collect(), field.potentials.iter().copied().collect()]);
    (potential < 0.0).then(|| kinetic / -potential)
}

fn blame(path: Option<&Path>, error: Error) -> Error {
    error.at(path.unwrap_or(Path::new("the system")).display())
}
