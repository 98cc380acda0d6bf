//! Carrying out the `cluster` commands. Each returns the text that goes to standard output.

mod alarm;
mod launch;
mod options;
mod table;
mod tables;
mod traces;

use crate::Observer;
use crate::cluster::{self, Profile, Workload};
use crate::em::Known;
use ringfield_comm::{Error, Result, Session};
use ringfield_compute::process;
use ringfield_formats::Remark;
use serde::Serialize;

pub use self::options::Cluster;
use super::Invocation;
use super::arguments::{Common, FolderOptions};
use super::terminal::print_result;
use super::tools::draw;
use crate::stored::check_page_path;

pub fn execute(
    session: &Session,
    invocation: &Invocation,
    common: Common,
    command: Cluster,
) -> Result<String> {
    let (world, threads) = (session.world(), common.threads);
    let is_alone = session.launcher().is_none();
    match command {
        Cluster::Check { json } => {
            // MPI's own calls wait for ever where a host cannot be reached.
            let alarm = alarm::set(world);
            let check = cluster::check(session, &common.start(session)?.0);
            drop(alarm);
            let text = if json { in_json(&check) } else { tables::check(&check) };
            world.on_root(|| {
                match check.host_pairs.iter().any(|pair| pair.latency_seconds.is_none()) {
                    true => {
                        print_result(&text);
                        Err(Error::failure("some hosts cannot reach each other"))
                    }
                    false => Ok(()),
                }
            })?;
            Ok(text)
        }
        Cluster::Bench(FolderOptions { output, overwrite }) => {
            let (machine, mut terminal) = one_thread(common)?.start(session)?;
            if is_alone {
                match launch::try_launcher(invocation) {
                    Ok(()) => {
                        terminal
                            .remark(Remark::Note("starting two ranks, to time messages".into()));
                        return launch::relaunch(invocation, 2);
                    }
                    Err(error) => {
                        terminal.remark(Remark::Warning(format!("messages are not timed: {error}")))
                    }
                }
            }
            let bench = cluster::bench(&machine, output.as_deref(), overwrite, &mut terminal)?;
            Ok(bench.map(|bench| tables::bench(&bench)).unwrap_or_default())
        }
        Cluster::Predict {
            machine,
            case,
            ranks,
            bodies,
            iterations,
            solves,
            json,
            output,
            options,
        } => {
            let (_, mut terminal) = Common { threads: Some(1), ..common }.start(session)?;
            let profile = Profile::read(world, &machine)?;
            let workload = options.workload(world, case, bodies, Known { iterations, solves })?;
            let threads = match &workload {
                Workload::Gravity { case, .. } => threads.or(case.threads),
                Workload::Maxwell { .. } => threads,
            };
            let threads = threads.unwrap_or(1);
            let prediction =
                cluster::predict(world, &profile, &workload, &ranks, threads, &mut terminal)?;
            let drawn = draw(world, output, || prediction.page())?;
            if json {
                let notes = std::iter::once(&prediction.description).chain(&prediction.caveats);
                notes.for_each(|note| terminal.remark(Remark::Note(note.clone())));
                return Ok(in_json(&prediction.rows));
            }
            Ok(tables::prediction(&prediction, threads) + &drawn)
        }
        Cluster::Scale { case, mut ranks, machine, json, output, options } => {
            let mut terminal =
                one_thread(common)?.start(session)?.1.stopped_by(&invocation.is_asked_to_stop);
            world.on_root(|| output.as_deref().map_or(Ok(()), check_page_path))?;
            let workload = options.workload(world, Some(case), None, Known::default())?;
            let profile = machine.map(|path| Profile::read(world, &path)).transpose()?;
            if ranks.is_empty() {
                let most = if is_alone { process::parallelism() } else { world.size() };
                ranks = (0..=most.ilog2()).map(|power| 1 << power).chain([most]).collect();
            }

            if !launch::is_relaunched() {
                workload.check(world, &ranks, profile.as_ref())?;
            }
            if let Some(&most) = ranks.iter().max().filter(|&&most| is_alone && most > 1) {
                if most > MOST_RANKS_A_CORE * process::parallelism() {
                    return Err(Error::input(format!(
                        "--ranks {most} is far more than this host's cores. Start this command under \
                         your launcher, on that many ranks"
                    )));
                }
                return launch::try_launcher(invocation)
                    .and_then(|()| launch::relaunch(invocation, most));
            }
            let rows = cluster::scale(world, &workload, &ranks, profile, &mut terminal)?;
            let drawn = draw(world, output, || cluster::scaling_page(&rows))?;
            Ok(if json { in_json(&rows) } else { tables::scaling(&rows) + &drawn })
        }
        Cluster::Trace(options) => {
            Ok(world.on_root(|| traces::trace(&options))?.unwrap_or_default())
        }
    }
}

/// The most that `scale` starts by itself.
const MOST_RANKS_A_CORE: usize = 32;

fn one_thread(common: Common) -> Result<Common> {
    match common.threads {
        None | Some(1) => Ok(Common { threads: Some(1), ..common }),
        Some(threads) => Err(Error::input(format!(
            "this command runs one thread a rank, not --threads {threads}"
        ))),
    }
}

fn in_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data")
}
