//! What the ring's schedule asks of each rank, added up without running it.

use ringfield_comm::{Partition, Plan};

use super::post;
use super::schedule::{Route, Schedule};
use crate::gravity::kernel::Shape;
use crate::gravity::parcel;
use crate::gravity::plan::{Planner, RankPlan};

pub(super) fn planner(partition: Partition, threads: usize, shape: Shape) -> Planner {
    let first = Schedule::new(partition, 0, shape.width, threads);
    let parcel_bytes = move |groups: usize| parcel::bytes(groups * shape.parcel_words());
    // A rank sends on the parcels of consecutive stripes: up to half of all, in up to two laps.
    let mut bytes_before = vec![0];
    for stripe in 0..2 * first.stripes().len() * partition.occupied_ranks() {
        bytes_before.push(bytes_before[stripe] + parcel_bytes(first.groups_of(stripe).len()));
    }
    Box::new(move |rank| {
        let schedule = Schedule::new(partition, rank, shape.width, threads);
        let stripes = schedule.stripes();
        let Some(lowest) = stripes.first() else { return RankPlan::default() };
        let (start, onward) =
            (rank * stripes.len(), lowest.rounds.min(schedule.first_round_home(0)));
        let mut sent = match schedule.route(0, 0) {
            Route::Onward { .. } => {
                Plan::awaited(onward, bytes_before[start + onward] - bytes_before[start])
            }
            _ => Plan::default(),
        };
        // There is no work left to hide the last message behind.
        let mut last = Plan::default();
        for (index, stripe) in stripes.iter().enumerate() {
            for round in schedule.first_round_home(index)..stripe.rounds {
                if matches!(schedule.route(index, round), Route::Home { rank: to, .. } if to != rank)
                {
                    let words = schedule.visitors(index, round).0.len() * shape.total_words;
                    (sent, last) = (sent + last, Plan::awaited(1, parcel::bytes(words)));
                }
            }
        }
        let (own, all) = (shape.groups(partition.count(rank)), shape.groups(partition.total()));
        let groups = own.div_ceil(stripes.len());
        let in_transit = post::SPARE_PARCELS * parcel_bytes(groups)
            + post::totals_at_once(stripes.len()) * parcel::bytes(groups * shape.total_words);
        RankPlan {
            pairs: shape.pairs(own, all + 1) / 2.0,
            threads: threads.min(stripes.len()),
            messages: last + if schedule.batches() > 1 { sent.behind_work() } else { sent },
            memory: parcel_bytes(own) + if schedule.has_neighbours() { in_transit } else { 0 },
            ..RankPlan::default()
        }
    })
}
