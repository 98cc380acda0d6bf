//! Deciding, for eight partners at a time, whether a cell is far enough from them.
//!
//! A cell of mass M makes an error of about M θᵖ / R² in another, where θ is the sum of their radii over
//! their distance R. As in Dehnen (2014), two are far if that is a small share of the accelerations in
//! each of them.

use bytemuck::cast_ref;
use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes, Wide, axes};

use super::Order;
use crate::gravity::fmm::cell::{ABSENT, LEAF};
use crate::gravity::fmm::tree::Tree;
use crate::gravity::fmm::walk::Partners;

/// Errors of truncation mostly cancel, but those of taking one ε for all pairs add up.
const SOFTENING_WEIGHT: f64 = 100.0;
/// The most that θ may be.
const OPENING: f64 = 0.9;
const LARGEST_CROWD: f64 = 1e3;
/// The partners that are decided on together, each by a bit.
const BATCH: usize = 64;

/// Adds to `list` what `items` gives for each bit that is set.
#[inline(always)]
fn add<const N: usize>(list: &mut Vec<u32>, mut bits: u64, items: impl Fn(usize) -> [u32; N]) {
    let (count, mut gathered) = (bits.count_ones() as usize, [[0; N]; BATCH]);
    if count == 0 {
        return;
    }
    for item in &mut gathered[..count] {
        *item = items(bits.trailing_zeros() as usize % BATCH);
        bits &= bits - 1;
    }
    list.extend_from_slice(gathered[..count].as_flattened());
}

/// How many cells like a `source` are taken to act on a `target` at once, from their squared radii. A
/// leaf meets many cells that are much smaller than it, and their errors there are all alike.
#[inline(always)]
fn crowd<S: InstructionSet>(
    d: Doubles<S>,
    target: Wide<Doubles<S>>,
    source: Wide<Doubles<S>>,
) -> Wide<Doubles<S>> {
    (target / source.max(target * (1.0 / LARGEST_CROWD) + f64::MIN_POSITIVE)).max(d.wide(1.0))
}

pub(super) fn sort<S: InstructionSet>(
    d: Doubles<S>,
    order: &Order,
    tree: &Tree,
    cell: usize,
    partners: &mut Partners,
    left: &mut Vec<u32>,
) -> usize {
    d.vectorize(
        #[inline(always)]
        || sort_all(d, order, tree, cell, partners, left),
    )
}

#[inline(always)]
fn sort_all<S: InstructionSet>(
    d: Doubles<S>,
    order: &Order,
    tree: &Tree,
    cell: usize,
    partners: &mut Partners,
    left: &mut Vec<u32>,
) -> usize {
    let (own, Partners { pending, far, near }) = (tree.cells[cell], partners);
    let bodies = u64::from(tree.links[cell].bodies);
    let is_leaf = if tree.links[cell].is(LEAF) { u64::MAX } else { 0 };
    let (mut others, mut firsts, mut done) = ([0; BATCH], [0; BATCH], 0);
    far.clear();
    near.clear();
    while done < pending.len() {
        let count = BATCH.min(pending.len() - done);
        let [mut close, mut massive, mut smaller, mut larger, mut leaves, mut absent, mut itself] =
            [0_u64; 7];
        for (lane, &other) in pending[done..done + count].iter().enumerate() {
            let link = tree.links[other as usize];
            (others[lane], firsts[lane]) = (other, link.first);
            leaves |= u64::from(link.is(LEAF)) << lane;
            close |= u64::from(u64::from(link.bodies) * bodies < order.few_pairs) << lane;
            absent |= u64::from(link.is(ABSENT)) << lane;
            itself |= u64::from(other as usize == cell) << lane;
        }
        for start in (0..count).step_by(8) {
            let (group, mut columns) = (&others[start..start + 8], [CacheLine::default(); 8]);
            d.transpose_into(
                #[inline(always)]
                |lane| *cast_ref(&tree.cells[group[lane] as usize]),
                &mut columns,
            );
            let [_, _, _, radius, mass, sensitivity, least, most] = &columns;
            let (radius, mass, least) =
                (d.load(radius), d.load(mass), d.load(least).max(d.wide(own.softening[0])));
            let apart = axes!(|axis| d.load(&columns[axis]) - own.centre[axis]);
            let square = Wide::dot_add(apart, apart, least + f64::MIN_POSITIVE);
            let (inverse, reach) = (d.wide(1.0) / square, radius + own.radius);
            let angle = reach * reach * inverse;
            let mut error = if order.order % 2 == 1 { angle } else { d.wide(1.0) };
            for _ in 0..order.order / 2 {
                error = error * (angle * angle);
            }
            if order.has_own_softenings {
                let spread = (d.load(most).max(d.wide(own.softening[1])) - least)
                    * inverse
                    * SOFTENING_WEIGHT;
                error = spread.mul_add(spread, error);
            }
            let areas = [d.wide(own.radius * own.radius), radius * radius];
            let [on_own, on_other] =
                [crowd(d, areas[0], areas[1]) * mass, crowd(d, areas[1], areas[0]) * own.mass];
            let weight =
                (on_own * on_own * own.sensitivity).max(on_other * on_other * d.load(sensitivity));
            let is_close = (square * square * order.tolerance.powi(2)).below(weight * error)
                | d.wide(OPENING * OPENING).below(angle);
            close |= u64::from(is_close) << start;
            massive |= u64::from(d.wide(0.0).below(mass)) << start;
            smaller |= u64::from(radius.below(d.wide(own.radius))) << start;
            larger |= u64::from(d.wide(own.radius).below(radius)) << start;
        }
        // Of two cells that are too close, the larger is opened unless it is a leaf, and of equals both.
        massive &= u64::MAX >> (BATCH - count);
        let (open, opens_other, opens_own) = (
            massive & (close | itself),
            !leaves & (is_leaf | !smaller),
            !is_leaf & (leaves | !larger),
        );
        let split = open & opens_other & !absent;
        add(far, massive & !open, |lane| [others[lane]]);
        add(near, open & !itself & !split & (opens_other | is_leaf), |lane| [others[lane]]);
        add(left, open & !opens_other & opens_own, |lane| [others[lane]]);
        add(left, split & opens_own, |lane| [firsts[lane], firsts[lane] + 1]);
        add(pending, split & !opens_own, |lane| [firsts[lane], firsts[lane] + 1]);
        done += count;
    }
    pending.clear();
    done
}
