//! OpenTHFD's and OpenFDTD's models.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = ringfield_formats::oth::parse(&String::from_utf8_lossy(bytes));
});
