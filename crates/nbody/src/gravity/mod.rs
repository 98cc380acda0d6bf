//! Accelerations and potentials by direct summation.
//!
//! aᵢ = G Σⱼ mⱼ d / (|d|² + ε²)^(3/2) and φᵢ = −G Σⱼ mⱼ / (|d|² + ε²)^(1/2), with d = xⱼ − xᵢ, j ≠ i.

mod allgather;
mod cyclic;
mod direct;
mod few;
mod home;
mod kernel;
mod parcel;
mod plan;
mod ring;
mod scale;
mod settings;

use ringfield_comm::Result;
use ringfield_compute::Team;

pub use cyclic::{Stage, TraceRow, trace_cyclic};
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
    /// One for each body.
    pub accelerations: Vec<[f64; 3]>,
    /// One for each body if they were wanted, and otherwise none.
    pub potentials: Vec<f64>,
}

/// A way to find the field of a system.
pub trait Gravity: Send {
    /// Fills `field` for this rank's `bodies`. Collective.
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field);
}

/// The solver that `settings` ask for, for systems shared out as `system` is. Collective.
///
/// The system must have the layout that [`Settings::layout`] gives, and every rank the same settings.
pub fn solver<'a>(
    system: &System,
    team: &'a Team,
    settings: Settings,
) -> Result<Box<dyn Gravity + 'a>> {
    Ok(match settings.solver {
        _ if settings.takes_pairs_singly(system.total()) => {
            Box::new(Direct::<few::Few>::new(system, team, settings)?)
        }
        Solver::Ring => Box::new(Direct::<ring::Ring>::new(system, team, settings)?),
        Solver::Allgather => Box::new(Direct::<allgather::Allgather>::new(system, team, settings)?),
        Solver::Cyclic => Box::new(Direct::<cyclic::Cyclic>::new(system, team, settings)?),
    })
}
