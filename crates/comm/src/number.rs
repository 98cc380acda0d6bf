//! The numbers and operations of reductions.

use bytemuck::Pod;

use crate::algorithms::Operator;

/// How a reduction combines the ranks' values. Which of a NaN and a number is the least or greatest,
/// or which of 0 and −0, is left open, as it is in MPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The sum. Its rounding depends on the number of ranks: see [`ExactSum`](crate::ExactSum).
    Sum,
    /// The least.
    Min,
    /// The greatest.
    Max,
}

/// A type that can be reduced: `f32`, `f64`, `i64` or `u64`.
pub trait Number: Pod + sealed::Sealed {}

pub(crate) use sealed::NumberKind;

mod sealed {
    #[derive(Clone, Copy)]
    pub enum NumberKind {
        F32,
        F64,
        I64,
        U64,
    }

    pub trait Sealed {
        const KIND: NumberKind;
        fn plus(self, other: Self) -> Self;
        fn least(self, other: Self) -> Self;
        fn greatest(self, other: Self) -> Self;
    }
}

macro_rules! numbers {
    ($($number:ty => $kind:ident, $add:path;)+) => {
        $(impl Number for $number {}

        impl sealed::Sealed for $number {
            const KIND: NumberKind = NumberKind::$kind;

            #[inline]
            fn plus(self, other: Self) -> Self {
                $add(self, other)
            }

            #[inline]
            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline]
            fn greatest(self, other: Self) -> Self {
                self.max(other)
            }
        })+

        impl NumberKind {
            pub(crate) fn size(self) -> usize {
                match self {
                    $(NumberKind::$kind => size_of::<$number>(),)+
                }
            }

            /// Combines two arrays of this kind, given as bytes, into the first.
            pub(crate) fn combine(self, totals: &mut [u8], terms: &[u8], operation: Operation) {
                match self {
                    $(NumberKind::$kind => combine_bytes::<$number>(totals, terms, operation),)+
                }
            }
        }
    };
}

numbers! {
    f32 => F32, std::ops::Add::add;
    f64 => F64, std::ops::Add::add;
    i64 => I64, i64::wrapping_add;
    u64 => U64, u64::wrapping_add;
}

fn combine_bytes<N: Number>(totals: &mut [u8], terms: &[u8], operation: Operation) {
    let terms: Vec<N> = bytemuck::pod_collect_to_vec(terms);
    operation.combine(bytemuck::cast_slice_mut(totals), &terms);
}
