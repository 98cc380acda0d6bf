//! The order, precision and acceptance that reach an error soonest.

use std::ops::RangeInclusive;

use super::kernel::{Kernel, Order};
use super::scaled::Scaled;
use crate::gravity::{Precision, Settings};

/// The errors that can be asked for.
pub const FORCE_ERRORS: RangeInclusive<f64> = 1e-7..=1e-2;
/// Room for the other cell's radius.
const CLEARANCE: f64 = 1.3;

/// How one evaluation is done.
pub(super) struct Method {
    pub(super) kernel: Box<dyn Kernel>,
    /// The relative error that it aims at.
    pub(super) error: f64,
    /// The most bodies in a leaf.
    pub(super) leaf: usize,
    /// In a cell's radii, the distance from which its series holds for all that pulls on it together.
    pub(super) clearance: f64,
    /// The numbers in a body's record, and ε² if that is not among them.
    pub(super) record_width: usize,
    softening: f64,
}

impl Method {
    #[inline(always)]
    pub(super) fn softening_of(&self, record: &[f64]) -> f64 {
        record.get(4).copied().unwrap_or(self.softening)
    }
}

/// What serves down to an `error`. The figures are fitted to Plummer's sphere, for about 0.6 of it.
struct Grade {
    error: f64,
    order: usize,
    /// That of one meeting, in units of the error.
    tolerance: f64,
    few_pairs: u64,
    leaf: usize,
}

const GRADES: [Grade; 7] = [
    Grade { error: 3e-3, order: 4, tolerance: 2.5, few_pairs: 30, leaf: 32 },
    Grade { error: 4e-4, order: 5, tolerance: 3.2, few_pairs: 60, leaf: 32 },
    Grade { error: 1.5e-4, order: 5, tolerance: 2.4, few_pairs: 60, leaf: 48 },
    Grade { error: 3e-5, order: 6, tolerance: 3.5, few_pairs: 100, leaf: 48 },
    Grade { error: 4e-6, order: 8, tolerance: 6.0, few_pairs: 250, leaf: 64 },
    Grade { error: 2e-7, order: 9, tolerance: 6.0, few_pairs: 400, leaf: 64 },
    // The rounding of `f32` takes 0.4 of 1e-7.
    Grade { error: 0.0, order: 9, tolerance: 5.0, few_pairs: 400, leaf: 64 },
];

pub(super) fn method(settings: Settings, bodies: &Scaled, wants_potentials: bool) -> Method {
    let error = settings.force_error;
    let &Grade { order, tolerance, few_pairs, leaf, .. } =
        GRADES.iter().find(|grade| error >= grade.error).expect("the last takes any");
    let order = Order {
        order,
        is_single: settings.precision == Precision::Mixed,
        tolerance: tolerance * error,
        few_pairs,
        has_own_softenings: bodies.has_own_softenings,
        wants_potentials,
    };
    Method {
        kernel: settings.simd.dispatch(order).expect("the processor has the instructions"),
        error,
        leaf,
        clearance: CLEARANCE * libm::pow(order.tolerance, -1.0 / order.order as f64),
        record_width: bodies.width(),
        softening: (bodies.softening * bodies.length).powi(2),
    }
}
