//! The radii within given shares of the mass, without sorting or moving the bodies.

use ringfield_comm::{Comm, Operation};

/// The digits of an `f32` radius are settled from the top, with one message for each.
const DIGIT_BITS: u32 = 4;
const VALUES: usize = 1 << DIGIT_BITS;
/// The whole mass as an integer, whose sums do not depend on their order.
const WHOLE: f64 = (1_u64 << 60) as f64;

/// `stars` gives each one's radius and share of the mass. Collective.
pub(super) fn radii<const N: usize>(
    comm: &Comm,
    stars: impl Iterator<Item = (f64, f64)>,
    shares: [f64; N],
) -> [f64; N] {
    let mut left: Vec<(u32, u64)> =
        stars.map(|(radius, share)| ((radius as f32).to_bits(), (share * WHOLE) as u64)).collect();
    let (mut found, mut wanted) = ([0_u32; N], shares.map(|share| (share * WHOLE) as u64));
    for shift in (0..u32::BITS).step_by(DIGIT_BITS as usize).rev() {
        let mut masses = [[0; VALUES]; N];
        left.retain(|&(bits, mass)| {
            let matching = masses
                .iter_mut()
                .zip(found)
                .filter(|(_, start)| (bits ^ start) >> shift >> DIGIT_BITS == 0);
            matching.map(|(masses, _)| masses[(bits >> shift) as usize % VALUES] += mass).count()
                > 0
        });
        comm.all_reduce(masses.as_flattened_mut(), Operation::Sum);
        for ((found, wanted), masses) in found.iter_mut().zip(&mut wanted).zip(masses) {
            let mut digit = 0;
            while digit + 1 < VALUES && masses[digit] < *wanted {
                *wanted -= masses[digit];
                digit += 1;
            }
            *found |= (digit as u32) << shift;
        }
    }
    found.map(|bits| f32::from_bits(bits).into())
}
