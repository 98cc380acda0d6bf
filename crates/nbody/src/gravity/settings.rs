//! The choices that define a force evaluation.

use ringfield_comm::Layout;
use ringfield_compute::Simd;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::few;

/// How the pairs are shared among ranks.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Solver {
    /// Each pair once, with blocks going half way round a ring. The same bits on any ranks.
    #[default]
    Ring,
    /// Each pair twice, with all positions on every rank. The same bits on any ranks.
    Allgather,
    /// The textbook's ring pass. Its rounding depends on the number of ranks.
    Cyclic,
    /// The fast multipole method, to a stated error. The same bits on any ranks.
    Fmm,
}

/// The arithmetic of one pair.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Precision {
    /// `f64` throughout.
    #[default]
    Double,
    /// Pairs in `f32`, sums in `f64`.
    Mixed,
}

/// The force law, and how to evaluate it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// How the pairs are shared among ranks.
    pub solver: Solver,
    /// The arithmetic of one pair.
    pub precision: Precision,
    /// The kernel's instructions. Each family rounds in its own way.
    pub simd: Simd,
    /// G.
    pub gravitational_constant: f64,
    /// Plummer's softening length ε.
    pub softening: f64,
    /// The rms relative error that `fmm` may make. With `Mixed` precision, it takes `Double` where
    /// that needs it.
    pub force_error: f64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            solver: Solver::default(),
            precision: Precision::default(),
            simd: Simd::widest(),
            gravitational_constant: 1.0,
            softening: 0.0,
            force_error: Settings::FORCE_ERROR,
        }
    }
}

impl Settings {
    /// The default `force_error`.
    pub const FORCE_ERROR: f64 = 1e-3;

    /// How the solver needs the bodies shared out. Blocks hold whole vectors of any kernel.
    pub fn layout(&self) -> Layout {
        match (self.solver, self.precision) {
            (Solver::Cyclic, _) => Layout::Cyclic,
            (Solver::Allgather, Precision::Double) => Layout::Blocks { unit: 8 },
            _ => Layout::Blocks { unit: 16 },
        }
    }

    /// Whether `total` bodies are too few to be worth packing into vectors. They are on one rank.
    pub fn takes_pairs_singly(&self, total: usize) -> bool {
        self.solver != Solver::Fmm
            && matches!(self.layout(), Layout::Blocks { unit } if total <= few::AT_MOST.min(unit))
    }
}
