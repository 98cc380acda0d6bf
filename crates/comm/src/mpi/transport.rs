//! An MPI communicator as a transport.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::constants::Handle;
use super::gate::{self, Entered};
use super::library::Binding;
use crate::Tag;
use crate::number::{NumberKind, Operation};
use crate::transport::{
    COLLECTIVE_TAG, Mode, Ticket, Transport, all_gather_by_broadcasts, start_and_wait,
};

/// MPI counts in C `int`s, so longer messages go in pieces of this many bytes.
const PIECE: usize = 1 << 30;
/// With its header, this is within the least eager limit of the common libraries, 4 KiB.
const EAGER_PIECE: usize = 3968;
/// Longer messages are worth a handshake.
const MAX_EAGER: usize = 8 * EAGER_PIECE;

pub(super) struct Communicator<H: Handle> {
    binding: Arc<Binding<H>>,
    handle: H,
    was_split: bool,
    rank: usize,
    size: usize,
    /// Whether waits give up the core. All members hold the same value, since MPI does not match a
    /// blocking collective with a non-blocking one.
    shares_cores: AtomicBool,
}

/// Calls a collective: the blocking one, or where cores are shared, the one that can be polled.
macro_rules! collective {
    ($self:ident, $blocking:ident, $started:ident, ($($argument:expr),*)) => {{
        let (_entered, functions) = (enter(), &$self.binding.functions);
        if $self.shares_cores.load(Relaxed) {
            let mut request = H::default();
            (functions.$started)($($argument,)* $self.handle, &mut request);
            $self.finish(&mut request);
        } else {
            (functions.$blocking)($($argument,)* $self.handle);
        }
    }};
}

#[inline]
fn enter() -> Entered {
    gate::enter().expect("a communicator was used after its session ended")
}

/// The pieces of a message of `length` bytes. An empty message has one.
fn pieces(length: usize, mode: Mode) -> impl Iterator<Item = Range<usize>> {
    let piece = if mode == Mode::Eager && length <= MAX_EAGER { EAGER_PIECE } else { PIECE };
    (0..length.max(1)).step_by(piece).map(move |start| start..length.min(start + piece))
}

impl<H: Handle> Communicator<H> {
    /// One that is somebody else's to free.
    pub(super) fn borrowed(binding: Arc<Binding<H>>, handle: H) -> Self {
        Self::new(binding, handle, false, false)
    }

    fn new(binding: Arc<Binding<H>>, handle: H, was_split: bool, shares_cores: bool) -> Self {
        let (_entered, mut rank, mut size) = (enter(), 0, 0);
        // SAFETY: the handle is a live communicator.
        unsafe {
            (binding.functions.comm_rank)(handle, &mut rank);
            (binding.functions.comm_size)(handle, &mut size);
        }
        let (rank, size) = (rank as usize, size as usize);
        Communicator { binding, handle, was_split, rank, size, shares_cores: shares_cores.into() }
    }

    fn child(&self, create: impl FnOnce(*mut H) -> c_int) -> Box<dyn Transport> {
        let (entered, mut handle) = (enter(), H::default());
        create(&mut handle);
        drop(entered);
        Box::new(Self::new(self.binding.clone(), handle, true, self.shares_cores.load(Relaxed)))
    }

    /// Starts a request for each piece. The ticket is the address of their list.
    fn start(
        &self,
        pieces: impl Iterator<Item = Range<usize>>,
        start_piece: impl Fn(Range<usize>, *mut H) -> c_int,
    ) -> Ticket {
        let _entered = enter();
        let request = |piece| {
            let mut request = H::default();
            start_piece(piece, &mut request);
            request
        };
        Box::into_raw(Box::new(pieces.map(request).collect::<Vec<H>>())) as Ticket
    }

    /// Calls `reduce` with each piece, its count, datatype and operation.
    fn reduce_pieces(
        &self,
        data: &mut [u8],
        kind: NumberKind,
        operation: Operation,
        reduce: impl Fn(&mut [u8], c_int, H, H),
    ) {
        // MPICH 4.0 compares unsigned integers as signed. So all libraries are given signed ones,
        // with the top bit flipped to keep their order.
        let flips = matches!(kind, NumberKind::U64) && operation != Operation::Sum;
        let flip = |piece: &mut [u8]| {
            if flips {
                bytemuck::cast_slice_mut(piece).iter_mut().for_each(|n: &mut u64| *n ^= 1 << 63);
            }
        };
        let constants = &self.binding.constants;
        let datatype = constants.datatype(if flips { NumberKind::I64 } else { kind });
        for piece in data.chunks_mut(PIECE) {
            let count = (piece.len() / kind.size()) as c_int;
            flip(piece);
            reduce(piece, count, datatype, constants.operation(operation));
            flip(piece);
        }
    }

    /// Whether a message of `length` bytes can go in one of the library's blocking calls.
    fn can_block(&self, length: usize) -> bool {
        length <= PIECE && !self.shares_cores.load(Relaxed)
    }

