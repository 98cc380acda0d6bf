//! Ranks as a grid, with a communicator for each row and column.

use crate::Comm;

/// One rank's place in a grid that is filled row by row.
///
/// A collective along a row of a square grid has √p ranks in place of p.
///
/// ```
/// use ringfield_comm::{Grid, Operation, in_process};
///
/// let sums = in_process(6, |world| {
///     Grid::new(world, 2, 3).row.all_reduce_value(world.rank() as u64, Operation::Sum)
/// });
/// assert_eq!(sums, [3, 3, 3, 12, 12, 12]);
/// ```
#[derive(Clone)]
pub struct Grid {
    /// The ranks of this rank's row, by column.
    pub row: Comm,
    /// The ranks of this rank's column, by row.
    pub column: Comm,
}

impl Grid {
    /// A grid of all ranks of `comm`. Collective.
    pub fn new(comm: &Comm, rows: usize, columns: usize) -> Grid {
        let (rank, size) = (comm.rank(), comm.size());
        assert_eq!(rows * columns, size, "a grid of {rows} × {columns} does not hold {size} ranks");
        Grid { row: comm.split(rank / columns, 0), column: comm.split(rank % columns, 0) }
    }

    /// The grid that is nearest to a square, with no more rows than columns. Collective.
    pub fn squarest(comm: &Comm) -> Grid {
        let size = comm.size();
        let rows = (1..=size.isqrt()).rfind(|&rows| size.is_multiple_of(rows)).unwrap_or(1);
        Grid::new(comm, rows, size / rows)
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.column.size(), self.row.size()]
    }

    /// This rank's row and column.
    pub fn place(&self) -> [usize; 2] {
        [self.column.rank(), self.row.rank()]
    }
}
