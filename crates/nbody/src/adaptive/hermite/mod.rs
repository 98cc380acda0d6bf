//! Hermite's method of order four, with a step for each body in powers of two, and the neighbour
//! scheme of Ahmad and Cohen. Close bodies make groups, which are integrated apart.
//!
//! Bodies are known by their slots, of which the massive ones come first.

mod block;
mod encounters;
mod far;
mod group;
mod node;
mod orbit;
mod pairs;
mod rules;
mod schedule;
mod search;
mod source;
mod start;
mod step;
mod tides;

use std::collections::BTreeMap;

use ringfield_compute::{CacheLine, InstructionSet};
use serde::{Deserialize, Serialize};

use self::block::{Batch, step_nanoseconds};

use self::group::Group;
use self::orbit::Tide;
use self::rules::Rules;
pub(super) use self::rules::TOLERANCE;
use self::schedule::{ERA, Schedule, step_end};
use self::source::Source;
use self::step::Particle;
use super::crew::Crew;
use super::point::Stepped;
use super::raw;
use super::surroundings::{Stages, Surroundings};
use crate::vector::{Phase, Vector};

/// In one far step. A far correction that has built up outside an encounter must not fall inside it.
const MOST_NEAR_STEPS: f64 = 32.0;

/// The slots of two bodies that have met, or twice that of one which cannot be followed, and when.
type Met = ([u32; 2], f64);

pub(super) struct Context<'a, S> {
    pub(super) crew: Crew<'a>,
    /// This rank's own thread, for the work that every rank does.
    pub(super) alone: Crew<'a>,
    pub(super) outside: Surroundings<'a, S>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Hermite {
    /// These have an entry for each slot. A group's is at the lowest slot of its members, its leader.
    #[serde(with = "raw")]
    sources: Vec<Source>,
    #[serde(with = "raw")]
    particles: Vec<Particle>,
    lists: Vec<Vec<u32>>,
    leaders: Vec<u32>,
    leads_group: Vec<bool>,
    radii: Vec<f64>,
    /// That of the caller's force.
    works: Vec<f64>,
    /// In the input.
    places: Vec<usize>,

    groups: BTreeMap<u32, Group>,
    massive: usize,
    has_radii: bool,
    /// Whether there are no radii, and all bodies have one softening.
    is_plain: bool,
    has_started: bool,
    rules: Rules,
    /// Times are counted from the start of the era, which is the longest step that a body can take.
    era: f64,
    era_start: f64,
    longest_step: f64,
    tick: u64,
    /// The time between two blocks that [`Hermite::land`] has brought all bodies to.
    landed: Option<f64>,

    #[serde(skip)]
    schedule: Schedule,
    /// The massive sources at the present time, if it `is_packed`.
    #[serde(skip)]
    blocks: Vec<far::Block>,
    #[serde(skip)]
    is_packed: bool,
    #[serde(skip)]
    batch: Batch,
}

/// About the time that one core takes for a crossing time of a cluster.
pub(super) fn crossing_nanoseconds(massive: usize, massless: usize) -> f64 {
    let [near, far] = step_nanoseconds(massive, (massive as f64).sqrt().min(200.0));
    (massive + massless) as f64 * libm::cbrt(massive as f64 + 30.0) * (15.0 * near + 2.5 * far)
}

impl Hermite {
    fn tick_length(&self) -> f64 {
        self.era / ERA as f64
    }

    fn now(&self) -> f64 {
        self.tick as f64 * self.tick_length()
    }

    pub(super) fn time(&self) -> f64 {
        self.era_start + self.landed.unwrap_or(self.now())
    }

    /// Whether all bodies are at its present time.
    pub(super) fn is_in_step(&self) -> bool {
        self.tick == 0
    }

    pub(super) fn work_done(&self) -> f64 {
        self.works.iter().sum()
    }

    /// Gives a group's members the motion of its `leader`.
    fn share_motion(&mut self, leader: u32) {
        let Source { phase, force, time, .. } = self.sources[leader as usize];
        for member in self.groups.get(&leader).into_iter().flat_map(Group::members) {
            let source = &mut self.sources[member.slot as usize];
            *source = Source { phase, force, time, ..*source };
        }
    }

