//! The `nbody` commands and their options.

use std::path::PathBuf;

use crate::WallTime;
use crate::nbody::adaptive::Collisions;
use crate::nbody::external::Potential;
use crate::nbody::gravity::{Precision, Solver};
use crate::nbody::models::Masses;
use crate::nbody::units::{Time, UnitSystem};
use crate::nbody::{Case, Init, IntegratorChoice, Model};
use clap::{Args, Subcommand};

use super::arguments::{Common, ContinueOptions, FolderOptions, JobOptions};
use super::names::one_of;

#[derive(Subcommand)]
pub enum Nbody {
    /// Write initial conditions
    Init {
        #[command(flatten)]
        options: InitOptions,
        /// The file to write: .csv, .txt, .hdf5, .gadget, .tipsy or .vtp
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        table: Table,
    },
    /// Evolve bodies, and write a folder of results
    Run {
        /// A file of bodies, - for standard input, Horizons tables, or a .toml case file
        #[arg(required = true)]
        input: Vec<PathBuf>,
        #[command(flatten)]
        run: Box<RunOptions>,
        /// About the energy error that a crossing time may add [default: gauss 1e-16, hermite 1e-7, blocks 2e-4]
        #[arg(long, value_name = "T", allow_hyphen_values = true)]
        tolerance: Option<f64>,
        #[command(flatten)]
        folder: FolderOptions,
        #[command(flatten)]
        long: ContinueOptions,
        #[command(flatten)]
        checkpoints: Checkpoints,
        #[command(flatten)]
        gravity: GravityOptions,
    },
    /// Go on with a run from its checkpoint, or extend a finished one
    Resume {
        /// The run's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        end: End,
        #[command(flatten)]
        job: JobOptions,
        #[command(flatten)]
        checkpoints: Checkpoints,
    },
    /// Write each body's acceleration and potential
    Forces {
        /// A file of bodies, - for standard input, Horizons tables, or a .toml case file
        #[arg(required = true)]
        input: Vec<PathBuf>,
        /// The file to write: .csv, .txt or .hdf5
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        gravity: GravityOptions,
    },
    /// Write bodies in another format, or a run's snapshots as a series for ParaView
    Convert {
        /// A file of bodies, - for standard input, or Horizons tables. For a series, a run's folder
        #[arg(required = true)]
        input: Vec<PathBuf>,
        /// The file to write: .csv, .txt, .hdf5, .gadget, .tipsy, .vtp, or .pvd for a series
        output: PathBuf,
        /// Label bodies that have no units with these. No number changes
        #[arg(long, value_name = "NAME", value_parser = one_of::<UnitSystem>(), hide_possible_values = true)]
        units: Option<UnitSystem>,
        /// Convert the numbers into these units
        #[arg(long, value_name = "NAME", value_parser = one_of::<UnitSystem>(), hide_possible_values = true)]
        to_units: Option<UnitSystem>,
        /// Write orbital elements about the heaviest body, as a .csv
        #[arg(long, conflicts_with = "columns")]
        elements: bool,
        #[command(flatten)]
        table: Table,
    },
}

#[derive(Args)]
pub struct InitOptions {
    /// plummer, king, hernquist, cold-sphere, disc, merger, outer-solar-system, asteroid-belt or line
    #[arg(value_parser = one_of::<Model>(), hide_possible_values = true)]
    model: Model,
    /// The number of bodies
    #[arg(short = 'n', long, value_name = "N")]
    bodies: Option<usize>,
    /// The seed of the random numbers [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The central depth of a King model, from 0.1 to 16 [default: 6]
    #[arg(long, value_name = "W", allow_hyphen_values = true)]
    w0: Option<f64>,
    /// equal, or kroupa for stars of 0.08 to 100 solar masses [default: equal]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Masses>(), hide_possible_values = true)]
    masses: Option<Masses>,
    /// The share of the bodies that are in hard binaries [default: 0]
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    binary_fraction: Option<f64>,
    /// nbody, si, cgs, solar-day, solar-year, cluster or gadget [default: nbody]
    #[arg(long, value_name = "NAME", value_parser = one_of::<UnitSystem>(), hide_possible_values = true)]
    units: Option<UnitSystem>,
    /// The total mass [default: 1 in N-body units, else that of the stars]
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    mass: Option<f64>,
    /// The virial radius [default: 1]
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    radius: Option<f64>,
    /// Where its centre is [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = vector)]
    position: Option<[f64; 3]>,
    /// How fast that moves [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = vector)]
    velocity: Option<[f64; 3]>,
}

fn vector(text: &str) -> Result<[f64; 3], &'static str> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("give three numbers, such as 8000,0,0")
}

#[derive(Args)]
pub struct Checkpoints {
    /// The real time between checkpoints, such as 600 or 10min [default: 10min]
    #[arg(long, value_name = "SECONDS")]
    pub checkpoint_every: Option<WallTime>,
}

