//! Starting this same command again on several ranks.

use std::env;
use std::process::{Command, Stdio};

use ringfield::comm::{Error, Result};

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
fn launcher(ranks: usize) -> Result<Command> {
    let words = env::var(OVERRIDE).unwrap_or_default();
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("mpirun"));
    let program = env::current_exe()
        .map_err(|cause| Error::failure(format!("cannot find this program: {cause}")))?;
    command.args(words).arg("-n").arg(ranks.to_string()).arg(program);
    command.envs(SETTINGS.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
    command.env(RELAUNCHED, "1").stdin(Stdio::null());
    Ok(command)
}

/// Whether the launcher can start ranks here. If not, the error says why.
pub fn try_launcher() -> Result<()> {
    let mut command = launcher(1)?;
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

/// Runs this command on `ranks`, and exits with their status.
pub fn relaunch(ranks: usize) -> Result<String> {
    let status = launcher(ranks)?.args(env::args_os().skip(1)).status();
    let status =
        status.map_err(|cause| Error::failure(format!("cannot start {ranks} ranks: {cause}")))?;
    std::process::exit(status.code().unwrap_or(1))
}
