//! Which launcher started this process, and which library belongs to it.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::library::{self, Library};

const OPEN_MPI: &[&str] = &["libmpi.so.40"];
const MPICH: &[&str] = &["libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12", "libmpi_abi.so.1"];
const OVERRIDE: &str = "RINGFIELD_MPI_LIBRARY";
const SLURM_SIZE: &str = "SLURM_STEP_NUM_TASKS";

pub(crate) struct Launcher {
    pub(crate) name: &'static str,
    /// The variable that gives the job's size, and its value.
    size: Option<(&'static str, usize)>,
    /// Libraries to try, the likeliest first.
    libraries: [&'static [&'static str]; 2],
}

fn number(variable: &str) -> Option<usize> {
    env::var(variable).ok()?.parse().ok()
}

impl Launcher {
    pub(crate) fn detect() -> Option<Launcher> {
        let is_set = |variable| number(variable).is_some();
        let (name, size_variable, libraries) = if is_set("OMPI_COMM_WORLD_SIZE") {
            ("Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", [OPEN_MPI, &[]])
        } else if is_set("PMI_SIZE") && !is_set("SLURM_PROCID") || is_set("MPI_LOCALRANKID") {
            ("an MPICH-family mpirun", "PMI_SIZE", [MPICH, &[]])
        } else if is_set("PMIX_RANK") {
            ("a PMIx launcher", SLURM_SIZE, [OPEN_MPI, MPICH])
        } else if is_set("PMI_RANK") {
            ("a PMI launcher", "PMI_SIZE", [MPICH, OPEN_MPI])
        } else if number(SLURM_SIZE).is_some_and(|tasks| tasks > 1) {
            ("srun", SLURM_SIZE, [MPICH, OPEN_MPI])
        } else {
            return None;
        };
        let size = number(size_variable).map(|size| (size_variable, size));
        Some(Launcher { name, size, libraries })
    }

    pub(crate) fn is_first(&self) -> bool {
        first_is_zero(["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"])
    }

    pub(crate) fn is_first_on_node(&self) -> bool {
        first_is_zero([
            "OMPI_COMM_WORLD_LOCAL_RANK",
            "MPI_LOCALRANKID",
            "SLURM_LOCALID",
            "PMI_RANK",
        ])
    }

    /// Loads and initialises the library that the user named, or else the launcher's.
    pub(crate) fn load_library(&self, threaded: bool) -> Result<Arc<dyn Library>, String> {
        if let Some(path) = env::var_os(OVERRIDE).filter(|path| !path.is_empty()) {
            let opened = library::open(path.as_ref())
                .map_err(|cause| format!("cannot load the library in {OVERRIDE}: {cause}"))?;
            return library::initialise(opened, path.as_ref(), threaded);
        }
        let names = self.libraries.concat();
        let beside_launcher = launcher_library_folder()
            .into_iter()
            .flat_map(|folder| names.iter().map(move |name| folder.join(name)));
        for path in beside_launcher.chain(names.iter().map(PathBuf::from)) {
            if let Ok(opened) = library::open(&path) {
                return library::initialise(opened, &path, threaded);
            }
        }
        Err(format!(
            "{} started this program, but its MPI library ({}) cannot be loaded. Load your \
             cluster's MPI module, or set {OVERRIDE} to the library's path",
            self.name,
            names.join(" or ")
        ))
    }

    /// Says so if MPI found other ranks than the launcher started. A library that does not speak
    /// the launcher's protocol runs each process as a job of its own, without complaint.
    pub(crate) fn mismatch(&self, mpi_size: usize, library: &str) -> Option<String> {
        let (variable, size) = self.size.filter(|&(_, size)| size != mpi_size)?;
        let advice =
            if variable == SLURM_SIZE { "Try `srun --mpi=pmix`" } else { "Use its mpirun" };
        Some(format!(
            "the launcher and the MPI library do not match: {} started {size} ranks \
             ({variable}={size}), but {library} sees {mpi_size}. {advice}, or set {OVERRIDE} to \
             the library that belongs to the launcher",
            self.name
        ))
    }
}

fn first_is_zero(variables: [&str; 4]) -> bool {
    variables.into_iter().find_map(number).unwrap_or(0) == 0
}

/// `PREFIX/lib`, for a parent process in `PREFIX/bin`. Launchers from conda or pip put their
/// library there, and on no search path.
fn launcher_library_folder() -> Option<PathBuf> {
    let parent = std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    let prefix = Path::parent(parent.as_ref().ok()?.parent()?)?;
    // The system's own folder must not win over a module that set LD_LIBRARY_PATH.
    (prefix != "/usr").then(|| prefix.join("lib"))
}
