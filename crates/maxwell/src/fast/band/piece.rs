//! The band between two cut planes, which one thread factors.
//!
//! A cut is the band's Y and Z edges in a plane, and parts those below from those above. A piece
//! eliminates its interior by itself. What is left couples its two cuts, and passes up a chain of
//! pieces, each of which eliminates its lower cut. On a periodic X the first cut, the *seam*, is also
//! the last, and is carried along to the end.

use std::ops::Range;

use super::front::{Front, extend_add};
use super::tree::{Pattern, Tree};
use crate::Complex;
use crate::fast::marks::{At, BAND, IS_OPAQUE, Marks};
use crate::operator::{ENTRIES, Operator, columns};

/// The loss, as a share of ε, that keeps the band from resonating.
const SHIFT: f64 = 0.5;

pub(super) struct Piece {
    /// The band's number of each row: the interior, the lower cut, and the upper cut.
    rows: Vec<u32>,
    /// The band's edges in its planes.
    pub(super) own: Range<usize>,
    tree: Tree,
    /// The sizes of the two cuts.
    pub(super) cuts: [usize; 2],
    link: Link,
    /// Its part of a right-hand side or solution, in the tree's order.
    vector: Vec<Complex>,
    spare: Vec<Complex>,
}

/// A piece's dense step in the chain.
#[derive(Default)]
struct Link {
    front: Front,
    /// The places in the front of the two cuts.
    of_cuts: Vec<u32>,
    /// The places of what comes up from the piece below: the lower cut and the seam.
    of_carry: Vec<u32>,
    factors: Vec<Complex>,
    vector: Vec<Complex>,
}

impl Piece {
    /// The band's `edges` in `planes`. `None` if its factors would take more numbers than `limit`.
    pub(super) fn new(
        marks: &Marks,
        edges: &[At],
        planes: Range<i32>,
        has_lower_cut: bool,
        limit: usize,
    ) -> Option<Piece> {
        let from = |x: i32, component: usize| {
            edges.partition_point(|at| (at.x, at.component()) < (x, component))
        };
        let lower =
            if has_lower_cut { from(planes.start, 1)..from(planes.start + 1, 0) } else { 0..0 };
        let (own, upper) = (
            from(planes.start, 0)..from(planes.end, 0),
            from(planes.end, 1)..from(planes.end + 1, 0),
        );
        let interior = own.clone().filter(|number| !lower.contains(number));
        let rows: Vec<u32> = interior
            .chain(lower.clone())
            .chain(upper.clone())
            .map(|number| number as u32)
            .collect();
        let mut row_of = vec![None; upper.end - own.start];
        (0..).zip(&rows).for_each(|(row, &number)| row_of[number as usize - own.start] = Some(row));

        let (offsets, mut pattern) = ([0, 1, 2].map(columns), Pattern::default());
        for (row, at) in (0_u32..).zip(rows.iter().map(|&number| edges[number as usize])) {
            let entry = |(entry, &offset): (u32, _)| {
                let other =
                    marks.beside(at.slot(), offset).filter(|&other| marks.has(other, BAND))?;
                let is_faint =
                    other != at && marks.has(at, IS_OPAQUE) && marks.has(other, IS_OPAQUE);
                // Entries within the upper cut belong to the next piece.
                let is_ours = !is_faint && at.x.min(other.x) < planes.end;
                let number =
                    edges[own.start..upper.end].binary_search(&other).ok().filter(|_| is_ours)?;
                Some((row_of[number]?, row * ENTRIES as u32 + entry))
            };
            pattern.add_row((0..).zip(&offsets[at.component()]).filter_map(entry));
        }
        let (cuts, size) = ([lower.len(), upper.len()], rows.len());
        let room = limit.checked_sub(3 * (cuts[0] + cuts[1]).pow(2))?;
        let tree = Tree::new(&pattern, size - cuts[0] - cuts[1], room)?;
        Some(Piece {
            rows,
            own,
            tree,
            cuts,
            link: Link::default(),
            vector: vec![Complex::ZERO; size],
            spare: Vec::new(),
        })
    }

    /// Gives it its place in the chain.
    pub(super) fn link(&mut self, is_first: bool, is_last: bool, seam: usize) {
        let [lower, upper] = self.cuts;
        let (own_lower, own_upper) =
            (if is_first { 0 } else { lower }, if is_last { 0 } else { upper });
        let (at_seam, size) = (own_lower + own_upper, own_lower + own_upper + seam);
        let places = |start: usize, count: usize| start as u32..(start + count) as u32;
        let (lower, upper) =
            (places(if is_first { at_seam } else { 0 }, lower), places(own_lower, upper));
        let pivots = if is_last { size } else { own_lower };
        self.link = Link {
            front: Front { pivots, rest: size - pivots },
            of_cuts: lower.clone().chain(upper).collect(),
            of_carry: if is_first {
                Vec::new()
            } else {
                lower.chain(places(at_seam, seam)).collect()
            },
            ..Link::default()
        };
    }

