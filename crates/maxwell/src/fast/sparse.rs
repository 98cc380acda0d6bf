//! Some entries of the support's rows, as a sparse matrix whose pattern outlasts a frequency.

use ringfield_compute::Team;

use super::marks::At;
use crate::Complex;

/// Rows that a thread takes at a time.
const BATCH: usize = 512;

/// Where an entry's value comes from. The matrix's owner gives it its meaning.
pub(super) type Origin = u8;

#[derive(Default)]
struct Batch {
    /// Each row that has entries, counted from the batch's first, and their number.
    rows: Vec<(u16, u8)>,
    columns: Vec<u32>,
    origins: Vec<Origin>,
    values: Vec<Complex>,
}

pub(super) struct Sparse {
    batches: Vec<Batch>,
}

impl Sparse {
    /// `entries` adds the column and origin of each of a row's entries to a list.
    pub(super) fn new(
        team: &Team,
        rows: &[At],
        entries: impl Fn(At, &mut Vec<(u32, Origin)>) + Sync,
    ) -> Sparse {
        let mut batches: Vec<Batch> = rows.chunks(BATCH).map(|_| Batch::default()).collect();
        team.for_each_run(batches.iter_mut().zip(rows.chunks(BATCH)), |(batch, rows)| {
            let mut all = Vec::new();
            for (row, &at) in (0..).zip(rows) {
                let before = all.len();
                entries(at, &mut all);
                batch
                    .rows
                    .extend((all.len() > before).then_some((row, (all.len() - before) as u8)));
            }
            (batch.columns, batch.origins) = all.into_iter().unzip();
            batch.values = vec![Complex::ZERO; batch.columns.len()];
        });
        Sparse { batches }
    }

    pub(super) fn columns_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        self.batches.iter_mut().flat_map(|batch| &mut batch.columns)
    }

    /// `values` gives a row's value for each origin.
    pub(super) fn fill<F: Fn(Origin) -> Complex>(
        &mut self,
        team: &Team,
        rows: &[At],
        values: impl Fn(At) -> F + Sync,
    ) {
        team.for_each_run(self.batches.iter_mut().zip(rows.chunks(BATCH)), |(batch, rows)| {
            let mut entries = batch.values.iter_mut().zip(&batch.origins);
            for &(row, count) in &batch.rows {
                let value = values(rows[usize::from(row)]);
                entries
                    .by_ref()
                    .take(count.into())
                    .for_each(|(entry, &origin)| *entry = value(origin));
            }
        });
    }

    /// target −= this × vector
    pub(super) fn subtract(&self, team: &Team, vector: &[Complex], target: &mut [Complex]) {
        team.for_each_run(self.batches.iter().zip(target.chunks_mut(BATCH)), |(batch, target)| {
            let mut start = 0;
            for &(row, count) in &batch.rows {
                let entries = start..start + usize::from(count);
                start = entries.end;
                let terms = batch.values[entries.clone()].iter().zip(&batch.columns[entries]);
                target[usize::from(row)] -=
                    terms.map(|(value, &column)| value * vector[column as usize]).sum::<Complex>();
            }
        });
    }
}
