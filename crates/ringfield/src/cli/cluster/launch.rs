//! Starting this same command again on several ranks.

use std::env;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};

use ringfield_comm::{Error, Result};

use crate::cli::terminal::print_line;
use crate::cli::{BAD_INPUT, Invocation};

const OVERRIDE: &str = "RINGFIELD_MPIRUN";
/// Set for the ranks that are started here, which must never start more.
const RELAUNCHED: &str = "RINGFIELD_RELAUNCHED";
/// Open MPI 4 and 5 otherwise refuse more ranks than cores, and follow an error with a notice of their own.
const SETTINGS: [(&str, &str); 3] = [
    ("OMPI_MCA_orte_execute_quiet", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
];

pub fn is_relaunched() -> bool {
    env::var_os(RELAUNCHED).is_some()
}

/// The launcher's command for `ranks` of this program, to which arguments can be added.
fn launcher(invocation: &Invocation, ranks: usize) -> Command {
    let words = env::var(OVERRIDE).unwrap_or_default();
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("mpirun"));
    command.args(words).arg("-n").arg(ranks.to_string()).args(&invocation.program);
    command.envs(SETTINGS.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
    command.env(RELAUNCHED, "1").stdin(Stdio::null());
    command
}

/// Whether the launcher can start ranks here. If not, the error says why.
pub fn try_launcher(invocation: &Invocation) -> Result<()> {
    let mut command = launcher(invocation, 1);
    let cause = match command.arg("--version").output() {
        _ if is_relaunched() => "its ranks did not join one job".into(),
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => {
            let text = String::from_utf8_lossy(&output.stderr);
            text.lines()
                .find(|line| line.contains(char::is_alphabetic))
                .unwrap_or("it failed")
                .trim_end_matches('.')
                .into()
        }
        Err(cause) => cause.to_string(),
    };
    Err(Error::input(format!(
        "cannot start ranks with `{}`: {cause}. Start this command under your launcher, or name it in {OVERRIDE}",
        command.get_program().display()
    )))
}

/// Runs this command on `ranks`, and gives their result or their error. All else that they say is
/// printed as it comes.
pub fn relaunch(invocation: &Invocation, ranks: usize) -> Result<String> {
    let run = || -> io::Result<_> {
        let result = tempfile::NamedTempFile::new()?;
        let mut command = launcher(invocation, ranks);
        let mut child = command
            .args(&invocation.arguments)
            .stdout(result.reopen()?)
            .stderr(Stdio::piped())
            .spawn()?;
        let mut error = None;
        for line in child
            .stderr
            .take()
            .into_iter()
            .flat_map(|pipe| BufReader::new(pipe).lines().map_while(Result::ok))
        {
            match line.strip_prefix("error: ") {
                Some(message) => error = Some(message.to_owned()),
                None => print_line(line),
            }
        }
        Ok((child.wait()?, io::read_to_string(result)?, error))
    };
    let (status, result, error) =
        run().map_err(|cause| Error::failure(format!("cannot start {ranks} ranks: {cause}")))?;
    let message =
        error.unwrap_or_else(|| format!("the launcher ended with {status}. {}", result.trim()));
    match status.code() {
        Some(0) => Ok(result.trim_end().into()),
        Some(code) if code == i32::from(BAD_INPUT) => Err(Error::input(message)),
        _ => Err(Error::failure(message)),
    }
}
