//! The default solver: each pair once, with parcels of bodies going half way round a ring.
//!
//! Of G groups, group I meets groups I + 1 to I + G/2, modulo G. Each body has two sums. The one at
//! home takes its partners in ascending order, and the one that travels in descending order. The
//! [`Schedule`] keeps both orders however the ring is cut, so ranks and threads change no bits.

mod plan;
mod post;
mod schedule;

use std::iter::once;
use std::mem::take;
use std::ops::Range;

use bytemuck::cast_slice;
use ringfield_comm::{Comm, Operation, Partition};

use self::post::Post;
use self::schedule::{Route, Schedule, Stripe};
use super::direct::{Job, Traversal};
use super::home::Home;
use super::kernel::{OwnPartners, Shape};
use super::parcel::{self, Parcel, Visitors};
use super::plan::Planner;

pub(super) struct Ring {
    schedule: Schedule,
    /// The parcels on this rank. Stripe k meets number (k + s) mod their count in round s.
    window: Vec<Parcel>,
    post: Post,
    /// The lowest stripes, whose sums are final.
    finished: usize,
}

impl Traversal for Ring {
    const MUTUAL: bool = true;

    fn new(comm: &Comm, partition: Partition, threads: usize, shape: &Shape) -> Ring {
        let most_threads = comm.all_reduce_value(threads as u64, Operation::Max) as usize;
        let schedule = Schedule::new(partition, comm.rank(), shape.width, most_threads);
        let stripes = schedule.stripes().len();
        Ring {
            window: vec![Parcel::new(); stripes],
            post: Post::new(stripes),
            schedule,
            finished: 0,
        }
    }

    fn traverse(&mut self, job: Job, mut home: Home) {
        let Job { comm, kernel, .. } = job;
        let (words, stripes) = (kernel.shape().parcel_words(), self.window.len());
        let Some(first) = self.schedule.stripes().first() else { return };
        (home.first_group, self.finished) = (first.groups.start, 0);
        if self.schedule.has_neighbours() {
            (0..post::totals_at_once(stripes)).for_each(|stripe| self.expect_totals(job, stripe));
        }

        // The lowest stripes, which have had all their rounds.
        let mut worked = 0;
        for (batch, round) in self.schedule.meetings() {
            if round == 0 {
                for stripe in batch.clone() {
                    let groups = self.schedule.stripes()[stripe].groups.len();
                    self.window[stripe] = self.post.spare(groups * words);
                }
            }
            // The parcel that is about to leave makes room for one to arrive.
            if let Some(rank) = self.schedule.arrival(round + 1).filter(|_| batch.start == 0) {
                let (groups, _) = self.schedule.visitors(stripes - 1, round + 1);
                self.post.expect_parcel(comm, rank, groups.len() * words);
            }
            if batch.end == stripes && round > 0 && self.schedule.arrival(round).is_some() {
                self.window[(round - 1) % stripes] = self.post.next_parcel();
            }
            self.meet(job, &mut home, batch.clone(), round);
            self.dispatch(job, batch.clone(), round);
            if self.schedule.has_neighbours() {
                self.post.make_progress();
                while batch.contains(&worked) && round + 1 >= self.schedule.stripes()[worked].rounds
                {
                    worked += 1;
                }
                while self.finished < worked && self.post.has_totals(self.finished) {
                    self.finish_stripe(job, &mut home);
                }
            }
        }
        while self.finished < stripes {
            self.finish_stripe(job, &mut home);
        }
        self.post.finish_sending();
    }

    fn planner(partition: Partition, threads: usize, shape: Shape) -> Planner {
        plan::planner(partition, threads, shape)
    }
}

impl Ring {
    #[inline]
    fn expect_totals(&mut self, Job { comm, kernel, .. }: Job, stripe: usize) {
        let Stripe { groups, last_stop, .. } = &self.schedule.stripes()[stripe];
        if *last_stop != comm.rank() {
            self.post.expect_totals(
                comm,
                stripe,
                *last_stop,
                groups.len() * kernel.shape().total_words,
            );
        }
    }

    /// Adds the next stripe's travelling sums to its home sums. Its buffer can then take others.
    #[inline]
    fn finish_stripe(&mut self, job: Job, home: &mut Home) {
        let (Job { kernel, scale, .. }, index) = (job, self.finished);
        let groups = once(self.schedule.stripes()[index].groups.clone());
        for mut stripe in home.stripes(kernel.shape(), groups) {
            self.post
                .take_totals(index, |totals| kernel.finish(&mut stripe, cast_slice(totals), scale));
        }
        self.finished += 1;
        let next = index + post::totals_at_once(self.window.len());
        if next < self.window.len() {
            self.expect_totals(job, next);
        }
    }

    /// Lets each stripe in `batch` meet its parcel. They touch distinct sums, so threads share them.
    #[inline]
    fn meet(&mut self, job: Job, home: &mut Home, batch: Range<usize>, round: usize) {
        let Job { team, kernel, scale, .. } = job;
        let (shape, schedule) = (kernel.shape(), &self.schedule);
        let stripes = &schedule.stripes()[batch.clone()];
        let homes = home.stripes(shape, stripes.iter().map(|stripe| stripe.groups.clone()));
        let first = (batch.start + round) % self.window.len();
        let (later, earlier) = self.window.split_at_mut(first);
        let cells = homes.zip(earlier.iter_mut().chain(later)).zip(batch);
        team.for_each(cells, |((mut home, parcel), stripe)| {
            let rounds = schedule.stripes()[stripe].rounds;
            if round >= rounds {
                return;
            }
            let (groups, partners) = schedule.visitors(stripe, round);
            let (sources, mut sums) = parcel::open(parcel, shape, groups.len());
            if round == 0 {
                kernel.start(&mut home, sources, &mut sums, scale);
            }
            let mut visitors =
                Visitors { first_group: groups.start, groups: groups.len(), sources, sums };
            if round == 0 {
                kernel.meet_own(&mut home, &mut visitors, OwnPartners::Higher, scale);
            }
            kernel.meet(&mut home, &mut visitors, partners, scale);
            if round + 1 == rounds {
                kernel.fold(&mut home);
            }
            if let Route::Home { .. } = schedule.route(stripe, round) {
                kernel.flush(&mut visitors.sums);
            }
        });
    }

    /// Sends off the parcels that are done with this rank.
    #[inline]
    fn dispatch(&mut self, Job { comm, kernel, .. }: Job, batch: Range<usize>, round: usize) {
        for stripe in batch.filter(|&stripe| round < self.schedule.stripes()[stripe].rounds) {
            let place = (stripe + round) % self.window.len();
            let parcel = &mut self.window[place];
            match self.schedule.route(stripe, round) {
                Route::Stay => {}
                Route::Onward { rank } => self.post.send_parcel(comm, take(parcel), rank),
                Route::Home { rank, stripe } if rank == comm.rank() => {
                    self.post.keep_totals(stripe, take(parcel));
                }
                Route::Home { rank, stripe: origin } => {
                    let (groups, _) = self.schedule.visitors(stripe, round);
                    parcel::resize(parcel, groups.len() * kernel.shape().total_words);
                    self.post.send_totals(comm, take(parcel), rank, origin);
                }
            }
        }
    }
}
