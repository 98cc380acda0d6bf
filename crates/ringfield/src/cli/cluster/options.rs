//! The `cluster` commands and their options.

use std::path::PathBuf;

use crate::cluster::{Algorithm, Workload};
use crate::{em, nbody};
use clap::{Args, Subcommand};
use ringfield_comm::{Comm, Error, Result};

use crate::cli::arguments::FolderOptions;
use crate::cli::em::SolveOptions;
use crate::cli::names::one_of;
use crate::cli::nbody_options::{GravityOptions, RunOptions};

#[derive(Subcommand)]
pub enum Cluster {
    /// Show where each rank runs, try each pair of hosts, and say what is wrong
    Check {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Measure messages, collectives and kernels, and write machine.json
    Bench(FolderOptions),
    /// Predict a case's time, efficiency and memory, and the ranks that are worth asking for
    Predict {
        /// A machine.json from `cluster bench`, or its folder
        machine: PathBuf,
        /// A file of bodies, a .toml case file, or an .oth or .ofd model
        #[arg(required_unless_present = "bodies")]
        case: Option<PathBuf>,
        /// The rank counts, up to 100000 [default: 1, 2, 4, … until past the fastest]
        #[arg(long, value_name = "P,…", value_delimiter = ',')]
        ranks: Vec<usize>,
        /// The number of bodies, in place of a file's
        #[arg(long, value_name = "N", value_parser = whole)]
        bodies: Option<usize>,
        /// A model's iterations in each full solve [default: an estimate]
        #[arg(long, value_name = "K")]
        iterations: Option<f64>,
        /// The full solves of a projected sweep [default: an estimate]
        #[arg(long, value_name = "K")]
        solves: Option<usize>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Draw the curves in this .html file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        options: CaseOptions,
    },
    /// Run a case on each rank count, one thread a rank, beside the prediction
    Scale {
        /// A file of bodies, a .toml case file, or an .oth or .ofd model
        case: PathBuf,
        /// The rank counts [default: 1, 2, 4, … up to the job's ranks, or else the cores]
        #[arg(long, value_name = "P,…", value_delimiter = ',')]
        ranks: Vec<usize>,
        /// A machine.json to predict from [default: measure one]
        #[arg(long, value_name = "FILE")]
        machine: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Draw the curves in this .html file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        options: CaseOptions,
    },
    /// Show an algorithm step by step. It needs no MPI
    Trace(TraceOptions),
}

#[derive(Args)]
pub struct TraceOptions {
    /// The number of ranks
    #[arg(long, value_name = "P", default_value_t = 2)]
    pub ranks: usize,
    /// ring-pass, allreduce, allgather, broadcast or reduce
    #[arg(long, value_name = "NAME", value_parser = one_of::<Algorithm>(), hide_possible_values = true, default_value = "ring-pass")]
    pub algorithm: Algorithm,
    /// The bodies in the ring pass [default: two for each rank], or the numbers in a collective
    #[arg(long, value_name = "N")]
    pub bodies: Option<usize>,
    /// The size of a collective's buffer [default: 8000 for each rank]
    #[arg(long, value_name = "M", value_parser = whole)]
    pub bytes: Option<usize>,
    /// The root of a broadcast or reduce
    #[arg(long, value_name = "RANK", default_value_t = 0)]
    pub root: usize,
    /// The segments of the pipelined broadcast
    #[arg(long, value_name = "K", default_value_t = 4)]
    pub segments: usize,
    /// L, in seconds
    #[arg(long, value_name = "L", default_value = "1e-6", value_parser = positive)]
    pub latency: f64,
    /// B, in bytes a second
    #[arg(long, value_name = "B", default_value = "1e9", value_parser = positive)]
    pub bandwidth: f64,
}

/// Such as `10000000` or `1e7`.
fn whole(text: &str) -> Result<usize, &'static str> {
    let number = text
        .parse::<f64>()
        .ok()
        .filter(|number| number.fract() == 0.0 && (0.0..1e15).contains(number));
    number.map(|number| number as usize).ok_or("it must be a whole number")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (1e-18..=1e18).contains(number))
        .ok_or("it must be a number above 0")
}

#[derive(Args)]
pub struct CaseOptions {
    #[command(flatten, next_help_heading = "Gravity")]
    run: RunOptions,
    #[command(flatten)]
    gravity: GravityOptions,
    #[command(flatten, next_help_heading = "Maxwell")]
    solve: SolveOptions,
}

impl CaseOptions {
    /// The job in `path`, with these options over its own. Collective.
    pub fn workload(
        self,
        world: &Comm,
        path: Option<PathBuf>,
        bodies: Option<usize>,
        known: em::Known,
    ) -> Result<Workload> {
        let (gravity, maxwell) =
            (nbody::Case::from(self.run).over(self.gravity.into()), em::Case::from(self.solve));
        let is_model = |path: &PathBuf| {
            path.extension()
                .is_some_and(|end| ["oth", "ofd"].iter().any(|e| end.eq_ignore_ascii_case(e)))
        };
        match path {
            Some(model) if is_model(&model) => {
                match gravity == nbody::Case::default() && bodies.is_none() {
                    true => Ok(Workload::Maxwell { model, case: maxwell, known }),
                    false => Err(Error::input("gravity's options do not apply to a Maxwell model")
                        .at(model.display())),
                }
            }
            _ if maxwell != (em::Case { tolerance: maxwell.tolerance, ..Default::default() })
                || known != em::Known::default() =>
            {
                Err(Error::input("Maxwell's options apply only to an .oth or .ofd model"))
            }
            path => {
                let file = path.map(|path| nbody::Case::open(world, &path)).transpose()?;
                let gravity = nbody::Case { tolerance: maxwell.tolerance, ..gravity };
                Ok(Workload::Gravity {
                    case: gravity.over(file.unwrap_or_default()).into(),
                    bodies,
                })
            }
        }
    }
}
