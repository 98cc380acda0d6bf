//! The signals that ask a run to stop at a checkpoint.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ringfield_comm::{Comm, Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use signal_hook::flag;

/// A flag that each of them sets. A second Ctrl-C ends a lone process at once. A rank can get one
/// signal twice, from the terminal and from its launcher, which has its own way to end it.
pub fn listen(world: &Comm) -> Result<Arc<AtomicBool>> {
    let is_asked = Arc::new(AtomicBool::new(false));
    let register = || {
        if world.size() == 1 {
            flag::register_conditional_default(SIGINT, is_asked.clone())?;
        }
        [SIGINT, SIGTERM, SIGUSR1]
            .into_iter()
            .try_for_each(|signal| flag::register(signal, is_asked.clone()).map(drop))
    };
    let refusal = |cause| Error::failure(format!("cannot listen for signals: {cause}"));
    world.agree(register().map_err(refusal)).map(|()| is_asked)
}
