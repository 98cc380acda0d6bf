//! Messages that hold any value which `serde` can write, and waits that leave the core free.

use std::thread::sleep;
use std::time::Duration;

use ringfield_comm::{Comm, Tag};
use serde::Serialize;
use serde::de::DeserializeOwned;

const TAG: Tag = 0;
const NAP: Duration = Duration::from_millis(5);

pub(crate) fn send(comm: &Comm, value: &impl Serialize, to: usize) {
    let bytes = postcard::to_stdvec(value).expect("messages are plain data");
    comm.send(&[bytes.len()], to, TAG);
    comm.send(&bytes, to, TAG);
}

pub(crate) fn receive<T: DeserializeOwned>(comm: &Comm, from: usize) -> T {
    let mut length = [0_usize];
    comm.receive(&mut length, from, TAG);
    let mut bytes = vec![0_u8; length[0]];
    comm.receive(&mut bytes, from, TAG);
    postcard::from_bytes(&bytes).expect("the same program wrote them")
}

/// Gives rank 0 every rank's `value`, and the others none. Collective.
pub(crate) fn gather<T: Serialize + DeserializeOwned>(comm: &Comm, value: T) -> Vec<T> {
    if !comm.is_root() {
        send(comm, &value, 0);
        return Vec::new();
    }
    std::iter::once(value).chain((1..comm.size()).map(|rank| receive(comm, rank))).collect()
}

/// Runs `work` on the ranks that are `chosen`, which must include rank 0. The others sleep, since
/// waiting inside MPI would keep their cores busy. Collective.
pub(crate) fn only_on<R>(comm: &Comm, chosen: bool, work: impl FnOnce(&Comm) -> R) -> Option<R> {
    let (group, is_awake) = (comm.split(chosen.into(), 0), comm.all_gather_value(u8::from(chosen)));
    if !chosen {
        let mut alarm = comm.start_receive(vec![0_u8], 0, TAG);
        while !alarm.test() {
            sleep(NAP);
        }
        return None;
    }
    let result = work(&group);
    let sleepers = (0..comm.size()).filter(|&rank| comm.is_root() && is_awake[rank] == 0);
    sleepers.for_each(|rank| comm.send(&[0_u8], rank, TAG));
    Some(result)
}
