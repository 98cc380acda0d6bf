//! The equations of [`stack`](super::stack), for one layer and many pairs of modes at a time.

use std::ops::{Add, Mul, Sub};

use bytemuck::{cast, cast_slice, cast_slice_mut};
use ringfield_compute::{Doubles, InstructionSet, Lanes, Routine, Simd};

use super::stack::{Coefficients, Row};
use crate::Complex;

/// For each pair of modes: s_a, s_b, t² and 1/t².
pub(super) type Waves<'a> = [&'a [Complex]; 4];
/// A layer's numbers: those of the three directions, and g.
pub(super) type Work<'a> = [&'a mut [Complex]; 4];

pub(super) trait Kernel: Send + Sync {
    /// Replaces `carry` with `joint`² over the row's pivot, which is its diagonal less `carry`.
    /// Leaves one over the pivot in `inverses`.
    fn eliminate(
        &self,
        row: Row,
        joint: Complex,
        squares: &[Complex],
        carry: &mut [Complex],
        inverses: &mut [Complex],
    );

    /// Turns this layer's f_a and f_b into f_p and q, starts its g, and completes that of the layer
    /// `below`. The `pivots` are those of this layer's q and the lower one's g.
    fn ascend(
        &self,
        layers: [&Coefficients; 2],
        waves: Waves,
        pivots: [&[Complex]; 2],
        below: Work,
        here: Work,
    );

    /// Substitutes back into this layer's q and the lower one's g, and leaves this layer's field.
    /// `q` comes from the layer above, and goes on to the one below.
    fn descend(
        &self,
        layers: [&Coefficients; 2],
        waves: Waves,
        pivots: [&[Complex]; 2],
        q: &mut [Complex],
        below: Work,
        here: Work,
    );
}

pub(super) fn select(simd: Simd) -> Box<dyn Kernel> {
    struct Choice;
    impl Routine for Choice {
        type Output = Box<dyn Kernel>;
        fn run<S: InstructionSet>(self, set: S) -> Self::Output {
            Box::new(Vectorised(set))
        }
    }
    simd.dispatch(Choice).expect("the problem checked the processor")
}

#[derive(Clone, Copy)]
struct Vectorised<S>(S);

/// A vector of complex numbers, each with its two parts side by side, as `faer` has them.
#[derive(Clone, Copy)]
struct Z<S: InstructionSet>(S, S::c64s);

macro_rules! operators {
    ($($operator:ident::$name:ident = $method:ident;)+) => {$(
        impl<S: InstructionSet> $operator for Z<S> {
            type Output = Z<S>;

            #[inline(always)]
            fn $name(self, other: Z<S>) -> Z<S> {
                Z(self.0, self.0.$method(self.1, other.1))
            }
        }
    )+};
}

operators! {
    Add::add = add_c64s;
    Sub::sub = sub_c64s;
    Mul::mul = mul_e_c64s;
}

impl<S: InstructionSet> Z<S> {
    #[inline(always)]
    fn inverse(self) -> Z<S> {
        let Z(set, value) = self;
        Z(set, cast(set.div_f64s(cast(set.conj_c64s(value)), cast(set.abs2_c64s(value)))))
    }
}

impl<S: InstructionSet> Vectorised<S> {
    #[inline(always)]
    fn all(self, value: Complex) -> Z<S> {
        Z(self.0, self.0.splat_c64s(value))
    }

    #[inline(always)]
    fn read(self, numbers: &[Complex], count: usize) -> &[S::c64s] {
        &cast_slice(numbers)[..count]
    }

    #[inline(always)]
    fn write(self, numbers: &mut [Complex], count: usize) -> &mut [S::c64s] {
        &mut cast_slice_mut(numbers)[..count]
    }
}

impl<S: InstructionSet> Kernel for Vectorised<S> {
    fn eliminate(
        &self,
        row: Row,
        joint: Complex,
        squares: &[Complex],
        carry: &mut [Complex],
        inverses: &mut [Complex],
    ) {
        let (v, set, count) = (*self, self.0, squares.len() / S::C64_LANES);
        Doubles(set).vectorize(
            #[inline(always)]
            move || {
                let (constant, slope, joint) =
                    (v.all(row.constant), v.all(row.slope), v.all(joint * joint));
                let (squares, carry, inverses) =
                    (v.read(squares, count), v.write(carry, count), v.write(inverses, count));
                for n in 0..count {
                    let inverse =
                        (constant + slope * Z(set, squares[n]) - Z(set, carry[n])).inverse();
                    (inverses[n], carry[n]) = (inverse.1, (joint * inverse).1);
                }
            },
        )
    }

