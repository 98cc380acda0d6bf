//! One step of block elimination on a dense matrix, and what it does to a vector.

use faer::MatMut;
use faer::linalg::solvers::DenseSolveCore;
use faer::reborrow::{Reborrow, ReborrowMut};

use crate::Complex;
use crate::dense::{Effect, column, column_mut, matrix, matrix_mut, multiply};

/// Up to this many pivots, calling the library costs more than the arithmetic.
const FEW: usize = 4;

/// A matrix [P Q; R S] whose block P is eliminated. Its factors are R P⁻¹ and [P⁻¹, −P⁻¹ Q]ᵀ.
#[derive(Clone, Copy, Default)]
pub(super) struct Front {
    pub(super) pivots: usize,
    pub(super) rest: usize,
}

impl Front {
    pub(super) fn size(self) -> usize {
        self.pivots + self.rest
    }

    /// The numbers in its factors.
    pub(super) fn stored(self) -> usize {
        self.pivots * (self.rest + self.size())
    }

    /// Fills `factors`, and leaves S − R P⁻¹ Q in the place of S.
    pub(super) fn eliminate(self, numbers: &mut [Complex], factors: &mut [Complex]) {
        let Front { pivots, rest } = self;
        let (mut p, q, r, s) =
            matrix_mut(numbers, self.size(), self.size()).split_at_mut(pivots, pivots);
        invert(p.rb_mut());
        let (lower, upper) = factors.split_at_mut(rest * pivots);
        let (mut inverse, coupling) =
            matrix_mut(upper, self.size(), pivots).split_at_row_mut(pivots);
        inverse.copy_from(p.rb().transpose());
        multiply(coupling, Effect::SetNegative, q.rb().transpose(), inverse.rb());
        multiply(matrix_mut(lower, rest, pivots), Effect::Set, r.rb(), p.rb());
        multiply(s, Effect::Subtract, matrix(lower, rest, pivots), q.rb());
    }

    /// rest −= R P⁻¹ pivots
    #[inline]
    pub(super) fn forward(self, factors: &[Complex], pivots: &[Complex], rest: &mut [Complex]) {
        if self.pivots > FEW {
            return multiply(
                column_mut(rest),
                Effect::Subtract,
                matrix(factors, self.rest, self.pivots),
                column(pivots),
            );
        }
        for (number, &value) in pivots.iter().enumerate() {
            rest.iter_mut()
                .zip(&factors[number * self.rest..])
                .for_each(|(sum, factor)| *sum -= factor * value);
        }
    }

    /// The pivots' solution, from their right-hand sides and then the rest's solution in `known`.
    #[inline]
    pub(super) fn backward(self, factors: &[Complex], known: &[Complex], solution: &mut [Complex]) {
        let upper = &factors[self.rest * self.pivots..];
        if self.pivots > FEW {
            return multiply(
                column_mut(solution),
                Effect::Set,
                matrix(upper, self.size(), self.pivots).transpose(),
                column(known),
            );
        }
        for (number, value) in solution.iter_mut().enumerate() {
            *value = known
                .iter()
                .zip(&upper[number * self.size()..])
                .map(|(known, factor)| known * factor)
                .sum();
        }
    }
}

fn invert(mut block: MatMut<Complex>) {
    let size = block.nrows();
    if size > 4 * FEW {
        let inverse = block.partial_piv_lu().inverse();
        return block.copy_from(inverse);
    }
    // Gauss and Jordan's method, in place. The band's shift keeps the pivots from 0.
    for pivot in 0..size {
        let inverse = std::mem::replace(&mut block[(pivot, pivot)], Complex::ONE).inv();
        (0..size).for_each(|column| block[(pivot, column)] *= inverse);
        for row in (0..size).filter(|&row| row != pivot) {
            let factor = std::mem::take(&mut block[(row, pivot)]);
            for column in 0..size {
                let term = factor * block[(pivot, column)];
                block[(row, column)] -= term;
            }
        }
    }
}

/// Adds the block S of `child`'s numbers to the rows and columns `places` of a matrix of `size`.
pub(super) fn extend_add(
    child: Front,
    numbers: &[Complex],
    places: &[u32],
    target: &mut [Complex],
    size: usize,
) {
    for (column, &place) in (child.pivots..).zip(places) {
        let target = &mut target[place as usize * size..][..size];
        let values = &numbers[column * child.size() + child.pivots..][..child.rest];
        places.iter().zip(values).for_each(|(&row, value)| target[row as usize] += value);
    }
}
