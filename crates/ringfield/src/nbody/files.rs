//! The jobs that only make a file of bodies: `init` and `convert`.

use std::path::Path;

use ringfield_comm::{Comm, Error, Layout, Result};
use ringfield_formats::{Format, Metadata, PendingFile, Remark, write_bodies};
use ringfield_nbody::models;
use ringfield_nbody::units::UnitSystem;
use strum::{EnumString, VariantNames};

use super::setup;
use super::unit_choice::UnitChoice;
use crate::Observer;
use crate::folder::is_same_file;

const LAYOUT: Layout = Layout::Blocks { unit: 1 };

/// A set of initial conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Model {
    /// A star cluster in equilibrium, in N-body units.
    Plummer,
    /// The textbook's row of bodies, in SI.
    Line,
}

/// Writes `count` bodies of `model`. Collective.
pub fn init(
    world: &Comm,
    model: Model,
    count: usize,
    seed: u64,
    output: &Path,
    format: Format,
) -> Result<()> {
    check_output(world, output, None)?;
    let (system, units) = match model {
        Model::Plummer => (models::plummer(world, LAYOUT, count, seed)?, None),
        Model::Line => (models::line(world, LAYOUT, count)?, UnitSystem::Si.units()),
    };
    write_bodies(&system, Metadata { units, ..Metadata::default() }, output, format)
}

/// Writes the bodies of `input` in another format, and returns their number. `units` labels bodies
/// that have none, and changes no number. Collective.
pub fn convert(
    world: &Comm,
    input: &Path,
    units: Option<UnitSystem>,
    output: &Path,
    format: Format,
    observer: &mut dyn Observer,
) -> Result<usize> {
    check_output(world, output, Some(input))?;
    let read = setup::read(world, input, LAYOUT, observer)?;
    let UnitChoice(metadata) =
        UnitChoice::settle(&read, units, None).map_err(|e| e.at(input.display()))?;
    let (system, is_table) = (read.system, format != Format::Hdf5);
    let has_types =
        world.first_rank_where(system.bodies.kinds.iter().any(|&kind| kind != 1)).is_some();
    let losses = [
        (is_table && metadata.softening.is_some(), "the softening"),
        (is_table && system.time != 0.0, "the time"),
        (is_table && has_types, "the particle types"),
        (is_table && metadata.gravitational_constant.is_some_and(|g| g != 1.0), "G"),
        (matches!(format, Format::Columns(_)) && metadata.units.is_some(), "the units"),
    ];
    let lost: Vec<_> =
        losses.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)).collect();
    write_bodies(&system, metadata, output, format)?;
    if !lost.is_empty() {
        observer.remark(Remark::Warning(format!(
            "{} cannot hold {}",
            output.display(),
            lost.join(" or ")
        )));
    }
    Ok(system.total())
}

/// Refuses, before any work is done, an output that cannot be written or that is the input.
pub(super) fn check_output(world: &Comm, output: &Path, input: Option<&Path>) -> Result<()> {
    let checked = world.on_root(|| match input {
        Some(input) if is_same_file(input, output) => {
            Err(Error::input("the output would replace the input: choose another name")
                .at(output.display()))
        }
        _ => PendingFile::new(output),
    });
    checked.map(drop)
}
