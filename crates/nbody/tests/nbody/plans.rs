use proptest::prelude::{prop_oneof, proptest};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use ringfield_comm::in_process;
use ringfield_compute::{Simd, Team};
use ringfield_nbody::gravity::{self, Field, Precision, Settings, Want};
use ringfield_nbody::models;

use crate::support::SOLVERS;

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_rank_sends_just_what_its_plan_says(
        size in prop_oneof![0.0..3.0_f64, 3.0..4.0_f64],
        ranks in 1..=16_usize,
        threads in 1..=3_usize,
        solver in select(&SOLVERS[..]),
        precision in select(&[Precision::Double, Precision::Mixed][..]),
        simd in select(Simd::available().collect::<Vec<_>>()),
    ) {
        let total = 10_f64.powf(size) as usize;
        let settings = Settings { solver, precision, simd, ..Settings::default() };
        let sent = in_process(ranks, |world| {
            let (team, mut field) = (Team::new(threads).unwrap(), Field::default());
            let system = models::line(world, settings.layout(), total).unwrap();
            let mut gravity = gravity::solver(&system, &team, settings).unwrap();
            [Want::Potential, Want::Acceleration].map(|want| {
                let before = world.traffic();
                gravity.evaluate(&system.bodies, want, &mut field);
                (world.traffic().messages - before.messages, world.traffic().bytes - before.bytes)
            })
        });
        let plans = [Want::Potential, Want::Acceleration].map(|want| gravity::plan(settings, total, ranks, threads, want));
        for (rank, [with_potentials, without]) in sent.into_iter().enumerate() {
            let [first, second] = plans.each_ref().map(|plan| plan(rank).messages);
            // Evaluating potentials also agrees on the kernel's two scales.
            let scales = u64::from(ranks > 1);
            assert_eq!(with_potentials, (first.messages + scales, first.bytes + 16 * scales));
            assert_eq!(without, (second.messages, second.bytes));
        }
    }
}
