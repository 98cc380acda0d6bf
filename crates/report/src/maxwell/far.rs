//! Far fields: cuts, the pattern in space, and one direction against frequency.

use ringfield_formats::Columns;
use ringfield_maxwell::model::Direction;
use ringfield_maxwell::results::FarRequest;
use serde_json::{Value, json};

use super::{Run, Share};
use crate::arrays::{ends, extremes, grid_triangles, in_space, singles, spread, with_triangles};
use crate::figure::scene;
use crate::run::number;
use crate::{Axis, Curve, Figure};

/// From the peak to the middle of a pattern.
const DEPTH_DB: f64 = 40.0;
const MOST_DIRECTIONS: usize = 20_000;
const MOST_FREQUENCIES: usize = 500;
/// The columns and names of the polarisations, in the order of the drawing keys.
const PARTS: [(&str, &str); 6] = [
    ("e_theta_db", "θ"),
    ("e_phi_db", "φ"),
    ("major_db", "major axis"),
    ("minor_db", "minor axis"),
    ("rhcp_db", "RHCP"),
    ("lhcp_db", "LHCP"),
];

/// How levels are shown.
struct Scale {
    /// The column of the whole level, and its name.
    total: (&'static str, &'static str),
    is_in_decibels: bool,
    is_normalised: bool,
    range: Option<[f64; 2]>,
}

impl Scale {
    /// The one that the drawing keys which start with `family` ask for.
    fn new(run: &Run, family: &str) -> Scale {
        let (drawing, key) = (&run.file.drawing, |end: &str| format!("{family}{end}"));
        Scale {
            total: match (run.file.model.feeds(), run.file.has_matching_loss) {
                ([], _) => ("cross_section_dbsm", "cross section"),
                (_, true) => ("realised_gain_dbi", "realised gain"),
                (_, false) => ("gain_dbi", "gain"),
            },
            is_in_decibels: drawing.flag(&key("db"), 0).unwrap_or(true),
            is_normalised: drawing.flag(&key("norm"), 0).unwrap_or(false),
            range: drawing.range(&key("scale")),
        }
    }

    fn unit(&self) -> &'static str {
        match (self.is_in_decibels, self.is_normalised, self.total.0.ends_with("sm")) {
            (true, true, _) => "dB",
            (true, _, true) => "dBsm",
            (true, _, false) => "dBi",
            (false, false, true) => "m²",
            (false, ..) => "ratio",
        }
    }

    fn title(&self) -> String {
        format!("{} ({})", self.total.1, self.unit())
    }

    fn levels(&self, table: &Columns, column: &str) -> Option<Vec<f64>> {
        let peak = if self.is_normalised {
            ends(table.numbers(self.total.0)?.iter().copied())[1]
        } else {
            0.0
        };
        let shown = |level: f64| if self.is_in_decibels { level } else { 10_f64.powf(0.1 * level) };
        Some(table.numbers(column)?.iter().map(|level| shown(level - peak)).collect())
    }

    fn range(&self, table: &Columns) -> Option<[f64; 2]> {
        let peak = ends(self.levels(table, self.total.0)?)[1];
        let top = 5.0 * (peak / 5.0).ceil();
        Some(self.range.unwrap_or(if self.is_in_decibels {
            [top - DEPTH_DB, top]
        } else {
            [0.0, peak]
        }))
    }
}

