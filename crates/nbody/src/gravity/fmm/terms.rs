//! Taylor's series in three variables, as lists of steps.
//!
//! With g = (|R|² + ε²)^(−1/2), a cell's moments are Mₙ = Σ m (−y)ⁿ / n! about its centre of mass. They
//! give a cell at R the local series Lₖ = Σₙ Mₙ ∂ᵏ⁺ⁿg for |k| + |n| ≤ p, and there φ = −Σ Lₖ xᵏ / k!.
//! That cut treats both cells alike, so their forces are opposite. Moments of degree p would add only to
//! the potential, and are left out. Unlike spherical harmonics, these series hold for a softened g too.

/// Terms go by rising degree, and can be numbered by a byte.
pub(super) const MAX_ORDER: usize = 9;
/// About the centre of mass, the three terms after the first are 0.
pub(super) const FIRST_QUADRUPOLE: usize = 4;

/// The number of terms up to `degree`.
pub(super) const fn count(degree: usize) -> usize {
    (degree + 1) * (degree + 2) * (degree + 3) / 6
}

/// Each term but the first, as `out`. It is the term `a` times the coordinate `b` and the `factor`.
pub(super) const TERMS: usize = 0;
/// Those of them that are moments.
pub(super) const MOMENTS: usize = 1;
/// Moves moments along each axis in turn, in place: `out` gains the moment `a` times dᵇ / b!, where d is
/// the distance on the `axis`.
pub(super) const GATHER: usize = 2;
/// The same for a local series.
pub(super) const SHIFT: usize = 3;
/// The acceleration's term `out` gains the term `a` times the monomial `b`.
pub(super) const GRADIENT: usize = 4;
/// McMurchie and Davidson's recurrence for ∂ⁿg, in place: `out` becomes the coordinate `axis` times `a`,
/// plus the `factor` times `b`. The first term becomes the `factor` itself.
pub(super) const DERIVATIVES: usize = 5;
const KINDS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Step {
    out: u8,
    a: u8,
    b: u8,
    axis: u8,
    degree: u8,
    pub(super) factor: f64,
}

impl Step {
    /// `out`, `a` and `b`.
    #[inline(always)]
    pub(super) fn places(&self) -> [usize; 3] {
        [self.out as usize, self.a as usize, self.b as usize]
    }

    #[inline(always)]
    pub(super) fn axis(&self) -> usize {
        self.axis as usize
    }

    /// That of `out`.
    #[inline(always)]
    pub(super) fn degree(&self) -> usize {
        self.degree as usize
    }
}

/// The lists of one order, end to end, in room for `ROOM` steps.
pub(super) struct Lists<const ROOM: usize> {
    steps: [Step; ROOM],
    starts: [usize; KINDS + 1],
    length: usize,
}

/// Enough for the orders that are unrolled, and for any.
const SMALL: usize = 700;
const LARGE: usize = 4100;

#[inline(always)]
pub(super) const fn number([x, y, z]: [usize; 3]) -> usize {
    let (degree, rest) = (x + y + z, y + z);
    degree * (degree + 1) * (degree + 2) / 6 + rest * (rest + 1) / 2 + z
}

const fn degree([x, y, z]: [usize; 3]) -> usize {
    x + y + z
}

const fn sum(a: [usize; 3], b: [usize; 3]) -> usize {
    number([a[0] + b[0], a[1] + b[1], a[2] + b[2]])
}

/// An axis on which `power` is least but not 0, and the terms that are one and two lower on it.
const fn lowered(power: [usize; 3]) -> [usize; 3] {
    let (mut axis, mut other) = (0, 1);
    while other < 3 {
        if power[axis] == 0 || (power[other] > 0 && power[other] < power[axis]) {
            axis = other;
        }
        other += 1;
    }
    let (mut once, mut twice) = (power, power);
    (once[axis], twice[axis]) = (power[axis] - 1, power[axis].saturating_sub(2));
    [axis, number(once), number(twice)]
}

/// `for` is not allowed in a constant.
macro_rules! range {
    ($name:ident in $start:expr, $end:expr => $body:expr) => {{
        let mut $name = $start;
        while $name < $end {
            $body;
            $name += 1;
        }
    }};
}

impl<const ROOM: usize> Lists<ROOM> {
    /// `order` is from 3 to [`MAX_ORDER`].
    pub(super) const fn new(order: usize) -> Self {
        let mut powers = [[0; 3]; count(MAX_ORDER)];
        range!(x in 0, order + 1 => range!(y in 0, order + 1 - x => range!(z in 0, order + 1 - x - y => {
            powers[number([x, y, z])] = [x, y, z];
        })));
        let none = Step { out: 0, a: 0, b: 0, axis: 0, degree: 0, factor: 0.0 };
        let mut lists = Lists { steps: [none; ROOM], starts: [0; KINDS + 1], length: 0 };
        range!(kind in 0, KINDS => {
            lists.add_list(kind, order, &powers);
            lists.starts[kind + 1] = lists.length;
        });
        lists
    }

