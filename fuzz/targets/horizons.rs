//! Horizons' vector tables.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ringfield_fuzz::read_bodies(&[b"Target body name: A\n", bytes].concat());
});
