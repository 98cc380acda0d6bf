//! What `run` and `forces` both do first: read the bodies and settle the force law.

use std::path::PathBuf;

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_formats::{self as formats, Input, Metadata, Remark, input_name};
use ringfield_nbody::gravity::{Field, Settings};
use ringfield_nbody::{Breakdown, Diagnostics, System};

use super::{Case, unit_choice};
use crate::{Machine, Observer};

/// The `given` bodies, or else those that `case` names or describes. Collective.
pub(super) fn bodies(
    world: &Comm,
    case: &Case,
    given: Option<Input>,
    observer: &mut dyn Observer,
) -> Result<Input> {
    match given {
        Some(input) if input.system.partition.layout() == case.layout() => return Ok(input),
        Some(_) => {
            return Err(Error::input("the system is not shared out as the case's solver needs"));
        }
        None => {}
    }
    match (&case.init, &case.input[..]) {
        (Some(init), _) => {
            init.make(world, case.layout()).map(|(system, metadata)| Input::new(system, metadata))
        }
        (None, []) => Err(Error::input("the case names no file of bodies: add input = \"FILE\"")),
        (None, paths) => read(world, paths, case.layout(), observer),
    }
}

/// Reads files of bodies, and passes on what the reader has to say. Collective.
pub(super) fn read(
    world: &Comm,
    paths: &[PathBuf],
    layout: Layout,
    observer: &mut dyn Observer,
) -> Result<Input> {
    let mut input = formats::read_together(world, paths, layout)?;
    input.remarks.drain(..).for_each(|remark| observer.remark(remark));
    Ok(input)
}

/// The force law for one input, and the means to blame that input.
pub(super) struct Setup<'a> {
    world: &'a Comm,
    /// The files that the bodies came from, if any.
    paths: &'a [PathBuf],
    /// That of the job's outputs.
    pub(super) metadata: Metadata,
    pub(super) settings: Settings,
    is_immersed: bool,
}

impl<'a> Setup<'a> {
    /// Collective.
    pub(super) fn new(
        machine: &'a Machine,
        case: &Case,
        input: &mut Input,
        paths: &'a [PathBuf],
        observer: &mut dyn Observer,
    ) -> Result<Setup<'a>> {
        machine.warn_if_overcommitted(observer);
        let name = input_name(paths);
        if let Some(cosmology) = input.metadata.cosmology {
            return Err(Error::input(format!(
                "{name}: it is a cosmological snapshot, at a scale factor of {}, and Ringfield's \
                 gravity is that of an isolated system",
                cosmology.scale_factor
            )));
        }
        let settled = unit_choice::settle(input, case.units, case.gravitational_constant);
        let mut metadata = settled.map_err(|error| error.at(&name))?;
        if let (Some(earlier), None) = (metadata.softening, case.softening) {
            let warning =
                format!("it was evolved with --softening {earlier:?}, but this job has none");
            observer.remark(Remark::Warning(format!("{name}: {warning}")));
        }
        if case.softening.is_some() && input.system.has_sizes()[0] {
            input.system.bodies.softenings.clear();
            observer.remark(Remark::Warning(format!(
                "{name}: --softening takes the place of its bodies' own"
            )));
        }
        if std::mem::replace(&mut metadata.was_immersed, !case.potentials.is_empty())
            && case.potentials.is_empty()
        {
            let warning = "it was evolved with a --potential, but this job has none";
            observer.remark(Remark::Warning(format!("{name}: {warning}")));
        }
        metadata.softening = case.softening.filter(|softening| softening.is_normal());
        let gravitational_constant = metadata.effective_constant();
        let settings = Settings { gravitational_constant, ..case.settings(machine.simd) };
        Ok(Setup {
            world: &machine.world,
            paths,
            metadata,
            settings,
            is_immersed: !case.potentials.is_empty() || case.force.is_some(),
        })
    }

    /// The error for a breakdown before the first step, which is the input's fault. Collective.
    pub(super) fn bad_input(&self, breakdown: Breakdown) -> Error {
        let culprits = breakdown.cause.culprits();
        let error = Error::input(breakdown.cause.to_string());
        let name = input_name(self.paths);
        let own = culprits.iter().filter(|_| self.world.is_root());
        let places: Vec<_> =
            own.filter_map(|body| formats::locate(self.paths, body.index)).collect();
        match self.world.broadcast_text(&places.join(" and "), 0).as_str() {
            "" => error.at(name),
            places => error.at(format_args!("{name}, {places}")),
        }
    }

    /// Refuses, or warns of, a G that does not suit the bodies.
    pub(super) fn check_units(
        &self,
        (system, field): (&System, &Field),
        initial: &Diagnostics,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let ratio = initial.virial_ratio().or_else(|| test_body_ratio(system, field));
        // In an external field, the bodies' own ratio can be anything.
        let ratio = ratio.filter(|_| !self.is_immersed);
        let name = input_name(self.paths);
        if let Some(warning) =
            unit_choice::check_default(&self.metadata, ratio).map_err(|e| e.at(&name))?
        {
            observer.remark(Remark::Warning(format!("{name}: {warning}")));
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
