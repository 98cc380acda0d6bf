//! The solver's fused vector operations, on one plane at a time.

use bytemuck::Zeroable;
use ringfield_compute::{Doubles, InstructionSet, Routine, Simd};

use crate::Complex;
use crate::complex_lanes::ComplexLanes;
use crate::plane::{Parts, PlaneLayout};

/// `m` holds the preconditioner's diagonal. Each sum is in an order that the plane alone fixes.
pub(crate) trait PlaneOps: Send + Sync {
    /// y = m (r − c v) + β y, or in place of r if there is none: y = m (y − c v).
    fn precondition(
        &self,
        y: &mut [f64],
        r: Option<(&[f64], Complex)>,
        v: &[f64],
        c: Complex,
        m: &[f64],
    );
    /// a·b and |b|².
    fn inner(&self, a: &[f64], b: &[f64]) -> [Complex; 2];
    /// With s = y / m: t·s, and |t|² + j |s|².
    fn stabilising_sums(&self, t: &[f64], y: &[f64], m: &[f64]) -> [Complex; 2];
    /// x += α p + ω y, and y = y / m − ω t. Returns shadow·y and |y|².
    fn update(
        &self,
        x_y: [&mut [f64]; 2],
        p_t_m_shadow: [&[f64]; 4],
        alpha: Complex,
        omega: Complex,
    ) -> [Complex; 2];
}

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
    fn precondition(
        &self,
        y: &mut [f64],
        r: Option<(&[f64], Complex)>,
        v: &[f64],
        c: Complex,
        m: &[f64],
    ) {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let minus_c = l.spread(-c);
                for row in 0..3 * layout.rows {
                    let (mut y, v, m) =
                        (layout.row_mut(y, row), layout.row(v, row, 0), layout.row(m, row, 0));
                    if let Some((r, beta)) = r {
                        let (r, beta) = (layout.row(r, row, 0), l.spread(beta));
                        for k in 0..layout.vectors::<L::Vector>() {
                            let fresh = l.times(m.at(k), l.times_plus(minus_c, v.at(k), r.at(k)));
                            y.set(k, l.times_plus(beta, y.at(k), fresh));
                        }
                    } else {
                        for k in 0..layout.vectors::<L::Vector>() {
                            y.set(k, l.times(m.at(k), l.times_plus(minus_c, v.at(k), y.at(k))));
                        }
                    }
                }
            },
        )
    }

    fn inner(&self, a: &[f64], b: &[f64]) -> [Complex; 2] {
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
                [l.total(product), l.sum(square).into()]
            },
        )
    }

    fn stabilising_sums(&self, t: &[f64], y: &[f64], m: &[f64]) -> [Complex; 2] {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let [mut product, mut squares]: [Parts<L::Vector>; 2] = Zeroable::zeroed();
                for row in 0..3 * layout.rows {
                    let (t, y, m) =
                        (layout.row(t, row, 0), layout.row(y, row, 0), layout.row(m, row, 0));
                    for k in 0..layout.vectors::<L::Vector>() {
                        let s = divided(l, y.at(k), m.at(k));
                        product = l.inner_plus(t.at(k), s, product);
                        squares =
                            [l.square_plus(t.at(k), squares[0]), l.square_plus(s, squares[1])];
                    }
                }
                [l.total(product), l.total(squares)]
            },
        )
    }

    fn update(
        &self,
        [x, y]: [&mut [f64]; 2],
        [p, t, m, shadow]: [&[f64]; 4],
        alpha: Complex,
        omega: Complex,
    ) -> [Complex; 2] {
        let Vectorised(l, layout) = *self;
        l.vectorize(
            #[inline(always)]
            move || {
                let (alpha, minus_omega, omega) =
                    (l.spread(alpha), l.spread(-omega), l.spread(omega));
                let (mut product, mut square) = (Zeroable::zeroed(), Zeroable::zeroed());
                for row in 0..3 * layout.rows {
                    let (mut x, mut y) = (layout.row_mut(x, row), layout.row_mut(y, row));
                    let (p, t) = (layout.row(p, row, 0), layout.row(t, row, 0));
                    let (m, shadow) = (layout.row(m, row, 0), layout.row(shadow, row, 0));
                    for k in 0..layout.vectors::<L::Vector>() {
                        x.set(
                            k,
                            l.times_plus(omega, y.at(k), l.times_plus(alpha, p.at(k), x.at(k))),
                        );
                        let r = l.times_plus(minus_omega, t.at(k), divided(l, y.at(k), m.at(k)));
                        y.set(k, r);
                        (product, square) =
                            (l.inner_plus(shadow.at(k), r, product), l.square_plus(r, square));
                    }
                }
                [l.total(product), l.sum(square).into()]
            },
        )
    }
}
