//! What a file says about its numbers.

use ringfield_comm::Comm;
use ringfield_nbody::units::Units;

/// The meaning of a file's numbers, as far as the file gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metadata {
    /// Their units.
    pub units: Option<Units>,
    /// The G that the bodies were evolved with, where the units do not imply it.
    pub gravitational_constant: Option<f64>,
    /// The softening that the bodies were evolved with, unless it was 0.
    pub softening: Option<f64>,
}

impl Metadata {
    /// Rank 0's metadata.
    pub(crate) fn broadcast(self, comm: &Comm) -> Metadata {
        let sizes = self.units.map_or([0.0; 3], |units| [units.mass, units.length, units.velocity]);
        let [constant, softening] =
            [self.gravitational_constant, self.softening].map(|v| v.unwrap_or(0.0));
        let [mass, length, velocity, constant, softening] =
            comm.broadcast_value([sizes[0], sizes[1], sizes[2], constant, softening], 0);
        Metadata {
            units: (mass > 0.0).then_some(Units { mass, length, velocity }),
            gravitational_constant: (constant > 0.0).then_some(constant),
            softening: (softening > 0.0).then_some(softening),
        }
    }
}
