//! What can be read from a solved field. Every rank gets the same circuit and far-field results.

mod circuit;
mod directions;
mod far_field;
mod near_field;
mod nodes;
mod radiation;
mod requests;

use ringfield_compute::Team;

pub(crate) use self::circuit::line_samples;
pub use self::circuit::{Circuit, Port};
pub use self::far_field::{FarField, Radiator};
pub use self::near_field::NearField;
pub use self::radiation::{Antenna, CrossSections};
pub use self::requests::{FarRequest, NearRequest, Requests, Results};

use crate::excitation::Excitation;
use crate::grid::Slot;
use crate::operator::Operator;
use crate::scene::Scene;
use crate::slab::Extended;
use crate::sweep::Combination;
use crate::{Complex, Convergence};

/// The field at one frequency, still on its slabs. Its methods are collective.
pub struct Solution<'a> {
    /// The frequency.
    pub hz: f64,
    /// How the solve went.
    pub convergence: Convergence,
    pub(crate) team: &'a Team,
    pub(crate) scene: &'a Scene<'a>,
    pub(crate) operator: Operator<'a>,
    pub(crate) excitation: Excitation,
    pub(crate) field: Unknowns<'a>,
}

/// Where a solution's unknowns are.
pub(crate) enum Unknowns<'a> {
    Stored(Extended<'a>),
    /// Each is worked out when it is read, which suits a few.
    Combined(Combination<'a>),
}

impl Solution<'_> {
    /// The unknown on an edge of this slab, or of a plane beside it.
    #[inline(always)]
    fn unknown(&self, component: usize, slot: Slot) -> Complex {
        match &self.field {
            Unknowns::Stored(field) => self.operator.value(*field, component, slot),
            Unknowns::Combined(sum) => {
                sum.unknown(&self.operator, &self.excitation, component, slot)
            }
        }
    }

    /// The scaled μ⁻¹ curl E on a face.
    #[inline(always)]
    fn flux(&self, normal: usize, slot: Slot) -> Complex {
        self.operator.flux(
            normal,
            slot,
            #[inline(always)]
            |component, edge| self.unknown(component, edge),
        )
    }
}
