//! GMRES with deflated restarts (Morgan, 2002).
//!
//! It restarts only when its memory is full. It then keeps the harmonic Ritz vectors nearest to 0,
//! which are the resonances that a plain restart would have to find all over again.

mod basis;
mod least_squares;

use bytemuck::cast_slice;
use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef};
use ringfield_comm::Operation;
use ringfield_compute::Team;

use self::basis::Basis;
use self::least_squares::LeastSquares;
use crate::Complex;
use crate::dense::{matrix, square};
use crate::slab::Slab;

/// The bounds on the vectors that it holds. Beyond the second, they cost more time than they save.
const VECTORS: [usize; 2] = [10, 500];

/// What a guess leaves is rougher than b, and slower to reduce. So it is taken only if that is little.
const MOST_LEFT_BY_A_GUESS: f64 = 0.02;

#[derive(Default)]
pub(super) struct Gmres {
    basis: Basis,
}

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) team: &'a Team,
    pub(super) slab: &'a Slab,
    /// The bytes that a rank's vectors may take.
    pub(super) memory: f64,
    /// The size of residual to reach.
    pub(super) target: f64,
}

impl Gmres {
    /// Solves y − N y = b, and replaces `b` by y. `leave` applies N in place. `goes_on` gets each
    /// iteration's residual. Returns the restarts. Collective.
    pub(super) fn solve(
        &mut self,
        Task { team, slab, memory, target }: Task,
        b: &mut [Complex],
        guess: Option<&[Complex]>,
        leave: &mut dyn FnMut(&mut [Complex]),
        goes_on: &mut dyn FnMut(f64) -> bool,
    ) -> usize {
        let fitting = (memory / size_of_val(b).max(1) as f64) as u64;
        let most = (slab.comm.all_reduce_value(fitting, Operation::Min) as usize)
            .clamp(VECTORS[0], VECTORS[1]);
        let (basis, mut vector) = (&mut self.basis, b.to_vec());
        basis.reset(b.len(), most);
        b.fill(Complex::ZERO);
        if let Some(guess) = guess {
            take_guess(slab, guess, leave, &mut vector, b);
        }
        let side = basis.orthogonalise(team, slab, &mut vector);
        basis.push(&vector, side[0].re);
        let (mut small, mut restarts) = (LeastSquares::new(side), 0);
        let mut may_go_on = guess.is_none() || goes_on(small.residual());
        while may_go_on && small.residual() > target {
            if basis.count == most {
                basis.add_to(team, &small.solution(), b);
                (small, restarts) = (deflate(team, slab, basis, &small), restarts + 1);
            }
            // N spans the same spaces as I − N, without the cancellation of orthogonalising nearly I.
            vector.copy_from_slice(basis.last());
            leave(&mut vector);
            let mut column = basis.orthogonalise(team, slab, &mut vector);
            basis.push(&vector, column[basis.count].re);
            column.iter_mut().for_each(|entry| *entry = -*entry);
            column[basis.count - 2] += 1.0;
            small.push(column);
            may_go_on = goes_on(small.residual());
        }
        basis.add_to(team, &small.solution(), b);
        restarts
    }
}

/// Makes `solution` the multiple of `guess` that leaves the least `residual`. Collective.
fn take_guess(
    slab: &Slab,
    guess: &[Complex],
    leave: &mut dyn FnMut(&mut [Complex]),
    residual: &mut [Complex],
    solution: &mut [Complex],
) {
    let mut image = guess.to_vec();
    leave(&mut image);
    image.iter_mut().zip(guess).for_each(|(image, guess)| *image = guess - *image);
    let mut sums = [
        image.iter().zip(&*residual).map(|(a, b)| a.conj() * b).sum(),
        square(cast_slice(&image)).into(),
        square(cast_slice(residual)).into(),
    ];
    slab.sum(&mut sums);
    let factor = sums[0] / sums[1].re;
    let left = 1.0 - sums[0].norm_sqr() / (sums[1].re * sums[2].re);
    if left < MOST_LEFT_BY_A_GUESS.powi(2) {
        residual.iter_mut().zip(image).for_each(|(residual, image)| *residual -= factor * image);
        solution.iter_mut().zip(guess).for_each(|(solution, guess)| *solution = factor * guess);
    }
}

/// Shrinks the basis to the vectors worth keeping and the residual. Rank 0 picks for all. Collective.
fn deflate(team: &Team, slab: &Slab, basis: &mut Basis, small: &LeastSquares) -> LeastSquares {
    let (rows, kept) = (basis.count, basis.count / 2);
    let mut numbers = Vec::new();
    if slab.comm.is_root() {
        let [h, residual] = small.parts();
        let weights = kept_space(h.as_ref(), residual.as_ref(), kept);
        let next_h =
            weights.adjoint() * &h * weights.submatrix(0, 0, rows - 1, weights.ncols() - 1);
        for part in [&weights, &next_h, &(weights.adjoint() * residual)] {
            numbers.extend(part.col_iter().flat_map(|column| column.iter().copied()));
        }
    }
    numbers.resize(slab.comm.broadcast_value(numbers.len(), 0), Complex::ZERO);
    slab.comm.broadcast(&mut numbers, 0);
    let count = if numbers.len() > rows + 1 { kept + 1 } else { 1 };
    let (weights, rest) = numbers.split_at(rows * count);
    let (h, side) = rest.split_at(count * (count - 1));
    basis.recombine(team, matrix(weights, rows, count));
    let mut next = LeastSquares::new(side.to_vec());
    h.chunks_exact(count).for_each(|column| next.push(column.to_vec()));
    next
}

/// An orthonormal basis of the `kept` harmonic Ritz vectors nearest to 0, and then of the residual.
/// They are the eigenvectors of H's square part, with Hᴴ⁻¹ times its last row's square added.
fn kept_space(h: MatRef<Complex>, residual: MatRef<Complex>, kept: usize) -> Mat<Complex> {
    let size = h.ncols();
    let (square, last) = h.split_at_row(size);
    let harmonic = square
        + square.adjoint().to_owned().partial_piv_lu().solve(last.adjoint().to_owned()) * last;
    let parts = harmonic.is_all_finite().then(|| harmonic.eigen().ok()).flatten();
    let mut columns = Mat::zeros(size + 1, if parts.is_some() { kept + 1 } else { 1 });
    if let Some(parts) = parts {
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| parts.S()[a].norm_sqr().total_cmp(&parts.S()[b].norm_sqr()));
        for (place, &number) in order[..kept].iter().enumerate() {
            columns.col_mut(place).subrows_mut(0, size).copy_from(parts.U().col(number));
        }
    }
    let last = columns.ncols() - 1;
    columns.col_mut(last).copy_from(residual.col(0));
    columns.qr().compute_thin_Q()
}
