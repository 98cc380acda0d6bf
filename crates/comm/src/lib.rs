#![doc = include_str!("../README.md")]

pub mod algorithms;
#[allow(unsafe_code)]
mod channel;
mod collective;
mod comm;
mod cost;
mod error;
mod exact_sum;
mod grid;
#[allow(unsafe_code)]
mod mpi;
mod number;
mod partition;
mod plan;
#[allow(unsafe_code)]
mod point_to_point;
mod race;
mod session;
pub mod testing;
mod traffic;
#[allow(unsafe_code)]
mod transport;

pub use channel::in_process;
pub use comm::Comm;
pub use cost::{Cost, Link};
pub use error::{Error, ErrorKind, Result};
pub use exact_sum::ExactSum;
pub use grid::Grid;
pub use number::{Number, Operation};
pub use partition::{Layout, Partition};
pub use plan::Plan;
pub use point_to_point::{MAX_TAG, Request, Tag};
pub use race::FastestAllGather;
pub use session::{Session, StartError};
pub use traffic::Traffic;
