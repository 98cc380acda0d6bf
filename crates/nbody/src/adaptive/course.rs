//! Taking a state forwards, through any mergers and escapes. After each, the stepper starts afresh.

use ringfield_compute::{CacheLine, Doubles, InstructionSet};
use serde::{Deserialize, Serialize};

use super::crew::Crew;
use super::events::{self, Event, Happening};
use super::extent::{self, Extent};
use super::gauss::{Gauss, Outside};
use super::hermite::{Context, Hermite};
use super::point::{Point, Stepped};
use super::surroundings::{Stages, Surroundings};
use super::{Collisions, Method, Rules};
use crate::external::Force;
use crate::vector::{Phase, Vector};
use crate::{Body, Breakdown, Cause, Culprit};

/// Gauss's steps between two searches for escapers. Hermite's method searches once in an era.
const ESCAPE_EVERY: u64 = 16;

#[derive(Clone, Serialize, Deserialize)]
enum Stepper {
    Gauss(Box<Gauss>),
    Hermite(Box<Hermite>),
}

/// All that an [`Evolution`](super::Evolution) needs to go on, beside its
/// [`catalogue`](super::Evolution::catalogue).
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    /// What it was started with.
    pub rules: Rules,
    /// The steps taken. For Hermite's method, each is a block of bodies.
    pub steps: u64,
    /// What has happened so far.
    pub events: Vec<Event>,
    /// Each body's index in the system at the start.
    pub indices: Vec<usize>,
    /// The time at which the stepper started.
    origin: f64,
    /// What the energy has gained from events and the caller's force, but for what `Hermite` holds.
    exchanged: f64,
    stepper: Stepper,
}

#[derive(Clone)]
pub(super) struct Course {
    pub(super) state: State,
    /// As the stepper started.
    pub(super) bodies: Vec<Body>,
}

#[derive(Clone, Copy)]
pub(super) struct Means<'a, S> {
    pub(super) d: Doubles<S>,
    pub(super) crew: Crew<'a>,
    pub(super) alone: Crew<'a>,
    pub(super) force: Option<&'a Force>,
}

/// The surroundings of a whole system under Gauss's method.
struct World<'a, S> {
    surroundings: Surroundings<'a, S>,
    work: &'a mut f64,
}

impl<S: InstructionSet> Outside for World<'_, S> {
    fn needs_velocities(&self) -> bool {
        self.surroundings.force.is_some()
    }

    fn rate_squared(&self, phase: Phase) -> f64 {
        self.surroundings
            .potentials
            .iter()
            .map(|potential| potential.cusp_rate_squared(phase))
            .fold(0.0, f64::max)
    }

    fn acceleration(&self, place: usize, at: &Stages) -> [CacheLine; 3] {
        self.surroundings.pull(at, self.surroundings.push(place, at))
    }

    fn account(&mut self, place: usize, at: &Stages, weights: [f64; 8]) {
        if self.needs_velocities() {
            *self.work += self
                .surroundings
                .power(place, at)
                .iter()
                .zip(weights)
                .map(|(power, weight)| power * weight)
                .sum::<f64>();
        }
    }
}

pub(super) fn points(rules: &Rules, bodies: &[Body]) -> Vec<Point> {
    let point = |body: &Body| {
        let Phase { position, velocity } = Phase::of(body);
        Point {
            // Backwards, time runs forwards for the reversed velocities.
            phase: Phase { position, velocity: velocity * rules.direction() },
            gm: rules.gravitational_constant * body.mass,
            softening_squared: body.softening.max(rules.softening).powi(2),
            radius: if rules.collisions == Collisions::Ignore { 0.0 } else { body.radius },
        }
    };
    bodies.iter().map(point).collect()
}

impl Stepper {
    fn new(rules: &Rules, bodies: &[Body]) -> Stepper {
        let (points, longest) =
            (points(rules, bodies), rules.longest_step.unwrap_or(f64::INFINITY));
        match rules.method {
            Method::Gauss => {
                Stepper::Gauss(Box::new(Gauss::new(&points, rules.tolerance, longest)))
            }
            Method::Hermite => {
                let extent = Extent::new(&points, &rules.potentials, rules.gravitational_constant);
                Stepper::Hermite(Box::new(Hermite::new(
                    &points,
                    &extent,
                    (rules.tolerance, rules.is_mixed()),
                    longest,
                )))
            }
        }
    }
}

