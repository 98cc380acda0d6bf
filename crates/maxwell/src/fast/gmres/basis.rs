//! The Krylov vectors: this rank's rows of each, and products with all of them at once.

use std::ops::Range;

use bytemuck::cast_slice;
use faer::{Mat, MatRef};
use ringfield_compute::Team;

use crate::Complex;
use crate::dense::{
    Effect, LINE, Numbers, column, column_mut, matrix, matrix_mut, multiply, square,
};
use crate::slab::Slab;

/// The numbers of a block of rows, which stay in the cache between two products.
const BLOCK: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Basis {
    rows: usize,
    pub(super) count: usize,
    most: usize,
    numbers: Numbers,
}

impl Basis {
    /// Empties it, and makes room for `most` vectors. They take memory only once they are there.
    pub(super) fn reset(&mut self, rows: usize, most: usize) {
        if (rows, most) != (self.rows, self.most) {
            (self.rows, self.most) = (rows, most);
            self.numbers = Numbers::with_room(self.stride() * most);
        }
        self.count = 0;
    }

    fn stride(&self) -> usize {
        self.rows.next_multiple_of(LINE)
    }

    pub(super) fn last(&self) -> &[Complex] {
        &self.numbers[(self.count - 1) * self.stride()..][..self.rows]
    }

    /// Adds `vector` over its `size`.
    pub(super) fn push(&mut self, vector: &[Complex], size: f64) {
        let (start, factor) =
            (self.count * self.stride(), if size > 0.0 { size.recip() } else { 0.0 });
        self.numbers.resize(start + self.stride());
        self.numbers[start..]
            .iter_mut()
            .zip(vector)
            .for_each(|(place, value)| *place = value * factor);
        self.count += 1;
    }

    /// Adds up what `work` gives for each block of rows, with the basis and `vector` there.
    fn by_blocks(
        &self,
        team: &Team,
        vector: &mut [Complex],
        terms: usize,
        work: impl Fn(MatRef<Complex>, &mut [Complex], &mut [Complex]) + Sync,
    ) -> Vec<Complex> {
        let share = self.rows.div_ceil(team.threads()).max(BLOCK / 32).next_multiple_of(LINE);
        let block = (BLOCK / self.count.max(1)).max(256).next_multiple_of(LINE);
        let mut sums = vec![vec![Complex::ZERO; terms]; self.rows.div_ceil(share)];
        team.for_each(
            vector.chunks_mut(share).zip(&mut sums).enumerate(),
            |(thread, (vector, sums))| {
                for (number, vector) in vector.chunks_mut(block).enumerate() {
                    let rows = matrix(&self.numbers, self.stride(), self.count)
                        .subrows(thread * share + number * block, vector.len());
                    work(rows, vector, sums);
                }
            },
        );
        (0..terms).map(|term| sums.iter().map(|sums| sums[term]).sum()).collect()
    }

    /// Takes the basis out of `vector` by Gram and Schmidt's method, twice. Gives what was taken,
    /// and then the size of what is left. Collective.
    pub(super) fn orthogonalise(
        &self,
        team: &Team,
        slab: &Slab,
        vector: &mut [Complex],
    ) -> Vec<Complex> {
        let count = self.count;
        let pass = |vector: &mut [Complex], known: &[Complex], measures: bool| {
            let mut sums = self.by_blocks(team, vector, count + 1, |rows, vector, sums| {
                if !known.is_empty() {
                    multiply(column_mut(vector), Effect::Subtract, rows, column(&known[..count]));
                }
                if measures {
                    multiply(
                        column_mut(&mut sums[..count]),
                        Effect::Add,
                        rows.adjoint(),
                        column(vector),
                    );
                    sums[count] += square(cast_slice(vector));
                }
            });
            if measures {
                slab.sum(&mut sums);
            }
            sums
        };
        let first = pass(vector, &[], true);
        let second = pass(vector, &first, true);
        pass(vector, &second, false);
        let left = (second[count].re - square(cast_slice(&second[..count]))).max(0.0).sqrt();
        (0..count).map(|n| first[n] + second[n]).chain([left.into()]).collect()
    }

    /// Adds the first vectors, times `weights`, to `target`.
    pub(super) fn add_to(&self, team: &Team, weights: &[Complex], target: &mut [Complex]) {
        self.by_blocks(team, target, 0, |rows, target, _| {
            multiply(
                column_mut(target),
                Effect::Add,
                rows.subcols(0, weights.len()),
                column(weights),
            );
        });
    }

    /// Replaces the vectors by the combinations of them in the columns of `weights`.
    pub(super) fn recombine(&mut self, team: &Team, weights: MatRef<Complex>) {
        let (stride, block) = (self.stride(), (BLOCK / self.count).max(64));
        let mut rest = matrix_mut(&mut self.numbers, stride, self.count).subrows_mut(0, self.rows);
        let mut blocks = Vec::new();
        for rows in (0..self.rows).step_by(block).map(|start| start..self.rows.min(start + block)) {
            let (own, after) = rest.split_at_row_mut(Range::len(&rows));
            blocks.push(own);
            rest = after;
        }
        team.for_each_run(blocks.into_iter(), |rows| {
            let mut combined = Mat::zeros(rows.nrows(), weights.ncols());
            multiply(combined.as_mut(), Effect::Set, rows.as_ref(), weights);
            rows.subcols_mut(0, weights.ncols()).copy_from(combined);
        });
        self.count = weights.ncols();
    }
}
