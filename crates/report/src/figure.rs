//! One plot, with the views that a reader can choose among.

use serde_json::{Value, json};

use crate::arrays::{doubles, ends, extremes};

/// The points of one curve, and of all the curves in a view.
const POINTS_A_CURVE: usize = 2000;
const POINTS_A_VIEW: usize = 6000;
const MOST_CURVES: usize = 16;
/// A curve of fewer points shows them.
const MARKED_UP_TO: usize = 30;

/// A plot.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    pub(crate) title: String,
    pub(crate) note: String,
    /// What each trace, and the layout, have in all views.
    pub(crate) traces: Vec<Value>,
    pub(crate) layout: Value,
    pub(crate) views: Vec<View>,
    /// The shots that move the first trace's points.
    pub(crate) film: Value,
}

#[derive(Clone, Debug)]
pub(crate) struct View {
    pub(crate) label: String,
    pub(crate) traces: Vec<Value>,
    pub(crate) layout: Value,
}

/// An axis of a plot.
#[derive(Clone, Debug)]
pub struct Axis {
    title: String,
    is_logarithmic: bool,
    range: Option<[f64; 2]>,
}

/// A named line through points.
#[derive(Clone, Debug)]
pub struct Curve {
    /// It may be a user's text.
    pub name: String,
    /// The points' first coordinates.
    pub x: Vec<f64>,
    /// Their second. NaN leaves a gap.
    pub y: Vec<f64>,
}

/// `text` as it must be written to stay text, both in HTML and in plotly's labels.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Axis {
    /// Its `title` gives the quantity and the unit.
    pub fn linear(title: impl Into<String>) -> Axis {
        Axis { title: title.into(), is_logarithmic: false, range: None }
    }

    /// The same, in powers of ten.
    pub fn logarithmic(title: impl Into<String>) -> Axis {
        Axis { is_logarithmic: true, ..Axis::linear(title) }
    }

    pub(crate) fn within(self, range: Option<[f64; 2]>) -> Axis {
        Axis { range, ..self }
    }

    /// plotly labels the ticks between powers of ten with one digit, which misleads.
    fn layout_for<'a>(&self, values: impl Iterator<Item = &'a f64>) -> Value {
        let mut axis = self.layout();
        if !self.is_logarithmic {
            return axis;
        }
        let [low, high] = ends(values.map(|value| value.log10()));
        axis["type"] = "log".into();
        match high - low {
            2.5.. => axis["dtick"] = ((high - low) / 8.0).ceil().into(),
            0.7.. => axis["dtick"] = "D2".into(),
            _ => {}
        }
        if high - low < 2.5 {
            axis["tickformat"] = if low < -3.0 || high > 6.0 { ".2~e" } else { ".6~g" }.into();
        }
        axis
    }

    pub(crate) fn layout(&self) -> Value {
        let mut axis = json!({ "title": { "text": self.title } });

        if let Some(range) = self.range {
            axis["range"] = json!(range);
        }
        axis
    }
}

impl Curve {
    /// The curve through `points`.
    pub fn new(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Curve {
        let (x, y) = points.into_iter().unzip();
        Curve { name: name.into(), x, y }
    }

    fn trace(&self, most: usize, is_shown: impl Fn(&f64) -> bool) -> Value {
        let kept = extremes(&self.y, most);
        let mode = if kept.len() <= MARKED_UP_TO { "lines+markers" } else { "lines" };
        let mut trace = json!({ "name": escaped(&self.name), "mode": mode });
        trace["x"] = doubles(kept.iter().map(|&at| self.x[at]));
        trace["y"] =
            doubles(kept.iter().map(|&at| Some(self.y[at]).filter(&is_shown).unwrap_or(f64::NAN)));
        trace
    }
}

impl Figure {
    /// One with no views yet. A page leaves it out unless it gets some.
    pub fn new(title: impl Into<String>) -> Figure {
        Figure { title: title.into(), ..Figure::default() }
    }

    /// The same, with a remark under it.
    pub fn noted(mut self, note: &str) -> Figure {
        self.note = [&self.note, note].join(" ").trim().into();
        self
    }

