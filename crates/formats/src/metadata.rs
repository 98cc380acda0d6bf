//! What a file says about its numbers.

use ringfield_nbody::units::Units;
use serde::{Deserialize, Serialize};

/// In bytes.
const MAX_NAME: usize = 200;

/// The meaning of a file's numbers, as far as the file gives it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// Their units.
    pub units: Option<Units>,
    /// The G that the bodies were evolved with, where the units do not imply it.
    pub gravitational_constant: Option<f64>,
    /// The softening that the bodies were evolved with, unless it was 0.
    pub softening: Option<f64>,
    /// Whether they were evolved in external potentials.
    pub was_immersed: bool,
    /// What makes it a cosmological snapshot, which is no isolated system.
    pub cosmology: Option<Cosmology>,
    /// None, or a name for each body. Only rank 0 has them.
    #[serde(skip)]
    pub names: Vec<String>,
}

/// The expansion in a cosmological snapshot, whose positions are comoving and whose velocities,
/// once read, are peculiar. What the file does not give is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cosmology {
    /// a, which is also the snapshot's time.
    pub scale_factor: f64,
    /// The side of the periodic box.
    pub box_size: f64,
    /// Ω₀.
    pub matter: f64,
    /// ΩΛ.
    pub lambda: f64,
    /// The h that the units of mass and length are divided by.
    pub hubble: f64,
}

impl Metadata {
    /// The G that the file gives or implies, or else 1.
    pub fn effective_constant(&self) -> f64 {
        let implied = self.units.map(|units| units.gravitational_constant());
        self.gravitational_constant.or(implied).unwrap_or(1.0)
    }
}

impl Cosmology {
    /// Whether a header of Gadget's with these values is a cosmological one. An isolated run has a
    /// redshift of 0, and often an Ω₀ that it does not use.
    pub(crate) fn is_meant(&self, redshift: f64) -> bool {
        let is_today = (self.scale_factor - 1.0).abs() < 1e-3;
        redshift > 0.0 || (self.matter > 0.0 && (self.box_size > 0.0 || is_today))
    }

    pub(crate) fn redshift(&self) -> f64 {
        1.0 / self.scale_factor - 1.0
    }

    /// Gadget stores the peculiar velocity over this.
    pub(crate) fn gadget_velocity(&self) -> f64 {
        self.scale_factor.sqrt()
    }
}

/// A body's name as it is kept: on one line, and without padding.
pub fn clean_name(name: &str) -> Result<String, String> {
    match name.len() {
        ..=MAX_NAME => Ok(name.replace(char::is_control, " ").trim().into()),
        _ => Err(format!("the name is longer than the limit of {MAX_NAME} bytes")),
    }
}
