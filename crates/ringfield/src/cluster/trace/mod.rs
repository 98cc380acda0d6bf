//! Algorithms step by step, recorded from the real code on ranks that are threads.

mod collective;
mod ring_pass;

use ringfield_comm::{Error, Result};
use strum::{EnumString, VariantNames};

pub use self::collective::{Message, Round, Trace, trace_schedule};
pub use self::ring_pass::{Phase, trace_ring_pass};

/// Each is a bit in a word.
const MAX_RANKS: usize = 64;

/// What can be traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Algorithm {
    /// The textbook's gravity solver.
    RingPass,
    /// The ring all-reduce.
    #[strum(to_string = "allreduce", serialize = "all-reduce")]
    Allreduce,
    /// The ring all-gather.
    #[strum(to_string = "allgather", serialize = "all-gather")]
    Allgather,
    /// The tree broadcast, and the pipelined one.
    Broadcast,
    /// The tree reduce.
    Reduce,
}

fn check_range(option: &str, value: usize, most: usize) -> Result<()> {
    match (1..=most).contains(&value) {
        true => Ok(()),
        false => Err(Error::input(format!(
            "--{option} must be from 1 to {most} in a trace, not {value}"
        ))),
    }
}
