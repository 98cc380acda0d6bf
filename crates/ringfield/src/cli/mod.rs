//! The command line: it parses arguments, calls the library, and prints on rank 0.

mod arguments;
mod cluster;
mod em;
mod names;
mod nbody;
mod nbody_options;
mod signals;
mod terminal;
mod tools;

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Parser;
use ringfield_comm::{Error, ErrorKind, Result, Session};

use self::arguments::{Arguments, Command};
pub use self::terminal::Terminal;
use self::terminal::{print_error, print_result};

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
/// `EX_TEMPFAIL`, by which a program asks to be run again.
const STOPPED: u8 = 75;

/// A command to carry out.
#[derive(Default)]
pub struct Invocation {
    /// The words that start this program, for a command that starts ranks of its own.
    pub program: Vec<OsString>,
    /// The words after them.
    pub arguments: Vec<OsString>,
    /// Setting it stops the runs of `cluster scale`.
    pub is_asked_to_stop: Arc<AtomicBool>,
}

impl Invocation {
    fn parse(&self) -> Result<Arguments, clap::Error> {
        Arguments::try_parse_from([&"ringfield".into()].into_iter().chain(&self.arguments))
    }

    fn carry_out(
        &self,
        session: &Session,
        Arguments { common, command }: Arguments,
    ) -> Result<String> {
        match command {
            Command::Nbody(command) => nbody::execute(session, common.into(), command),
            Command::Em(command) => em::execute(session, common, command),
            Command::Cluster(command) => cluster::execute(session, self, common, *command),
            Command::Tool(tool) => {
                Ok(session.world().on_root(|| tool.execute())?.unwrap_or_default())
            }
        }
    }

    /// Carries it out within a job, and gives rank 0 what it would print as its result. Collective.
    pub fn execute(&self, session: &Session) -> Result<String> {
        let arguments = self.parse().map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default();
            Error::input(cause.trim_start_matches("error: "))
        })?;
        self.carry_out(session, arguments)
    }

    /// Is the whole program, and gives its exit status.
    pub fn main(&self) -> u8 {
        // MPI starts first, so that a mistake in the arguments is printed once too.
        let session = match Session::start() {
            Ok(session) => session,
            Err(error) => {
                error.report_once(print_error);
                return BAD_INPUT;
            }
        };
        session.abort_on_panic();
        let speaks = session.world().is_root();
        let outcome = match self.parse() {
            Ok(arguments) => self.carry_out(&session, arguments),
            Err(error) => {
                if speaks {
                    let _ = error.print();
                }
                return if error.use_stderr() { BAD_INPUT } else { 0 };
            }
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
            Ok(_) => 0,
            Err(ErrorKind::Input) => BAD_INPUT,
            Err(ErrorKind::Failure) => FAILED,
            Err(ErrorKind::Stopped) => STOPPED,
        }
    }
}
