//! The standard collective algorithms, on point-to-point messages.
//!
//! For m bytes on p ranks, with latency L and bandwidth B:
//!
//! | Function | Cost |
//! |---|---|
//! | [`tree_broadcast`], [`tree_reduce`] | ⌈log₂ p⌉ (L + m/B) |
//! | [`pipelined_broadcast`], in k segments | (p + k − 2) (L + m/kB) |
//! | [`ring_all_gather`] | (p − 1) (L + m/pB) |
//! | [`ring_all_reduce`] | 2 (p − 1) (L + m/pB) |
//!
//! Each is a [`Schedule`]: data that says what each rank sends and receives in each round. All are
//! collective, need equal lengths on all ranks, and never rely on a send being buffered.

mod pipeline;
mod ring;
mod schedule;
mod tree;

pub use pipeline::{PipelinedBroadcast, pipelined_broadcast};
pub use ring::{RingAllGather, RingAllReduce, ring_all_gather, ring_all_reduce};
pub use schedule::{Operator, Schedule, Step, Transfer, run};
pub use tree::{TreeBroadcast, TreeReduce, tree_broadcast, tree_reduce};