    /// The same with a view of `curves`, unless none has a point.
    pub fn with_curves(
        self,
        label: impl Into<String>,
        axes: [Axis; 2],
        curves: impl IntoIterator<Item = Curve>,
    ) -> Figure {
        self.with_curves_within(POINTS_A_VIEW, label, axes, curves)
    }

    pub(crate) fn with_curves_within(
        mut self,
        points: usize,
        label: impl Into<String>,
        [x, y]: [Axis; 2],
        curves: impl IntoIterator<Item = Curve>,
    ) -> Figure {
        let is_shown = |value: &f64| value.is_finite() && (*value > 0.0 || !y.is_logarithmic);
        let mut curves = curves.into_iter().filter(|curve| curve.y.iter().any(is_shown));
        let shown = Vec::from_iter(curves.by_ref().take(MOST_CURVES));
        if shown.is_empty() {
            return self;
        }
        let note = format!("Only the first {MOST_CURVES} curves are drawn.");
        if curves.next().is_some() && !self.note.contains(&note) {
            self = self.noted(&note);
        }
        let most = (points / shown.len()).min(POINTS_A_CURVE);
        let across = x.layout_for(shown.iter().flat_map(|curve| &curve.x));
        let up = y.layout_for(shown.iter().flat_map(|curve| &curve.y));
        let layout = json!({ "xaxis": across, "yaxis": up, "hovermode": "x unified" });
        self.with_view(
            label,
            shown.iter().map(|curve| curve.trace(most, is_shown)).collect(),
            layout,
        )
    }

    pub(crate) fn with_view(
        mut self,
        label: impl Into<String>,
        traces: Vec<Value>,
        layout: Value,
    ) -> Figure {
        self.views.push(View { label: label.into(), traces, layout });
        self
    }

    /// As `report.js` takes it. `json!` would copy the arrays.
    pub(crate) fn into_json(self) -> Value {
        let view = |View { label, traces, layout }| {
            Value::from_iter([
                ("label", label.into()),
                ("traces", traces.into()),
                ("layout", layout),
            ])
        };
        Value::from_iter([
            ("title", self.title.into()),
            ("note", self.note.into()),
            ("traces", self.traces.into()),
            ("views", self.views.into_iter().map(view).collect()),
            ("layout", self.layout),
            ("film", self.film),
        ])
    }
}

/// The layout of a view in space, whose axes have one scale and these `ranges`.
pub(crate) fn scene(unit: &str, ranges: [[f64; 2]; 3]) -> Value {
    let sides = ranges.map(|[low, high]| high - low);
    let longest = sides.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    let mut scene = json!({ "aspectmode": "manual" });
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        scene[format!("{name}axis")] =
            Axis::linear(format!("{name} ({unit})")).within(Some(ranges[axis])).layout();
        scene["aspectratio"][name] = (sides[axis] / longest).into();
    }
    json!({ "scene": scene, "margin": { "l": 0, "r": 0, "t": 0, "b": 0 } })
}

/// The labels and layouts that look at a scene aslant, and along each axis.
pub(crate) fn viewpoints() -> [(&'static str, Value); 4] {
    let along = |hidden: &str, eye: [f64; 3], up: [f64; 3]| {
        let [eye, up] = [eye, up].map(|[x, y, z]| json!({ "x": x, "y": y, "z": z }));
        let camera = json!({ "eye": eye, "up": up, "projection": { "type": "orthographic" } });
        let unlabelled = json!({ "showticklabels": false, "title": { "text": "" } });
        json!({ "scene": { "camera": camera, "dragmode": "orbit", hidden: unlabelled } })
    };
    [
        ("Aslant", json!({})),
        ("From +z", along("zaxis", [0.0, 0.0, 2.0], [0.0, 1.0, 0.0])),
        ("From +y", along("yaxis", [0.0, 2.0, 0.0], [0.0, 0.0, 1.0])),
        ("From +x", along("xaxis", [2.0, 0.0, 0.0], [0.0, 0.0, 1.0])),
    ]
}
