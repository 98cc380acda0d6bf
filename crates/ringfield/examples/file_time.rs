//! Reads a file of bodies, writes it again, and prints the seconds that each took and the peak
//! memory. An output that ends in `.bin` is written as a checkpoint.
//!
//!     cargo run --release --example file_time -- INPUT OUTPUT

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use ringfield::comm::Session;
use ringfield::compute::process;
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
    if output.extension().is_some_and(|extension| extension == "bin") {
        let file = formats::checkpoint::write_system(&input.system, &[], &(), output)?;
        file.map_or(Ok(()), |file| file.commit())?;
    } else {
        formats::write_bodies(&input.system, &input.metadata, output, Format::of(output, None)?)?;
    }
    let [reading, writing] = [reading, start.elapsed() - reading].map(|time| time.as_secs_f64());
    if session.world().is_root() {
        println!("{reading} {writing} {}", process::peak_memory().unwrap_or(0));
    }
    Ok(())
}
