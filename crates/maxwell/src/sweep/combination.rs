//! A field that is a weighted sum of a sweep's basis, with the feeds' given values.

use ringfield_compute::Team;

use super::basis::Basis;
use super::factors::{AxisFactors, Factors};
use crate::Complex;
use crate::excitation::Excitation;
use crate::grid::Slot;
use crate::operator::Operator;
use crate::slab::Planes;

pub(crate) struct Combination<'a> {
    pub(super) basis: &'a Basis,
    pub(super) weights: Vec<Complex>,
    /// The roots that scale the basis.
    pub(super) frame: &'a AxisFactors,
}

impl Combination<'_> {
    fn rescaling(&self, operator: &Operator, axis: usize, centred: usize, slot: usize) -> Complex {
        operator.axes[axis].roots[centred][slot] / self.frame[axis][centred][slot]
    }

    /// One unknown of the slab or of a plane beside it, as `operator` scales it.
    #[inline(never)]
    pub(crate) fn unknown(
        &self,
        operator: &Operator,
        excitation: &Excitation,
        component: usize,
        slot: Slot,
    ) -> Complex {
        let wrapped = [0, 1, 2].map(|axis| operator.grid.axes[axis].wrap(slot[axis]));
        if !operator.is_free(component, slot) {
            let gaps = excitation
                .feeds
                .iter()
                .filter(|feed| (feed.0, feed.1.map(|at| at as usize)) == (component, wrapped));
            return gaps.map(|feed| feed.2).sum();
        }
        let term = |(number, weight): (usize, &Complex)| {
            weight * operator.value(self.basis.vector(number), component, slot)
        };
        let rescaling = (0..3).map(|axis| {
            self.rescaling(operator, axis, usize::from(axis == component), wrapped[axis])
        });
        self.weights.iter().enumerate().map(term).sum::<Complex>() * rescaling.product::<Complex>()
    }

    /// Writes all of the slab's unknowns.
    pub(crate) fn store(
        &self,
        team: &Team,
        operator: &Operator,
        excitation: &Excitation,
        field: &mut Planes,
    ) {
        let (slab, rescaling) = (
            operator.slab,
            Factors::new(operator, |axis, centred, slot| {
                self.rescaling(operator, axis, centred, slot)
            }),
        );
        team.for_each_run(field.planes_mut().enumerate(), |(plane, values)| {
            values.fill(0.0);
            self.basis.add_to(plane, &self.weights, values, &mut vec![0.0; 2 * values.len()]);
            rescaling.apply(slab.planes.start + plane, values);
        });
        for &(component, slot, value) in excitation
            .feeds
            .iter()
            .filter(|feed| excitation.feeds_are_forced && slab.owns(feed.1[0]))
        {
            operator.change(field, component, slot, |old| old + value);
        }
    }
}
