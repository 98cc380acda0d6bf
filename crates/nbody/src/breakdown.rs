//! Why a run cannot go on.

use std::fmt;
use std::iter::successors;

use ringfield_comm::Error;

use crate::System;
use crate::gravity::Field;

/// How many bodies whose force is not finite are checked for a twin.
const SUSPECTS: usize = 64;

/// A state that cannot be carried on from. Every rank gets the same one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Breakdown {
    /// When it happened.
    pub time: f64,
    /// What happened.
    pub cause: Cause,
}

/// What stopped being finite, or stopped the run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The force between two bodies at one place.
    Coincidence([Culprit; 2]),
    /// A body's position.
    Position(Culprit),
    /// A body's acceleration, although no other body is at its place.
    Acceleration(Culprit),
    /// The energy, momentum or angular momentum.
    Totals,
    /// Two points fell onto each other.
    Meeting([Culprit; 2]),
    /// No step is short enough for a body.
    Lost(Culprit),
    /// Two bodies touched, and that was to stop the run.
    Collision([Culprit; 2]),
}

/// A body that a breakdown names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Culprit {
    /// Its place in the input.
    pub index: usize,
    /// Its id.
    pub id: u64,
    /// Its position.
    pub position: [f64; 3],
}

impl Breakdown {
    /// Names the cause if any acceleration in `field` is not finite. Collective.
    pub fn check(system: &System, field: &Field) -> Result<(), Breakdown> {
        let is_finite = |vector: &[f64; 3]| vector.iter().all(|value| value.is_finite());
        let is_suspect = |row: usize| !is_finite(&field.accelerations[row]);
        let Some(first) = find(system, |row, _| is_suspect(row)) else { return Ok(()) };
        let positions = &system.bodies.positions;
        let coincidence = |one: Culprit| {
            let other =
                find(system, |row, index| index != one.index && positions[row] == one.position);
            Some(Cause::Coincidence([one, other?]))
        };
        // Bodies share a division in the kernel, so the first few suspects may be bystanders.
        let mut suspects = successors(Some(first), |last| {
            find(system, |row, index| index > last.index && is_suspect(row))
        })
        .take(SUSPECTS);
        let cause = find(system, |row, _| !is_finite(&positions[row]))
            .map(Cause::Position)
            .or_else(|| suspects.find_map(coincidence))
            .unwrap_or(Cause::Acceleration(first));
        Err(Breakdown { time: system.time, cause })
    }
}

fn find(system: &System, matches: impl Fn(usize, usize) -> bool) -> Option<Culprit> {
    system.find(matches).map(|(index, body)| Culprit {
        index,
        id: body.id,
        position: body.position,
    })
}

impl Cause {
    /// The bodies that it names.
    pub fn culprits(&self) -> &[Culprit] {
        match self {
            Cause::Coincidence(bodies) | Cause::Meeting(bodies) | Cause::Collision(bodies) => {
                bodies
            }
            Cause::Position(body) | Cause::Acceleration(body) | Cause::Lost(body) => {
                std::slice::from_ref(body)
            }
            Cause::Totals => &[],
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Meeting([one, other]) => write!(
                formatter,
                "bodies {} and {} collide: they are points, and fall onto each other. Give them \
                 radii to merge them, or a softening",
                one.id, other.id
            ),
            Cause::Lost(body) => write!(
                formatter,
                "no step is short enough for body {}, at {:?}: the force on it is not finite or not \
                 smooth. Check the units and any external force",
                body.id, body.position
            ),
            Cause::Collision([one, other]) => {
                write!(
                    formatter,
                    "bodies {} and {} collide, which was to stop the run",
                    one.id, other.id
                )
            }
            Cause::Coincidence([one, other]) => write!(
                formatter,
                "bodies {} and {} coincide at {:?}, so the force between them is not finite. \
                 Separate them, or set a softening",
                one.id, other.id, one.position
            ),
            Cause::Position(body) => write!(
                formatter,
                "the position of body {} is not finite. Check the units and the time step",
                body.id
            ),
            Cause::Acceleration(body) => write!(
                formatter,
                "the acceleration of body {}, at {:?}, is not finite: another mass is too near or \
                 too far for the precision. Check the units, the time step and the softening",
                body.id, body.position
            ),
            Cause::Totals => formatter.write_str(
                "the total energy or momentum is not finite. Check the units and the time step",
            ),
        }
    }
}

impl fmt::Display for Breakdown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at time {:?}, {}", self.time, self.cause)
    }
}

impl std::error::Error for Breakdown {}

impl From<Breakdown> for Error {
    fn from(breakdown: Breakdown) -> Error {
        Error::failure(breakdown.to_string())
    }
}
