//! The modes of one axis, in which its differences are diagonal.
//!
//! With D the difference from nodes to cells and −D′ the one back, D V = U s and D′ U = V s.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatMut, MatRef};
use ringfield_compute::Team;

use crate::Complex;
use crate::dense::{Effect, LINE, Numbers, matrix, matrix_mut, multiply};
use crate::grid::Axis;
use crate::model::Boundary;
use crate::operator::{Differences, Operator};

/// Over k, this stands for an s of 0, so that no mode is a special case.
const LEAST_VALUE: f64 = 1e-30;

pub(in crate::fast) struct Modes {
    slots: usize,
    /// With the padding, whose modes are zero.
    pub(super) count: usize,
    /// s; V and U; and their inverses. Slots outside the grid have zeros.
    numbers: Numbers,
}

/// The modes of `axis`, with the padding.
pub(in crate::fast) fn mode_count(axis: &Axis) -> usize {
    (axis.cells + usize::from(axis.boundary == Boundary::Mur)).next_multiple_of(LINE)
}

impl Modes {
    /// Those of two axes. One rank finds each, so all have the same. Collective.
    pub(in crate::fast) fn of(operator: &Operator, team: &Team, axes: [usize; 2]) -> [Modes; 2] {
        let (comm, lines) = (&operator.slab.comm, &operator.grid.axes);
        let mut both = axes.map(|axis| Modes::zeros(&lines[axis]));
        let [first, second] = axes.map(|axis| (lines[axis].boundary, &operator.axes[axis].forward));
        let distinct = if first == second { 1 } else { 2 };
        let tasks = both.iter_mut().zip(axes).enumerate().take(distinct);
        team.for_each(
            tasks.filter(|(number, _)| number % comm.size() == comm.rank()),
            |(_, (modes, axis))| {
                if modes.find(&lines[axis], &operator.axes[axis], operator.k).is_none() {
                    modes.numbers.fill(f64::NAN.into());
                }
            },
        );
        for (number, modes) in both.iter_mut().enumerate().take(distinct) {
            comm.broadcast(&mut modes.numbers, number % comm.size());
        }
        if let ([first, second], 1) = (&mut both, distinct) {
            second.numbers.copy_from_slice(&first.numbers);
        }
        both
    }

    fn zeros(axis: &Axis) -> Modes {
        let (slots, count) = (axis.slots, mode_count(axis));
        Modes {
            slots,
            count,
            numbers: Numbers::zeros(count * (1 + 4 * slots.next_multiple_of(LINE))),
        }
    }

    fn start_of(&self, number: usize) -> usize {
        self.count * (1 + number * self.slots.next_multiple_of(LINE))
    }

    /// s.
    pub(super) fn values(&self) -> &[Complex] {
        &self.numbers[..self.count]
    }

    /// From modes to slots: V at nodes, or U at cells if `centred`.
    pub(super) fn synthesis(&self, centred: bool) -> MatRef<'_, Complex> {
        let numbers = &self.numbers[self.start_of(centred.into())..];
        matrix(numbers, self.slots.next_multiple_of(LINE), self.count).subrows(0, self.slots)
    }

    /// From slots to modes.
    pub(super) fn analysis(&self, centred: bool) -> MatRef<'_, Complex> {
        matrix(&self.numbers[self.start_of(2 + usize::from(centred))..], self.count, self.slots)
    }

    fn store(
        &mut self,
        centred: bool,
        first_slot: usize,
        basis: MatRef<Complex>,
        inverse: MatRef<Complex>,
    ) {
        let (size, count, slots) = (basis.nrows(), self.count, self.slots);
        let [forth, back] = [0, 2].map(|number| self.start_of(number + usize::from(centred)));
        let synthesis: MatMut<_> =
            matrix_mut(&mut self.numbers[forth..], slots.next_multiple_of(LINE), count);
        synthesis.submatrix_mut(first_slot, 0, size, size).copy_from(basis);
        matrix_mut(&mut self.numbers[back..], count, slots)
            .submatrix_mut(0, first_slot, size, size)
            .copy_from(inverse);
    }

    fn find(&mut self, axis: &Axis, differences: &Differences, k: f64) -> Option<()> {
        let mut d = Mat::<Complex>::zeros(axis.cells, axis.slots);
        for (cell, &[here, ahead]) in differences.forward.iter().enumerate().take(axis.cells) {
            d[(cell, cell)] += here;
            d[(cell, (cell + 1) % axis.slots)] += ahead;
        }
        let values: Vec<Complex> = if axis.is_periodic() {
            let parts = d.svd().ok()?;
            self.store(false, 0, parts.V(), parts.V().adjoint().to_owned().as_ref());
            self.store(true, 0, parts.U(), parts.U().adjoint().to_owned().as_ref());
            parts.S().column_vector().iter().copied().collect()
        } else {
            // Mur's condition leaves fewer cells than nodes, and a wall fewer nodes than cells.
            let (nodes, has_wall) = (axis.live_slots(false), axis.layers > 0);
            let live = d.subcols(nodes.start, nodes.len());
            let (values, bases) = diagonalise(if has_wall { live } else { live.transpose() })?;
            for (basis, centred) in bases.iter().zip([!has_wall, has_wall]) {
                let inverse = basis.partial_piv_lu().inverse();
                self.store(
                    centred,
                    if centred { 0 } else { nodes.start },
                    basis.as_ref(),
                    inverse.as_ref(),
                );
            }
            values
        };
        for (mode, value) in self.numbers[..self.count].iter_mut().enumerate() {
            let found = values.get(mode).filter(|value| value.norm() > LEAST_VALUE * k);
            *value = *found.unwrap_or(&(LEAST_VALUE * k).into());
        }
        Some(())
    }
}