    /// The external acceleration of a particle: for a group, the mean of its members'.
    fn pull_on_centre<S: InstructionSet>(
        &self,
        outside: &Surroundings<S>,
        slot: u32,
        at: &Stages,
    ) -> [CacheLine; 3] {
        let push = |slot: u32| outside.push(self.places[slot as usize], at);
        let Some(group) = self.groups.get(&slot).filter(|_| outside.force.is_some()) else {
            return outside.pull(at, push(slot));
        };
        let mut mean = [[0.0; 8]; 3];
        for member in group.members() {
            let (own, share) = (
                push(member.slot).map(|line| line.0),
                member.gm / self.particles[slot as usize].gm,
            );
            mean.as_flattened_mut()
                .iter_mut()
                .zip(own.as_flattened())
                .for_each(|(sum, own)| *sum += share * own);
        }
        outside.pull(at, mean.map(CacheLine))
    }

    fn external_tide<S: InstructionSet>(
        &self,
        outside: &Surroundings<S>,
        position: Vector,
    ) -> Tide {
        Tide::new(outside.tidal_tensor(position, 1e-4 / self.rules.scales[0]))
    }

    /// Schedules the next step of `slot`, and if it has just had a `far` step, its next one of those.
    #[inline]
    fn plan(&mut self, slot: u32, far: bool) {
        let (ticks, particle) = (ERA as f64 / self.era, &mut self.particles[slot as usize]);
        if far {
            particle.ends[1] = step_end(self.tick, particle.steps[1] * ticks);
        }
        particle.ends[1] =
            particle.ends[1].min(step_end(self.tick, MOST_NEAR_STEPS * particle.steps[0] * ticks));
        particle.ends[0] = step_end(self.tick, particle.steps[0] * ticks).min(particle.ends[1]);
        self.schedule.set(slot, particle.ends[0]);
    }

    fn all_leaders(&self) -> Vec<u32> {
        (0..self.leaders.len() as u32).filter(|&slot| self.leaders[slot as usize] == slot).collect()
    }

