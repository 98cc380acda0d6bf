//! One row of a table as a body.

use ringfield_nbody::{Body, TYPES};

use super::columns::{self, CONTENTS, ID, NAME, NAMES, RADIUS, SCALE_FACTOR, SOFTENING, TYPE, X};
use super::fields::{Separator, number};
use super::names;
use crate::orbits;
use crate::read::check;

/// Above this, an id that is written like `1e16` may have lost digits.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

pub(super) struct RowParser {
    separator: Separator,
    /// What each column holds.
    quantities: Vec<Option<usize>>,
    /// See [`Header::factors`](super::columns::Header::factors).
    pub(super) factors: [f64; CONTENTS],
    pub(super) has_elements: bool,
    /// Whether every row so far had an id that is not negative.
    pub(super) has_ids: bool,
    /// Whether a decimal point, and a decimal comma, have been seen.
    marks: [bool; 2],
    /// The first number like `2,500` and its line, while nothing has shown the comma to be decimal.
    doubtful: Option<(usize, String)>,
    has_decimal_commas: bool,
    line: usize,
    pub(super) names: Vec<String>,
    /// The first field of the type column that holds no type, and its line.
    pub(super) stray_type: Option<(usize, String)>,
    pub(super) scale_factor: Option<f64>,
}

impl RowParser {
    pub(super) fn new(separator: Separator, quantities: Vec<Option<usize>>) -> RowParser {
        RowParser {
            separator,
            has_ids: quantities.contains(&Some(ID)),
            quantities,
            factors: [1.0; CONTENTS],
            has_elements: false,
            marks: [false; 2],
            doubtful: None,
            has_decimal_commas: false,
            line: 0,
            names: Vec::new(),
            stray_type: None,
            scale_factor: None,
        }
    }

    pub(super) fn parse(&mut self, line: &str, number: usize) -> Result<Body, String> {
        self.line = number;
        let (mut fields, mut count) = ([None; CONTENTS], 0);
        // Between tabs, a name may hold spaces and a primary's elements may be empty.
        let has_text = self.has_elements || self.quantities.contains(&Some(NAME));
        let has_tabs = || line.matches('\t').count() + 1 == self.quantities.len();
        let is_spaced = matches!(self.separator, Separator::Blanks | Separator::Tabs);
        let tabbed = (is_spaced && has_text && has_tabs()).then(|| line.replace('\t', ";"));
        let separator = if tabbed.is_some() { Separator::Semicolon } else { self.separator };
        for (index, field) in separator.split(tabbed.as_deref().unwrap_or(line)).enumerate() {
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
        if self.has_elements
            && fields[X..NAMES.len()].iter().flatten().all(|field| field.is_empty())
        {
            fields[X..NAMES.len()].fill(None);
        }
        let mut values = [0.0; CONTENTS];
        for content in (ID + 1..NAMES.len()).chain([SOFTENING, RADIUS]) {
            if let Some(field) = fields[content] {
                values[content] = self.value(field, content)? * self.factors[content];
            }
        }
        let [_, mass, x, y, z, vx, vy, vz, .., softening, radius] = values;
        let id = fields[ID].map_or(Ok(0), |field| self.id(field))?;
        let mut body = Body { softening, radius, ..Body::new(id, mass, [x, y, z], [vx, vy, vz]) };
        body.kind = fields[TYPE].and_then(|field| self.kind(field)).unwrap_or(body.kind);
        if let Some(field) = fields[NAME] {
            self.names.push(names::parse(field)?);
        }
        if let Some(field) = fields[SCALE_FACTOR] {
            let value = self.value(field, SCALE_FACTOR)?;
            if !(value.is_normal()
                && value > 0.0
                && *self.scale_factor.get_or_insert(value) == value)
            {
                return Err(format!(
                    "scale_factor is {field}, but must be above 0 and the same in all rows"
                ));
            }
        }
        if let Some(elements) = self.has_elements.then(|| orbits::elements(&body)).flatten() {
            elements.check()?;
        }
        check(&body).map(|()| body)
    }

    fn kind(&mut self, field: &str) -> Option<u64> {
        let kind =
            number(field).and_then(|value| (0..TYPES as u64).find(|&kind| kind as f64 == value));
        if kind.is_none() {
            self.stray_type.get_or_insert_with(|| (self.line, field.into()));
        }
        kind
    }

    #[inline]
    fn value(&mut self, field: &str, quantity: usize) -> Result<f64, String> {
        let name = columns::name(quantity, self.has_elements);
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
