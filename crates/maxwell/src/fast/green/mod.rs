//! G, the exact inverse of the operator in a stack of layers.
//!
//! Matrix products take a source to the modes of the axes b and a. Each pair of modes then has two
//! tridiagonal systems along z, and products take the field back. Only the lines that hold a source
//! or are asked for are transformed, and only the layers between those are solved.

mod chunk;
mod kernel;
mod lines;
mod modes;
mod patches;
mod stack;
mod whole;

use faer::reborrow::{Reborrow, ReborrowMut};
use ringfield_compute::{Simd, Team, even_part};

pub(super) use self::lines::Lines;
pub(super) use self::modes::{Modes, mode_count};
pub(super) use self::patches::Patches;
pub(super) use self::stack::Stack;
pub(super) use self::whole::Whole;

use self::chunk::Chunk;
use self::kernel::Kernel;
use self::stack::Coefficients;
use crate::dense::{LINE, Numbers};
use crate::operator::Operator;

/// The modes of b in a chunk, each with the most pairs of modes times layers that it is used for.
/// Wider chunks make better products, and narrower ones take less memory.
const WIDTHS: [(usize, usize); 2] = [(16, 1 << 17), (8, 1 << 20)];

pub(super) struct Green<'a> {
    modes: &'a [Modes; 2],
    layers: Vec<Coefficients>,
    kernel: Box<dyn Kernel>,
}

/// Each thread's chunks and room to work. It lasts from one frequency to the next.
#[derive(Default)]
pub(super) struct Factors {
    threads: Vec<(Vec<Chunk>, Numbers)>,
    /// Whether the chunks are kept, as for the many products of an iteration.
    keeps: bool,
    is_current: bool,
}

impl Factors {
    pub(super) fn kept() -> Factors {
        Factors { keeps: true, ..Factors::default() }
    }

    /// Call it when the frequency changes.
    pub(super) fn expire(&mut self) {
        self.is_current = false;
    }
}

impl<'a> Green<'a> {
    pub(super) fn new(
        operator: &Operator,
        modes: &'a [Modes; 2],
        stack: &Stack,
        simd: Simd,
    ) -> Green<'a> {
        Green { modes, layers: stack.coefficients(operator), kernel: kernel::select(simd) }
    }

    /// Gives `target` the field of `source`, or else of the source that it holds itself.
    pub(super) fn apply(
        &self,
        team: &Team,
        factors: &mut Factors,
        source: Option<&Lines>,
        target: &mut Lines,
    ) {
        let (own, window) = (target.own_modes(), target.window(source.unwrap_or(target)));
        let (mut rest, outline) = target.shared_mut();
        let source_outline = source.map_or(outline, |source| &source.outline);
        if outline.count == 0 || source_outline.count == 0 {
            return rest.fill(0.0.into());
        }
        let (threads, lines) =
            (team.threads().min(own.len() / LINE), own.start / LINE..own.end / LINE);
        factors.threads.resize_with(threads, Default::default);
        let mut tasks = Vec::new();
        for (thread, room) in factors.threads.iter_mut().enumerate() {
            let lines = even_part(&lines, thread, threads);
            let (rows, after) = rest.split_at_row_mut(lines.len() * LINE);
            rest = after;
            tasks.push((lines.start * LINE..lines.end * LINE, rows, room));
        }
        let size = self.modes[0].count * window.len();
        let width = WIDTHS
            .into_iter()
            .find(|&(width, most)| width * size <= most)
            .map_or(LINE, |(width, _)| width);
        let (keeps, is_current) = (factors.keeps, factors.is_current);
        team.for_each(tasks.into_iter(), |(share, mut rows, (chunks, work))| {
            chunks.resize_with(if keeps { share.len().div_ceil(width) } else { 1 }, Chunk::default);
            for (number, start) in share.clone().step_by(width).enumerate() {
                let (chunk, modes) = (
                    &mut chunks[if keeps { number } else { 0 }],
                    start..share.end.min(start + width),
                );
                if !is_current {
                    chunk.factor(self, modes.clone(), &window, work);
                }
                let rows = rows.rb_mut().subrows_mut(start - share.start, modes.len());
                let sources = source.map_or(rows.rb(), |source| {
                    source.shared().subrows(start - own.start, modes.len())
                });
                chunk.ascend(self, sources, source_outline, work);
                chunk.descend(self, rows, outline, work);
            }
        });
        factors.is_current = keeps;
    }
}
