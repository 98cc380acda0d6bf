//! One node's hardware: vector lanes, the choice of instruction set, cores and threads.

mod lanes;
pub mod process;
mod simd;
mod team;

pub use lanes::{CacheLine, Doubles, Lanes, Singles, prefetch};
pub use simd::{InstructionSet, Routine, Simd};
pub use team::{Team, even_part};