    fn ascend(
        &self,
        [lower, own]: [&Coefficients; 2],
        waves: Waves,
        pivots: [&[Complex]; 2],
        below: Work,
        here: Work,
    ) {
        let (v, set, count) = (*self, self.0, waves[0].len() / S::C64_LANES);
        Doubles(set).vectorize(
            #[inline(always)]
            move || {
                let (s_a, s_b, squares) =
                    (v.read(waves[0], count), v.read(waves[1], count), v.read(waves[2], count));
                let (q_pivots, g_pivots) = (v.read(pivots[0], count), v.read(pivots[1], count));
                let ([_, q_below, _, g_below], [f_a, f_b, f_z, g]) = (below, here);
                let (q_below, g_below, f_z) =
                    (v.read(q_below, count), v.write(g_below, count), v.read(f_z, count));
                let (f_a, f_b, g) = (v.write(f_a, count), v.write(f_b, count), v.write(g, count));
                let (over_t, over_z) =
                    (v.all(own.inverse_permittivities[0]), v.all(own.inverse_permittivities[1]));
                let (a, b, freedom) =
                    (v.all(own.difference[0]), v.all(lower.difference[1]), v.all(own.freedom));
                let (q_joint, g_joint) = (v.all(lower.rows[0].next), v.all(lower.rows[1].next));
                for n in 0..count {
                    let (s_a, s_b, along_a, along_b) =
                        (Z(set, s_a[n]), Z(set, s_b[n]), Z(set, f_a[n]), Z(set, f_b[n]));
                    let f_p = over_t * (s_a * along_a + s_b * along_b);
                    let f_q = freedom * (s_a * along_b - s_b * along_a);
                    let lower_g = (Z(set, g_below[n]) + b * f_p) * Z(set, g_pivots[n]);
                    f_a[n] = f_p.1;
                    f_b[n] = ((f_q - q_joint * Z(set, q_below[n])) * Z(set, q_pivots[n])).1;
                    g_below[n] = lower_g.1;
                    g[n] = (a * f_p
                        - over_z * Z(set, f_z[n]) * Z(set, squares[n])
                        - g_joint * lower_g)
                        .1;
                }
            },
        )
    }

    fn descend(
        &self,
        [lower, own]: [&Coefficients; 2],
        waves: Waves,
        pivots: [&[Complex]; 2],
        q: &mut [Complex],
        below: Work,
        here: Work,
    ) {
        let (v, set, count) = (*self, self.0, waves[0].len() / S::C64_LANES);
        Doubles(set).vectorize(
            #[inline(always)]
            move || {
                let (s_a, s_b, over_squares) =
                    (v.read(waves[0], count), v.read(waves[1], count), v.read(waves[3], count));
                let (q_pivots, g_pivots) = (v.read(pivots[0], count), v.read(pivots[1], count));
                let ([_, _, _, g_below], [e_a, e_b, e_z, g]) = (below, here);
                let (g_below, g, q_above) =
                    (v.write(g_below, count), v.read(g, count), v.write(q, count));
                let (e_a, e_b, e_z) =
                    (v.write(e_a, count), v.write(e_b, count), v.write(e_z, count));
                let [over_t, over_z] = own.inverse_permittivities;
                let (a, b) =
                    (v.all(own.difference[0] * over_t), v.all(lower.difference[1] * over_t));
                let (over_k, over_z) =
                    (v.all(own.inverse_square), v.all(-over_z * own.inverse_square));
                let (q_joint, g_joint) = (v.all(own.rows[0].next), v.all(lower.rows[1].next));
                for n in 0..count {
                    let (s_a, s_b, own_g, over_square) =
                        (Z(set, s_a[n]), Z(set, s_b[n]), Z(set, g[n]), Z(set, over_squares[n]));
                    let lower_g = Z(set, g_below[n]) - g_joint * own_g * Z(set, g_pivots[n]);
                    let q = Z(set, e_b[n]) - q_joint * Z(set, q_above[n]) * Z(set, q_pivots[n]);
                    (g_below[n], q_above[n]) = (lower_g.1, q.1);
                    let p = over_k * (a * own_g + b * lower_g - Z(set, e_a[n])) * over_square;
                    let q = q * over_square;
                    (e_a[n], e_b[n]) = ((s_a * p - s_b * q).1, (s_b * p + s_a * q).1);
                    e_z[n] = (over_z * (own_g + Z(set, e_z[n]))).1;
                }
            },
        )
    }
}
