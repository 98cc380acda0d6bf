//! A CSV table of a run's results, read back.

use serde::{Deserialize, Serialize};

/// A column's cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    /// An empty cell is NaN.
    Numbers(Vec<f64>),
    /// Ids, which an `f64` may not hold. An empty cell is `u64::MAX`.
    Ids(Vec<u64>),
    /// The names of events or requests.
    Words(Vec<String>),
}

/// Named columns of equal length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    /// In the table's order.
    pub named: Vec<(String, Column)>,
    rows: usize,
}

impl Columns {
    /// Reads a header and rows. A last row without its line's end is still being written, and is left
    /// out. An error starts with its line.
    pub fn parse(text: &str) -> Result<Columns, String> {
        let mut lines = text[..text.rfind('\n').map_or(0, |end| end + 1)].lines();
        let empty = |name: &str| match name {
            "id" | "other_id" => (name.into(), Column::Ids(Vec::new())),
            "event" | "request" => (name.into(), Column::Words(Vec::new())),
            _ => (name.into(), Column::Numbers(Vec::new())),
        };
        let named = lines.next().into_iter().flat_map(|header| header.split(',')).map(empty);
        let mut table = Columns { named: named.collect(), rows: 0 };
        for line in lines {
            table.rows += 1;
            let mut cells = line.split(',');
            for (name, column) in &mut table.named {
                cells.next().and_then(|cell| column.push(cell)).ok_or_else(|| {
                    format!("line {}: its {name} is not as Ringfield wrote it", table.rows + 1)
                })?;
            }
        }
        Ok(table)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The column of numbers called `name`.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        match &self.named.iter().find(|column| column.0 == name)?.1 {
            Column::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }
}

impl Column {
    fn push(&mut self, cell: &str) -> Option<()> {
        match self {
            Column::Numbers(numbers) if cell.is_empty() => numbers.push(f64::NAN),
            Column::Numbers(numbers) => numbers.push(cell.parse().ok()?),
            Column::Ids(ids) if cell.is_empty() => ids.push(u64::MAX),
            Column::Ids(ids) => ids.push(cell.parse().ok()?),
            Column::Words(words) => words.push(cell.into()),
        }
        Some(())
    }
}

#[test]
fn a_row_that_is_cut_short_is_left_out() {
    let table = Columns::parse("time,id,x\n0.5,18446744073709551614,\n1,7,2\n2,").unwrap();
    assert_eq!((table.rows(), table.numbers("time")), (2, Some(&[0.5, 1.0][..])));
    assert_eq!(table.named[1].1, Column::Ids(vec![u64::MAX - 1, 7]));
    assert!(Columns::parse("time,x\n1,2\n3\n").unwrap_err().starts_with("line 3: its x"));
}
