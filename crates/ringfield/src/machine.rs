//! The ranks, threads and vector instructions that a job runs on.

use ringfield_comm::{Comm, Error, Operation, Result, Session};
use ringfield_compute::{Simd, Team, process};
use ringfield_formats::Remark;
use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::Observer;
use crate::case_file::Problem;

/// The most threads on one rank.
const MAX_THREADS: usize = 1024;
const SIMD_VARIABLE: &str = "RINGFIELD_SIMD";

/// Where the arithmetic is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Device {
    /// The processor.
    Cpu,
    /// A graphics card. No solver runs on one, so asking for it is an error.
    Gpu,
}

impl Device {
    /// Refuses a device that no solver runs on.
    pub fn validate(self) -> Result<()> {
        check_device(Some(self)).map_err(Problem::into_error)
    }
}

/// What a job runs on.
pub struct Machine {
    /// The ranks.
    pub world: Comm,
    /// This rank's threads.
    pub team: Team,
    /// The vector instructions, which are the same on all ranks.
    pub simd: Simd,
    /// The MPI library, if there is one.
    pub library: Option<String>,
    /// Whether some rank has several threads, and more of them than cores.
    is_overcommitted: bool,
    /// This rank's share of its node's cores.
    pub(crate) share: f64,
    /// The vector instructions that this rank would use alone.
    pub(crate) own_simd: Simd,
}

impl Machine {
    /// All ranks of `session`, each with `threads`, or else with its share of its node's cores.
    /// Collective.
    pub fn new(session: &Session, threads: Option<usize>) -> Result<Machine> {
        let library = session.library().map(String::from);
        Ok(Machine { library, ..Machine::on(session.world(), threads)? })
    }

    /// The same on any communicator. Collective.
    pub fn on(world: &Comm, threads: Option<usize>) -> Result<Machine> {
        let allowed = process::allowed_cores();
        // A container's quota can be less than the cores that it may run on.
        let quota = process::parallelism().min(allowed.len()) as f64 / allowed.len() as f64;
        let share = world.claim_cores(&allowed) * quota;
        let cores = (share as usize).max(1);
        let threads = threads.unwrap_or(cores.min(MAX_THREADS));
        let team = check_threads(Some(threads)).map_err(Problem::into_error).and_then(|()| {
            Team::new(threads)
                .map_err(|cause| Error::failure(format!("cannot start {threads} threads: {cause}")))
        });
        let (team, own_simd) = world.agree(team.and_then(|team| Ok((team, chosen_simd()?))))?;
        // Kernels round differently and pack bodies differently, so all ranks use the narrowest.
        let simd = <Simd as VariantArray>::VARIANTS
            [world.all_reduce_value(own_simd as u64, Operation::Min) as usize];
        let is_overcommitted = world.first_rank_where(threads > cores).is_some();
        Ok(Machine {
            world: world.clone(),
            team,
            simd,
            library: None,
            is_overcommitted,
            share,
            own_simd,
        })
    }

    /// Whether any rank has less than a core. Collective.
    pub(crate) fn shares_cores(&self) -> bool {
        self.world.first_rank_where(self.share < 1.0).is_some()
    }

    pub(crate) fn warn_if_overcommitted(&self, observer: &mut dyn Observer) {
        if self.is_overcommitted {
            let warning = "a rank has more threads than cores, which is slower. Lower --threads, or \
                           have the launcher give each rank more (Open MPI: --map-by slot:pe=THREADS)";
            observer.remark(Remark::Warning(warning.into()));
        }
    }
}

pub(crate) fn check_threads(threads: Option<usize>) -> Result<(), Problem> {
    match threads.filter(|threads| !(1..=MAX_THREADS).contains(threads)) {
        Some(threads) => Err(Problem {
            key: "threads",
            cause: format!("must be from 1 to {MAX_THREADS}, not {threads}"),
        }),
        None => Ok(()),
    }
}

pub(crate) fn check_device(device: Option<Device>) -> Result<(), Problem> {
    match device {
        Some(Device::Gpu) => {
            Err(Problem { key: "device", cause: "must be cpu: no solver runs on a GPU".into() })
        }
        _ => Ok(()),
    }
}

fn chosen_simd() -> Result<Simd> {
    let name = std::env::var_os(SIMD_VARIABLE).unwrap_or_default();
    if name.is_empty() {
        return Ok(Simd::widest());
    }
    name.to_string_lossy().parse().ok().filter(|simd: &Simd| simd.is_available()).ok_or_else(|| {
        let available: Vec<_> = Simd::available().map(|simd| simd.to_string()).collect();
        let available = available.join(", ");
        Error::input(format!(
            "{SIMD_VARIABLE} is {name:?}, but this processor's kernels are {available}"
        ))
    })
}
