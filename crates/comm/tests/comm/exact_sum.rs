use proptest::collection::vec;
use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL};
use proptest::prelude::proptest;
use ringfield_comm::{ExactSum, in_process};

fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    ExactSum::from_iter(terms).value()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn equals_the_rounded_sum_of_integers(terms in vec((-1_i64 << 52..1 << 52, 0..60), 0..99)) {
        let integers = terms.iter().map(|&(mantissa, shift)| i128::from(mantissa) << shift);
        assert_eq!(sum(integers.clone().map(|term| term as f64)), integers.sum::<i128>() as f64);
    }

    #[test]
    fn one_term_survives_any_cancellation(
        terms in vec(POSITIVE | NEGATIVE | NORMAL | SUBNORMAL, 1..50),
    ) {
        let opposites = terms[1..].iter().map(|term| -term);
        assert_eq!(sum(terms.iter().copied().chain(opposites)), terms[0]);
    }

    #[test]
    fn ranks_do_not_change_the_total(terms in vec(-1e9..1e9, 0..200), ranks in 1..=16_usize) {
        let totals = in_process(ranks, |world| {
            world.total([terms.iter().copied().skip(world.rank()).step_by(ranks).collect()])
        });
        assert_eq!(totals, vec![[sum(terms)]; ranks]);
    }
}

#[test]
fn a_term_that_is_not_finite_spoils_the_total_on_every_rank() {
    let totals = in_process(3, |world| {
        world.total([[[1.0, f64::INFINITY, 2.0][world.rank()]].into_iter().collect()])
    });
    assert!(totals.iter().all(|[total]| total.is_nan()));
    assert_eq!(sum([f64::MAX, f64::MAX]), f64::INFINITY);
}
