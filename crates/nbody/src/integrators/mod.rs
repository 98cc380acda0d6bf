//! Moving a system through time in equal steps, which `blocks` divides where bodies need that.

mod blocks;
mod euler;
mod leapfrog;

use ringfield_comm::Operation;
use serde::{Deserialize, Serialize};
use strum::Display;

pub use self::blocks::Blocks;
use crate::gravity::{Audit, Field, Gravity, Scope, Want};
use crate::{Bodies, Breakdown, Cause, System};

/// An approximate solver is checked at the start, and once in this many equal steps. A whole
/// block step counts as four.
const CHECK_EVERY: u64 = 16;

/// A rule for one step.
#[derive(Clone, Copy, Debug, PartialEq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// First order, for teaching.
    Euler,
    /// Second order and symplectic.
    Leapfrog,
    /// The leapfrog, with each body's step halved as often as it needs. Every body must be softened.
    Blocks(Blocks),
}

impl Method {
    /// That of block steps.
    pub fn tolerance(&self) -> Option<f64> {
        if let Method::Blocks(blocks) = self { Some(blocks.tolerance) } else { None }
    }
}

/// All that an integrator needs to go on, beside its bodies. It finds their forces again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The rule for a step.
    pub method: Method,
    /// The length of a step.
    pub dt: f64,
    /// The time is `origin + steps × dt`, so that rounding does not pile up.
    pub origin: f64,
    /// The steps taken since then.
    pub steps: u64,
    /// What the checks of an approximate solver have found.
    #[serde(default)]
    pub audit: Audit,
}

impl State {
    fn time(&self) -> f64 {
        self.origin + self.steps as f64 * self.dt
    }
}

/// A system in motion. Its methods are collective, and after an error it is of no further use.
pub struct Integrator<'a> {
    system: System,
    gravity: Box<dyn Gravity + 'a>,
    field: Field,
    state: State,
}

impl<'a> Integrator<'a> {
    /// Starts from `system`, and evaluates its accelerations and potentials.
    pub fn new(
        system: System,
        gravity: Box<dyn Gravity + 'a>,
        method: Method,
        dt: f64,
    ) -> Result<Self, Breakdown> {
        let state = State { method, dt, origin: system.time, steps: 0, audit: Audit::default() };
        Integrator::resume(system, gravity, state)
    }

    /// Goes on from the [`system`](Self::system) and [`state`](Self::state) of another, with its bits.
    pub fn resume(
        mut system: System,
        mut gravity: Box<dyn Gravity + 'a>,
        state: State,
    ) -> Result<Self, Breakdown> {
        let mut field = Field::default();
        system.time = state.time();
        gravity.restore(state.audit);
        gravity.evaluate(&system.bodies, Want::Potential, &mut field);
        Breakdown::check(&system, &field)?;
        Ok(Integrator { system, gravity, field, state })
    }

    /// What it holds beside the bodies.
    pub fn state(&self) -> State {
        State { audit: self.gravity.audit(), ..self.state }
    }

    /// The present state.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The field at the present state, with potentials if the last call wanted them.
    pub fn field(&self) -> &Field {
        &self.field
    }

    /// Gives up the present state.
    pub fn into_system(self) -> System {
        self.system
    }

    /// Gives its field potentials, after steps that did not want them. Collective.
    pub fn find_potentials(&mut self) {
        self.gravity.evaluate(&self.system.bodies, Want::Potential, &mut self.field);
    }

    /// Takes `steps` steps. The last one evaluates what is wanted, at no change to the trajectory.
    pub fn advance(&mut self, steps: u64, want: Want) -> Result<(), Breakdown> {
        let taken = self.take(steps, None, want);

        self.state.steps += taken.unwrap_or_else(|taken| taken);
        self.system.time = self.state.time();
        self.explain(taken)
    }

    /// Calls the present `time`, which differs from it only by rounding: 0.3 for three steps of 0.1.
    pub fn relabel(&mut self, time: f64) {
        self.system.time = time;
    }

