//! The text of `cluster trace`.

use crate::cluster::{Algorithm, Phase, Trace, trace_ring_pass, trace_schedule};
use crate::nbody::gravity::Stage;
use crate::quantities::{counted, in_bytes, in_seconds};
use ringfield_comm::{Cost, Error, Link, Result};

use super::options::TraceOptions;
use super::table::table;

pub fn trace(options: &TraceOptions) -> Result<String> {
    let &TraceOptions { ranks, algorithm, bodies, bytes, root, segments, latency, bandwidth } =
        options;
    match (algorithm, bodies, bytes) {
        (Algorithm::RingPass, _, None) => {
            let bodies = bodies.unwrap_or(ranks.saturating_mul(2));
            Ok(ring_pass(&trace_ring_pass(ranks, bodies)?, bodies))
        }
        (Algorithm::RingPass, _, Some(_)) => {
            Err(Error::input("the ring pass takes --bodies, not --bytes"))
        }
        // A collective of bodies moves one number for each.
        _ => {
            let bytes =
                bytes.unwrap_or(bodies.unwrap_or(ranks.saturating_mul(1000)).saturating_mul(8));
            let link = Link { latency, bandwidth };
            let traces = trace_schedule(algorithm, ranks, bytes, root, segments)?;
            let mut parts = vec![format!(
                "m = {bytes} bytes on p = {}, with L = {} and B = {}/s",
                counted(ranks, "rank"),
                in_seconds(latency),
                in_bytes(bandwidth)
            )];
            parts.extend(traces.iter().map(|trace| collective(trace, link)));
            Ok(parts.join("\n\n"))
        }
    }
}

fn joined(items: impl IntoIterator<Item = impl ToString>, between: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(between)
}

fn ring_pass(ranks: &[Vec<Phase>], bodies: usize) -> String {
    let force = |on: usize, from: usize| {
        if bodies > 10 { format!("f({on},{from})") } else { format!("f{on}{from}") }
    };
    // A visitor's sum is given the opposite of a force that the home body has just been given.
    let sums = |sums: &[(usize, Vec<usize>)], is_home: bool| {
        let sum = |(body, sources): &(usize, Vec<usize>)| match is_home {
            _ if sources.is_empty() => "0".into(),
            true => joined(sources.iter().map(|&source| force(*body, source)), "+"),
            false => joined(sources.iter().map(|&source| format!("−{}", force(source, *body))), ""),
        };
        [joined(sums.iter().map(|(body, _)| body), ", "), joined(sums.iter().map(sum), ", ")]
    };
    let rows = (0..ranks[0].len()).flat_map(|number| {
        ranks.iter().enumerate().map(move |(rank, phases)| {
            let Phase { stage, home, visiting } = &phases[number];
            let after = match stage {
                _ if rank > 0 => String::new(),
                Stage::Pairs if number == 0 => "own pairs".into(),
                Stage::Pairs => "visitors' pairs".into(),
                Stage::Pass => format!("pass {}", number / 2 + 1),
            };
            let ([own, home], [visitors, visiting]) = (sums(home, true), sums(visiting, false));
            [after, rank.to_string(), own, home, visitors, visiting]
        })
    });
    format!(
        "The ring pass on {}, with N = {bodies}. {} is the force on body i from body j.\n\
         Each pass sends the visitors and their sums from rank q + 1 to rank q.\n\n{}\n\n\
         The visitors are now home, and a body's force is its two sums together.",
        counted(ranks.len(), "rank"),
        if bodies > 10 { "f(i,j)" } else { "fij" },
        table(["after", "rank", "bodies", "home sums", "visitors", "visiting sums"], rows)
    )
}

fn collective(trace: &Trace, link: Link) -> String {
    let priced = |cost: Cost| {
        let latencies =
            if cost.latencies == 1.0 { "L".into() } else { format!("{} L", cost.latencies) };
        format!("{latencies} + {:.0}/B = {}", cost.bytes, in_seconds(cost.seconds(link)))
    };
    let rows = trace.rounds.iter().zip(1..).flat_map(|(round, step)| {
        round.messages.iter().enumerate().map(move |(row, message)| {
            let [step, cost] =
                if row == 0 { [format!("{step}"), priced(round.cost)] } else { Default::default() };
            [
                step,
                format!("{} → {}", message.from, message.to),
                message.chunk.to_string(),
                message.bytes.to_string(),
                if message.is_combined { "adds" } else { "copies" }.into(),
                joined(&message.holds, "+"),
                cost,
            ]
        })
    });
    let header =
        ["step", "ranks", "chunk", "bytes", "receiver", "and holds data of", "cost of the step"];
    format!(
        "{}\n\n{}\n\n{}: {}\nthe formula, {}: {}",
        trace.name,
        table(header, rows),
        counted(trace.rounds.len(), "step"),
        priced(trace.rounds.iter().map(|round| round.cost).sum()),
        trace.formula,
        priced(trace.cost)
    )
}