impl State {
    /// The time that its steps have reached.
    pub fn time(&self) -> f64 {
        let elapsed = match &self.stepper {
            Stepper::Gauss(gauss) => gauss.time(),
            Stepper::Hermite(hermite) => hermite.time(),
        };
        self.origin + self.rules.direction() * elapsed
    }

    pub(super) fn exchanged_energy(&self) -> f64 {
        match &self.stepper {
            Stepper::Gauss(_) => self.exchanged,
            Stepper::Hermite(hermite) => self.exchanged + hermite.work_done(),
        }
    }
}

impl Course {
    pub(super) fn new(rules: Rules, bodies: Vec<Body>, time: f64) -> Course {
        let (stepper, indices) = (Stepper::new(&rules, &bodies), (0..bodies.len()).collect());
        Course {
            state: State {
                rules,
                steps: 0,
                events: Vec::new(),
                indices,
                origin: time,
                exchanged: 0.0,
                stepper,
            },
            bodies,
        }
    }

    /// Gives each rank the whole state. Collective.
    pub(super) fn gather(&mut self, crew: Crew) {
        if let Stepper::Gauss(gauss) = &mut self.state.stepper {
            gauss.gather(crew);
        }
    }

    /// The bodies, which must all be at one time. Collective.
    pub(super) fn present(&mut self, crew: Crew) -> Vec<Body> {
        self.bodies_by(crew, Hermite::phases)
    }

    /// About where the bodies are, whatever their own times. Collective.
    pub(super) fn predicted(&mut self, crew: Crew) -> Vec<Body> {
        self.bodies_by(crew, Hermite::predicted_phases)
    }

    fn bodies_by(&mut self, crew: Crew, of_hermite: fn(&Hermite) -> Vec<Phase>) -> Vec<Body> {
        self.gather(crew);
        let phases = match &self.state.stepper {
            Stepper::Hermite(hermite) => of_hermite(hermite),
            Stepper::Gauss(gauss) => {
                let mut points = Vec::new();
                gauss.points(&mut points);
                points.iter().map(|point| point.phase).collect()
            }
        };
        let direction = self.state.rules.direction();
        let unreversed = |phase: Phase| Phase { velocity: phase.velocity * direction, ..phase };
        phases
            .into_iter()
            .zip(&self.bodies)
            .map(|(phase, &body)| unreversed(phase).given_to(body))
            .collect()
    }

    /// Takes a step that ends by `time`. If it `lands`, the last one ends there.
    fn step<S: InstructionSet>(&mut self, means: Means<S>, time: f64, lands: bool) -> Stepped {
        let (Means { d, crew, alone, force }, State { rules, origin, exchanged, stepper, .. }) =
            (means, &mut self.state);
        let (g, direction) = (rules.gravitational_constant, rules.direction());
        let outside = Surroundings {
            d,
            potentials: &rules.potentials,
            force,
            bodies: &self.bodies,
            g,
            origin: *origin,
            direction,
        };
        let limit = (time - *origin) * direction;
        match stepper {
            Stepper::Gauss(gauss) => {
                let mut world = World { surroundings: outside, work: exchanged };
                gauss.step((d, crew), (!outside.is_empty()).then_some(&mut world), limit, lands)
            }
            Stepper::Hermite(hermite) => {
                let context = Context { crew, alone, outside };
                match hermite.step(&context, limit) {
                    Stepped::Waiting if lands => hermite.land(&context, limit),
                    touching @ Stepped::Touching(..) => match hermite.land(&context, 0.0) {
                        singular @ Stepped::Singular(..) => singular,
                        _ => touching,
                    },
                    stepped => stepped,
                }
            }
        }
    }

