//! Integrators that choose their own steps, with collisions, escapers and external forces.
//!
//! Every rank holds all bodies, and the bits do not depend on the ranks or threads.
//!
//! ```
//! use ringfield_comm::{Comm, Layout};
//! use ringfield_compute::{Simd, Team};
//! use ringfield_nbody::adaptive::{Evolution, Method, Rules};
//! use ringfield_nbody::models;
//!
//! let (world, team) = (Comm::solo(), Team::solo());
//! let planets = models::outer_solar_system(&world, Layout::Cyclic)?;
//! let rules = Rules { gravitational_constant: 2.959122e-4, ..Rules::new(Method::Gauss) };
//!
//! let mut evolution = Evolution::new(&planets, rules, &team, Simd::widest());
//! evolution.advance(36_525.0, u64::MAX)?;
//! let frame = evolution.frame(36_525.0)?;
//! assert!(frame.system.bodies.positions[1].iter().all(|x| x.abs() < 5.5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod choice;
mod course;
mod crew;
mod events;
mod extent;
mod gauss;
mod hermite;
mod point;
mod raw;
mod surroundings;

use ringfield_comm::{Comm, Layout};
use ringfield_compute::{Doubles, InstructionSet, Routine, Simd, Team};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

pub use self::choice::{Choice, Sharing};
pub use self::course::State;
use self::course::{Course, Means};
use self::crew::Crew;
pub use self::events::{Event, Happening};
use self::extent::Extent;
use crate::external::{Force, Potential};
use crate::{Body, Breakdown, System};

/// Below this tolerance, the rounding of `f32` would show.
const LEAST_FOR_SINGLES: f64 = 1e-9;

/// A way to take steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// Order 16, with one step for all: for few massive bodies.
    Gauss,
    /// Order 4, with a step for each body and close bodies apart: for clusters.
    Hermite,
}

/// What becomes of two bodies that touch.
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
pub enum Collisions {
    /// They become one.
    #[default]
    Merge,
    /// The run ends.
    Stop,
    /// They pass through each other.
    Ignore,
}

/// The physics and the accuracy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The way to take steps.
    pub method: Method,
    /// About the relative energy error that a crossing time may add.
    pub tolerance: f64,
    /// A limit on the steps.
    pub longest_step: Option<f64>,
    /// Whether Hermite's far force must be in `f64` even where the tolerance allows `f32`.
    pub is_all_double: bool,
    /// G.
    pub gravitational_constant: f64,
    /// The least softening of any pair.
    pub softening: f64,
    /// Whether time runs backwards.
    pub is_backwards: bool,
    /// Fixed potentials.
    pub potentials: Vec<Potential>,
    /// What becomes of bodies that touch.
    pub collisions: Collisions,
    /// A body that is this far from the system's centre, and leaving, is removed.
    pub escape_radius: Option<f64>,
}

impl Rules {
    /// The defaults for `method`, with G = 1.
    pub fn new(method: Method) -> Rules {
        Rules {
            method,
            tolerance: if method == Method::Gauss { 1e-16 } else { hermite::TOLERANCE },
            longest_step: None,
            is_all_double: false,
            gravitational_constant: 1.0,
            softening: 0.0,
            is_backwards: false,
            potentials: Vec::new(),
            collisions: Collisions::default(),
            escape_radius: None,
        }
    }

    /// Whether some pairs are taken in `f32`.
    pub fn is_mixed(&self) -> bool {
        self.method == Method::Hermite && self.tolerance >= LEAST_FOR_SINGLES && !self.is_all_double
    }

    fn direction(&self) -> f64 {
        if self.is_backwards { -1.0 } else { 1.0 }
    }

    /// The method for `system` under this physics, unless one is `asked` for. Collective.
    pub fn choose(&self, system: &System, asked: Option<Method>, tolerance: Option<f64>) -> Choice {
        let points = course::points(self, &system.everyone());
        Choice::new(
            &points,
            &Extent::new(&points, &self.potentials, self.gravitational_constant),
            asked,
            tolerance,
        )
    }
}

/// The system at one time.
pub struct Frame {
    /// The bodies that are left.
    pub system: System,
    /// The index that each of them had at the start.
    pub indices: Vec<usize>,
    /// What the energy has gained from mergers, escapes and the caller's force.
    pub exchanged_energy: f64,
    /// The steps that lead to it.
    pub steps: u64,
    /// All that has happened up to it.
    pub events: Vec<Event>,
}

