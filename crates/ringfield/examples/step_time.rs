//! Times leapfrog steps of a Plummer sphere through the Rust library, alone or under `mpirun`.
//!
//!     cargo run --release --example step_time -- BODIES STEPS THREADS

use std::error::Error;
use std::time::Instant;

use ringfield::Machine;
use ringfield::comm::Session;
use ringfield::nbody::gravity::{self, Settings, Want};
use ringfield::nbody::integrators::{Integrator, Method};
use ringfield::nbody::models;

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = std::env::args().skip(1).map(|argument| argument.parse());
    let [bodies, steps, threads] = numbers.collect::<Result<Vec<usize>, _>>()?[..] else {
        return Err("give the numbers of bodies, steps and threads".into());
    };
    let session = Session::start()?;
    session.abort_on_panic();
    let machine = Machine::new(&session, Some(threads))?;

    let settings = Settings { softening: 0.01, simd: machine.simd, ..Settings::default() };
    let cluster = models::plummer(&machine.world, settings.layout(), bodies, 1)?;
    let gravity = gravity::solver(&cluster, &machine.team, settings)?;
    let mut integrator = Integrator::new(cluster, gravity, Method::Leapfrog, 1e-3)?;

    let start = Instant::now();
    machine.team.enter(|| integrator.advance(steps as u64, Want::Acceleration))?;
    if machine.world.is_root() {
        println!("{:e} seconds a step", start.elapsed().as_secs_f64() / steps as f64);
    }
    Ok(())
}