pub(super) fn cut(run: &Run, request: usize, share: &Share) -> Figure {
    let (angle, column, title, start) = match run.requests.far[request] {
        FarRequest::Vertical { phi, .. } => {
            ("θ", "theta", format!("φ = {}°", number(phi)), (90, "clockwise"))
        }
        FarRequest::Horizontal { theta, .. } => {
            ("φ", "phi", format!("θ = {}°", number(theta)), (0, "counterclockwise"))
        }
        _ => unreachable!("it is a cut"),
    };
    let (scale, drawing) = (Scale::new(run, "far1d"), &run.file.drawing);
    let is_asked = |part: &usize| drawing.flag("far1dcomponent", part / 2).unwrap_or(*part < 2);
    let parts = Vec::from_iter(
        [(scale.total.0, "total")]
            .into_iter()
            .chain((0..6).filter(is_asked).map(|part| PARTS[part])),
    );
    let is_polar = drawing.flag("far1dstyle", 0) != Some(true);
    let mut figure = Figure::new(format!("Far field at {title}"));
    for (row, label) in &share.rows {
        let read = || {
            let table = run.fields.far(*row, request)?;
            let curve = |(part, name): &(&str, &str)| {
                Some(Curve {
                    name: name.to_string(),
                    x: table.numbers(column)?.into(),
                    y: scale.levels(&table, part)?,
                })
            };
            Some((parts.iter().map(curve).collect::<Option<Vec<_>>>()?, scale.range(&table)?))
        };
        let Some((curves, range)) = read() else { continue };
        if !is_polar {
            let axes = [
                Axis::linear(format!("{angle} (°)")),
                Axis::linear(scale.title()).within(Some(range)),
            ];
            figure = figure.with_curves_within(share.numbers / 4, label, axes, curves);
            continue;
        }
        let trace = |Curve { name, x, y }: &Curve| {
            let kept = extremes(y, share.numbers / (3 * curves.len()));
            json!({
                "name": name,
                "theta": singles(kept.iter().map(|&at| x[at])),
                "r": singles(kept.iter().map(|&at| y[at].max(range[0]))),
                "customdata": singles(kept.iter().map(|&at| y[at])),
            })
        };
        figure = figure.with_view(
            label,
            curves.iter().map(trace).collect(),
            json!({ "polar": { "radialaxis": { "range": range } } }),
        );
    }
    if is_polar {
        let hover = format!("{angle} = %{{theta}}<br>%{{customdata:.4~g}} {}", scale.unit());
        let line = |part: usize| {
            if part == 0 { json!({ "width": 3 }) } else { json!({ "width": 1.5, "dash": "dash" }) }
        };
        let trace = |part| json!({ "type": "scatterpolar", "mode": "lines", "line": line(part), "hovertemplate": hover });
        figure.traces = (0..parts.len()).map(trace).collect();

        figure.layout = json!({
            "showlegend": true,
            "legend": {  "title": { "text": format!("{} against {angle}", scale.title()), "side": "top" } },
            "margin": { "t": 84, "b": 30 },
            "polar": {
                "angularaxis": { "rotation": start.0, "direction": start.1, "dtick": 30, "gridcolor": "#d5dbe3" },
                "radialaxis": {  "nticks": 5, "angle": 75, "tickangle": 75, "showline": false, "ticks": "", "gridcolor": "#d5dbe3" },
            },
        });
    }
    figure
}

