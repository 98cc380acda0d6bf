//! A few modes of b with all modes of a: small enough for all their layers to stay in the cache.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};

use super::Green;
use super::kernel::{Waves, Work};
use super::lines::Outline;
use super::stack::Coefficients;
use crate::Complex;
use crate::dense::{Effect, Numbers, matrix, matrix_mut, multiply};

#[derive(Default)]
pub(super) struct Chunk {
    /// Its modes of b. They change faster than those of a.
    pub(super) modes: Range<usize>,
    pairs: usize,
    window: Range<usize>,
    waves: Numbers,
    /// For q and for g, one over the pivots of each layer of the window. A layer of zeros comes
    /// before and after.
    pivots: Numbers,
}

fn quarters(numbers: &mut [Complex]) -> Work<'_> {
    let mut parts = numbers.chunks_exact_mut(numbers.len() / 4);
    [(); 4].map(|()| parts.next().unwrap_or_default())
}

impl Chunk {
    /// Eliminates all layers outside `window`, from the ends inwards, and factors the rest.
    pub(super) fn factor(
        &mut self,
        green: &Green,
        modes: Range<usize>,
        window: &Range<usize>,
        spare: &mut Numbers,
    ) {
        let Green { modes: [along_a, along_b], layers, kernel } = green;
        let pairs = modes.len() * along_a.count;
        (self.pairs, self.window) = (pairs, window.clone());
        self.waves.resize(4 * pairs);
        let [s_a, s_b, squares, over_squares] = quarters(&mut self.waves);
        let values = along_a
            .values()
            .iter()
            .flat_map(|&a| along_b.values()[modes.clone()].iter().map(move |&b| (a, b)));
        for (pair, (a, b)) in values.enumerate() {
            let square = a * a + b * b;
            (s_a[pair], s_b[pair], squares[pair], over_squares[pair]) =
                (a, b, square, square.inv());
        }
        self.modes = modes;

        self.pivots.resize(2 * (window.len() + 2) * pairs);
        spare.resize(4 * pairs);
        let [from_above, from_below, unused, _] = quarters(spare);
        for (system, pivots) in self.pivots.chunks_exact_mut((window.len() + 2) * pairs).enumerate()
        {
            let row = |layer: usize| layers[layer].rows[system];
            [&mut *from_above, &mut *from_below, &mut pivots[..pairs]]
                .into_iter()
                .for_each(|part| part.fill(Complex::ZERO));
            pivots[(window.len() + 1) * pairs..].fill(Complex::ZERO);
            for layer in (window.end..layers.len()).rev() {
                kernel.eliminate(row(layer), row(layer - 1).next, squares, from_above, unused);
            }
            for layer in 0..window.end {
                if layer + 1 == window.end {
                    from_below
                        .iter_mut()
                        .zip(&*from_above)
                        .for_each(|(carry, more)| *carry += more);
                }
                let inverses = match layer.checked_sub(window.start) {
                    Some(place) => &mut pivots[(place + 1) * pairs..][..pairs],
                    None => &mut *unused,
                };
                kernel.eliminate(row(layer), row(layer).next, squares, from_below, inverses);
            }
        }
    }

    /// Those of a layer's q and of the lower one's g. `place` is 1 for the window's first layer.
    fn pivots(&self, place: usize) -> [&[Complex]; 2] {
        [place, self.window.len() + 1 + place]
            .map(|row| &self.pivots[row * self.pairs..][..self.pairs])
    }

    fn waves(&self) -> Waves<'_> {
        [0, 1, 2, 3].map(|part| &self.waves[part * self.pairs..][..self.pairs])
    }

    /// The numbers of the layers at `place` and below it.
    fn layers<'a>(
        &self,
        green: &'a Green,
        place: usize,
        nothing: &'a Coefficients,
    ) -> [&'a Coefficients; 2] {
        [place - 1, place].map(|place| match (1..=self.window.len()).contains(&place) {
            true => &green.layers[self.window.start + place - 1],
            false => nothing,
        })
    }

    fn work<'a>(&self, work: &'a mut [Complex], place: usize) -> [Work<'a>; 2] {
        let (below, here) =
            work[4 * (place - 1) * self.pairs..][..8 * self.pairs].split_at_mut(4 * self.pairs);
        [quarters(below), quarters(here)]
    }

    /// Transforms each layer of the source along a, and eliminates it.
    pub(super) fn ascend(
        &self,
        green: &Green,
        source: MatRef<Complex>,
        outline: &Outline,
        work: &mut Numbers,
    ) {
        let (along_a, nothing, top) =
            (&green.modes[0], Coefficients::default(), self.window.len() + 1);
        work.resize(4 * (top + 1) * self.pairs);
        work[..4 * self.pairs].fill(Complex::ZERO);
        // One more layer, of nothing, completes the last g and leaves a q of 0 for the way down.
        for place in 1..=top {
            let [below, mut here] = self.work(work, place);
            for (direction, plane) in here.iter_mut().enumerate().take(3) {
                let runs = if place < top {
                    &outline.runs[self.window.start + place - 1][direction][..]
                } else {
                    &[]
                };
                if runs.is_empty() {
                    plane.fill(Complex::ZERO);
                }
                for (term, run) in runs.iter().enumerate() {
                    let analysis =
                        along_a.analysis(direction == 0).subcols(run.slots.start, run.slots.len());
                    let plane = matrix_mut(plane, self.modes.len(), along_a.count);
                    multiply(
                        plane,
                        Effect::of_term(term),
                        source.subcols(run.first, run.slots.len()),
                        analysis.transpose(),
                    );
                }
            }
            green.kernel.ascend(
                self.layers(green, place, &nothing),
                self.waves(),
                self.pivots(place),
                below,
                here,
            );
        }
    }

    /// Finds each layer's field, and transforms it back along a to the lines of the target.
    pub(super) fn descend(
        &self,
        green: &Green,
        mut target: MatMut<Complex>,
        outline: &Outline,
        work: &mut Numbers,
    ) {
        let (along_a, nothing) = (&green.modes[0], Coefficients::default());
        let (work, top) = work.split_at_mut(4 * (self.window.len() + 1) * self.pairs);
        let [_, q, _, _] = quarters(top);
        for layer in (outline.layers.start.max(self.window.start)..self.window.end).rev() {
            let place = layer + 1 - self.window.start;
            let [below, here] = self.work(work, place);
            green.kernel.descend(
                self.layers(green, place, &nothing),
                self.waves(),
                self.pivots(place),
                q,
                below,
                here,
            );
            for (direction, (plane, runs)) in
                self.work(work, place)[1].iter().zip(&outline.runs[layer]).enumerate()
            {
                for run in runs {
                    let synthesis =
                        along_a.synthesis(direction == 0).subrows(run.slots.start, run.slots.len());
                    let plane = matrix(plane, self.modes.len(), along_a.count);
                    multiply(
                        target.rb_mut().subcols_mut(run.first, run.slots.len()),
                        Effect::Set,
                        plane,
                        synthesis.transpose(),
                    );
                }
            }
        }
    }
}