#[derive(Args)]
pub struct End {
    /// The time to end at, such as 2.5 or 10Myr. One before the start runs backwards
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    until: Option<Time>,
    /// The number of steps from the start of the run, in place of --until
    #[arg(long, value_name = "K")]
    steps: Option<u64>,
    /// Stop with status 1 past this error, as a share of the energy's scale [default: 0.01]
    #[arg(long, value_name = "E", allow_hyphen_values = true)]
    max_energy_error: Option<f64>,
}

#[derive(Args)]
pub struct Table {
    /// Write a table with no header: 5 (mass x y vx vy), 7 (mass x y z vx vy vz) or 8 (id first)
    #[arg(long, value_name = "COUNT")]
    pub columns: Option<usize>,
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    end: End,
    /// The length of a step [default: steps adapt]
    #[arg(long, allow_hyphen_values = true)]
    dt: Option<Time>,
    /// auto, gauss, hermite, blocks, leapfrog or euler [default: auto, which is leapfrog with --dt]
    #[arg(long, value_name = "NAME", value_parser = one_of::<IntegratorChoice>(), hide_possible_values = true)]
    integrator: Option<IntegratorChoice>,
    /// merge, stop or ignore, for bodies that have radii [default: merge]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Collisions>(), hide_possible_values = true)]
    collisions: Option<Collisions>,
    /// Remove bodies that leave beyond this distance from the centre
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    escape_radius: Option<f64>,
    /// The time between snapshots [default: up to 100 snapshots]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    snapshot_every: Option<Time>,
    /// The time between rows of diagnostics.csv [default: up to 1,000 rows]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    diagnostics_every: Option<Time>,
}

#[derive(Args)]
#[command(next_help_heading = "Gravity")]
pub struct GravityOptions {
    /// The solver: ring, allgather, cyclic or fmm [default: ring]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Solver>(), hide_possible_values = true)]
    gravity: Option<Solver>,
    /// The rms relative error that fmm may make in the forces, from 1e-7 to 1e-2 [default: 1e-3]
    #[arg(long, value_name = "E", allow_hyphen_values = true)]
    force_error: Option<f64>,
    /// double, or mixed for pairs in f32 and sums in f64 [default: double; fmm chooses]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Precision>(), hide_possible_values = true)]
    precision: Option<Precision>,
    /// Plummer's softening length [default: 0]
    #[arg(long, value_name = "EPS", allow_hyphen_values = true)]
    softening: Option<f64>,
    /// A fixed potential, such as plummer:mass=1,a=0.5. Also point-mass, hernquist, nfw and miyamoto-nagai
    #[arg(long = "potential", value_name = "NAME:KEY=VALUE,…")]
    potentials: Vec<Potential>,
    /// The gravitational constant [default: that of the units, else 1]
    #[arg(long = "G", value_name = "VALUE", allow_hyphen_values = true)]
    gravitational_constant: Option<f64>,
    /// nbody, si, cgs, solar-day, solar-year, cluster or gadget [default: the file's]
    #[arg(long, value_name = "NAME", value_parser = one_of::<UnitSystem>(), hide_possible_values = true)]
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

impl From<JobOptions> for Case {
    fn from(job: JobOptions) -> Case {
        Case { max_wall_time: job.max_wall_time, report: job.report(), ..Case::default() }
    }
}

impl From<End> for Case {
    fn from(End { until, steps, max_energy_error }: End) -> Case {
        Case { until, steps, max_energy_error, ..Case::default() }
    }
}

impl From<RunOptions> for Case {
    fn from(options: RunOptions) -> Case {
        let RunOptions {
            end,
            dt,
            integrator,
            collisions,
            escape_radius,
            snapshot_every,
            diagnostics_every,
        } = options;
        Case {
            dt,
            integrator,
            collisions,
            escape_radius,
            snapshot_every,
            diagnostics_every,
            ..end.into()
        }
    }
}

impl From<InitOptions> for Init {
    fn from(options: InitOptions) -> Init {
        let InitOptions {
            model,
            bodies,
            seed,
            w0,
            masses,
            binary_fraction,
            units,
            mass,
            radius,
            position,
            velocity,
        } = options;
        Init {
            model,
            bodies,
            seed,
            w0,
            masses,
            binary_fraction,
            units,
            mass,
            radius,
            position,
            velocity,
        }
    }
}

impl From<GravityOptions> for Case {
    fn from(options: GravityOptions) -> Case {
        let GravityOptions {
            gravity,
            force_error,
            precision,
            softening,
            potentials,
            gravitational_constant,
            units,
        } = options;
        Case {
            gravity,
            force_error,
            precision,
            softening,
            potentials,
            gravitational_constant,
            units,
            ..Case::default()
        }
    }
}
