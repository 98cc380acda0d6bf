//! One rank's work and messages in the ring, as data that needs no communicator.
//!
//! Every rank cuts its block into the same number of stripes, and a copy of each stripe travels as
//! a parcel. In round s, stripe k meets the parcel of stripe k + s, counted round the whole ring.
//! So after each round the parcels move down one stripe, and the lowest moves to the rank below.
//!
//! Stripes work in batches, each a round behind the one below it. So a parcel passes through all of
//! a rank's stripes and leaves before the next, and messages are spread over the whole evaluation.

use std::ops::Range;

use ringfield_comm::Partition;
use ringfield_compute::even_part;

use crate::gravity::direct::stripe_count;
use crate::gravity::kernel::{Partners, half_ring_end};

pub(super) struct Schedule {
    partition: Partition,
    width: usize,
    groups: usize,
    /// Ranks that have bodies. The others are not in the ring.
    ranks: usize,
    rank: usize,
    stripes_a_rank: usize,
    stripes: Vec<Stripe>,
    /// The number of rounds of the stripe just below this rank's first.
    rounds_below: usize,
    /// The most rounds of any of this rank's stripes.
    rounds: usize,
    /// How many stripes work between two looks at the post.
    batch: usize,
}

pub(super) struct Stripe {
    pub(super) groups: Range<usize>,
    /// It works in rounds `0..rounds`.
    pub(super) rounds: usize,
    /// The rank on which its own parcel's journey ends.
    pub(super) last_stop: usize,
}

/// Where a parcel goes after a meeting.
pub(super) enum Route {
    /// To the next stripe of this rank.
    Stay,
    /// To the top stripe of the rank below.
    Onward { rank: usize },
    /// Its sums are complete, and go to the stripe that it is a copy of.
    Home { rank: usize, stripe: usize },
}

impl Schedule {
    /// For groups of `width` bodies, where no rank has more than `threads`.
    pub(super) fn new(partition: Partition, rank: usize, width: usize, threads: usize) -> Self {
        let (groups, ranks) = (partition.total().div_ceil(width), partition.occupied_ranks());
        let stripes_a_rank = match (ranks, threads) {
            (..=1, 1) => 1,
            _ => stripe_count(partition.total() / ranks.max(1), threads),
        };
        let mut schedule = Schedule {
            partition,
            width,
            groups,
            ranks,
            rank,
            stripes_a_rank,
            stripes: Vec::new(),
            rounds_below: 0,
            rounds: 0,
            batch: if ranks > 1 { threads } else { stripes_a_rank },
        };
        if rank < ranks {
            let (first, all) = (rank * stripes_a_rank, ranks * stripes_a_rank);
            schedule.rounds_below = schedule.rounds_of((first + all - 1) % all);
            schedule.stripes = (first..first + stripes_a_rank)
                .map(|stripe| Stripe {
                    groups: schedule.groups_of(stripe),
                    rounds: schedule.rounds_of(stripe),
                    last_stop: schedule.last_stop_of(stripe),
                })
                .collect();
            schedule.rounds =
                schedule.stripes.iter().map(|stripe| stripe.rounds).max().unwrap_or(0);
        }
        schedule
    }

    /// Each batch of stripes with its round, in the order in which they work.
    #[inline]
    pub(super) fn meetings(&self) -> impl Iterator<Item = (Range<usize>, usize)> + use<> {
        let (stripes, rounds, batch) = (self.stripes.len(), self.rounds, self.batch);
        let batches = self.batches();
        (0..(rounds + batches).saturating_sub(1)).flat_map(move |diagonal| {
            let numbers = (diagonal + 1).saturating_sub(rounds)..batches.min(diagonal + 1);
            let meeting = move |number| {
                (number * batch..stripes.min((number + 1) * batch), diagonal - number)
            };
            numbers.rev().map(meeting)
        })
    }