    /// Calls `receive` with a status. MPI lets a short message pass, and in a collective that would be a
    /// wrong result, from ranks that gave different lengths.
    #[inline]
    fn check_length(&self, expected: c_int, tag: Tag, receive: impl FnOnce(*mut c_void) -> c_int) {
        let Binding { functions, constants, .. } = &*self.binding;
        if tag != COLLECTIVE_TAG {
            receive(constants.status_ignore());
            return;
        }
        // No interface's status has more than 32 bytes.
        let (mut status, mut count) = ([0_u64; 8], 0);
        receive(status.as_mut_ptr().cast());
        // SAFETY: the library has just filled the status in.
        unsafe { (functions.get_count)(status.as_mut_ptr().cast(), constants.byte, &mut count) };
        assert!(count == expected, "a message of {count} bytes met a receive of {expected}");
    }

    fn is_finished(&self, request: &mut H) -> bool {
        let (mut flag, ignore) = (0, self.binding.constants.status_ignore());
        // SAFETY: the request is live, or the null request that MPI left in its place.
        unsafe { (self.binding.functions.test)(request, &mut flag, ignore) };
        flag != 0
    }

    fn finish(&self, request: &mut H) {
        if self.shares_cores.load(Relaxed) {
            while !self.is_finished(request) {
                std::thread::yield_now();
            }
        } else {
            // SAFETY: the request is live, or the null request that MPI left in its place.
            unsafe {
                (self.binding.functions.wait)(request, self.binding.constants.status_ignore())
            };
        }
    }
}

