//! How to solve, and how well.

use ringfield_compute::Simd;
use strum::{Display, EnumString, VariantNames};

use crate::scene::Scene;
use crate::{OperatorKind, wavenumber};

const DEFAULT_TOLERANCE: f64 = 1e-6;
const LEAST_DEFAULT_TOLERANCE: f64 = 1e-13;

/// The method for the linear system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Solver {
    /// GMRES where the model differs from a stack of layers, whose inverse is known.
    #[default]
    Fast,
    /// BiCGSTAB on the whole grid, with Jacobi's preconditioner.
    Bicgstab,
}

/// How to solve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The method.
    pub solver: Solver,
    /// How the operator is applied to the whole grid.
    pub operator: OperatorKind,
    /// The kernels' instructions, which must be the same on all ranks.
    pub simd: Simd,
    /// The relative residual to reach, in place of the default.
    pub tolerance: Option<f64>,
    /// A residual that the default must be within too.
    pub tolerance_at_most: f64,
    /// The most iterations at one frequency.
    pub max_iterations: usize,
    /// The bytes that the fast solver may use on a rank, beyond what the grid takes. The band's
    /// factors, the Krylov vectors and a sweep's basis may each have a third.
    pub memory: f64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            solver: Solver::default(),
            operator: OperatorKind::default(),
            simd: Simd::widest(),
            tolerance: None,
            tolerance_at_most: 1.0,
            max_iterations: 100_000,
            memory: 3e9,
        }
    }
}

impl Settings {
    pub(crate) fn memory_a_part(&self) -> f64 {
        self.memory / 3.0
    }

    /// The relative residual that the user or the model has asked of every frequency, if any.
    pub(crate) fn asked_tolerance(&self) -> Option<f64> {
        self.tolerance.or(Some(self.tolerance_at_most).filter(|&most| most < DEFAULT_TOLERANCE))
    }

    /// The relative residual that a solve at `hz` must reach.
    pub(crate) fn tolerance_at(&self, scene: &Scene, hz: f64) -> f64 {
        // The error grows as the residual over (k h)², since a forced gap's right-hand side then
        // dwarfs its current.
        let smallness = (10.0 * wavenumber(hz) * scene.grid.extreme_widths()[0]).powi(2).min(1.0);
        // S-parameters come from a second difference, and another digit costs the fast solver little.
        let care = if scene.line.is_some() && self.solver == Solver::Fast { 0.1 } else { 1.0 };
        let default = (DEFAULT_TOLERANCE * smallness * care).max(LEAST_DEFAULT_TOLERANCE);
        self.tolerance.unwrap_or(default.min(self.tolerance_at_most))
    }
}
