//! Gadget's HDF5 layout: a `Header` group, and a group of datasets for each particle type.
//!
//! Nothing else in the project knows the HDF5 library.

mod header;
mod reader;
mod writer;

pub(crate) use reader::open;
pub(crate) use writer::create;

const COORDINATES: &str = "Coordinates";
const VELOCITIES: &str = "Velocities";
const MASSES: &str = "Masses";
const IDS: &str = "ParticleIDs";
/// Other codes' `Softening` is of a spline, and is not read.
const SIZES: [&str; 2] = ["PlummerSoftenings", "Radii"];
const NAMES: &str = "Names";

pub(crate) fn recognises(start: &[u8]) -> bool {
    start.starts_with(b"\x89HDF\r\n\x1a\n")
}

fn group_name(kind: usize) -> String {
    format!("PartType{kind}")
}
