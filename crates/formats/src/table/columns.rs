//! What each column of a table holds, from its header or from their number.

use ringfield_nbody::units::{Dimension, Units};

use super::elements;
use super::fields::Separator;
pub(super) use crate::read::NAMES;

pub(super) const ID: usize = 0;
pub(super) const MASS: usize = 1;
pub(super) const X: usize = 2;
const Z: usize = 4;
const VZ: usize = 7;

/// Columns that only a header can bring. They are numbered on from the quantities.
pub(super) const EXTRAS: [&str; 5] = ["type", "name", "scale_factor", "softening", "radius"];
pub(super) const TYPE: usize = 8;
pub(super) const NAME: usize = 9;
pub(super) const SCALE_FACTOR: usize = 10;
pub(super) const SOFTENING: usize = 11;
pub(super) const RADIUS: usize = 12;
pub(super) const CONTENTS: usize = 13;
const EXTRA_ALIASES: [&[&str]; 5] = [
    &["type", "parttype"],
    &["name", "names"],
    &["scalefactor"],
    &["softening", "eps"],
    &["radius"],
];

/// Other names for each quantity, in lower case and without spaces or underscores.
const ALIASES: [&[&str]; 8] = [
    &["ids", "particleid", "particleids"],
    &["m", "masses"],
    &["rx", "posx", "xpos", "positionx"],
    &["ry", "posy", "ypos", "positiony"],
    &["rz", "posz", "zpos", "positionz"],
    &["velx", "xvel", "velocityx"],
    &["vely", "yvel", "velocityy"],
    &["velz", "zvel", "velocityz"],
];

pub(super) fn name(content: usize, has_elements: bool) -> &'static str {
    match content {
        X..TYPE if has_elements => crate::orbits::NAMES[content - X],
        ..TYPE => NAMES[content],
        _ => EXTRAS[content - TYPE],
    }
}

pub(super) fn dimension(quantity: usize) -> Option<Dimension> {
    match quantity {
        SOFTENING | RADIUS => Some(Dimension::Length),
        ID | TYPE.. => None,
        MASS => Some(Dimension::Mass),
        _ if quantity <= Z => Some(Dimension::Length),
        _ => Some(Dimension::Velocity),
    }
}

/// The quantities in a table of `count` columns that has no header.
pub(super) fn by_count(count: usize) -> Option<&'static [usize]> {
    match count {
        5 => Some(&[1, 2, 3, 5, 6]),
        7 => Some(&[1, 2, 3, 4, 5, 6, 7]),
        8 => Some(&[0, 1, 2, 3, 4, 5, 6, 7]),
        _ => None,
    }
}

/// A line read as the names of columns. It may turn out to be a title.
pub(super) struct Header {
    pub(super) line: usize,
    pub(super) columns: Vec<Column>,
    /// Whether orbital elements stand for x to vz.
    pub(super) has_elements: bool,
}

pub(super) struct Column {
    pub(super) label: String,
    pub(super) quantity: Option<usize>,
    extra: Option<usize>,
    pub(super) unit: Option<String>,
}

impl Header {
    pub(super) fn parse(text: &str, line: usize, separator: Separator) -> Header {
        let mut labels: Vec<String> = Vec::new();
        // As in `# columns: mass x y`.
        let is_label = |label: &str| label.trim().chars().all(char::is_alphabetic);
        let text = text
            .split_once(':')
            .filter(|(label, _)| is_label(label))
            .map_or(text, |(_, rest)| rest);
        for field in separator.split(text) {
            // In `vx (km / s)` the unit is no column of its own.
            let is_open = |label: &str| label.contains(['[', '(']) && !label.contains([']', ')']);
            match labels.last_mut() {
                Some(label) if field.starts_with(['[', '(']) || is_open(label) => {
                    label.push_str(field)
                }
                _ => labels.push(field.into()),
            }
        }
        while labels.last().is_some_and(String::is_empty) {
            labels.pop();
        }
        let mut columns: Vec<Column> = labels.into_iter().map(Column::new).collect();
        let has_elements = elements::rename(&mut columns);
        Header { line, columns, has_elements }
    }

    pub(super) fn known_names(&self) -> usize {
        self.columns.iter().filter_map(|column| column.quantity).count()
    }

    pub(super) fn has(&self, quantity: usize) -> bool {
        self.columns.iter().any(|column| column.quantity == Some(quantity))
    }

