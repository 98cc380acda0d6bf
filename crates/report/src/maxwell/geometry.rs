//! A model's shapes, sources and probes, in front of its mesh.

use std::collections::BTreeMap;

use ringfield_maxwell::across;
use ringfield_maxwell::model::{
    CONDUCTOR, FIRST_MATERIAL, Material, Model, Place, PlaneWave, VACUUM,
};
use serde_json::{Value, json};

use super::Unit;
use super::solids::Surface;
use crate::Figure;
use crate::arrays::{ends, in_space, spread, with_triangles};
use crate::figure::{scene, viewpoints};
use crate::run::number;

/// Of all shapes together.
const MOST_POINTS: usize = 30_000;
const MOST_MESH_LINES: usize = 300;
const MOST_MARKS: usize = 500;
/// Later materials share the last.
const COLOURS: [&str; 6] = ["#56b4e9", "#009e73", "#cc79a7", "#0072b2", "#f0e442", "#999999"];

pub(super) fn figure(model: &Model) -> Figure {
    let unit = Unit::of_length(&model.mesh);
    let domain = model.mesh.each_ref().map(|nodes| ends(nodes.iter().map(|node| node / unit.size)));
    let (mut surfaces, mut drawn) = (BTreeMap::<usize, Surface>::new(), 0);
    for shape in &model.shapes {
        if surfaces.values().map(Surface::size).sum::<usize>() > MOST_POINTS {
            break;
        }
        let kind = shape.material.min(FIRST_MATERIAL + COLOURS.len() - 1);
        surfaces.entry(kind).or_default().add(&shape.solid, unit.size);
        drawn += 1;
    }
    let mut traces = vec![mesh(model, unit, domain)];
    traces.extend(surfaces.iter().flat_map(|(&id, surface)| material(model, id, surface)));
    let feeds = Vec::from_iter(model.feeds().iter().map(|feed| feed.place));
    let loads = Vec::from_iter(model.loads.iter().map(|load| load.place));
    let kinds = [
        ("feed", &feeds, "#d00000", "circle"),
        ("load", &loads, "#7b3294", "square"),
        ("point", &model.points, "#007a3d", "diamond"),
    ];
    traces
        .extend(kinds.into_iter().filter(|kind| !kind.1.is_empty()).map(|kind| marks(kind, unit)));
    traces.extend(model.plane_wave().map(|wave| arrow(wave, domain)));

    // A thin domain still needs room for its labels.
    let longest = domain.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
    let margin =
        |[low, high]: [f64; 2]| (0.01 * longest).max(0.5 * (0.15 * longest - (high - low)));
    let ranges = domain.map(|range| [range[0] - margin(range), range[1] + margin(range)]);
    let mut figure =
        Figure { traces, layout: scene(unit.symbol, ranges), ..Figure::new("Geometry") };
    (figure.layout["showlegend"], figure.layout["margin"]["t"]) = (true.into(), 24.into());
    for axis in ["xaxis", "yaxis", "zaxis"] {
        let axis = &mut figure.layout["scene"][axis];
        (axis["showgrid"], axis["zeroline"]) = (false.into(), false.into());
    }
    if drawn < model.shapes.len() {
        figure =
            figure.noted(&format!("The first {drawn} of {} shapes are drawn.", model.shapes.len()));
    }
    if model.mesh.iter().any(|nodes| nodes.len() > MOST_MESH_LINES) {
        figure = figure.noted(&format!("The mesh is thinned to {MOST_MESH_LINES} lines an axis."));
    }
    let figure = figure.noted("The mesh is drawn on three walls. Click a name to hide it.");
    viewpoints()
        .into_iter()
        .fold(figure, |figure, (label, layout)| figure.with_view(label, Vec::new(), layout))
}

fn lines(points: &[[f64; 3]], name: &str, colour: &str, width: f64) -> Value {
    let line = json!({ "color": colour, "width": width });
    in_space(
        points,
        json!({ "type": "scatter3d", "mode": "lines", "name": name, "legendgroup": name, "line": line }),
    )
}

