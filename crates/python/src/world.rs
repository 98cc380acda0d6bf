//! The ranks that a call runs on, and the command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, RwLock};

use pyo3::prelude::*;
use ringfield::Machine;
use ringfield::cli::Invocation;
use ringfield::comm::{Comm, Error, Result, Session, StartError};

use crate::attend::Manner;
use crate::convert::raise;

#[pyclass(frozen, module = "ringfield._native")]
pub struct World {
    pub comm: Comm,
    #[pyo3(get)]
    is_launched: bool,
    /// The last one that was used, with the threads that were asked for. Threads take long to start.
    machine: Mutex<Option<(Option<usize>, Arc<Machine>)>>,
    session: RwLock<Option<Session>>,
}

impl World {
    fn new(session: Result<Session, StartError>) -> PyResult<World> {
        let session = session.map_err(|error| raise(Error::input(error.to_string())))?;
        let (comm, is_launched) = (session.world().clone(), session.launcher().is_some());
        Ok(World { comm, is_launched, machine: Mutex::default(), session: Some(session).into() })
    }

    fn with_session<R>(&self, work: impl FnOnce(&Session) -> Result<R>) -> Result<R> {
        let session = self.session.read().expect("only `close` writes");
        work(session.as_ref().ok_or_else(|| Error::input("MPI has ended"))?)
    }

    /// Collective.
    pub fn machine(&self, threads: Option<usize>) -> PyResult<Arc<Machine>> {
        let mut last = self.machine.lock().expect("nothing panics with it");
        let is_known = last.as_ref().is_some_and(|last| last.0 == threads);
        if self.comm.size() > 1 && self.comm.first_rank_where(!is_known).is_some() || !is_known {
            *last = Some((
                threads,
                self.with_session(|session| Machine::new(session, threads)).map_err(raise)?.into(),
            ));
        }
        Ok(last.as_ref().expect("it has just been made").1.clone())
    }
}

#[pymethods]
impl World {
    #[staticmethod]
    fn start(py: Python) -> PyResult<World> {
        World::new(py.detach(|| Session::start().map(Session::apart)))
    }

    #[staticmethod]
    fn solo() -> PyResult<World> {
        World::new(Ok(Session::solo()))
    }

    #[staticmethod]
    #[allow(unsafe_code)]
    fn adopt(py: Python, library: PathBuf, handle: usize) -> PyResult<World> {
        // SAFETY: `_world.py` gives mpi4py's own module, and a communicator that it has checked.
        World::new(py.detach(|| unsafe { Session::adopt(&library, handle) }))
    }

    #[getter]
    fn rank(&self) -> usize {
        self.comm.rank()
    }

    #[getter]
    fn size(&self) -> usize {
        self.comm.size()
    }

    fn first_rank_to_differ(&self, py: Python, digest: u64) -> Option<usize> {
        py.detach(|| self.comm.first_rank_where(digest != self.comm.broadcast_value(digest, 0)))
    }

    fn first_rank_where(&self, py: Python, holds: bool) -> Option<usize> {
        py.detach(|| self.comm.first_rank_where(holds))
    }

    fn execute(
        &self,
        py: Python,
        program: Vec<OsString>,
        arguments: Vec<OsString>,
    ) -> PyResult<String> {
        Manner { stays: false, ..Manner::LOCAL }.attend(py, |listener| {
            let invocation =
                Invocation { program, arguments, is_asked_to_stop: listener.stop_flag() };
            let result = self.with_session(|session| invocation.execute(session))?;
            Ok(self.comm.broadcast_text(&result, 0))
        })
    }

    fn share(&self, py: Python, text: &str) -> String {
        py.detach(|| self.comm.broadcast_text(text, 0))
    }

    fn abort(&self, status: i32) {
        self.session
            .read()
            .iter()
            .flat_map(|session| session.iter())
            .for_each(|session| session.abort(status));
    }

    fn close(&self, py: Python) {
        py.detach(|| {
            self.session.write().map(|mut session| drop(session.take())).unwrap_or_default()
        });
    }
}

#[pyfunction]
pub fn main(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| Invocation { program, arguments, ..Invocation::default() }.main())
}
