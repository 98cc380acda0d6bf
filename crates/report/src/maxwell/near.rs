//! Near fields: curves along a line, and maps of a plane.

use ringfield_formats::em::{decibels, symbol};
use ringfield_maxwell::results::{NearField, NearRequest};
use ringfield_maxwell::{Complex, Field};
use serde_json::{Value, json};

use super::{Run, Share, Unit};
use crate::arrays::{ends, singles, spread};
use crate::{Axis, Curve, Figure};

/// From the peak to the foot of a map's colours.
const DEPTH_DB: f64 = 50.0;
const AXES: [&str; 3] = ["x", "y", "z"];

/// How one request is drawn.
struct Style {
    symbol: &'static str,
    /// The one component that is asked for.
    component: Option<usize>,
    is_in_decibels: bool,
    range: Option<[f64; 2]>,
    /// Of the amplitudes.
    unit: String,
    length: Unit,
    /// The axes that it spreads along.
    free: Vec<usize>,
}

impl Style {
    fn name(&self, component: Option<usize>) -> String {
        format!("|{}{}|", self.symbol, component.map_or("", |axis| AXES[axis]))
    }

    fn amplitude(&self, vector: &[Complex; 3], component: Option<usize>) -> f64 {
        let parts = component.map_or(&vector[..], |axis| &vector[axis..=axis]);
        let square = parts.iter().map(Complex::norm_sqr).sum::<f64>();
        if self.is_in_decibels { decibels(square) } else { square.sqrt() }
    }

    /// The range asked for, or in decibels one that leaves out the depths.
    fn range_for(&self, amplitudes: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
        let [low, high] = ends(amplitudes);
        self.range.or(self.is_in_decibels.then_some([low.max(high - DEPTH_DB), high + 1.0]))
    }

    fn axis(&self, axis: usize) -> Axis {
        Axis::linear(format!("{} ({})", AXES[axis], self.length.symbol))
    }
}

pub(super) fn figure(run: &Run, request: usize, share: &Share) -> Figure {
    let (near @ NearRequest { field, at, with_incident }, drawing) =
        (run.requests.near[request], &run.file.drawing);
    let family = if near.is_line() { "near1d" } else { "near2d" };
    let is_in_decibels = drawing.flag(&format!("{family}db"), 0).unwrap_or(!near.is_line());
    let unit = if field == Field::Electric { "V/m" } else { "A/m" };
    let style = Style {
        symbol: symbol(field),
        component: drawing.near_components.get(request).copied().flatten().filter(|axis| *axis < 3),
        is_in_decibels,
        range: drawing.range(&format!("{family}scale")),
        unit: if is_in_decibels { format!("dB {unit}") } else { unit.into() },
        length: Unit::of_length(&run.file.model.mesh),
        free: (0..3).filter(|&axis| at[axis].is_none()).collect(),
    };
    let mut figure = Figure::default();
    for (row, label) in &share.rows {
        let Some(values) = run.fields.near(*row, request) else { continue };
        let place = |axis: usize| {
            at[axis].map(|_| {
                format!("{} = {}", AXES[axis], style.length.show(values.coordinates[axis][0]))
            })
        };
        let name = style.name(style.component).replace('|', "");
        figure.title =
            format!("Near field {name} at {}", Vec::from_iter((0..3).filter_map(place)).join(", "));
        figure = match near.is_line() {
            true => line(figure, label, &values, &style, share.numbers),
            false => map(figure, label, &values, &style, share.numbers),
        };
    }
    if !near.is_line() {
        let kind =
            if drawing.flag("near2dcontour", 0) == Some(true) { "contour" } else { "heatmap" };
        let bar = json!({ "thickness": 14, "title": { "side": "right" } });
        figure.traces = vec![
            json!({ "type": kind, "colorbar": bar, "hovertemplate": "(%{x}, %{y})<br>%{z:.4~g}<extra></extra>" }),
        ];
        let [mut x, mut y] = [0, 1].map(|side| style.axis(style.free[side]).layout());
        (x["constrain"], y["constrain"]) = ("domain".into(), "domain".into());
        let [width, height] = [0, 1]
            .map(|side| ends(run.file.model.mesh[style.free[side]].iter().copied()))
            .map(|[low, high]| high - low);
        if (0.1..10.0).contains(&(width / height)) {
            y["scaleanchor"] = "x".into();
        }
        figure.layout = json!({ "xaxis": x, "yaxis": y });
    }
    let is_scattered = !with_incident && run.file.model.plane_wave().is_some();
    figure.noted(if is_scattered { "Without the incident wave." } else { "" })
}

