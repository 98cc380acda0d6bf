//! What a gravity run's checkpoint holds beside the bodies, and finding the last good one.
//!
//! These types are a stored format. A change to them needs a new version, and a way from the old.

use std::path::Path;

use ringfield_comm::{Comm, Error, ErrorKind, Operation, Result};
use ringfield_compute::Simd;
use ringfield_formats::checkpoint::{FrameReader, Kind, read_system};
use ringfield_formats::{Metadata, Remark};
use ringfield_nbody::external::Potential;
use ringfield_nbody::gravity::{Precision, Settings, Solver};
use ringfield_nbody::{Diagnostics, Structure, System};
use serde::{Deserialize, Serialize};

use super::engine::Saved;
use super::timetable::{Moment, Stop, Timetable};
use crate::folder::CHECKPOINTS;
use crate::{Observer, Seconds};

/// What defines a run.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The name of the input, if it was a file.
    pub(super) input: Option<String>,
    /// See [`fingerprint`].
    pub(super) fingerprint: u64,
    pub(super) solver: Solver,
    pub(super) precision: Precision,
    /// That of `fmm`.
    #[serde(default)]
    pub(super) force_error: Option<f64>,
    pub(super) softening: f64,
    pub(super) potentials: Vec<Potential>,
    /// Whether a program gave a force of its own, which it must give again to go on.
    pub(super) has_force: bool,
    /// The number at the start.
    pub(super) bodies: usize,
    /// Whether they can collide or escape.
    pub(super) can_lose_bodies: bool,
    pub(super) max_energy_error: f64,
    pub(super) metadata: Metadata,
    pub(super) timetable: Timetable,
    /// In seconds.
    pub(super) checkpoint_every: f64,
}

/// How far a run has got.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) integrator: Saved,
    /// The last stop whose outputs are written.
    pub(super) reached: Option<Moment>,
    pub(super) snapshots: u64,
    pub(super) initial: Diagnostics,
    pub(super) initial_structure: Option<Structure>,
    pub(super) rows: Vec<Diagnostics>,
    pub(super) structures: Vec<Structure>,
    /// What it last ran on, which its bits can depend on.
    pub(super) kernel: String,
    pub(super) ranks: usize,
    pub(super) resumes: u64,
    /// Of all its jobs so far.
    pub(super) seconds: Seconds,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) plan: Plan,
    pub(super) progress: Progress,
}

impl Progress {
    /// Whether the rows of `stop` are the initial ones.
    pub(super) fn is_start(&self, stop: &Stop) -> bool {
        stop.moment.time == self.initial.time && self.rows.is_empty()
    }

    pub(super) fn energy_scale(&self) -> f64 {
        self.initial.energy_scale(self.initial_structure.as_ref())
    }

    /// That of the last row.
    pub(super) fn scaled_energy_error(&self) -> f64 {
        let error = self.rows.last().map_or(0.0, |row| row.energy_error(&self.initial));
        if self.energy_scale() > 0.0 { error / self.energy_scale() } else { 0.0 }
    }
}

impl Plan {
    pub(super) fn settings(&self, simd: Simd) -> Settings {
        let Plan { solver, precision, softening, .. } = *self;
        let gravitational_constant = self.metadata.effective_constant();
        let force_error = self.force_error.unwrap_or(Settings::FORCE_ERROR);
        Settings { solver, precision, simd, gravitational_constant, softening, force_error }
    }
}

/// A number that tells one set of bodies from another, on any ranks. Collective.
pub(super) fn fingerprint(system: &System) -> u64 {
    // Each word goes through a bijection, SplitMix64's multiplier and a rotation.
    let mix =
        |sum: u64, word: &u64| (sum ^ word).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31);
    let hashes = system.indices().zip(system.bodies.iter()).map(|(index, body)| {
        bytemuck::cast::<_, [u64; 11]>(body).iter().fold(mix(0, &(index as u64)), mix)
    });
    system.comm.all_reduce_value(hashes.fold(0, u64::wrapping_add), Operation::Sum)
}

/// The checkpoints in `folder`, the newest first. Only rank 0 can tell.
pub(super) fn present(folder: &Path) -> Vec<&'static str> {
    CHECKPOINTS.into_iter().filter(|name| folder.join(name).exists()).collect()
}

/// The state in the newest checkpoint that has one. This rank reads it, without the bodies.
pub(super) fn peek(folder: &Path) -> Result<State> {
    let read = |name: &str| FrameReader::open(&folder.join(name), Kind::Gravity)?.value();
    read(CHECKPOINTS[0])
        .or_else(|fault| read(CHECKPOINTS[1]).map_err(|_| Error::input(fault.to_string())))
}

/// The newest checkpoint in `folder` that is whole, and its name. Collective.
pub(super) fn load(
    world: &Comm,
    folder: &Path,
    observer: &mut dyn Observer,
) -> Result<(State, System, &'static str)> {
    let mut faults = Vec::new();
    for name in CHECKPOINTS {
        let path = folder.join(name);
        if world.first_rank_where(world.is_root() && path.exists()).is_none() {
            continue;
        }
        let layout = |state: &State| state.plan.settings(Simd::Portable).layout();
        match read_system(world, &path, layout) {
            Ok((mut state, system, names)) => {
                state.plan.metadata.names = names;
                for fault in faults {
                    observer.remark(Remark::Warning(format!("{fault}. Going on from {name}")));
                }
                return Ok((state, system, name));
            }
            Err(fault) if fault.kind() == ErrorKind::Failure => faults.push(fault.to_string()),
            Err(refusal) => return Err(refusal),
        }
    }
    Err(Error::input(match faults.is_empty() {
        true => format!("the folder {} holds no checkpoint", folder.display()),
        false => format!("{}. A new run can start from a snapshot", faults.join(", and ")),
    }))
}
