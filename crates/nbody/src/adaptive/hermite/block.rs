//! The steps of all particles that are due at one time, shared among ranks and threads.

use std::ops::Range;

use bytemuck::Zeroable;
use ringfield_compute::{Doubles, InstructionSet, Lanes, Singles, Wide, prefetch};

use super::far::{Sweep, TOGETHER, pack};
use super::source::Source;
use super::step::Outcome;
use super::{Context, Hermite};

/// Rough costs in nanoseconds.
const NEAR_STEP: (f64, f64) = (50.0, 1.2);
const FAR_PAIR: f64 = 0.25;
const PACKING: f64 = 2.5;
/// The particles by which a commit asks for memory ahead.
const AHEAD: usize = 8;

/// The particles of a block, and what their steps gave.
#[derive(Clone, Default)]
pub(super) struct Batch {
    /// Those with a far step come first.
    pub(super) slots: Vec<u32>,
    pub(super) far_count: usize,
    pub(super) outcomes: Vec<Outcome>,
    /// Their new lists, one after another.
    pub(super) neighbours: Vec<u32>,
}

/// The costs of a near step and of a far one.
pub(super) fn step_nanoseconds(massive: usize, neighbours: f64) -> [f64; 2] {
    let near = NEAR_STEP.0 + NEAR_STEP.1 * neighbours;
    [near, 3.0 * near + FAR_PAIR * massive as f64]
}

impl Hermite {
    fn block_width<S: InstructionSet>(&self) -> usize {
        if self.rules.is_single { Wide::<Singles<S>>::WIDTH } else { Wide::<Doubles<S>>::WIDTH }
    }

