//! Finding particles' neighbours and far forces, and fitting each one's reach to their number.

use ringfield_compute::{Doubles, InstructionSet, Lanes, Singles};

use super::Hermite;
use super::far::{Search, Sweep, far};
use super::source::Pull;

/// A list this many times too long is made again with less reach, up to this many times.
const CROWDED: (f64, usize) = (3.0, 4);
/// However short a list, the reach grows no more than for this share of its due length.
const SPARSEST: f64 = 0.3;

#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub(super) pull: Pull,
    pub(super) neighbours: &'a [u32],
    /// For the next search.
    pub(super) reach_squared: f64,
}

impl Sweep {
    pub(super) fn found(&self, target: usize) -> Found<'_> {
        Found {
            pull: self.pulls[target],
            neighbours: &self.neighbours[target],
            reach_squared: self.searches[target].reach_squared,
        }
    }
}

impl Hermite {
    /// Fills `sweep` for `slots`. Each one's result does not depend on the others.
    #[inline(never)]
    pub(super) fn search<S: InstructionSet>(
        &self,
        d: Doubles<S>,
        slots: &[u32],
        time: f64,
        sweep: &mut Sweep,
    ) {
        let search = |&slot: &u32| {
            let particle = &self.particles[slot as usize];
            // Bodies that can collide must be neighbours all the way, even if the next step is longer.
            let horizon = if self.has_radii { 2.0 * particle.steps[1] } else { 0.0 };
            Search {
                target: self.target(slot, time),
                reach_squared: particle.reach_squared,
                horizon,
            }
        };
        sweep.searches.clear();
        sweep.searches.extend(slots.iter().map(search));
        self.sweep(d, sweep);
        for (target, &slot) in slots.iter().enumerate() {
            let mut tries = 1;
            while self.fit(slot, time, &mut sweep.searches[target], &mut sweep.neighbours[target])
                > CROWDED.0
                && tries < CROWDED.1
            {
                let mut again =
                    Sweep { searches: vec![sweep.searches[target]], ..Sweep::default() };
                self.sweep(d, &mut again);
                (sweep.pulls[target], sweep.neighbours[target]) =
                    (again.pulls[0], std::mem::take(&mut again.neighbours[0]));
                tries += 1;
            }
        }
    }

    #[inline(never)]
    fn sweep<S: InstructionSet>(&self, d: Doubles<S>, sweep: &mut Sweep) {
        d.vectorize(
            #[inline(always)]
            || match self.rules.is_single {
                true if self.is_plain => {
                    far::<_, true>(Singles(d.0), &self.rules, &self.blocks, sweep)
                }
                true => far::<_, false>(Singles(d.0), &self.rules, &self.blocks, sweep),
                false => far::<_, false>(d, &self.rules, &self.blocks, sweep),
            },
        )
    }

    /// Drops the particle's own members from `list`, and adapts the reach. Gives the list's length
    /// over the due one.
    fn fit(&self, slot: u32, time: f64, search: &mut Search, list: &mut Vec<u32>) -> f64 {
        list.retain(|&other| {
            (other as usize) < self.massive && self.leaders[other as usize] != slot
        });
        // Less reach would not shed those that are only on their way in.
        let is_inside = |other: &&u32| {
            let source = &self.sources[**other as usize];
            (source.at(time) - search.target.phase).position.square()
                < search.reach_squared * source.weight
        };
        let inside =
            if self.has_radii { list.iter().filter(is_inside).count() } else { list.len() };
        let (crowding, rules) = ((inside + 1) as f64 / self.rules.neighbours, &self.rules);
        let reach_squared = search.reach_squared / crowding.max(SPARSEST).sqrt();
        search.reach_squared =
            reach_squared.min(rules.widest_reach.powi(2)).max(rules.least_reach.powi(2));
        crowding
    }
}
