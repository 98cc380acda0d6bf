//! Rows of the operator as lists of numbers, and the few that the vector kernels get wrong.

use super::{Operator, Sample};
use crate::grid::{Field, Slot, shifted};
use crate::slab::Extended;
use crate::{Complex, across};

/// The entries in a row.
pub(crate) const ENTRIES: usize = 13;

/// The component and offset of each entry in the row of an edge along `component`.
pub(crate) fn columns(component: usize) -> [(usize, Slot); ENTRIES] {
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

impl Operator<'_> {
    /// An edge's row, in the order of [`columns`].
    #[inline]
    pub(crate) fn entries(&self, component: usize, slot: Slot) -> [Complex; ENTRIES] {
        self.entries_in(
            component,
            slot,
            self.permittivity(component, slot),
            |side, normal, face| {
                let reluctance = self.reluctance(normal, face);
                self.mur_correction(side, component, slot)
                    .map_or(reluctance, |factor| factor * reluctance)
            },
        )
    }

    /// The same in other materials. `weight` gives 1/μ for the axis towards a face, its normal and
    /// its slot. The row is Σ ∂_s μ⁻¹ (∂_c E_s − ∂_s E_c) − k² ε E_c, over both sides s of c.
    #[inline]
    pub(crate) fn entries_in(
        &self,
        component: usize,
        slot: Slot,
        permittivity: Complex,
        weight: impl Fn(usize, usize, Slot) -> Complex,
    ) -> [Complex; ENTRIES] {
        let mut entries = [Complex::ZERO; ENTRIES];
        let mut diagonal = -self.k * self.k * permittivity;
        let [here, ahead] = self.axes[component].forward[self.wrap(slot, component)];
        for (side, entries) in
            across(component).into_iter().zip(entries[1..].as_chunks_mut::<6>().0)
        {
            let (line, back) = (&self.axes[side], shifted(slot, side, -1));
            let factors = line.backward[self.wrap(slot, side)];
            let [upper, lower] = [(0, slot), (1, back)]
                .map(|(n, face)| factors[n] * weight(side, 3 - side - component, face));
            let [above, below] = [slot, back].map(|face| line.forward[self.wrap(face, side)]);
            diagonal -= upper * above[0] + lower * below[1];
            *entries = [
                -lower * below[0],
                -upper * above[1],
                upper * here,
                lower * here,
                upper * ahead,
                lower * ahead,
            ];
        }
        entries[0] = diagonal;
        entries
    }
}

/// A row that reads across the seam of a periodic row, or is odd in a Mur face.
pub(super) struct OddRow {
    offset: usize,
    /// Each column's plane, against the row's, and its offset in that plane.
    places: [(i8, u32); ENTRIES],
    entries: [Complex; ENTRIES],
}

impl OddRow {
    pub(super) fn all_in(operator: &Operator, plane: usize) -> Vec<OddRow> {
        let (layout, mut rows) = (operator.slab.layout, Vec::new());
        let along = &operator.grid.axes[layout.along];
        let mut add = |Sample { component, slot, offset, .. }| {
            let places = columns(component).map(|(component, step)| {
                let (_, slots) = operator.local([0, 1, 2].map(|axis| slot[axis] + step[axis]));
                (step[0] as i8, layout.offset(component, slots) as u32)
            });
            rows.push(OddRow { offset, places, entries: operator.entries(component, slot) });
        };
        operator.for_each_odd_edge(plane, &mut add);
        if along.is_periodic() {
            operator.for_each_sample(
                Field::Electric,
                plane,
                |id| operator.medium.is_free(id),
                |edge| {
                    if [0, along.slots - 1].contains(&(edge.slot[layout.along] as usize)) {
                        add(edge);
                    }
                },
            );
        }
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
        let terms = self.places.iter().zip(self.entries).map(|(&(step, offset), entry)| {
            entry * layout.get(input.plane(plane as isize + step as isize), offset as usize)
        });
        layout.set(output, self.offset, terms.sum());
    }
}
