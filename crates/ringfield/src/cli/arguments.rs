//! The families of commands, and the options that they all take.

use std::path::PathBuf;

use crate::{Device, Machine, WallTime};
use clap::{Args, Parser, Subcommand};
use ringfield_comm::{Result, Session};

use super::cluster::Cluster;
use super::em::Em;
use super::names::one_of;
use super::nbody_options::Nbody;
use super::terminal::Terminal;
use super::tools::Tool;

/// Gravitational N-body and Maxwell simulation. The same command runs alone or under mpirun.
#[derive(Parser)]
#[command(name = "ringfield", version, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Threads on each rank [default: the cores that the rank may use]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// Print only warnings, errors and the result
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Where the arithmetic is done [default: cpu]
    #[arg(long, global = true, value_parser = one_of::<Device>(), hide_possible_values = true)]
    pub device: Option<Device>,
}

#[derive(Args)]
pub struct FolderOptions {
    /// The folder to write [default: the next free runs/NAME-001]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Replace an earlier run in that folder. Other files in it are kept
    #[arg(long)]
    pub overwrite: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Long runs")]
pub struct ContinueOptions {
    /// Go on with the run in the folder, or start it if there is none
    #[arg(long = "continue")]
    pub continues: bool,
    #[command(flatten)]
    pub job: JobOptions,
}

#[derive(Args)]
pub struct JobOptions {
    /// Draw no report.html
    #[arg(long)]
    no_report: bool,
    /// Stop with status 75 within this time, such as 3600, 2h or 02:00:00 [default: the Slurm job's]
    #[arg(long, value_name = "TIME")]
    pub max_wall_time: Option<WallTime>,
}

impl JobOptions {
    pub fn report(&self) -> Option<bool> {
        self.no_report.then_some(false)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Bodies under gravity
    #[command(subcommand)]
    Nbody(Nbody),
    /// Electromagnetic fields, from OpenTHFD and OpenFDTD models
    #[command(subcommand)]
    Em(Em),
    /// Check a cluster, and find how many ranks a job is worth
    #[command(subcommand)]
    Cluster(Box<Cluster>),
    #[command(flatten)]
    Tool(Tool),
}

impl Common {
    pub fn start(self, session: &Session) -> Result<(Machine, Terminal)> {
        self.device.map_or(Ok(()), Device::validate)?;
        Ok((
            Machine::new(session, self.threads)?,
            Terminal::new(session.world().is_root(), self.quiet),
        ))
    }
}