    const fn add(&mut self, powers: &[[usize; 3]], [out, a, b, axis]: [usize; 4], factor: f64) {
        let degree = degree(powers[out]) as u8;
        self.steps[self.length] =
            Step { out: out as u8, a: a as u8, b: b as u8, axis: axis as u8, degree, factor };
        self.length += 1;
    }

    /// Steps that follow each other add to different terms where they can, so that they overlap.
    const fn add_list(&mut self, kind: usize, order: usize, powers: &[[usize; 3]]) {
        let moments = count(order - 1);
        match kind {
            TERMS | MOMENTS => {
                range!(term in 1, if kind == TERMS { count(order) } else { moments } => {
                    let [axis, lower, _] = lowered(powers[term]);
                    self.add(powers, [term, lower, axis, axis], 1.0 / powers[term][axis] as f64);
                })
            }
            GATHER | SHIFT => {
                // A term is changed only after it has been used.
                let top = if kind == GATHER { order - 1 } else { order };
                range!(axis in 0, 3 => range!(done in 0, top => range!(by in 1, top + 1 - done => {
                    let low = if kind == GATHER { top - done - by } else { done };
                    range!(lower in number([low, 0, 0]), count(low) => {
                        let mut raised = powers[lower];
                        raised[axis] += by;
                        let [out, a] = if kind == GATHER { [number(raised), lower] } else { [lower, number(raised)] };
                        self.add(powers, [out, a, by, axis], 0.0);
                    })
                })))
            }
            GRADIENT => range!(b in 1, moments => range!(out in 1, FIRST_QUADRUPOLE => {
                self.add(powers, [out, sum(powers[out], powers[b]), b, 0], 0.0);
            })),
            _ => range!(reached in 0, order + 1 => {
                range!(back in 1, count(reached) => {
                    let term = count(reached) - back;
                    let [axis, once, twice] = lowered(powers[term]);
                    self.add(powers, [term, once, twice, axis], powers[term][axis] as f64 - 1.0);
                });
                let mut factor = 1.0;
                range!(level in 0, order - reached => factor *= -1.0 - 2.0 * level as f64);
                self.add(powers, [0; 4], factor);
            }),
        }
    }
}

/// The steps of an order. Those of `UNROLLED`, unless it is 0, become straight code.
pub(super) struct Series<const UNROLLED: usize> {
    order: usize,
    lists: Option<Box<Lists<LARGE>>>,
}

/// Calls `take` with the steps from `first` on: one for no halves, and twice as many for each `half`.
macro_rules! unroll {
    ($take:ident, $steps:ident, $first:expr;) => { $take(&$steps[$first]) };
    ($take:ident, $steps:ident, $first:expr; $half:literal $($rest:literal)*) => {{
        unroll!($take, $steps, $first; $($rest)*);
        unroll!($take, $steps, $first + $half; $($rest)*);
    }};
}

impl<const UNROLLED: usize> Series<UNROLLED> {
    const LISTS: &'static Lists<SMALL> = &Lists::new(if UNROLLED == 0 { 3 } else { UNROLLED });

    pub(super) fn new(order: usize) -> Self {
        Series { order, lists: (UNROLLED == 0).then(|| Box::new(Lists::new(order))) }
    }

    #[inline(always)]
    pub(super) fn order(&self) -> usize {
        if UNROLLED == 0 { self.order } else { UNROLLED }
    }

    /// Calls `take`, which must be marked `#[inline(always)]`, with each step of the list `KIND`.
    #[inline(always)]
    pub(super) fn each<const KIND: usize>(&self, mut take: impl FnMut(&Step)) {
        if const { UNROLLED == 0 } {
            let Some(Lists { steps, starts, .. }) = self.lists.as_deref() else { return };
            for step in &steps[starts[KIND]..starts[KIND + 1]] {
                take(step);
            }
            return;
        }
        let (steps, end) = (&Self::LISTS.steps, Self::LISTS.starts[KIND + 1]);
        macro_rules! blocks {
            () => {};
            ($size:literal $($halves:literal)*) => {
                if const { (Self::LISTS.starts[KIND + 1] - Self::LISTS.starts[KIND]) & $size != 0 } {
                    let first = end - (end - Self::LISTS.starts[KIND]) % (2 * $size);
                    unroll!(take, steps, first; $($halves)*);
                }
                blocks!($($halves)*);
            };
        }
        blocks!(256 128 64 32 16 8 4 2 1);
    }
}
