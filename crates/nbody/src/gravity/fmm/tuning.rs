//! The order, precision and acceptance that reach an error soonest.

use std::ops::RangeInclusive;

use super::kernel::Order;
use super::{Method, Scaled};
use crate::gravity::{Precision, Settings};

/// The errors that can be asked for.
pub const FORCE_ERRORS: RangeInclusive<f64> = 1e-7..=1e-2;
/// Below this, the rounding of `f32` would show.
const LEAST_FOR_SINGLES: f64 = 5e-6;

/// Room for the other cell's radius.
const CLEARANCE: f64 = 1.3;

/// The precision that `fmm` needs for `error`.
pub fn precision_for(error: f64) -> Precision {
    if error < LEAST_FOR_SINGLES { Precision::Double } else { Precision::Mixed }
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

const GRADES: [Grade; 6] = [
    Grade { error: 3e-3, order: 4, tolerance: 2.5, few_pairs: 30, leaf: 32 },
    Grade { error: 4e-4, order: 5, tolerance: 3.2, few_pairs: 60, leaf: 32 },
    Grade { error: 6e-5, order: 5, tolerance: 2.0, few_pairs: 60, leaf: 48 },
    Grade { error: 5e-6, order: 7, tolerance: 4.5, few_pairs: 300, leaf: 64 },
    Grade { error: 8e-7, order: 8, tolerance: 5.0, few_pairs: 500, leaf: 64 },
    Grade { error: 0.0, order: 9, tolerance: 6.0, few_pairs: 700, leaf: 64 },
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
