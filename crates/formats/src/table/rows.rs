//! One row of a table as a body.

use ringfield_nbody::Body;

use super::columns::{ID, NAMES};
use super::fields::{Separator, number};
use crate::read::check;

/// Above this, an id that is written like `1e16` may have lost digits.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

pub(super) struct RowParser {
    separator: Separator,
    /// What each column holds.
    quantities: Vec<Option<usize>>,
    /// Whether every row so far had an id that is not negative.
    pub(super) has_ids: bool,
    /// Whether a decimal point, and a decimal comma, have been seen.
    marks: [bool; 2],
    /// The first number like `2,500` and its line, while nothing has shown the comma to be decimal.
    doubtful: Option<(usize, String)>,
    has_decimal_commas: bool,
    line: usize,
}

impl RowParser {
    pub(super) fn new(separator: Separator, quantities: Vec<Option<usize>>) -> RowParser {
        RowParser {
            separator,
            has_ids: quantities.contains(&Some(ID)),
            quantities,
            marks: [false; 2],
            doubtful: None,
            has_decimal_commas: false,
            line: 0,
        }
    }

    pub(super) fn parse(&mut self, line: &str, number: usize) -> Result<Body, String> {
        self.line = number;
        let (mut fields, mut count) = ([None; NAMES.len()], 0);
        for (index, field) in self.separator.split(line).enumerate() {
            if let Some(&Some(quantity)) = self.quantities.get(index) {
                fields[quantity] = Some(field);
            }
            if index < self.quantities.len() || !field.is_empty() {
                count = index + 1;
            }
        }
        if count != self.quantities.len() {
            let fault = if count < self.quantities.len() { "short" } else { "long" };
            let expected = self.quantities.len();
            return Err(format!(
                "the row is too {fault}: it has {count} columns, and the table {expected}"
            ));
        }
        let mut values = [0.0; NAMES.len()];
        for quantity in ID + 1..NAMES.len() {
            if let Some(field) = fields[quantity] {
                values[quantity] = self.value(field, quantity)?;
            }
        }
        let [_, mass, x, y, z, vx, vy, vz] = values;
        let id = fields[ID].map_or(Ok(0), |field| self.id(field))?;
        let body = Body::new(id, mass, [x, y, z], [vx, vy, vz]);
        check(&body).map(|()| body)
    }

    #[inline]
    fn value(&mut self, field: &str, quantity: usize) -> Result<f64, String> {
        let name = NAMES[quantity];
        let value = match field.parse() {
            Ok(value) => value,
            Err(_) if field.is_empty() => return Err(format!("{name} is empty")),
            Err(_) => {
                self.note_comma(field);
                number(field)
                    .ok_or_else(|| format!("{name} is {field:?}, which is not a number"))?
            }
        };
        self.marks[0] = self.marks[0] || field.contains('.');
        if self.marks == [true; 2] {
            return Err(format!(
                "{name} is {field:?}, but the table has both points and commas in its numbers. \
                 Use one decimal mark, and no thousands separators"
            ));
        }
        Ok(value)
    }

    fn note_comma(&mut self, field: &str) {
        let Some((whole, fraction)) = field.trim_start_matches(['-', '+']).split_once(',') else {
            return;
        };
        self.marks[1] = true;
        let may_group =
            (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
        self.has_decimal_commas |= !may_group;
        self.doubtful.get_or_insert_with(|| (self.line, field.into()));
    }

    /// Call it after the last row. An error comes with its line.
    pub(super) fn finish(&self) -> Result<(), (usize, String)> {
        match self.doubtful.as_ref().filter(|_| !self.has_decimal_commas) {
            Some((line, field)) => Err((
                *line,
                format!(
                    "the comma in {field:?} may be a decimal mark or a thousands separator. Write the numbers with points"
                ),
            )),
            None => Ok(()),
        }
    }

    fn id(&mut self, field: &str) -> Result<u64, String> {
        if let Ok(id) = field.parse() {
            return Ok(id);
        }
        match number(field).filter(|id| id.fract() == 0.0 && id.abs() <= EXACT_INTEGERS) {
            Some(id) => {
                self.has_ids &= id >= 0.0;
                Ok(id as u64)
            }
            None => Err(format!(
                "id is {field:?}, which is not a whole number. If this column holds something \
                 else, name the columns in a header"
            )),
        }
    }
}
