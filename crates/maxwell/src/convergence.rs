//! How a frequency was solved, and how well.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a solve went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// The relative residual at the start and after each iteration. The last is computed afresh
    /// from the solution, and the others by the method's recurrence.
    pub history: Vec<f64>,
    /// How often the method started again: after a breakdown, on filling its memory, or when the
    /// true residual was too large.
    pub restarts: usize,
    /// The residual that was asked for.
    pub tolerance: f64,
    /// What found the solution.
    pub method: Method,
}

/// What found a solution.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Method {
    /// The fast solver.
    #[default]
    Fast,
    /// BiCGSTAB, as asked.
    Bicgstab,
    /// BiCGSTAB, because the fast solver does not apply.
    Fallback {
        /// Why it does not.
        reason: String,
    },
    /// Projection on the solutions at other frequencies. The residual is then an estimate.
    Projection {
        /// The residual over the feeds' currents, which is about the field's relative error.
        error_estimate: f64,
    },
}

impl Convergence {
    /// The iterations taken.
    pub fn iterations(&self) -> usize {
        self.history.len() - 1
    }

    /// |b − A x| / |b|.
    pub fn residual(&self) -> f64 {
        self.history[self.iterations()]
    }

    pub(crate) fn is_done(&self) -> bool {
        self.residual() <= self.tolerance
    }
}

/// A solve that did not reach its tolerance. Every rank gets the same one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NotConverged {
    /// The frequency.
    pub hz: f64,
    /// How far it got.
    pub convergence: Convergence,
    /// Whether its caller broke it off.
    pub was_stopped: bool,
}

impl fmt::Display for NotConverged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NotConverged { hz, convergence, .. } = self;
        let tolerance = convergence.tolerance;
        let (residual, iterations) = (convergence.residual(), convergence.iterations());
        write!(
            formatter,
            "the solver did not converge at {hz:e} Hz: the residual is {residual:.2e} after \
             {iterations} iterations, and the tolerance is {tolerance:.2e}"
        )
    }
}

impl std::error::Error for NotConverged {}
