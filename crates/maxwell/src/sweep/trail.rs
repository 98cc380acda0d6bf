//! The last few solves, from which the next one's start is extrapolated.

use std::collections::VecDeque;

use crate::Complex;
use crate::fast::Fast;

const KEPT: usize = 6;
/// A frequency that is further off than this many of the last steps gets no guess.
const REACH: f64 = 2.5;

#[derive(Default)]
pub(crate) struct Trail {
    generation: usize,
    /// Each frequency, with its source on the support.
    solves: VecDeque<(f64, Vec<Complex>)>,
}

impl Trail {
    pub(crate) fn add(&mut self, hz: f64, fast: &Fast) {
        self.solves.retain(|solve| solve.0 != hz && fast.generation == self.generation);
        self.solves.truncate(KEPT - 1);
        self.solves.push_front((hz, fast.source.clone()));
        self.generation = fast.generation;
    }

    /// Lagrange's polynomial through them, at `hz`, and the generation of their support.
    pub(crate) fn guess(&self, hz: f64) -> Option<(usize, Vec<Complex>)> {
        let (last, before) = (self.solves.front()?, self.solves.get(1)?);
        let mut guess = Some(vec![Complex::ZERO; last.1.len()])
            .filter(|_| (hz - last.0).abs() <= REACH * (last.0 - before.0).abs())?;
        for (own, source) in &self.solves {
            let others = self.solves.iter().filter(|other| other.0 != *own);
            let weight: f64 = others.map(|other| (hz - other.0) / (own - other.0)).product();
            guess.iter_mut().zip(source).for_each(|(sum, value)| *sum += weight * value);
        }
        Some((self.generation, guess))
    }
}
