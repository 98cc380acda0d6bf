//! Vectors of one cache line on any instruction set, with the usual operators.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::{Doubles, InstructionSet, Lanes};

/// Eight `f64`s, or room for sixteen `f32`s, aligned for any vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine(pub [f64; 8]);

/// Eight lanes of `f64` or sixteen of `f32`, in one register or two. The rules of [`Lanes`] hold.
#[derive(Clone, Copy)]
pub struct Wide<L> {
    lanes: L,
    /// Its contents.
    pub line: CacheLine,
}

/// Eight lanes of `f64`.
pub type Eight<S> = Wide<Doubles<S>>;

/// Sets each register of `$out` to `$value`, in which the names stand for those of their vectors.
macro_rules! each {
    ($out:ident, $($name:ident = $wide:expr),+ => $value:expr) => {{
        let mut out = $out;
        for (part, target) in out.parts_mut().iter_mut().enumerate() {
            $(let $name = $wide.parts()[part];)+
            *target = $value;
        }
        out
    }};
}

macro_rules! operators {
    ($($operator:ident, $method:ident;)+) => {$(
        impl<L: Lanes> $operator for Wide<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self, a = self, b = other => self.lanes.$method(a, b))
            }
        }

        impl<L: Lanes> $operator<f64> for Wide<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.lanes.wide(other))
            }
        }
    )+};
}

operators! { Add, add; Sub, sub; Mul, mul; Div, div; }

impl<L: Lanes> Wide<L> {
    /// The number of lanes.
    pub const WIDTH: usize = size_of::<CacheLine>() / size_of::<L::Real>();

    #[inline(always)]
    pub(crate) fn new(lanes: L, line: CacheLine) -> Self {
        Wide { lanes, line }
    }

    #[inline(always)]
    fn parts(&self) -> &[L::Vector] {
        cast_slice(std::slice::from_ref(&self.line))
    }

    #[inline(always)]
    pub(crate) fn parts_mut(&mut self) -> &mut [L::Vector] {
        cast_slice_mut(std::slice::from_mut(&mut self.line))
    }

    /// self × factor + term
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        each!(self, a = self, b = factor, c = term => self.lanes.mul_add(a, b, c))
    }

    /// term − self × factor
    #[inline(always)]
    pub fn neg_mul_add(self, factor: Self, term: Self) -> Self {
        each!(self, a = self, b = factor, c = term => self.lanes.neg_mul_add(a, b, c))
    }

    /// The larger in each lane.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        each!(self, a = self, b = other => self.lanes.max(a, b))
    }

    /// The smaller in each lane.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        each!(self, a = self, b = other => self.lanes.min(a, b))
    }

    /// √x
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(self, x = self => self.lanes.sqrt(x))
    }

    /// 1/√x, right to rounding.
    #[inline(always)]
    pub fn inverse_sqrt(self) -> Self {
        let l = self.lanes;
        each!(self, x = self => match l.estimate_inverse_sqrt(x) {
            None => l.div(l.constant(1.0), l.sqrt(x)),
            // With h = 1 − x y², it is y (1 + h/2 + 3h²/8 + 5h³/16 + …).
            Some(y) => {
                let (h, mut series) = (l.neg_mul_add(l.mul(x, y), y, l.constant(1.0)), l.constant(0.5));
                if !L::SINGLE {
                    series = l.mul_add(l.mul_add(h, l.constant(0.3125), l.constant(0.375)), h, series);
                }
                l.mul_add(l.mul(y, h), series, y)
            }
        })
    }

    /// 1/√x, to 14 bits at least in `f32`, and right to rounding in `f64`.
    #[inline(always)]
    pub fn rough_inverse_sqrt(self) -> Self {
        let l = self.lanes;
        match l.estimate_inverse_sqrt(self.parts()[0]).filter(|_| L::SINGLE) {
            Some(_) => each!(self, x = self => l.estimate_inverse_sqrt(x).unwrap_or(x)),
            None => self.inverse_sqrt(),
        }
    }

    /// A bit for each lane that is below `bound`'s.
    #[inline(always)]
    pub fn below(self, bound: Self) -> u32 {
        let mut bits = 0;
        for (part, &value) in self.parts().iter().enumerate() {
            bits |= self.lanes.below(value, bound.parts()[part]) << (part * L::WIDTH);
        }
        bits
    }

    /// Itself, but 0 in the lanes where `value` is below `bound`.
    #[inline(always)]
    pub fn zero_where_below(self, value: Self, bound: Self) -> Self {
        each!(self, x = self, a = value, b = bound => self.lanes.zero_where_below(x, a, b))
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let (parts, l) = (self.parts(), self.lanes);
        l.sum(if parts.len() == 1 { parts[0] } else { l.add(parts[0], parts[1]) })
    }

    /// The same, added up in `f64`.
    #[inline(always)]
    pub fn precise_sum(self) -> f64 {
        let lanes: &[L::Real] = cast_slice(std::slice::from_ref(&self.line));
        let (mut sums, (groups, _)) = ([0.0; 4], lanes.as_chunks::<4>());
        for group in groups {
            for lane in 0..4 {
                sums[lane] += group[lane].into();
            }
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// The largest lane.
    #[inline(always)]
    pub fn largest(self) -> f64 {
        let (parts, l) = (self.parts(), self.lanes);
        l.largest(if parts.len() == 1 { parts[0] } else { l.max(parts[0], parts[1]) })
    }

    /// a · b + term
    #[inline(always)]
    pub fn dot_add([x, y, z]: [Self; 3], b: [Self; 3], term: Self) -> Self {
        z.mul_add(b[2], y.mul_add(b[1], x.mul_add(b[0], term)))
    }

    /// a · b
    #[inline(always)]
    pub fn dot([x, y, z]: [Self; 3], b: [Self; 3]) -> Self {
        z.mul_add(b[2], y.mul_add(b[1], x * b[0]))
    }
}

impl<S: InstructionSet> Doubles<S> {
    /// The columns of eight rows.
    #[inline(always)]
    pub fn transpose(self, rows: [CacheLine; 8]) -> [Eight<S>; 8] {
        let (columns, mut wide) = (self.0.transpose(rows), [self.wide(0.0); 8]);
        for (wide, column) in wide.iter_mut().zip(columns) {
            wide.line = column;
        }
        wide
    }
}

/// `[f(0), f(1), f(2)]`, without a closure that might not be inlined.
#[macro_export]
macro_rules! axes {
    (|$axis:ident| $value:expr) => {
        [
            {
                let $axis = 0_usize;
                $value
            },
            {
                let $axis = 1_usize;
                $value
            },
            {
                let $axis = 2_usize;
                $value
            },
        ]
    };
}
