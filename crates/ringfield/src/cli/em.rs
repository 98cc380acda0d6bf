//! The `em` commands and their options. Each returns the text that goes to standard output.

use std::fmt::Write;
use std::path::PathBuf;

use crate::em::{self, Case, FrequencySummary, OperatorKind, Solver, Summary};
use crate::quantities::counted;
use clap::{Args, Subcommand};
use ringfield_comm::{Result, Session};
use ringfield_formats::oth;

use super::arguments::{Common, ContinueOptions, FolderOptions, JobOptions};
use super::names::one_of;
use super::terminal::effort;
use super::tools::draw;

/// A longer sweep shows only its ends and the frequencies that have fields.
const MAX_LINES: usize = 25;

#[derive(Subcommand)]
pub enum Em {
    /// Solve a model, and write a folder of results
    Run {
        /// An OpenTHFD (.oth) or OpenFDTD (.ofd) file
        model: PathBuf,
        #[command(flatten)]
        folder: FolderOptions,
        #[command(flatten)]
        options: SolveOptions,
        /// The same as --threads
        #[arg(short = 'n', value_name = "THREADS")]
        thread_count: Option<usize>,
        #[command(flatten)]
        long: ContinueOptions,
    },
    /// Solve the frequencies that a stopped run lacks
    #[command(mut_arg("frequencies", |option| option.hide(true)))]
    Resume {
        /// The run's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        options: SolveOptions,
        #[command(flatten)]
        job: JobOptions,
    },
    /// Read a model without solving it, and print its size and anything doubtful
    Check {
        /// An OpenTHFD (.oth) or OpenFDTD (.ofd) file
        model: PathBuf,
        #[command(flatten)]
        options: SolveOptions,
        /// The ranks to give the memory for [default: this job's]
        #[arg(long, value_name = "P")]
        ranks: Option<usize>,
        /// Draw the model on its mesh, in this .html file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct SolveOptions {
    /// Solve at this frequency in place of the model's. It can be given several times
    #[arg(
        long = "frequency",
        value_name = "HZ",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    frequencies: Vec<f64>,
    /// The relative residual to reach [default: 1e-6, less on fine meshes]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// The most iterations at one frequency [default: 100000, or the model's if more]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// fast or bicgstab [default: fast]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Solver>(), hide_possible_values = true)]
    solver: Option<Solver>,
    /// stencil, which stores no matrix, or matrix [default: stencil]
    #[arg(long, value_name = "NAME", value_parser = one_of::<OperatorKind>(), hide_possible_values = true)]
    operator: Option<OperatorKind>,
    /// Split the ranks into this many groups, which share out the frequencies [default: chosen]
    #[arg(long, value_name = "G")]
    groups: Option<usize>,
    /// Solve every frequency in full, in place of projecting a sweep on a few
    #[arg(long)]
    full: bool,
    /// What the fast solver may use on a rank beyond the grid, such as 2e9 [default: 3/4 of the rest]
    #[arg(long, value_name = "BYTES")]
    memory: Option<f64>,
}

impl From<SolveOptions> for Case {
    fn from(options: SolveOptions) -> Case {
        let SolveOptions {
            frequencies,
            tolerance,
            max_iterations,
            solver,
            operator,
            groups,
            full,
            memory,
        } = options;
        Case {
            frequencies,
            tolerance,
            max_iterations,
            solver,
            operator,
            groups,
            full,
            memory,
            ..Case::default()
        }
    }
}

pub fn execute(session: &Session, common: Common, command: Em) -> Result<String> {
    let start = |common: Common| -> Result<_> {
        let (machine, mut terminal) = common.start(session)?;
        terminal.listen_for_signals(session.world()).map(|()| (machine, terminal))
    };
    let (run, machine) = match command {
        Em::Check { model, options, ranks, output } => {
            let (machine, file) = (common.start(session)?.0, oth::read(session.world(), &model)?);
            let check = em::check_model(&machine, &options.into(), &file, &model, ranks)?;
            let drawn =
                draw(session.world(), output, || check.page(&model.to_string_lossy(), &file))?;
            return Ok(format!("{check}{drawn}"));
        }
        Em::Run {
            model,
            folder: FolderOptions { output, overwrite },
            options,
            thread_count,
            long,
        } => {
            let (machine, mut terminal) =
                start(Common { threads: thread_count.or(common.threads), ..common })?;
            let (continues, report, max_wall_time) =
                (long.continues, long.job.report(), long.job.max_wall_time);
            let case =
                Case { output, overwrite, continues, report, max_wall_time, ..options.into() };
            (em::run(&machine, &case, &model, &mut terminal)?, machine)
        }
        Em::Resume { folder, options, job } => {
            let ((machine, mut terminal), case) = (
                start(common)?,
                Case { report: job.report(), max_wall_time: job.max_wall_time, ..options.into() },
            );
            (em::resume(&machine, &folder, &case, &mut terminal)?, machine)
        }
    };
    let (effort, folder) = (effort(&run.summary.usage, &machine), run.folder.unwrap_or_default());
    Ok(format!("{}{effort}\nresults in {}", describe(&run.summary), folder.display()))
}

fn describe(Summary { frequencies, resonances, .. }: &Summary) -> String {
    let is_shown = |&(row, at): &(usize, &FrequencySummary)| {
        frequencies.len() <= MAX_LINES
            || row == 0
            || row + 1 == frequencies.len()
            || !at.figures.is_empty()
    };
    let mut text = String::new();
    for (_, at) in frequencies.iter().enumerate().filter(is_shown).take(MAX_LINES) {
        let effort =
            at.error_estimate.map_or(counted(at.iterations, "iteration"), |_| "projected".into());
        let _ = writeln!(text, "{}: {} ({effort})", in_hertz(at.hz), describe_frequency(at));
    }
    let estimates = frequencies.iter().filter_map(|at| at.error_estimate);
    if let Some(worst) = estimates.clone().reduce(f64::max) {
        let _ = writeln!(
            text,
            "{} of {} frequencies solved in full, in {}; the others have an error estimate of {worst:.1e} or less",
            frequencies.len() - estimates.count(),
            frequencies.len(),
            counted(frequencies.iter().map(|at| at.iterations).sum(), "iteration")
        );
    }
    for dip in resonances.iter().flatten().take(MAX_LINES) {
        let _ = writeln!(text, "resonance at {}: S11 {:.1} dB", in_hertz(dip.hz), dip.s11_db);
    }
    text
}

fn describe_frequency(at: &FrequencySummary) -> String {
    let label = if at.impedance_is_active { "active Z" } else { "Z" };
    let impedances = at.impedance.iter().take(4).map(|[r, x]| {
        format!("{label} = {r:.1} {} j{:.1} Ω", if *x < 0.0 { '-' } else { '+' }, x.abs())
    });
    let levels = (1..=2).zip(&at.s_db).map(|(point, level)| format!("S{point}1 {level:.2} dB"));
    let gain = at
        .figures
        .get("peak_gain_dbi")
        .filter(|gain| gain.is_finite())
        .map(|gain| format!("peak gain {gain:.2} dBi"));
    let sections = ["backward", "forward"].into_iter().filter_map(|way| {
        at.figures.get(format!("{way}_m2").as_str()).map(|area| format!("{way} {area:.4e} m²"))
    });
    impedances.chain(levels).chain(gain).chain(sections).collect::<Vec<_>>().join(", ")
}

fn in_hertz(hz: f64) -> String {
    let units = [("THz", 1e12), ("GHz", 1e9), ("MHz", 1e6), ("kHz", 1e3)];
    let (name, size) = units.into_iter().find(|&(_, size)| hz >= size).unwrap_or(("Hz", 1.0));
    format!("{} {name}", (hz / size * 1e6).round() / 1e6)
}
