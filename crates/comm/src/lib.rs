//! Safe, typed message passing over any MPI.
//!
//! The crate builds with no MPI installed. [`Session::start`] loads the library of the launcher
//! that started the process, and without a launcher gives a world of one rank.
//!
//! ```
//! use ringfield_comm::{Operation, Session};
//!
//! let session = Session::start()?;
//! let world = session.world();
//! let mut count = [1_u64];
//! world.all_reduce(&mut count, Operation::Sum);
//! assert_eq!(count[0], world.size() as u64);
//! # Ok::<(), ringfield_comm::StartError>(())
//! ```
//!
//! Every rank of a communicator must call its collective operations, in the same order.

#[allow(unsafe_code)]
mod channel;
mod collective;
mod comm;
mod error;
mod exact_sum;
#[allow(unsafe_code)]
mod mpi;
mod number;
mod partition;
#[allow(unsafe_code)]
mod point_to_point;
mod session;
pub mod testing;
mod traffic;
#[allow(unsafe_code)]
mod transport;

pub use channel::in_process;
pub use comm::Comm;
pub use error::{Error, ErrorKind, Result};
pub use exact_sum::ExactSum;
pub use number::{Number, Operation};
pub use partition::{Layout, Partition};
pub use point_to_point::{MAX_TAG, Request, Tag};
pub use session::{Session, StartError};
pub use traffic::Traffic;
