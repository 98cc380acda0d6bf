//! Tipsy's snapshots.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if matches!(bytes.get(12..16), Some([3, 0, 0, 0] | [0, 0, 0, 3])) {
        ringfield_fuzz::read_bodies(bytes);
    }
});
