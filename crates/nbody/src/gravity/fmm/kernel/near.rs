//! The pairs between a leaf's bodies and those of the leaves near it.
//!
//! The arithmetic of a pair is the direct solvers'. The partners are first packed end to end, so that
//! no lane is idle however full their leaves are.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use ringfield_compute::{Lanes, Wide, axes};

use super::{LOW, Leaf, MASS, MAX_LEAF, SOFTENING, Scratch, columns, line, line_mut};
use crate::gravity::fmm::tree::Tree;
use crate::gravity::kernel::{QUAD, inverse_cubes};

/// The length of a column of partners. An odd one keeps the columns from sharing the cache's sets.
pub(super) const LINES: usize = 73;

/// `OWN` tells that bodies have softenings of their own.
pub(super) fn add<L: Lanes, const POTENTIAL: bool, const OWN: bool>(
    l: L,
    tree: &Tree,
    leaf: &Leaf,
    scratch: &mut Scratch,
) -> usize {
    l.vectorize(
        #[inline(always)]
        || {
            let (width, store): (_, &[L::Real]) = (Wide::<L>::WIDTH, cast_slice(&tree.store));
            let of_leaf = |cell: u32| {
                let link = tree.links[cell as usize];
                (&store[link.first as usize * columns(L::SINGLE)..], link.bodies as usize)
            };
            let own = of_leaf(leaf.cell as u32);
            let (mut next, mut rest, mut own_first, mut pairs) =
                (Some(own), leaf.near.iter(), own.1, 0);
            while next.is_some() {
                let mut count = 0;
                while let Some((values, bodies)) =
                    next.filter(|_| count + MAX_LEAF + width <= LINES * width)
                {
                    for start in (0..bodies).step_by(width) {
                        for column in 0..columns(L::SINGLE) {
                            if OWN || column != SOFTENING {
                                let packed: &mut [L::Real] =
                                    cast_slice_mut(&mut scratch.sources[column]);
                                *line_mut(&mut packed[count + start..]) =
                                    *line(&values[column * bodies + start..]);
                            }
                        }
                    }
                    (count, next) = (count + bodies, rest.next().map(|&cell| of_leaf(cell)));
                }
                for packed in &mut scratch.sources {
                    line_mut::<L::Real>(&mut cast_slice_mut(packed)[count..]).fill(0);
                }
                let mut wanted = leaf.wanted;
                pairs += count * wanted.count_ones() as usize;
                while wanted != 0 {
                    let (mut rows, taken) = ([0; QUAD], (wanted.count_ones() as usize).min(QUAD));
                    for row in &mut rows[..taken] {
                        (*row, wanted) = (wanted.trailing_zeros() as usize, wanted & (wanted - 1));
                    }
                    let softening = tree.cells[leaf.cell].softening[0];
                    let sums = meet::<L, POTENTIAL, OWN>(
                        l,
                        own,
                        rows,
                        softening,
                        [own_first, count],
                        scratch,
                    );
                    for (&row, sums) in rows[..taken].iter().zip(&sums) {
                        for (part, &sum) in
                            scratch.fields[row].iter_mut().zip(&sums[..3 + usize::from(POTENTIAL)])
                        {
                            *part += l.sum(sum);
                        }
                    }
                }
                own_first = 0;
            }
            pairs
        },
    )
}

/// The sums at four `rows` of a leaf, from `count` partners that start with `own` of its bodies.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "a group is an index into every column")]
fn meet<L: Lanes, const POTENTIAL: bool, const OWN: bool>(
    l: L,
    (leaf, bodies): (&[L::Real], usize),
    rows: [usize; QUAD],
    softening: f64,
    [own, count]: [usize; 2],
    scratch: &Scratch,
) -> [[L::Vector; 4]; QUAD] {
    let zero = L::Vector::zeroed();
    let mut targets = [[L::Real::zeroed(); 8]; QUAD];
    for (target, row) in targets.iter_mut().zip(rows) {
        for column in 0..columns(L::SINGLE) {
            target[column] = leaf[column * bodies + row];
        }
    }
    let (groups, mut sources) = (count.div_ceil(L::WIDTH), [&[][..]; 8]);
    for (column, packed) in sources.iter_mut().zip(&scratch.sources) {
        *column = &cast_slice::<_, L::Vector>(packed)[..groups];
    }
    let (mut sums, shared) = ([[zero; 4]; QUAD], l.constant(softening));
    let lanes: L::Vector = cast_slice(&[l.lane_numbers().line])[0];
    macro_rules! take {
        ($group:expr, $is_own:expr) => {{
            let (mut offsets, mut squares, mut masses) =
                ([[zero; 3]; QUAD], [zero; QUAD], [sources[MASS][$group]; QUAD]);
            // Test bodies and idle lanes may be on a target, and must have a finite weight.
            let cushion = l.zero_where_below(l.constant(1.0), zero, sources[MASS][$group]);
            let least = l.max(cushion, if OWN { sources[SOFTENING][$group] } else { shared });
            for body in 0..QUAD {
                let target = &targets[body];
                squares[body] = if OWN { l.max(least, l.splat(target[SOFTENING])) } else { least };
                offsets[body] = axes!(|axis| {
                    let mut d = l.sub(sources[axis][$group], l.splat(target[axis]));
                    if L::SINGLE {
                        d = l.add(
                            d,
                            l.sub(sources[LOW + axis][$group], l.splat(target[LOW + axis])),
                        );
                    }
                    squares[body] = l.mul_add(d, d, squares[body]);
                    d
                });
                if $is_own {
                    // A body has no mass for itself, and s = 1 so that its weight is finite.
                    let apart =
                        l.sub(lanes, l.constant(rows[body] as f64 - ($group * L::WIDTH) as f64));
                    let (one, other) =
                        (l.constant(1.0), l.min(l.mul(apart, apart), l.constant(1.0)));
                    (masses[body], squares[body]) = (
                        l.mul(masses[body], other),
                        l.mul_add(squares[body], other, l.sub(one, other)),
                    );
                }
            }
            let weights = inverse_cubes(l, squares);
            for body in 0..QUAD {
                let weight = l.mul(weights[body], masses[body]);
                for axis in 0..3 {
                    sums[body][axis] = l.mul_add(weight, offsets[body][axis], sums[body][axis]);
                }
                if POTENTIAL {
                    sums[body][3] = l.mul_add(weight, squares[body], sums[body][3]);
                }
            }
        }};
    }
    let own_groups = own.div_ceil(L::WIDTH).min(groups);
    for group in own_groups..groups {
        take!(group, false);
    }
    // The largest terms come last, so that the rest are not rounded to their size.
    for group in 0..own_groups {
        take!(group, true);
    }
    sums
}
