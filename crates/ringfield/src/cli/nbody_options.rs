//! The `nbody` commands and their options.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use ringfield::by_name;
use ringfield::nbody::gravity::{Precision, Solver};
use ringfield::nbody::units::UnitSystem;
use ringfield::nbody::{Case, IntegratorChoice, Model};

use super::arguments::{Common, FolderOptions};

#[derive(Subcommand)]
pub enum Nbody {
    /// Write initial conditions
    Init {
        /// plummer (a star cluster, in N-body units) or line (the textbook's row of bodies, in SI)
        #[arg(value_parser = by_name::<Model>)]
        model: Model,
        /// The number of bodies
        #[arg(short = 'n', long = "bodies", value_name = "N")]
        count: usize,
        /// The seed of the random numbers
        #[arg(long, value_name = "S", default_value_t = 1)]
        seed: u64,
        /// The file to write: .csv, .txt, .dat, .hdf5 or .h5
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        table: Table,
    },
    /// Evolve bodies, and write a folder of results
    Run {
        /// A file of bodies, or a .toml case file that options override
        input: PathBuf,
        #[command(flatten)]
        run: RunOptions,
        #[command(flatten)]
        folder: FolderOptions,
        #[command(flatten)]
        gravity: GravityOptions,
    },
    /// Write each body's acceleration and potential
    Forces {
        /// A file of bodies, or a .toml case file that options override
        input: PathBuf,
        /// The file to write: .csv, .txt, .dat, .hdf5 or .h5
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        gravity: GravityOptions,
    },
    /// Write bodies in another format
    Convert {
        /// A file of bodies
        input: PathBuf,
        /// The file to write: .csv, .txt, .dat, .hdf5 or .h5
        output: PathBuf,
        /// Label bodies that have no units with these. No number changes
        #[arg(long, value_name = "NAME", value_parser = by_name::<UnitSystem>)]
        units: Option<UnitSystem>,
        #[command(flatten)]
        table: Table,
    },
}

#[derive(Args)]
pub struct Table {
    /// Write a table with no header: 5 (mass x y vx vy), 7 (mass x y z vx vy vz) or 8 (id first)
    #[arg(long, value_name = "COUNT")]
    pub columns: Option<usize>,
}

#[derive(Args)]
pub struct RunOptions {
    /// The time to end at. The last step is shortened to meet it
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    until: Option<f64>,
    /// The number of steps, in place of --until
    #[arg(long, value_name = "K")]
    steps: Option<u64>,
    /// The length of a step
    #[arg(long, allow_hyphen_values = true)]
    dt: Option<f64>,
    /// auto, leapfrog or euler [default: auto, which is leapfrog]
    #[arg(long, value_name = "NAME", value_parser = by_name::<IntegratorChoice>)]
    integrator: Option<IntegratorChoice>,
    /// The time between snapshots [default: up to 100 snapshots]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    snapshot_every: Option<f64>,
    /// The time between rows of diagnostics.csv [default: up to 1,000 rows]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    diagnostics_every: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Gravity")]
pub struct GravityOptions {
    /// The solver: ring, allgather or cyclic [default: ring]
    #[arg(long, value_name = "NAME", value_parser = by_name::<Solver>)]
    gravity: Option<Solver>,
    /// double, or mixed for pairs in f32 and sums in f64 [default: double]
    #[arg(long, value_name = "NAME", value_parser = by_name::<Precision>)]
    precision: Option<Precision>,
    /// Plummer's softening length [default: 0]
    #[arg(long, value_name = "EPS", allow_hyphen_values = true)]
    softening: Option<f64>,
    /// The gravitational constant [default: that of the units, else 1]
    #[arg(long = "G", value_name = "VALUE", allow_hyphen_values = true)]
    gravitational_constant: Option<f64>,
    /// nbody, si, cgs, solar-day, solar-year, cluster or gadget [default: the file's]
    #[arg(long, value_name = "NAME", value_parser = by_name::<UnitSystem>)]
    units: Option<UnitSystem>,
}

impl From<Common> for Case {
    fn from(Common { threads, quiet, device }: Common) -> Case {
        Case { threads, quiet: quiet.then_some(true), device, ..Case::default() }
    }
}

impl From<FolderOptions> for Case {
    fn from(FolderOptions { output, overwrite }: FolderOptions) -> Case {
        Case { output, overwrite: overwrite.then_some(true), ..Case::default() }
    }
}

impl From<RunOptions> for Case {
    fn from(options: RunOptions) -> Case {
        let RunOptions { until, steps, dt, integrator, snapshot_every, diagnostics_every } =
            options;
        Case { until, steps, dt, integrator, snapshot_every, diagnostics_every, ..Case::default() }
    }
}

impl From<GravityOptions> for Case {
    fn from(options: GravityOptions) -> Case {
        let GravityOptions { gravity, precision, softening, gravitational_constant, units } =
            options;
        Case { gravity, precision, softening, gravitational_constant, units, ..Case::default() }
    }
}
