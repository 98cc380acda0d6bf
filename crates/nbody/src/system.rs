//! Bodies that are shared out among ranks.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, zeroed_vec};
use ringfield_comm::{Comm, Error, Layout, Partition, Result};

use crate::{Bodies, Body};

/// The most bodies in a system. A Gadget header's signed counts end just above it.
pub const MAX_BODIES: usize = 2_000_000_000;

/// One rank's part of a system of bodies. A body's index is its place in the input.
#[derive(Clone)]
pub struct System {
    /// The ranks that hold the system.
    pub comm: Comm,
    /// Which rank holds which index.
    pub partition: Partition,
    /// This rank's bodies, by ascending index.
    pub bodies: Bodies,
    /// The time of this state.
    pub time: f64,
}

impl System {
    /// A system at time 0 with room for `total` bodies, which the caller fills in. Collective.
    pub fn with_room(comm: &Comm, layout: Layout, total: usize) -> Result<System> {
        if total > MAX_BODIES {
            return Err(Error::input(format!("{total} bodies are over the limit of {MAX_BODIES}")));
        }
        let partition = Partition::new(layout, total, comm.size());
        let (mut bodies, count) = (Bodies::default(), partition.count(comm.rank()));
        comm.agree(bodies.try_reserve(count).map_err(|_| {
            Error::input(format!("{count} bodies do not fit in a rank's memory: use more nodes"))
        }))?;
        Ok(System { comm: comm.clone(), partition, bodies, time: 0.0 })
    }

    /// A system at time 0 in which each rank makes its own bodies from their indices. Collective.
    pub fn from_fn(
        comm: &Comm,
        layout: Layout,
        total: usize,
        body: impl FnMut(usize) -> Body,
    ) -> Result<System> {
        let mut system = System::with_room(comm, layout, total)?;
        system.bodies.extend(system.indices().map(body));
        Ok(system)
    }

    /// The number of bodies on all ranks together.
    pub fn total(&self) -> usize {
        self.partition.total()
    }

    /// The indices of this rank's bodies.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        self.partition.indices(self.comm.rank())
    }

    /// Gives rank 0 the values of the bodies in `window`, in order of index, and the others nothing.
    /// `column` has a value for each of this rank's bodies. Collective.
    pub fn gather<'a, T: Pod>(&self, column: &'a [T], window: Range<usize>) -> Cow<'a, [T]> {
        let own = &column[self.partition.local_range(self.comm.rank(), &window)];
        if self.comm.size() == 1 {
            return own.into();
        }
        if !self.comm.is_root() {
            self.comm.gather(own, &mut [], &[], 0);
            return Cow::default();
        }
        let (counts, offsets) = self.order_by_rank(&window);
        let mut by_rank = vec![T::zeroed(); window.len()];
        self.comm.gather(own, &mut by_rank, &counts, 0);
        let mut ordered = by_rank.clone();
        offsets.zip(by_rank).for_each(|(offset, value)| ordered[offset] = value);
        ordered.into()
    }

    /// Appends to each rank's bodies its share of `window`, all of which `holder` gives in
    /// `bodies`. Windows must come in ascending order. Collective.
    pub fn scatter(&mut self, bodies: &[Body], window: Range<usize>, holder: usize) {
        let (mut by_rank, mut counts) = (Vec::new(), Vec::new());
        if self.comm.rank() == holder {
            let offsets;
            (counts, offsets) = self.order_by_rank(&window);
            by_rank.extend(offsets.map(|offset| bodies[offset]));
        }
        let mut own = zeroed_vec(self.partition.local_range(self.comm.rank(), &window).len());
        self.comm.scatter(&by_rank, &counts, &mut own, holder);
        self.bodies.extend(own);
    }

    /// How many bodies of `window` each rank has, and their offsets in it, rank after rank.
    fn order_by_rank(&self, window: &Range<usize>) -> (Vec<usize>, impl Iterator<Item = usize>) {
        let (partition, start) = (self.partition, window.start);
        let rows = |rank| partition.local_range(rank, window);
        let offsets = (0..self.comm.size()).flat_map(move |rank| {
            let rows = partition.local_range(rank, window);
            partition.indices(rank).skip(rows.start).take(rows.len()).map(move |i| i - start)
        });
        ((0..self.comm.size()).map(|rank| rows(rank).len()).collect(), offsets)
    }
}
