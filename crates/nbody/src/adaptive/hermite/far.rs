//! The pull of all bodies but the neighbours, which it finds on the way.

use bytemuck::cast_slice_mut;
use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes, Wide, axes};

use super::pairs::Sums;
use super::rules::Rules;
use super::source::{Pull, Source, predict};
use crate::adaptive::point::Point;

/// This many targets take turns on a tile of blocks, while it is in the nearest cache.
pub(super) const TOGETHER: usize = 8;
const TILE: usize = 32;
/// Blocks between two additions into `f64`.
const STRETCH: usize = 256;

/// A source in each lane, in units that keep `f32` within range.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Block {
    position: [CacheLine; 3],
    /// What `f32` leaves out of it. Without this, a cluster far from the origin would lose its shape.
    rest: [CacheLine; 3],
    velocity: [CacheLine; 3],
    gm: CacheLine,
    weight: CacheLine,
    softening_squared: CacheLine,
}

/// A source is a neighbour if it is within the reach, or is about to be within the `horizon`.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub(super) target: Point,
    pub(super) reach_squared: f64,
    pub(super) horizon: f64,
}

/// Rounds `values` into eight lanes of `line`, and gives what that leaves out.
#[inline(always)]
fn put<L: Lanes>(line: &mut CacheLine, part: usize, values: CacheLine) -> CacheLine {
    let (lanes, mut rest) = (&mut cast_slice_mut::<_, [L::Real; 8]>(&mut line.0)[part], values);
    for (lane, value) in lanes.iter_mut().zip(&mut rest.0) {
        *lane = L::round(*value);
        *value -= (*lane).into();
    }
    rest
}

/// Fills `blocks`, which start at the source `first`.
#[inline(always)]
pub(super) fn pack<S: InstructionSet, L: Lanes>(
    d: Doubles<S>,
    rules: &Rules,
    (sources, first): (&[Source], usize),
    time: f64,
    blocks: &mut [Block],
) {
    let ([length, speed], mut next) = (rules.scales, first);
    for block in blocks {
        for part in 0..Wide::<L>::WIDTH / 8 {
            let mut slots = [0; 8];
            for (lane, slot) in slots.iter_mut().enumerate() {
                *slot = (next + lane).min(sources.len() - 1) as u32;
            }
            let eight = predict(d, sources, slots, sources.len().saturating_sub(next), time);
            for axis in 0..3 {
                let rest =
                    put::<L>(&mut block.position[axis], part, (eight.position[axis] * length).line);
                put::<L>(&mut block.rest[axis], part, rest);
                put::<L>(
                    &mut block.velocity[axis],
                    part,
                    ((eight.velocity[axis] - rules.drift[axis]) * speed).line,
                );
            }
            put::<L>(&mut block.gm, part, (eight.gm * (length * speed * speed)).line);
            put::<L>(
                &mut block.softening_squared,
                part,
                (eight.softening_squared * (length * length)).line,
            );
            put::<L>(&mut block.weight, part, eight.weight.line);
            next += 8;
        }
    }
}

/// A target in every lane.
#[derive(Clone, Copy)]
struct Aim<L> {
    position: [Wide<L>; 3],
    rest: [Wide<L>; 3],
    velocity: [Wide<L>; 3],
    softening_squared: Wide<L>,
    reach_squared: Wide<L>,
    horizon: Wide<L>,
}

/// The first half of the work on a block.
#[derive(Clone, Copy)]
struct Pairs<L> {
    apart: [Wide<L>; 3],
    square: Wide<L>,
    /// About 1/r.
    y: Wide<L>,
}

impl<L: Lanes> Aim<L> {
    #[inline(always)]
    fn new(l: L, rules: &Rules, search: &Search) -> Self {
        let ([length, speed], target) = (rules.scales, &search.target);
        let position = target.phase.position * length;
        Aim {
            position: axes!(|axis| l.wide(position[axis])),
            rest: axes!(|axis| l.wide(position[axis] - L::round(position[axis]).into())),
            velocity: axes!(
                |axis| l.wide((target.phase.velocity[axis] - rules.drift[axis]) * speed)
            ),
            softening_squared: l.wide(target.softening_squared * length * length),
            reach_squared: l.wide(search.reach_squared * length * length),
            horizon: l.wide(2.0 * search.horizon * length / speed),
        }
    }

