//! Joining the ranks that a launcher started, and leaving them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::Comm;
use crate::mpi::{Launcher, Library, linked_to};

/// This process's membership of a job. Dropping it shuts MPI down, if it was started here.
pub struct Session {
    world: Comm,
    library: Option<Arc<dyn Library>>,
    launcher: Option<&'static str>,
}

impl Session {
    /// Joins the job of the launcher that started this process. Without a launcher it makes a
    /// world of one rank, and loads no MPI.
    ///
    /// `RINGFIELD_MPI_LIBRARY` names the library to load in place of the launcher's own.
    pub fn start() -> Result<Session, StartError> {
        Session::join(true)
    }

    /// The same for a program with one thread, as after `MPI_Init` in C. Open MPI then leaves its
    /// locks out, which takes a third off a short message within a node. A call from any other
    /// thread panics.
    pub fn start_unthreaded() -> Result<Session, StartError> {
        Session::join(false)
    }

    /// A world of this process alone, whatever started it.
    pub fn solo() -> Session {
        Session { world: Comm::solo(), library: None, launcher: None }
    }

    /// Joins the ranks of a communicator that other code in this process has, such as mpi4py. The
    /// session's world is a copy of it, so their messages never meet. Collective.
    ///
    /// # Safety
    /// `handle` must be a live intracommunicator, as C has it, of the MPI library that the shared
    /// object at `library` is or is linked to.
    #[allow(unsafe_code)]
    pub unsafe fn adopt(library: &Path, handle: usize) -> Result<Session, StartError> {
        let library = linked_to(library).map_err(|message| StartError { message, speaks: true })?;
        // SAFETY: the caller vouches for the handle, and it is used only within this call.
        let theirs = Comm::new(unsafe { library.clone().borrow(handle) }, Arc::default());
        let launcher = Some(Launcher::detect().map_or("another program", |launcher| launcher.name));
        Ok(Session { world: theirs, library: Some(library), launcher }.apart())
    }

    /// The same with a copy of its world, for a process in which other code uses MPI too. Collective.
    pub fn apart(mut self) -> Session {
        self.world = self.world.split(0, 0);
        self
    }

    fn join(threaded: bool) -> Result<Session, StartError> {
        let Some(launcher) = Launcher::detect() else {
            return Ok(Session::solo());
        };
        // A library can be missing on one node alone, so each node speaks for itself.
        let library = launcher
            .load_library(threaded)
            .map_err(|message| StartError { message, speaks: launcher.is_first_on_node() })?;
        let world = Comm::new(library.clone().world(), Arc::default());
        let mismatch = launcher.mismatch(world.size(), library.description());
        let session = Session { world, library: Some(library), launcher: Some(launcher.name) };
        match mismatch {
            Some(message) => Err(StartError { message, speaks: launcher.is_first() }),
            None => Ok(session),
        }
    }

    /// The communicator of all ranks.
    pub fn world(&self) -> &Comm {
        &self.world
    }

    /// The MPI library's name, version and file, if one is loaded.
    pub fn library(&self) -> Option<&str> {
        self.library.as_ref().map(|library| library.description())
    }

    /// The kind of launcher that started this process, if one did.
    pub fn launcher(&self) -> Option<&'static str> {
        self.launcher
    }

    /// Ends every rank of the job with `status`. Without MPI it does nothing.
    pub fn abort(&self, status: i32) {
        self.library.iter().for_each(|library| library.abort(status));
    }

    /// Makes a panic on any thread end the whole job, whose other ranks would wait for ever.
    pub fn abort_on_panic(&self) {
        let Some(library) = self.library.clone() else { return };
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            library.abort(1);
        }));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        match &self.library {
            Some(library) if std::thread::panicking() => library.abort(1),
            Some(library) if library.is_ours() => {
                // Over TCP, an MPICH rank that ends waits for an acknowledgement from each rank that it
                // has sent to, and stops answering once it has them all. So each sends to every other,
                // and all leave that call before any begins to end: then each waits for all.
                if library.description().starts_with("MPICH")
                    && self.world.split_by_node().size() < self.world.size()
                {
                    self.world.all_to_all(vec![vec![0_u8]; self.world.size()]);
                    std::thread::sleep(Duration::from_millis(250));
                }
                library.finalize();
            }
            _ => {}
        }
    }
}

/// Why this process could not join its job. The ranks cannot talk, so each has its own copy.
#[derive(Debug)]
pub struct StartError {
    message: String,
    speaks: bool,
}

impl StartError {
    /// Calls `print` on the one rank that should speak for the others. Those pause, because a
    /// launcher kills the job as soon as any rank exits with an error.
    pub fn report_once(&self, print: impl FnOnce(&StartError)) {
        if self.speaks { print(self) } else { std::thread::sleep(Duration::from_secs(2)) }
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for StartError {}
