//! The messages of a collective algorithm, and whose data each one leaves behind.
//!
//! Each item is a word with a bit for each rank whose data is in it.

use std::ops::BitOr;

use ringfield_comm::algorithms::{
    PipelinedBroadcast, RingAllGather, RingAllReduce, Schedule, Step, TreeBroadcast, TreeReduce,
    run,
};
use ringfield_comm::{Cost, Error, Layout, Partition, Result, in_process};

use super::{Algorithm, MAX_RANKS, check_range};

const ITEM: usize = size_of::<u64>();
const MAX_BYTES: usize = 1 << 24;
const MAX_SEGMENTS: usize = 256;

/// One algorithm's run.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// The algorithm.
    pub name: String,
    /// Its cost, for m bytes on p ranks.
    pub formula: &'static str,
    /// The formula's value here.
    pub cost: Cost,
    /// What happened.
    pub rounds: Vec<Round>,
}

/// Messages that travel at the same time.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// By sender.
    pub messages: Vec<Message>,
    /// That of the longest.
    pub cost: Cost,
}

/// One message, as its receiver saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The sender.
    pub from: usize,
    /// The receiver.
    pub to: usize,
    /// The number of the chunk or segment.
    pub chunk: usize,
    /// Its size.
    pub bytes: usize,
    /// Whether the receiver combined it with its own. Otherwise it copied it.
    pub is_combined: bool,
    /// The ranks whose data the receiver then had in that chunk.
    pub holds: Vec<usize>,
}

/// Runs `algorithm` on `bytes`, which a pipeline cuts into `segments`. The ring pass has no schedule
/// of this kind, and gives nothing: see [`trace_ring_pass`](super::trace_ring_pass).
pub fn trace_schedule(
    algorithm: Algorithm,
    ranks: usize,
    bytes: usize,
    root: usize,
    segments: usize,
) -> Result<Vec<Trace>> {
    check_range("ranks", ranks, MAX_RANKS)?;
    check_range("bytes", bytes, MAX_BYTES)?;
    check_range("segments", segments, MAX_SEGMENTS)?;
    if root >= ranks {
        return Err(Error::input(format!("--root must be from 0 to {}, not {root}", ranks - 1)));
    } else if !bytes.is_multiple_of(ITEM) {
        return Err(Error::input(format!(
            "--bytes must be whole numbers of {ITEM} bytes, not {bytes}"
        )));
    }
    let length = bytes / ITEM;
    let parts = Partition::new(Layout::Blocks { unit: 1 }, length, ranks);
    let counts: Vec<_> = (0..ranks).map(|rank| parts.count(rank)).collect();
    let trace = |name: &str, formula, schedule: &(dyn Schedule + Sync)| Trace {
        name: name.into(),
        formula,
        cost: schedule.cost(ITEM),
        rounds: record(schedule, length),
    };
    const TREE: &str = "⌈log₂ p⌉ (L + m/B)";
    Ok(match algorithm {
        Algorithm::RingPass => Vec::new(),
        Algorithm::Allreduce => vec![trace(
            "Ring all-reduce",
            "2 (p − 1) (L + m/pB)",
            &RingAllReduce::new(ranks, length),
        )],
        Algorithm::Allgather => {
            vec![trace("Ring all-gather", "(p − 1) (L + m/pB)", &RingAllGather::new(&counts))]
        }
        Algorithm::Reduce => {
            vec![trace("Tree reduce", TREE, &TreeReduce::new(ranks, length, root))]
        }
        Algorithm::Broadcast => {
            let pipeline = PipelinedBroadcast::new(ranks, length, root, length.div_ceil(segments));
            vec![
                trace("Tree broadcast", TREE, &TreeBroadcast::new(ranks, length, root)),
                trace(
                    &format!("Pipelined broadcast, with k = {}", pipeline.segments()),
                    "(p + k − 2) (L + m/kB)",
                    &pipeline,
                ),
            ]
        }
    })
}

fn record(schedule: &(dyn Schedule + Sync), length: usize) -> Vec<Round> {
    let ranks = schedule.ranks();
    let arrivals = in_process(ranks, |world| {
        let (to, mut arrivals) = (world.rank(), Vec::new());
        let observe = |step: &Step, data: &[u64]| {
            arrivals.push(step.receive.as_ref().map(|arrival| {
                let chunk = &data[arrival.items.clone()];
                let bits = chunk.iter().fold(0, BitOr::bitor);
                Message {
                    from: arrival.peer,
                    to,
                    chunk: arrival.chunk,
                    bytes: size_of_val(chunk),
                    is_combined: step.combines,
                    holds: (0..ranks).filter(|rank| bits >> rank & 1 == 1).collect(),
                }
            }));
        };
        run(world, schedule, &mut vec![1_u64 << to; length], u64::bitor, observe);
        arrivals
    });
    let round = |round: usize| {
        let mut messages: Vec<_> = arrivals.iter().filter_map(|rank| rank[round].clone()).collect();
        messages.sort_by_key(|message| message.from);
        let longest = messages.iter().map(|message| message.bytes).max().unwrap_or(0);
        Round { messages, cost: Cost::message(longest as f64) }
    };
    (0..schedule.rounds()).map(round).collect()
}
