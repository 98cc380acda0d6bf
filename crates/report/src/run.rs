//! What the reports of both solvers take from `summary.json`.

use serde_json::{Value, json};

use crate::arrays::doubles;
use crate::{Axis, Figure, Page};

/// More ranks share bars.
const MOST_BARS: usize = 512;
const MACHINE: [&str; 8] = [
    "version",
    "ranks",
    "threads",
    "kernel",
    "mpi_library",
    "peak_memory_bytes",
    "messages_sent",
    "bytes_sent",
];

/// Up to six digits, with an exponent where that is shorter.
pub(crate) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match rounded.abs() {
        0.0 | 1e-3..1e7 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// A value for people to read, unless there is none.
fn in_words(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) if items.is_empty() => None,
        Value::Array(items) => Some(Vec::from_iter(items.iter().filter_map(in_words)).join("; ")),
        other if other.as_f64().is_some_and(|value| value >= 1e7) && other.is_f64() => {
            other.as_f64().map(number)
        }
        other => Some(other.to_string()),
    }
}

fn rows<'a>(values: impl Iterator<Item = (&'a str, &'a Value)>) -> Vec<[String; 2]> {
    values.filter_map(|(name, value)| Some([name.into(), in_words(value)?])).collect()
}

impl Page {
    /// Adds the settings, and what a finished run took. An unfinished one has only `settings`.
    pub(crate) fn with_summary(mut self, summary: &Value) -> Page {
        let settings = summary["settings"].as_object().into_iter().flatten();
        self.tables.push(("Settings".into(), rows(settings.map(|(name, value)| (&**name, value)))));
        let Some(total) = summary["seconds"]["total"].as_f64() else { return self };
        let machine = rows(MACHINE.into_iter().map(|name| (name, &summary[name])));
        self.tables.push(("Machine".into(), machine));
        let workers = format!("{} × {}", summary["ranks"], summary["threads"]);
        self.facts.extend([
            ["Wall time".into(), format!("{total:.3} s")],
            ["Ranks × threads".into(), workers],
        ]);
        self.figures.push(match summary["rank_seconds"].as_array() {
            Some(ranks) if summary["seconds"]["total"] == total_of(ranks) => times(ranks),
            Some(ranks) => {
                times(ranks).noted("These are of the last job, after the run was resumed.")
            }
            None => {
                times(&[summary["seconds"].clone()]).noted("Each part is the largest of any rank.")
            }
        });
        self
    }
}

fn total_of(ranks: &[Value]) -> f64 {
    ranks.iter().filter_map(|rank| rank["total"].as_f64()).fold(0.0, f64::max)
}

fn times(ranks: &[Value]) -> Figure {
    let length = ranks.len().div_ceil(MOST_BARS).max(1);
    let bars = |(key, name): (&str, &str)| {
        let mean = |group: &[Value]| {
            group.iter().filter_map(|rank| rank[key].as_f64()).sum::<f64>() / group.len() as f64
        };
        let seconds = doubles(ranks.chunks(length).map(mean));
        json!({ "type": "bar", "name": name, "y": seconds, "x0": 0, "dx": length })
    };
    let parts =
        [("compute", "Compute"), ("communication", "Waiting"), ("io", "Reading and writing")];
    let margin = 0.5 * (length as f64).max(5.0 - ranks.len() as f64);
    let mut rank =
        Axis::linear("rank").within(Some([-margin, ranks.len() as f64 - 1.0 + margin])).layout();
    if ranks.len() <= 16 {
        rank["tickvals"] = (0..ranks.len()).collect();
    }
    let layout = json!({
        "barmode": "stack",
        "hovermode": "x unified",
        "legend": { "traceorder": "normal" },
        "xaxis": rank,
        "yaxis": Axis::linear("time (s)").layout(),
    });
    let figure = Figure::new("Time on each rank").with_view("", parts.map(bars).into(), layout);
    if length > 1 {
        figure.noted(&format!("Each bar is the mean of {length} ranks."))
    } else {
        figure
    }
}