/// A system in motion. Its methods are collective, and after an error it is of no further use.
pub struct Evolution<'a> {
    course: Course,
    comm: Comm,
    layout: Layout,
    team: &'a Team,
    simd: Simd,
    force: Option<Force>,
}

impl<'a> Evolution<'a> {
    /// Starts from `system`. The processor must have `simd`.
    pub fn new(system: &System, rules: Rules, team: &'a Team, simd: Simd) -> Self {
        Evolution::of(Course::new(rules, system.everyone(), system.time), system, team, simd)
    }

    /// Goes on from the [`catalogue`](Self::catalogue) and [`save`](Self::save)d state of another.
    pub fn resume(catalogue: &System, state: State, team: &'a Team, simd: Simd) -> Self {
        Evolution::of(Course { state, bodies: catalogue.everyone() }, catalogue, team, simd)
    }

    fn of(course: Course, system: &System, team: &'a Team, simd: Simd) -> Self {
        Evolution {
            course,
            comm: system.comm.clone(),
            layout: system.partition.layout(),
            team,
            simd,
            force: None,
        }
    }

    /// The same, with a caller's force. A saved state does not hold it.
    pub fn with_force(self, force: Option<Force>) -> Self {
        Evolution { force, ..self }
    }

    /// Its rules, steps, time and events.
    pub fn state(&self) -> &State {
        &self.course.state
    }

    /// The state, with all that other ranks hold of it.
    pub fn save(&mut self) -> State {
        self.course.gather(Crew { comm: &self.comm, team: self.team });
        self.course.state.clone()
    }

    /// After a collision has stopped it, the system as it then was.
    pub fn wreck(&mut self) -> System {
        let bodies = self.course.present(Crew { comm: &self.comm, team: self.team });
        System::share_out(&self.comm, self.layout, &bodies, self.course.state.time())
    }

    /// All bodies at its state's time, well enough for a picture. It works out no force.
    pub fn glimpse(&mut self) -> Vec<Body> {
        self.course.predicted(Crew { comm: &self.comm.uncounted(), team: self.team })
    }

    /// The bodies as they were at the start or the last event.
    pub fn catalogue(&self) -> System {
        System::share_out(&self.comm, self.layout, &self.course.bodies, 0.0)
    }

    /// Takes up to `most` whole steps towards `time`, and tells whether the next would pass it.
    pub fn advance(&mut self, time: f64, most: u64) -> Result<bool, Breakdown> {
        let (crew, force) = (Crew { comm: &self.comm, team: self.team }, self.force.as_ref());
        Drive { crew, force, course: &mut self.course, time, most, lands: false }.run_on(self.simd)
    }

    /// The system at `time`, which is no earlier than its state. It comes from a copy, and so never
    /// changes the trajectory.
    pub fn frame(&mut self, time: f64) -> Result<Frame, Breakdown> {
        let (crew, force, mut copy) =
            (Crew { comm: &self.comm, team: self.team }, self.force.as_ref(), self.course.clone());
        let drive = Drive { crew, force, course: &mut copy, time, most: u64::MAX, lands: true };
        if let Err(breakdown) = drive.run_on(self.simd) {
            self.course = copy;
            return Err(breakdown);
        }
        Ok(Frame {
            system: System::share_out(&self.comm, self.layout, &copy.present(crew), time),
            exchanged_energy: copy.state.exchanged_energy(),
            steps: copy.state.steps,
            indices: copy.state.indices,
            events: copy.state.events,
        })
    }
}

struct Drive<'a> {
    crew: Crew<'a>,
    force: Option<&'a Force>,
    course: &'a mut Course,
    time: f64,
    most: u64,
    lands: bool,
}

impl Drive<'_> {
    fn run_on(self, simd: Simd) -> Result<bool, Breakdown> {
        let state = &self.course.state;
        // The first frame is the input itself, before any overlap is merged.
        if state.steps == 0 && self.time == state.time() {
            return Ok(true);
        }
        simd.dispatch(self).expect("the processor has the instructions")
    }
}

impl Routine for Drive<'_> {
    type Output = Result<bool, Breakdown>;

    fn run<S: InstructionSet>(self, set: S) -> Self::Output {
        let alone = Crew { comm: &Comm::solo(), team: &Team::solo() };
        let means = Means { d: Doubles(set), crew: self.crew, alone, force: self.force };
        self.course.advance(means, self.time, self.most, self.lands)
    }
}