fn line(figure: Figure, label: &str, near: &NearField, style: &Style, numbers: usize) -> Figure {
    let places = near.coordinates[style.free[0]].iter().map(|place| place / style.length.size);
    let curve = |name: String, value: &dyn Fn(&[Complex; 3]) -> f64| {
        Curve::new(name, places.clone().zip(near.values.iter().map(value)))
    };
    let components =
        style.component.map_or(vec![None, Some(0), Some(1), Some(2)], |axis| vec![Some(axis)]);
    let amplitudes = Vec::from_iter(
        components
            .into_iter()
            .map(|part| curve(style.name(part), &|vector| style.amplitude(vector, part))),
    );
    let scale = Axis::linear(format!("{} ({})", style.name(style.component), style.unit))
        .within(style.range_for(amplitudes[0].y.iter().copied()));
    let phase = style
        .component
        .map(|axis| curve("phase".into(), &|vector| vector[axis].arg().to_degrees()));
    figure
        .with_curves_within(numbers / 8, label, [style.axis(style.free[0]), scale], amplitudes)
        .with_curves_within(
            numbers / 8,
            format!("{label}, phase"),
            [style.axis(style.free[0]), Axis::linear("phase (°)")],
            phase,
        )
}

fn map(mut figure: Figure, label: &str, near: &NearField, style: &Style, numbers: usize) -> Figure {
    let [xs, ys] = [0, 1].map(|side| &near.coordinates[style.free[side]]);
    let most = numbers / (2 + usize::from(style.component.is_some()) * 2);
    let columns = spread(xs.len(), most.isqrt().max(most / ys.len()).clamp(2, 1000));
    let rows = spread(ys.len(), (most / columns.len()).clamp(2, 1000));
    let kept = rows
        .iter()
        .flat_map(|row| columns.iter().map(move |column| &near.values[row * xs.len() + column]));
    let trace = |values: &[f64], title: String, colours: Value, range: Option<[f64; 2]>| {
        let mut trace =
            json!({ "colorscale": colours, "colorbar": { "title": { "text": title } } });
        trace["x"] = singles(columns.iter().map(|&at| xs[at] / style.length.size));
        trace["y"] = singles(rows.iter().map(|&at| ys[at] / style.length.size));
        trace["z"] = singles(values.iter().copied());
        trace["z"]["shape"] = format!("{},{}", rows.len(), columns.len()).into();
        if let Some([low, high]) = range {
            (trace["zmin"], trace["zmax"]) = (low.into(), high.into());
        }
        vec![trace]
    };
    let amplitudes =
        Vec::from_iter(kept.clone().map(|vector| style.amplitude(vector, style.component)));
    let title = format!("{} ({})", style.name(style.component), style.unit);
    let range = style.range_for(amplitudes.iter().copied());
    figure =
        figure.with_view(label, trace(&amplitudes, title, "Viridis".into(), range), Value::Null);
    if let Some(axis) = style.component {
        let phases = Vec::from_iter(kept.map(|vector| vector[axis].arg().to_degrees()));
        let cyclic = json!([
            [0, "#30123b"],
            [0.25, "#0072b2"],
            [0.5, "#f0f0f0"],
            [0.75, "#d55e00"],
            [1, "#30123b"]
        ]);
        let trace = trace(&phases, "phase (°)".into(), cyclic, Some([-180.0, 180.0]));
        figure = figure.with_view(format!("{label}, phase"), trace, Value::Null);
    }
    if columns.len() * rows.len() < near.values.len() && figure.note.is_empty() {
        figure = figure.noted(&format!("Thinned to {} × {} nodes.", columns.len(), rows.len()));
    }
    figure
}
