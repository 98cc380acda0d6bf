//! Complex arithmetic on vectors that keep their real and imaginary parts apart.

use ringfield_compute::Lanes;

use crate::Complex;
use crate::plane::Parts;

pub(crate) trait ComplexLanes: Lanes<Real = f64> {
    #[inline(always)]
    fn spread(self, value: Complex) -> Parts<Self::Vector> {
        [self.splat(value.re), self.splat(value.im)]
    }

    /// a − b
    #[inline(always)]
    fn minus(self, a: Parts<Self::Vector>, b: Parts<Self::Vector>) -> Parts<Self::Vector> {
        [self.sub(a[0], b[0]), self.sub(a[1], b[1])]
    }

    /// a x, for a real x
    #[inline(always)]
    fn scaled(self, a: Parts<Self::Vector>, x: Self::Vector) -> Parts<Self::Vector> {
        [self.mul(a[0], x), self.mul(a[1], x)]
    }

    /// a b
    #[inline(always)]
    fn times(self, a: Parts<Self::Vector>, b: Parts<Self::Vector>) -> Parts<Self::Vector> {
        [
            self.neg_mul_add(a[1], b[1], self.mul(a[0], b[0])),
            self.mul_add(a[1], b[0], self.mul(a[0], b[1])),
        ]
    }

    /// c + a b
    #[inline(always)]
    fn times_plus(
        self,
        a: Parts<Self::Vector>,
        b: Parts<Self::Vector>,
        c: Parts<Self::Vector>,
    ) -> Parts<Self::Vector> {
        [
            self.neg_mul_add(a[1], b[1], self.mul_add(a[0], b[0], c[0])),
            self.mul_add(a[1], b[0], self.mul_add(a[0], b[1], c[1])),
        ]
    }

    /// a* b
    #[inline(always)]
    fn inner(self, a: Parts<Self::Vector>, b: Parts<Self::Vector>) -> Parts<Self::Vector> {
        [
            self.mul_add(a[1], b[1], self.mul(a[0], b[0])),
            self.neg_mul_add(a[1], b[0], self.mul(a[0], b[1])),
        ]
    }

    /// c + a* b. The product is formed apart, so that a running sum waits for one addition only.
    #[inline(always)]
    fn inner_plus(
        self,
        a: Parts<Self::Vector>,
        b: Parts<Self::Vector>,
        c: Parts<Self::Vector>,
    ) -> Parts<Self::Vector> {
        let [re, im] = self.inner(a, b);
        [self.add(c[0], re), self.add(c[1], im)]
    }

    /// c + |a|²
    #[inline(always)]
    fn square_plus(self, a: Parts<Self::Vector>, c: Self::Vector) -> Self::Vector {
        self.add(c, self.mul_add(a[1], a[1], self.mul(a[0], a[0])))
    }

    #[inline(always)]
    fn total(self, a: Parts<Self::Vector>) -> Complex {
        Complex::new(self.sum(a[0]), self.sum(a[1]))
    }
}

impl<L: Lanes<Real = f64>> ComplexLanes for L {}
