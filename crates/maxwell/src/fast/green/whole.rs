//! All edges of the slab, to and from the modes of their lines.

use faer::{MatMut, MatRef};
use ringfield_compute::Team;

use super::lines::{Line, Lines};
use super::modes::{Modes, mode_count};
use crate::Complex;
use crate::dense::{Effect, Numbers, matrix, matrix_mut, multiply};
use crate::grid::Field;
use crate::operator::Operator;
use crate::plane::BLOCK;
use crate::slab::Planes;

pub(in crate::fast) struct Whole {
    pub(in crate::fast) lines: Lines,
    axes: [usize; 3],
    /// The slab's extent along a and z.
    extent: [usize; 2],
}

/// Where the lines of one component of an X-plane are among the slab's.
struct Sheet {
    first: usize,
    stride: usize,
    count: usize,
}

impl Whole {
    /// Collective.
    pub(in crate::fast) fn new(operator: &Operator, axes @ [a, b, z]: [usize; 3]) -> Whole {
        let (grid, slab) = (operator.grid, operator.slab);
        let [slots, layers] = [a, z]
            .map(|axis| if axis == 0 { slab.planes.clone() } else { 0..grid.axes[axis].slots });
        let mut own = Vec::<Line>::new();
        for (layer, direction) in
            layers.clone().flat_map(|layer| (0..3).map(move |direction| (layer, direction)))
        {
            own.extend(slots.clone().map(|slot| [layer as u32, direction, slot as u32]));
        }
        let lines = Lines::new(&slab.comm, &own, grid.axes[z].slots, mode_count(&grid.axes[b]));
        Whole { lines, axes, extent: [slots.len(), layers.len()] }
    }

    fn sheet(&self, plane: usize, direction: usize) -> Sheet {
        let [slots, layers] = self.extent;
        match self.axes[2] {
            0 => Sheet { first: (3 * plane + direction) * slots, stride: 1, count: slots },
            _ => Sheet { first: direction * slots + plane, stride: 3 * slots, count: layers },
        }
    }

    /// Gives the lines the modes of `field`. Collective.
    pub(in crate::fast) fn analyse(&mut self, operator: &Operator, modes: &Modes, field: &Planes) {
        let (layout, b) = (operator.slab.layout, self.axes[1]);
        let mut values = Numbers::zeros(layout.rows * layout.padded);
        for (plane, direction) in
            (0..operator.slab.planes.len()).flat_map(|plane| (0..3).map(move |d| (plane, d)))
        {
            for (row, values) in values.chunks_exact_mut(layout.padded).enumerate() {
                let start = layout.row_start(self.axes[direction] * layout.rows + row);
                values
                    .iter_mut()
                    .zip(start..)
                    .for_each(|(value, offset)| *value = layout.get(field.plane(plane), offset));
            }
            let (Sheet { first, stride, count }, analysis) =
                (self.sheet(plane, direction), modes.analysis(direction == 1));
            let values = matrix(&values, layout.padded, layout.rows);
            let values = if b == layout.along { values } else { values.transpose() };
            let numbers = &mut self.lines.own_lines_mut()[first * modes.count..];
            let lines = MatMut::from_column_major_slice_with_stride_mut(
                numbers,
                modes.count,
                count,
                stride * modes.count,
            );
            multiply(lines, Effect::Set, analysis, values.submatrix(0, 0, analysis.ncols(), count));
        }
        self.lines.share();
    }

    /// Adds the field that the lines' modes make up to the free edges of `field`. Collective.
    pub(in crate::fast) fn add_to(
        &mut self,
        operator: &Operator,
        team: &Team,
        modes: &Modes,
        field: &mut Planes,
    ) {
        self.lines.bring_home();
        let (layout, medium, b) = (operator.slab.layout, operator.medium, self.axes[1]);
        let masks: Vec<_> =
            medium.patterns.iter().map(|ids| ids.map(|id| f64::from(medium.is_free(id)))).collect();
        team.for_each_run(field.planes_mut().enumerate(), |(plane, field)| {
            let mut values = Numbers::zeros(layout.rows * layout.padded);
            for (direction, component) in self.axes.into_iter().enumerate() {
                let (Sheet { first, stride, count }, synthesis) =
                    (self.sheet(plane, direction), modes.synthesis(direction == 1));
                let numbers = &self.lines.own_lines()[first * modes.count..];
                let lines = MatRef::from_column_major_slice_with_stride(
                    numbers,
                    modes.count,
                    count,
                    stride * modes.count,
                );
                let sheet = matrix_mut(&mut values, layout.padded, layout.rows);
                let sheet = if b == layout.along { sheet } else { sheet.transpose_mut() };
                multiply(
                    sheet.submatrix_mut(0, 0, synthesis.nrows(), count),
                    Effect::Set,
                    synthesis,
                    lines,
                );

                for (row, values) in
                    (component * layout.rows..).zip(values.chunks_exact(layout.padded))
                {
                    let mut target = layout.row_mut::<[f64; BLOCK]>(field, row);
                    let patterns = medium.row(Field::Electric, plane as isize, row);
                    for (k, (values, &pattern)) in
                        values.as_chunks::<BLOCK>().0.iter().zip(patterns).enumerate()
                    {
                        let ([re, im], mask) = (target.at(k), &masks[pattern as usize]);
                        let sum = |old: [f64; BLOCK], part: fn(&Complex) -> f64| {
                            std::array::from_fn(|lane| old[lane] + mask[lane] * part(&values[lane]))
                        };
                        target.set(k, [sum(re, |value| value.re), sum(im, |value| value.im)]);
                    }
                }
            }
        });
    }
}
