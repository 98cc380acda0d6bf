//! Headers that name orbital elements.

use ringfield_nbody::units::{Dimension, UnitSystem, Units};

use super::columns::{Column, Header, MASS, X, simplified};
use crate::orbits::NAMES;

/// Other names for each element, in lower case and without spaces or underscores.
const ALIASES: [&[&str]; 6] = [
    &["sma", "semimajoraxis"],
    &["ecc", "eccentricity"],
    &["inc", "incl", "inclination"],
    &["om", "ascendingnode"],
    &["w", "argperi", "pericentre", "pericenter"],
    &["ma", "meananomaly"],
];
/// Those that only their case tells from another name.
const EXACT: [(&str, usize); 3] = [("Omega", 3), ("omega", 4), ("M", 5)];

/// Gives the elements' columns the places of x to vz, if there are a mass, a and e but no x.
pub(super) fn rename(columns: &mut [Column]) -> bool {
    let masses = columns.iter().filter(|column| column.quantity == Some(MASS)).count();
    let element = |column: &Column| {
        let name = column.label.split(['[', '(']).next().unwrap_or_default().trim();
        let exact = EXACT.iter().find(|exact| exact.0 == name && (name != "M" || masses > 1));
        let name = simplified(name);
        exact.map(|exact| exact.1).or((0..NAMES.len())
            .find(|&place| NAMES[place] == name || ALIASES[place].contains(&&*name)))
    };
    let elements: Vec<_> = columns.iter().map(element).collect();
    let has_x = columns.iter().any(|column| column.quantity > Some(MASS));
    let is_meant =
        masses > 0 && !has_x && elements.contains(&Some(0)) && elements.contains(&Some(1));
    for (column, element) in columns.iter_mut().zip(elements).filter(|_| is_meant) {
        column.quantity = element.map(|element| X + element).or(column.quantity);
    }
    is_meant
}

/// The size of an angle's unit in degrees.
pub(super) fn degrees(column: &Column) -> Result<f64, String> {
    match column.unit.as_deref().map(simplified).as_deref() {
        None | Some("deg" | "degree" | "degrees") => Ok(1.0),
        Some("rad" | "radian" | "radians") => Ok(1_f64.to_degrees()),
        _ => Err(format!("the unit in {:?} is neither deg nor rad", column.label)),
    }
}

/// Checks the header, and gives its units. No column has a time, so the length suggests one.
pub(super) fn validate(header: &Header) -> Result<Option<Units>, String> {
    let (unused, lacks_angle) =
        (header.unused(), (X..X + NAMES.len()).any(|content| !header.has(content)));
    // An angle that is left out is 0, but one under another name must not be.
    if !header.has(MASS) || (lacks_angle && !unused.is_empty()) {
        let unknown = if unused.is_empty() { "none".into() } else { unused.join(", ") };
        return Err(format!(
            "a table of orbital elements has the columns mass, {} (names not known: {unknown})",
            NAMES.join(", ")
        ));
    }
    let size = |content, dimension| {
        let column = header.columns.iter().find(|column| column.quantity == Some(content));
        column.map_or(Ok(None), |column| column.size(dimension))
    };
    match (size(MASS, Dimension::Mass)?, size(X, Dimension::Length)?) {
        (None, None) => Ok(None),
        (Some(mass), Some(length)) => {
            let named =
                [UnitSystem::SolarDay, UnitSystem::Si, UnitSystem::Cgs].map(UnitSystem::units);
            let usual = named.into_iter().flatten().find(|units| units.length == length);
            Ok(Units::new(mass, length, usual.map_or(1e3, |units| units.velocity)))
        }
        _ => Err("give units for both of mass and a, or for neither".into()),
    }
}
