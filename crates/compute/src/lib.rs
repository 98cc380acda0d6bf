//! One node's hardware: vector lanes, the choice of instruction set, cores and threads.

mod instruction_set;
mod lanes;
pub mod process;
mod simd;
mod team;
mod wide;

pub use instruction_set::InstructionSet;
pub use lanes::{Doubles, Lanes, Singles, prefetch};
pub use simd::{Routine, Simd};
pub use team::{Team, even_part};
pub use wide::{CacheLine, Eight, Wide};
