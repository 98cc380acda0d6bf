//! Which ranks solve which frequencies.

use std::ops::Range;

use ringfield_comm::{Layout, Partition};
use ringfield_maxwell::{FEWEST_FREQUENCIES, Survey};

/// Groups are made only while a rank's grid takes less than this share of its memory.
const PLENTIFUL: f64 = 0.25;
/// On p slabs a solve is about p to this power times quicker. On groups it is p times.
const SLAB_EXPONENT: f64 = 0.85;
/// Each group of a projected sweep needs several solves of its own, so slabs come first. They are
/// kept this many planes thick, and bands this many frequencies wide.
const LEAST_PLANES: usize = 8;
const LEAST_BAND: usize = 16;

/// What there is to share out.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub(super) survey: &'a Survey<'a>,
    pub(super) frequencies: usize,
    /// Whether most of them can come from a projection.
    pub(super) may_project: bool,
    /// The bytes of the grid's vectors, on one rank.
    pub(super) bytes: f64,
}

/// Ranks in groups of consecutive ones. A group has a slab on each rank, as far as there are cells.
pub(super) struct Placement {
    ranks: Partition,
    frequencies: Partition,
    pub(super) groups: usize,
    max_slabs: usize,
}

impl Placement {
    /// There are no more groups than frequencies, so that spare ranks make slabs thinner instead.
    /// Without a number of `groups`, it picks one for ranks that each have `memory` bytes.
    pub(super) fn new(ranks: usize, groups: Option<usize>, work: Work, memory: f64) -> Placement {
        let Work { survey, frequencies, may_project, bytes } = work;
        let max_slabs = survey.max_slabs();
        let fitting = (PLENTIFUL * memory * ranks as f64 / bytes) as usize;
        let most = fitting.min(ranks).min(frequencies).max(1);
        let time = |groups: &usize| {
            frequencies.div_ceil(*groups) as f64
                / ((ranks / groups).min(max_slabs) as f64).powf(SLAB_EXPONENT)
        };
        let groups = match groups {
            Some(groups) => groups.min(frequencies).max(1),
            None if may_project => (ranks / (max_slabs / LEAST_PLANES).max(1))
                .min(frequencies / LEAST_BAND)
                .clamp(1, most),
            None => (1..=most).min_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or(1),
        };
        let blocks = Layout::Blocks { unit: 1 };
        let layout = if may_project && frequencies >= FEWEST_FREQUENCIES * groups {
            blocks
        } else {
            Layout::Cyclic
        };
        Placement {
            ranks: Partition::new(blocks, ranks, groups),
            frequencies: Partition::new(layout, frequencies, groups),
            groups,
            max_slabs,
        }
    }

    /// The frequencies that a group projects, by their numbers. Otherwise groups take them in turn.
    pub(super) fn band(&self, group: usize) -> Option<Range<usize>> {
        let edge = |group| self.frequencies.index(group, 0);
        (self.frequencies.layout() != Layout::Cyclic).then(|| edge(group)..edge(group + 1))
    }

    /// The group that solves a frequency.
    pub(super) fn solver_of(&self, frequency: usize) -> usize {
        self.frequencies.owner(frequency)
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
}
