//! The arithmetic of four home bodies and a run of visiting groups.
//!
//! With d = xⱼ − xᵢ, s = |d|² + ε² and w = s^(−3/2): aᵢ += mⱼ w d, aⱼ −= mᵢ w d, and the potentials
//! gain mⱼ w s and mᵢ w s.

use bytemuck::Zeroable;
use ringfield_compute::Lanes;

use super::source::{self, Source};

/// Home bodies in a pass. Their twelve sums stay in registers.
pub(in crate::gravity) const QUAD: usize = 4;

/// Four home bodies, each spread over all lanes, and their running sums.
pub(super) struct Quad<L: Lanes> {
    pub(super) lanes: L,
    pub(super) softening_squared: L::Vector,
    pub(super) bodies: [Source<L::Vector>; QUAD],
    /// For each body, 1 in the lanes that it meets and 0 in the others. `None` stands for all.
    pub(super) masks: Option<[L::Vector; QUAD]>,
    pub(super) accelerations: [[L::Vector; 3]; QUAD],
    /// These have no lanes, which would add a third to the solver's largest array.
    pub(super) potentials: [f64; QUAD],
}

/// One home body and a visitor in each lane.
struct Pair<V> {
    offset: [V; 3],
    square: V,
    home_mass: V,
    visitor_mass: V,
}

impl<L: Lanes> Quad<L> {
    /// Takes the pairs with the packed `groups`. If `MUTUAL`, each group's `sums` get the opposite
    /// terms: three of acceleration and, if `SUMS` is 4, the potential.
    #[inline(always)]
    pub(super) fn meet<const MUTUAL: bool, const SUMS: usize>(
        &mut self,
        groups: &[L::Vector],
        sums: &mut [[L::Vector; SUMS]],
    ) {
        let stride = source::vectors(L::SINGLE);
        let (mut upcoming, mut sums) = (groups[stride..].chunks_exact(stride), sums.iter_mut());
        // Weights are found one group ahead of their use. Their chain of operations is so long that
        // the processor would otherwise run out of other work to fill the wait.
        let mut ahead = self.weights(&groups[..stride]);
        for group in groups.chunks_exact(stride) {
            let weights = ahead;
            if let Some(next) = upcoming.next() {
                ahead = self.weights(next);
            }
            if !MUTUAL {
                self.add(group, weights, [L::Vector::zeroed(); SUMS]);
            } else if let Some(sums) = sums.next() {
                *sums = self.add(group, weights, *sums);
            }
        }
    }

    #[inline(always)]
    fn weights(&self, group: &[L::Vector]) -> [L::Vector; QUAD] {
        let mut squares = [L::Vector::zeroed(); QUAD];
        for (body, square) in squares.iter_mut().enumerate() {
            *square = self.pair(body, group).square;
        }
        inverse_cubes(self.lanes, squares)
    }

    /// Unrolled by hand, so that the sums are sure to be in registers.
    #[inline(always)]
    fn add<const SUMS: usize>(
        &mut self,
        group: &[L::Vector],
        weights: [L::Vector; QUAD],
        mut sums: [L::Vector; SUMS],
    ) -> [L::Vector; SUMS] {
        self.add_body(0, group, weights[0], &mut sums);
        self.add_body(1, group, weights[1], &mut sums);
        self.add_body(2, group, weights[2], &mut sums);
        self.add_body(3, group, weights[3], &mut sums);
        sums
    }

    #[inline(always)]
    fn add_body(
        &mut self,
        body: usize,
        group: &[L::Vector],
        weight: L::Vector,
        sums: &mut [L::Vector],
    ) {
        let (l, pair) = (self.lanes, self.pair(body, group));
        let (on_home, on_visitor) =
            (l.mul(weight, pair.visitor_mass), l.mul(weight, pair.home_mass));
        for (axis, home) in self.accelerations[body].iter_mut().enumerate() {
            *home = l.mul_add(on_home, pair.offset[axis], *home);
            sums[axis] = l.neg_mul_add(on_visitor, pair.offset[axis], sums[axis]);
        }
        if let Some(potential) = sums.get_mut(3) {
            *potential = l.mul_add(on_visitor, pair.square, *potential);
            self.potentials[body] += l.sum(l.mul(on_home, pair.square));
        }
    }

    #[inline(always)]
    fn pair(&self, body: usize, group: &[L::Vector]) -> Pair<L::Vector> {
        let (l, home, visitors) = (self.lanes, &self.bodies[body], source::unpack::<L>(group));
        let (mut offset, mut square) = (visitors.high, self.softening_squared);
        for (axis, d) in offset.iter_mut().enumerate() {
            *d = l.sub(*d, home.high[axis]);
            if L::SINGLE {
                *d = l.add(*d, l.sub(visitors.low[axis], home.low[axis]));
            }
            square = l.mul_add(*d, *d, square);
        }
        let Some(masks) = &self.masks else {
            return Pair { offset, square, home_mass: home.mass, visitor_mass: visitors.mass };
        };
        // A pair that is left out gets no mass, and s = 1 so that w is finite.
        let mask = masks[body];
        Pair {
            offset,
            square: l.mul_add(square, mask, l.sub(l.constant(1.0), mask)),
            home_mass: l.mul(home.mass, mask),
            visitor_mass: l.mul(visitors.mass, mask),
        }
    }
}

/// s^(−3/2), right to rounding.
#[inline(always)]
pub(in crate::gravity) fn inverse_cubes<L: Lanes>(
    l: L,
    mut values: [L::Vector; QUAD],
) -> [L::Vector; QUAD] {
    let one = l.constant(1.0);
    let mut shares_division = false;
    for s in &mut values {
        *s = match l.estimate_inverse_sqrt(*s) {
            Some(estimate) => refined_cube(l, *s, estimate),
            None if L::SINGLE => l.div(one, l.mul(*s, l.sqrt(*s))),
            None => {
                shares_division = true;
                l.mul(*s, l.sqrt(*s))
            }
        };
    }
    if !shares_division {
        return values;
    }
    // The divider sets the pace, so one division serves all. An f32 could not hold the product.
    let [a, b, c, d] = values;
    let (ab, cd) = (l.mul(a, b), l.mul(c, d));
    let shared = l.div(one, l.mul(ab, cd));
    let (over_ab, over_cd) = (l.mul(shared, cd), l.mul(shared, ab));
    [l.mul(over_ab, b), l.mul(over_ab, a), l.mul(over_cd, d), l.mul(over_cd, c)]
}

/// From y ≈ 1/√s to 14 bits, with h = 1 − s y²: s^(−3/2) = y³ (1 + 3h/2 + 15h²/8 + 35h³/16 + …).
#[inline(always)]
fn refined_cube<L: Lanes>(l: L, s: L::Vector, y: L::Vector) -> L::Vector {
    let square = l.mul(y, y);
    let (cube, h) = (l.mul(square, y), l.neg_mul_add(s, square, l.constant(1.0)));
    let mut series = l.constant(3.0 / 2.0);
    if !L::SINGLE {
        series =
            l.mul_add(l.mul_add(h, l.constant(35.0 / 16.0), l.constant(15.0 / 8.0)), h, series);
    }
    l.mul_add(l.mul(cube, h), series, cube)
}
