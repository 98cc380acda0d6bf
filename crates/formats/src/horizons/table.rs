//! Parsing tables: the labelled lines above `$$SOE`, and the records between it and `$$EOE`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use ringfield_comm::{Error, Result};

use super::masses;
use crate::lines::Lines;

pub(super) const START: &str = "$$SOE";
const END: &str = "$$EOE";
const COMPONENTS: [&str; 6] = ["X", "Y", "Z", "VX", "VY", "VZ"];

pub(super) const TARGET: &str = "Target body name";
pub(super) const CENTRE: &str = "Center body name";
pub(super) const UNITS: &str = "Output units";
const TYPE: &str = "Output type";
const FORMAT: &str = "Output format";
/// The lines that all tables of a system must share. The last is older tables' plane, so spelt.
pub(super) const FRAME: [&str; 4] =
    [CENTRE, "Center-site name", "Reference frame", "Coordinate systm"];

#[derive(Default)]
pub(crate) struct Table {
    /// The file and the line of `$$SOE`.
    pub(super) place: String,
    labelled: BTreeMap<&'static str, String>,
    pub(super) gm: Option<f64>,
    /// `TDB`, `UT` or `TT`.
    pub(super) time_scale: String,
    /// The names over the columns.
    heading: Vec<String>,
    pub(super) records: Vec<Record>,
}

pub(super) struct Record {
    pub(super) julian_day: f64,
    /// In the order of [`COMPONENTS`], as far as they have been read.
    pub(super) values: Vec<f64>,
}

/// The tables in a file, which holds several if they were joined.
pub(crate) fn parse(path: &Path, bytes: impl Read + 'static) -> Result<Vec<Table>> {
    let (mut lines, mut tables, mut table) = (Lines::new(bytes), Vec::new(), Table::default());
    let mut is_inside = false;
    loop {
        let more = lines.advance();
        let place = || format!("{}, line {}", path.display(), lines.number());
        let fault = |cause: String| Error::input(cause).at(place());
        if !more.map_err(fault)? {
            break;
        }
        let line = String::from_utf8_lossy(lines.current());
        // A spreadsheet pads each line with commas.
        match (line.trim().trim_end_matches(','), is_inside) {
            ("", _) => {}
            (START, false) => {
                table.check_header().map_err(fault)?;
                (table.place, is_inside) = (place(), true);
            }
            (END, true) => {
                table.check_last_record().map_err(fault)?;
                tables.push(std::mem::take(&mut table));
                is_inside = false;
            }
            (line, true) => table.add_line(line).map_err(fault)?,
            (line, false) => table.add_header_line(line),
        }
    }
    let cause = if is_inside {
        format!("the table is cut short: it has no {END}")
    } else if tables.is_empty() || !table.get(TARGET).is_empty() {
        format!("Horizons gave no table: no line is {START}. Ask for a vector table, as text")
    } else {
        return Ok(tables);
    };
    Err(Error::input(cause).at(path.display()))
}

fn number(name: &str, text: &str) -> Result<f64, String> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| format!("{name} is {:?}, which is not a finite number", text.trim()))
}

impl Table {
    /// The text after `label`, without its source. It is empty if there is no such line.
    pub(super) fn get(&self, label: &str) -> &str {
        self.labelled.get(label).map_or("", String::as_str)
    }

    fn add_header_line(&mut self, line: &str) {
        let (label, text) = line.split_once(':').unwrap_or_default();
        let mut known = [TARGET, UNITS, TYPE, FORMAT].into_iter().chain(FRAME);
        if let Some(label) = known.find(|known| *known == label.trim()) {
            self.labelled.insert(label, text.split('{').next().unwrap_or(text).trim().into());
        } else if let Some(rest) = line.strip_prefix("JD") {
            self.time_scale = rest.chars().take_while(char::is_ascii_uppercase).collect();
            self.heading = line.split(',').map(|name| name.trim().into()).collect();
        }
        // The first is the target's. Later lines can name other bodies'.
        self.gm = self.gm.or_else(|| masses::in_line(line).filter(|_| self.get(CENTRE).is_empty()));
    }

    fn check_header(&self) -> Result<(), String> {
        let (kind, format) = (self.get(TYPE), self.get(FORMAT).trim_start_matches('0'));
        if let Some(label) = [TARGET, CENTRE].iter().find(|label| self.get(label).is_empty()) {
            Err(format!("no line above it starts with \"{label}\". Save Horizons' whole output"))
        } else if !kind.contains("cartesian") {
            Err("this is not a table of vectors. Ask Horizons for a vector table".into())
        } else if !kind.contains("GEOMETRIC") {
            Err(format!("these are {kind}, which are not simultaneous. Ask for geometric ones"))
        } else if !format.is_empty() && !format.starts_with(['2', '3']) {
            Err("the table lacks positions or velocities. Ask for the state vector".into())
        } else {
            Ok(())
        }
    }

    fn add_line(&mut self, line: &str) -> Result<(), String> {
        if line.contains(',') {
            return self.add_row(&line.split(',').collect::<Vec<_>>());
        }
        let spaced = line.replace('=', " = ");
        let words: Vec<&str> = spaced.split_whitespace().collect();
        if let [day, "=", "A.D." | "B.C.", ..] = words[..] {
            if !self.records.is_empty() {
                self.check_last_record()?;
            }
            self.records.push(Record { julian_day: number("the date", day)?, values: Vec::new() });
            return Ok(());
        }
        let values = &mut self.records.last_mut().ok_or("a date must come first")?.values;
        // With labels the words are `X = 1 Y = 2`, and without them the numbers alone.
        let width = if words.contains(&"=") { 3 } else { 1 };
        for (item, name) in words.chunks(width).zip(&COMPONENTS[values.len()..]) {
            match item {
                [text] if width == 1 => values.push(number(name, text)?),
                [label, "=", text] if label == name => values.push(number(name, text)?),
                _ => return Err(format!("{name} should come next, not {:?}", item.join(" "))),
            }
        }
        Ok(())
    }

    fn add_row(&mut self, fields: &[&str]) -> Result<(), String> {
        let value = |(usual, name): (usize, &str)| {
            let column = match self.heading.iter().position(|heading| heading == name) {
                None if self.heading.len() > 1 => return Err(format!("no column holds {name}")),
                column => column.unwrap_or(usual),
            };
            number(name, fields.get(column).ok_or_else(|| format!("the row ends before {name}"))?)
        };
        let values = (2..).zip(COMPONENTS).map(value).collect::<Result<_, _>>()?;
        self.records.push(Record { julian_day: number("the Julian day", fields[0])?, values });
        Ok(())
    }

    fn check_last_record(&self) -> Result<(), String> {
        let record = self.records.last().ok_or("the table has no records")?;
        match COMPONENTS.get(record.values.len()) {
            Some(name) => Err(format!("the record above has no {name}")),
            None => Ok(()),
        }
    }
}
