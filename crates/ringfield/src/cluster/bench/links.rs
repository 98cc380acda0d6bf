//! The messages between two ranks.

use std::mem::take;
use std::time::{Duration, Instant};

use ringfield_comm::{Comm, Request};

use super::timing::seconds;
use crate::cluster::LinkSpeed;
use crate::post;

const BUDGET: f64 = 0.15;
const SHORT: usize = 1 << 12;
const LONGEST: usize = 1 << 22;
/// A message that takes this long is long enough to tell the bandwidth.
const LONG_SECONDS: f64 = 0.02;
/// How often a rank that works looks at its messages. The ring looks 256 times a step on two ranks.
const LOOKS: u32 = 32;

/// Measures between rank 0 and `peer`. Collective.
pub(super) fn measure(world: &Comm, peer: usize) -> LinkSpeed {
    let own = post::only_on(world, [0, peer].contains(&world.rank()), measure_pair);
    let [latency_seconds, bytes_per_second, overhead_seconds, overlap] =
        world.broadcast_value(own.unwrap_or_default(), 0);
    LinkSpeed { latency_seconds, bytes_per_second, overhead_seconds, overlap }
}

fn measure_pair(pair: &Comm) -> [f64; 4] {
    let (other, mut ball) = (1 - pair.rank(), [0_u64]);
    let latency = 0.5
        * seconds(pair, BUDGET, || {
            for sender in [0, 1] {
                if sender == other {
                    pair.receive(&mut ball, other, 0)
                } else {
                    pair.send(&ball, other, 0)
                }
            }
        });
    let short = exchange(pair, SHORT, 0.0);
    let (mut bytes, mut long) = (SHORT, short);
    while bytes == SHORT || bytes < LONGEST && long < LONG_SECONDS {
        bytes *= 4;
        long = exchange(pair, bytes, 0.0);
    }
    let bandwidth = bytes as f64 / (long - latency).max(0.5 * long);
    let overhead = short - latency - SHORT as f64 / bandwidth;
    // Twice as much work as message, so all of the message could hide.
    let exposed = exchange(pair, bytes, 2.0 * long) - 2.0 * long;
    [latency, bandwidth, overhead.max(0.0), (1.0 - exposed / long).clamp(0.0, 1.0)]
}

/// The seconds to swap fresh `bytes` as a solver does, with `work` seconds of arithmetic meanwhile.
fn exchange(pair: &Comm, bytes: usize, work: f64) -> f64 {
    let (pair, other) = (pair.eager(), 1 - pair.rank());
    let mut buffers = [vec![1_u8; bytes], vec![1_u8; bytes]];
    let spell = Duration::from_secs_f64(work) / LOOKS;
    seconds(&pair, BUDGET, || {
        let [outgoing, incoming] = take(&mut buffers);
        let mut requests =
            [pair.start_receive(incoming, other, 0), pair.start_send(outgoing, other, 0)];
        for _ in 0..if work > 0.0 { LOOKS } else { 0 } {
            let start = Instant::now();
            while start.elapsed() < spell {}
            for request in &mut requests {
                request.test();
            }
        }
        // What has just arrived leaves next, so no cache has it from the time before.
        buffers = requests.map(Request::wait);
    })
}
