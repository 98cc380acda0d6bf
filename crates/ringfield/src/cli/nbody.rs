//! Carrying out the `nbody` commands. Each returns the line that goes to standard output.

use std::path::Path;

use crate::Machine;
use crate::nbody::{self, Case, Conversion, Forces, Run, Summary};
use crate::quantities::counted;
use ringfield_comm::{Result, Session};
use ringfield_formats::Format;

use super::arguments::Common;
use super::nbody_options::{Checkpoints, Nbody};
use super::terminal::{effort, workers};

pub fn execute(session: &Session, common: Case, command: Nbody) -> Result<String> {
    let world = session.world();
    let prepare = |case: &Case| {
        Common { threads: case.threads, quiet: case.quiet == Some(true), device: case.device }
            .start(session)
    };
    let wrote = |count: usize, noun: &str, output: &Path| {
        let (count, workers) = (counted(count, noun), workers(world.size(), 1));
        format!("wrote {count} to {} ({workers})", output.display())
    };
    match command {
        Nbody::Init { options, output, table } => {
            let ((_, mut terminal), format) =
                (prepare(&common)?, Format::of(&output, table.columns)?);
            let count = nbody::init(world, &options.into(), &output, format, &mut terminal)?;
            Ok(wrote(count, "body", &output))
        }
        Nbody::Convert { input, output, units, to_units, elements, table } => {
            let ((_, mut terminal), conversion) =
                (prepare(&common)?, Conversion { units, to_units });
            if !elements && output.extension().is_some_and(|end| end.eq_ignore_ascii_case("pvd")) {
                let count =
                    nbody::convert_series(world, &input, conversion, &output, &mut terminal)?;
                return Ok(wrote(count, "frame", &output));
            }
            let format = if elements {
                Format::of_elements(&output)?
            } else {
                Format::of(&output, table.columns)?
            };
            let count = nbody::convert(world, &input, conversion, &output, format, &mut terminal)?;
            Ok(wrote(count, "body", &output))
        }
        Nbody::Forces { input, output, gravity } => {
            let case = common.over(gravity.into()).over(Case::open_all(world, &input)?);
            let (machine, mut terminal) = prepare(&case)?;
            let Forces { system, field, settings, usage } =
                nbody::forces(&machine, &case, &output, &mut terminal)?;
            Ok(format!(
                "wrote the forces on {}, with G = {:?}{}, to {}\n{}",
                counted(system.total(), "body"),
                settings.gravitational_constant,
                measured(field.audit.map(|audit| audit.error)),
                output.display(),
                effort(&usage, &machine)
            ))
        }
        Nbody::Run {
            input,
            run,
            tolerance,
            folder,
            long,
            checkpoints: Checkpoints { checkpoint_every },
            gravity,
        } => {
            let folder = Case {
                continues: long.continues.then_some(true),
                checkpoint_every,
                tolerance,
                ..folder.into()
            };
            let options = common.over((*run).into()).over(folder).over(long.job.into());
            let case = options.over(gravity.into()).over(Case::open_all(world, &input)?);
            let (machine, mut terminal) = prepare(&case)?;
            terminal.listen_for_signals(world)?;
            Ok(describe(nbody::run(&machine, &case, &input[0], &mut terminal)?, &machine))
        }
        Nbody::Resume { folder, end, job, checkpoints: Checkpoints { checkpoint_every } } => {
            let case = common.over(Case { checkpoint_every, ..end.into() }).over(job.into());
            let (machine, mut terminal) = prepare(&case)?;
            terminal.listen_for_signals(world)?;
            Ok(describe(nbody::resume(&machine, &folder, &case, &mut terminal)?, &machine))
        }
    }
}

fn measured(force_error: Option<f64>) -> String {
    force_error.map_or(String::new(), |error| format!(" and a measured force error of {error:.1e}"))
}

fn describe(run: Run, machine: &Machine) -> String {
    let Summary { bodies, time, steps, relative_energy_error, usage, mergers, escapers, .. } =
        &run.summary;
    let losses =
        [(*mergers, "merger"), (*escapers, "escaper")].into_iter().filter(|loss| loss.0 > 0);
    let losses: String =
        losses.map(|(count, noun)| format!(", {}", counted(count, noun))).collect();
    format!(
        "{} reached time {time:?} in {}, with a relative energy error of \
         {relative_energy_error:.2e}{}{losses}\n{}\nresults in {}",
        counted(*bodies, "body"),
        counted(*steps as usize, "step"),
        measured(run.summary.measured_force_error),
        effort(usage, machine),
        run.folder.unwrap_or_default().display()
    )
}