    /// Takes one step of whatever length ends at `time`.
    pub fn step_to(&mut self, time: f64, want: Want) -> Result<(), Breakdown> {
        let taken = self.take(1, Some(time - self.state.time()), want);
        (self.state.origin, self.state.steps, self.system.time) = (time, 0, time);
        self.explain(taken)
    }

    /// Shows `observe` the state that [`Integrator::step_to`] would give, and then goes back.
    pub fn preview<R>(
        &mut self,
        time: f64,
        want: Want,
        observe: impl FnOnce(&System, &Field) -> R,
    ) -> Result<R, Breakdown> {
        let Bodies { positions, velocities, .. } = &self.system.bodies;
        let (phases, state) = ((positions.clone(), velocities.clone()), self.state);
        let now = self.system.time;
        self.step_to(time, want)?;
        let seen = observe(&self.system, &self.field);
        (self.system.bodies.positions, self.system.bodies.velocities) = phases;
        (self.state, self.system.time) = (state, now);
        // Evaluating again gives the same bits, and spares a third copy.
        self.gravity.evaluate(&self.system.bodies, Want::Acceleration, &mut self.field);
        Ok(seen)
    }

    /// The number of steps taken: all, or as an error those up to the first force that is not finite.
    ///
    /// The ranks compare notes only at the end. Until then a rank that has met such a force holds
    /// its bodies still, as evidence, and keeps serving the others.
    /// Steps of an `odd` length may be taken back, and so are not checked.
    fn take(&mut self, steps: u64, odd: Option<f64>, want: Want) -> Result<u64, u64> {
        let check_every = if matches!(self.state.method, Method::Blocks(_)) {
            CHECK_EVERY / 4
        } else {
            CHECK_EVERY
        };
        let (h, mut failed_at) = (odd.unwrap_or(self.state.dt), u64::MAX);
        for step in 1..=steps {
            let is_checked = odd.is_none() && (self.state.steps + step).is_multiple_of(check_every);
            let scope = if is_checked { Scope::Checked } else { Scope::All };
            let want = if step == steps { want } else { Want::Acceleration };
            if failed_at < step {
                self.gravity.evaluate(&self.system.bodies, want, &mut self.field);
            } else if !self.step(h, scope, want) {
                failed_at = step;
            }
        }
        // How many steps a call takes may depend on the clock, so this is no part of their traffic.
        match self.system.comm.uncounted().all_reduce_value(failed_at, Operation::Min) {
            u64::MAX => Ok(steps),
            step => Err(step),
        }
    }

    /// Whether the new forces are finite.
    #[inline]
    fn step(&mut self, h: f64, scope: Scope, want: Want) -> bool {
        let System { comm, bodies, .. } = &mut self.system;
        let (x, v) = (bodies.positions.as_flattened_mut(), bodies.velocities.as_flattened_mut());
        let old = self.field.accelerations.as_flattened();
        match self.state.method {
            Method::Euler => euler::before_forces(h, x, v, old),
            Method::Leapfrog => leapfrog::before_forces(h, x, v, old),
            Method::Blocks(blocks) => {
                return blocks.step(
                    (comm, bodies),
                    (&mut *self.gravity, &mut self.field),
                    h,
                    (scope, want),
                );
            }
        }
        self.gravity.evaluate_within(bodies, scope, want, &mut self.field);
        let new = self.field.accelerations.as_flattened();
        if self.state.method == Method::Leapfrog {
            leapfrog::after_forces(h, bodies.velocities.as_flattened_mut(), new);
        }
        new.iter().fold(true, |finite, a| finite & (a.abs() < f64::INFINITY))
    }

    fn explain(&self, taken: Result<u64, u64>) -> Result<(), Breakdown> {
        if taken.is_ok() {
            return Ok(());
        }
        Breakdown::check(&self.system, &self.field)?;
        Err(Breakdown { time: self.system.time, cause: Cause::Totals })
    }
}
