//! Writing a table whose numbers read back exactly.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::columns::{self, ID, NAME, NAMES, RADIUS, SCALE_FACTOR, SOFTENING, TYPE, X};
use super::names;
use crate::chunk::Chunk;
use crate::write::{Contents, Writer};
use crate::{Format, Outcome};

const FIELD_NAMES: [&str; 5] = ["id", "ax", "ay", "az", "potential"];

struct TableWriter {
    file: File,
    separator: u8,
    /// What each holds, or indices into `FIELD_NAMES` if the table holds the field.
    columns: Vec<usize>,
    has_field: bool,
    scale_factor: f64,
    text: Vec<u8>,
}

/// Appends the shortest text that reads back as `value`.
#[inline]
pub fn push_number(text: &mut Vec<u8>, value: f64) {
    text.extend_from_slice(ryu::Buffer::new().format(value).as_bytes());
}

pub(crate) fn create(path: &Path, contents: &Contents, format: Format) -> Outcome<Box<dyn Writer>> {
    let Contents { metadata, counts, .. } = contents;
    let units = metadata.units.filter(|_| format.holds_units(metadata));
    let has_elements = format == Format::Elements;
    let name = |content| columns::name(content, has_elements);
    let label = |&content: &usize| match units.zip(columns::dimension(content)) {
        _ if contents.has_field => FIELD_NAMES[content].into(),
        _ if has_elements && (X + 2..TYPE).contains(&content) => format!("{}[deg]", name(content)),
        Some((units, dimension)) if name(content) != "e" => {
            format!("{}[{}]", name(content), units.symbol(dimension))
        }
        _ => name(content).into(),
    };
    let extras = [
        contents.has_sizes[0].then_some(SOFTENING),
        contents.has_sizes[1].then_some(RADIUS),
        (counts[1] < counts.iter().sum()).then_some(TYPE),
        metadata.cosmology.map(|_| SCALE_FACTOR),
        (!metadata.names.is_empty()).then_some(NAME),
    ];
    let all: Vec<usize> = match contents.has_field {
        true => (0..FIELD_NAMES.len()).collect(),
        false => (0..NAMES.len()).chain(extras.into_iter().flatten()).collect(),
    };
    let labels: Vec<String> = all.iter().map(label).collect();
    let (header, separator, columns) = match format {
        Format::Csv | Format::Elements => (labels.join(",") + "\n", b',', all),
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
        scale_factor: metadata.cosmology.unwrap_or_default().scale_factor,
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
                    TYPE => self.text.push(b'0' + chunk.kinds[row]),
                    NAME => names::push(&mut self.text, &chunk.names[row], self.separator),
                    SCALE_FACTOR => push_number(&mut self.text, self.scale_factor),
                    SOFTENING | RADIUS => {
                        push_number(&mut self.text, chunk.sizes[column - SOFTENING][row])
                    }
                    _ => push_number(&mut self.text, values[column - 1]),
                }
                self.text.push(self.separator);
            }
            self.text.pop();
            self.text.push(b'\n');
        }
        Ok(self.file.write_all(&self.text)?)
    }
}