    /// Gives `slots` a far step to `time`, out of turn. One of no length renews the forces. Collective.
    fn step_to<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        slots: Vec<u32>,
        time: f64,
    ) -> Batch {
        let mut batch = Batch { far_count: slots.len(), slots, ..Batch::default() };
        self.step_all(context, &mut batch, time);
        self.commit(&batch, time);
        batch
    }

    /// The same for those that need it, with their groups.
    fn catch_up<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        slots: impl Iterator<Item = u32>,
        time: f64,
    ) -> Result<(), Met> {
        let behind = slots.filter(|&slot| self.particles[slot as usize].far_time < time).collect();
        self.step_to(context, behind, time)
            .slots
            .iter()
            .try_for_each(|&slot| self.tend(context, slot))
    }

    /// Takes the next block of steps, if it ends by `limit`. Collective.
    pub(super) fn step<S: InstructionSet>(&mut self, context: &Context<S>, limit: f64) -> Stepped {
        if self.schedule.is_new() {
            self.schedule = Schedule::new(self.leaders.len());
            for slot in self.all_leaders().into_iter().filter(|_| self.has_started) {
                self.schedule.set(slot, self.particles[slot as usize].ends[0]);
            }
        }
        let mut batch = std::mem::take(&mut self.batch);
        self.is_packed = false;
        if std::mem::replace(&mut self.has_started, true) {
            let next = self
                .schedule
                .next()
                .filter(|&tick| tick as f64 * self.tick_length() <= limit - self.era_start);
            let Some(tick) = next else { return Stepped::Waiting };
            self.tick = tick;
            self.take_block(&context.after(self.era_start), &mut batch);
        } else {
            batch = self.start(context, self.all_leaders(), 0.0);
        }
        let outcome = self.settle(context, &batch);
        self.batch = batch;
        outcome.unwrap_or_else(|met| self.report(Stepped::Singular, met))
    }

    fn report(&self, kind: fn([usize; 2], f64) -> Stepped, (slots, time): Met) -> Stepped {
        kind(slots.map(|slot| self.places[slot as usize]), self.landed.unwrap_or(self.now()) - time)
    }

    fn take_block<S: InstructionSet>(&mut self, context: &Context<S>, batch: &mut Batch) {
        let (tick, time) = (self.tick, self.now());
        batch.slots.clear();
        batch.far_count = 0;
        self.schedule.take(tick, |slot| {
            batch.slots.push(slot);
            if self.particles[slot as usize].ends[1] == tick {
                let last = batch.slots.len() - 1;
                batch.slots.swap(batch.far_count, last);
                batch.far_count += 1;
            }
        });
        self.step_all(context, batch, time);
        self.commit(batch, time);
        self.is_packed = false;
    }

    /// What follows a block: the groups' own motion, the next steps, and any change of groups.
    fn settle<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        batch: &Batch,
    ) -> Result<Stepped, Met> {
        let (mut close, mut contact) = (Vec::new(), None::<Met>);
        for (&slot, outcome) in batch.slots.iter().zip(&batch.outcomes) {
            let is_lost = !(outcome.particle.steps[0] >= 4.0 * self.tick_length()
                && outcome.phase.velocity.square() < f64::INFINITY);
            if is_lost || self.leads_group[slot as usize] || outcome.depth > self.rules.close {
                close.push((slot, is_lost));
            }
            if outcome.touches > 0 && contact.is_none_or(|(pair, _)| slot < pair[0]) {
                contact = Some(([slot, outcome.touches - 1], self.now()));
            }
        }
        // The order of a block depends on its history, which a resumed run does not have.
        close.sort_unstable();
        if let Some(&(slot, _)) = close.iter().find(|(_, is_lost)| *is_lost && contact.is_none()) {
            let rate = |other: &u32| {
                self.point(slot, self.now()).rate_squared(&self.point(*other, self.now()))
            };
            let fastest = self.lists[slot as usize]
                .iter()
                .copied()
                .max_by(|a, b| rate(a).total_cmp(&rate(b)));
            return Err(([slot, fastest.unwrap_or(slot)], self.now()));
        }
        for &(slot, _) in &close {
            self.tend(&context.after(self.era_start), slot)?;
            contact = contact.or(self.groups.get(&slot).and_then(Group::contact));
        }
        let contact = contact.map(|met| self.report(Stepped::Touching, met));
        if self.tick == ERA {
            self.begin_era();
        }
        batch
            .slots
            .iter()
            .enumerate()
            .for_each(|(row, &slot)| self.plan(slot, row < batch.far_count));
        for &(slot, _) in close.iter().filter(|_| contact.is_none()) {
            self.review(&context.after(self.era_start), slot, self.now())?;
        }
        Ok(contact.unwrap_or(Stepped::Taken))
    }

    fn begin_era(&mut self) {
        (self.era_start, self.tick) = (self.era_start + self.era, 0);
        self.sources.iter_mut().for_each(|source| source.time = 0.0);
        self.particles.iter_mut().for_each(|particle| particle.far_time = 0.0);
        self.groups.values_mut().for_each(|group| group.time = 0.0);
        let is_held_back = |slot: u32| self.particles[slot as usize].steps[1] >= 2.0 * self.era;
        if 2.0 * self.era <= self.longest_step && self.all_leaders().into_iter().all(is_held_back) {
            self.era *= 2.0;
        }
    }

    /// Brings all bodies to `time`, before the next block, and so ends its own use. Collective.
    pub(super) fn land<S: InstructionSet>(&mut self, context: &Context<S>, time: f64) -> Stepped {
        let now = (time - self.era_start).max(self.now());
        (self.is_packed, self.landed) = (false, Some(now));
        if let Err(met) =
            self.catch_up(&context.after(self.era_start), self.all_leaders().into_iter(), now)
        {
            return self.report(Stepped::Singular, met);
        }
        let contact = self.groups.values().find_map(Group::contact);
        contact.map_or(Stepped::Waiting, |met| self.report(Stepped::Touching, met))
    }

    /// The bodies in the order of the input, once they are all at one time.
    pub(super) fn phases(&self) -> Vec<Phase> {
        self.phases_by(|source| source.phase)
    }

    /// The same from their polynomials, at any time. A group has its shape at its last step.
    pub(super) fn predicted_phases(&self) -> Vec<Phase> {
        self.phases_by(|source| source.at(self.now()))
    }

    fn phases_by(&self, phase_of: impl Fn(&Source) -> Phase) -> Vec<Phase> {
        let mut phases = vec![Phase::default(); self.places.len()];
        self.places
            .iter()
            .zip(&self.sources)
            .for_each(|(&place, source)| phases[place] = phase_of(source));
        for (&leader, group) in &self.groups {
            let centre = phase_of(&self.sources[leader as usize]);
            for (node, phase) in
                group.parts().into_iter().flat_map(|(node, phase)| node.opened(centre + phase))
            {
                phases[self.places[node.members()[0].slot as usize]] = phase;
            }
        }
        phases
    }
}

impl<'a, S: InstructionSet> Context<'a, S> {
    fn after(&self, time: f64) -> Context<'a, S> {
        Context { outside: self.outside.after(time), ..*self }
    }
}
