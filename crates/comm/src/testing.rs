//! Runs one test on many ranks: in this process, and under each real MPI.

use std::env;
use std::io::ErrorKind;
use std::process::Command;

use crate::{Comm, Session, in_process};

/// Tells the processes that a test launches how many they are.
const LAUNCHED: &str = "RINGFIELD_TEST_RANKS";
const SECONDS_BEFORE_A_HANG_FAILS: &str = "120";
/// Debian's names for the launchers, with the options that let ranks outnumber cores.
const LAUNCHERS: [(&str, &[&str]); 2] =
    [("mpirun.openmpi", &["--oversubscribe", "--allow-run-as-root"]), ("mpirun.mpich", &[])];

/// Runs `body` on worlds of each size in `sizes`: as threads, under Open MPI and under MPICH.
///
/// Call it once, from a `#[test]`: the launchers start that test again. A launcher that is not
/// installed is skipped with a notice, unless `RINGFIELD_REQUIRE_MPI` is set.
pub fn on_every_transport(sizes: &[usize], body: impl Fn(&Comm) + Sync) {
    if let Some(size) = env::var_os(LAUNCHED) {
        let session = Session::start().expect("the rank joins its job");
        session.abort_on_panic();
        assert_eq!(Some(session.world().size().to_string().as_str()), size.to_str());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        session.world().claim_cores(&(0..cores.max(2)).collect::<Vec<_>>());
        return body(session.world());
    }
    for &size in sizes {
        in_process(size, &body);
        LAUNCHERS.iter().for_each(|(launcher, options)| launch(launcher, options, size));
    }
}

fn launch(launcher: &str, options: &[&str], size: usize) {
    let thread = std::thread::current();
    let test = thread.name().expect("the test harness names its threads");
    let outcome = Command::new(launcher)
        .args(options)
        .args(["-n", &size.to_string()])
        .arg(env::current_exe().expect("the test has a path"))
        .args(["--exact", test, "--include-ignored", "--nocapture"])
        .env(LAUNCHED, size.to_string())
        .env("MPIEXEC_TIMEOUT", SECONDS_BEFORE_A_HANG_FAILS)
        .output();
    match outcome {
        Err(error)
            if error.kind() == ErrorKind::NotFound
                && env::var_os("RINGFIELD_REQUIRE_MPI").is_none() =>
        {
            eprintln!("skipped {test} under {launcher}, which is not installed");
        }
        Err(error) => panic!("cannot start {launcher}: {error}"),
        Ok(output) => {
            let [out, err] =
                [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
            assert!(
                output.status.success() && out.matches(" 1 passed").count() == size,
                "{test} failed on {size} ranks under {launcher}:\n{out}\n{err}"
            );
        }
    }
}
