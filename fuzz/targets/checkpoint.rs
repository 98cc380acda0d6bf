//! Checkpoints as they are, and cut into frames whose checksums are right.
#![no_main]

use ringfield_comm::{Comm, Layout};
use ringfield_formats::checkpoint::read_system;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut framed = b"Ringfield checkpoint for nbody, format 1\n".to_vec();
    let mut sum = crc32fast::Hasher::new();
    sum.update(&framed);
    for contents in bytes.split(|&byte| byte == 0xff) {
        let frame = [&(contents.len() as u64).to_le_bytes(), contents].concat();
        sum.update(&frame);
        framed.extend(frame.into_iter().chain(sum.clone().finalize().to_le_bytes()));
    }
    for file in [bytes, &framed] {
        ringfield_fuzz::with_file(file, |path| {
            let _ = read_system(&Comm::solo(), path, |_: &u8| Layout::Cyclic);
        });
    }
});
