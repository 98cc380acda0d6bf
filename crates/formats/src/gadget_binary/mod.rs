//! Gadget-2's binary snapshots. Each block has its length in bytes, as a `u32`, at both ends. A
//! header comes first, then positions, velocities, ids and masses, each sorted by type. Format 2
//! puts a short block with a label before each.

mod reader;
mod writer;

pub(crate) use reader::{open, recognises};
pub(crate) use writer::{MAX_BODIES, create};

const HEADER_BYTES: usize = 256;
const MARKER_BYTES: u64 = 4;

/// Offsets in the header.
mod at {
    pub const COUNTS: usize = 0;
    pub const MASSES: usize = 24;
    pub const TIME: usize = 72;
    pub const REDSHIFT: usize = 80;
    pub const TOTALS: usize = 96;
    pub const FILES: usize = 124;
    /// The box size, Ω₀, ΩΛ and h.
    pub const COSMOLOGY: usize = 128;
}
