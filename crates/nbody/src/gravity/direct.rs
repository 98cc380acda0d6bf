//! What the three direct solvers have in common: the kernel, its units and the home sums.

use bytemuck::zeroed_vec;
use ringfield_comm::{Comm, Error, Partition, Result};
use ringfield_compute::{CacheLine, Team};

use super::home::Home;
use super::kernel::{self, Kernel, Shape};
use super::plan::Planner;
use super::scale::Scale;
use super::{Field, Gravity, Settings, Want};
use crate::{Bodies, System};

/// The fewest bodies that are worth a thread: their pairs take about as long as waking one.
const MIN_STRIPE: usize = 128;
/// Stripes this long cost nothing to hand out, so each thread may get several.
const EASY_STRIPE: usize = 512;
const MAX_STRIPES_A_THREAD: usize = 16;

/// A way of bringing every body to every other.
pub(super) trait Traversal: Send {
    /// Whether a pair is taken once, for both of its bodies.
    const MUTUAL: bool;

    /// Collective.
    fn new(comm: &Comm, partition: Partition, threads: usize, shape: &Shape) -> Self;

    /// Each rank's pairs and messages, and the memory of the traversal's own buffers.
    fn planner(partition: Partition, threads: usize, shape: Shape) -> Planner;

    /// Leaves the field at this rank's bodies in `home`. Collective.
    fn traverse(&mut self, job: Job, home: Home);
}

/// The means of one evaluation.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) comm: &'a Comm,
    pub(super) team: &'a Team,
    pub(super) kernel: &'a dyn Kernel,
    pub(super) scale: &'a Scale,
}

/// How many stripes to cut a rank's `bodies` into, for `threads` to share.
pub(super) fn stripe_count(bodies: usize, threads: usize) -> usize {
    let each = (bodies / (threads * EASY_STRIPE)).clamp(1, MAX_STRIPES_A_THREAD);
    (threads * each).min(bodies / MIN_STRIPE).max(1)
}

pub(super) struct Direct<'a, T> {
    comm: Comm,
    team: &'a Team,
    settings: Settings,
    /// One for each [`Want`].
    kernels: [Box<dyn Kernel>; 2],
    scale: Option<Scale>,
    lanes: Vec<CacheLine>,
    count: usize,
    traversal: T,
}

impl<'a, T: Traversal> Direct<'a, T> {
    pub(super) fn new(system: &System, team: &'a Team, settings: Settings) -> Result<Self> {
        let System { comm, partition, bodies, .. } = system;
        assert_eq!(
            partition.layout(),
            settings.layout(),
            "the bodies have another solver's layout"
        );
        let missing = || Error::input(format!("this processor has no {}", settings.simd));
        let kernels = comm.agree(kernel::select(&settings, T::MUTUAL).ok_or_else(missing))?;
        let shape = *kernels[0].shape();
        Ok(Direct {
            comm: comm.eager(),
            team,
            settings,
            kernels,
            scale: None,
            lanes: zeroed_vec(shape.groups(bodies.len()) * shape.lane_lines),
            count: partition.count(comm.rank()),
            traversal: T::new(comm, *partition, team.threads(), &shape),
        })
    }

    /// Sets up an evaluation, for `traverse` to carry out.
    #[inline]
    pub(super) fn prepare(
        &mut self,
        bodies: &Bodies,
        want: Want,
        field: &mut Field,
        traverse: impl FnOnce(&mut T, Job, Home),
    ) {
        assert_eq!(bodies.len(), self.count, "the solver was made for another system");
        // Fitting costs a message, so it waits for the evaluations that feed diagnostics.
        if want == Want::Potential {
            self.scale = None;
        }
        let scale =
            self.scale.get_or_insert_with(|| Scale::fit(&self.comm, bodies, &self.settings));
        field.accelerations.resize(self.count, [0.0; 3]);
        field.potentials.resize(if want == Want::Potential { self.count } else { 0 }, 0.0);
        let home = Home {
            first_group: 0,
            masses: &bodies.masses,
            positions: &bodies.positions,
            lanes: &mut self.lanes,
            accelerations: &mut field.accelerations,
            potentials: &mut field.potentials,
        };
        let kernel = &*self.kernels[want as usize];
        traverse(
            &mut self.traversal,
            Job { comm: &self.comm, team: self.team, kernel, scale },
            home,
        );
    }
}

impl<T: Traversal> Gravity for Direct<'_, T> {
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field) {
        self.prepare(bodies, want, field, T::traverse);
    }
}
