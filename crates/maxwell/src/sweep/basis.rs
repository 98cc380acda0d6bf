//! Q: orthonormal fields on the whole slab, which are 0 on fixed edges.
//!
//! A plane keeps its real and imaginary parts apart, so products with Q are real ones.

use faer::MatRef;
use ringfield_compute::Team;

use crate::Complex;
use crate::dense::{Effect, matrix, matrix_mut, multiply, square};
use crate::fields::Fields;
use crate::plane::PlaneLayout;
use crate::slab::{Extended, Planes, Slab};

/// A field with less than this share of it outside the basis adds only rounding.
const LEAST_NOVELTY: f64 = 1e-13;

pub(super) struct Basis {
    layout: PlaneLayout,
    /// The planes of a vector: the slab's, and then the two beside it.
    planes: usize,
    pub(super) count: usize,
    numbers: Planes,
}

/// Turns a `plane` v into v̄, and makes `other` j v̄.
#[inline(always)]
pub(super) fn make_partner(layout: PlaneLayout, plane: &mut [f64], other: &mut [f64]) {
    for row in 0..3 * layout.rows {
        let (start, padded) = (layout.row_start(row), layout.padded);
        let (re, im) = plane[start..][..2 * padded].split_at_mut(padded);
        let (other_re, other_im) = other[start..][..2 * padded].split_at_mut(padded);
        for n in 0..padded {
            (other_re[n], other_im[n], im[n]) = (im[n], re[n], -im[n]);
        }
    }
}

impl Basis {
    /// The bytes of one vector.
    pub(super) fn bytes_a_vector(slab: &Slab) -> f64 {
        ((slab.most_planes() + 2) * slab.layout.len() * size_of::<f64>()) as f64
    }

    pub(super) fn new(slab: &Slab, most: usize) -> Basis {
        let planes = slab.planes.len() + 2;
        Basis {
            layout: slab.layout,
            planes,
            count: 0,
            numbers: Planes::with_room(most * planes, slab.layout.len()),
        }
    }

    pub(super) fn vector(&self, number: usize) -> Extended<'_> {
        let (first, len) = (number * self.planes, self.layout.len());
        let beside = [2, 1].map(|back| self.numbers.plane(first + self.planes - back));
        Extended { own: &self.numbers.numbers()[first * len..][..(self.planes - 2) * len], beside }
    }

    /// One of the slab's planes of each vector, as a column.
    fn plane(&self, plane: usize) -> MatRef<'_, f64> {
        let len = self.layout.len();
        matrix(self.numbers.numbers(), self.planes * len, self.count).subrows(plane * len, len)
    }

    /// Adds qᵀv for each vector q, over one plane, to a column of `sums` for each v. `pairs` holds
    /// v̄ and j v̄ for each.
    pub(super) fn add_products(&self, plane: usize, pairs: &[f64], sums: &mut [Complex]) {
        let (len, columns) = (self.layout.len(), pairs.len() / self.layout.len());
        let mut parts = vec![0.0; self.count * columns];
        multiply(
            matrix_mut(&mut parts, self.count, columns),
            Effect::Set,
            self.plane(plane).transpose(),
            matrix(pairs, len, columns),
        );
        for (number, sum) in sums.iter_mut().enumerate() {
            let place = number / self.count * 2 * self.count + number % self.count;
            *sum += Complex::new(parts[place], parts[place + self.count]);
        }
    }

    /// Adds Q times `weights` to one plane of a field. `spare` has room for two.
    pub(super) fn add_to(
        &self,
        plane: usize,
        weights: &[Complex],
        field: &mut [f64],
        spare: &mut [f64],
    ) {
        let (layout, len) = (self.layout, self.layout.len());
        let parts = matrix::<f64>(bytemuck::cast_slice(weights), 2, weights.len()).transpose();
        multiply(
            matrix_mut(spare, len, 2),
            Effect::Set,
            self.plane(plane).subcols(0, weights.len()),
            parts,
        );
        for start in (0..3 * layout.rows).map(|row| layout.row_start(row)) {
            let (re, im) = field[start..][..2 * layout.padded].split_at_mut(layout.padded);
            let [(a, b), (c, d)] = [0, len]
                .map(|part| spare[part + start..][..2 * layout.padded].split_at(layout.padded));
            for n in 0..layout.padded {
                (re[n], im[n]) = (re[n] + a[n] - d[n], im[n] + b[n] + c[n]);
            }
        }
    }

    /// Adds what is new in the field x, and gives its weights on the vectors. Collective.
    pub(super) fn extend(&mut self, team: &Team, slab: &Slab, fields: &mut Fields) -> Vec<Complex> {
        let (layout, len, planes) = (self.layout, self.layout.len(), slab.planes.len());
        let share = planes.div_ceil(team.threads());
        let mut sums = vec![vec![Complex::ZERO; self.count]; planes.div_ceil(share)];
        team.for_each(sums.iter_mut().enumerate(), |(thread, sums)| {
            // q̄ᵀx is the conjugate of qᵀx̄, and x̄'s own conjugate is x.
            let mut pair = vec![0.0; 2 * len];
            for plane in thread * share..planes.min((thread + 1) * share) {
                let (first, second) = pair.split_at_mut(len);
                first.copy_from_slice(fields.x.plane(plane));
                for row in 0..3 * layout.rows {
                    let (start, padded) = (layout.row_start(row), layout.padded);
                    for n in start..start + padded {
                        (second[n], second[n + padded]) = (-first[n + padded], first[n]);
                    }
                }
                self.add_products(plane, &pair, sums);
            }
        });
        let mut weights: Vec<Complex> =
            (0..self.count).map(|n| sums.iter().map(|sums| sums[n].conj()).sum()).collect();
        slab.sum(&mut weights);

        let (opposites, mut squares): (Vec<_>, _) =
            (weights.iter().map(|weight| -weight).collect(), vec![[Complex::ZERO]; planes]);
        let mut tasks: Vec<_> = fields.x.planes_mut().zip(&mut squares).enumerate().collect();
        team.for_each(tasks.chunks_mut(share), |tasks| {
            let mut spare = vec![0.0; 2 * len];
            for (plane, (x, [sum])) in tasks {
                self.add_to(*plane, &opposites, x, &mut spare);
                *sum = square(x).into();
            }
        });
        let size = slab.total(&squares)[0].re.sqrt();
        if size > LEAST_NOVELTY * square(bytemuck::cast_slice(&weights)).sqrt() {
            team.for_each_run(fields.x.planes_mut(), |x| {
                x.iter_mut().for_each(|value| *value *= size.recip())
            });
            fields.complete(slab);
            let field = fields.extended();
            field
                .own
                .chunks_exact(len)
                .chain(field.beside)
                .for_each(|plane| self.numbers.push(plane));
            self.count += 1;
            weights.push(size.into());
        }
        weights
    }
}
