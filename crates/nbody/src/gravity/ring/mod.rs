//! The default solver: each pair once, with parcels of bodies going half way round a ring.
//!
//! Of G groups, group I meets groups I + 1 to I + G/2, modulo G. Each body has two sums. The one at
//! home takes its partners in ascending order, and the one that travels in descending order. The
//! [`Schedule`] keeps both orders however the ring is cut, so ranks and threads change no bits.

mod post;
mod schedule;

use std::mem::take;
use std::ops::Range;

use bytemuck::cast_slice;
use ringfield_comm::{Comm, Operation, Partition};

use self::post::Post;
use self::schedule::{Route, Schedule, Stripe};
use super::direct::{Job, Traversal, stripe_count};
use super::home::Home;
use super::kernel::OwnPartners;
use super::parcel::{self, Parcel, Visitors};

pub(super) struct Ring {
    schedule: Schedule,
    rounds: usize,
    /// How many stripes work between two looks at the post.
    batch: usize,
    /// The parcel that each stripe meets in this round.
    window: Vec<Parcel>,
    post: Post,
}

impl Traversal for Ring {
    const MUTUAL: bool = true;

    fn new(comm: &Comm, partition: Partition, threads: usize, width: usize) -> Ring {
        let most_threads = comm.all_reduce_value(threads as u64, Operation::Max) as usize;
        let ranks = partition.occupied_ranks().max(1);
        let stripes = match (ranks, most_threads) {
            (1, 1) => 1,
            _ => stripe_count(partition.total() / ranks, most_threads),
        };
        let schedule = Schedule::new(partition, comm.rank(), width, stripes);
        Ring {
            rounds: schedule.stripes().iter().map(|stripe| stripe.rounds).max().unwrap_or(0),
            batch: if schedule.has_neighbours() { threads } else { stripes },
            window: vec![Parcel::new(); stripes],
            post: Post::new(stripes),
            schedule,
        }
    }

    fn traverse(&mut self, job: Job, mut home: Home) {
        let Job { comm, kernel, scale, .. } = job;
        let (shape, stripes) = (kernel.shape(), self.schedule.stripes().len());
        for (index, stripe) in self.schedule.stripes().iter().enumerate() {
            self.window[index] = self.post.spare(stripe.groups.len() * shape.parcel_words());
        }
        // Totals come home to a few buffers that are used in turn.
        let early = (stripes / 4).max(4);
        (0..early.min(stripes)).for_each(|stripe| self.expect_totals(job, stripe));
        home.first_group = self.schedule.stripes().first().map_or(0, |first| first.groups.start);

        for round in 0..self.rounds {
            if let Some(rank) = self.schedule.arrival(round + 1) {
                let (groups, _) = self.schedule.visitors(stripes - 1, round + 1);
                self.post.expect_parcel(comm, rank, groups.len() * shape.parcel_words());
            }
            // The lowest stripe works first and the top one last, so the parcel that leaves one
            // rank has two rounds' time to reach the next.
            let mut first = 0;
            while first < stripes {
                let batch = first..stripes.min(first + self.batch);
                if batch.end == stripes && round > 0 && self.schedule.arrival(round).is_some() {
                    self.window[stripes - 1] = self.post.next_parcel();
                }
                self.meet(job, &mut home, batch.clone(), round);
                first = batch.end;
                self.dispatch(job, batch, round);
            }
            if round + 1 < self.rounds {
                self.window.rotate_left(1);
            }
        }

        for index in 0..stripes {
            let mut stripe = home.split_off(shape, self.schedule.stripes()[index].groups.len());
            self.post
                .take_totals(index, |totals| kernel.finish(&mut stripe, cast_slice(totals), scale));
            if index + early < stripes {
                self.expect_totals(job, index + early);
            }
        }
        self.post.finish_sending();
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

    /// Lets each stripe in `batch` meet its parcel. They touch distinct sums, so threads share them.
    #[inline]
    fn meet(&mut self, job: Job, home: &mut Home, batch: Range<usize>, round: usize) {
        let Job { team, kernel, scale, .. } = job;
        let (shape, schedule) = (kernel.shape(), &self.schedule);
        let stripes = &schedule.stripes()[batch.clone()];
        let homes = home.stripes(shape, stripes.iter().map(|stripe| stripe.groups.clone()));
        let cells = homes.zip(&mut self.window[batch.clone()]).zip(batch);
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
            let parcel = &mut self.window[stripe];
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
        self.post.make_progress();
    }
}
