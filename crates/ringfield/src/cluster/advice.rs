//! What is wrong with a job's set-up, in plain words.

use std::collections::{BTreeMap, BTreeSet};

use super::{HostPair, RankReport};
use crate::quantities::{counted, in_seconds};

/// A pair of hosts that is this much slower than the median pair is pointed out.
const SLOW: f64 = 4.0;
/// The most hosts that one piece of advice names.
const NAMED: usize = 4;

pub(super) fn advise(ranks: &[RankReport], pairs: &[HostPair]) -> Vec<String> {
    let mut hosts = BTreeMap::<usize, Vec<&RankReport>>::new();
    ranks.iter().for_each(|rank| hosts.entry(rank.host_leader).or_default().push(rank));
    // Hosts that have the same fault share one sentence.
    let mut faults = BTreeMap::<String, Vec<&str>>::new();
    for host in hosts.values() {
        core_faults(host).for_each(|fault| faults.entry(fault).or_default().push(&host[0].host));
    }
    let mut advice: Vec<_> =
        faults.iter().map(|(fault, hosts)| format!("On {}, {fault}", listed(hosts))).collect();

    if let Some(kernels) = differing(ranks, |rank| rank.kernel.clone()) {
        advice.push(format!(
            "The kernels are mixed: {kernels}. All ranks use the narrowest. Ask for hosts of one \
             kind, and set RINGFIELD_SIMD alike on all"
        ));
    } else if let Some(held) = ranks.iter().find(|rank| rank.kernel != rank.widest_kernel) {
        advice.push(format!(
            "RINGFIELD_SIMD holds the kernel to {}, but {} has {}. Unset it for speed",
            held.kernel, held.host, held.widest_kernel
        ));
    }
    if let Some(threads) = differing(ranks, |rank| counted(rank.threads, "thread")) {
        advice.push(format!(
            "The ranks are unequal: {threads}. They get equal work, so all wait for the weakest. \
             Give each rank as many cores"
        ));
    }
    if let Some(software) = differing(ranks, |rank| rank.software.clone()) {
        advice.push(format!("The software is mixed: {software}. Load the same modules everywhere"));
    }
    advice.extend(network_faults(ranks, pairs));
    advice
}

fn core_faults(host: &[&RankReport]) -> impl Iterator<Item = String> {
    let all = |of: fn(&RankReport) -> &Vec<usize>| {
        host.iter().flat_map(|rank| of(rank)).collect::<BTreeSet<_>>().len()
    };
    let (cores, allowed) = (all(|rank| &rank.host_cores), all(|rank| &rank.cores));
    let physical = all(|rank| &rank.physical_cores);
    let threads: usize = host.iter().map(|rank| rank.threads).sum();
    let sharing = host.iter().filter(|rank| rank.share < 1.0).count();
    let is_crowded = host.iter().any(|rank| rank.threads as f64 > rank.share.max(1.0));
    let busy = threads.min(allowed);
    let has_quota = host.iter().map(|rank| rank.share).sum::<f64>() < allowed as f64 - 0.5;
    let faults = [
        (sharing > 0).then(|| {
            let remedy = match host.len() > cores {
                true => format!("There are only {}: start fewer ranks", counted(cores, "core")),
                false => "Bind each to its own: --bind-to core".into(),
            };
            format!("{sharing} ranks share cores, so each waits for its turn. {remedy}")
        }),
        is_crowded.then(|| {
            "a rank has more threads than cores. Lower --threads, or give each rank more cores \
             (Open MPI: --map-by slot:pe=N; MPICH: -bind-to core:N; Slurm: --cpus-per-task)"
                .into()
        }),
        (busy < cores && !has_quota && physical == allowed).then(|| {
            let remedy = match busy < allowed {
                true => "Start more ranks, or raise --threads",
                false => "Start more ranks, or bind each to more cores (Open MPI: --map-by slot:pe=N; MPICH: -bind-to core:N)",
            };
            let verb = if cores - busy == 1 { "is" } else { "are" };
            format!("{} of {cores} cores {verb} idle. {remedy}", cores - busy)
        }),
        (sharing == 0 && host.len() > physical).then(|| {
            format!(
                "{} ranks run on {}, and hardware threads share a core's vector unit. Start one \
                 rank for each core",
                host.len(),
                counted(physical, "physical core")
            )
        }),
    ];
    faults.into_iter().flatten()
}

