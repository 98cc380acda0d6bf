//! Writing a table whose numbers read back exactly.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::columns::{self, ID, NAMES};
use crate::Format;
use crate::write::{Chunk, Contents, Outcome, Writer};

const FIELD_NAMES: [&str; 5] = ["id", "ax", "ay", "az", "potential"];

struct TableWriter {
    file: File,
    separator: u8,
    /// Indices into `NAMES`, or into `FIELD_NAMES` if the table holds the field.
    columns: Vec<usize>,
    has_field: bool,
    text: Vec<u8>,
}

/// Appends the shortest text that reads back as `value`.
#[inline]
pub fn push_number(text: &mut Vec<u8>, value: f64) {
    text.extend_from_slice(ryu::Buffer::new().format(value).as_bytes());
}

pub(crate) fn create(path: &Path, contents: &Contents, format: Format) -> Outcome<Box<dyn Writer>> {
    let label = |quantity: usize| match contents.metadata.units.zip(columns::dimension(quantity)) {
        Some((units, dimension)) => format!("{}[{}]", NAMES[quantity], units.symbol(dimension)),
        None => NAMES[quantity].into(),
    };
    let labels: Vec<String> = match contents.has_field {
        true => FIELD_NAMES.map(String::from).into(),
        false => (0..NAMES.len()).map(label).collect(),
    };
    let all = (0..labels.len()).collect();
    let (header, separator, columns) = match format {
        Format::Csv => (labels.join(",") + "\n", b',', all),
        Format::Columns(count) if !contents.has_field => {
            let columns = columns::by_count(count).ok_or("a table has 5, 7 or 8 columns")?;
            (String::new(), b' ', columns.to_vec())
        }
        _ => (format!("# {}\n", labels.join(" ")), b' ', all),
    };
    let mut file = File::create_new(path)?;
    file.write_all(header.as_bytes())?;
    Ok(Box::new(TableWriter {
        file,
        separator,
        columns,
        has_field: contents.has_field,
        text: Vec::new(),
    }))
}

impl Writer for TableWriter {
    fn write(&mut self, chunk: &Chunk) -> Outcome {
        self.text.clear();
        for (row, &id) in chunk.ids.iter().enumerate() {
            let values = if self.has_field {
                let [x, y, z] = chunk.accelerations[row];
                [x, y, z, chunk.potentials[row], 0.0, 0.0, 0.0]
            } else {
                let ([x, y, z], [vx, vy, vz]) = (chunk.positions[row], chunk.velocities[row]);
                [chunk.masses[row], x, y, z, vx, vy, vz]
            };
            for &column in &self.columns {
                match column {
                    ID => self.text.extend_from_slice(itoa::Buffer::new().format(id).as_bytes()),
                    _ => push_number(&mut self.text, values[column - 1]),
                }
                self.text.push(self.separator);
            }
            self.text.pop();
            self.text.push(b'\n');
        }
        Ok(self.file.write_all(&self.text)?)
    }

    fn close(self: Box<Self>) -> Outcome {
        Ok(())
    }
}
