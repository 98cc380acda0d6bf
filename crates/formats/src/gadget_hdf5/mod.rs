//! Gadget's HDF5 layout: a `Header` group, and a group of datasets for each particle type.
//!
//! Nothing else in the project knows the HDF5 library.

mod header;
mod reader;
mod writer;

pub(crate) use reader::Reader;
pub(crate) use writer::create;

/// How every HDF5 file starts.
pub(crate) const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

const COORDINATES: &str = "Coordinates";
const VELOCITIES: &str = "Velocities";
const MASSES: &str = "Masses";
const IDS: &str = "ParticleIDs";

fn group_name(kind: usize) -> String {
    format!("PartType{kind}")
}