    /// Takes up to `most` steps towards `time`, and tells whether no more would fit. Collective.
    pub(super) fn advance<S: InstructionSet>(
        &mut self,
        means: Means<S>,
        time: f64,
        most: u64,
        lands: bool,
    ) -> Result<bool, Breakdown> {
        for _ in 0..most {
            let (stepped, now) = (self.step(means, time, lands), self.state.time());
            match stepped {
                Stepped::Waiting => return Ok(true),
                Stepped::Taken => {
                    self.state.steps += 1;
                    self.remove_escapers(means.crew, now);
                }
                Stepped::Touching(pair, ago) => {
                    self.collide(means.crew, pair, now, now - self.state.rules.direction() * ago)?
                }
                Stepped::Singular(pair, ago) => {
                    let [one, other] = self.culprits(means.crew, pair);
                    let cause = if one.id == other.id {
                        Cause::Lost(one)
                    } else {
                        Cause::Meeting([one, other])
                    };
                    return Err(Breakdown {
                        time: now - self.state.rules.direction() * ago,
                        cause,
                    });
                }
            }
        }
        Ok(false)
    }

    fn culprits(&mut self, crew: Crew, mut pair: [usize; 2]) -> [Culprit; 2] {
        let bodies = self.present(crew);
        pair.sort_unstable();
        pair.map(|place| Culprit {
            index: self.state.indices[place],
            id: bodies[place].id,
            position: bodies[place].position,
        })
    }

    /// Two bodies touched at `time`, and it is `now`.
    fn collide(
        &mut self,
        crew: Crew,
        pair: [usize; 2],
        now: f64,
        time: f64,
    ) -> Result<(), Breakdown> {
        let mut bodies = self.present(crew);
        if self.state.rules.collisions == Collisions::Stop {
            let [body, other] =
                [pair[0].min(pair[1]), pair[0].max(pair[1])].map(|place| bodies[place]);
            self.state.events.push(Event {
                time,
                what: Happening::Collision,
                body,
                other: Some(other.id),
                energy: 0.0,
            });
            return Err(Breakdown { time, cause: Cause::Collision(self.culprits(crew, pair)) });
        }
        let (event, lost) = events::merge(&self.state.rules, &mut bodies, pair, time);
        self.start_afresh(bodies, vec![event], &[lost], now);
        Ok(())
    }

    fn remove_escapers(&mut self, crew: Crew, now: f64) {
        let is_due = match &self.state.stepper {
            // As the last bodies fly apart, the steps grow without bound.
            Stepper::Gauss(gauss) => {
                self.state.steps.is_multiple_of(ESCAPE_EVERY)
                    || 4.0 * ESCAPE_EVERY as f64 * gauss.last_step() > gauss.time()
            }
            Stepper::Hermite(hermite) => hermite.is_in_step(),
        };
        let Some(radius) = self.state.rules.escape_radius.filter(|_| is_due) else { return };
        let mut bodies = self.present(crew);
        let points = points(&self.state.rules, &bodies);
        let centre = extent::centre(&points);
        let has_left = |place: &usize| {
            let Phase { position, velocity } = points[*place].phase - centre;
            position.length() > radius && Vector::dot(position, velocity) > 0.0
        };
        let gone = Vec::from_iter((0..bodies.len()).filter(has_left));
        if !gone.is_empty() {
            let events = gone
                .iter()
                .map(|&place| events::escape(&self.state.rules, &mut bodies, place, now))
                .collect();
            self.start_afresh(bodies, events, &gone, now);
        }
    }

    /// Goes on at `time` from `bodies`, without those whose places are `gone`, in rising order.
    fn start_afresh(&mut self, bodies: Vec<Body>, events: Vec<Event>, gone: &[usize], time: f64) {
        let state = &mut self.state;
        let kept = (0..bodies.len()).filter(|place| gone.binary_search(place).is_err());
        (self.bodies, state.indices) =
            kept.map(|place| (bodies[place], state.indices[place])).unzip();
        state.exchanged =
            state.exchanged_energy() + events.iter().map(|event| event.energy).sum::<f64>();
        state.events.extend(events);
        (state.origin, state.stepper) = (time, Stepper::new(&state.rules, &self.bodies));
    }
}
