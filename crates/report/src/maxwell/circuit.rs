//! Results against frequency, the Smith chart and convergence.

use ringfield_formats::em::{antenna_figures, decibels, named_cross_sections};
use ringfield_maxwell::results::{Circuit, Port, Results};
use ringfield_maxwell::{Complex, Method};
use serde_json::json;

use super::Run;
use crate::arrays::{doubles, singles, spread};
use crate::{Axis, Curve, Figure};

const MOST_ON_SMITH_CHART: usize = 8;
const POINTS_ON_SMITH_CHART: usize = 1000;
const MOST_HISTORIES: usize = 8;

type Part = (&'static str, fn(&Port) -> f64);

impl Run<'_> {
    pub(super) fn frequency_axis(&self) -> Axis {
        Axis::linear(format!("frequency ({})", self.hertz().symbol))
    }

    fn curve(&self, name: String, value: impl Fn(&Results) -> Option<f64>) -> Curve {
        let size = self.hertz().size;
        Curve::new(name, self.results.iter().filter_map(|at| Some((at.hz / size, value(at)?))))
    }

    fn axes(&self, title: &str, key: &str) -> [Axis; 2] {
        [self.frequency_axis(), Axis::linear(title).within(self.file.drawing.range(key))]
    }

    fn port_curves(&self, parts: &'static [Part]) -> impl Iterator<Item = Curve> {
        let feeds = self.file.model.feeds().len();
        (0..feeds).flat_map(move |feed| {
            parts.iter().map(move |(name, part)| {
                let name =
                    if feeds > 1 { format!("{name}, feed {}", feed + 1) } else { name.to_string() };
                self.curve(name, |at| at.circuit.ports.get(feed).map(part))
            })
        })
    }

    /// A figure of the level and the phase of `count` ratios.
    fn ratios(
        &self,
        (title, key): (&str, &str),
        count: usize,
        name: impl Fn(usize) -> String,
        ratio: impl Fn(&Circuit, usize) -> Option<Complex>,
    ) -> Figure {
        let (name, ratio) = (&name, &ratio);
        let curves = |part: fn(Complex) -> f64| {
            (0..count)
                .map(move |which| self.curve(name(which), |at| ratio(&at.circuit, which).map(part)))
        };
        let mut figure = Figure::new(title)
            .with_curves(
                "Level",
                self.axes("level (dB)", key),
                curves(|ratio| decibels(ratio.norm_sqr())),
            )
            .with_curves(
                "Phase",
                self.axes("phase (°)", ""),
                curves(|ratio| ratio.arg().to_degrees()),
            );
        figure.layout = json!({ "showlegend": true });
        figure
    }
}

pub(super) fn figures(run: &Run) -> [Figure; 6] {
    let (feeds, points) = (run.file.model.feeds().len(), run.file.model.points.len());
    let active = if feeds > 1 { "All feeds act at once, so these are active values." } else { "" };
    let impedance = Figure::new("Impedance")
        .with_curves(
            "Impedance",
            run.axes("impedance (Ω)", "plotzin"),
            run.port_curves(&[
                ("resistance", |port| port.impedance().re),
                ("reactance", |port| port.impedance().im),
            ]),
        )
        .with_curves(
            "Admittance",
            run.axes("admittance (mS)", "plotyin"),
            run.port_curves(&[
                ("conductance", |port| 1e3 * port.admittance().re),
                ("susceptance", |port| 1e3 * port.admittance().im),
            ]),
        );
    let has_line = run.results.first().is_some_and(|first| !first.circuit.scattering.is_empty());
    let (title, is_s11) = if has_line || feeds > 1 {
        ("Reflection at the feeds", false)
    } else {
        ("S-parameters", true)
    };
    let reflection = run
        .ratios(
            (title, "plotref"),
            feeds,
            |feed| if is_s11 { "S11".into() } else { format!("feed {}", feed + 1) },
            |circuit, feed| circuit.ports.get(feed).map(Port::reflection),
        )
        .with_curves(
            "VSWR",
            [run.frequency_axis(), Axis::logarithmic("VSWR")],
            run.port_curves(&[("VSWR", Port::vswr)]),
        );
    let scattering = run.ratios(
        ("S-parameters", "plotspara"),
        points,
        |point| format!("S{}1", point + 1),
        |circuit, point| circuit.scattering.get(point).copied(),
    );
    let coupling = run.ratios(
        ("Coupling", "plotcoupling"),
        points * feeds,
        |pair| format!("point {}, feed {}", pair / feeds + 1, pair % feeds + 1),
        |circuit, pair| {
            Some(circuit.points.get(pair / feeds)? / circuit.ports.get(pair % feeds)?.voltage)
        },
    );
    [
        impedance.noted(active),
        scattering,
        reflection.noted(active),
        smith_chart(run),
        coupling,
        radiation(run),
    ]
}

