//! Evolves a file of bodies in N-body units by adaptive steps, and prints the seconds that it took.
//!
//!     cargo run --release --example evolve_time -- INPUT UNTIL

use std::error::Error;

use ringfield::comm::Session;
use ringfield::nbody::{self, Case};
use ringfield::{Machine, Silent, formats};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, until] = &arguments[..] else { return Err("give an input and a time".into()) };
    let session = Session::start()?;
    session.abort_on_panic();

    let case = Case { until: Some(until.parse()?), ..Case::default() };
    let system = formats::read(session.world(), input.as_ref(), case.layout())?.system;
    let run = nbody::evolve(&Machine::new(&session, Some(1))?, &case, system, &mut Silent)?;
    if session.world().is_root() {
        println!("{}", run.summary.usage.seconds.total);
    }
    Ok(())
}
