//! Permittivity and permeability, with time dependence exp(+jωt).

use serde::{Deserialize, Serialize};

use crate::{Complex, EPSILON_0, MU_0};

/// A linear, isotropic material.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Material {
    /// ε = εr − jσ/(ωε₀) and μ = μr − jσm/(ωμ₀).
    Plain {
        /// εr.
        permittivity: f64,
        /// σ, in S/m.
        conductivity: f64,
        /// μr.
        permeability: f64,
        /// σm, in Ω/m.
        magnetic_conductivity: f64,
    },
    /// ε = ε∞ + a/(jω) + b/(c + jω), which covers Debye's and Drude's laws, and μ = 1.
    Dispersive {
        /// ε∞.
        permittivity: f64,
        /// a, in 1/s.
        a: f64,
        /// b, in 1/s.
        b: f64,
        /// c, in 1/s.
        c: f64,
    },
    /// ε = 1 − ωp²/ω², and μ = 1. An inductor on an edge is one.
    Plasma {
        /// ωp², in 1/s².
        frequency_squared: f64,
    },
}

impl Material {
    /// Vacuum.
    pub const VACUUM: Material = Material::dielectric(1.0, 0.0);

    /// A material that is not magnetic.
    pub const fn dielectric(permittivity: f64, conductivity: f64) -> Material {
        Material::Plain {
            permittivity,
            conductivity,
            permeability: 1.0,
            magnetic_conductivity: 0.0,
        }
    }

    /// The relative permittivity at the angular frequency `omega`.
    ///
    /// ```
    /// # use ringfield_maxwell::model::Material;
    /// // Debye's law, from 3 down to 1, at ωτ = 1.
    /// let water_like = Material::Dispersive { permittivity: 1.0, a: 0.0, b: 2e9, c: 1e9 };
    /// assert_eq!(water_like.permittivity(1e9), ringfield_maxwell::Complex::new(2.0, -1.0));
    /// ```
    pub fn permittivity(&self, omega: f64) -> Complex {
        match *self {
            Material::Plain { permittivity, conductivity, .. } => {
                Complex::new(permittivity, -conductivity / (omega * EPSILON_0))
            }
            Material::Dispersive { permittivity, a, b, c } => {
                Complex::new(permittivity, -a / omega) + b / Complex::new(c, omega)
            }
            Material::Plasma { frequency_squared } => {
                (1.0 - frequency_squared / (omega * omega)).into()
            }
        }
    }

    /// The relative permeability at the angular frequency `omega`.
    pub fn permeability(&self, omega: f64) -> Complex {
        match *self {
            Material::Plain { permeability, magnetic_conductivity, .. } => {
                Complex::new(permeability, -magnetic_conductivity / (omega * MU_0))
            }
            _ => Complex::ONE,
        }
    }

    /// Whether μ is other than 1.
    pub(crate) fn is_magnetic(&self) -> bool {
        matches!(*self, Material::Plain { permeability, magnetic_conductivity, .. } if permeability != 1.0 || magnetic_conductivity != 0.0)
    }

    /// The refractive index that Mur's condition assumes. It ignores losses and dispersion.
    pub(crate) fn boundary_index(&self) -> f64 {
        match *self {
            Material::Plain { permittivity, permeability, .. } if permittivity > 0.0 => {
                (permittivity * permeability).sqrt()
            }
            _ => 1.0,
        }
    }
}
