//! The MPI functions in use, with the signatures that the standard gives them.
//!
//! Their status codes are not read: MPI's default error handler aborts the job.

use std::ffi::{c_char, c_int, c_void};

use libloading::os::unix::Library;

use super::constants::Handle;

type In = *const u8;
type Out = *mut u8;
type Int = c_int;
type Status = *mut c_void;

macro_rules! functions {
    ($($name:ident = $symbol:literal ($($parameter:ty),*);)+) => {
        pub(super) struct Functions<H> {
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) -> Int,)+
        }

        impl<H: Handle> Functions<H> {
            /// # Safety
            /// `library` must be an MPI whose handles are `H`, and must stay loaded.
            pub(super) unsafe fn load(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: the caller vouches for the signatures.
                unsafe { Ok(Functions { $($name: *library.get($symbol.as_bytes())?,)+ }) }
            }
        }
    };
}

functions! {
    initialized = "MPI_Initialized"(*mut Int);
    finalized = "MPI_Finalized"(*mut Int);
    init_thread = "MPI_Init_thread"(*mut Int, *mut c_void, Int, *mut Int);
    query_thread = "MPI_Query_thread"(*mut Int);
    get_library_version = "MPI_Get_library_version"(*mut c_char, *mut Int);
    finalize = "MPI_Finalize"();
    abort = "MPI_Abort"(H, Int);

    comm_rank = "MPI_Comm_rank"(H, *mut Int);
    comm_size = "MPI_Comm_size"(H, *mut Int);
    comm_split = "MPI_Comm_split"(H, Int, Int, *mut H);
    comm_split_type = "MPI_Comm_split_type"(H, Int, Int, H, *mut H);
    comm_free = "MPI_Comm_free"(*mut H);

    send = "MPI_Send"(In, Int, H, Int, Int, H);
    recv = "MPI_Recv"(Out, Int, H, Int, Int, H, Status);
    sendrecv = "MPI_Sendrecv"(In, Int, H, Int, Int, Out, Int, H, Int, Int, H, Status);
    isend = "MPI_Isend"(In, Int, H, Int, Int, H, *mut H);
    irecv = "MPI_Irecv"(Out, Int, H, Int, Int, H, *mut H);
    sendrecv_replace = "MPI_Sendrecv_replace"(Out, Int, H, Int, Int, Int, Int, H, Status);
    get_count = "MPI_Get_count"(Status, H, *mut Int);
    test = "MPI_Test"(*mut H, *mut Int, Status);
    wait = "MPI_Wait"(*mut H, Status);

    barrier = "MPI_Barrier"(H);
    ibarrier = "MPI_Ibarrier"(H, *mut H);
    bcast = "MPI_Bcast"(Out, Int, H, Int, H);
    ibcast = "MPI_Ibcast"(Out, Int, H, Int, H, *mut H);
    allgatherv = "MPI_Allgatherv"(In, Int, H, Out, *const Int, *const Int, H, H);
    iallgatherv = "MPI_Iallgatherv"(In, Int, H, Out, *const Int, *const Int, H, H, *mut H);
    reduce = "MPI_Reduce"(In, Out, Int, H, H, Int, H);
    ireduce = "MPI_Ireduce"(In, Out, Int, H, H, Int, H, *mut H);
    allreduce = "MPI_Allreduce"(In, Out, Int, H, H, H);
    iallreduce = "MPI_Iallreduce"(In, Out, Int, H, H, H, *mut H);
}
