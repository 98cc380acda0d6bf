//! The report of a gravity run.

use ringfield_formats::Columns;
use ringfield_formats::checkpoint::Film;
use ringfield_nbody::Structure;
use ringfield_nbody::units::{Dimension, Units};
use serde_json::Value;

use crate::arrays::ends;
use crate::run::number;
use crate::{Axis, Curve, Figure, Page, bodies};

/// In seconds.
const YEAR: f64 = 31_557_600.0;
const TIMES: [(&str, f64); 6] = [
    ("Gyr", 1e9 * YEAR),
    ("Myr", 1e6 * YEAR),
    ("kyr", 1e3 * YEAR),
    ("yr", YEAR),
    ("day", 86_400.0),
    ("s", 1.0),
];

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

/// The units of the axes.
pub(crate) struct Symbols {
    pub(crate) length: String,
    time: String,
    energy: String,
    /// What follows a time, and what turns the run's times into those.
    pub(crate) clock: &'static str,
    pub(crate) time_factor: f64,
}

impl Symbols {
    fn new(&Run { summary, units, diagnostics, .. }: &Run) -> Symbols {
        let Some(units) = units else {
            let bare = || {
                if summary["settings"]["G"] == 1.0 { "N-body units" } else { "input's units" }
                    .into()
            };
            return Symbols {
                length: bare(),
                time: bare(),
                energy: bare(),
                clock: "",
                time_factor: 1.0,
            };
        };
        let [first, last] = ends(diagnostics.numbers("time").unwrap_or_default().iter().copied());
        let seconds = units.length / units.velocity;
        let (clock, size) = TIMES
            .into_iter()
            .find(|unit| (last - first) * seconds >= 2.0 * unit.1)
            .unwrap_or(TIMES[5]);
        Symbols {
            length: units.symbol(Dimension::Length),
            time: clock.into(),
            energy: format!(
                "{} ({})²",
                units.symbol(Dimension::Mass),
                units.symbol(Dimension::Velocity)
            ),
            clock,
            time_factor: seconds / size,
        }
    }
}

/// Draws `run`, under `title`.
pub fn page(title: &str, run: &Run) -> Page {
    let (&Run { summary, diagnostics, structure, film, .. }, symbols) = (run, Symbols::new(run));
    let last = |name: &str| diagnostics.numbers(name).and_then(<[f64]>::last).copied();
    let count = |name: &str| {
        summary[name].as_u64().filter(|count| *count > 0).map(|count| count.to_string())
    };
    let facts = [
        ("Bodies", count("bodies").or(Some(film.total.to_string()))),
        (
            "Time reached",
            last("time")
                .map(|time| format!("{} {}", number(time * symbols.time_factor), symbols.clock)),
        ),
        ("Integrator", summary["settings"]["integrator"].as_str().map(String::from)),
        ("Steps", count("steps")),
        (
            "Force error",
            summary["measured_force_error"].as_f64().map(|error| format!("{error:.1e}")),
        ),
        ("Mergers", count("mergers")),
        ("Escapers", count("escapers")),
        (
            "Relative energy error",
            last("relative_energy_error").map(|error| format!("{error:.2e}")),
        ),
    ];
    let mut figures = Vec::new();
    if !film.coordinates.is_empty() {
        figures.extend(bodies::figures(film, &symbols));
    }
    figures.extend(histories(diagnostics, structure, &symbols));
    let facts = facts.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).collect();
    Page { title: title.into(), facts, figures, ..Page::default() }.with_summary(summary)
}

fn histories(diagnostics: &Columns, structure: &Columns, symbols: &Symbols) -> [Figure; 2] {
    let curve = |table: &Columns, column: &str, name: &str| {
        let times = table.numbers("time")?.iter().map(|time| time * symbols.time_factor);
        Some(Curve::new(name, times.zip(table.numbers(column)?.iter().copied())))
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
