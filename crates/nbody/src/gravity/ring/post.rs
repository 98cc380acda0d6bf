//! The ring's messages in flight, and the buffers that they reuse.

use std::collections::VecDeque;

use ringfield_comm::{Comm, Request, Tag};
use ringfield_compute::CacheLine;

use crate::gravity::parcel::{self, Parcel};

const PARCEL_TAG: Tag = 0;
/// Parcels beyond one for each stripe: one on its way in, and one on its way out.
pub(super) const SPARE_PARCELS: usize = 2;
/// The most that two stripes' parcels differ by: 32 bodies of at most 10 words.
const GROWTH_WORDS: usize = 320;

type Requests = VecDeque<Request<CacheLine>>;

#[derive(Default)]
pub(super) struct Post {
    spare_parcels: Vec<Parcel>,
    parcels_in: Requests,
    parcels_out: Requests,
    spare_totals: Vec<Parcel>,
    /// Each with its stripe.
    totals_in: VecDeque<(usize, Request<CacheLine>)>,
    /// Their owners may take them only after the last round, so nothing waits for them before it.
    totals_out: Requests,
    /// For each stripe, its parcel, if the journey ended on this rank.
    kept: Vec<Option<Parcel>>,
}

/// Totals come home to this many buffers, which are used in turn.
#[inline]
pub(super) fn totals_at_once(stripes: usize) -> usize {
    (stripes / 4).max(4).min(stripes)
}

/// Totals come home from several ranks and in any order, so each stripe has its own tag.
fn totals_tag(stripe: usize) -> Tag {
    PARCEL_TAG + 1 + stripe as Tag
}

#[inline]
fn sized(buffer: Option<Parcel>, words: usize) -> Parcel {
    let mut buffer = buffer.unwrap_or_default();
    // Growing a buffer later would leave a hole in the heap.
    if buffer.capacity() == 0 {
        parcel::resize(&mut buffer, words + GROWTH_WORDS);
    }
    parcel::resize(&mut buffer, words);
    buffer
}

impl Post {
    pub(super) fn new(stripes: usize) -> Post {
        let spare_parcels = vec![Parcel::new(); stripes + SPARE_PARCELS];
        Post { spare_parcels, kept: vec![None; stripes], ..Post::default() }
    }

    /// A buffer of `words`, if need be the one that has been leaving the longest.
    #[inline]
    pub(super) fn spare(&mut self, words: usize) -> Parcel {
        let spare = self.spare_parcels.pop();
        sized(spare.or_else(|| self.parcels_out.pop_front().map(Request::wait)), words)
    }

    pub(super) fn expect_parcel(&mut self, comm: &Comm, from: usize, words: usize) {
        let buffer = self.spare(words);
        self.parcels_in.push_back(comm.start_receive(buffer, from, PARCEL_TAG));
    }

    pub(super) fn next_parcel(&mut self) -> Parcel {
        self.parcels_in.pop_front().expect("a parcel is expected a round ahead").wait()
    }

    pub(super) fn send_parcel(&mut self, comm: &Comm, parcel: Parcel, to: usize) {
        self.parcels_out.push_back(comm.start_send(parcel, to, PARCEL_TAG));
    }

    /// Stripes must be expected in the order in which they will be taken.
    pub(super) fn expect_totals(&mut self, comm: &Comm, stripe: usize, from: usize, words: usize) {
        let buffer = sized(self.spare_totals.pop(), words);
        self.totals_in.push_back((stripe, comm.start_receive(buffer, from, totals_tag(stripe))));
    }

    pub(super) fn send_totals(&mut self, comm: &Comm, totals: Parcel, to: usize, stripe: usize) {
        self.totals_out.push_back(comm.start_send(totals, to, totals_tag(stripe)));
    }

    #[inline]
    pub(super) fn keep_totals(&mut self, stripe: usize, parcel: Parcel) {
        self.kept[stripe] = Some(parcel);
    }

    /// Whether the totals of `stripe`, which are the next to be taken, are here.
    pub(super) fn has_totals(&mut self, stripe: usize) -> bool {
        self.kept[stripe].is_some()
            || self
                .totals_in
                .front_mut()
                .is_some_and(|(next, request)| *next == stripe && request.test())
    }

    /// Waits for a stripe's travelling sums and lends them to `add`.
    #[inline]
    pub(super) fn take_totals(&mut self, stripe: usize, add: impl FnOnce(&[CacheLine])) {
        let (totals, spares) = match self.kept[stripe].take() {
            Some(parcel) => (parcel, &mut self.spare_parcels),
            None => {
                let (_, request) = self.totals_in.pop_front().expect("totals are kept or expected");
                (request.wait(), &mut self.spare_totals)
            }
        };
        add(&totals);
        spares.push(totals);
    }

    /// Lets the library move messages, which it does only while it is being called.
    #[inline]
    pub(super) fn make_progress(&mut self) {
        for requests in [&mut self.parcels_in, &mut self.parcels_out, &mut self.totals_out] {
            requests.back_mut().map(Request::test);
        }
    }

    #[inline]
    pub(super) fn finish_sending(&mut self) {
        while let Some(request) =
            self.parcels_out.pop_front().or_else(|| self.totals_out.pop_front())
        {
            self.spare_parcels.push(request.wait());
        }
    }
}