/// Which hosts have which value, if the ranks do not all have the same.
fn differing(ranks: &[RankReport], value: impl Fn(&RankReport) -> String) -> Option<String> {
    let mut hosts = BTreeMap::<String, BTreeSet<&str>>::new();
    for rank in ranks {
        hosts.entry(value(rank)).or_default().insert(&rank.host);
    }
    let parts = hosts
        .into_iter()
        .map(|(value, hosts)| format!("{value} on {}", listed(&Vec::from_iter(hosts))));
    Some(parts.collect::<Vec<_>>()).filter(|parts| parts.len() > 1).map(|parts| parts.join("; "))
}

fn network_faults(ranks: &[RankReport], pairs: &[HostPair]) -> impl Iterator<Item = String> {
    let mut latencies: Vec<f64> = pairs.iter().filter_map(|pair| pair.latency_seconds).collect();
    latencies.sort_by(f64::total_cmp);
    let median = latencies.get(latencies.len() / 2).copied().unwrap_or(0.0);
    let those = |is: &dyn Fn(Option<f64>) -> bool| {
        let name = |pair: &HostPair| pair.ranks.map(|rank| ranks[rank].host.as_str()).join(" and ");
        let names: Vec<_> =
            pairs.iter().filter(|pair| is(pair.latency_seconds)).map(name).collect();
        (!names.is_empty()).then(|| listed(&names))
    };
    let faults = [
        those(&|latency| latency.is_none()).map(|pairs| {
            format!("No message got through between {pairs}. Check the firewall, and the interface that MPI uses")
        }),
        those(&|latency| latency > Some(SLOW * median)).map(|pairs| {
            format!(
                "Messages between {pairs} take over {SLOW} times the usual {}. Check the link, and \
                 whether those hosts are busy",
                in_seconds(median)
            )
        }),
    ];
    faults.into_iter().flatten()
}

fn listed(names: &[impl AsRef<str>]) -> String {
    let first: Vec<_> = names.iter().take(NAMED).map(AsRef::as_ref).collect();
    match names.len().saturating_sub(NAMED) {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hosts of four cores, with a rank bound to each.
    fn sound(hosts: usize) -> Vec<RankReport> {
        let report = |rank: usize| RankReport {
            rank,
            host: format!("node{}", rank / 4),
            host_leader: rank / 4 * 4,
            cores: vec![rank % 4],
            host_cores: (0..4).collect(),
            physical_cores: vec![rank % 4],
            share: 1.0,
            threads: 1,
            widest_kernel: "avx512".into(),
            kernel: "avx512".into(),
            software: "one".into(),
        };
        (0..4 * hosts).map(report).collect()
    }

    fn expect(change: impl Fn(&mut Vec<RankReport>), starts: &[&str]) {
        let mut ranks = sound(6);
        change(&mut ranks);
        let advice = advise(&ranks, &[]);
        assert_eq!(advice.len(), starts.len(), "{advice:?}");
        assert!(
            advice.iter().zip(starts).all(|(text, start)| text.starts_with(start)),
            "{advice:?}"
        );
    }

    #[test]
    fn each_fault_gets_its_own_advice() {
        expect(|_| {}, &[]);
        expect(|ranks| ranks.truncate(22), &["On node5, 2 of 4 cores are idle"]);
        expect(
            |ranks| ranks.iter_mut().for_each(|rank| rank.threads = 2),
            &["On node0, node1, node2, node3 and 2 more, a rank has more threads"],
        );
        expect(
            |ranks| {
                (ranks[1].cores, ranks[1].physical_cores, ranks[0].share, ranks[1].share) =
                    (vec![0], vec![0], 0.5, 0.5)
            },
            &["On node0, 1 of 4 cores is idle", "On node0, 2 ranks share cores"],
        );
        expect(|ranks| ranks[1].physical_cores = vec![0], &["On node0, 4 ranks run on 3 physical"]);
        expect(|ranks| ranks[5].kernel = "avx2".into(), &["The kernels are mixed: avx2 on node1;"]);
        expect(|ranks| ranks[5].software = "other".into(), &["The software is mixed"]);
    }

    #[test]
    fn silent_and_slow_pairs_are_named() {
        let links =
            [([0, 4], None), ([0, 8], Some(1e-6)), ([0, 12], Some(1e-6)), ([4, 8], Some(1e-4))];
        let pairs = links.map(|(ranks, latency_seconds)| HostPair { ranks, latency_seconds });
        let advice = advise(&sound(4), &pairs);
        assert!(advice[0].starts_with("No message got through between node0 and node1."));
        assert!(advice[1].starts_with("Messages between node1 and node2 take over 4 times"));
    }
}
