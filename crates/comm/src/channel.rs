//! Ranks as threads of one process: the world of one rank, and quick tests on many.
//!
//! A send is finished only when its receive has taken it. So code that passes here does not rely
//! on MPI buffering its messages.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

use crate::transport::{Mode, Ticket, Transport};
use crate::{Comm, Tag};

/// Runs `body` on `ranks` threads, each as one rank of a world, and returns their results in order.
///
/// ```
/// let next = ringfield_comm::in_process(3, |world| {
///     let (rank, mut token) = (world.rank(), [world.rank()]);
///     world.send_receive_in_place(&mut token, (rank + 2) % 3, (rank + 1) % 3, 0);
///     token[0]
/// });
/// assert_eq!(next, [1, 2, 0]);
/// ```
pub fn in_process<R: Send>(ranks: usize, body: impl Fn(&Comm) -> R + Sync) -> Vec<R> {
    let run = |channel: Channel| {
        let _alarm = PanicAlarm(channel.exchange.clone());
        body(&Comm::new(Box::new(channel), Arc::default()))
    };
    thread::scope(|scope| {
        let world = Channel::world(ranks).into_iter();
        let threads: Vec<_> = world.map(|channel| scope.spawn(|| run(channel))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

pub(crate) struct Channel {
    exchange: Arc<Exchange>,
    /// Which split of which split this is. With the ranks in the world, it keeps groups apart.
    lineage: Vec<usize>,
    splits: AtomicUsize,
    /// Each member's rank in the world.
    members: Vec<usize>,
    rank: usize,
}

struct Exchange {
    state: Mutex<State>,
    /// One for each rank of the world.
    wakers: Vec<Condvar>,
}

#[derive(Default)]
struct State {
    routes: HashMap<(Vec<usize>, [usize; 2], Tag), Route>,
    unfinished: HashSet<Ticket>,
    next_ticket: Ticket,
    a_rank_panicked: bool,
}

#[derive(Default)]
struct Route {
    sends: VecDeque<Posted>,
    receives: VecDeque<Posted>,
}

struct Posted {
    ticket: Ticket,
    data: *mut [u8],
}

// SAFETY: whoever posts a buffer leaves it to the exchange until its ticket is finished.
unsafe impl Send for Posted {}

impl Exchange {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends all transfers, and wakes the ranks that wait for one.
    fn abandon(&self, state: &mut State) {
        state.a_rank_panicked = true;
        state.routes.clear();
        self.wakers.iter().for_each(Condvar::notify_all);
    }
}

/// Turns one rank's panic into everyone's, where it would otherwise be a hang.
struct PanicAlarm(Arc<Exchange>);

impl Drop for PanicAlarm {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.abandon(&mut self.0.lock());
        }
    }
}

impl Channel {
    pub(crate) fn world(ranks: usize) -> Vec<Channel> {
        let wakers = (0..ranks).map(|_| Condvar::new()).collect();
        let exchange = Arc::new(Exchange { state: Mutex::default(), wakers });
        let channel = |rank| Channel {
            exchange: exchange.clone(),
            lineage: Vec::new(),
            splits: AtomicUsize::new(0),
            members: (0..ranks).collect(),
            rank,
        };
        (0..ranks).map(channel).collect()
    }

    /// Queues one end of a transfer, and carries the transfer out if the other end is there.
    fn post(
        &self,
        data: *mut [u8],
        ends: [usize; 2],
        tag: Tag,
        queue: fn(&mut Route) -> &mut VecDeque<Posted>,
    ) -> Ticket {
        let ends = ends.map(|rank| self.members[rank]);
        let state = &mut *self.exchange.lock();
        assert!(!state.a_rank_panicked, "another rank panicked");
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        state.unfinished.insert(ticket);
        let route = state.routes.entry((self.lineage.clone(), ends, tag)).or_default();
        queue(route).push_back(Posted { ticket, data });
        if let (Some(send), Some(receive)) = (route.sends.front(), route.receives.front()) {
            let (sent, expected) = (send.data.len(), receive.data.len());
            if sent != expected {
                self.exchange.abandon(state);
                panic!("a message of {sent} bytes met a receive of {expected}");
            }
            // SAFETY: both buffers are left to the exchange, and they are equally long.
            unsafe { receive.data.cast::<u8>().copy_from(send.data.cast(), sent) };
            for finished in [route.sends.pop_front(), route.receives.pop_front()].iter().flatten() {
                state.unfinished.remove(&finished.ticket);
            }
            ends.iter().for_each(|&rank| self.exchange.wakers[rank].notify_all());
        }
        ticket
    }
}

impl Transport for Channel {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.members.len()
    }

    unsafe fn start_send(&self, data: *const [u8], to: usize, tag: Tag, _: Mode) -> Ticket {
        self.post(data.cast_mut(), [self.rank, to], tag, |route| &mut route.sends)
    }

    unsafe fn start_receive(&self, data: *mut [u8], from: usize, tag: Tag, _: Mode) -> Ticket {
        self.post(data, [from, self.rank], tag, |route| &mut route.receives)
    }

    fn test(&self, ticket: Ticket) -> bool {
        !self.exchange.lock().unfinished.contains(&ticket)
    }

    fn wait(&self, ticket: Ticket) {
        let waker = &self.exchange.wakers[self.members[self.rank]];
        let mut state = self.exchange.lock();
        while state.unfinished.contains(&ticket) {
            assert!(!state.a_rank_panicked, "another rank panicked");
            state = waker.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn split(&self, members: &[usize]) -> Box<dyn Transport> {
        Box::new(Channel {
            exchange: self.exchange.clone(),
            lineage: [&self.lineage[..], &[self.splits.fetch_add(1, Relaxed)]].concat(),
            splits: AtomicUsize::new(0),
            members: members.iter().map(|&member| self.members[member]).collect(),
            rank: members.iter().take_while(|&&member| member != self.rank).count(),
        })
    }
}
