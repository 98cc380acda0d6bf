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
pub use fmm::{FORCE_ERRORS, nanoseconds_a_body};
pub use plan::{NANOSECONDS_A_PAIR, RankPlan, plan};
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
    /// What the checks of `fmm` have found so far.
    pub audit: Option<Audit>,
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

    /// The same within `scope`, which only a solver that does not sum every pair has a use for.
    fn evaluate_within(&mut self, bodies: &Bodies, _: Scope, want: Want, field: &mut Field) {
        self.evaluate(bodies, want, field);
    }

    /// What such a solver's checks have found.
    fn audit(&self) -> Audit {
        Audit::default()
    }

    /// Takes on the [`audit`](Self::audit) of another, and so gives the same bodies the same bits.
    fn restore(&mut self, _: Audit) {}

    /// What such a solver's last evaluation took on this rank.
    fn effort(&self) -> Effort {
        Effort::default()
    }
}

/// The bodies that an evaluation by `fmm` is for. All ranks must give the same kind.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// All. A solver's first evaluation is checked even so.
    All,
    /// All, checked against direct sums, and done again more finely until they pass.
    Checked,
    /// Those of this rank's that are marked. The others' field is left undefined.
    Only(&'a [bool]),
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
    /// Whether `f32` has proved too coarse.
    pub needs_doubles: bool,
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
