//! Which visitors a home body meets.

use std::ops::Range;

/// The visiting groups that a home group meets whole.
#[derive(Clone, Copy)]
pub(in crate::gravity) enum Partners {
    /// Those with lower numbers.
    Lower,
    /// Those with higher numbers.
    Higher,
    /// The next half of a ring of `groups`. `lap` is `groups` for visitors past its end, else 0.
    HalfRing { groups: usize, lap: usize },
}

impl Partners {
    #[inline(always)]
    pub(super) fn of(self, group: usize) -> Range<usize> {
        match self {
            Partners::Lower => 0..group,
            Partners::Higher => group + 1..usize::MAX,
            Partners::HalfRing { groups, lap } => {
                (group + 1).saturating_sub(lap)..half_ring_end(group, groups).saturating_sub(lap)
            }
        }
    }
}

/// One past the last partner of `group` in a ring of `groups`, counted on past the ring's end.
#[inline(always)]
pub(in crate::gravity) fn half_ring_end(group: usize, groups: usize) -> usize {
    let half = groups / 2;
    // In an even ring, opposite groups reach each other. The two halves take those pairs in turn.
    let takes_opposite =
        if group < half { group.is_multiple_of(2) } else { (group - half) % 2 == 1 };
    group + half + usize::from(groups % 2 == 1 || takes_opposite)
}

/// The lanes that a home body meets in the visiting group that has its own group's number.
#[derive(Clone, Copy, strum::VariantArray)]
pub(in crate::gravity) enum OwnPartners {
    Higher,
    SameOrHigher,
    Others,
}

impl OwnPartners {
    pub(super) fn include(self, home_lane: usize, lane: usize) -> bool {
        match self {
            OwnPartners::Higher => lane > home_lane,
            OwnPartners::SameOrHigher => lane >= home_lane,
            OwnPartners::Others => lane != home_lane,
        }
    }
}
