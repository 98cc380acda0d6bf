//! A matrix lies in blocks on a grid of ranks. Its row sums need messages only along the grid's
//! rows, and its column sums only along its columns.

use ringfield_comm::algorithms::ring_all_reduce;
use ringfield_comm::{Comm, Grid, Layout, Operation, Partition, Session, StartError};

const SIZE: usize = 101;

fn entry(row: usize, column: usize) -> u64 {
    (row * column + row) as u64
}

fn sum_rows_and_columns(world: &Comm) {
    let grid = Grid::squarest(world);
    let [rows, columns]: [Vec<usize>; 2] = [0, 1].map(|axis| {
        let blocks = Partition::new(Layout::Blocks { unit: 1 }, SIZE, grid.shape()[axis]);
        blocks.indices(grid.place()[axis]).collect()
    });

    let along_row = |&row: &usize| columns.iter().map(|&column| entry(row, column)).sum();
    let mut row_sums: Vec<u64> = rows.iter().map(along_row).collect();
    ring_all_reduce(&grid.row, &mut row_sums, Operation::Sum);

    let along_column = |&column: &usize| rows.iter().map(|&row| entry(row, column)).sum();
    let mut column_sums: Vec<u64> = columns.iter().map(along_column).collect();
    ring_all_reduce(&grid.column, &mut column_sums, Operation::Sum);

    let triangle = SIZE * (SIZE - 1) / 2;
    assert!(rows.iter().map(|row| (row * (triangle + SIZE)) as u64).eq(row_sums));
    assert!(columns.iter().map(|column| ((column + 1) * triangle) as u64).eq(column_sums));
    if world.is_root() {
        let [rows, columns] = grid.shape();
        println!("on {rows} × {columns} ranks, all row and column sums are right");
    }
}

fn main() -> Result<(), StartError> {
    let session = Session::start()?;
    session.abort_on_panic();
    sum_rows_and_columns(session.world());
    Ok(())
}

#[test]
fn on_several_ranks() {
    ringfield_comm::testing::on_every_transport(&[1, 3, 6], sum_rows_and_columns);
}
