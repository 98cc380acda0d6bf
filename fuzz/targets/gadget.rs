//! Gadget-2's binary formats.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if matches!(bytes, [0, 1, 0, 0, ..] | [0, 0, 1, 0, ..] | [_, _, _, _, b'H', ..]) {
        ringfield_fuzz::read_bodies(bytes);
    }
});
