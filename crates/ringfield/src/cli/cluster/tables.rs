//! The text of `cluster check`, `bench`, `predict` and `scale`.

use crate::cluster::{
    Bench, Check, Kernels, LinkSpeed, MAX_RANKS, Measured, Prediction, WORTHWHILE_EFFICIENCY,
};
use crate::quantities::{counted, in_bytes, in_seconds};

use super::table::table;

/// With more pairs of hosts than this, only the slowest are listed.
const LISTED_PAIRS: usize = 28;

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Such as `0-3,8`.
fn in_ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

pub fn check(check: &Check) -> String {
    let Check { mpi_library, launcher, kernel, ranks, host_pairs, advice } = check;
    let hosts = ranks.iter().filter(|rank| rank.rank == rank.host_leader).count();
    let mut parts = vec![format!(
        "MPI library  {}\nlauncher     {}\njob          {} on {}, {kernel} kernel",
        mpi_library.as_deref().unwrap_or("none loaded"),
        launcher.unwrap_or(
            "none. Start this command as you would your job: mpirun -n 8 ringfield cluster check"
        ),
        counted(ranks.len(), "rank"),
        counted(hosts, "host"),
    )];
    let rows = ranks.iter().map(|rank| {
        let binding = if rank.is_bound() { "bound" } else { "unbound" };
        let cores = format!("{} of {}", in_ranges(&rank.cores), in_ranges(&rank.host_cores));
        [
            rank.rank.to_string(),
            rank.host.clone(),
            cores,
            binding.into(),
            rank.threads.to_string(),
            rank.kernel.clone(),
        ]
    });
    parts.push(table(["rank", "host", "cores", "binding", "threads", "kernel"], rows));

    let mut pairs: Vec<_> = host_pairs.iter().collect();
    if pairs.len() > LISTED_PAIRS {
        let latency = |seconds: Option<f64>| seconds.unwrap_or(f64::INFINITY);
        pairs.sort_by(|a, b| latency(b.latency_seconds).total_cmp(&latency(a.latency_seconds)));
        parts.push(format!("The slowest of {} pairs of hosts:", pairs.len()));
    }
    let rows = pairs.iter().take(LISTED_PAIRS).map(|pair| {
        let [one, other] = pair.ranks.map(|rank| ranks[rank].host.clone());
        [one, other, pair.latency_seconds.map_or("no answer".into(), in_seconds)]
    });
    parts.extend((!pairs.is_empty()).then(|| table(["host", "host", "latency"], rows)));
    parts.push(match advice.is_empty() {
        true => "Nothing is wrong.".into(),
        false => {
            advice.iter().map(|text| format!("advice: {text}.")).collect::<Vec<_>>().join("\n")
        }
    });
    parts.join("\n\n")
}

pub fn bench(Bench { profile, path }: &Bench) -> String {
    let mut parts = vec![format!(
        "{}\n{}, {} on each, {} kernel",
        profile.measured_by,
        counted(profile.hosts, "host"),
        counted(profile.ranks_a_host, "rank"),
        profile.kernel
    )];
    let network = if profile.hosts > 1 { "between hosts" } else { "within a host" };
    let links = [("within a host", profile.within_host), (network, profile.network())];
    let row = |(name, link): (&str, Option<LinkSpeed>)| {
        let link = link?;
        let bandwidth = format!("{}/s", in_bytes(link.bytes_per_second));
        Some([
            name.into(),
            in_seconds(link.latency_seconds),
            bandwidth,
            in_seconds(link.overhead_seconds),
            percent(link.overlap),
        ])
    };
    let collectives = profile.collectives.iter().flat_map(|at| {
        at.our_seconds.iter().map(|(name, &ours)| {
            let [bytes, theirs] = [in_bytes(at.bytes as f64), in_seconds(at.library_seconds)];
            [
                at.name.clone(),
                bytes,
                theirs,
                in_seconds(ours),
                name.clone(),
                format!("{:.2}", ours / at.library_seconds),
            ]
        })
    });
    if profile.network().is_some() {
        parts.push(table(
            ["messages", "latency", "bandwidth", "overhead", "overlap"],
            links.into_iter().filter_map(row),
        ));
        parts.push(table(
            ["collective", "size", "library", "ours", "algorithm", "ours/library"],
            collectives,
        ));
    }
    let together = profile.together.as_ref().map(kernel_speeds).unwrap_or_default();
    let rows = kernel_speeds(&profile.alone).into_iter().map(|(name, alone)| {
        let together = together.iter().find(|(other, _)| *other == name);
        [name, in_seconds(alone), together.map_or("–".into(), |&(_, seconds)| in_seconds(seconds))]
    });
    let ratio = |kernels: Option<&Kernels>| {
        kernels.map_or("–".into(), |kernels| format!("{:.2}", kernels.fast_time_ratio))
    };
    let rows = rows.chain([[
        "fast, against the manual's core".into(),
        ratio(Some(&profile.alone)),
        ratio(profile.together.as_ref()),
    ]]);
    parts.push(table(["kernel", "one rank", "all ranks at once"], rows));
    parts.push(format!("wrote {}", path.display()));
    parts.join("\n\n")
}