pub(super) fn sphere(
    run: &Run,
    request: usize,
    [thetas, phis]: [usize; 2],
    share: &Share,
) -> Figure {
    let scale = Scale::new(run, "far2d");
    let all = [(scale.total.0, "total")].into_iter().chain(PARTS).enumerate();
    let is_asked = |&(part, _): &(usize, _)| {
        part == 0 || run.file.drawing.flag("far2dcomponent", part) == Some(true)
    };
    let parts = Vec::from_iter(all.filter(is_asked).map(|part| part.1));
    // A direction takes four numbers in each view, and nine in what the views share.
    let views = parts.len() * share.rows.len();
    let most = (share.numbers * share.rows.len() / (4 * views + 9)).min(MOST_DIRECTIONS);
    let rows = spread(thetas + 1, (most / 2).isqrt().max(most / (phis + 1)).max(3));
    let columns = spread(phis + 1, (most / rows.len()).max(5));
    let kept = Vec::from_iter(
        rows.iter().flat_map(|row| columns.iter().map(move |column| row * (phis + 1) + column)),
    );
    let direction = |at: &usize| Direction {
        theta: 180.0 * (at / (phis + 1)) as f64 / thetas as f64,
        phi: 360.0 * (at % (phis + 1)) as f64 / phis as f64,
    };
    let directions = Vec::from_iter(kept.iter().map(direction));
    let ways = Vec::from_iter(directions.iter().map(|direction| direction.unit_vectors()[0]));

    let mut figure = Figure::new("Far field in space");
    for (row, label) in &share.rows {
        let Some(table) = run.fields.far(*row, request) else { continue };
        for (column, name) in &parts {
            let (Some(levels), Some([low, high])) =
                (scale.levels(&table, column), scale.range(&table))
            else {
                continue;
            };
            let point = |(&at, way): (&usize, &[f64; 3])| {
                way.map(|part| part * ((levels[at] - low) / (high - low)).clamp(0.0, 1.0))
            };
            let colours = json!({ "intensity": singles(kept.iter().map(|&at| levels[at])), "cmin": low, "cmax": high });
            let trace = in_space(&Vec::from_iter(kept.iter().zip(&ways).map(point)), colours);
            let label = if parts.len() > 1 { format!("{label}, {name}") } else { label.clone() };
            figure = figure.with_view(label, vec![trace], Value::Null);
        }
    }
    let mut angles =
        singles(directions.iter().flat_map(|direction| [direction.theta, direction.phi]));
    angles["shape"] = format!("{},2", directions.len()).into();
    let style = json!({
        "type": "mesh3d",
        "colorscale": "Viridis",
        "colorbar": { "title": { "text": scale.title(), "side": "right" }, "thickness": 14, "len": 0.8 },
        "lighting": { "ambient": 0.9, "diffuse": 0.25, "specular": 0 },
        "customdata": angles,
        "hovertemplate": format!("θ = %{{customdata[0]:.4~g}}°, φ = %{{customdata[1]:.4~g}}°<br>%{{intensity:.4~g}} {}<extra></extra>", scale.unit()),
    });
    figure.traces = vec![with_triangles(&grid_triangles(rows.len(), columns.len()), style)];
    figure.layout = scene("", [[-1.0, 1.0]; 3]);
    figure.layout["scene"]["camera"] =
        json!({ "eye": { "x": 0.8, "y": -1.9, "z": 0.8 }, "center": { "z": -0.1 } });
    for name in ["x", "y", "z"] {
        let axis = &mut figure.layout["scene"][format!("{name}axis")];
        (axis["title"]["text"], axis["showticklabels"]) = (name.into(), false.into());
    }
    figure.noted("The distance from the middle follows the colour.")
}

pub(super) fn direction(run: &Run, request: usize, Direction { theta, phi }: Direction) -> Figure {
    let scale = Scale::new(run, "far0d");
    let rows =
        spread(run.field_rows.len(), MOST_FREQUENCIES).into_iter().map(|at| run.field_rows[at]);
    let tables = Vec::from_iter(rows.filter_map(|row| {
        Some((run.results[row].hz / run.hertz().size, run.fields.far(row, request)?))
    }));
    let curve = |(column, name): (&str, &str)| {
        Curve::new(
            name,
            tables.iter().filter_map(|(hz, table)| Some((*hz, *table.numbers(column)?.first()?))),
        )
    };
    let curves = [(scale.total.0, "total"), PARTS[0], PARTS[1], PARTS[4], PARTS[5]].map(curve);
    // A polarisation that is absent would stretch the axis to −300 dB.
    let [low, high] = ends(curves[0].y.iter().copied());
    let range = run.file.drawing.range("plotfar0d").unwrap_or([low - 0.5 * DEPTH_DB, high + 2.0]);
    let axes = [run.frequency_axis(), Axis::linear(scale.title()).within(Some(range))];
    Figure::new(format!("Far field towards θ = {}°, φ = {}°", number(theta), number(phi)))
        .with_curves("", axes, curves)
}
