//! Checkpoint files. A line of text gives the kind and the format's version. Frames follow: a
//! length as a `u64`, that many bytes, and the CRC-32 of the file so far without earlier CRCs.
//!
//! An error of the kind `Failure` from a reader means that the file is damaged.

mod bodies;
mod film;
mod frames;

pub use bodies::{read_system, write_system};
pub use film::{Actor, Film};
pub use frames::{FrameReader, FrameWriter, Kind};
