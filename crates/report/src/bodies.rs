//! The bodies in motion, and the orbits of a few.

use std::borrow::Cow;

use ringfield_formats::checkpoint::{Actor, Film};
use serde_json::{Value, json};

use crate::arrays::{doubles, ends, in_space, raw_singles, singles, spread};
use crate::figure::{escaped, scene, viewpoints};
use crate::gravity::Symbols;
use crate::{Axis, Figure, orbits};

/// Of many bodies' coordinates, this share at each end is outside the first view.
const OUTLIERS: f64 = 0.01;
/// Those with this many times the median mass are always inside it.
const HEAVY: f64 = 1000.0;
/// The shots that the view is fitted to, and the bodies that a shot's centre is found from.
const FITTED_SHOTS: usize = 6;
const FITTED_BODIES: usize = 101;
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"];

pub(crate) fn figures(film: &Film, symbols: &Symbols) -> [Figure; 2] {
    let paths =
        (0..film.cast.len()).filter(|_| film.width > 3).map(|body| orbits::path(film, body));
    let (paths, shown) = (Vec::from_iter(paths), followed(film));
    let remark = if matches!(shown, Cow::Owned(_)) {
        "The view follows them: positions are from their median."
    } else {
        ""
    };
    [bodies(&shown, &paths, symbols).noted(remark), flat_orbits(film, &paths, &symbols.length)]
}

/// The values at `shares` of the finite ones, in order.
fn quantiles<const N: usize>(values: impl Iterator<Item = f32>, shares: [f64; N]) -> [f64; N] {
    let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
    shares.map(|share| match values.len() {
        0 => 0.0,
        count => (*values
            .select_nth_unstable_by((share * (count - 1) as f64).round() as usize, f32::total_cmp)
            .1)
            .into(),
    })
}

/// Many bodies that travel much further than they spread would be one dot, and so are shown about
/// their middle.
fn followed(film: &Film) -> Cow<'_, Film> {
    if film.width > 3 {
        return Cow::Borrowed(film);
    }
    let sample = spread(film.cast.len(), FITTED_BODIES);
    let quartiles = |shot: &[f32]| {
        [0, 1, 2].map(|axis| {
            quantiles(sample.iter().map(|body| shot[3 * body + axis]), [0.25, 0.5, 0.75])
        })
    };
    let shots = Vec::from_iter(film.coordinates.chunks(film.shot_length()).map(quartiles));
    let travel = (0..3)
        .map(|axis| ends(shots.iter().map(|shot| shot[axis][1])))
        .map(|[low, high]| high - low)
        .fold(0.0, f64::max);
    if travel <= 10.0 * shots.iter().flatten().map(|[low, _, high]| high - low).fold(0.0, f64::max)
    {
        return Cow::Borrowed(film);
    }
    let mut centred = film.clone();
    for (shot, middle) in centred.coordinates.chunks_mut(film.shot_length()).zip(shots) {
        shot.iter_mut()
            .zip(middle.iter().cycle())
            .for_each(|(value, axis)| *value -= axis[1] as f32);
    }
    Cow::Owned(centred)
}

fn label(actor: &Actor) -> String {
    if actor.name.is_empty() { format!("body {}", actor.id) } else { escaped(&actor.name) }
}

/// Ranges of one length that hold a few bodies always, and nearly all of many.
fn framing(film: &Film) -> [[f64; 2]; 3] {
    let (shots, outliers) =
        if film.width > 3 { (usize::MAX, 0.0) } else { (FITTED_SHOTS, OUTLIERS) };
    let shots = spread(film.shots.len(), shots);
    let places = shots.iter().flat_map(|shot| {
        film.coordinates[shot * film.shot_length()..][..film.shot_length()].chunks(film.width)
    });
    let ranges = [0, 1, 2]
        .map(|axis| quantiles(places.clone().map(|place| place[axis]), [outliers, 1.0 - outliers]));
    let [usual] = quantiles(film.cast.iter().map(|actor| actor.mass as f32), [0.5]);
    let heavy =
        Vec::from_iter((0..film.cast.len()).filter(|&body| film.cast[body].mass > HEAVY * usual));
    let ranges: [[f64; 2]; 3] = std::array::from_fn(|axis| {
        let shots = film.coordinates.chunks(film.shot_length());
        let places = shots
            .flat_map(|shot| heavy.iter().map(|body| f64::from(shot[body * film.width + axis])));
        ends(places.chain(ranges[axis]))
    });
    let longest = ranges.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
    let half = if longest > 0.0 { 0.55 * longest } else { 1.0 };
    ranges.map(|[low, high]| [-half, half].map(|offset| 0.5 * (low + high) + offset))
}

fn bodies(film: &Film, paths: &[[Vec<[f64; 3]>; 2]], symbols: &Symbols) -> Figure {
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
    let mut figure =
        Figure { traces, layout: scene(&symbols.length, framing(film)), ..Figure::new("Bodies") };
    figure.layout["showlegend"] = false.into();
    let times = Value::from_iter(film.shots.iter().map(|shot| shot.1 * symbols.time_factor));
    figure.film = json!({ "times": times, "count": count, "width": if is_few { 9 } else { 3 }, "unit": symbols.clock });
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
