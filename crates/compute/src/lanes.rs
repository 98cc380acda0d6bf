//! Vector arithmetic that is generic over both the instruction set and the precision.

use std::hint::black_box;
use std::mem::MaybeUninit;

use bytemuck::Pod;

use crate::{CacheLine, InstructionSet, Wide};

/// Asks for the cache line `ahead` bytes past `value`, wherever that is. It changes no result.
#[inline(always)]
pub fn prefetch<T>(value: &T, ahead: usize) {
    let address = std::ptr::from_ref(value).wrapping_byte_add(ahead);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
    #[cfg(target_arch = "x86_64")]
    if let Some(set) = pulp::core_arch::x86::Sse::try_new() {
        set._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}

/// Arithmetic on vectors of one precision.
///
/// Call the methods inside [`Lanes::vectorize`], through functions marked `#[inline(always)]`.
/// A function that is not inlined loses the instruction set and runs tens of times slower.
pub trait Lanes: Copy + Send + Sync + 'static {
    /// One lane.
    type Real: Pod + Into<f64> + Send + Sync;
    /// All lanes.
    type Vector: Pod + Send + Sync;
    /// The number of lanes: 4, 8 or 16.
    const WIDTH: usize = size_of::<Self::Vector>() / size_of::<Self::Real>();
    /// Whether the lanes are `f32`.
    const SINGLE: bool = size_of::<Self::Real>() == size_of::<f32>();

    /// Runs `body`, which must be marked `#[inline(always)]`, with the instruction set enabled.
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R;
    /// The nearest value that a lane holds.
    fn round(value: f64) -> Self::Real;
    /// `value` in every lane.
    fn splat(self, value: Self::Real) -> Self::Vector;
    /// a + b
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a − b
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a b
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a / b
    fn div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// c + a b
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// c − a b
    fn neg_mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// The larger of a and b.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The smaller of a and b.
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A bit for each lane in which a < b.
    fn below(self, a: Self::Vector, b: Self::Vector) -> u32;
    /// x, but 0 in the lanes where a < b.
    fn zero_where_below(self, x: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The largest lane.
    fn largest(self, x: Self::Vector) -> f64;
    /// √x
    fn sqrt(self, x: Self::Vector) -> Self::Vector;
    /// 1/√x to 14 bits, where one instruction gives that. The answer is known when compiling.
    fn estimate_inverse_sqrt(self, x: Self::Vector) -> Option<Self::Vector>;
    /// The sum of the lanes, always in the same order.
    fn sum(self, x: Self::Vector) -> f64;
    /// Fills `columns` from as many rows as a cache line has lanes.
    fn transpose_into(self, row: impl Fn(usize) -> CacheLine, columns: &mut [CacheLine]);

    /// 0, 1, 2, … in the lanes of a cache line.
    #[inline(always)]
    fn lane_numbers(self) -> Wide<Self> {
        let mut line = [CacheLine::default()];
        for (number, lane) in bytemuck::cast_slice_mut(&mut line).iter_mut().enumerate() {
            *lane = Self::round(number as f64);
        }
        self.load(&line[0])
    }

    /// `value`, rounded, in every lane.
    #[inline(always)]
    fn constant(self, value: f64) -> Self::Vector {
        self.splat(Self::round(value))
    }

    /// `value`, rounded, in every lane of a cache line.
    #[inline(always)]
    fn wide(self, value: f64) -> Wide<Self> {
        let mut wide = self.load(&CacheLine([0.0; 8]));
        for part in wide.parts_mut() {
            *part = self.constant(value);
        }
        wide
    }

    /// The lanes in `line`.
    #[inline(always)]
    fn load(self, line: &CacheLine) -> Wide<Self> {
        Wide::new(self, *line)
    }
}

/// Lanes of `f64`.
#[derive(Clone, Copy)]
pub struct Doubles<S>(pub S);

/// Lanes of `f32`.
#[derive(Clone, Copy)]
pub struct Singles<S>(pub S);

macro_rules! forward {
    ($($name:ident($($argument:ident),+) => $method:ident;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::Vector),+) -> Self::Vector {
            self.0.$method($($argument),+)
        }
    )+};
}

