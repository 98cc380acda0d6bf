//! Writing bodies in another format or other units, and a run's snapshots as a series.

use std::fs;
use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::{
    Format, Input, Metadata, Remark, input_name, share, write_bodies, write_collection, write_error,
};
use ringfield_nbody::System;
use ringfield_nbody::units::UnitSystem;

use super::files::{LAYOUT, check_output, save};
use super::records::{FINAL, snapshots_in};
use super::{setup, unit_choice};

use crate::{Observer, Silent};

/// What [`convert`] does about units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conversion {
    /// The units of bodies that have none. No number changes.
    pub units: Option<UnitSystem>,
    /// The units to convert the numbers into.
    pub to_units: Option<UnitSystem>,
}

impl Conversion {
    /// The bodies in `inputs`, labelled and converted. Collective.
    pub fn read(
        self,
        world: &Comm,
        inputs: &[PathBuf],
        observer: &mut dyn Observer,
    ) -> Result<(System, Metadata)> {
        let input = setup::read(world, inputs, LAYOUT, observer)?;
        self.apply(input).map_err(|error| error.at(input_name(inputs)))
    }

    /// The same for bodies that are at hand. Collective.
    pub fn apply(self, mut input: Input) -> Result<(System, Metadata)> {
        let mut metadata = unit_choice::settle(&mut input, self.units, None)?;
        let Some(target) = self.to_units else { return Ok((input.system, metadata)) };
        let cause = match (metadata.units, target.units(), metadata.cosmology) {
            (Some(from), Some(to), None) => {
                let factors @ [mass, length, speed] = from.factors_into(&to);
                input.system.scale(factors);
                metadata.units = Some(to);
                metadata.softening = metadata.softening.map(|softening| softening * length);
                metadata.gravitational_constant =
                    metadata.gravitational_constant.map(|g| g * length * speed * speed / mass);
                return Ok((input.system, metadata));
            }
            (_, None, _) => "--to-units needs physical units, not nbody",
            (_, _, Some(_)) => "--to-units does not apply to a cosmological snapshot",
            (None, _, _) => "it has no units for --to-units to start from. Give them with --units",
        };
        Err(Error::input(cause))
    }
}

/// Writes the bodies of `inputs` in another format, and returns their number. Collective.
pub fn convert(
    world: &Comm,
    inputs: &[PathBuf],
    conversion: Conversion,
    output: &Path,
    format: Format,
    observer: &mut dyn Observer,
) -> Result<usize> {
    check_output(world, output, inputs)?;
    let (system, metadata) = conversion.read(world, inputs, observer)?;
    save(&system, &metadata, output, format, observer)?;
    if let Some(cosmology) = metadata.cosmology.filter(|_| !format.is_gadgets()) {
        observer.remark(Remark::Warning(format!(
            "{} has comoving positions and peculiar velocities, at a scale factor of {}",
            output.display(),
            cosmology.scale_factor
        )));
    }
    Ok(system.total())
}

/// Writes `NAME.pvd`, which ParaView plays, and its frames in the folder `NAME`. Each input is a
/// frame, or a run's folder for all its snapshots. Returns the number of frames. Collective.
pub fn convert_series(
    world: &Comm,
    inputs: &[PathBuf],
    conversion: Conversion,
    output: &Path,
    observer: &mut dyn Observer,
) -> Result<usize> {
    check_output(world, output, inputs)?;
    let list = || inputs.iter().map(|input| frames_of(input)).collect::<Result<Vec<_>>>();
    let files: Vec<PathBuf> = share(world, world.on_root(list)?.map(|lists| lists.concat()));
    let (folder, name) =
        (output.with_extension(""), output.file_stem().unwrap_or_default().display());
    let mut frames: Vec<(f64, String)> = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let listener = if number == 0 { &mut *observer } else { &mut Silent };
        let (system, metadata) = conversion.read(world, std::slice::from_ref(file), listener)?;
        // The end of a run is often its last snapshot too.
        if file.ends_with(FINAL) && frames.last().is_some_and(|last| last.0 >= system.time) {
            continue;
        }
        world
            .on_root(|| fs::create_dir_all(&folder).map_err(|cause| write_error(&folder, cause)))?;
        let frame = format!("{name}_{:06}.vtp", frames.len());
        write_bodies(&system, &metadata, &folder.join(&frame), Format::Vtk)?;
        frames.push((system.time, format!("{name}/{frame}")));
    }
    // Tables have no times, and ParaView would show them all at once.
    if !frames.is_sorted_by(|a, b| a.0 < b.0) {
        frames.iter_mut().zip(0..).for_each(|(frame, number)| frame.0 = f64::from(number));
        let warning = "the inputs' times do not rise, so the series counts its frames from 0";
        observer.remark(Remark::Warning(warning.into()));
    }
    world.on_root(|| write_collection(output, &frames)).map(|_| frames.len())
}

fn frames_of(input: &Path) -> Result<Vec<PathBuf>> {
    if !input.is_dir() {
        return Ok(vec![input.into()]);
    }
    let mut files = snapshots_in(input);
    files.extend(Some(input.join(FINAL)).filter(|file| file.exists()));
    match files.is_empty() {
        true => Err(Error::input("the folder holds no snapshots").at(input.display())),
        false => Ok(files),
    }
}
