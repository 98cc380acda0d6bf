//! The `ringfield` command.

use std::env;
use std::process::ExitCode;

use ringfield::cli::Invocation;

fn main() -> ExitCode {
    let program = vec![env::current_exe().map_or("ringfield".into(), Into::into)];
    Invocation { program, arguments: env::args_os().skip(1).collect(), ..Invocation::default() }
        .main()
        .into()
}