fn smith_chart(run: &Run) -> Figure {
    let (figure, hertz, feeds) = (Figure::new("Smith chart"), run.hertz(), run.file.model.feeds());
    let rows = Vec::from_iter(
        spread(run.results.len(), POINTS_ON_SMITH_CHART).into_iter().map(|row| &run.results[row]),
    );
    let trace = |feed: usize| {
        let ports = rows.iter().filter_map(|at| at.circuit.ports.get(feed));
        let z = ports.map(|port| port.impedance() / port.reference_impedance);
        json!({
            "type": "scattersmith",
            "name": format!("feed {}, Z₀ = {} Ω", feed + 1, feeds[feed].reference_impedance),
            "mode": "lines+markers",
            "marker": { "size": if rows.len() > 30 { 3 } else { 7 } },
            "real": singles(z.clone().map(|z| z.re)),
            "imag": singles(z.map(|z| z.im)),
            "customdata": doubles(rows.iter().map(|at| at.hz / hertz.size)),
            "hovertemplate": format!("%{{customdata:.6~g}} {}<br>Z / Z₀ = %{{real:.3f}} %{{imag:+.3f}}j", hertz.symbol),
        })
    };
    if rows.is_empty() || feeds.is_empty() {
        return figure;
    }
    let traces = (0..feeds.len().min(MOST_ON_SMITH_CHART)).map(trace).collect();
    let grid = json!({ "gridcolor": "#d5dbe3" });
    let layout = json!({
        "showlegend": true,

        "smith": { "realaxis": grid, "imaginaryaxis": grid },
        "margin": { "t": 50, "b": 30 },
    });
    figure.with_view("", traces, layout).noted("Impedance over Z₀.")
}

/// An antenna's gain, or a scatterer's cross sections, where there are several frequencies.
fn radiation(run: &Run) -> Figure {
    let figure =
        Figure::new(if run.file.model.feeds().is_empty() { "Cross sections" } else { "Gain" });
    if run.field_rows.len() < 2 {
        return figure;
    }
    let antenna = |(which, name): (usize, &str)| {
        run.curve(name.into(), |at| Some(antenna_figures(at.antenna.as_ref()?)[which]))
    };
    let section = |(which, name): (usize, &str)| {
        run.curve(name.into(), |at| named_cross_sections(at.cross_sections.as_ref())[which].1)
    };
    figure
        .with_curves(
            "Peak gain",
            run.axes("peak (dBi)", ""),
            [(0, "gain"), (1, "realised gain"), (2, "directivity")].map(antenna),
        )
        .with_curves(
            "Efficiency",
            run.axes("share of the power", ""),
            [(3, "radiation"), (4, "total")].map(antenna),
        )
        .with_curves(
            "",
            run.axes("cross section (m²)", ""),
            [(0, "backward"), (1, "forward"), (2, "extinction")].map(section),
        )
}

pub(super) fn convergence(run: &Run) -> Figure {
    let is_full = |at: &&Results| !matches!(at.convergence.method, Method::Projection { .. });
    let solved = Vec::from_iter(run.results.iter().filter(is_full));
    let history = |at: &Results| {
        let residuals = at.convergence.history.iter().copied();
        Curve::new(run.hertz().show(at.hz), (0..).map(f64::from).zip(residuals))
    };
    let residual = || Axis::logarithmic("relative residual");
    let mut figure = Figure::new("Convergence")
        .with_curves(
            "By iteration",
            [Axis::linear("iteration"), residual()],
            spread(solved.len(), MOST_HISTORIES).into_iter().map(|at| history(solved[at])),
        )
        .with_curves(
            "By frequency",
            [run.frequency_axis(), residual()],
            [
                run.curve("reached".into(), |at| Some(at.convergence.residual())),
                run.curve("asked for".into(), |at| Some(at.convergence.tolerance)),
            ],
        );
    figure.layout = json!({ "showlegend": true });
    match run.results.len() - solved.len() {
        0 => figure,
        projected => figure.noted(&format!(
            "Frequencies solved in full: {}. Projected: {projected}.",
            solved.len()
        )),
    }
}
