//! Files of bodies, Maxwell models and their results.
//!
//! Only rank 0 touches a file. Bodies pass through it a few thousand at a time, so no rank ever
//! holds them all. Every function that takes a communicator or a system is collective.

mod binary;
pub mod checkpoint;
mod chunk;
mod columns;
pub mod em;
mod format;
mod gadget_binary;
mod gadget_hdf5;
mod horizons;
mod ids;
mod lines;
mod message;
mod metadata;
mod orbits;
pub mod oth;
mod pending_file;
mod read;
mod small_file;
mod snapshot;
mod source;
mod table;
mod tipsy;
mod vtk;
mod write;

pub use columns::{Column, Columns};
pub use format::Format;
pub use message::{decode, encode, share};
pub use metadata::{Cosmology, Metadata, clean_name};
pub use orbits::{elements as elements_in, from_states as elements_of, into_states as states_of};
pub use pending_file::{PendingFile, sync, write_error};
pub use read::{Input, Remark, check as check_body, locate, read, read_error, read_together};
pub use small_file::{read_limited, suggest};
pub use source::input_name;
pub use table::push_number;
pub use vtk::write_collection;
pub use write::{field_format, write_bodies, write_field};

/// A result whose error does not name its file yet.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const _: () = assert!(cfg!(target_endian = "little"), "files are written straight from memory");

/// How many bodies pass through rank 0 at a time.
const CHUNK: usize = 8192;