    /// Predicts all massive bodies for the far force, or only the blocks of `slots` if that is enough.
    pub(super) fn pack<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        time: f64,
        slots: &[u32],
    ) {
        let (d, width, rules) = (context.outside.d, self.block_width::<S>(), &self.rules);
        let sources: &[Source] = &self.sources[..self.massive];
        let fill = |first: usize, blocks: &mut [_]| {
            d.vectorize(
                #[inline(always)]
                || match rules.is_single {
                    true => pack::<S, Singles<S>>(d, rules, (sources, first * width), time, blocks),
                    false => {
                        pack::<S, Doubles<S>>(d, rules, (sources, first * width), time, blocks)
                    }
                },
            )
        };
        if std::mem::replace(&mut self.is_packed, true) {
            let blocks = slots
                .iter()
                .filter(|&&slot| (slot as usize) < sources.len())
                .map(|&slot| slot as usize / width);
            return blocks.for_each(|block| fill(block, &mut self.blocks[block..=block]));
        }
        self.blocks.resize(sources.len().div_ceil(width), Default::default());
        let length =
            self.blocks.len().div_ceil(context.crew.tasks(PACKING * sources.len() as f64)).max(1);
        context.crew.team.for_each(self.blocks.chunks_mut(length).enumerate(), |(part, blocks)| {
            fill(part * length, blocks)
        });
    }

    /// Asks for what the `next` steps will need, each thing one step after its address.
    #[inline(always)]
    fn prefetch(&self, next: &[u32]) {
        let [first, second, ..] = *next else { return };
        prefetch(&self.lists[second as usize], 0);
        for line in [0, 64, 128] {
            prefetch(&self.particles[first as usize], line);
            self.lists[first as usize].first().inspect(|slot| prefetch(*slot, line));
        }
    }

    /// Fills in the outcomes of `batch`. Collective.
    pub(super) fn step_all<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        batch: &mut Batch,
        time: f64,
    ) {
        let Batch { slots, far_count, outcomes, neighbours } = batch;
        let far_count = *far_count;
        if far_count > 0 {
            self.pack(context, time, &[]);
        }
        if outcomes.len() < slots.len() {
            outcomes.resize(slots.len(), Outcome::zeroed());
        }
        neighbours.clear();
        let work = |rows: Range<usize>, outcomes: &mut [Outcome], list: &mut Vec<u32>| {
            context.outside.d.vectorize(
                #[inline(always)]
                || {
                    let mut sweep = Sweep::default();
                    for (row, outcome) in rows.clone().zip(outcomes) {
                        let target = (row - rows.start) % TOGETHER;
                        if row < far_count && target == 0 {
                            self.search(
                                context.outside.d,
                                &slots[row..far_count.min(rows.end).min(row + TOGETHER)],
                                time,
                                &mut sweep,
                            );
                        }
                        self.prefetch(&slots[row + 1..]);
                        let found = (row < far_count).then(|| sweep.found(target));
                        list.extend(found.map_or(&[][..], |found| found.neighbours));
                        *outcome = self.step_one(context, slots[row], time, found);
                    }
                },
            )
        };
        let [near, far] = step_nanoseconds(self.massive, self.rules.neighbours);
        let [far_cost, near_cost] =
            [far * far_count as f64, near * (slots.len() - far_count) as f64];
        let shares = context.crew.shares(far_cost + near_cost);
        if shares.ranks * shares.tasks == 1 {
            return work(0..slots.len(), outcomes, neighbours);
        }

        // Ranks may differ in their threads, but must agree on where each one's share ends.
        let edge = |rank: usize, task: usize| {
            let share = (rank as f64 + task as f64 / shares.tasks as f64) / shares.ranks as f64;
            let cost = (far_cost + near_cost) * share;
            (cost.min(far_cost) / far + (cost - far_cost).max(0.0) / near).round() as usize
        };
        let mut lists = vec![Vec::new(); shares.tasks];
        let mut rest = &mut outcomes[edge(shares.rank, 0)..];
        let tasks = lists.iter_mut().enumerate().map(|(task, list)| {
            let rows = edge(shares.rank, task)..edge(shares.rank, task + 1);
            (rest.split_off_mut(..rows.len()).unwrap_or_default(), rows, list)
        });
        context.crew.team.for_each(tasks, |(outcomes, rows, list)| work(rows, outcomes, list));
        if shares.ranks == 1 {
            return lists.iter().for_each(|list| neighbours.extend(list));
        }

        let rows = |rank: usize| edge(rank, 0)..edge(rank + 1, 0);
        let counts = Vec::from_iter((0..shares.ranks).map(|rank| rows(rank).len()));
        context.crew.comm.all_gather_in_place(&mut outcomes[..slots.len()], &counts);
        if far_count > 0 {
            let length =
                |rank| outcomes[rows(rank)].iter().map(|outcome| outcome.neighbours as usize).sum();
            let counts = Vec::from_iter((0..shares.ranks).map(length));
            neighbours.resize(counts[..shares.rank].iter().sum(), 0);
            lists.iter().for_each(|list| neighbours.extend(list));
            neighbours.resize(counts.iter().sum(), 0);
            context.crew.comm.all_gather_in_place(neighbours, &counts);
        }
    }

    /// Makes the outcomes of `batch` the particles' state.
    pub(super) fn commit(&mut self, batch: &Batch, time: f64) {
        let mut lists = &batch.neighbours[..];
        for (row, (&slot, outcome)) in batch.slots.iter().zip(&batch.outcomes).enumerate() {
            if let Some(&ahead) = batch.slots.get(row + AHEAD) {
                [0, 64, 128]
                    .into_iter()
                    .for_each(|line| prefetch(&self.particles[ahead as usize], line));
                [0, 64].into_iter().for_each(|line| prefetch(&self.sources[ahead as usize], line));
            }
            let (particle, source) = (outcome.particle, &mut self.sources[slot as usize]);
            (source.phase, source.time) = (outcome.phase, time);
            source.force = particle.near.plus(1.0, particle.far.after(time - particle.far_time));
            self.particles[slot as usize] = particle;
            if row < batch.far_count {
                let list = &mut self.lists[slot as usize];
                list.clear();
                list.extend(lists.split_off(..outcome.neighbours as usize).unwrap_or_default());
            }
            if outcome.work != 0.0 {
                self.works[slot as usize] += outcome.work;
            }
            if self.leads_group[slot as usize] {
                self.share_motion(slot);
            }
        }
    }
}
