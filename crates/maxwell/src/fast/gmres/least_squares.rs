//! The small problem min |c − H y|, solved by Givens's rotations as H gains columns.

use faer::Mat;

use crate::Complex;

#[derive(Default)]
pub(super) struct LeastSquares {
    /// H, and the triangle that the rotations make of it.
    columns: Vec<[Vec<Complex>; 2]>,
    /// c, and c rotated.
    sides: [Vec<Complex>; 2],
    /// Each turns a row and the one after it.
    rotations: Vec<(usize, [Complex; 2])>,
}

fn rotate(vector: &mut [Complex], (row, [p, q]): (usize, [Complex; 2])) {
    let (upper, lower) = (vector[row], vector[row + 1]);
    (vector[row], vector[row + 1]) = (p.conj() * upper + q.conj() * lower, p * lower - q * upper);
}

impl LeastSquares {
    pub(super) fn new(side: Vec<Complex>) -> LeastSquares {
        LeastSquares { sides: [side.clone(), side], ..LeastSquares::default() }
    }

    /// No column may be shorter than c or than the one before.
    pub(super) fn push(&mut self, column: Vec<Complex>) {
        self.sides.iter_mut().for_each(|side| side.resize(column.len(), Complex::ZERO));
        let mut rotated = column.clone();
        self.rotations.iter().for_each(|&rotation| rotate(&mut rotated, rotation));
        for row in (self.columns.len()..column.len() - 1).rev() {
            let size = (rotated[row].norm_sqr() + rotated[row + 1].norm_sqr()).sqrt();
            if size > 0.0 {
                let rotation = (row, [rotated[row] / size, rotated[row + 1] / size]);
                rotate(&mut rotated, rotation);
                rotate(&mut self.sides[1], rotation);
                self.rotations.push(rotation);
            }
        }
        self.columns.push([column, rotated]);
    }

    /// |c − H y|
    pub(super) fn residual(&self) -> f64 {
        self.sides[1][self.columns.len()..].iter().map(Complex::norm_sqr).sum::<f64>().sqrt()
    }

    pub(super) fn solution(&self) -> Vec<Complex> {
        let mut y = self.sides[1][..self.columns.len()].to_vec();
        for (number, [_, triangle]) in self.columns.iter().enumerate().rev() {
            let value = y[number] / triangle[number];
            y[..number].iter_mut().zip(triangle).for_each(|(y, entry)| *y -= entry * value);
            y[number] = value;
        }
        y
    }

    /// H, and c − H y as a column.
    pub(super) fn parts(&self) -> [Mat<Complex>; 2] {
        let (rows, y) = (self.sides[0].len(), self.solution());
        let h = Mat::from_fn(rows, y.len(), |row, column| {
            self.columns[column][0].get(row).copied().unwrap_or_default()
        });
        let left = Mat::from_fn(rows, 1, |row, _| {
            self.sides[0][row] - (0..y.len()).map(|n| h[(row, n)] * y[n]).sum::<Complex>()
        });
        [h, left]
    }
}
