//! The solver's vector arithmetic. It is written once over [`Lanes`], and picked at run time.

mod far;
mod near;
mod sort;

use std::cell::RefCell;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes, Routine, Singles, Wide, axes};

use super::cell::Cell;
use super::point::{self, Bounds, Cut, Point};
use super::terms::{FIRST_QUADRUPOLE, GATHER, SHIFT, Series, count};
use super::tree::Tree;
use super::walk::Partners;
use crate::vector::Vector;

/// Each of a leaf's bodies is a bit in a word.
pub(super) const MAX_LEAF: usize = 64;

/// Room for a value for each term, which any byte can index.
pub(super) type Terms<T> = [T; 256];

/// What a kernel is made for.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub(super) order: usize,
    pub(super) is_single: bool,
    /// The relative error that one cell may cause in another, as it is estimated.
    pub(super) tolerance: f64,
    /// The pairs of bodies that take less time than a meeting of series.
    pub(super) few_pairs: u64,
    pub(super) has_own_softenings: bool,
    pub(super) wants_potentials: bool,
}

/// A leaf whose partners have been sorted.
pub(super) struct Leaf<'a> {
    pub(super) cell: usize,
    /// A bit for each body whose field is wanted.
    pub(super) wanted: u64,
    pub(super) local: &'a Terms<f64>,
    pub(super) near: &'a [u32],
}

/// A thread's room to work in.
pub(super) struct Scratch {
    moments: Terms<f64>,
    /// What [`Kernel::meet_near`] finds at each body.
    pub(super) fields: [[f64; 4]; MAX_LEAF],
    series: [Terms<CacheLine>; 3],
    sources: [[CacheLine; near::LINES]; 8],
}

impl Scratch {
    pub(super) fn with<R>(work: impl FnOnce(&mut Scratch) -> R) -> R {
        thread_local!(static OWN: RefCell<Option<Box<Scratch>>> = const { RefCell::new(None) });
        let line = CacheLine::default();
        let new = || {
            Box::new(Scratch {
                moments: [0.0; 256],
                fields: [[0.0; 4]; MAX_LEAF],
                series: [[line; 256]; 3],
                sources: [[line; near::LINES]; 8],
            })
        };
        OWN.with_borrow_mut(|own| work(own.get_or_insert_with(new)))
    }
}

pub(super) trait Kernel: Send + Sync {
    fn order(&self) -> usize;
    /// The `f64`s that a body takes in the store.
    fn words(&self) -> usize;
    /// The length of a cell's row.
    fn row_lines(&self) -> usize;

    fn bounds(&self, points: &[Point]) -> Bounds;
    fn cut(&self, cut: Cut, points: &mut [Point]) -> usize;
    /// Writes a leaf's bodies, each a position, a mass and ε², at the start of `store`.
    fn pack(&self, bodies: &[[f64; 5]], store: &mut [f64]);
    /// Those of a leaf, from its place in the store and its number of bodies.
    fn moments(
        &self,
        cell: &Cell,
        leaf: (&[f64], usize),
        moments: &mut [f64],
        scratch: &mut Scratch,
    );
    /// Adds to a cell's `moments` those of a `child` that is `offset` from it.
    fn gather_up(&self, child: &[f64], offset: Vector, moments: &mut [f64], scratch: &mut Scratch);
    /// Gives a `child` that is `offset` from a cell the cell's `local` series.
    fn hand_down(&self, local: &Terms<f64>, offset: Vector, child: &mut Terms<f64>);
    fn describe(&self, cell: &Cell, moments: &[f64], row: &mut [CacheLine]);
    /// The pull of `sources`, which are columns like a body's, and the sum of its terms' sizes.
    fn pull(&self, at: [f64; 3], softening: f64, sources: &[Vec<f64>; 5]) -> ([f64; 3], f64);

