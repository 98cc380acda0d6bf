//! Forces from outside the system: fixed potentials, and a caller's own.

mod potential;

use std::fmt;
use std::sync::Arc;

pub use self::potential::{Potential, Shape};
use crate::Body;

type Acceleration = dyn Fn(f64, &Body) -> [f64; 3] + Send + Sync;

/// A caller's own force: the acceleration of a body at a time.
///
/// It is asked about trial states, on any thread and rank, so it must be smooth and depend on its
/// arguments alone. The work that it does is counted in the energy error.
#[derive(Clone)]
pub struct Force(Arc<Acceleration>);

impl Force {
    /// The force that gives this `acceleration`.
    pub fn new(acceleration: impl Fn(f64, &Body) -> [f64; 3] + Send + Sync + 'static) -> Force {
        Force(Arc::new(acceleration))
    }

    pub(crate) fn on(&self, time: f64, body: &Body) -> [f64; 3] {
        self.0(time, body)
    }
}

impl fmt::Debug for Force {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Force")
    }
}

impl PartialEq for Force {
    fn eq(&self, other: &Force) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The sum of `potentials` at `position`, where G is `g`.
pub(crate) fn total(potentials: &[Potential], g: f64, position: [f64; 3]) -> f64 {
    g * potentials.iter().map(|potential| potential.value(position)).sum::<f64>()
}
