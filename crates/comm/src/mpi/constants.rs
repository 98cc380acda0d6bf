//! The values that `mpi.h` gives its names, in each of the three binary interfaces.

use std::ffi::{c_int, c_void};

use libloading::os::unix::Library;

use crate::number::{NumberKind, Operation};

/// The C type of a communicator, datatype, operation or request.
pub(super) trait Handle: Copy + Default + Send + Sync + 'static {
    /// The handle that other languages pass round as this word.
    fn from_word(word: usize) -> Self;
}

impl Handle for c_int {
    fn from_word(word: usize) -> c_int {
        word as c_int
    }
}

impl Handle for usize {
    fn from_word(word: usize) -> usize {
        word
    }
}

/// `MPI_THREAD_SINGLE`, in all three.
pub(super) const THREAD_SINGLE: c_int = 0;

pub(super) struct Constants<H> {
    pub(super) comm_world: H,
    pub(super) info_null: H,
    pub(super) byte: H,
    /// `MPI_FLOAT`, `MPI_DOUBLE`, `MPI_INT64_T` and `MPI_UINT64_T`.
    numbers: [H; 4],
    /// `MPI_SUM`, `MPI_MIN` and `MPI_MAX`.
    operations: [H; 3],
    in_place: isize,
    status_ignore: isize,
    pub(super) thread_serialized: c_int,
    pub(super) comm_type_shared: c_int,
}

pub(super) const MPICH: Constants<c_int> = Constants {
    comm_world: 0x4400_0000,
    info_null: 0x1c00_0000,
    byte: 0x4c00_010d,
    numbers: [0x4c00_040a, 0x4c00_080b, 0x4c00_083a, 0x4c00_083e],
    operations: [0x5800_0003, 0x5800_0002, 0x5800_0001],
    in_place: -1,
    status_ignore: 1,
    thread_serialized: 2,
    comm_type_shared: 1,
};

/// The standard interface of MPI 5.
pub(super) const STANDARD: Constants<usize> = Constants {
    comm_world: 0x101,
    info_null: 0x130,
    byte: 0x247,
    numbers: [0x210, 0x214, 0x258, 0x259],
    operations: [0x21, 0x22, 0x23],
    in_place: 1,
    status_ignore: 0,
    thread_serialized: 2048,
    comm_type_shared: 221,
};

/// Open MPI's handles are the addresses of its symbols. `None` if `library` is another MPI.
pub(super) fn open_mpi(library: &Library) -> Option<Constants<usize>> {
    let address = |name: &str| {
        // SAFETY: the address is handed back to the library and never read here.
        let symbol = unsafe { library.get::<*mut c_void>(format!("ompi_mpi_{name}").as_bytes()) };
        Some(symbol.ok()?.into_raw() as usize)
    };
    Some(Constants {
        comm_world: address("comm_world")?,
        info_null: address("info_null")?,
        byte: address("byte")?,
        numbers: [address("float")?, address("double")?, address("int64_t")?, address("uint64_t")?],
        operations: [address("op_sum")?, address("op_min")?, address("op_max")?],
        in_place: 1,
        status_ignore: 0,
        thread_serialized: 2,
        comm_type_shared: 0,
    })
}

impl<H: Handle> Constants<H> {
    pub(super) fn datatype(&self, kind: NumberKind) -> H {
        self.numbers[kind as usize]
    }

    pub(super) fn operation(&self, operation: Operation) -> H {
        self.operations[operation as usize]
    }

    pub(super) fn in_place(&self) -> *const u8 {
        self.in_place as *const u8
    }

    pub(super) fn status_ignore(&self) -> *mut c_void {
        self.status_ignore as *mut c_void
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const NAMES: &str = "MPI_COMM_WORLD MPI_INFO_NULL MPI_BYTE MPI_FLOAT MPI_DOUBLE MPI_INT64_T \
        MPI_UINT64_T MPI_SUM MPI_MIN MPI_MAX MPI_IN_PLACE MPI_STATUS_IGNORE MPI_THREAD_SERIALIZED \
        MPI_COMM_TYPE_SHARED MPI_THREAD_SINGLE";

    /// Our values of `NAMES`, after the size of a handle.
    fn ours<H: Handle + TryInto<isize>>(constants: &Constants<H>) -> Vec<isize> {
        let Constants { comm_world, info_null, byte, numbers, operations, .. } = *constants;
        let handles = [&[comm_world, info_null, byte][..], &numbers, &operations].concat();
        let mut values = vec![size_of::<H>() as isize];
        values.extend(handles.into_iter().filter_map(|handle| handle.try_into().ok()));
        values.extend([constants.in_place, constants.status_ignore]);
        values.extend(
            [constants.thread_serialized, constants.comm_type_shared, THREAD_SINGLE]
                .map(|v| v as isize),
        );
        values
    }

    /// The values in the header that `compiler` uses, from a library that is loaded here, so that
    /// Open MPI's addresses are this process's.
    fn in_header(compiler: &str) -> Option<(Library, Vec<isize>)> {
        let folder = tempfile::tempdir().unwrap();
        let (source, object) = (folder.path().join("values.c"), folder.path().join("values.so"));
        let values: Vec<_> = NAMES.split_whitespace().map(|name| format!("(long){name}")).collect();
        let text = format!(
            "#include <mpi.h>\nlong values[] = {{sizeof(MPI_Comm), {}}};\n",
            values.join(", ")
        );
        std::fs::write(&source, text).unwrap();
        let mut command = Command::new(compiler);
        command.args(["-shared", "-fPIC", "-o"]).arg(&object).arg(&source);
        if !command.status().is_ok_and(|status| status.success()) {
            eprintln!("skipped: {compiler} and its mpi.h are not installed");
            return None;
        }
        // SAFETY: the library was just built, and its array has one value more than `values`.
        unsafe {
            let library = Library::new(&object).unwrap();
            let array = library.get::<*const isize>(b"values").unwrap().into_raw().cast::<isize>();
            Some((library, std::slice::from_raw_parts(array, values.len() + 1).to_vec()))
        }
    }

    fn required<T>(found: Option<T>) -> Option<T> {
        assert!(found.is_some() || std::env::var_os("RINGFIELD_REQUIRE_MPI").is_none());
        found
    }

    #[test]
    fn open_mpi_constants_match_the_header() {
        if let Some((library, values)) = required(in_header("mpicc.openmpi")) {
            assert_eq!(ours(&open_mpi(&library).unwrap()), values);
        }
    }

    #[test]
    fn mpich_constants_match_the_header() {
        if let Some((_, values)) = required(in_header("mpicc.mpich")) {
            assert_eq!(ours(&MPICH), values);
        }
    }

    #[test]
    fn standard_constants_match_the_header() {
        if let Some((_, values)) = in_header("mpicc_abi") {
            assert_eq!(ours(&STANDARD), values);
        }
    }
}
