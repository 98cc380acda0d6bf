//! The report of a Maxwell run, and the drawing of a model.

mod circuit;
mod far;
mod geometry;
mod near;
mod solids;

use ringfield_formats::Columns;
use ringfield_formats::oth::ModelFile;
use ringfield_maxwell::results::{FarRequest, NearField, Requests, Results};
use serde_json::Value;

use crate::Page;
use crate::arrays::spread;
use crate::run::number;

/// The `f32`s in all far and near fields together.
const FIELD_NUMBERS: usize = 450_000;
/// The frequencies at which a field is drawn, and the views of all fields together.
const MOST_FREQUENCIES: usize = 11;
const MOST_VIEWS: usize = 66;

/// A run's fields, which are read only as they are drawn. One that cannot be read is left out.
pub trait Fields {
    /// The rows of `far_field.csv` for far request `request`, at frequency `row`.
    fn far(&self, row: usize, request: usize) -> Option<Columns>;
    /// The field of near request `request` at that frequency.
    fn near(&self, row: usize, request: usize) -> Option<NearField>;
}

/// What a run has left.
pub struct Run<'a> {
    /// The contents of `summary.json`, or for an unfinished run its `settings` alone.
    pub summary: &'a Value,
    /// What was solved.
    pub file: &'a ModelFile,
    /// The fields that were computed.
    pub requests: &'a Requests,
    /// By rising frequency.
    pub results: &'a [Results],
    /// Those of them that have fields.
    pub field_rows: &'a [usize],
    /// The fields.
    pub fields: &'a dyn Fields,
}

/// A unit that suits some numbers.
#[derive(Clone, Copy)]
struct Unit {
    symbol: &'static str,
    size: f64,
}

impl Unit {
    /// The first of `units` that `value` fills, or else the last.
    fn fitting(value: f64, units: [(&'static str, f64); 5]) -> Unit {
        let (symbol, size) = units.into_iter().find(|unit| value >= unit.1).unwrap_or(units[4]);
        Unit { symbol, size }
    }

    fn of_frequency(hz: f64) -> Unit {
        Unit::fitting(hz, [("THz", 1e12), ("GHz", 1e9), ("MHz", 1e6), ("kHz", 1e3), ("Hz", 1.0)])
    }

    fn of_length(mesh: &[Vec<f64>; 3]) -> Unit {
        let longest =
            mesh.iter().map(|nodes| nodes[nodes.len() - 1] - nodes[0]).fold(0.0, f64::max);
        Unit::fitting(
            0.5 * longest,
            [("km", 1e3), ("m", 1.0), ("mm", 1e-3), ("µm", 1e-6), ("nm", 1e-9)],
        )
    }

    fn show(self, value: f64) -> String {
        format!("{} {}", number(value / self.size), self.symbol)
    }
}

/// What one far or near request may take.
struct Share {
    /// The frequencies to draw, the best matched first, each with its label.
    rows: Vec<(usize, String)>,
    /// The numbers for each of them.
    numbers: usize,
}

impl Run<'_> {
    fn hertz(&self) -> Unit {
        Unit::of_frequency(self.results.last().map_or(1.0, |results| results.hz))
    }

    /// The row whose S11 is least, among `rows`.
    fn best_matched(&self, rows: impl Iterator<Item = usize>) -> Option<(usize, f64)> {
        let s11 =
            |row: usize| Some((row, self.results[row].circuit.s_parameters().first()?.norm()));
        rows.filter_map(s11).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn share(&self) -> Share {
        let requests = (self.requests.far.len() + self.requests.near.len()).max(1);
        let most = (MOST_VIEWS / requests).clamp(1, MOST_FREQUENCIES);
        let mut rows = Vec::from_iter(
            spread(self.field_rows.len(), most).into_iter().map(|at| self.field_rows[at]),
        );
        if let Some((best, _)) = self.best_matched(self.field_rows.iter().copied()) {
            let nearest = rows.iter().copied().min_by_key(|row| row.abs_diff(best));
            rows.retain(|row| Some(*row) != nearest);
            rows.insert(0, best);
        }
        let numbers = FIELD_NUMBERS / (requests * rows.len().max(1));
        Share {
            rows: rows
                .into_iter()
                .map(|row| (row, self.hertz().show(self.results[row].hz)))
                .collect(),
            numbers,
        }
    }
}

/// Draws the model in `file`, under its title or else under `name`.
pub fn model_page(name: &str, file: &ModelFile) -> Page {
    let [x, y, z] = file.model.mesh.each_ref().map(|nodes| nodes.len() - 1);
    Page {
        title: if file.title.is_empty() { name.into() } else { file.title.clone() },
        facts: vec![["Cells".into(), format!("{x} × {y} × {z}")]],
        figures: vec![geometry::figure(&file.model)],
        ..Page::default()
    }
}

/// Draws `run`, likewise.
pub fn page(name: &str, run: &Run) -> Page {
    let (mut page, share, hertz) = (model_page(name, run.file), run.share(), run.hertz());
    page.facts.push(["Frequencies".into(), run.results.len().to_string()]);
    if let Some((row, size)) = run.best_matched(0..run.results.len()) {
        let least = format!("{:.1} dB at {}", 20.0 * size.log10(), hertz.show(run.results[row].hz));
        page.facts.push(["Least S11".into(), least]);
    }
    if let Some((row, label)) = share.rows.first() {
        let Results { antenna, cross_sections, .. } = &run.results[*row];
        let gain =
            antenna.map(|own| ("Peak gain", format!("{:.2} dBi", 10.0 * own.peak_gain.log10())));
        let echo =
            cross_sections.map(|own| ("Backscatter", format!("{} m²", number(own.backward))));
        page.facts.extend(
            gain.or(echo).map(|(name, value)| [name.into(), format!("{value} at {label}")]),
        );
    }
    page.figures.extend(circuit::figures(run));
    let has_far_field = run
        .results
        .iter()
        .any(|results| results.antenna.is_some() || results.cross_sections.is_some());
    let far =
        run.requests.far.iter().enumerate().filter(|_| has_far_field).map(|(request, kind)| {
            match *kind {
                FarRequest::Direction(direction) => far::direction(run, request, direction),
                FarRequest::Sphere(steps) => far::sphere(run, request, steps, &share),
                _ => far::cut(run, request, &share),
            }
        });
    let near = (0..run.requests.near.len()).map(|request| near::figure(run, request, &share));
    let fields = Vec::from_iter(far.chain(near));
    let lost =
        fields.iter().filter(|figure| figure.views.is_empty() && !share.rows.is_empty()).count();
    page.notices.extend((lost > 0).then(|| {
        format!("Fields that are missing or changed in the folder are left out: {lost}.")
    }));
    if !fields.is_empty() && share.rows.len() < run.field_rows.len() {
        let (drawn, all) = (share.rows.len(), run.field_rows.len());
        page.facts
            .push(["Frequencies with fields".into(), format!("{all}, of which {drawn} are drawn")]);
    }
    page.figures.extend(fields);
    page.figures.push(circuit::convergence(run));
    page.with_summary(run.summary)
}
