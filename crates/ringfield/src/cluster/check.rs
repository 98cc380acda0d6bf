//! Where each rank runs, and whether each host reaches each other one.

use std::time::{Duration, Instant};

use ringfield_comm::{Comm, Session, Tag};
use ringfield_compute::{Simd, process};
use serde::{Deserialize, Serialize};

use super::advice::advise;
use crate::{Machine, post};

const TAG: Tag = 1;
const ROUND_TRIPS: usize = 10;
/// Long enough for a first connection on a busy network.
const PATIENCE: Duration = Duration::from_secs(10);

/// A job's set-up. Only rank 0 has the lists.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The MPI library, if one is loaded.
    pub mpi_library: Option<String>,
    /// The kind of launcher, if there is one.
    pub launcher: Option<&'static str>,
    /// The kernel that all ranks use.
    pub kernel: String,
    /// Each rank, in order.
    pub ranks: Vec<RankReport>,
    /// Each pair of hosts.
    pub host_pairs: Vec<HostPair>,
    /// What is wrong, and what to do about it.
    pub advice: Vec<String>,
}

/// One rank's surroundings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankReport {
    /// Its number.
    pub rank: usize,
    /// Its host's name.
    pub host: String,
    /// The lowest rank on its host. Unlike the name, it tells any two hosts apart.
    pub host_leader: usize,
    /// The cores that it may run on.
    pub cores: Vec<usize>,
    /// The cores that the job could have on its host, were it not bound.
    pub host_cores: Vec<usize>,
    /// For each of its `cores`, the lowest hardware thread of the same physical core.
    pub physical_cores: Vec<usize>,
    /// Its share of those cores, within any quota of its container.
    pub share: f64,
    /// The threads that it runs.
    pub threads: usize,
    /// Its processor's widest kernel.
    pub widest_kernel: String,
    /// The kernel that it would use alone, which `RINGFIELD_SIMD` may narrow.
    pub kernel: String,
    /// Ringfield's version and the MPI library.
    pub software: String,
}

/// A message between two hosts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostPair {
    /// The lowest rank of each.
    pub ranks: [usize; 2],
    /// Half of the quickest round trip, or `None` if no answer came, or a wrong one.
    pub latency_seconds: Option<f64>,
}

impl RankReport {
    /// Whether it may use only some of its host's cores.
    pub fn is_bound(&self) -> bool {
        self.cores.len() < self.host_cores.len()
    }
}

/// Looks at the job that `machine` was made from. Collective.
pub fn check(session: &Session, machine: &Machine) -> Check {
    let (world, cores) = (&machine.world, process::allowed_cores());
    let leaders = world.node_leaders();
    let own = RankReport {
        rank: world.rank(),
        host: process::host_name(),
        host_leader: leaders[world.rank()],
        physical_cores: cores.iter().map(|&core| process::physical_core(core)).collect(),
        cores,
        host_cores: process::unbound_cores(),
        share: machine.share,
        threads: machine.team.threads(),
        widest_kernel: Simd::widest().to_string(),
        kernel: machine.own_simd.to_string(),
        software: format!(
            "Ringfield {} with {}",
            env!("CARGO_PKG_VERSION"),
            session.library().unwrap_or("no MPI")
        ),
    };
    let leaders: Vec<_> = (0..world.size()).filter(|&rank| leaders[rank] == rank).collect();
    let reports = post::gather(world, (own, greet_other_hosts(world, &leaders)));
    let (ranks, pairs): (Vec<_>, Vec<_>) = reports.into_iter().unzip();
    let mut host_pairs = pairs.concat();
    host_pairs.sort_by_key(|pair| pair.ranks);
    Check {
        mpi_library: machine.library.clone(),
        launcher: session.launcher(),
        kernel: machine.simd.to_string(),
        advice: advise(&ranks, &host_pairs),
        ranks,
        host_pairs,
    }
}

/// In round r, hosts i and j meet if i + j = r modulo their number. Gives the pairs in which this
/// rank is the lower.
fn greet_other_hosts(world: &Comm, leaders: &[usize]) -> Vec<HostPair> {
    let (rank, hosts) = (world.rank(), leaders.len());
    let Ok(own) = leaders.binary_search(&rank) else { return Vec::new() };
    let peers = (0..hosts).map(|round| leaders[(round + hosts - own) % hosts]);
    let greet = |peer| HostPair { ranks: [rank, peer], latency_seconds: latency(world, peer) };
    let mut pairs: Vec<_> = peers.filter(|&peer| peer != rank).map(greet).collect();
    pairs.retain(|pair| pair.ranks[1] > rank);
    pairs
}

fn latency(world: &Comm, peer: usize) -> Option<f64> {
    let mut least = f64::INFINITY;
    for trip in 0..ROUND_TRIPS {
        let (start, greeting) = (Instant::now(), |from: usize| vec![from * ROUND_TRIPS + trip]);
        let mut answer = world.start_receive(vec![0_usize], peer, TAG);
        let say = || world.start_send(greeting(world.rank()), peer, TAG);
        let first_word = (world.rank() < peer).then(say);
        while !answer.test() {
            if start.elapsed() > PATIENCE {
                // Dropping them would wait for ever.
                std::mem::forget((answer, first_word));
                return None;
            }
            std::thread::yield_now();
        }
        first_word.unwrap_or_else(say).wait();
        let seconds = if answer.wait() == greeting(peer) {
            start.elapsed().as_secs_f64()
        } else {
            return None;
        };
        least = least.min(0.5 * seconds);
    }
    Some(least)
}

#[test]
fn each_pair_of_hosts_is_tried_once() {
    for leaders in [&[0][..], &[0, 3], &[0, 1, 4], &[0, 1, 2, 3, 4, 5]] {
        let pairs =
            ringfield_comm::in_process(6, |world| greet_other_hosts(world, leaders)).concat();
        assert!(pairs.iter().all(|pair| pair.latency_seconds.is_some()));
        let tried: std::collections::HashSet<_> = pairs.iter().map(|pair| pair.ranks).collect();
        assert_eq!([pairs.len(), tried.len()], [leaders.len() * (leaders.len() - 1) / 2; 2]);
    }
}
