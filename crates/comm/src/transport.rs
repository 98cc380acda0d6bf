//! What a communicator needs from the layer below it: messages of bytes.

use crate::number::{NumberKind, Operation};
use crate::{MAX_TAG, Tag};

/// The tag of the messages inside collectives, which callers cannot use.
pub(crate) const COLLECTIVE_TAG: Tag = MAX_TAG + 1;

/// A transport's name for a transfer that has started.
pub(crate) type Ticket = usize;

/// How a message is handed to the library. Both ends must use the same mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Whole,
    /// See [`Comm::eager`](crate::Comm::eager).
    Eager,
}

/// Moves bytes between ranks. The collectives have plain defaults, which MPI replaces.
pub(crate) trait Transport: Send + Sync {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;

    /// # Safety
    /// `data` must stay alive and unchanged until the ticket is finished.
    unsafe fn start_send(&self, data: *const [u8], to: usize, tag: Tag, mode: Mode) -> Ticket;

    /// # Safety
    /// `data` must stay alive and untouched until the ticket is finished.
    unsafe fn start_receive(&self, data: *mut [u8], from: usize, tag: Tag, mode: Mode) -> Ticket;

    /// Whether the transfer is finished, which spends the ticket.
    fn test(&self, ticket: Ticket) -> bool;

    /// Finishes the transfer and spends the ticket.
    fn wait(&self, ticket: Ticket);

    /// The transport among `members`, in that order. Every rank calls this with its own group.
    fn split(&self, members: &[usize]) -> Box<dyn Transport>;

    /// The transport among the ranks that share this one's memory.
    fn split_by_node(&self) -> Box<dyn Transport> {
        self.split(&(0..self.size()).collect::<Vec<_>>())
    }

    /// Tells the transport whether ranks outnumber cores, so that waiting must not hold on to one.
    fn share_cores(&self, _shares: bool) {}

    fn send(&self, data: &[u8], to: usize, tag: Tag) {
        start_and_wait(self, Some((data, to)), None, tag);
    }

    fn receive(&self, data: &mut [u8], from: usize, tag: Tag) {
        start_and_wait(self, None, Some((data, from)), tag);
    }

    fn send_receive(&self, outgoing: &[u8], to: usize, incoming: &mut [u8], from: usize, tag: Tag) {
        start_and_wait(self, Some((outgoing, to)), Some((incoming, from)), tag);
    }

    fn send_receive_in_place(&self, data: &mut [u8], to: usize, from: usize, tag: Tag) {
        let outgoing = Box::<[u8]>::from(&*data);
        self.send_receive(&outgoing, to, data, from, tag);
    }

    fn broadcast(&self, data: &mut [u8], root: usize) {
        if self.rank() != root {
            return self.receive(data, root, COLLECTIVE_TAG);
        }
        for rank in (0..self.size()).filter(|&rank| rank != root) {
            self.send(data, rank, COLLECTIVE_TAG);
        }
    }

    /// Rank r's part of `data` is `counts[r]` bytes long, and follows those of the lower ranks.
    fn all_gather(&self, data: &mut [u8], counts: &[usize]) {
        all_gather_by_broadcasts(self, data, counts);
    }

    /// Leaves the result in the root's `data`, and the others' unchanged.
    fn reduce(&self, data: &mut [u8], kind: NumberKind, operation: Operation, root: usize) {
        if self.rank() != root {
            return self.send(data, root, COLLECTIVE_TAG);
        }
        let mut terms = vec![0; data.len()];
        for rank in (0..self.size()).filter(|&rank| rank != root) {
            self.receive(&mut terms, rank, COLLECTIVE_TAG);
            kind.combine(data, &terms, operation);
        }
    }

    fn all_reduce(&self, data: &mut [u8], kind: NumberKind, operation: Operation) {
        self.reduce(data, kind, operation, 0);
        self.broadcast(data, 0);
    }

    fn barrier(&self) {
        self.all_reduce(bytemuck::bytes_of_mut(&mut 0_u64), NumberKind::U64, Operation::Sum);
    }
}

/// A blocking transfer, made of non-blocking ones.
pub(crate) fn start_and_wait<T: Transport + ?Sized>(
    transport: &T,
    outgoing: Option<(&[u8], usize)>,
    incoming: Option<(&mut [u8], usize)>,
    tag: Tag,
) {
    // SAFETY: both buffers are borrowed until the waits end.
    let tickets = unsafe {
        [
            incoming.map(|(data, from)| transport.start_receive(data, from, tag, Mode::Whole)),
            outgoing.map(|(data, to)| transport.start_send(data, to, tag, Mode::Whole)),
        ]
    };
    tickets.into_iter().flatten().for_each(|ticket| transport.wait(ticket));
}

pub(crate) fn all_gather_by_broadcasts<T: Transport + ?Sized>(
    transport: &T,
    mut data: &mut [u8],
    counts: &[usize],
) {
    for (rank, &count) in counts.iter().enumerate() {
        let (part, rest) = data.split_at_mut(count);
        transport.broadcast(part, rank);
        data = rest;
    }
}