    /// Sorts the pending partners of `cell`, and adds to `left` those that are for its children. It
    /// gives the number that it has looked at.
    fn sort(&self, tree: &Tree, cell: usize, partners: &mut Partners, left: &mut Vec<u32>)
    -> usize;
    /// Adds the field of the cells in `far` to the `local` series of `cell`.
    fn meet_far(
        &self,
        tree: &Tree,
        cell: usize,
        far: &[u32],
        local: &mut Terms<f64>,
        scratch: &mut Scratch,
    );
    /// Leaves the whole field at a leaf's bodies in `scratch`, and gives the pairs that it took.
    fn meet_near(&self, tree: &Tree, leaf: Leaf, scratch: &mut Scratch) -> usize;
}

impl Routine for Order {
    type Output = Box<dyn Kernel>;

    fn run<S: InstructionSet>(self, set: S) -> Box<dyn Kernel> {
        let (l, d, order) = (Singles(set), Doubles(set), self);
        // The common orders are unrolled. For the rest, that would take long to compile and gain little.
        match (self.is_single, self.order) {
            (true, 4) if const { S::FUSED } => {
                Box::new(Vectors::<_, _, 4> { l, d, series: Series::new(4), order })
            }
            (true, 5) if const { S::FUSED } => {
                Box::new(Vectors::<_, _, 5> { l, d, series: Series::new(5), order })
            }
            (true, any) => Box::new(Vectors::<_, _, 0> { l, d, series: Series::new(any), order }),
            (false, any) => {
                Box::new(Vectors::<_, _, 0> { l: d, d, series: Series::new(any), order })
            }
        }
    }
}

struct Vectors<L, S, const P: usize> {
    l: L,
    d: Doubles<S>,
    series: Series<P>,
    order: Order,
}

/// A leaf is stored as columns. In `f32`, a coordinate is the sum of two numbers, as in the direct
/// solvers, and the low parts come last.
const MASS: usize = 3;
const SOFTENING: usize = 4;
const LOW: usize = 5;

const fn columns(is_single: bool) -> usize {
    if is_single { LOW + 3 } else { LOW }
}

#[inline(always)]
fn split<L: Lanes>(value: f64) -> [L::Real; 2] {
    let high = L::round(value);
    [high, L::round(value - high.into())]
}

/// The bytes at the start of `values`, which need not be aligned.
#[inline(always)]
fn line<T: Pod>(values: &[T]) -> &[u8; size_of::<CacheLine>()] {
    cast_slice(values).first_chunk().expect("there is room after the last value")
}

#[inline(always)]
fn line_mut<T: Pod>(values: &mut [T]) -> &mut [u8; size_of::<CacheLine>()] {
    cast_slice_mut(values).first_chunk_mut().expect("there is room after the last value")
}

/// 1/x, or 0 for a cell that has no size.
#[inline(always)]
fn inverse(radius: f64) -> f64 {
    if radius > 0.0 { 1.0 / radius } else { 0.0 }
}

impl<L: Lanes, S: InstructionSet, const P: usize> Vectors<L, S, P> {
    #[inline(always)]
    fn load(&self, values: &[L::Real]) -> Wide<L> {
        self.l.load(&bytemuck::cast(*line(values)))
    }

    /// Moves the centre of `terms` by the list `KIND`.
    #[inline(always)]
    fn shift<const KIND: usize>(&self, offset: Vector, terms: &mut Terms<f64>) {
        let mut powers = [[1.0; 16]; 4];
        for power in 1..self.series.order() + 1 {
            for axis in 0..3 {
                powers[axis][power] = powers[axis][power - 1] * (offset[axis] / power as f64);
            }
        }
        self.series.each::<KIND>(
            #[inline(always)]
            |step| {
                let [out, from, power] = step.places();
                terms[out] += terms[from] * powers[step.axis() % 4][power % 16];
            },
        );
    }
}

impl<L: Lanes, S: InstructionSet, const P: usize> Kernel for Vectors<L, S, P> {
    fn order(&self) -> usize {
        self.series.order()
    }

    fn words(&self) -> usize {
        columns(L::SINGLE) * size_of::<L::Real>() / size_of::<f64>()
    }

    fn row_lines(&self) -> usize {
        self.lines_in_a_row()
    }

    fn bounds(&self, points: &[Point]) -> Bounds {
        self.d.vectorize(
            #[inline(always)]
            || point::bounds(points),
        )
    }

