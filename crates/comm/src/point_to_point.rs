//! Messages from one rank to another.
//!
//! Messages between two ranks with the same tag arrive in the order sent. A receive must be as
//! long as its message, and a send may wait until its receive has started.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::Comm;
use crate::transport::Ticket;

/// A label that matches a send with its receive.
pub type Tag = u16;

/// The greatest tag. Every MPI allows one more, which the collectives use.
pub const MAX_TAG: Tag = 32_766;

impl Comm {
    /// Sends `data`, and returns when it may be changed.
    pub fn send<T: Pod>(&self, data: &[T], to: usize, tag: Tag) {
        self.check(to, tag);
        self.meter.time(|| self.transport.send(cast_slice(data), to, tag));
        self.meter.count(size_of_val(data));
    }

    /// Fills `data` with a message.
    pub fn receive<T: Pod>(&self, data: &mut [T], from: usize, tag: Tag) {
        self.check(from, tag);
        self.meter.time(|| self.transport.receive(cast_slice_mut(data), from, tag));
    }

    /// Sends and receives at once, so that a ring of these calls cannot lock up.
    pub fn send_receive<T: Pod>(
        &self,
        outgoing: &[T],
        to: usize,
        incoming: &mut [T],
        from: usize,
        tag: Tag,
    ) {
        self.check(to.max(from), tag);
        self.meter.count(size_of_val(outgoing));
        let (outgoing, incoming) = (cast_slice(outgoing), cast_slice_mut(incoming));
        self.meter.time(|| self.transport.send_receive(outgoing, to, incoming, from, tag));
    }

    /// Sends `data` and replaces it with a message of the same length.
    pub fn send_receive_in_place<T: Pod>(&self, data: &mut [T], to: usize, from: usize, tag: Tag) {
        self.check(to.max(from), tag);
        self.meter.count(size_of_val(data));
        let data = cast_slice_mut(data);
        self.meter.time(|| self.transport.send_receive_in_place(data, to, from, tag));
    }

    /// Starts to send `data`. [`Request::wait`] gives the buffer back.
    pub fn start_send<T: Pod>(&self, data: Vec<T>, to: usize, tag: Tag) -> Request<T> {
        self.check(to, tag);
        self.meter.count(size_of_val(data.as_slice()));
        // SAFETY: the request owns the heap buffer, and neither frees nor lends it before the end.
        let ticket = unsafe { self.transport.start_send(cast_slice(&data), to, tag, self.mode) };
        Request { comm: self.clone(), ticket: Some(ticket), data }
    }

    /// Starts to fill `data` with a message. [`Request::wait`] gives the buffer back.
    pub fn start_receive<T: Pod>(&self, mut data: Vec<T>, from: usize, tag: Tag) -> Request<T> {
        self.check(from, tag);
        // SAFETY: the request owns the heap buffer, and neither frees nor lends it before the end.
        let ticket = unsafe {
            self.transport.start_receive(cast_slice_mut(&mut data), from, tag, self.mode)
        };
        Request { comm: self.clone(), ticket: Some(ticket), data }
    }

    #[inline]
    fn check(&self, peer: usize, tag: Tag) {
        assert!(peer < self.size(), "there is no rank {peer} among {}", self.size());
        assert!(tag <= MAX_TAG, "tag {tag} is above {MAX_TAG}");
    }
}

/// A send or receive that is under way. It owns its buffer, and waits when it is dropped.
#[must_use = "dropping a request waits for it"]
pub struct Request<T> {
    comm: Comm,
    ticket: Option<Ticket>,
    data: Vec<T>,
}

impl<T> Request<T> {
    /// Whether the transfer is finished. Most libraries move long messages only during such calls.
    pub fn test(&mut self) -> bool {
        let Comm { meter, transport, .. } = &self.comm;
        self.ticket.take_if(|ticket| meter.time(|| transport.test(*ticket)));
        self.ticket.is_none()
    }

    /// Finishes the transfer and returns its buffer.
    pub fn wait(mut self) -> Vec<T> {
        self.finish();
        std::mem::take(&mut self.data)
    }

    fn finish(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            self.comm.meter.time(|| self.comm.transport.wait(ticket));
        }
    }
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        if self.ticket.is_some() && std::thread::panicking() {
            // The other rank may never answer, and the buffer must outlive the transfer.
            std::mem::forget(std::mem::take(&mut self.data));
        } else {
            self.finish();
        }
    }
}