    #[inline(always)]
    fn measure<const PLAIN: bool>(&self, l: L, block: &Block) -> Pairs<L> {
        let mut apart = axes!(|axis| l.load(&block.position[axis]) - self.position[axis]);
        if L::SINGLE {
            apart = axes!(|axis| apart[axis] + (l.load(&block.rest[axis]) - self.rest[axis]));
        }
        let softening = if PLAIN {
            self.softening_squared
        } else {
            l.load(&block.softening_squared).max(self.softening_squared)
        };
        let square = Wide::dot_add(apart, apart, softening);
        Pairs { apart, square, y: square.rough_inverse_sqrt() }
    }

    /// Adds a block's pull to `sums`, and gives a bit for each neighbour in it.
    #[inline(always)]
    fn meet<const PLAIN: bool>(
        &self,
        l: L,
        block: &Block,
        Pairs { apart, square, y }: Pairs<L>,
        sums: &mut Sums<L>,
    ) -> u32 {
        let closing = axes!(|axis| l.load(&block.velocity[axis]) - self.velocity[axis]);
        let approach = Wide::dot(apart, closing);
        let least = if PLAIN { square } else { square.min(approach.mul_add(self.horizon, square)) };
        let bound = l.load(&block.weight) * self.reach_squared;
        let y = y.zero_where_below(least, bound);
        // A step of Newton's method mends y³. The jerk needs no more digits of y² than it has.
        let mend = (square * (y * y)).neg_mul_add(l.wide(1.5), l.wide(2.5));
        let weight = l.load(&block.gm) * y * (y * y) * mend;
        sums.add([apart, closing], weight, approach * 3.0 * (y * y));
        least.below(bound)
    }
}

/// Up to [`TOGETHER`] targets, and what is found for each.
#[derive(Default)]
pub(super) struct Sweep {
    pub(super) searches: Vec<Search>,
    /// Of the sources that are no neighbours.
    pub(super) pulls: [Pull; TOGETHER],
    /// The others' slots in order, with the target's own and any padding among them.
    pub(super) neighbours: [Vec<u32>; TOGETHER],
}

#[inline(always)]
pub(super) fn far<L: Lanes, const PLAIN: bool>(
    l: L,
    rules: &Rules,
    blocks: &[Block],
    sweep: &mut Sweep,
) {
    let [length, speed] = rules.scales;
    let (unit, mut aims) =
        (length / (speed * speed), [Aim::new(l, rules, &sweep.searches[0]); TOGETHER]);
    for (target, search) in sweep.searches.iter().enumerate() {
        (aims[target], sweep.pulls[target]) = (Aim::new(l, rules, search), Pull::default());
        sweep.neighbours[target].clear();
    }
    // Neighbours are noted without a branch, which could seldom be foreseen.
    let mut found = [[0_u32; STRETCH]; TOGETHER];
    for (stretch, blocks) in blocks.chunks(STRETCH).enumerate() {
        let (mut all_sums, mut counts) = ([Sums::new(l); TOGETHER], [0; TOGETHER]);
        for (tile, blocks) in blocks.chunks(TILE).enumerate() {
            for target in 0..sweep.searches.len() {
                let (aim, mut sums, mut count) = (aims[target], all_sums[target], counts[target]);
                // Distances are found one block ahead of their use, to fill the wait for them.
                let mut ahead = aim.measure::<PLAIN>(l, &blocks[0]);
                for (number, block) in blocks.iter().enumerate() {
                    let pairs = ahead;
                    ahead = aim.measure::<PLAIN>(l, blocks.get(number + 1).unwrap_or(block));
                    let lanes = aim.meet::<PLAIN>(l, block, pairs, &mut sums);
                    found[target][count % STRETCH] = ((tile * TILE + number) as u32) << 16 | lanes;
                    count += usize::from(lanes != 0);
                }
                (all_sums[target], counts[target]) = (sums, count);
            }
        }
        for target in 0..sweep.searches.len() {
            let Pull { acceleration, jerk } = all_sums[target].total();
            sweep.pulls[target] = sweep.pulls[target]
                .plus(unit, Pull { acceleration, jerk: jerk * (length / speed) });
            for entry in &found[target][..counts[target]] {
                let (first, mut lanes) = (
                    ((stretch * STRETCH) as u32 + (entry >> 16)) * Wide::<L>::WIDTH as u32,
                    entry & 0xffff,
                );
                while lanes != 0 {
                    sweep.neighbours[target].push(first + lanes.trailing_zeros());
                    lanes &= lanes - 1;
                }
            }
        }
    }
}
