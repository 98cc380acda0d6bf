//! A few edges of the slab, to and from the modes of their lines.
//!
//! Neighbouring lines with edges in about the same places make a patch, which is one dense matrix.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use ringfield_compute::Team;

use super::lines::{Line, Lines};
use super::modes::{Modes, mode_count};
use crate::Complex;
use crate::dense::{Effect, Numbers, matrix, matrix_mut, multiply};
use crate::fast::marks::At;
use crate::operator::Operator;

/// A gap this short is cheaper to fill with zeros than to skip.
const SHORT_GAP: usize = 3;
/// Starting another product costs about as much as this many more edges in one.
const EDGES_A_PRODUCT: usize = 24;
/// So that threads have several to share.
const MOST_LINES: usize = 96;
const NO_EDGE: u32 = u32::MAX;

struct Patch {
    /// Whether its edges run along b, and so lie at its cells.
    centred: bool,
    lines: usize,
    /// The slots along b that it holds.
    runs: Vec<Range<usize>>,
    length: usize,
}

pub(in crate::fast) struct Patches {
    pub(in crate::fast) lines: Lines,
    patches: Vec<Patch>,
    /// The patches' numbers, line after line.
    pub(in crate::fast) values: Numbers,
    /// The edge that each of those belongs to.
    sources: Vec<u32>,
}

/// The runs that cover `slots`, which are in order.
fn runs_over(slots: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for next in slots {
        match runs.last_mut() {
            Some(last) if next.start <= last.end + SHORT_GAP => last.end = last.end.max(next.end),
            _ => runs.push(next),
        }
    }
    runs
}

fn length(runs: &[Range<usize>]) -> usize {
    runs.iter().map(Range::len).sum()
}

impl Patches {
    /// Also gives each edge's place in `values`. Collective.
    pub(in crate::fast) fn new(
        operator: &Operator,
        axes: [usize; 3],
        edges: &[At],
    ) -> (Patches, Vec<u32>) {
        let (grid, [a, b, z]) = (operator.grid, axes);
        let key = |(edge, at): (usize, &At)| {
            let slot = |axis: usize| grid.axes[axis].wrap(at.slot()[axis]) as u32;
            let direction = axes.iter().take_while(|&&axis| axis != at.component()).count();
            ([slot(z), direction as u32, slot(a)], slot(b) as usize, edge)
        };
        let mut keys: Vec<(Line, usize, usize)> = edges.iter().enumerate().map(key).collect();
        keys.sort_unstable();
        let lines: Vec<_> = keys.chunk_by(|one, other| one.0 == other.0).collect();

        let mut patches: Vec<Patch> = Vec::new();
        for line in &lines {
            let (centred, runs) =
                (line[0].0[1] == 1, runs_over(line.iter().map(|key| key.1..key.1 + 1)));
            let own = Patch { centred, lines: 1, length: length(&runs), runs };
            match patches.last().and_then(|last| last.joined(&own)) {
                Some(joined) => *patches.last_mut().expect("it was just read") = joined,
                None => patches.push(own),
            }
        }
        let (mut sources, mut places, mut rest) = (Vec::new(), vec![0; edges.len()], lines.iter());
        for patch in &patches {
            for line in rest.by_ref().take(patch.lines) {
                let mut keys = line.iter().peekable();
                for slot in patch.runs.iter().cloned().flatten() {
                    // A periodic X can bring one edge in twice.
                    let mut source = NO_EDGE;
                    while let Some(&(_, _, edge)) = keys.next_if(|key| key.1 == slot) {
                        (places[edge], source) = (sources.len() as u32, edge as u32);
                    }
                    sources.push(source);
                }
            }
        }
        let own: Vec<Line> = lines.iter().map(|line| line[0].0).collect();
        let lines =
            Lines::new(&operator.slab.comm, &own, grid.axes[z].slots, mode_count(&grid.axes[b]));
        (Patches { lines, patches, values: Numbers::zeros(sources.len()), sources }, places)
    }

    /// Gives the lines the modes of `vector`, which has a number for each edge. Collective.
    pub(in crate::fast) fn analyse(&mut self, team: &Team, modes: &Modes, vector: &[Complex]) {
        self.for_each(team, modes, |patch, sources, values, line_modes| {
            let value = |&source: &u32| vector.get(source as usize).copied().unwrap_or_default();
            values.iter_mut().zip(sources).for_each(|(place, source)| *place = value(source));
            let (mut lines, mut rest) = (
                matrix_mut(line_modes, modes.count, patch.lines),
                matrix(values, patch.length, patch.lines),
            );
            for (term, run) in patch.runs.iter().enumerate() {
                let part;
                (part, rest) = rest.split_at_row(run.len());
                multiply(
                    lines.rb_mut(),
                    Effect::of_term(term),
                    modes.analysis(patch.centred).subcols(run.start, run.len()),
                    part,
                );
            }
        });
        self.lines.share();
    }

    /// Fills `values` from the lines' modes. Collective.
    pub(in crate::fast) fn synthesise(&mut self, team: &Team, modes: &Modes) {
        self.lines.bring_home();
        self.for_each(team, modes, |patch, _, values, line_modes| {
            let (lines, mut rest) = (
                matrix(line_modes, modes.count, patch.lines),
                matrix_mut(values, patch.length, patch.lines),
            );
            for run in &patch.runs {
                let part;
                (part, rest) = rest.split_at_row_mut(run.len());
                multiply(
                    part,
                    Effect::Set,
                    modes.synthesis(patch.centred).subrows(run.start, run.len()),
                    lines,
                );
            }
        });
    }

    /// `work` gets each patch with its sources, its values and its lines' modes.
    fn for_each(
        &mut self,
        team: &Team,
        modes: &Modes,
        work: impl Fn(&Patch, &[u32], &mut [Complex], &mut [Complex]) + Sync,
    ) {
        let (mut sources, mut values, mut lines) =
            (&self.sources[..], &mut *self.values, self.lines.own_lines_mut());
        let tasks = self.patches.iter().map_while(|patch| {
            let size = ..patch.length * patch.lines;
            Some((
                patch,
                sources.split_off(size)?,
                values.split_off_mut(size)?,
                lines.split_off_mut(..patch.lines * modes.count)?,
            ))
        });
        team.for_each_run(tasks, |(patch, sources, values, lines)| {
            work(patch, sources, values, lines)
        });
    }
}

impl Patch {
    /// The two as one, unless that is more work.
    fn joined(&self, other: &Patch) -> Option<Patch> {
        if self.centred != other.centred || self.lines == MOST_LINES {
            return None;
        }
        let mut both = [&self.runs[..], &other.runs].concat();
        both.sort_unstable_by_key(|run| run.start);
        let runs = runs_over(both.into_iter());
        let joined = Patch {
            centred: self.centred,
            lines: self.lines + other.lines,
            length: length(&runs),
            runs,
        };
        let cost =
            |patch: &Patch| (patch.lines + 2) * patch.length + EDGES_A_PRODUCT * patch.runs.len();
        (cost(&joined) <= cost(self) + cost(other)).then_some(joined)
    }
}
