//! Groups of bodies that travel, packed with their sums as one message.

use bytemuck::{Zeroable, cast_slice_mut};
use ringfield_compute::CacheLine;

use super::kernel::Shape;

const WORDS_A_LINE: usize = size_of::<CacheLine>() / size_of::<f64>();

/// All groups' totals, then their partial sums, then their positions and masses. The totals come
/// first so that they can go home alone.
pub(super) type Parcel = Vec<CacheLine>;

/// Consecutive groups of visiting bodies, in the kernel's own packing.
pub(super) struct Visitors<'a> {
    /// The first group's number, on the same count as the home's.
    pub(super) first_group: usize,
    pub(super) groups: usize,
    pub(super) sources: &'a [f64],
    pub(super) sums: Sums<'a>,
}

/// The sums that travel. Both are empty where forces are not mutual.
#[derive(Default)]
pub(super) struct Sums<'a> {
    /// For each group and component, a value for each body.
    pub(super) totals: &'a mut [f64],
    /// In mixed precision, the `f32` terms that are not yet in the totals.
    pub(super) partials: &'a mut [f64],
}

/// The size of a parcel of `words`.
pub(super) fn bytes(words: usize) -> usize {
    words.div_ceil(WORDS_A_LINE) * size_of::<CacheLine>()
}

/// Makes `parcel` long enough for `words`, without the spare room that a `Vec` would add.
#[inline]
pub(super) fn resize(parcel: &mut Parcel, words: usize) {
    let lines = words.div_ceil(WORDS_A_LINE);
    parcel.reserve_exact(lines.saturating_sub(parcel.len()));
    parcel.resize(lines, CacheLine::zeroed());
}

/// The sources and sums of a parcel of `groups`.
#[inline]
pub(super) fn open<'a>(
    parcel: &'a mut Parcel,
    shape: &Shape,
    groups: usize,
) -> (&'a mut [f64], Sums<'a>) {
    let (totals, rest) = cast_slice_mut(parcel).split_at_mut(groups * shape.total_words);
    let (partials, sources) = rest.split_at_mut(groups * shape.partial_words);
    (&mut sources[..groups * shape.source_words], Sums { totals, partials })
}

impl<'a> Visitors<'a> {
    /// Splits off the first `groups`.
    pub(super) fn split_off(&mut self, shape: &Shape, groups: usize) -> Visitors<'a> {
        let Sums { totals, partials } = std::mem::take(&mut self.sums);
        let (totals, other_totals) = totals.split_at_mut(groups * shape.total_words);
        let (partials, other_partials) = partials.split_at_mut(groups * shape.partial_words);
        let (sources, other_sources) = self.sources.split_at(groups * shape.source_words);
        let first_group = self.first_group;
        *self = Visitors {
            first_group: first_group + groups,
            groups: self.groups - groups,
            sources: other_sources,
            sums: Sums { totals: other_totals, partials: other_partials },
        };
        Visitors { first_group, groups, sources, sums: Sums { totals, partials } }
    }
}
