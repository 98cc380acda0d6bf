//! Bodies that are shared out among ranks.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, zeroed_vec};
use ringfield_comm::{Comm, Error, Layout, Operation, Partition, Result};

use crate::{Bodies, Body, TYPES};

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

    /// A system of `bodies`, all of which every rank has.
    pub fn share_out(comm: &Comm, layout: Layout, bodies: &[Body], time: f64) -> System {
        let partition = Partition::new(layout, bodies.len(), comm.size());
        let bodies = partition.indices(comm.rank()).map(|index| bodies[index]).collect();
        System { comm: comm.clone(), partition, bodies, time }
    }

    /// All bodies in order, on every rank. Collective.
    pub fn everyone(&self) -> Vec<Body> {
        let (by_rank, mut ordered) =
            (self.comm.all_gather(self.bodies.iter().collect()), zeroed_vec(self.total()));
        self.offsets_by_rank(&(0..self.total()))
            .zip(by_rank)
            .for_each(|(at, body)| ordered[at] = body);
        ordered
    }

    /// Whether any body has a softening of its own, and whether any has a radius. Collective.
    pub fn has_sizes(&self) -> [bool; 2] {
        let mut flags =
            self.bodies.sizes().map(|column| u64::from(column.iter().any(|size| *size != 0.0)));
        self.comm.all_reduce(&mut flags, Operation::Max);
        flags.map(|flag| flag == 1)
    }

    /// The body of lowest index that `matches`, which is given its row and index. Collective.
    pub(crate) fn find(&self, matches: impl Fn(usize, usize) -> bool) -> Option<(usize, Body)> {
        let own = self.indices().enumerate().find(|&(row, index)| matches(row, index));
        let lowest = own.map_or(self.total(), |(_, index)| index);
        let index = self.comm.all_reduce_value(lowest as u64, Operation::Min) as usize;
        let own = own.map_or(Body::zeroed(), |(row, _)| self.bodies.get(row));
        (index < self.total())
            .then(|| (index, self.comm.broadcast_value(own, self.partition.owner(index))))
    }

    /// The number of bodies on all ranks together.
    pub fn total(&self) -> usize {
        self.partition.total()
    }

    /// The indices of this rank's bodies.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        self.partition.indices(self.comm.rank())
    }

    /// Multiplies the masses, lengths and velocities by these factors, and the time to suit.
    pub fn scale(&mut self, [mass, length, velocity]: [f64; 3]) {
        let Bodies { masses, positions, velocities, softenings, radii, .. } = &mut self.bodies;
        let columns = [
            masses,
            velocities.as_flattened_mut(),
            positions.as_flattened_mut(),
            softenings,
            radii,
        ];
        for (column, factor) in columns.into_iter().zip([mass, velocity, length, length, length]) {
            column.iter_mut().for_each(|value| *value *= factor);
        }
        self.time *= length / velocity;
    }

    /// Brings the centre of mass to rest at the origin. Collective.
    pub fn centre(&mut self) {
        let Bodies { masses, positions, velocities, .. } = &mut self.bodies;
        let [mass] = self.comm.total([masses.iter().copied().collect()]);
        for vectors in [positions, velocities] {
            let moment = |axis: usize| vectors.iter().zip(&*masses).map(move |(v, m)| m * v[axis]);
            let sums = self.comm.total([0, 1, 2].map(|axis| moment(axis).collect()));
            for vector in vectors {
                *vector = [0, 1, 2].map(|axis| vector[axis] - sums[axis] / mass);
            }
        }
    }

    /// Whether `holds` for any body of any rank. Collective.
    pub fn has_any(&self, holds: impl FnMut(Body) -> bool) -> bool {
        self.comm.first_rank_where(self.bodies.iter().any(holds)).is_some()
    }

    /// The number of bodies of each type. Collective.
    pub fn count_types(&self) -> [u64; TYPES] {
        let mut counts = [0; TYPES];
        for run in self.bodies.kinds.chunks(1 << 12) {
            if run.iter().fold(true, |same, kind| same & (*kind == run[0])) {
                counts[usize::from(run[0])] += run.len() as u64;
            } else {
                run.iter().for_each(|&kind| counts[usize::from(kind)] += 1);
            }
        }
        self.comm.all_reduce(&mut counts, Operation::Sum);
        counts
    }

    /// Gives rank 0 the values of the bodies in `window`, in order of index, and the others nothing.
    /// `column` has a value for each of this rank's bodies. Collective.
    pub fn gather<'a, T: Pod>(&self, column: &'a [T], window: Range<usize>) -> Cow<'a, [T]> {
        let own = &column[self.partition.local_range(self.comm.rank(), &window)];
        if self.partition.local_range(0, &window).len() == window.len() {
            return own.into();
        }
        if !self.comm.is_root() {
            self.comm.gather(own, &mut [], &[], 0);
            return Cow::default();
        }
        let mut by_rank = zeroed_vec(window.len());
        self.comm.gather(own, &mut by_rank, &self.counts(&window), 0);
        if self.partition.layout() != Layout::Cyclic {
            return by_rank.into();
        }
        let mut ordered = by_rank.clone();
        self.offsets_by_rank(&window).zip(by_rank).for_each(|(at, value)| ordered[at] = value);
        ordered.into()
    }

    /// Appends to each rank's bodies its share of `window`, all of which `holder` gives in
    /// `bodies`. Windows must come in ascending order. Collective.
    pub fn scatter(&mut self, bodies: &Bodies, window: Range<usize>, holder: usize) {
        let mut own = std::mem::take(&mut self.bodies);
        self.scatter_column(&bodies.ids, &mut own.ids, &window, holder);
        self.scatter_column(&bodies.kinds, &mut own.kinds, &window, holder);
        self.scatter_column(&bodies.masses, &mut own.masses, &window, holder);
        self.scatter_column(&bodies.positions, &mut own.positions, &window, holder);
        self.scatter_column(&bodies.velocities, &mut own.velocities, &window, holder);
        let given = self.comm.broadcast_value(bodies.sizes().map(|column| column.len()), holder);
        let count = own.len();
        for ((values, column), given) in bodies.sizes().into_iter().zip(own.sizes_mut()).zip(given)
        {
            if given > 0 {
                self.scatter_column(values, column, &window, holder);
            } else if !column.is_empty() {
                column.resize(count, 0.0);
            }
        }
        self.bodies = own;
    }

    fn scatter_column<T: Pod>(
        &self,
        values: &[T],
        own: &mut Vec<T>,
        window: &Range<usize>,
        holder: usize,
    ) {
        let (mut by_rank, mut counts) = (Cow::from(values), Vec::new());
        if self.comm.rank() == holder {
            counts = self.counts(window);
            if self.partition.layout() == Layout::Cyclic {
                by_rank = self.offsets_by_rank(window).map(|at| values[at]).collect();
            }
        }
        let rows = self.partition.local_range(self.comm.rank(), window);
        own.resize(rows.end, T::zeroed());
        self.comm.scatter(&by_rank, &counts, &mut own[rows], holder);
    }

    /// How many bodies of `window` each rank has.
    fn counts(&self, window: &Range<usize>) -> Vec<usize> {
        (0..self.comm.size()).map(|rank| self.partition.local_range(rank, window).len()).collect()
    }

    /// Where in `window` each rank's bodies are, rank after rank.
    fn offsets_by_rank(&self, window: &Range<usize>) -> impl Iterator<Item = usize> {
        (0..self.comm.size()).flat_map(move |rank| {
            let rows = self.partition.local_range(rank, window);
            rows.map(move |row| self.partition.index(rank, row) - window.start)
        })
    }
}