    fn cut(&self, cut: Cut, points: &mut [Point]) -> usize {
        self.d.vectorize(
            #[inline(always)]
            || cut.apply(points),
        )
    }

    fn pack(&self, bodies: &[[f64; 5]], store: &mut [f64]) {
        let (count, store): (_, &mut [L::Real]) = (bodies.len(), cast_slice_mut(store));
        for (row, body) in bodies.iter().enumerate() {
            for (column, &value) in body.iter().enumerate() {
                let [high, low] = split::<L>(value);
                store[column * count + row] = high;
                if L::SINGLE && column < MASS {
                    store[(LOW + column) * count + row] = low;
                }
            }
        }
    }

    fn moments(
        &self,
        cell: &Cell,
        leaf: (&[f64], usize),
        moments: &mut [f64],
        scratch: &mut Scratch,
    ) {
        self.l.vectorize(
            #[inline(always)]
            || self.leaf_moments(cell, leaf, moments, scratch),
        );
    }

    fn gather_up(&self, child: &[f64], offset: Vector, moments: &mut [f64], scratch: &mut Scratch) {
        let (length, moved) = (count(self.series.order() - 1), &mut scratch.moments);
        moved[..length].copy_from_slice(&child[..length]);
        self.shift::<GATHER>(-offset, moved);
        moments[0] += moved[0];
        for term in FIRST_QUADRUPOLE..length {
            moments[term] += moved[term];
        }
    }

    fn hand_down(&self, local: &Terms<f64>, offset: Vector, child: &mut Terms<f64>) {
        let length = count(self.series.order());
        child[..length].copy_from_slice(&local[..length]);
        self.shift::<SHIFT>(offset, child);
    }

    fn describe(&self, cell: &Cell, moments: &[f64], row: &mut [CacheLine]) {
        self.write_row(cell, moments, cast_slice_mut(row));
    }

    fn pull(&self, at: [f64; 3], softening: f64, sources: &[Vec<f64>; 5]) -> ([f64; 3], f64) {
        let d = self.d;
        d.vectorize(
            #[inline(always)]
            || {
                let (mut sums, mut sizes) = ([d.wide(0.0); 3], d.wide(0.0));
                for start in (0..sources[0].len()).step_by(8) {
                    let mut columns = [d.wide(0.0); 5];
                    for (column, values) in columns.iter_mut().zip(sources) {
                        column.line = bytemuck::cast(*line(&values[start..]));
                    }
                    let apart = axes!(|axis| columns[axis] - at[axis]);
                    let square = Wide::dot(apart, apart);
                    let y = (square + columns[SOFTENING].max(d.wide(softening))).inverse_sqrt();
                    let size = columns[MASS] * y * y;
                    sums = axes!(|axis| size.mul_add(apart[axis] * y, sums[axis]));
                    sizes = size.mul_add(square * y * y, sizes);
                }
                (axes!(|axis| sums[axis].sum()), sizes.sum())
            },
        )
    }

    fn sort(
        &self,
        tree: &Tree,
        cell: usize,
        partners: &mut Partners,
        left: &mut Vec<u32>,
    ) -> usize {
        sort::sort(self.d, &self.order, tree, cell, partners, left)
    }

    fn meet_far(
        &self,
        tree: &Tree,
        cell: usize,
        far: &[u32],
        local: &mut Terms<f64>,
        scratch: &mut Scratch,
    ) {
        if !far.is_empty() {
            self.l.vectorize(
                #[inline(always)]
                || self.add_far(tree, cell, far, local, scratch),
            );
        }
    }

    fn meet_near(&self, tree: &Tree, leaf: Leaf, scratch: &mut Scratch) -> usize {
        self.l.vectorize(
            #[inline(always)]
            || self.evaluate_local(tree, &leaf, scratch),
        );
        match (self.order.wants_potentials, self.order.has_own_softenings) {
            (_, true) => near::add::<L, true, true>(self.l, tree, &leaf, scratch),
            (true, _) => near::add::<L, true, false>(self.l, tree, &leaf, scratch),
            _ => near::add::<L, false, false>(self.l, tree, &leaf, scratch),
        }
    }
}
