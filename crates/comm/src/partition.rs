//! Which rank owns which of a run of items.

use std::ops::Range;

/// A rule for sharing items among ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each rank owns consecutive items, in whole units, as evenly as possible. If there are fewer
    /// units than ranks, the highest ranks own nothing.
    Blocks {
        /// The number of items that stay together.
        unit: usize,
    },
    /// Item i belongs to rank i mod p.
    Cyclic,
}

/// A layout applied to a number of items and ranks. A rank keeps its items in ascending order.
///
/// ```
/// use ringfield_comm::{Layout, Partition};
///
/// let blocks = Partition::new(Layout::Blocks { unit: 1 }, 10, 4);
/// assert_eq!(blocks.indices(1).collect::<Vec<_>>(), [2, 3, 4]);
/// let cyclic = Partition::new(Layout::Cyclic, 10, 4);
/// assert_eq!(cyclic.indices(1).collect::<Vec<_>>(), [1, 5, 9]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    layout: Layout,
    total: usize,
    ranks: usize,
}

impl Partition {
    /// Shares `total` items among `ranks`.
    pub fn new(layout: Layout, total: usize, ranks: usize) -> Partition {
        assert!(ranks > 0 && layout != Layout::Blocks { unit: 0 }, "nothing to share items among");
        Partition { layout, total, ranks }
    }

    /// The rule.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The number of items on all ranks together.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The number of ranks.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// The number of ranks that own anything. They are the lowest.
    pub fn occupied_ranks(&self) -> usize {
        match self.layout {
            Layout::Blocks { unit } => self.ranks.min(self.total.div_ceil(unit)),
            Layout::Cyclic => self.ranks.min(self.total),
        }
    }

    /// The number of items that `rank` owns.
    pub fn count(&self, rank: usize) -> usize {
        self.count_below(rank, self.total)
    }

    /// The index of the item at position `local` on `rank`.
    pub fn index(&self, rank: usize, local: usize) -> usize {
        match self.layout {
            Layout::Blocks { unit } => self.block_start(rank, unit) + local,
            Layout::Cyclic => rank + local * self.ranks,
        }
    }

    /// The indices of the items that `rank` owns.
    pub fn indices(&self, rank: usize) -> impl ExactSizeIterator<Item = usize> + use<> {
        let step = if self.layout == Layout::Cyclic { self.ranks } else { 1 };
        let first = self.index(rank, 0);
        (first..first + self.count(rank) * step).step_by(step)
    }

    /// The rank that owns item `index`.
    pub fn owner(&self, index: usize) -> usize {
        assert!(index < self.total, "there is no item {index} among {}", self.total);
        match self.layout {
            Layout::Blocks { unit } => {
                let units_through = (index / unit + 1) as u128;
                let units = self.total.div_ceil(unit) as u128;
                ((units_through * self.occupied_ranks() as u128 - 1) / units) as usize
            }
            Layout::Cyclic => index % self.ranks,
        }
    }

    /// The positions on `rank` of the items whose indices lie in `window`.
    pub fn local_range(&self, rank: usize, window: &Range<usize>) -> Range<usize> {
        self.count_below(rank, window.start)..self.count_below(rank, window.end)
    }

    fn count_below(&self, rank: usize, index: usize) -> usize {
        match self.layout {
            Layout::Blocks { unit } => {
                let start = self.block_start(rank, unit);
                index.clamp(start, self.block_start(rank + 1, unit)) - start
            }
            Layout::Cyclic => index.min(self.total).saturating_sub(rank).div_ceil(self.ranks),
        }
    }

    fn block_start(&self, rank: usize, unit: usize) -> usize {
        let occupied = self.occupied_ranks();
        if rank >= occupied {
            return self.total;
        }
        (rank as u128 * self.total.div_ceil(unit) as u128 / occupied as u128) as usize * unit
    }
}
