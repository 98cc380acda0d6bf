//! Accelerations and potentials, by direct summation or by multipoles.
//!
//! aᵢ = G Σⱼ mⱼ d / (|d|² + ε²)^(3/2) and φᵢ = −G Σⱼ mⱼ / (|d|² + ε²)^(1/2), with d = xⱼ − xᵢ, j ≠ i.
//! A pair's ε is the largest of its bodies' own and that of the settings.

mod allgather;
mod cyclic;
mod direct;
mod external;
mod few;
mod fmm;
mod home;
mod kernel;
mod parcel;
mod plan;
mod ring;
mod scale;
mod settings;
mod sources;

use ringfield_comm::{Operation, Result};
use ringfield_compute::Team;
use serde::{Deserialize, Serialize};

pub use cyclic::{Stage, TraceRow, trace_cyclic};
pub use external::immersed;
pub use fmm::{FORCE_ERRORS, nanoseconds_a_body, precision_for};
pub use plan::{RankPlan, plan};
pub use settings::{Precision, Settings, Solver};

use self::direct::Direct;
use crate::{Bodies, System};

/// What to evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// Accelerations alone.
    Acceleration,
    /// Potentials too. The accelerations keep their bits.
    Potential,
}

/// The gravitational field at one rank's bodies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    /// The largest rms relative error that `fmm` has measured so far.
    pub measured_error: Option<f64>,
    /// One for each body.
    pub accelerations: Vec<[f64; 3]>,
    /// One for each body if they were wanted, and otherwise none.
    pub potentials: Vec<f64>,
    /// The same for the fixed potentials, if there are any. The accelerations include their pull.
    pub external_potentials: Vec<f64>,
}

/// A way to find the field of a system.
pub trait Gravity: Send {
    /// Fills `field` for this rank's `bodies`. Collective.
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field);

    /// The controls of a solver that does not sum every pair.
    fn approximation(&mut self) -> Option<&mut Approximation> {
        None
    }
}

/// The controls of `fmm`.
#[derive(Clone, Debug, Default)]
pub struct Approximation {
    /// Whether each of this rank's bodies needs its field, or nothing for all. The others' is left
    /// undefined. It must be empty on all ranks for an evaluation that is checked.
    pub wanted: Vec<bool>,
    /// Whether the next evaluation is to be checked, and done again more finely until it passes. It
    /// is so at first.
    pub is_check_due: bool,
    /// What the checks have found. With the same `halvings`, the same bodies get the same bits.
    pub audit: Audit,
    /// What the last evaluation took on this rank.
    pub effort: Effort,
}

/// What checks against direct sums have found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// Their number.
    pub checks: u64,
    /// The largest rms relative error of those that stand for evaluations that were used.
    pub error: f64,
    /// How often the error that the solver aims at has been halved, after those that did not.
    pub halvings: u32,
}

/// One rank's part in an evaluation by `fmm`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effort {
    /// Its interactions, each counted as the pairs of bodies that take as long.
    pub work: u64,
    /// The bodies in its domain.
    pub bodies: usize,
    /// Those that it got from others' domains.
    pub imported: usize,
}

/// The solver that `settings` ask for, for systems shared out as `system` is. Collective.
///
/// The system must have the layout that [`Settings::layout`] gives, and every rank the same settings.
pub fn solver<'a>(
    system: &System,
    team: &'a Team,
    settings: Settings,
) -> Result<Box<dyn Gravity + 'a>> {
    let System { comm, partition, bodies, .. } = system;
    let massless = bodies.masses.iter().filter(|mass| **mass == 0.0).count();
    let mut counts =
        [massless as u64, bodies.softenings.iter().filter(|own| **own > 0.0).count() as u64];
    comm.all_reduce(&mut counts, Operation::Sum);
    Ok(match settings.solver {
        Solver::Fmm => {
            assert_eq!(
                partition.layout(),
                settings.layout(),
                "the bodies have another solver's layout"
            );
            Box::new(fmm::Fmm::new(system, team, settings, counts[1] > 0))
        }
        // With a quarter of the bodies massless, taking each pair once would gain little.
        _ if counts[1] > 0 || 4 * counts[0] > system.total() as u64 => {
            Box::new(sources::Sources { comm: comm.clone(), partition: *partition, team, settings })
        }
        _ if settings.takes_pairs_singly(system.total()) => {
            Box::new(Direct::<few::Few>::new(system, team, settings)?)
        }
        Solver::Ring => Box::new(Direct::<ring::Ring>::new(system, team, settings)?),
        Solver::Allgather => Box::new(Direct::<allgather::Allgather>::new(system, team, settings)?),
        Solver::Cyclic => Box::new(Direct::<cyclic::Cyclic>::new(system, team, settings)?),
    })
}