    /// With only one batch, a rank has nothing to do while a parcel travels.
    #[inline]
    pub(super) fn batches(&self) -> usize {
        if self.batch >= self.stripes.len() { 1 } else { self.stripes.len().div_ceil(self.batch) }
    }

    /// This rank's stripes: none if it has no bodies.
    pub(super) fn stripes(&self) -> &[Stripe] {
        &self.stripes
    }

    /// Whether parcels leave this rank at all.
    pub(super) fn has_neighbours(&self) -> bool {
        self.ranks > 1
    }

    /// The groups that `stripe` meets in `round`, and which of them are whose partners.
    #[inline]
    pub(super) fn visitors(&self, stripe: usize, round: usize) -> (Range<usize>, Partners) {
        let visitors = match self.stripes.get(stripe + round) {
            Some(own) => own.groups.clone(),
            None => self.groups_of(self.rank * self.stripes_a_rank + stripe + round),
        };
        let lap = if visitors.start >= self.groups { self.groups } else { 0 };
        (visitors.start - lap..visitors.end - lap, Partners::HalfRing { groups: self.groups, lap })
    }

    /// The rank that sends the top stripe its parcel for `round`, if one comes from another rank.
    #[inline]
    pub(super) fn arrival(&self, round: usize) -> Option<usize> {
        let works = round < self.stripes.last()?.rounds;
        (works && self.has_neighbours()).then(|| (self.rank + 1) % self.ranks)
    }

    /// The first round after which the parcel that `stripe` met goes home.
    #[inline]
    pub(super) fn first_round_home(&self, stripe: usize) -> usize {
        stripe.checked_sub(1).map_or(self.rounds_below, |below| self.stripes[below].rounds) - 1
    }

    /// Where the parcel that `stripe` met in `round` goes next.
    #[inline]
    pub(super) fn route(&self, stripe: usize, round: usize) -> Route {
        if round >= self.first_round_home(stripe) {
            let (ranks_up, stripe) = match stripe + round {
                own if own < self.stripes_a_rank => {
                    return Route::Home { rank: self.rank, stripe: own };
                }
                origin => (origin / self.stripes_a_rank, origin % self.stripes_a_rank),
            };
            Route::Home { rank: (self.rank + ranks_up) % self.ranks, stripe }
        } else if stripe == 0 && self.has_neighbours() {
            Route::Onward { rank: (self.rank + self.ranks - 1) % self.ranks }
        } else {
            Route::Stay
        }
    }

    /// The groups of a stripe of the whole ring. Both counts run on into a second lap.
    pub(super) fn groups_of(&self, stripe: usize) -> Range<usize> {
        let rank = stripe / self.stripes_a_rank;
        let (lap, rank) = (rank / self.ranks * self.groups, rank % self.ranks);
        let edge = |rank| lap + self.partition.index(rank, 0).div_ceil(self.width);
        even_part(&(edge(rank)..edge(rank + 1)), stripe % self.stripes_a_rank, self.stripes_a_rank)
    }

    /// Whether `stripe` has a partner in the parcel of `round`.
    fn works(&self, stripe: usize, round: usize) -> bool {
        let last_group = self.groups_of(stripe).end - 1;
        self.groups_of(stripe + round).start < half_ring_end(last_group, self.groups)
    }

    fn rounds_of(&self, stripe: usize) -> usize {
        first_failing(self.ranks * self.stripes_a_rank + 1, |round| self.works(stripe, round))
    }

    fn last_stop_of(&self, stripe: usize) -> usize {
        let all = self.ranks * self.stripes_a_rank;
        let host = |round| (stripe + all - round) % all;
        host(first_failing(all + 1, |round| self.works(host(round), round)) - 1)
            / self.stripes_a_rank
    }
}

/// The first round below `end` for which `holds` does not, or `end`. It must not hold again later.
fn first_failing(mut end: usize, holds: impl Fn(usize) -> bool) -> usize {
    let mut start = 0;
    while start < end {
        let middle = start.midpoint(end);
        if holds(middle) { start = middle + 1 } else { end = middle }
    }
    start
}
