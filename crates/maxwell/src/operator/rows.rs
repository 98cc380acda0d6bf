//! Rows of the operator as lists of numbers, and the few that the vector kernels get wrong.

use std::ops::{Add, Mul, Sub};

use super::{Operator, Sample};
use crate::grid::{Field, Slot, shifted};
use crate::slab::Extended;
use crate::{Complex, across};

/// The entries in a row.
pub(super) const ENTRIES: usize = 13;

/// The component and offset of each entry in the row of an edge along `component`.
pub(super) fn columns(component: usize) -> [(usize, Slot); ENTRIES] {
    let mut columns = [(component, [0; 3]); ENTRIES];
    for (side, entries) in across(component).into_iter().zip(columns[1..].chunks_exact_mut(6)) {
        let (back, along) = (shifted([0; 3], side, -1), shifted([0; 3], component, 1));
        let parallel = [back, shifted([0; 3], side, 1)].map(|offset| (component, offset));
        let crossing =
            [[0; 3], back, along, shifted(back, component, 1)].map(|offset| (side, offset));
        entries[..2].copy_from_slice(&parallel);
        entries[2..].copy_from_slice(&crossing);
    }
    columns
}

/// A linear form in the unknowns of [`columns`].
#[derive(Clone, Copy)]
pub(super) struct Entries(pub(super) [Complex; ENTRIES]);

impl Add for Entries {
    type Output = Entries;
    fn add(self, other: Entries) -> Entries {
        Entries(std::array::from_fn(|entry| self.0[entry] + other.0[entry]))
    }
}

impl Sub for Entries {
    type Output = Entries;
    fn sub(self, other: Entries) -> Entries {
        Entries(std::array::from_fn(|entry| self.0[entry] - other.0[entry]))
    }
}

impl Mul<Complex> for Entries {
    type Output = Entries;
    fn mul(self, factor: Complex) -> Entries {
        Entries(self.0.map(|entry| entry * factor))
    }
}

impl Operator<'_> {
    pub(super) fn entries(&self, &Sample { component, slot, .. }: &Sample) -> Entries {
        let columns = columns(component);
        self.row(component, slot, |other, at: Slot| {
            let column = (other, [0, 1, 2].map(|axis| at[axis] - slot[axis]));
            Entries(columns.map(|candidate| f64::from(candidate == column).into()))
        })
    }
}

/// A row that reads across the seam of a periodic row, or lies in a Mur face and not in vacuum.
pub(super) struct OddRow {
    offset: usize,
    /// Each column's plane, against the row's, and its offset in that plane.
    places: [(i8, u32); ENTRIES],
    entries: Entries,
}

impl OddRow {
    pub(super) fn all_in(operator: &Operator, plane: usize) -> Vec<OddRow> {
        let (layout, mut rows) = (operator.slab.layout, Vec::new());
        let along = &operator.grid.axes[layout.along];
        let may_be_odd = |id| {
            let index = operator.medium.materials[id as usize].boundary_index();
            operator.medium.is_free(id) && (along.is_periodic() || index != 1.0)
        };
        operator.for_each_sample(Field::Electric, plane, may_be_odd, |edge| {
            let is_seam = along.is_periodic()
                && [0, along.slots - 1].contains(&(edge.slot[layout.along] as usize));
            let is_corrected =
                |axis| operator.mur_correction(axis, edge.component, edge.slot).is_some();
            if is_seam || across(edge.component).into_iter().any(is_corrected) {
                let places = columns(edge.component).map(|(component, offset)| {
                    let (_, slots) =
                        operator.local([0, 1, 2].map(|axis| edge.slot[axis] + offset[axis]));
                    (offset[0] as i8, layout.offset(component, slots) as u32)
                });
                rows.push(OddRow { offset: edge.offset, places, entries: operator.entries(&edge) });
            }
        });
        rows.shrink_to_fit();
        rows
    }

    pub(super) fn apply(
        &self,
        operator: &Operator,
        input: Extended,
        plane: usize,
        output: &mut [f64],
    ) {
        let layout = operator.slab.layout;
        let terms = self.places.iter().zip(self.entries.0).map(|(&(step, offset), entry)| {
            entry * layout.get(input.plane(plane as isize + step as isize), offset as usize)
        });
        layout.set(output, self.offset, terms.sum());
    }
}
