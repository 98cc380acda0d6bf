//! Carrying out the `nbody` commands. Each returns the line that goes to standard output.

use ringfield::comm::{Result, Session};
use ringfield::formats::Format;
use ringfield::nbody::{self, Case, Forces, Summary};

use super::arguments::Common;
use super::nbody_options::Nbody;
use super::terminal::{effort, workers};

pub fn execute(session: &Session, common: Case, command: Nbody) -> Result<String> {
    let world = session.world();
    let prepare = |case: &Case| {
        Common { threads: case.threads, quiet: case.quiet == Some(true), device: case.device }
            .start(session)
    };
    match command {
        Nbody::Init { model, count, seed, output, table } => {
            prepare(&common)?;
            nbody::init(world, model, count, seed, &output, Format::of(&output, table.columns)?)?;
            Ok(format!(
                "wrote {count} bodies to {} ({})",
                output.display(),
                workers(world.size(), 1)
            ))
        }
        Nbody::Convert { input, output, units, table } => {
            let ((_, mut terminal), format) =
                (prepare(&common)?, Format::of(&output, table.columns)?);
            let count = nbody::convert(world, &input, units, &output, format, &mut terminal)?;
            Ok(format!(
                "wrote {count} bodies to {} ({})",
                output.display(),
                workers(world.size(), 1)
            ))
        }
        Nbody::Forces { input, output, gravity } => {
            let case = common.over(gravity.into()).over(Case::open(world, &input)?);
            let (machine, mut terminal) = prepare(&case)?;
            let Forces { system, settings, usage, .. } =
                nbody::forces(&machine, &case, &output, &mut terminal)?;
            Ok(format!(
                "wrote the forces on {} bodies, with G = {:?}, to {}\n{}",
                system.total(),
                settings.gravitational_constant,
                output.display(),
                effort(&usage, &machine)
            ))
        }
        Nbody::Run { input, run, folder, gravity } => {
            let options = common.over(run.into()).over(folder.into()).over(gravity.into());
            let case = options.over(Case::open(world, &input)?);
            let (machine, mut terminal) = prepare(&case)?;
            let run = nbody::run(&machine, &case, &input, &mut terminal)?;
            let Summary { bodies, time, steps, relative_energy_error, usage, .. } = &run.summary;
            Ok(format!(
                "{bodies} bodies reached time {time:?} in {steps} steps, with a relative energy \
                 error of {relative_energy_error:.2e}\n{}\nresults in {}",
                effort(usage, &machine),
                run.folder.unwrap_or_default().display()
            ))
        }
    }
}
