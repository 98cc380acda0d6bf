//! Galerkin's system Qᵀ A Q y = Qᵀ b, which every rank holds, and what its solutions leave over.

use bytemuck::cast_slice;
use faer::Mat;
use faer::linalg::solvers::Solve;

use super::interpolation::Interpolation;
use super::node::Drive;
use super::sketch::BUCKETS;
use crate::Complex;
use crate::dense::{Effect, column, matrix, matrix_mut, multiply, square};

/// What a new vector adds, node after node.
#[derive(Default)]
pub(super) struct Growth {
    /// The matrix's new column and row.
    pub(super) columns: Vec<Complex>,
    pub(super) rows: Vec<Complex>,
    /// Its product with each drive's b.
    pub(super) sides: Vec<Complex>,
    /// The sketch of −A q, and then the feeds' currents.
    pub(super) readings: Vec<Complex>,
}

/// At one frequency: the sizes of the residual, of b, and of the feeds' currents.
pub(super) type Sizes = [f64; 3];

pub(super) struct Reduced {
    nodes: usize,
    drives: Vec<Drive>,
    size: usize,
    /// Each node's matrix.
    matrices: Vec<Complex>,
    /// By vector, node and drive.
    sides: Vec<Complex>,
    /// For each drive and then each vector, a column for each node.
    readings: Vec<Complex>,
}

impl Reduced {
    pub(super) fn new(nodes: usize, drives: Vec<Drive>, readings: Vec<Complex>) -> Reduced {
        Reduced { nodes, drives, size: 0, matrices: Vec::new(), sides: Vec::new(), readings }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn grow(&mut self, Growth { columns, rows, sides, readings }: Growth) {
        let (old, size) = (self.size, self.size + 1);
        let entry = |place: usize| match (place / (size * size), place % size, place / size % size)
        {
            (node, row, column) if column == old => columns[node * size + row],
            (node, row, column) if row == old => rows[node * size + column],
            (node, row, column) => self.matrices[(node * old + column) * old + row],
        };
        self.matrices = (0..self.nodes * size * size).map(entry).collect();
        self.sides.extend(sides);
        self.readings.extend(readings);
        self.size = size;
    }

    /// y at `k`.
    pub(super) fn solve(&self, weights: &[Complex], k: f64) -> Vec<Complex> {
        let (size, drives) = (self.size, self.drives.len());
        let mut numbers = vec![Complex::ZERO; size * size];
        multiply(
            matrix_mut(&mut numbers, size * size, 1),
            Effect::Set,
            matrix(&self.matrices, size * size, self.nodes),
            column(weights),
        );
        let phases: Vec<_> = self.drives.iter().map(|drive| drive.phase(k)).collect();
        let side = Mat::from_fn(size, 1, |row, _| {
            let entries =
                self.sides[row * self.nodes * drives..][..self.nodes * drives].iter().enumerate();
            entries
                .map(|(place, entry)| entry * weights[place / drives] * phases[place % drives])
                .sum::<Complex>()
        });
        matrix(&numbers, size, size).partial_piv_lu().solve(side).col(0).iter().copied().collect()
    }

    /// Fills in the sizes at each of `wavenumbers`.
    pub(super) fn measure(
        &self,
        interpolation: &Interpolation,
        wavenumbers: &[f64],
        sizes: &mut [Sizes],
    ) {
        let (driven, all) =
            (self.drives.len() * self.nodes, (self.drives.len() + self.size) * self.nodes);
        let (rows, count, mut mixes) = (self.readings.len() / all, wavenumbers.len(), Vec::new());
        for &k in wavenumbers {
            let weights = interpolation.weights(k);
            let amounts =
                self.drives.iter().map(|drive| drive.phase(k)).chain(self.solve(&weights, k));
            amounts.for_each(|amount| mixes.extend(weights.iter().map(|weight| weight * amount)));
        }
        let ((of_drives, of_basis), (drives, basis)) = (
            matrix(&self.readings, rows, all).split_at_col(driven),
            matrix(&mixes, all, count).split_at_row(driven),
        );
        let mut sums = vec![Complex::ZERO; rows * count];
        let length = |numbers: &[Complex]| square(cast_slice(numbers)).sqrt();
        multiply(matrix_mut(&mut sums, rows, count), Effect::Set, of_drives, drives);
        sizes
            .iter_mut()
            .zip(sums.chunks_exact(rows))
            .for_each(|(sizes, sums)| sizes[1] = length(&sums[..BUCKETS]));
        multiply(matrix_mut(&mut sums, rows, count), Effect::Add, of_basis, basis);
        for (sizes, sums) in sizes.iter_mut().zip(sums.chunks_exact(rows)) {
            (sizes[0], sizes[2]) = (length(&sums[..BUCKETS]), length(&sums[BUCKETS..]));
        }
    }
}
