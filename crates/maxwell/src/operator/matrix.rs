//! The operator as a stored matrix: 13 diagonals for each component.

use bytemuck::{Zeroable, cast_slice};
use ringfield_compute::Team;

use super::Operator;
use super::product::Kernel;
use super::rows::{ENTRIES, columns};
use crate::complex_lanes::ComplexLanes;
use crate::grid::{Field, Slot};
use crate::plane::{Parts, PlaneLayout, Row};
use crate::slab::{Extended, Planes};

pub(super) struct Matrix<L> {
    lanes: L,
    layout: PlaneLayout,
    columns: [[(usize, Slot); ENTRIES]; 3],
    /// For each vector of rows, its 13 entries, in the order in which they are read.
    entries: Planes,
}

impl<L: ComplexLanes> Matrix<L> {
    pub(super) fn new(lanes: L, operator: &Operator, team: &Team) -> Matrix<L> {
        let (layout, planes) = (operator.slab.layout, operator.slab.planes.clone());
        let mut entries = Planes::zeros(planes.len(), 2 * ENTRIES * layout.samples());
        team.for_each_run(planes.zip(entries.planes_mut()), |(plane, numbers)| {
            operator.for_each_sample(
                Field::Electric,
                plane,
                |id| operator.medium.is_free(id),
                |edge| {
                    let (row, place) = layout.locate(edge.component, operator.local(edge.slot).1);
                    let (vector, lane) =
                        ((row * layout.padded + place) / L::WIDTH, place % L::WIDTH);
                    for (column, entry) in
                        operator.entries(edge.component, edge.slot).into_iter().enumerate()
                    {
                        let start = 2 * (vector * ENTRIES + column) * L::WIDTH + lane;
                        (numbers[start], numbers[start + L::WIDTH]) = (entry.re, entry.im);
                    }
                },
            );
        });
        Matrix { lanes, layout, columns: [0, 1, 2].map(columns), entries }
    }
}

impl<L: ComplexLanes> Kernel for Matrix<L> {
    fn apply(&self, input: Extended, plane: usize, _: &mut Planes, output: &mut [f64]) {
        let (l, layout) = (self.lanes, self.layout);
        let entries: &[[Parts<L::Vector>; ENTRIES]] = cast_slice(self.entries.plane(plane));
        l.vectorize(
            #[inline(always)]
            || {
                for (number, entries) in
                    entries.chunks_exact(layout.vectors::<L::Vector>()).enumerate()
                {
                    let (component, row) = (number / layout.rows, (number % layout.rows) as isize);
                    let mut inputs = [Row::new(&[]); ENTRIES];
                    for (values, &(other, offset)) in
                        inputs.iter_mut().zip(&self.columns[component])
                    {
                        let row =
                            other * layout.rows + layout.wrap_row(row + offset[3 - layout.along]);
                        *values = layout.row(
                            input.plane(plane as isize + offset[0]),
                            row,
                            offset[layout.along],
                        );
                    }
                    let mut output = layout.row_mut(output, number);
                    for (k, entries) in entries.iter().enumerate() {
                        let mut sum = Zeroable::zeroed();
                        for (entry, values) in entries.iter().zip(&inputs) {
                            sum = l.times_plus(*entry, values.at(k), sum);
                        }
                        output.set(k, sum);
                    }
                }
            },
        )
    }
}
