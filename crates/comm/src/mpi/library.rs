//! Opening an MPI library, telling its interface, and starting and ending it.

use std::ffi::{CStr, c_int};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Arc;

use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_NOW};

use super::constants::{self, Constants, Handle, THREAD_SINGLE};
use super::functions::Functions;
use super::gate::enter;
use super::transport::Communicator;
use crate::transport::Transport;

/// The largest `MPI_MAX_LIBRARY_VERSION_STRING` of any interface.
const VERSION_LENGTH: usize = 8192;

/// An initialised MPI library, whatever its handles are.
pub(crate) trait Library: Send + Sync {
    fn description(&self) -> &str;
    fn world(self: Arc<Self>) -> Box<dyn Transport>;
    /// # Safety
    /// `handle` must be a communicator of this library that outlives the result.
    unsafe fn borrow(self: Arc<Self>, handle: usize) -> Box<dyn Transport>;
    /// Whether it was started here, and is still to be ended here.
    fn is_ours(&self) -> bool;
    fn finalize(&self);
    fn abort(&self, status: i32);
}

pub(super) struct Binding<H> {
    pub(super) functions: Functions<H>,
    pub(super) constants: Constants<H>,
    description: String,
    initialised_here: bool,
}

pub(super) fn open(path: &Path) -> Result<unix::Library, libloading::Error> {
    // SAFETY: an MPI library's initialisers ask nothing of the process. Its plug-ins need its
    // symbols to be global.
    unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }
}

/// The library that the shared object at `path` is, or is linked to.
pub(crate) fn linked_to(path: &Path) -> Result<Arc<dyn Library>, String> {
    let opened = open(path).map_err(|cause| format!("cannot load {}: {cause}", path.display()))?;
    initialise(opened, path, true)
}

/// Only if `threaded` may any thread but this one call the library.
pub(super) fn initialise(
    library: unix::Library,
    path: &Path,
    threaded: bool,
) -> Result<Arc<dyn Library>, String> {
    // It stays loaded for good: its exit handlers and threads outlive any owner.
    let library = &*Box::leak(Box::new(library));
    if has_standard_interface(library) {
        Binding::initialise(library, constants::STANDARD, path, threaded)
    } else if let Some(constants) = constants::open_mpi(library) {
        Binding::initialise(library, constants, path, threaded)
    } else {
        Binding::initialise(library, constants::MPICH, path, threaded)
    }
}

fn has_standard_interface(library: &unix::Library) -> bool {
    type GetVersion = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
    let (mut major, mut minor) = (0, 0);
    // SAFETY: this is the standard's signature, and the call is allowed before `MPI_Init`.
    unsafe {
        if let Ok(get_version) = library.get::<GetVersion>(b"MPI_Abi_get_version") {
            get_version(&mut major, &mut minor);
        }
    }
    major > 0
}

impl<H: Handle> Binding<H> {
    fn initialise(
        library: &'static unix::Library,
        constants: Constants<H>,
        path: &Path,
        threaded: bool,
    ) -> Result<Arc<dyn Library>, String> {
        const ENDED: &str = "MPI has been finalised, and cannot start twice in one process";
        // SAFETY: the constants, and so `H`, were picked for this library.
        let functions = unsafe { Functions::load(library) }
            .map_err(|cause| format!("{} is not an MPI 3 library: {cause}", path.display()))?;
        let entered = enter().ok_or(ENDED)?;
        let wanted = if threaded { constants.thread_serialized } else { THREAD_SINGLE };
        let mut version = [0_u8; VERSION_LENGTH];
        let (mut length, mut initialized, mut finalized, mut level) = (0, 0, 0, 0);
        // SAFETY: the pointers are to live values of the sizes that the standard asks for.
        unsafe {
            (functions.get_library_version)(version.as_mut_ptr().cast(), &mut length);
            (functions.initialized)(&mut initialized);
            (functions.finalized)(&mut finalized);
            if finalized != 0 {
                return Err(ENDED.into());
            } else if initialized != 0 {
                (functions.query_thread)(&mut level);
            } else {
                (functions.init_thread)(null_mut(), null_mut(), wanted, &mut level);
            }
        }
        let version = CStr::from_bytes_until_nul(&version).unwrap_or_default().to_string_lossy();
        let name: Vec<_> =
            version.split([',', '\n']).next().unwrap_or_default().split_whitespace().collect();
        let description = format!("{} ({})", name.join(" "), path.display());
        if level < wanted {
            return Err(format!("{description} does not provide MPI_THREAD_SERIALIZED"));
        }
        if !threaded {
            entered.reserve();
        }
        let initialised_here = initialized == 0;
        Ok(Arc::new(Binding { functions, constants, description, initialised_here }))
    }
}

impl<H: Handle> Library for Binding<H> {
    fn description(&self) -> &str {
        &self.description
    }

    fn world(self: Arc<Self>) -> Box<dyn Transport> {
        let handle = self.constants.comm_world;
        Box::new(Communicator::borrowed(self, handle))
    }

    unsafe fn borrow(self: Arc<Self>, handle: usize) -> Box<dyn Transport> {
        Box::new(Communicator::borrowed(self, H::from_word(handle)))
    }

    fn is_ours(&self) -> bool {
        let mut has_ended = 0;
        // SAFETY: the call is allowed at any time, and on any thread.
        unsafe { (self.functions.finalized)(&mut has_ended) };
        self.initialised_here && has_ended == 0
    }

    fn finalize(&self) {
        if let Some(mut entered) = enter() {
            entered.close();
            // SAFETY: MPI is running, and the gate refuses every later call.
            unsafe { (self.functions.finalize)() };
        }
    }

    fn abort(&self, status: i32) {
        // SAFETY: the process ends here. The lock is not taken, since its holder may be stuck.
        unsafe { (self.functions.abort)(self.constants.comm_world, status) };
    }
}