fn kernel_speeds(kernels: &Kernels) -> Vec<(String, f64)> {
    let gravity =
        kernels.gravity.iter().map(|(name, speed)| (format!("{name}, a pair"), speed.pair_seconds));
    let maxwell = kernels.maxwell.iter().flat_map(|(name, speeds)| {
        speeds.iter().map(move |speed| {
            (format!("{name}, each of {} unknowns", speed.samples), speed.sample_seconds)
        })
    });
    gravity.chain(maxwell).collect()
}

pub fn prediction(prediction: &Prediction, threads: usize) -> String {
    let Prediction { description, unit, rows, best, caveats } = prediction;
    let time = if rows.iter().any(|row| row.is_estimate) { "time (estimate)" } else { "time" };
    let [messages, bytes] = ["messages", "bytes"].map(|what| format!("{what}/{unit}"));
    let rows = rows.iter().map(|row| {
        [
            row.ranks.to_string(),
            in_seconds(row.seconds),
            percent(row.efficiency),
            percent(row.communication_seconds / row.seconds),
            percent(row.io_seconds / row.seconds),
            in_bytes(row.memory_bytes as f64),
            row.messages_a_step.to_string(),
            row.bytes_a_step.to_string(),
        ]
    });
    let table = table(
        ["ranks", time, "efficiency", "waiting", "files", "memory/rank", &messages, &bytes],
        rows,
    );
    let sentences: Vec<_> = best.map(verdict).into_iter().chain(caveats.clone()).collect();
    let threads = counted(threads, "thread");
    format!(
        "Predicted for {description}, {threads} a rank\n\n{table}\n\n{}.",
        sentences.join(".\n")
    )
}

fn verdict(best: [(usize, f64); 2]) -> String {
    let [worthwhile, fastest] = best
        .map(|(ranks, seconds)| format!("{} ({})", counted(ranks, "rank"), in_seconds(seconds)));
    let least = percent(WORTHWHILE_EFFICIENCY);
    match best[0].0 {
        MAX_RANKS => format!(
            "More ranks pay all the way to {worthwhile}: the efficiency stays above {least}"
        ),
        _ if best[0] == best[1] => {
            format!("More ranks stop paying past {worthwhile}, which is the fastest")
        }
        _ => format!(
            "More ranks stop paying past {worthwhile}, where the efficiency falls below {least}. The fastest is {fastest}"
        ),
    }
}

pub fn scaling(rows: &[Measured]) -> String {
    let header = [
        "ranks",
        "time",
        "predicted",
        "speed-up",
        "efficiency",
        "predicted",
        "memory/rank",
        "predicted",
        "",
    ];
    let row = |row: &Measured| {
        [
            row.ranks.to_string(),
            in_seconds(row.seconds),
            in_seconds(row.predicted_seconds),
            format!("{:.2}", row.speed_up),
            percent(row.efficiency),
            percent(row.predicted_efficiency),
            in_bytes(row.memory_bytes as f64),
            in_bytes(row.predicted_memory_bytes as f64),
            if row.shares_cores { "ranks shared cores" } else { "" }.into(),
        ]
    };
    table(header, rows.iter().map(row))
}
