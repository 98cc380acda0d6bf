//! The command line: it parses arguments, calls the library, and prints on rank 0.

mod arguments;
mod cluster;
mod em;
mod nbody;
mod nbody_options;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use ringfield::comm::{ErrorKind, Session};

use self::arguments::{Arguments, Command};
use self::terminal::{print_error, print_result};

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
/// `EX_TEMPFAIL`, by which a program asks to be run again.
const STOPPED: u8 = 75;

pub fn main() -> ExitCode {
    // MPI starts first, so that a mistake in the arguments is printed once too.
    let session = match Session::start() {
        Ok(session) => session,
        Err(error) => {
            error.report_once(print_error);
            return BAD_INPUT.into();
        }
    };
    session.abort_on_panic();
    let speaks = session.world().is_root();
    let Arguments { common, command } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => {
            if speaks {
                let _ = error.print();
            }
            return if error.use_stderr() { BAD_INPUT.into() } else { ExitCode::SUCCESS };
        }
    };
    let outcome = match command {
        Command::Nbody(command) => nbody::execute(&session, common.into(), command),
        Command::Em(command) => em::execute(&session, common, command),
        Command::Cluster(command) => cluster::execute(&session, common, command),
    };
    if speaks {
        match &outcome {
            Ok(result) => print_result(result),
            Err(stop) if stop.kind() == ErrorKind::Stopped => print_result(&stop.to_string()),
            Err(error) => print_error(error),
        }
    }
    // A launcher kills the job when the first rank exits with an error, which must not be too soon.
    session.world().barrier();
    match outcome.map_err(|error| error.kind()) {
        Ok(_) => ExitCode::SUCCESS,
        Err(ErrorKind::Input) => BAD_INPUT.into(),
        Err(ErrorKind::Failure) => FAILED.into(),
        Err(ErrorKind::Stopped) => STOPPED.into(),
    }
}
