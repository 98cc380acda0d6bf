//! The report of a gravity run.

use ringfield_formats::Columns;
use ringfield_formats::checkpoint::{Actor, Film};
use ringfield_nbody::Structure;
use ringfield_nbody::units::{Dimension, Units};
use serde_json::{Value, json};

use crate::arrays::{doubles, ends, in_space, raw_singles, singles};
use crate::figure::{escaped, scene, viewpoints};
use crate::run::number;
use crate::{Axis, Curve, Figure, Page, orbits};

/// Of many bodies' coordinates, this share at each end is outside the first view.
const OUTLIERS: f64 = 0.01;
/// The coordinates that the view is fitted to.
const MOST_FITTED: usize = 5000;
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"];

/// What a run has left.
pub struct Run<'a> {
    /// The contents of `summary.json`, or for an unfinished run its `settings` alone.
    pub summary: &'a Value,
    /// The units of the bodies.
    pub units: Option<Units>,
    /// `diagnostics.csv`.
    pub diagnostics: &'a Columns,
    /// `structure.csv`, which may be empty.
    pub structure: &'a Columns,
    /// The bodies in motion.
    pub film: &'a Film,
}

struct Symbols {
    length: String,
    time: String,
    energy: String,
}

/// Draws `run`, under `title`.
pub fn page(title: &str, run: &Run) -> Page {
    let &Run { summary, units, diagnostics, structure, film } = run;
    let bare = if summary["settings"]["G"] == 1.0 { "N-body units" } else { "input's units" };
    let symbol = |name: fn(&Units) -> String| units.as_ref().map_or(bare.into(), name);
    let symbols = Symbols {
        length: symbol(|units| units.symbol(Dimension::Length)),
        time: symbol(Units::time_symbol),
        energy: symbol(|units| {
            format!("{} ({})²", units.symbol(Dimension::Mass), units.symbol(Dimension::Velocity))
        }),
    };
    let last = |name: &str| diagnostics.numbers(name).and_then(<[f64]>::last).copied();
    let count = |name: &str| {
        summary[name].as_u64().filter(|count| *count > 0).map(|count| count.to_string())
    };
    let clock = units.map_or(String::new(), |units| match units.time_symbol() {
        symbol if symbol.contains(' ') => format!("× {symbol}"),
        symbol => symbol,
    });
    let facts = [
        ("Bodies", count("bodies").or(Some(film.total.to_string()))),
        ("Time reached", last("time").map(|time| format!("{} {clock}", number(time)))),
        ("Integrator", summary["settings"]["integrator"].as_str().map(String::from)),
        ("Steps", count("steps")),
        ("Mergers", count("mergers")),
        ("Escapers", count("escapers")),
        (
            "Relative energy error",
            last("relative_energy_error").map(|error| format!("{error:.2e}")),
        ),
    ];
    let mut figures = Vec::new();
    if !film.coordinates.is_empty() {
        let paths =
            (0..film.cast.len()).filter(|_| film.width > 3).map(|body| orbits::path(film, body));
        let paths = Vec::from_iter(paths);
        figures.extend([
            bodies(film, &paths, &symbols.length, &clock),
            flat_orbits(film, &paths, &symbols.length),
        ]);
    }
    figures.extend(histories(diagnostics, structure, &symbols));
    let facts = facts.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).collect();
    Page { title: title.into(), facts, figures, ..Page::default() }.with_summary(summary)
}

fn label(actor: &Actor) -> String {
    if actor.name.is_empty() { format!("body {}", actor.id) } else { escaped(&actor.name) }
}

/// Ranges of one length that hold a few bodies always, and nearly all of many.
fn framing(film: &Film) -> [[f64; 2]; 3] {
    let is_few = film.width > 3;
    let places = film.coordinates.chunks_exact(film.width);
    // A step with no factor in common with the cast meets all of its bodies.
    let step = if is_few {
        1
    } else {
        [1, 7, 61][(places.len() / MOST_FITTED).max(1).ilog(7).min(2) as usize]
    };
    let ranges = [0, 1, 2].map(|axis| {
        let values = places.clone().step_by(step).map(|place| f64::from(place[axis]));
        let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
        let (count, outside) = (values.len(), (OUTLIERS * values.len() as f64) as usize);
        if is_few || outside == 0 {
            return ends(values);
        }
        [outside, count - 1 - outside]
            .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
    });
    let longest = ranges.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
    let half = if longest > 0.0 { 0.55 * longest } else { 1.0 };
    ranges.map(|[low, high]| [-half, half].map(|offset| 0.5 * (low + high) + offset))
}

