//! An algorithm as data, and the one loop that carries any of them out.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::transport::COLLECTIVE_TAG;
use crate::{Comm, Cost, Number, Operation};

const PIECE_BYTES: usize = 1 << 19;

/// Who sends which part of a buffer to whom, round by round. It needs no communicator.
pub trait Schedule {
    /// The number of ranks that take part.
    fn ranks(&self) -> usize;

    /// The number of rounds.
    fn rounds(&self) -> usize;

    /// What `rank` does in `round`. The other end of each transfer is in the same round.
    fn step(&self, rank: usize, round: usize) -> Step;

    /// The algorithm's formula, for items of `item_bytes`. It takes all chunks to be equal.
    fn cost(&self, item_bytes: usize) -> Cost;
}

/// One rank's part in a round. It sends and receives at once, and never the same items.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// What it sends.
    pub send: Option<Transfer>,
    /// What it receives.
    pub receive: Option<Transfer>,
    /// Whether what arrives is combined with the rank's own items. Otherwise it replaces them.
    /// Both ends of a transfer must agree on this.
    pub combines: bool,
}

/// One end of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The rank at the other end.
    pub peer: usize,
    /// The number of the chunk or segment.
    pub chunk: usize,
    /// Its place in the buffer.
    pub items: Range<usize>,
}

/// A way to combine items: an [`Operation`], or a closure that is associative and commutative.
pub trait Operator<T> {
    /// Combines each of `terms` into the total at its place.
    fn combine(&self, totals: &mut [T], terms: &[T]);
}

impl<T: Copy, F: Fn(T, T) -> T> Operator<T> for F {
    fn combine(&self, totals: &mut [T], terms: &[T]) {
        totals.iter_mut().zip(terms).for_each(|(total, &term)| *total = self(*total, term));
    }
}

impl<N: Number> Operator<N> for Operation {
    fn combine(&self, totals: &mut [N], terms: &[N]) {
        // With the operation fixed in each arm, the loops become vector code.
        match self {
            Operation::Sum => N::plus.combine(totals, terms),
            Operation::Min => N::least.combine(totals, terms),
            Operation::Max => N::greatest.combine(totals, terms),
        }
    }
}

/// Carries `schedule` out on `data`. After each round, `observe` sees this rank's step and its
/// data. Collective.
pub fn run<T: Pod>(
    comm: &Comm,
    schedule: &(impl Schedule + ?Sized),
    data: &mut [T],
    operator: impl Operator<T>,
    mut observe: impl FnMut(&Step, &[T]),
) {
    assert_eq!(schedule.ranks(), comm.size(), "the schedule is for another number of ranks");
    let mut terms = Vec::new();
    for round in 0..schedule.rounds() {
        let step = schedule.step(comm.rank(), round);
        let ends = [&step.send, &step.receive];
        let [to, from] = ends.map(|end| end.as_ref().map(|transfer| transfer.peer));
        let places = ends.map(|end| end.as_ref().map_or(0..0, |transfer| transfer.items.clone()));
        let [outgoing, own] = data.get_disjoint_mut(places).expect("a step's items are apart");
        if step.combines {
            exchange_and_combine(comm, (outgoing, to), (own, from), &mut terms, &operator);
        } else {
            exchange(comm, (outgoing, to), (own, from));
        }
        if to.is_some() {
            comm.meter.count(size_of_val(outgoing));
        }
        observe(&step, data);
    }
}

/// Runs a schedule that only copies.
pub(super) fn run_copies<T: Pod>(comm: &Comm, schedule: &impl Schedule, data: &mut [T]) {
    run(comm, schedule, data, |_, arrived| arrived, |_, _| {});
}

/// Goes a piece at a time, so that the terms are still in the cache when they are combined.
fn exchange_and_combine<T: Pod>(
    comm: &Comm,
    (outgoing, to): (&[T], Option<usize>),
    (own, from): (&mut [T], Option<usize>),
    terms: &mut Vec<T>,
    operator: &impl Operator<T>,
) {
    let length = (PIECE_BYTES / size_of::<T>().max(1)).max(1);
    terms.resize(own.len().min(length).max(terms.len()), T::zeroed());
    let pieces = outgoing.len().max(own.len()).div_ceil(length).max(1);
    let (mut outgoing, mut own) = (outgoing.chunks(length), own.chunks_mut(length));
    for piece in 0..pieces {
        let (outgoing, own) = (outgoing.next(), own.next());
        let to = to.filter(|_| piece == 0 || outgoing.is_some());
        let from = from.filter(|_| piece == 0 || own.is_some());
        let (outgoing, own) = (outgoing.unwrap_or_default(), own.unwrap_or_default());
        exchange(comm, (outgoing, to), (&mut terms[..own.len()], from));
        operator.combine(own, &terms[..own.len()]);
    }
}

fn exchange<T: Pod>(
    comm: &Comm,
    (outgoing, to): (&[T], Option<usize>),
    (incoming, from): (&mut [T], Option<usize>),
) {
    let (outgoing, incoming) = (cast_slice(outgoing), cast_slice_mut(incoming));
    comm.collective(None, |transport| match (to, from) {
        (Some(to), Some(from)) => {
            transport.send_receive(outgoing, to, incoming, from, COLLECTIVE_TAG)
        }
        (Some(to), None) => transport.send(outgoing, to, COLLECTIVE_TAG),
        (None, Some(from)) => transport.receive(incoming, from, COLLECTIVE_TAG),
        (None, None) => {}
    });
}
