//! A node of the tree, in the solver's own units.

use bytemuck::{Pod, Zeroable};
use ringfield_compute::axes;

use crate::vector::Vector;

/// All that decides whether two cells are far enough apart.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Cell {
    /// Of mass, if it has any.
    pub(super) centre: [f64; 3],
    /// It holds all its bodies.
    pub(super) radius: f64,
    pub(super) mass: f64,
    /// The mean of 1/|a|² over its bodies, as estimated.
    pub(super) sensitivity: f64,
    /// The least and the greatest ε² of its bodies.
    pub(super) softening: [f64; 2],
}

/// What a cell holds.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Link {
    /// A leaf's first body, or else the first of two children.
    pub(super) first: u32,
    pub(super) bodies: u32,
    pub(super) flags: u32,
    /// Its place among the tree's rows.
    pub(super) row: u32,
}

pub(super) const LEAF: u32 = 1;
/// It has a body whose field is wanted.
pub(super) const WANTED: u32 = 2;
/// Some of its bodies are this rank's, and some are another's.
pub(super) const OURS: u32 = 4;
pub(super) const THEIRS: u32 = 8;
/// It is the root of a branch, and of one that this rank does not have.
pub(super) const BRANCH: u32 = 16;
pub(super) const ABSENT: u32 = 32;

impl Link {
    #[inline(always)]
    pub(super) fn is(&self, flags: u32) -> bool {
        self.flags & flags == flags
    }

    pub(super) fn children(&self) -> [usize; 2] {
        [self.first as usize, self.first as usize + 1]
    }
}

#[inline(always)]
pub(super) fn offset(from: [f64; 3], to: [f64; 3]) -> Vector {
    Vector(to) - Vector(from)
}

impl Cell {
    /// The parent of two, with the radius that holds the cells `within` it.
    pub(super) fn joining<'a>([a, b]: [&Cell; 2], within: impl Iterator<Item = &'a Cell>) -> Cell {
        let mass = a.mass + b.mass;
        let share = if mass > 0.0 { b.mass / mass } else { 0.5 };
        // Counting from the heavier keeps the digits of a tight clump.
        let (from, to, share) = if share > 0.5 { (b, a, a.mass / mass) } else { (a, b, share) };
        let centre =
            axes!(|axis| from.centre[axis] + share * (to.centre[axis] - from.centre[axis]));
        let reach = |cell: &Cell| offset(centre, cell.centre).length() + cell.radius;
        Cell {
            centre,
            radius: within.map(reach).fold(0.0, f64::max),
            mass,
            sensitivity: 0.0,
            softening: [a.softening[0].min(b.softening[0]), a.softening[1].max(b.softening[1])],
        }
    }
}

/// That of the parent of the cells `a` and `b`.
pub(super) fn joint_sensitivity(cells: &[Cell], links: &[Link], [a, b]: [usize; 2]) -> f64 {
    let [in_a, in_b] = [a, b].map(|child| f64::from(links[child].bodies));
    (in_a * cells[a].sensitivity + in_b * cells[b].sensitivity) / (in_a + in_b)
}
