//! Text tables, and the times that options take.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = String::from_utf8_lossy(bytes).parse::<ringfield_nbody::units::Time>();
    ringfield_fuzz::read_bodies(bytes);
});