/// For a bidiagonal T with one more row than columns: s, the Y with TᵀT Y = Y s², and T Y / s with
/// the null vector of Tᵀ after it.
fn diagonalise(tall: MatRef<Complex>) -> Option<(Vec<Complex>, [Mat<Complex>; 2])> {
    let size = tall.ncols();
    let mut square = Mat::zeros(size, size);
    multiply(square.as_mut(), Effect::Set, tall.transpose(), tall);
    let (squares, small) = eigenvectors(square.as_ref())?;
    let values: Vec<Complex> = squares.iter().map(|square| square.sqrt()).collect();
    let mut large = Mat::zeros(size + 1, size + 1);
    for (mode, value) in values.iter().map(Complex::inv).enumerate() {
        for row in 0..size {
            large[(row, mode)] += tall[(row, row)] * small[(row, mode)] * value;
            large[(row + 1, mode)] += tall[(row + 1, row)] * small[(row, mode)] * value;
        }
    }
    large[(0, size)] = Complex::from(size as f64 + 1.0).sqrt().inv();
    for row in 0..size {
        large[(row + 1, size)] = -large[(row, size)] * tall[(row, row)] / tall[(row + 1, row)];
    }
    Some((values, [small, large]))
}

/// An axis that is its own mirror image has even and odd modes. Finding them apart is four times
/// quicker.
fn eigenvectors(matrix: MatRef<Complex>) -> Option<(Vec<Complex>, Mat<Complex>)> {
    const ROUNDING: f64 = 1e-13;
    let solve = |matrix: MatRef<Complex>| {
        let parts = matrix.eigen().ok()?;
        Some((parts.S().column_vector().iter().copied().collect::<Vec<_>>(), parts.U().to_owned()))
    };
    let (size, mirrored) = (matrix.nrows(), matrix.reverse_rows().reverse_cols());
    if size < 4 || (matrix - mirrored).norm_max() > ROUNDING * matrix.norm_max() {
        return solve(matrix);
    }
    let (mut values, mut vectors) = (Vec::new(), Mat::zeros(size, size));
    for (sign, half) in [(1.0, size.div_ceil(2)), (-1.0, size / 2)] {
        let twin = |row: usize| Some(size - 1 - row).filter(|&twin| twin != row);
        let folded = |row, column| {
            matrix[(row, column)]
                + twin(column).map_or(Complex::ZERO, |twin| sign * matrix[(row, twin)])
        };
        let (own_values, own) = solve(Mat::from_fn(half, half, folded).as_ref())?;
        for (mode, row) in (0..half).flat_map(|mode| (0..half).map(move |row| (mode, row))) {
            vectors[(size - 1 - row, values.len() + mode)] = sign * own[(row, mode)];
            vectors[(row, values.len() + mode)] = own[(row, mode)];
        }
        values.extend(own_values);
    }
    Some((values, vectors))
}
