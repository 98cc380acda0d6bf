//! The kernel's own units, which keep r³ within range whatever the user's are.
//!
//! They differ from the user's by powers of two, so the choice changes no bits.

use libm::{ilogb, scalbn};
use ringfield_comm::{Comm, Operation};

use super::{Precision, Settings};
use crate::Bodies;

/// The largest coordinate becomes about 2 to this power. That leaves room for the system to grow a
/// millionfold, and for distances down to 10⁻⁴⁴ of its size, or 10⁻¹⁷ in mixed precision.
const fn extent_exponent(precision: Precision) -> i32 {
    match precision {
        Precision::Double => 63,
        Precision::Mixed => 16,
    }
}

/// In sizes of the system. No body is likely to hit a number like this.
const PADDING_DISTANCE: f64 = 123_456.789;
/// Keeps the factors themselves finite.
const MAX_EXPONENT: i32 = 950;

#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    /// Factors into the kernel's units.
    pub(super) length: f64,
    pub(super) mass: f64,
    /// ε², in the kernel's units.
    pub(super) softening_squared: f64,
    /// Where padding sits. It has no mass, but on a body it would give zero times infinity.
    pub(super) far_away: f64,
    /// Factors from the kernel's sums to the user's units, G and the sign included.
    pub(super) acceleration: f64,
    pub(super) potential: f64,
}

impl Scale {
    /// Collective.
    pub(super) fn fit(comm: &Comm, bodies: &Bodies, settings: &Settings) -> Scale {
        let largest = |values: &[f64]| values.iter().fold(0.0, |most, value| value.abs().max(most));
        let extent = largest(bodies.positions.as_flattened()).max(settings.softening);
        let mut sizes = [extent, largest(&bodies.masses)];
        comm.all_reduce(&mut sizes, Operation::Max);
        let [extent, heaviest] =
            sizes.map(
                |size| {
                    if size > 0.0 { ilogb(size).clamp(-MAX_EXPONENT, MAX_EXPONENT) } else { 0 }
                },
            );
        let (length, mass) = (extent_exponent(settings.precision) - extent, -heaviest);
        let softening = scalbn(settings.softening, length);
        Scale {
            length: scalbn(1.0, length),
            mass: scalbn(1.0, mass),
            softening_squared: softening * softening,
            far_away: scalbn(PADDING_DISTANCE, extent_exponent(settings.precision)),
            acceleration: scalbn(settings.gravitational_constant, 2 * length - mass),
            potential: -scalbn(settings.gravitational_constant, length - mass),
        }
    }
}