impl<H: Handle> Transport for Communicator<H> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    unsafe fn start_send(&self, data: *const [u8], to: usize, tag: Tag, mode: Mode) -> Ticket {
        let (send, byte) = (self.binding.functions.isend, self.binding.constants.byte);
        // SAFETY: each piece lies within `data`, which the caller keeps alive.
        self.start(pieces(data.len(), mode), |piece, request| unsafe {
            let (start, count) = (data.cast::<u8>().add(piece.start), piece.len() as c_int);
            send(start, count, byte, to as c_int, tag.into(), self.handle, request)
        })
    }

    unsafe fn start_receive(&self, data: *mut [u8], from: usize, tag: Tag, mode: Mode) -> Ticket {
        let (receive, byte) = (self.binding.functions.irecv, self.binding.constants.byte);
        // SAFETY: each piece lies within `data`, which the caller keeps alive.
        self.start(pieces(data.len(), mode), |piece, request| unsafe {
            let (start, count) = (data.cast::<u8>().add(piece.start), piece.len() as c_int);
            receive(start, count, byte, from as c_int, tag.into(), self.handle, request)
        })
    }

    fn test(&self, ticket: Ticket) -> bool {
        let (_entered, requests) = (enter(), ticket as *mut Vec<H>);
        // SAFETY: the ticket came from `start`, and callers never use one that is spent.
        unsafe {
            let finished = (*requests).iter_mut().all(|request| self.is_finished(request));
            if finished {
                drop(Box::from_raw(requests));
            }
            finished
        }
    }

    fn wait(&self, ticket: Ticket) {
        let _entered = enter();
        // SAFETY: the ticket came from `start`, and callers never use one that is spent.
        let mut requests = unsafe { Box::from_raw(ticket as *mut Vec<H>) };
        requests.iter_mut().for_each(|request| self.finish(request));
    }

    fn split(&self, members: &[usize]) -> Box<dyn Transport> {
        let colour = members[0] as c_int;
        let key = members.iter().take_while(|&&member| member != self.rank).count() as c_int;
        let split = self.binding.functions.comm_split;
        // SAFETY: the handle is a live communicator.
        self.child(|child| unsafe { split(self.handle, colour, key, child) })
    }

    fn split_by_node(&self) -> Box<dyn Transport> {
        let Binding { functions, constants, .. } = &*self.binding;
        let (shared, info) = (constants.comm_type_shared, constants.info_null);
        // SAFETY: the handle is a live communicator.
        self.child(|child| unsafe {
            (functions.comm_split_type)(self.handle, shared, 0, info, child)
        })
    }

    fn share_cores(&self, shares: bool) {
        self.shares_cores.store(shares, Relaxed);
    }

    fn send(&self, data: &[u8], to: usize, tag: Tag) {
        if !self.can_block(data.len()) {
            return start_and_wait(self, Some((data, to)), None, tag);
        }
        let Binding { functions, constants, .. } = &*self.binding;
        let (_entered, start, count) = (enter(), data.as_ptr(), data.len() as c_int);
        // SAFETY: the call returns when it is done with `data`.
        unsafe {
            (functions.send)(start, count, constants.byte, to as c_int, tag.into(), self.handle)
        };
    }

    fn receive(&self, data: &mut [u8], from: usize, tag: Tag) {
        if !self.can_block(data.len()) {
            return start_and_wait(self, None, Some((data, from)), tag);
        }
        let Binding { functions, constants, .. } = &*self.binding;
        let (_entered, start, count) = (enter(), data.as_mut_ptr(), data.len() as c_int);
        let from = from as c_int;
        // SAFETY: the call returns when it is done with `data`.
        self.check_length(count, tag, |status| unsafe {
            (functions.recv)(start, count, constants.byte, from, tag.into(), self.handle, status)
        });
    }

    fn send_receive(&self, outgoing: &[u8], to: usize, incoming: &mut [u8], from: usize, tag: Tag) {
        if !self.can_block(outgoing.len().max(incoming.len())) {
            return start_and_wait(self, Some((outgoing, to)), Some((incoming, from)), tag);
        }
        let Binding { functions, constants, .. } = &*self.binding;
        let (_entered, byte, label) = (enter(), constants.byte, c_int::from(tag));
        let [sent, expected, to, from] =
            [outgoing.len(), incoming.len(), to, from].map(|n| n as c_int);
        let (outgoing, incoming, call) =
            (outgoing.as_ptr(), incoming.as_mut_ptr(), functions.sendrecv);
        // SAFETY: the call returns when it is done with both buffers.
        self.check_length(expected, tag, |status| unsafe {
            call(
                outgoing,
                sent,
                byte,
                to,
                label,
                incoming,
                expected,
                byte,
                from,
                label,
                self.handle,
                status,
            )
        });
    }

    fn send_receive_in_place(&self, data: &mut [u8], to: usize, from: usize, tag: Tag) {
        if !self.can_block(data.len()) {
            let outgoing = Box::<[u8]>::from(&*data);
            return self.send_receive(&outgoing, to, data, from, tag);
        }
        let Binding { functions, constants, .. } = &*self.binding;
        let (_entered, replace) = (enter(), functions.sendrecv_replace);
        let (start, count, tag) = (data.as_mut_ptr(), data.len() as c_int, c_int::from(tag));
        let (to, from, ignore) = (to as c_int, from as c_int, constants.status_ignore());
        // SAFETY: the call returns when it is done with `data`.
        unsafe { replace(start, count, constants.byte, to, tag, from, tag, self.handle, ignore) };
    }

    fn broadcast(&self, data: &mut [u8], root: usize) {
        let byte = self.binding.constants.byte;
        for piece in data.chunks_mut(PIECE) {
            let (start, count) = (piece.as_mut_ptr(), piece.len() as c_int);
            // SAFETY: the call returns when it is done with `piece`.
            unsafe { collective!(self, bcast, ibcast, (start, count, byte, root as c_int)) };
        }
    }

    fn all_gather(&self, data: &mut [u8], counts: &[usize]) {
        if data.len() > PIECE || data.is_empty() {
            return all_gather_by_broadcasts(self, data, counts);
        }
        let counts: Vec<c_int> = counts.iter().map(|&count| count as c_int).collect();
        let ends = counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)));
        let offsets: Vec<c_int> = ends.collect();
        let (own, byte) = (self.binding.constants.in_place(), self.binding.constants.byte);
        let (all, counts, offsets) = (data.as_mut_ptr(), counts.as_ptr(), offsets.as_ptr());
        // SAFETY: there is a count for each rank, and together they are as long as `data`.
        unsafe {
            collective!(self, allgatherv, iallgatherv, (own, 0, byte, all, counts, offsets, byte));
        }
    }

    fn reduce(&self, data: &mut [u8], kind: NumberKind, operation: Operation, root: usize) {
        self.reduce_pieces(data, kind, operation, |piece, count, datatype, op| {
            // MPICH 4.0 crashes on `MPI_IN_PLACE` at any root but 0, so the root's terms are copied.
            let copy = (self.rank == root).then(|| piece.to_vec());
            let (terms, totals) = match &copy {
                Some(copy) => (copy.as_ptr(), piece.as_mut_ptr()),
                None => (piece.as_ptr(), std::ptr::null_mut()),
            };
            let root = root as c_int;
            // SAFETY: both buffers hold `count` numbers, and MPI writes only the root's.
            unsafe {
                collective!(self, reduce, ireduce, (terms, totals, count, datatype, op, root))
            };
        });
    }

    fn all_reduce(&self, data: &mut [u8], kind: NumberKind, operation: Operation) {
        let own = self.binding.constants.in_place();
        // SAFETY: `piece` holds `count` numbers.
        self.reduce_pieces(data, kind, operation, |piece, count, datatype, op| unsafe {
            collective!(
                self,
                allreduce,
                iallreduce,
                (own, piece.as_mut_ptr(), count, datatype, op)
            );
        });
    }

    fn barrier(&self) {
        // SAFETY: the handle is a live communicator.
        unsafe { collective!(self, barrier, ibarrier, ()) };
    }
}

impl<H: Handle> Drop for Communicator<H> {
    fn drop(&mut self) {
        if let Some(_entered) = gate::enter().filter(|_| self.was_split) {
            // Whoever started MPI may have ended it.
            let mut has_ended = 0;
            // SAFETY: the communicator is ours, and each of its requests holds it alive.
            unsafe {
                (self.binding.functions.finalized)(&mut has_ended);
                if has_ended == 0 {
                    (self.binding.functions.comm_free)(&mut self.handle);
                }
            }
        }
    }
}
