//! The communication crate, in one process and under each real MPI.

mod algorithms;
mod exact_sum;
mod operations;
mod partition;

/// Quick property tests that try the same cases each time.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
