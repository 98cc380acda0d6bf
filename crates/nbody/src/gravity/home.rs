//! Bodies that stay on their rank, with their running sums.

use std::mem::take;
use std::ops::Range;

use ringfield_compute::CacheLine;

use super::kernel::Shape;

/// Consecutive groups of a rank's own bodies. Only the last group may be short.
#[derive(Default)]
pub(super) struct Home<'a> {
    /// The first group's number, on the same count as the visitors'.
    pub(super) first_group: usize,
    pub(super) masses: &'a [f64],
    pub(super) positions: &'a [[f64; 3]],
    /// Three vectors for each body, whose lanes are added up only at the end. Zero between uses.
    pub(super) lanes: &'a mut [CacheLine],
    pub(super) accelerations: &'a mut [[f64; 3]],
    /// Empty unless potentials are wanted.
    pub(super) potentials: &'a mut [f64],
}

impl<'a> Home<'a> {
    /// Lends out the groups in each of `ranges`, which must ascend without overlapping.
    #[inline]
    pub(super) fn stripes<'b>(
        &'b mut self,
        shape: &'b Shape,
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> impl Iterator<Item = Home<'b>> {
        let mut rest = Home {
            first_group: self.first_group,
            masses: self.masses,
            positions: self.positions,
            lanes: &mut *self.lanes,
            accelerations: &mut *self.accelerations,
            potentials: &mut *self.potentials,
        };
        ranges.map(move |range| {
            if range.start > rest.first_group {
                rest.split_off(shape, range.start - rest.first_group);
            }
            rest.split_off(shape, range.len())
        })
    }

    /// Splits off the first `groups`.
    #[inline]
    pub(super) fn split_off(&mut self, shape: &Shape, groups: usize) -> Home<'a> {
        fn front<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            let (count, front) = (count.min(rest.len()), take(rest));
            let (front, back) = front.split_at_mut(count);
            *rest = back;
            front
        }
        let bodies = self.masses.len().min(groups * shape.width);
        let (first_group, masses, positions) = (self.first_group, self.masses, self.positions);
        self.first_group += groups;
        (self.masses, self.positions) = (&masses[bodies..], &positions[bodies..]);
        Home {
            first_group,
            masses: &masses[..bodies],
            positions: &positions[..bodies],
            lanes: front(&mut self.lanes, groups * shape.lane_lines),
            accelerations: front(&mut self.accelerations, bodies),
            potentials: front(&mut self.potentials, bodies),
        }
    }
}