    /// The quantities that bodies need and that no column holds. Flat systems need no z and vz.
    pub(super) fn missing(&self) -> Vec<&'static str> {
        if self.has_elements {
            return Vec::from_iter((!self.has(MASS)).then_some(NAMES[MASS]));
        }
        let is_flat = !self.has(Z) && !self.has(VZ);
        let needed =
            (MASS..NAMES.len()).filter(|&quantity| !is_flat || ![Z, VZ].contains(&quantity));
        needed.filter(|&quantity| !self.has(quantity)).map(|quantity| NAMES[quantity]).collect()
    }

    pub(super) fn unused(&self) -> Vec<String> {
        let unused = self.columns.iter().filter(|column| column.content().is_none());
        unused.map(|column| format!("{:?}", column.label)).collect()
    }

    pub(super) fn has_units(&self) -> bool {
        self.columns.iter().any(|column| column.quantity.is_some() && column.unit.is_some())
    }

    pub(super) fn is_mclusters(&self) -> bool {
        self.columns.iter().any(|column| column.label.eq_ignore_ascii_case("Mass_[Msun]"))
    }

    /// What the numbers of each content are multiplied by, to be in the bodies' `units` or in degrees.
    pub(super) fn factors(&self, units: Option<Units>) -> Result<[f64; CONTENTS], String> {
        let mut factors = [1.0; CONTENTS];
        for column in &self.columns {
            match column.content() {
                Some(content @ (SOFTENING | RADIUS)) if column.unit.is_some() => {
                    let units = units.ok_or_else(|| {
                        format!("{:?} has a unit, but the positions have none", column.label)
                    })?;
                    factors[content] =
                        column.size(Dimension::Length)?.map_or(1.0, |size| size / units.length);
                }
                Some(content @ Z..=VZ) if self.has_elements => {
                    factors[content] = elements::degrees(column)?
                }
                _ => {}
            }
        }
        Ok(factors)
    }

    /// Checks that the header describes bodies, and gives their units if it has any.
    pub(super) fn validate(&self) -> Result<Option<Units>, String> {
        let (missing, unused) = (self.missing(), self.unused());
        for (index, column) in self.columns.iter().enumerate() {
            let same = |earlier: &&Column| {
                column.content().is_some() && earlier.content() == column.content()
            };
            if let Some(earlier) = self.columns[..index].iter().find(same) {
                return Err(format!(
                    "two columns hold {}: {:?} and {:?}",
                    name(column.content().unwrap_or(ID), self.has_elements),
                    earlier.label,
                    column.label
                ));
            }
        }
        if self.has_elements {
            return elements::validate(self);
        }
        // Were `zz` and `vzz` passed over, the bodies would be flattened.
        let hides_z = !self.has(Z) && unused.iter().any(|label| label.to_lowercase().contains('z'));
        if !missing.is_empty() || hides_z {
            let missing = if missing.is_empty() { "z".into() } else { missing.join(", ") };
            let unknown = if unused.is_empty() { "none".into() } else { unused.join(", ") };
            return Err(format!(
                "the header has no column for {missing} (names not known: {unknown}). Name the \
                 columns {}. If this line is a title, reword it or start it with #",
                NAMES.join(", ")
            ));
        }
        let mut sizes: [Option<(&Column, Option<f64>)>; 3] = [None; 3];
        for column in &self.columns {
            let Some(dimension) = column.quantity.and_then(dimension) else { continue };
            let size = column.size(dimension)?;
            let (first, first_size) = *sizes[dimension as usize].get_or_insert((column, size));
            if size != first_size {
                return Err(format!(
                    "{:?} and {:?} must have the same unit",
                    first.label, column.label
                ));
            }
        }
        match sizes.map(|size| size.and_then(|(_, size)| size)) {
            [Some(mass), Some(length), Some(velocity)] => Ok(Units::new(mass, length, velocity)),
            [None, None, None] => Ok(None),
            _ => Err("give units for all of mass, position and velocity, or for none".into()),
        }
    }
}

impl Column {
    /// Reads `x`, `X [pc]`, `x_(pc)`, `x_pc` and their kin.
    fn new(label: String) -> Column {
        let (name, unit) = match label.split_once(['[', '(']) {
            Some((name, unit)) => (name, Some(unit.trim_end_matches([']', ')']).to_string())),
            None => (label.as_str(), None),
        };
        let with_suffix = |(at, _)| {
            let (quantity, unit) = (quantity(&name[..at])?, name[at + 1..].replace('_', "/"));
            let unit = if unit.eq_ignore_ascii_case("kms") { "km/s".into() } else { unit };
            dimension(quantity)?.parse(&unit).map(|_| (Some(quantity), Some(unit)))
        };
        let (quantity, unit) = match quantity(name) {
            None => name.match_indices('_').find_map(with_suffix).unwrap_or((None, unit.clone())),
            known => (known, unit),
        };
        let bare = simplified(name);
        let extra = EXTRA_ALIASES.iter().position(|names| names.contains(&bare.as_str()));
        Column { label, quantity, extra: extra.map(|extra| TYPE + extra), unit }
    }

    /// That of its unit in SI, if it has one.
    pub(super) fn size(&self, dimension: Dimension) -> Result<Option<f64>, String> {
        let unknown =
            |unit| format!("{unit:?} in {:?} is not a known unit of {dimension}", self.label);
        self.unit
            .as_ref()
            .map(|unit| dimension.parse(unit).ok_or_else(|| unknown(unit)))
            .transpose()
    }

    /// The quantity or the extra that it holds.
    pub(super) fn content(&self) -> Option<usize> {
        self.quantity.or(self.extra)
    }
}

pub(super) fn simplified(name: &str) -> String {
    name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

pub(super) fn quantity(name: &str) -> Option<usize> {
    let name = simplified(name);
    (0..NAMES.len()).find(|&index| NAMES[index] == name || ALIASES[index].contains(&name.as_str()))
}
