//! The solver's fused vector operations, on one plane at a time.

use bytemuck::Zeroable;
use ringfield_compute::{Doubles, InstructionSet, Routine, Simd};

use crate::Complex;
use crate::bicgstab::Step;
use crate::complex_lanes::ComplexLanes;
use crate::plane::{Parts, PlaneLayout};

/// `m` holds the preconditioner's diagonal. Each sum is in an order that the plane alone fixes.
pub(crate) trait PlaneOps: Send + Sync {
    /// y = m (y − c v)
    fn precondition(&self, y: &mut [f64], v: &[f64], c: Complex, m: &[f64]);
    /// a·b and |b|².
    fn inner(&self, a: &[f64], b: &[f64]) -> Terms;
    /// With s = y / m: shadow·s, shadow·t, t·s, and |t|² + j |s|².
    fn stabilising_sums(&self, shadow_t_y_m: [&[f64]; 4]) -> Terms;
    /// x += α p + ω y, y = y / m − ω t and p = m (y − β ω v) + β p. Returns |y|².
    fn update(&self, x_y_p: [&mut [f64]; 3], t_v_m: [&[f64]; 3], step: Step) -> f64;
}

/// A plane's terms of the sums under way. The first two are products with the shadow residual.
pub(crate) type Terms = [Complex; 4];

pub(crate) fn select(simd: Simd, layout: PlaneLayout) -> Option<Box<dyn PlaneOps>> {
    struct Choice(PlaneLayout);
    impl Routine for Choice {
        type Output = Box<dyn PlaneOps>;
        fn run<S: InstructionSet>(self, set: S) -> Self::Output {
            Box::new(Vectorised(Doubles(set), self.0))
        }
    }
    simd.dispatch(Choice(layout))
}

struct Vectorised<L>(L, PlaneLayout);

/// y / m. The padding's m is 1.
#[inline(always)]
fn divided<L: ComplexLanes>(l: L, y: Parts<L::Vector>, m: Parts<L::Vector>) -> Parts<L::Vector> {
    let square = l.mul_add(m[0], m[0], l.mul(m[1], m[1]));
    l.scaled(l.inner(m, y), l.div(l.constant(1.0), square))
}

impl<L: ComplexLanes> PlaneOps for Vectorised<L> {
    fn precondition(&self, y: &mut [f64], v: &[f64], c: Complex, m: &[f64]) {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let minus_c = l.spread(-c);
                for row in 0..3 * layout.rows {
                    let (mut y, v, m) =
                        (layout.row_mut(y, row), layout.row(v, row, 0), layout.row(m, row, 0));
                    for k in 0..layout.vectors::<L::Vector>() {
                        y.set(k, l.times(m.stream(k), l.times_plus(minus_c, v.stream(k), y.at(k))));
                    }
                }
            },
        )
    }

    fn inner(&self, a: &[f64], b: &[f64]) -> Terms {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let (mut product, mut square) = (Zeroable::zeroed(), Zeroable::zeroed());
                for row in 0..3 * layout.rows {
                    let (a, b) = (layout.row(a, row, 0), layout.row(b, row, 0));
                    for k in 0..layout.vectors::<L::Vector>() {
                        (product, square) = (
                            l.inner_plus(a.at(k), b.at(k), product),
                            l.square_plus(b.at(k), square),
                        );
                    }
                }
                [l.total(product), Complex::ZERO, l.sum(square).into(), Complex::ZERO]
            },
        )
    }

    fn stabilising_sums(&self, [shadow, t, y, m]: [&[f64]; 4]) -> Terms {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let [mut shadow_s, mut shadow_t, mut ts, mut squares]: [Parts<L::Vector>; 4] =
                    Zeroable::zeroed();
                for row in 0..3 * layout.rows {
                    let (shadow, t) = (layout.row(shadow, row, 0), layout.row(t, row, 0));
                    let (y, m) = (layout.row(y, row, 0), layout.row(m, row, 0));
                    for k in 0..layout.vectors::<L::Vector>() {
                        let (shadow, t, s) =
                            (shadow.at(k), t.at(k), divided(l, y.at(k), m.stream(k)));
                        (shadow_s, shadow_t) =
                            (l.inner_plus(shadow, s, shadow_s), l.inner_plus(shadow, t, shadow_t));
                        ts = l.inner_plus(t, s, ts);
                        squares = [l.square_plus(t, squares[0]), l.square_plus(s, squares[1])];
                    }
                }
                [l.total(shadow_s), l.total(shadow_t), l.total(ts), l.total(squares)]
            },
        )
    }

    fn update(
        &self,
        [x, y, p]: [&mut [f64]; 3],
        [t, v, m]: [&[f64]; 3],
        Step { alpha, omega, beta }: Step,
    ) -> f64 {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let (minus_omega, minus_both) = (l.spread(-omega), l.spread(-beta * omega));
                let (alpha, omega, beta) = (l.spread(alpha), l.spread(omega), l.spread(beta));
                let mut square = Zeroable::zeroed();
                for row in 0..3 * layout.rows {
                    let (mut x, mut y, mut p) =
                        (layout.row_mut(x, row), layout.row_mut(y, row), layout.row_mut(p, row));
                    let (t, v, m) =
                        (layout.row(t, row, 0), layout.row(v, row, 0), layout.row(m, row, 0));
                    for k in 0..layout.vectors::<L::Vector>() {
                        x.set(
                            k,
                            l.times_plus(omega, y.at(k), l.times_plus(alpha, p.at(k), x.at(k))),
                        );
                        let r =
                            l.times_plus(minus_omega, t.stream(k), divided(l, y.at(k), m.at(k)));
                        let fresh = l.times(m.stream(k), l.times_plus(minus_both, v.stream(k), r));
                        y.set(k, r);
                        p.set(k, l.times_plus(beta, p.at(k), fresh));
                        square = l.square_plus(r, square);
                    }
                }
                l.sum(square)
            },
        )
    }
}
