//! Files of bodies, Maxwell models and their results.
//!
//! Only rank 0 touches a file. Bodies pass through it a few thousand at a time, so no rank ever
//! holds them all. Every function that takes a communicator or a system is collective.

pub mod em;
mod gadget_hdf5;
mod ids;
mod metadata;
pub mod oth;
mod pending_file;
mod read;
mod small_file;
mod table;
mod write;

pub use metadata::Metadata;
pub use pending_file::{PendingFile, write_error};
pub use read::{Input, Remark, locate, read};
pub use small_file::{read_limited, suggest};
pub use table::push_number;
pub use write::{Format, write_bodies, write_field};

/// How many bodies pass through rank 0 at a time.
const CHUNK: usize = 8192;