fn bodies(film: &Film, paths: &[[Vec<[f64; 3]>; 2]], unit: &str, clock: &str) -> Figure {
    let (count, is_few) = (film.cast.len(), !paths.is_empty());
    let mean = film.cast.iter().map(|actor| actor.mass).sum::<f64>() / count as f64;
    let usual = if is_few { 11.0 } else { (110.0 / (count as f64).sqrt()).clamp(2.5, 7.0) };
    let size = |actor: &Actor| match actor.mass / mean {
        ratio if ratio > 0.0 => (usual * ratio.powf(0.25)).clamp(0.7 * usual, 18.0),
        _ => 0.8 * usual,
    };
    let colour = |body: usize| COLOURS[body % COLOURS.len()];
    let mut marker = json!({ "size": singles(film.cast.iter().map(size)), "opacity": 1, "line": { "width": 0 } });
    if is_few {
        marker["color"] = (0..count).map(colour).collect();
    } else {
        // Models that were put side by side come one after the other, and so get their own colours.
        marker["color"] = doubles(film.cast.iter().map(|actor| actor.index as f64));
        marker["colorscale"] = json!([[0, COLOURS[0]], [0.5, "#6a51a3"], [1, COLOURS[1]]]);
    }
    let mut traces = vec![json!({
        "type": "scatter3d",
        "mode": "markers",
        "marker": marker,
        "text": Value::from_iter(film.cast.iter().map(label)),
        "hovertemplate": "%{text}<br>(%{x}, %{y}, %{z})<extra></extra>",
    })];
    for (body, [line, dots]) in paths.iter().enumerate() {
        let style = |mode: &str| {
            let (line, marker) = (
                json!({ "color": colour(body), "width": 2 }),
                json!({ "color": colour(body), "size": 1 }),
            );
            json!({ "type": "scatter3d", "mode": mode, "line": line, "marker": marker, "hoverinfo": "skip" })
        };
        let drawn =
            [(line, "lines"), (dots, "markers")].into_iter().filter(|part| !part.0.is_empty());
        traces.extend(drawn.map(|(points, mode)| in_space(points, style(mode))));
    }
    let mut figure = Figure { traces, layout: scene(unit, framing(film)), ..Figure::new("Bodies") };
    figure.layout["showlegend"] = false.into();
    let times = Value::from_iter(film.shots.iter().map(|shot| shot.1));
    figure.film = json!({ "times": times, "count": count, "width": if is_few { 9 } else { 3 }, "unit": clock });
    figure.film["coordinates"] = if is_few {
        raw_singles(&orbits::for_playing(film))
    } else {
        raw_singles(&film.coordinates)
    };
    if count < film.total {
        figure = figure.noted(&format!("{count} of the {} bodies are shown.", film.total));
    }
    let colours = if is_few { "" } else { "Colour follows the order of the input." };
    let figure = figure.noted(colours).noted("Drag to turn, and scroll to zoom.");
    viewpoints()
        .into_iter()
        .fold(figure, |figure, (label, layout)| figure.with_view(label, Vec::new(), layout))
}

/// The paths on the plane in which they spread most.
fn flat_orbits(film: &Film, paths: &[[Vec<[f64; 3]>; 2]], unit: &str) -> Figure {
    let figure = Figure::new("Orbits");
    if paths.is_empty() || film.shots.len() < 2 {
        return figure;
    }
    let spread = |axis: usize| {
        let [low, high] = ends(paths.iter().flatten().flatten().map(|point| point[axis]));
        high - low
    };
    let flattest = [2, 1, 0].into_iter().min_by(|a, b| spread(*a).total_cmp(&spread(*b)));
    let axes = [[1, 2], [0, 2], [0, 1]][flattest.unwrap_or(2)];
    let mut traces = Vec::new();
    for (body, path) in paths.iter().enumerate() {
        let drawn = path.iter().zip(["lines", "markers"]).filter(|part| !part.0.is_empty());
        for (part, (points, mode)) in drawn.enumerate() {
            let colour = COLOURS[body % COLOURS.len()];
            let mut trace = json!({
                "name": label(&film.cast[body]),
                "legendgroup": body,
                "showlegend": part == 0,
                "mode": mode,
                "line": { "color": colour, "width": 1.3 },
                "marker": { "color": colour, "size": 2.5 },
            });
            [trace["x"], trace["y"]] =
                axes.map(|axis| singles(points.iter().map(|point| point[axis])));
            traces.push(trace);
        }
    }
    let [x, mut y] =
        axes.map(|axis| Axis::linear(format!("{} ({unit})", ["x", "y", "z"][axis])).layout());
    y["scaleanchor"] = "x".into();
    let layout = json!({ "xaxis": x, "yaxis": y, "legend": { "itemsizing": "constant" } });
    let figure = figure.with_view("", traces, layout);
    match paths.iter().any(|[_, dots]| dots.len() > 1) {
        true => {
            figure.noted("Dots stand where a body went too far between two samples for a line.")
        }
        false => figure,
    }
}

fn histories(diagnostics: &Columns, structure: &Columns, symbols: &Symbols) -> [Figure; 2] {
    let curve = |table: &Columns, column: &str, name: &str| {
        let (x, y) = (table.numbers("time")?.into(), table.numbers(column)?.into());
        Some(Curve { name: name.into(), x, y })
    };
    let time = || Axis::linear(format!("time ({})", symbols.time));
    let error = curve(diagnostics, "relative_energy_error", "relative error");
    // The error starts at 0, which a logarithm would lose with a short run's only other row.
    let is_long = error.iter().flat_map(|error| &error.y).filter(|value| **value > 0.0).count() > 2;
    let scale = if is_long { Axis::logarithmic("|ΔE / E|") } else { Axis::linear("|ΔE / E|") };
    let parts =
        [("kinetic_energy", "kinetic"), ("potential_energy", "potential"), ("energy", "total")];
    let mut energy =
        Figure::new("Energy").with_curves("Error", [time(), scale], error).with_curves(
            "Parts",
            [time(), Axis::linear(format!("energy ({})", symbols.energy))],
            parts.into_iter().filter_map(|(column, name)| curve(diagnostics, column, name)),
        );
    if diagnostics.rows() < 10 {
        energy = energy.noted("A short run keeps few rows: --diagnostics-every asks for more.");
    }
    let radii = Structure::SHARES.into_iter().rev().filter_map(|share| {
        let percent = (100.0 * share).round();
        curve(structure, &format!("r{percent:02}"), &format!("{percent}%"))
    });
    let radius = Axis::logarithmic(format!("radius ({})", symbols.length));
    let radii = radii.chain(curve(structure, "core_radius", "core"));
    let radii = Figure::new("Lagrangian radii").with_curves("", [time(), radius], radii);
    [energy, radii.noted("Each holds this share of the mass, about the density centre.")]
}