    /// The unknowns that it swaps with the pieces below and above.
    pub(super) fn carried(&self) -> [usize; 2] {
        [self.link.of_carry.len(), self.link.front.rest]
    }

    /// The numbers in its factors.
    pub(super) fn stored(&self) -> usize {
        self.tree.stored() + self.link.front.stored()
    }

    /// Factors the interior, and gives the matrix that is left on the cuts.
    pub(super) fn factor(&mut self, operator: &Operator, edges: &[At]) -> Vec<Complex> {
        let shifted = |&number: &u32| {
            let (component, slot) =
                (edges[number as usize].component(), edges[number as usize].slot());
            let mut entries = operator.entries(component, slot);
            entries[0].im +=
                SHIFT * operator.k.powi(2) * operator.permittivity(component, slot).re.abs();
            entries
        };
        self.tree.factor(self.rows.iter().map(shifted).collect::<Vec<_>>().as_flattened())
    }

    /// Eliminates the lower cut from the matrix on the cuts and the one from below. Gives the next.
    pub(super) fn factor_link(&mut self, on_cuts: &[Complex], carry: &[Complex]) -> Vec<Complex> {
        let Link { front, of_cuts, of_carry, factors, .. } = &mut self.link;
        let mut numbers = vec![Complex::ZERO; front.size().pow(2)];
        for (matrix, places) in [(on_cuts, of_cuts), (carry, of_carry)] {
            extend_add(
                Front { pivots: 0, rest: places.len() },
                matrix,
                places,
                &mut numbers,
                front.size(),
            );
        }
        factors.resize(front.stored(), Complex::ZERO);
        front.eliminate(&mut numbers, factors);
        let columns = (front.pivots..front.size())
            .map(|column| &numbers[column * front.size() + front.pivots..][..front.rest]);
        columns.flatten().copied().collect()
    }

    /// Takes its rows of a right-hand side on the band, and eliminates the interior.
    pub(super) fn forward(&mut self, value: impl Fn(usize) -> Complex) {
        for (place, &row) in self.vector.iter_mut().zip(&self.tree.order) {
            let number = self.rows[row as usize] as usize;
            *place = if self.own.contains(&number) { value(number) } else { Complex::ZERO };
        }
        self.tree.forward(&mut self.vector, &mut self.spare);
    }

    /// Replaces what came from below with what goes on up.
    pub(super) fn forward_link(&mut self, carry: &mut Vec<Complex>) {
        let Link { front, of_cuts, of_carry, factors, vector } = &mut self.link;
        vector.clear();
        vector.resize(front.size(), Complex::ZERO);
        let on_cuts = &self.vector[self.rows.len() - of_cuts.len()..];
        let terms = of_cuts.iter().zip(on_cuts).chain(of_carry.iter().zip(&*carry));
        terms.for_each(|(&place, value)| vector[place as usize] += value);
        let (pivots, rest) = vector.split_at_mut(front.pivots);
        front.forward(factors, pivots, rest);
        rest.clone_into(carry);
    }

    /// Replaces the solution that came from above with the one that goes on down.
    pub(super) fn backward_link(&mut self, carry: &mut Vec<Complex>) {
        let Link { front, of_cuts, of_carry, factors, vector } = &mut self.link;
        vector[front.pivots..].copy_from_slice(carry);
        self.spare.clone_from(vector);
        front.backward(factors, &self.spare, &mut vector[..front.pivots]);
        let on_cuts = &mut self.vector[self.rows.len() - of_cuts.len()..];
        on_cuts
            .iter_mut()
            .zip(&*of_cuts)
            .for_each(|(value, &place)| *value = vector[place as usize]);
        *carry = of_carry.iter().map(|&place| vector[place as usize]).collect();
    }

    /// Solves for the interior. `solution` starts at its first edge, and may go on to its upper cut.
    pub(super) fn backward(&mut self, solution: &mut [Complex]) {
        self.tree.backward(&mut self.vector, &mut self.spare);
        for (&value, &row) in self.vector.iter().zip(&self.tree.order) {
            if let Some(place) = solution.get_mut(self.rows[row as usize] as usize - self.own.start)
            {
                *place = value;
            }
        }
    }
}
