//! Ending a job whose ranks do not hear from each other.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use ringfield_comm::Comm;
use ringfield_compute::process;

use crate::cli::terminal::print_error;

const SECONDS: u64 = 30;
/// A large job makes more connections.
const RANKS_A_SECOND: usize = 200;
/// Rank 0 speaks first, and its exit ends the others.
const LATER: u64 = 5;

/// Exits with an error unless the result is dropped in time.
pub fn set(world: &Comm) -> Sender<()> {
    let seconds =
        SECONDS + (world.size() / RANKS_A_SECOND) as u64 + LATER * u64::from(!world.is_root());
    let ((sender, receiver), rank) = (channel(), world.rank());
    std::thread::spawn(move || {
        if receiver.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout) {
            print_error(&format!(
                "rank {rank}, on {}, has waited {seconds} s for other ranks, so some hosts cannot reach each other. \
                 Check the firewall, and the interface that MPI uses (Open MPI: --mca btl_tcp_if_include; MPICH: -iface)",
                process::host_name()
            ));
            std::process::exit(1);
        }
    });
    sender
}
