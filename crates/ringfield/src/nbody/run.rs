//! Carrying out a run, from its case to its summary.

use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::{Input, Metadata, Remark};
use ringfield_nbody::gravity::{self, Field, Want};
use ringfield_nbody::integrators::{Integrator, Method};
use ringfield_nbody::{Diagnostics, System};

use super::records::Records;
use super::setup::{self, Setup};
use super::timetable::{self, Stop, Timetable};
use super::{Case, IntegratorChoice, RunSettings, Summary};
use crate::folder::Destination;
use crate::usage::Stopwatch;
use crate::{Machine, Observer};

/// A leapfrog run whose relative energy error ends above this gets a warning.
const DOUBTFUL_ENERGY_ERROR: f64 = 0.01;

/// A finished run.
pub struct Run {
    /// This rank's bodies at the end.
    pub system: System,
    /// The rows of `diagnostics.csv`.
    pub diagnostics: Vec<Diagnostics>,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The folder, if one was written.
    pub folder: Option<PathBuf>,
}

/// Runs the case's input, and writes its `output` or else the next free `runs/NAME-001`, where NAME
/// is the stem of `name`. Collective.
pub fn run(
    machine: &Machine,
    case: &Case,
    name: &Path,
    observer: &mut dyn Observer,
) -> Result<Run> {
    let mut stopwatch = Stopwatch::start(&machine.world);
    case.validate()?;
    let path = setup::input_path(case)?;
    let input = stopwatch.io(|| setup::read(&machine.world, path, case.layout(), observer))?;
    let destination = given_destination(case).unwrap_or(Destination::named_after(name));
    let job = Job { machine, case, path: Some(path), destination: Some(destination), stopwatch };
    machine.team.enter(|| job.carry_out(input, observer))
}

/// Runs `system`, which must have the case's [`layout`](Case::layout). Nothing is written unless the
/// case has an `output`. Collective.
pub fn evolve(
    machine: &Machine,
    case: &Case,
    system: System,
    observer: &mut dyn Observer,
) -> Result<Run> {
    case.validate()?;
    if system.partition.layout() != case.layout() {
        return Err(Error::input("the system is not shared out as the case's solver needs"));
    }
    let input = Input {
        system,
        metadata: Metadata::default(),
        has_mcluster_header: false,
        remarks: Vec::new(),
    };
    let stopwatch = Stopwatch::start(&machine.world);
    let job = Job { machine, case, path: None, destination: given_destination(case), stopwatch };
    machine.team.enter(|| job.carry_out(input, observer))
}

fn given_destination(case: &Case) -> Option<Destination> {
    Destination::given(&case.output, case.overwrite == Some(true))
}

struct Job<'a> {
    machine: &'a Machine,
    case: &'a Case,
    path: Option<&'a Path>,
    destination: Option<Destination>,
    stopwatch: Stopwatch,
}

/// What a run has produced so far.
struct Log {
    initial: Diagnostics,
    rows: Vec<Diagnostics>,
    records: Option<Records>,
    stopwatch: Stopwatch,
}

impl Job<'_> {
    fn carry_out(self, input: Input, observer: &mut dyn Observer) -> Result<Run> {
        let Job { machine, case, path, destination, mut stopwatch } = self;
        let timetable = Timetable::new(case, input.system.time, input.system.total())?;
        let setup = Setup::new(machine, case, &input, path, observer)?;
        let method = if case.integrator == Some(IntegratorChoice::Euler) {
            Method::Euler
        } else {
            Method::Leapfrog
        };
        let gravity = gravity::solver(&input.system, &machine.team, setup.settings)?;
        let started =
            Integrator::new(input.system, gravity, method, timetable.dt).and_then(|integrator| {
                Ok((Diagnostics::measure(integrator.system(), integrator.field())?, integrator))
            });
        let (initial, mut integrator) = started.map_err(|breakdown| setup.bad_input(breakdown))?;
        setup.check_units((integrator.system(), integrator.field()), &initial, observer)?;

        // Only now is the input known to be good, and an earlier run worth replacing.
        let create =
            |destination| Records::create(&machine.world, &destination, path, setup.units.0);
        let records = stopwatch.io(|| destination.map(create).transpose())?;
        let settings = RunSettings::new(case, &setup, method, &timetable);
        let bodies = integrator.system().total();
        observer.remark(Remark::Note(settings.describe(bodies, &setup, &timetable, &initial)));

        let mut log = Log { initial, rows: Vec::new(), records, stopwatch };
        follow(&timetable, &mut integrator, &mut log, observer)?;
        let (system, last) = (integrator.into_system(), log.rows[log.rows.len() - 1]);
        if let Some(records) = &log.records {
            log.stopwatch.io(|| records.write_final(&system))?;
        }
        let summary = Summary {
            usage: log.stopwatch.usage(machine),
            kernel: machine.simd.to_string(),
            bodies,
            steps: timetable.end.steps_taken(),
            time_initial: initial.time,
            time: system.time,
            energy_initial: initial.energy(),
            energy_final: last.energy(),
            relative_energy_error: last.relative_energy_error(&initial),
            virial_ratio_initial: initial.virial_ratio(),
            settings,
        };
        log.records.iter().try_for_each(|records| records.write_summary(&summary))?;
        if method == Method::Leapfrog && summary.relative_energy_error > DOUBTFUL_ENERGY_ERROR {
            observer.remark(Remark::Warning(format!(
                "the relative energy error is {:.1e}, so the orbits are not to be trusted. Use a \
                 smaller --dt or a larger --softening",
                summary.relative_energy_error
            )));
        }
        Ok(Run {
            system,
            diagnostics: log.rows,
            summary,
            folder: log.records.map(|records| records.path),
        })
    }
}

/// Takes all steps, and logs each stop on the way.
fn follow(
    timetable: &Timetable,
    integrator: &mut Integrator,
    log: &mut Log,
    observer: &mut dyn Observer,
) -> Result<()> {
    let System { partition, comm, .. } = integrator.system();
    let stretch = timetable::steps_between_reports(partition.total(), comm.size());
    let (mut done, total) = (0, timetable.end.steps_taken());
    observer.progress(done, total);
    for stop in timetable.stops() {
        let (moment, want) =
            (stop.moment, if stop.row { Want::Potential } else { Want::Acceleration });
        while done < moment.steps {
            let steps = stretch.min(moment.steps - done);
            done += steps;
            let arrives = done == moment.steps && !moment.is_between_steps;
            integrator.advance(steps, if arrives { want } else { Want::Acceleration })?;
            observer.progress(done, total);
        }
        if moment.is_between_steps && !stop.is_end {
            integrator
                .preview(moment.time, want, |system, field| log.add(&stop, system, field))??;
            continue;
        } else if moment.is_between_steps {
            integrator.step_to(moment.time, want)?;
            observer.progress(total, total);
        }
        integrator.relabel(moment.time);
        log.add(&stop, integrator.system(), integrator.field())?;
    }
    Ok(())
}

impl Log {
    fn add(&mut self, stop: &Stop, system: &System, field: &Field) -> Result<()> {
        let row = stop.row.then(|| Diagnostics::measure(system, field)).transpose()?;
        self.rows.extend(row);
        let Some(records) = &mut self.records else { return Ok(()) };
        self.stopwatch.io(|| {
            row.iter().try_for_each(|row| records.add_row(row, &self.initial))?;
            if stop.snapshot { records.add_snapshot(system) } else { Ok(()) }
        })
    }
}
