//! Prints the least seconds of a ping-pong between ranks 0 and 1, or of an all-reduce of doubles.
//!
//!     mpirun -n 2 timings ping-pong|library|ring threaded|unthreaded BYTES REPEATS

use std::error::Error;
use std::time::Instant;

use ringfield_comm::algorithms::ring_all_reduce;
use ringfield_comm::{Operation, Session};

const BATCHES: usize = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let [kind, threads, bytes, repeats] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give the timing, threaded or unthreaded, the bytes and the repeats".into());
    };
    let (mut data, repeats) = (vec![1.0; bytes.parse::<usize>()? / 8], repeats.parse::<u32>()?);
    let session =
        if threads == "threaded" { Session::start() } else { Session::start_unthreaded() }?;
    session.abort_on_panic();
    let world = session.world();

    let mut least = f64::INFINITY;
    for _ in 0..BATCHES {
        world.barrier();
        let start = Instant::now();
        match (kind.as_str(), world.rank()) {
            ("ping-pong", 0) => (0..repeats).for_each(|_| {
                world.send(&data, 1, 0);
                world.receive(&mut data, 1, 0);
            }),
            ("ping-pong", 1) => (0..repeats).for_each(|_| {
                world.receive(&mut data, 0, 0);
                world.send(&data, 0, 0);
            }),
            ("ping-pong", _) => {}
            ("library", _) => {
                (0..repeats).for_each(|_| world.all_reduce(&mut data, Operation::Sum))
            }
            ("ring", _) => {
                (0..repeats).for_each(|_| ring_all_reduce(world, &mut data, Operation::Sum))
            }
            _ => return Err(format!("there is no timing called {kind}").into()),
        }
        least = least.min(start.elapsed().as_secs_f64() / f64::from(repeats));
    }
    if world.is_root() {
        println!("{least:e}");
    }
    Ok(())
}