macro_rules! implement_lanes {
    ($lanes:ident, $real:ty, $vector:ident, $splat:ident, $add:ident, $sub:ident, $mul:ident,
     $div:ident, $mul_add:ident, $neg_mul_add:ident, $sqrt:ident, $estimate:ident, $sum:ident,
     $max:ident, $min:ident, $less:ident, $bits:ident, $select:ident, $largest:ident) => {
        impl<S: InstructionSet> Lanes for $lanes<S> {
            type Real = $real;
            type Vector = S::$vector;

            forward! {
                add(a, b) => $add;
                sub(a, b) => $sub;
                mul(a, b) => $mul;
                div(a, b) => $div;
                max(a, b) => $max;
                min(a, b) => $min;
                sqrt(x) => $sqrt;
            }

            #[inline(always)]
            fn below(self, a: S::$vector, b: S::$vector) -> u32 {
                self.0.$bits(self.0.$less(a, b))
            }

            #[inline(always)]
            fn zero_where_below(self, x: S::$vector, a: S::$vector, b: S::$vector) -> S::$vector {
                self.0.$select(self.0.$less(a, b), self.splat(0.0), x)
            }

            #[inline(always)]
            fn largest(self, x: S::$vector) -> f64 {
                self.0.$largest(x).into()
            }

            #[inline(always)]
            fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
                self.0.vectorize(
                    #[inline(always)]
                    || {
                        // An aligned local makes the compiler align the stack, and so the
                        // vectors that it spills there. Unaligned, a kernel can lose half its speed.
                        black_box(&mut MaybeUninit::<CacheLine>::uninit());
                        body()
                    },
                )
            }

            #[inline(always)]
            fn round(value: f64) -> $real {
                value as $real
            }

            #[inline(always)]
            fn splat(self, value: $real) -> S::$vector {
                self.0.$splat(value)
            }

            #[inline(always)]
            fn mul_add(self, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                if S::FUSED { self.0.$mul_add(a, b, c) } else { self.add(c, self.mul(a, b)) }
            }

            #[inline(always)]
            fn neg_mul_add(self, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                if S::FUSED { self.0.$neg_mul_add(a, b, c) } else { self.sub(c, self.mul(a, b)) }
            }

            #[inline(always)]
            fn estimate_inverse_sqrt(self, x: S::$vector) -> Option<S::$vector> {
                self.0.$estimate(x)
            }

            #[inline(always)]
            fn sum(self, x: S::$vector) -> f64 {
                self.0.$sum(x).into()
            }

            #[inline(always)]
            fn transpose_into(self, row: impl Fn(usize) -> CacheLine, columns: &mut [CacheLine]) {
                let first = self.0.transpose([
                    row(0),
                    row(1),
                    row(2),
                    row(3),
                    row(4),
                    row(5),
                    row(6),
                    row(7),
                ]);
                if !Self::SINGLE {
                    return *columns.first_chunk_mut().expect("there are eight") = first;
                }
                let second = self.0.transpose([
                    row(8),
                    row(9),
                    row(10),
                    row(11),
                    row(12),
                    row(13),
                    row(14),
                    row(15),
                ]);
                for (pair, columns) in columns[..16].as_chunks_mut().0.iter_mut().enumerate() {
                    *columns = self.0.unzip(first[pair], second[pair]);
                }
            }
        }
    };
}

implement_lanes! {
    Doubles, f64, f64s, splat_f64s, add_f64s, sub_f64s, mul_f64s, div_f64s, mul_add_f64s,
    negate_mul_add_f64s, sqrt_f64s, estimate_inverse_sqrt_f64s, reduce_sum_f64s, max_f64s, min_f64s,
    less_than_f64s, bits_m64s, select_f64s, reduce_max_f64s
}

implement_lanes! {
    Singles, f32, f32s, splat_f32s, add_f32s, sub_f32s, mul_f32s, div_f32s, mul_add_f32s,
    negate_mul_add_f32s, sqrt_f32s, estimate_inverse_sqrt_f32s, reduce_sum_f32s, max_f32s, min_f32s,
    less_than_f32s, bits_m32s, select_f32s, reduce_max_f32s
}
