//! The ring's messages in flight, and the buffers that they reuse.

use std::collections::VecDeque;
use std::mem::{replace, take};

use ringfield_comm::{Comm, Request, Tag};
use ringfield_compute::CacheLine;

use crate::gravity::parcel::{self, Parcel};

const PARCEL_TAG: Tag = 0;
/// Parcels beyond one for each stripe: one on its way in, and one on its way out.
const SPARE_PARCELS: usize = 2;

pub(super) struct Post {
    spares: Vec<Parcel>,
    arriving: VecDeque<Request<CacheLine>>,
    leaving: VecDeque<Request<CacheLine>>,
    /// Each stripe's travelling sums.
    totals: Vec<Totals>,
}

enum Totals {
    /// Not expected yet. The buffer is the one that last received them.
    Idle(Parcel),
    Arriving(Request<CacheLine>),
    /// In a parcel whose journey ended on this rank.
    Kept(Parcel),
}

/// Totals come home from several ranks and in any order, so each stripe has its own tag.
fn totals_tag(stripe: usize) -> Tag {
    PARCEL_TAG + 1 + stripe as Tag
}

impl Post {
    pub(super) fn new(stripes: usize) -> Post {
        Post {
            spares: vec![Parcel::new(); stripes + SPARE_PARCELS],
            arriving: VecDeque::new(),
            leaving: VecDeque::new(),
            totals: (0..stripes).map(|_| Totals::Idle(Parcel::new())).collect(),
        }
    }

    /// A buffer of `words`, if need be the one that has been leaving the longest.
    #[inline]
    pub(super) fn spare(&mut self, words: usize) -> Parcel {
        let spare = self.spares.pop().or_else(|| self.leaving.pop_front().map(Request::wait));
        let mut parcel = spare.unwrap_or_default();
        parcel::resize(&mut parcel, words);
        parcel
    }

    pub(super) fn expect_parcel(&mut self, comm: &Comm, from: usize, words: usize) {
        let buffer = self.spare(words);
        self.arriving.push_back(comm.start_receive(buffer, from, PARCEL_TAG));
    }

    pub(super) fn next_parcel(&mut self) -> Parcel {
        self.arriving.pop_front().expect("a parcel is expected a round ahead").wait()
    }

    pub(super) fn send_parcel(&mut self, comm: &Comm, parcel: Parcel, to: usize) {
        self.leaving.push_back(comm.start_send(parcel, to, PARCEL_TAG));
    }

    pub(super) fn expect_totals(&mut self, comm: &Comm, stripe: usize, from: usize, words: usize) {
        if let Totals::Idle(buffer) = &mut self.totals[stripe] {
            parcel::resize(buffer, words);
            let request = comm.start_receive(take(buffer), from, totals_tag(stripe));
            self.totals[stripe] = Totals::Arriving(request);
        }
    }

    pub(super) fn send_totals(&mut self, comm: &Comm, totals: Parcel, to: usize, stripe: usize) {
        self.leaving.push_back(comm.start_send(totals, to, totals_tag(stripe)));
    }

    #[inline]
    pub(super) fn keep_totals(&mut self, stripe: usize, parcel: Parcel) {
        self.totals[stripe] = Totals::Kept(parcel);
    }

    /// Waits for a stripe's travelling sums and lends them to `add`.
    #[inline]
    pub(super) fn with_totals(&mut self, stripe: usize, add: impl FnOnce(&[CacheLine])) {
        match replace(&mut self.totals[stripe], Totals::Idle(Parcel::new())) {
            Totals::Idle(_) => unreachable!("every parcel's journey ends"),
            Totals::Arriving(request) => {
                let totals = request.wait();
                add(&totals);
                self.totals[stripe] = Totals::Idle(totals);
            }
            Totals::Kept(parcel) => {
                add(&parcel);
                self.spares.push(parcel);
            }
        }
    }

    /// Lets the library move messages, which it does only while it is being called.
    #[inline]
    pub(super) fn make_progress(&mut self) {
        if let Some(request) = self.leaving.back_mut() {
            request.test();
        }
        if let Some(request) = self.arriving.back_mut() {
            request.test();
        }
    }

    #[inline]
    pub(super) fn finish_sending(&mut self) {
        while let Some(request) = self.leaving.pop_front() {
            self.spares.push(request.wait());
        }
    }
}
