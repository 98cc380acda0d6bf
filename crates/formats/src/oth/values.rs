//! The values after a key's `=`. Whatever follows the last one that a key takes is a comment.

use std::ops::RangeInclusive;
use std::str::SplitWhitespace;

use ringfield_maxwell::model::Place;

/// An error is the cause alone: the parser adds the line.
pub(super) type Parsed<T = ()> = Result<T, String>;

/// Beyond this, squares of lengths and frequencies would overflow.
const LARGEST: f64 = 1e100;

pub(super) struct Values<'a> {
    pub(super) key: &'a str,
    pub(super) line: usize,
    pub(super) words: SplitWhitespace<'a>,
}

impl<'a> Values<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.words.clone().next().is_none()
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.words.next().ok_or_else(|| format!("{} lacks its {what}", self.key))
    }

    pub(super) fn wrong(&self, what: &str, word: &str, expected: &str) -> String {
        let word: String = word.chars().take(40).collect();
        format!("the {what} of {} is {word:?}, but must be {expected}", self.key)
    }

    fn number_that(
        &mut self,
        what: &str,
        expected: &str,
        holds: impl Fn(f64) -> bool,
    ) -> Parsed<f64> {
        let word = self.word(what)?;
        let number =
            word.parse().ok().filter(|&number: &f64| number.abs() <= LARGEST && holds(number));
        number.ok_or_else(|| self.wrong(what, word, expected))
    }

    pub(super) fn number(&mut self, what: &str) -> Parsed<f64> {
        self.number_that(what, "a number", |_| true)
    }

    pub(super) fn positive(&mut self, what: &str) -> Parsed<f64> {
        self.number_that(what, "a number above 0", |number| number >= 1.0 / LARGEST)
    }

    pub(super) fn not_negative(&mut self, what: &str) -> Parsed<f64> {
        self.number_that(what, "0 or a number above it", |number| number >= 0.0)
    }

    pub(super) fn numbers<const N: usize>(&mut self, names: [&str; N]) -> Parsed<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, name) in numbers.iter_mut().zip(names) {
            *number = self.number(name)?;
        }
        Ok(numbers)
    }

    pub(super) fn whole(&mut self, what: &str, range: RangeInclusive<usize>) -> Parsed<usize> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        let holds = |number: f64| {
            number >= 0.0 && number.fract() == 0.0 && range.contains(&(number as usize))
        };
        Ok(self.number_that(what, &expected, holds)? as usize)
    }

    pub(super) fn flag(&mut self, what: &str) -> Parsed<bool> {
        Ok(self.whole(what, 0..=1)? == 1)
    }

    /// Which of `letters` the next word starts with, in either case.
    pub(super) fn letter(&mut self, what: &str, letters: &str) -> Parsed<usize> {
        let word = self.word(what)?;
        let found = word.chars().next().and_then(|first| letters.find(first.to_ascii_uppercase()));
        found.ok_or_else(|| self.wrong(what, word, &format!("one of the letters {letters}")))
    }

    pub(super) fn place(&mut self) -> Parsed<Place> {
        let axis = self.letter("direction", "XYZ")?;
        Ok(Place { axis, position: self.numbers(["x", "y", "z"])?, line: self.line })
    }
}
