//! A factor for each edge that is a product of one for each axis, such as a ratio of volumes.

use crate::Complex;
use crate::grid::Slot;
use crate::operator::Operator;
use crate::plane::{BLOCK, PlaneLayout};

/// For each axis, the factors at its nodes and at its cells.
pub(super) type AxisFactors = [[Vec<Complex>; 2]; 3];

pub(super) struct Factors {
    axes: AxisFactors,
    layout: PlaneLayout,
    /// Those along a row, as a row of a plane is laid out.
    rows: [Vec<f64>; 2],
}

impl Factors {
    /// `factor` gets an axis, whether the slot's cell is meant or its node, and the slot.
    pub(super) fn new(
        operator: &Operator,
        factor: impl Fn(usize, usize, usize) -> Complex,
    ) -> Factors {
        let (layout, slots) =
            (operator.slab.layout, |axis: usize| 0..operator.grid.axes[axis].slots);
        let axes: AxisFactors = [0, 1, 2].map(|axis| {
            [0, 1].map(|centred| slots(axis).map(|slot| factor(axis, centred, slot)).collect())
        });
        let rows = axes[layout.along].each_ref().map(|factors| {
            let mut row = vec![0.0; 2 * layout.padded];
            factors
                .iter()
                .enumerate()
                .for_each(|(place, &factor)| layout.set(&mut row, place, factor));
            row
        });
        Factors { axes, layout, rows }
    }

    pub(super) fn at(&self, operator: &Operator, component: usize, slot: Slot) -> Complex {
        (0..3)
            .map(|axis| {
                self.axes[axis][usize::from(axis == component)]
                    [operator.grid.axes[axis].wrap(slot[axis])]
            })
            .product()
    }

    /// Multiplies the grid's plane `x` by them.
    #[inline(always)]
    pub(super) fn apply(&self, x: usize, plane: &mut [f64]) {
        let layout = self.layout;
        for component in 0..3 {
            let of = |axis: usize| &self.axes[axis][usize::from(axis == component)];
            let along = crate::plane::Row::<[f64; BLOCK]>::new(
                &self.rows[usize::from(layout.along == component)],
            );
            for (row, across) in of(3 - layout.along).iter().enumerate() {
                let (common, mut values) = (
                    of(0)[x] * across,
                    layout.row_mut::<[f64; BLOCK]>(plane, component * layout.rows + row),
                );
                for k in 0..layout.vectors::<[f64; BLOCK]>() {
                    let ([a, b], [mut re, mut im]) = (along.at(k), values.at(k));
                    for lane in 0..BLOCK {
                        let product = Complex::new(a[lane], b[lane])
                            * common
                            * Complex::new(re[lane], im[lane]);
                        (re[lane], im[lane]) = (product.re, product.im);
                    }
                    values.set(k, [re, im]);
                }
            }
        }
    }
}
