//! Which ranks solve which frequencies, and whether their slabs fit in memory.

use ringfield_comm::{Error, Layout, Operation, Partition, Result};
use ringfield_compute::process;
use ringfield_maxwell::{OperatorKind, Survey};

use crate::Machine;
use crate::quantities::in_bytes;

/// Ranks in groups of consecutive ones. A group has a slab on each rank, as far as there are cells.
pub(super) struct Placement {
    ranks: Partition,
    pub(super) groups: usize,
    max_slabs: usize,
}

impl Placement {
    /// There are no more groups than frequencies, so that spare ranks make slabs thinner instead.
    pub(super) fn new(
        ranks: usize,
        groups: Option<usize>,
        frequencies: usize,
        survey: &Survey,
    ) -> Placement {
        let groups = groups.unwrap_or(1).min(frequencies).max(1);
        Placement {
            ranks: Partition::new(Layout::Blocks { unit: 1 }, ranks, groups),
            groups,
            max_slabs: survey.max_slabs(),
        }
    }

    pub(super) fn leader(&self, group: usize) -> usize {
        self.ranks.index(group, 0)
    }

    pub(super) fn slabs(&self, group: usize) -> usize {
        self.ranks.count(group).min(self.max_slabs)
    }

    pub(super) fn idle_ranks(&self) -> usize {
        self.ranks.total() - (0..self.groups).map(|group| self.slabs(group)).sum::<usize>()
    }

    /// A rank's group and slab, unless it is idle.
    pub(super) fn of(&self, rank: usize) -> Option<(usize, usize)> {
        let group = self.ranks.owner(rank);
        Some((group, rank - self.leader(group))).filter(|&(_, slab)| slab < self.slabs(group))
    }

    /// The bytes that a rank needs.
    pub(super) fn memory(
        &self,
        rank: usize,
        survey: &Survey,
        threads: usize,
        operator: OperatorKind,
    ) -> f64 {
        self.of(rank)
            .map_or(0.0, |(group, slab)| survey.memory(slab, self.slabs(group), threads, operator))
    }

    /// Refuses a grid whose slabs do not fit on their nodes. Collective.
    pub(super) fn check_memory(
        &self,
        machine: &Machine,
        survey: &Survey,
        operator: OperatorKind,
    ) -> Result<()> {
        let world = &machine.world;
        let own = self.memory(world.rank(), survey, machine.team.threads(), operator);
        let on_node = world.split_by_node().all_reduce_value(own, Operation::Sum);
        let limits = [
            (on_node, process::available_memory(), "on this node"),
            (own, process::address_space_left(), "in each process"),
        ];
        let excess = limits.into_iter().find_map(|(needed, available, place)| {
            let ([x, y, z], available) = (survey.cells(), available.filter(|&bytes| needed > bytes as f64)?);
            Some(Error::input(format!(
                "the grid of {x} × {y} × {z} cells needs {} of memory {place}, and {} are available. \
                 Run it on more nodes, or make the mesh coarser",
                in_bytes(needed),
                in_bytes(available as f64)
            )))
        });
        world.agree(excess.map_or(Ok(()), Err))
    }
}
