//! The formats that bodies are written in, and what each can hold.

use std::path::Path;

use ringfield_comm::{Error, Result};
use ringfield_nbody::units::UnitSystem;
use ringfield_nbody::{Body, System, TYPES};

use crate::{Metadata, gadget_binary, tipsy};

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Commas, under a header.
    Csv,
    /// Spaces, under a header that starts with `#`.
    Text,
    /// Spaces and no header, so that the number of columns tells their meaning: 5, 7 or 8.
    Columns(usize),
    /// Commas, with orbital elements about the heaviest body in place of positions and velocities.
    Elements,
    /// Gadget's HDF5 layout.
    Hdf5,
    /// Gadget-2's binary format 1.
    Gadget,
    /// Standard Tipsy.
    Tipsy,
    /// VTK's XML poly data.
    Vtk,
}

const EXTENSIONS: [(&str, Format); 11] = [
    ("csv", Format::Csv),
    ("txt", Format::Text),
    ("dat", Format::Text),
    ("hdf5", Format::Hdf5),
    ("h5", Format::Hdf5),
    ("gadget", Format::Gadget),
    ("gadget2", Format::Gadget),
    ("tipsy", Format::Tipsy),
    ("tbin", Format::Tipsy),
    ("std", Format::Tipsy),
    ("vtp", Format::Vtk),
];

impl Format {
    /// The format that `path`'s extension stands for. `columns` asks for a table without a header.
    pub fn of(path: &Path, columns: Option<usize>) -> Result<Format> {
        let extension = path.extension().unwrap_or_default();
        let known = EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
        let cause = match (known.map(|known| known.1), columns) {
            (Some(format), None) => return Ok(format),
            (None, None) => {
                "the name must end in .csv, .txt, .hdf5, .gadget, .tipsy or .vtp, to tell the format"
            }
            (None | Some(Format::Text), Some(count @ (5 | 7 | 8))) => {
                return Ok(Format::Columns(count));
            }
            (None | Some(Format::Text), _) => "a table without a header has 5, 7 or 8 columns",
            _ => "a table without a header should end in .txt or .dat",
        };
        Err(Error::input(cause).at(path.display()))
    }

    /// [`Format::Elements`], if `path` suits it.
    pub fn of_elements(path: &Path) -> Result<Format> {
        let format = Format::of(path, None).ok().filter(|format| *format == Format::Csv);
        format.map(|_| Format::Elements).ok_or_else(|| {
            Error::input("a table of orbital elements must end in .csv").at(path.display())
        })
    }

    /// Whether it is text.
    pub fn is_table(self) -> bool {
        matches!(self, Format::Csv | Format::Text | Format::Columns(_) | Format::Elements)
    }

    /// Whether it is one of Gadget's, which have their own way with cosmological snapshots.
    pub fn is_gadgets(self) -> bool {
        matches!(self, Format::Hdf5 | Format::Gadget)
    }

    fn is_single(self) -> bool {
        matches!(self, Format::Gadget | Format::Tipsy)
    }

    /// Refuses bodies that would be misread from a file of this format. Collective.
    pub(crate) fn admit(self, system: &System, metadata: &Metadata) -> Result<(), String> {
        let is_deep = |body: Body| body.position[2] != 0.0 || body.velocity[2] != 0.0;
        let factor = if self == Format::Tipsy { metadata.effective_constant() } else { 1.0 };
        let is_out_of_range = |Body { mass, position, velocity, .. }: Body| {
            (mass > 0.0 && !((factor * mass) as f32).is_normal())
                || position.iter().chain(&velocity).any(|&value| (value as f32).is_infinite())
        };
        let loses_cosmology = metadata.cosmology.is_some_and(|cosmology| match self {
            Format::Gadget => !cosmology.is_meant(cosmology.redshift()),
            _ => matches!(self, Format::Columns(_) | Format::Tipsy),
        });
        Err(if self == Format::Columns(5) && system.has_any(is_deep) {
            "5 columns would lose z and vz, which are not 0".into()
        } else if self == Format::Gadget && system.total() > gadget_binary::MAX_BODIES {
            format!("this format holds {} bodies at most. Use HDF5", gadget_binary::MAX_BODIES)
        } else if self.is_single() && system.has_any(is_out_of_range) {
            "some numbers are beyond the range of single precision. Use HDF5, or other units".into()
        } else if loses_cosmology {
            "this format could not show that the bodies are cosmological. Use HDF5 or CSV".into()
        } else {
            return Ok(());
        })
    }

    /// What a file of this format would not hold, or would change, as the ends of sentences that
    /// start with its name. Collective, and only rank 0's are complete.
    pub fn caveats(self, system: &System, metadata: &Metadata) -> Vec<String> {
        let is_bare = matches!(self, Format::Columns(_));
        let (counts, constant) = (system.count_types(), metadata.effective_constant());
        let holds_type = |kind| match self {
            Format::Columns(_) => kind == 1,
            Format::Tipsy => tipsy::holds_type(kind),
            _ => true,
        };
        let mut rows = system.indices();
        let is_renumbered = matches!(self, Format::Columns(5 | 7) | Format::Tipsy)
            && system.has_any(|body| Some(body.id as usize) != rows.next());
        let is_rounded = |Body { position, velocity, .. }: Body| {
            position.iter().chain(&velocity).any(|&value| f64::from(value as f32) != value)
        };
        let is_plain = !matches!(self, Format::Hdf5 | Format::Tipsy);
        let ([has_softenings, has_radii], holds_sizes) =
            (system.has_sizes(), self == Format::Hdf5 || (self.is_table() && !is_bare));
        let losses = [
            (is_plain && metadata.softening.is_some(), "the softening"),
            (self.is_table() && system.time != 0.0 && metadata.cosmology.is_none(), "the time"),
            ((0..TYPES).any(|kind| counts[kind] > 0 && !holds_type(kind)), "the particle types"),
            (is_plain && metadata.gravitational_constant.is_some_and(|g| g != 1.0), "G"),
            (!self.holds_units(metadata) && metadata.units.is_some(), "the units"),
            (has_softenings && !holds_sizes, "the bodies' own softenings"),
            (has_radii && !holds_sizes, "the radii"),
            (is_renumbered, "the ids"),
            ((is_bare || self.is_single()) && !metadata.names.is_empty(), "the names"),
            (self.is_single() && system.has_any(is_rounded), "more than 7 digits"),
        ];
        let lost: Vec<_> = losses.iter().filter(|loss| loss.0).map(|loss| loss.1).collect();
        let mut caveats = Vec::new();
        caveats.extend((!lost.is_empty()).then(|| format!("cannot hold {}", lost.join(" or "))));
        if self == Format::Tipsy && constant != 1.0 {
            caveats
                .push(format!("has its masses multiplied by {constant:e}, since Tipsy's G is 1"));
        }
        let gadgets = UnitSystem::Gadget.units();
        if self == Format::Gadget
            && metadata.units.zip(gadgets).is_some_and(|(a, b)| !a.matches(&b))
        {
            caveats.push("will be taken to be in Gadget's units: see --to-units gadget".into());
        }
        caveats
    }

    /// A table's header has no place for the h of cosmological units.
    pub(crate) fn holds_units(self, metadata: &Metadata) -> bool {
        match self {
            Format::Hdf5 => true,
            Format::Columns(_) | Format::Gadget | Format::Tipsy => false,
            _ => metadata.cosmology.is_none_or(|cosmology| cosmology.hubble == 0.0),
        }
    }
}
