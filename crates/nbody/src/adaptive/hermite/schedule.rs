//! Which bodies are due next. Each step ends on a multiple of a power of two of ticks.

/// The ticks in an era, at whose end all bodies are due. Each is exact in an `f64`.
pub(super) const ERA: u64 = 1 << 50;

/// The end of a step from `now` that is no longer than `ticks`.
#[inline(always)]
pub(super) fn step_end(now: u64, ticks: f64) -> u64 {
    let power = (ticks as i64).clamp(1, ERA as i64).ilog2();
    ((now >> power) + 1) << power
}

/// Among the ticks ahead, the number of trailing zeros tells one from another, and the fewest come
/// first. So a list for each number keeps them in order at no cost.
#[derive(Clone, Default)]
pub(super) struct Schedule {
    /// A body whose step was changed also stays on its old list, until that comes up.
    lists: Vec<Vec<u32>>,
    /// A bit for each list that is not empty.
    filled: u64,
    /// Each slot's tick, or 0.
    due: Vec<u64>,
}

impl Schedule {
    pub(super) fn new(slots: usize) -> Schedule {
        Schedule {
            lists: vec![Vec::new(); ERA.ilog2() as usize + 1],
            filled: 0,
            due: vec![0; slots],
        }
    }

    pub(super) fn is_new(&self) -> bool {
        self.lists.is_empty()
    }

    #[inline]
    pub(super) fn set(&mut self, slot: u32, tick: u64) {
        if std::mem::replace(&mut self.due[slot as usize], tick) != tick {
            self.lists[tick.trailing_zeros() as usize].push(slot);
            self.filled |= 1 << tick.trailing_zeros();
        }
    }

    pub(super) fn cancel(&mut self, slot: u32) {
        self.due[slot as usize] = 0;
    }

    /// The first tick at which a body is due.
    pub(super) fn next(&mut self) -> Option<u64> {
        while self.filled != 0 {
            let level = self.filled.trailing_zeros();
            let mut ticks = self.lists[level as usize].iter().map(|&slot| self.due[slot as usize]);
            if let Some(tick) = ticks.find(|tick| tick.trailing_zeros() == level) {
                return Some(tick);
            }
            self.lists[level as usize].clear();
            self.filled &= self.filled - 1;
        }
        None
    }

    /// Gives up the bodies that are due at `tick`, which must be the next.
    pub(super) fn take(&mut self, tick: u64, mut each: impl FnMut(u32)) {
        self.filled &= self.filled - 1;
        for slot in self.lists[tick.trailing_zeros() as usize].drain(..) {
            if self.due[slot as usize] == tick {
                self.due[slot as usize] = 0;
                each(slot);
            }
        }
    }
}