/// Each node's line on the two walls that it crosses.
fn mesh(model: &Model, unit: Unit, domain: [[f64; 2]; 3]) -> Value {
    let mut points = Vec::new();
    for (axis, nodes) in model.mesh.iter().enumerate() {
        for node in spread(nodes.len(), MOST_MESH_LINES) {
            let mut corner = domain.map(|range| range[0]);
            corner[axis] = nodes[node] / unit.size;
            let [one, other] = across(axis).map(|along| {
                let mut end = corner;
                end[along] = domain[along][1];
                end
            });
            points.extend([one, corner, other, [f64::NAN; 3]]);
        }
    }
    let mut trace = lines(&points, "mesh", "#b4bcc8", 1.0);
    trace["hoverinfo"] = "skip".into();
    trace
}

fn material(model: &Model, id: usize, surface: &Surface) -> Vec<Value> {
    let own = id.saturating_sub(FIRST_MATERIAL);
    let (name, colour, opacity) = match (id, model.materials.get(own)) {
        (VACUUM, _) => ("hole".into(), "#ffffff", 0.6),
        (CONDUCTOR, _) => ("metal".into(), "#f0b36a", 1.0),
        _ if own + 1 == COLOURS.len() && model.materials.len() > COLOURS.len() => {
            ("other materials".into(), COLOURS[own], 0.4)
        }
        (_, Some(Material::Plain { permittivity, .. })) => {
            (format!("material {id}, εr = {}", number(*permittivity)), COLOURS[own], 0.4)
        }
        _ => (format!("material {id}, dispersive"), COLOURS[own], 0.4),
    };
    let mut traces = Vec::new();
    if !surface.points.is_empty() {
        let lighting =
            json!({ "ambient": 0.8, "diffuse": 0.4, "specular": 0, "facenormalsepsilon": 0 });
        let style = json!({ "type": "mesh3d", "name": name, "legendgroup": name, "color": colour, "opacity": opacity, "flatshading": true, "lighting": lighting });
        traces.push(with_triangles(&surface.triangles, in_space(&surface.points, style)));
    }
    let outlines = [
        (&surface.wires, if id == CONDUCTOR { "#7a4410" } else { colour }, 7.0),
        (&surface.edges, "#3c4654", 1.5),
    ];
    let outlines = outlines.into_iter().filter(|outline| !outline.0.is_empty());
    traces.extend(outlines.map(|(points, colour, width)| lines(points, &name, colour, width)));
    traces
        .iter_mut()
        .enumerate()
        .for_each(|(number, trace)| trace["showlegend"] = (number == 0).into());
    traces
}

fn marks((name, places, colour, symbol): (&str, &Vec<Place>, &str, &str), unit: Unit) -> Value {
    let places = places.iter().take(MOST_MARKS);
    let label = |(number, place): (usize, &Place)| {
        format!("{name} {number}, along {}", ["x", "y", "z"][place.axis])
    };
    let style = json!({
        "type": "scatter3d",
        "mode": "markers",
        "name": name,
        "marker": { "color": colour, "symbol": symbol, "size": 4 },
        "text": Value::from_iter((1..).zip(places.clone()).map(label)),
    });
    in_space(
        &Vec::from_iter(places.map(|place| place.position.map(|length| length / unit.size))),
        style,
    )
}

/// An arrow that comes in the way the wave does, with a stroke along E at its tail.
fn arrow(wave: &PlaneWave, domain: [[f64; 2]; 3]) -> Value {
    let (from, field) = (wave.from.unit_vectors()[0], wave.polarisation());
    let to_wall = |axis: usize| 0.5 * (domain[axis][1] - domain[axis][0]) / from[axis].abs();
    let reach = (0..3).map(to_wall).fold(f64::INFINITY, f64::min);
    let point = |out: f64, aside: f64| {
        [0, 1, 2].map(|k| {
            0.5 * (domain[k][0] + domain[k][1]) + reach * (out * from[k] + aside * field[k])
        })
    };
    let shaft = [point(0.95, 0.25), point(0.95, 0.0), point(0.6, 0.0)];
    let head = [point(0.7, 0.05), point(0.6, 0.0), point(0.7, -0.05)];
    let mut trace = lines(&[shaft, head].concat(), "plane wave", "#d00000", 5.0);
    (trace["mode"], trace["text"]) = ("lines+text".into(), json!(["E", "", "", "", "", ""]));
    trace
}
