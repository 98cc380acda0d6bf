//! The curves of `cluster bench`, `predict` and `scale`.

use std::collections::BTreeSet;

use ringfield_report::{Axis, Curve, Figure, Page};

use super::{Collective, Kernels, LinkSpeed, Measured, Predicted, Prediction, Profile};
use crate::quantities::{counted, in_bytes, in_seconds};

fn against_ranks(title: &str, scale: Axis, curves: impl IntoIterator<Item = Curve>) -> Figure {
    Figure::new(title).with_curves("", [Axis::logarithmic("ranks"), scale], curves)
}

impl Profile {
    /// Its report.
    pub fn page(&self) -> Page {
        let links = [("between ranks", self.network()), ("within a host", self.within_host)];
        let link = |(name, link): (&str, Option<LinkSpeed>)| {
            let LinkSpeed { latency_seconds, bytes_per_second, .. } = link?;
            let sizes = (3..=26).map(|power| f64::from(1 << power));
            Some(Curve::new(
                name,
                sizes.map(|bytes| (bytes, latency_seconds + bytes / bytes_per_second)),
            ))
        };
        let by_size = || [Axis::logarithmic("size (bytes)"), Axis::logarithmic("time (s)")];
        let messages =
            Figure::new("Messages").with_curves("", by_size(), links.into_iter().filter_map(link));
        let names = BTreeSet::from_iter(self.collectives.iter().map(|own| &own.name));
        let collectives = names.into_iter().fold(Figure::new("Collectives"), |figure, name| {
            let sizes = Vec::from_iter(self.collectives.iter().filter(|own| own.name == *name));
            let curve = |name: &str, seconds: &dyn Fn(&Collective) -> Option<f64>| {
                Curve::new(
                    name,
                    sizes.iter().filter_map(|own| Some((own.bytes as f64, seconds(own)?))),
                )
            };
            let algorithms =
                BTreeSet::from_iter(sizes.iter().flat_map(|own| own.our_seconds.keys()));
            let ours = algorithms
                .into_iter()
                .map(|name| curve(name, &|own| own.our_seconds.get(name).copied()));
            figure.with_curves(
                name,
                by_size(),
                ours.chain([curve("MPI library", &|own| Some(own.library_seconds))]),
            )
        });

        let (mut gravity, mut maxwell) =
            (Figure::new("Gravity on a core"), Figure::new("Maxwell on a core"));
        let crowds =
            [("Alone", Some(&self.alone)), ("With all ranks at work", self.together.as_ref())];
        for (label, Kernels { gravity: solvers, maxwell: operators, .. }) in
            crowds.into_iter().filter_map(|(label, own)| Some((label, own?)))
        {
            let steps = solvers.iter().filter(|solver| !solver.0.starts_with("few")).map(
                |(name, speed)| {
                    let pairs = if name.starts_with("allgather") { 1.0 } else { 0.5 };
                    let seconds = |n: f64| {
                        speed.step_seconds
                            + n * (speed.body_seconds + pairs * n * speed.pair_seconds)
                    };
                    Curve::new(
                        name,
                        (4..=20).map(|power| f64::from(1 << power)).map(|n| (n, seconds(n))),
                    )
                },
            );
            gravity = gravity.with_curves(
                label,
                [Axis::logarithmic("bodies"), Axis::logarithmic("time of a step (s)")],
                steps,
            );
            let iterations = operators.iter().map(|(name, sizes)| {
                Curve::new(name, sizes.iter().map(|size| (size.samples, 1e9 * size.sample_seconds)))
            });
            let axes = [
                Axis::logarithmic("samples in a slab"),
                Axis::linear("time of an iteration (ns a sample)"),
            ];
            maxwell = maxwell.with_curves(label, axes, iterations);
        }
        let facts = [
            ("Hosts", Some(self.hosts.to_string())),
            ("Ranks on a host", Some(self.ranks_a_host.to_string())),
            ("Kernel", Some(self.kernel.to_string())),
            ("Latency", self.latency_seconds.map(in_seconds)),
            ("Bandwidth", self.bytes_per_second.map(|rate| in_bytes(rate) + "/s")),
            ("Measured by", Some(self.measured_by.clone()).filter(|text| !text.is_empty())),
        ];
        Page {
            title: "Machine".into(),
            notices: self.caveats(1, 1).collect(),
            facts: facts
                .into_iter()
                .filter_map(|(name, value)| Some([name.into(), value?]))
                .collect(),
            figures: vec![
                messages.noted("L + m/B, from the measured latency and bandwidth."),
                collectives,
                gravity.noted("From the fitted times of a step, a body and a pair."),
                maxwell,
            ],
            tables: Vec::new(),
        }
    }
}

impl Prediction {
    /// Its report.
    pub fn page(&self) -> Page {
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_by_key(|row| row.ranks);
        let curve = |name: &str, value: fn(&Predicted) -> f64| {
            Curve::new(name, rows.iter().map(|row| (row.ranks as f64, value(row))))
        };
        let times = [
            curve("total", |row| row.seconds),
            curve("compute", |row| row.compute_seconds),
            curve("waiting", |row| row.communication_seconds),
            curve("reading and writing", |row| row.io_seconds),
        ];
        let speed_ups = [
            curve("predicted", |row| row.efficiency * row.ranks as f64),
            curve("ideal", |row| row.ranks as f64),
        ];
        let best = self.best.into_iter().flatten().zip(["Worth asking for", "Fastest"]);
        Page {
            title: format!("Prediction: {}", self.description),
            notices: self.caveats.iter().map(|caveat| format!("{caveat}.")).collect(),
            facts: best
                .map(|((ranks, seconds), name)| {
                    [name.into(), format!("{}, in {}", counted(ranks, "rank"), in_seconds(seconds))]
                })
                .collect(),
            figures: vec![
                against_ranks("Time", Axis::logarithmic("time (s)"), times),
                against_ranks("Speed-up", Axis::logarithmic("speed-up over one rank"), speed_ups),
                against_ranks(
                    "Efficiency",
                    Axis::linear("efficiency (%)"),
                    [curve("efficiency", |row| 100.0 * row.efficiency)],
                ),
                against_ranks(
                    "Memory",
                    Axis::logarithmic("memory of a rank (MB)"),
                    [curve("memory", |row| 1e-6 * row.memory_bytes as f64)],
                ),
            ],
            tables: Vec::new(),
        }
    }
}

/// The report of [`scale`](super::scale)'s `rows`.
pub fn scaling_page(rows: &[Measured]) -> Page {
    let both = |title: &str, scale: Axis, values: fn(&Measured) -> [f64; 2]| {
        let curve = |(which, name): (usize, &str)| {
            Curve::new(name, rows.iter().map(|row| (row.ranks as f64, values(row)[which])))
        };
        against_ranks(title, scale, [(0, "measured"), (1, "predicted")].map(curve))
    };
    let crowded = rows.iter().find(|row| row.shares_cores);
    Page {
        title: "Scaling".into(),
        notices: Vec::from_iter(
            crowded.map(|row| format!("From {} on, ranks shared cores.", row.ranks)),
        ),
        figures: vec![
            both("Time", Axis::logarithmic("time (s)"), |row| [row.seconds, row.predicted_seconds]),
            both("Efficiency", Axis::linear("efficiency (%)"), |row| {
                [row.efficiency, row.predicted_efficiency].map(|share| 100.0 * share)
            }),
            both("Memory", Axis::linear("memory of a rank (MB)"), |row| {
                [row.memory_bytes, row.predicted_memory_bytes].map(|bytes| 1e-6 * bytes as f64)
            }),
        ],
        ..Page::default()
    }
}
