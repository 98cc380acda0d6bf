//! Refusing models that mean nothing, or that are past the limits.

use std::collections::HashMap;

use crate::grid::Grid;
use crate::model::{Boundary, Element, FIRST_MATERIAL, Material, Model, Source};

/// The most cells along one axis, without any matched layers.
pub const MAX_CELLS_AN_AXIS: usize = 100_000;
const MAX_LAYERS: usize = 1000;
/// Each has an id of 16 bits.
const MAX_MATERIALS_LOADS_AND_FEEDS: usize = 60_000;

/// What is wrong with a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The line of the part at fault, where it has one.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

fn require(holds: bool, cause: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(cause.into()) }
}

/// Whether the squares of all `numbers` are finite.
fn are_moderate(numbers: &[f64]) -> Result<(), String> {
    require(numbers.iter().all(|number| number.abs() <= 1e100), "its numbers must be finite")
}

fn is_placed(axis: usize, numbers: &[f64]) -> Result<(), String> {
    require(axis < 3, "an axis is 0, 1 or 2").and(are_moderate(numbers))
}

impl Material {
    /// Checks its constants' signs.
    pub fn validate(&self) -> Result<(), String> {
        let values = [self.permittivity(1e9), self.permeability(1e9)];
        require(
            values.iter().all(|value| value.is_finite()),
            "a material's constants must be finite",
        )?;
        match *self {
            Material::Plain { permittivity, conductivity, permeability, magnetic_conductivity } => {
                require(permittivity > 0.0 && permeability > 0.0, "εr and μr must be above 0")?;
                require(
                    conductivity >= 0.0 && magnetic_conductivity >= 0.0,
                    "σ and σm must not be negative",
                )
            }
            Material::Dispersive { permittivity, .. } => {
                require(permittivity > 0.0, "ε∞ must be above 0")
            }
            Material::Plasma { frequency_squared } => {
                require(frequency_squared >= 0.0, "ωp² must not be negative")
            }
        }
    }
}

impl Boundary {
    /// Checks a matched layer's parameters.
    pub fn validate(&self) -> Result<(), String> {
        let Boundary::Pml { layers, order, reflection } = *self else { return Ok(()) };
        require(
            (1..=MAX_LAYERS).contains(&layers),
            &format!("a PML has from 1 to {MAX_LAYERS} layers"),
        )?;
        require((0.0..=20.0).contains(&order), "a PML's order must be from 0 to 20")?;
        require(reflection > 0.0 && reflection < 1.0, "a PML's reflection must be between 0 and 1")
    }
}

/// Checks all of a model.
pub fn validate(model: &Model) -> Result<(), Fault> {
    validate_whole(model).map_err(|cause| Fault { line: None, cause })?;
    let at = |line: usize, check: Result<(), String>| {
        check.map_err(|cause| Fault { line: Some(line), cause })
    };
    let defined = FIRST_MATERIAL + model.materials.len();
    if let Some(shape) = model.shapes.iter().find(|shape| shape.material >= defined) {
        let cause =
            format!("material {} is not defined: the ids end at {}", shape.material, defined - 1);
        return at(shape.line, Err(cause));
    }
    for shape in &model.shapes {
        let (axis, numbers) = shape.solid.numbers();
        at(shape.line, is_placed(axis, &numbers))?;
    }
    let places = model.feeds().iter().map(|feed| &feed.place).chain(&model.points);
    for place in places.chain(model.loads.iter().map(|load| &load.place)) {
        at(place.line, is_placed(place.axis, &place.position))?;
    }
    for load in &model.loads {
        let (Element::Resistor(value) | Element::Capacitor(value) | Element::Inductor(value)) =
            load.element;
        at(load.place.line, require(value > 0.0, "a load's value must be above 0"))?;
        at(load.place.line, are_moderate(&[value]))?;
    }
    let (grid, mut fed) = (Grid::new(model), HashMap::new());
    for feed in model.feeds() {
        let (line, edge) = (feed.place.line, grid.locate(&feed.place));
        at(line, are_moderate(&[feed.volts, feed.phase, feed.delay, feed.reference_impedance]))?;
        at(line, require(feed.reference_impedance > 0.0, "a feed's Z0 must be above 0"))?;
        if let Some(other) = fed.insert((edge.component, grid.slot(edge.index)), line) {
            return at(line, Err(format!("this feed is on the same edge as that of line {other}")));
        }
    }
    Ok(())
}

fn validate_whole(model: &Model) -> Result<(), String> {
    for nodes in &model.mesh {
        let cells = format!("an axis has from 1 to {MAX_CELLS_AN_AXIS} cells");
        require((2..=MAX_CELLS_AN_AXIS + 1).contains(&nodes.len()), &cells)?;
        require(
            nodes.is_sorted_by(|a, b| (b - a).is_normal() && a < b),
            "a mesh's nodes must rise",
        )?;
    }
    model.boundaries.iter().try_for_each(Boundary::validate)?;
    model.materials.iter().try_for_each(Material::validate)?;
    let kinds = model.materials.len() + model.loads.len() + model.feeds().len();
    let limit =
        format!("materials, loads and feeds are limited to {MAX_MATERIALS_LOADS_AND_FEEDS} in all");
    require(kinds <= MAX_MATERIALS_LOADS_AND_FEEDS, &limit)?;
    let from = model.plane_wave().map_or([0.0; 2], |wave| [wave.from.theta, wave.from.phi]);
    is_placed(model.propagation.0, &[from[0], from[1], model.feed_resistance()])?;
    let Source::Feeds { feeds, resistance } = &model.source else { return Ok(()) };
    require(*resistance >= 0.0, "the feeds' series resistance must not be negative")?;
    require(
        feeds.iter().any(|feed| feed.volts != 0.0),
        "no feed has a voltage, so there is no field",
    )
}
