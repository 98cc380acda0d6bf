//! Sums whose result does not depend on the order of the terms, and so not on the ranks.

use crate::{Comm, Operation};

const DIGIT_BITS: usize = 32;
/// Finite doubles span 2,098 bits. The last digit takes all carries.
const DIGITS: usize = 67;
/// The exponent of the least significant bit, that of the smallest subnormal number.
const LEAST_EXPONENT: i32 = -1074;
/// Each term adds less than 2³² to a digit, so an `i64` holds this many before it must carry.
const TERMS_BETWEEN_CARRIES: u32 = 1 << 30;

/// A sum of `f64`s held without rounding, as a long fixed-point number (Kulisch's accumulator).
///
/// ```
/// let sum: ringfield_comm::ExactSum = [1e300, 1.0, -1e300].into_iter().collect();
/// assert_eq!(sum.value(), 1.0);
/// ```
#[derive(Clone, Debug)]
pub struct ExactSum {
    digits: [i64; DIGITS],
    non_finite_terms: i64,
    terms_since_carry: u32,
}

impl Default for ExactSum {
    fn default() -> ExactSum {
        ExactSum { digits: [0; DIGITS], non_finite_terms: 0, terms_since_carry: 0 }
    }
}

impl ExactSum {
    /// Adds a term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        if !term.is_finite() {
            self.non_finite_terms += 1;
            return;
        }
        let bits = term.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as usize;
        let mantissa = bits & ((1 << 52) - 1) | u64::from(exponent > 0) << 52;
        let position = exponent.saturating_sub(1);
        let shifted = u128::from(mantissa) << (position % DIGIT_BITS);
        let sign = if term < 0.0 { -1 } else { 1 };
        for (place, digit) in self.digits[position / DIGIT_BITS..][..3].iter_mut().enumerate() {
            *digit += sign * i64::from((shifted >> (place * DIGIT_BITS)) as u32);
        }
        self.terms_since_carry += 1;
        if self.terms_since_carry == TERMS_BETWEEN_CARRIES {
            self.carry();
        }
    }

    /// The sum, rounded to the nearest `f64`. It is NaN if any term was not finite.
    pub fn value(&self) -> f64 {
        if self.non_finite_terms > 0 {
            return f64::NAN;
        }
        let mut magnitude = self.clone();
        magnitude.carry();
        let negative = magnitude.digits[DIGITS - 1] < 0;
        if negative {
            magnitude.digits = magnitude.digits.map(|digit| -digit);
            magnitude.carry();
        }
        let top = magnitude.digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
        let (low, high) = magnitude.digits[..=top].split_at(top.saturating_sub(2));
        let leading = high.iter().rev().fold(0, |sum, &digit| sum << DIGIT_BITS | digit as u128);
        // A set last bit stands for the digits left out, so that ties round the right way.
        let rounded = (leading | u128::from(low.iter().any(|&digit| digit != 0))) as f64;
        let exponent = LEAST_EXPONENT + (low.len() * DIGIT_BITS) as i32;
        let value = rounded * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
        if negative { -value } else { value }
    }

    fn carry(&mut self) {
        for place in 0..DIGITS - 1 {
            self.digits[place + 1] += self.digits[place] >> DIGIT_BITS;
            self.digits[place] &= (1 << DIGIT_BITS) - 1;
        }
        self.terms_since_carry = 0;
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> ExactSum {
        let mut sum = ExactSum::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Comm {
    /// The totals of `sums` over all ranks, with the same bits however the terms were shared out.
    /// Collective.
    pub fn total<const N: usize>(&self, mut sums: [ExactSum; N]) -> [f64; N] {
        let mut words = Vec::with_capacity(N * (DIGITS + 1));
        for sum in &mut sums {
            sum.carry();
            words.extend(sum.digits);
            words.push(sum.non_finite_terms);
        }
        self.all_reduce(&mut words, Operation::Sum);
        for (sum, words) in sums.iter_mut().zip(words.chunks_exact(DIGITS + 1)) {
            sum.digits.copy_from_slice(&words[..DIGITS]);
            sum.non_finite_terms = words[DIGITS];
        }
        sums.map(|sum| sum.value())
    }
}
