//! What moves a run's bodies: equal steps on shared-out bodies, or adaptive ones.

use ringfield_comm::Result;
use ringfield_compute::Team;
use ringfield_nbody::adaptive::{self, Event, Evolution, Frame};
use ringfield_nbody::external::{Force, Potential};
use ringfield_nbody::gravity::{self, Field, Gravity, Settings, Want};
use ringfield_nbody::integrators::{self, Integrator};
use ringfield_nbody::{Breakdown, System};
use serde::{Deserialize, Serialize};

use super::checkpoint::Plan;
use super::timetable::Stop;
use crate::Machine;

pub(super) enum Engine<'a> {
    Fixed(Box<Integrator<'a>>),
    Adaptive(Box<Evolution<'a>>),
}

/// What a checkpoint holds of it, beside the bodies.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Saved {
    Fixed(integrators::State),
    Adaptive(Box<adaptive::State>),
}

/// The system at a stop.
pub(super) struct Sight<'a> {
    pub(super) system: &'a System,
    /// It has potentials if a row is to be measured.
    pub(super) field: &'a Field,
    pub(super) steps: u64,
    /// An adaptive run's, which also tells what has become of the other bodies.
    pub(super) frame: Option<&'a Frame>,
}

/// The solver for the field of `system`. Collective.
pub(super) fn solver<'a>(
    team: &'a Team,
    (settings, potentials): (Settings, &[Potential]),
    system: &System,
) -> Result<Box<dyn Gravity + 'a>> {
    gravity::solver(system, team, settings).map(|own| gravity::immersed(own, settings, potentials))
}

/// The field of `system`, from a solver that is made for this once. Collective.
pub(super) fn field(
    team: &Team,
    law: (Settings, &[Potential]),
    system: &System,
    want: Want,
) -> Result<Field> {
    let mut field = Field::default();
    solver(team, law, system)?.evaluate(&system.bodies, want, &mut field);
    Ok(field)
}

impl Saved {
    pub(super) fn steps(&self) -> u64 {
        match self {
            Saved::Fixed(state) => state.steps,
            Saved::Adaptive(state) => state.steps,
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Saved::Fixed(state) => state.method.to_string(),
            Saved::Adaptive(state) => state.rules.method.to_string(),
        }
    }

    pub(super) fn tolerance(&self) -> Option<f64> {
        match self {
            Saved::Fixed(state) => state.method.tolerance(),
            Saved::Adaptive(state) => Some(state.rules.tolerance),
        }
    }

    /// Whether `fmm` has had to give up `f32`.
    pub(super) fn needs_doubles(&self) -> bool {
        matches!(self, Saved::Fixed(state) if state.audit.needs_doubles)
    }

    pub(super) fn adaptive(&self) -> Option<&adaptive::State> {
        match self {
            Saved::Fixed(_) => None,
            Saved::Adaptive(state) => Some(state),
        }
    }
}

impl<'a> Engine<'a> {
    /// Collective.
    pub(super) fn resume(
        machine: &'a Machine,
        plan: &Plan,
        (system, saved): (System, Saved),
        force: Option<Force>,
    ) -> Result<Self> {
        Ok(match saved {
            Saved::Fixed(state) => {
                let gravity = solver(
                    &machine.team,
                    (plan.settings(machine.simd), &plan.potentials),
                    &system,
                )?;
                Engine::Fixed(Box::new(Integrator::resume(system, gravity, state)?))
            }
            Saved::Adaptive(state) => Engine::Adaptive(Box::new(
                Evolution::resume(&system, *state, &machine.team, machine.simd).with_force(force),
            )),
        })
    }

    pub(super) fn steps(&self) -> u64 {
        match self {
            Engine::Fixed(integrator) => integrator.state().steps,
            Engine::Adaptive(evolution) => evolution.state().steps,
        }
    }

    pub(super) fn time(&self) -> f64 {
        match self {
            Engine::Fixed(integrator) => integrator.system().time,
            Engine::Adaptive(evolution) => evolution.state().time(),
        }
    }

    pub(super) fn events(&self) -> &[Event] {
        match self {
            Engine::Fixed(_) => &[],
            Engine::Adaptive(evolution) => &evolution.state().events,
        }
    }

    /// Collective.
    pub(super) fn save(&mut self) -> Saved {
        match self {
            Engine::Fixed(integrator) => Saved::Fixed(integrator.state()),
            Engine::Adaptive(evolution) => Saved::Adaptive(Box::new(evolution.save())),
        }
    }

    /// Shows `look` the bodies that go with the saved state.
    pub(super) fn with_bodies<R>(&self, look: impl FnOnce(&System) -> R) -> R {
        match self {
            Engine::Fixed(integrator) => look(integrator.system()),
            Engine::Adaptive(evolution) => look(&evolution.catalogue()),
        }
    }

    /// Whether it is known that no whole step is left before `stop`.
    pub(super) fn is_at(&self, stop: &Stop) -> bool {
        match self {
            Engine::Fixed(integrator) => integrator.state().steps >= stop.moment.steps,
            Engine::Adaptive(_) => self.time() == stop.moment.time,
        }
    }

    /// Takes up to `most` whole steps towards `stop`, and tells whether none is left. Collective.
    pub(super) fn advance(&mut self, stop: &Stop, most: u64) -> Result<bool, Breakdown> {
        match self {
            Engine::Fixed(integrator) => {
                let left = stop.moment.steps - integrator.state().steps;
                let arrives = left <= most && !stop.moment.is_between_steps;
                integrator.advance(
                    left.min(most),
                    if arrives { stop.want() } else { Want::Acceleration },
                )?;
                Ok(left <= most)
            }
            Engine::Adaptive(evolution) => evolution.advance(stop.moment.time, most),
        }
    }

    /// Shows `look` the system at `stop`. Before the end, the trajectory stays as it was. An adaptive
    /// run makes that system, finds its field if it `is_measured`, and gives it up. Collective.
    pub(super) fn observe<R>(
        &mut self,
        stop: &Stop,
        machine: &Machine,
        plan: &Plan,
        is_measured: bool,
        look: impl FnOnce(Sight) -> R,
    ) -> Result<(R, Option<System>), Breakdown> {
        let (moment, steps) = (stop.moment, stop.moment.steps_taken());
        match self {
            Engine::Fixed(integrator) => {
                let look = |system: &System, field: &Field| {
                    look(Sight { system, field, steps, frame: None })
                };
                if moment.is_between_steps && !stop.is_end {
                    return Ok((integrator.preview(moment.time, stop.want(), look)?, None));
                } else if moment.is_between_steps {
                    integrator.step_to(moment.time, stop.want())?;
                }
                integrator.relabel(moment.time);
                Ok((look(integrator.system(), integrator.field()), None))
            }
            Engine::Adaptive(evolution) => {
                let frame = evolution.frame(moment.time)?;
                let law = (plan.settings(machine.simd), &plan.potentials[..]);
                let field =
                    is_measured.then(|| field(&machine.team, law, &frame.system, Want::Potential));
                let field =
                    field.transpose().expect("the solver served at the start").unwrap_or_default();
                let seen = look(Sight {
                    system: &frame.system,
                    field: &field,
                    steps: frame.steps,
                    frame: Some(&frame),
                });
                Ok((seen, Some(frame.system)))
            }
        }
    }
}
