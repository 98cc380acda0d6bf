//! Reads a file of bodies, writes it again, and prints the seconds that each took.
//!
//!     cargo run --release --example file_time -- INPUT OUTPUT

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use ringfield::comm::Session;
use ringfield::formats::{self, Format};
use ringfield::nbody::Case;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output] = &paths[..] else { return Err("give an input and an output".into()) };
    let session = Session::start()?;
    session.abort_on_panic();

    let start = Instant::now();
    let input = formats::read(session.world(), input, Case::default().layout())?;
    let reading = start.elapsed();
    formats::write_bodies(&input.system, input.metadata, output, Format::of(output, None)?)?;
    if session.world().is_root() {
        println!("{} {}", reading.as_secs_f64(), (start.elapsed() - reading).as_secs_f64());
    }
    Ok(())
}
