//! B, the inverse of the operator on the band next to the metal.
//!
//! It is exact however the band is cut among ranks and threads, so those change no iteration count.

mod front;
mod piece;
mod tree;

use std::ops::Range;

use ringfield_comm::{Comm, Tag};

use self::piece::Piece;
use super::marks::{At, BAND};
use super::sparse::Sparse;
use super::stage::Setting;
use crate::Complex;
use crate::operator::columns;
use crate::slab::neighbours_of;
use ringfield_compute::Team;

const TAG: Tag = 3;
/// The fewest edges that are worth a thread.
const LEAST_PIECE: usize = 600;
/// Its matrices are indexed by 32 bits.
const MOST_EDGES: usize = 50_000_000;

pub(super) struct Band {
    comm: Comm,
    /// Those of the slab, and of the planes beside it.
    edges: Vec<At>,
    own: Range<usize>,
    /// The support's row of each of the slab's own.
    rows: Vec<u32>,
    pieces: Vec<Piece>,
    /// The ranks that have the planes beside the slab.
    neighbours: [Option<usize>; 2],
    /// The first edge of the slab's top plane.
    top: usize,
    /// The operator's rows of the support, and columns of the band.
    matrix: Sparse,
    /// The last correction, on all `edges`.
    solution: Vec<Complex>,
}

impl Band {
    /// `None` if any rank's factors would take more than `memory` bytes. Collective.
    pub(super) fn new(
        Setting { team, operator, marks, support }: Setting,
        memory: f64,
    ) -> Option<Band> {
        let (comm, x) = (&operator.slab.comm, &operator.grid.axes[0]);
        let (start, end) = (operator.slab.planes.start as i32, operator.slab.planes.end as i32);
        let edges = marks.edges(start as isize - 1..end as isize + 1, BAND);
        let from = |x: i32| edges.partition_point(|at| at.x < x);
        let own = from(start)..from(end);

        let count = team.threads().min(own.len() / LEAST_PIECE).max(1);
        let mut ends: Vec<i32> =
            (1..count).map(|piece| edges[own.start + piece * own.len() / count].x).collect();
        ends.insert(0, start);
        ends.push(end);
        ends.dedup();
        let limit = (memory / size_of::<Complex>() as f64) as usize / (ends.len() - 1);
        let mut pieces: Vec<Option<Piece>> = ends[1..].iter().map(|_| None).collect();
        team.for_each(
            pieces.iter_mut().zip(ends.windows(2)).filter(|_| edges.len() <= MOST_EDGES),
            |(piece, ends)| {
                *piece = Piece::new(
                    marks,
                    &edges,
                    ends[0]..ends[1],
                    ends[0] > 0 || x.is_periodic(),
                    limit.min(u32::MAX as usize),
                );
            },
        );
        let pieces: Option<Vec<Piece>> = pieces.into_iter().collect();
        let is_too_large = comm.first_rank_where(pieces.is_none()).is_some();
        let mut pieces = pieces.filter(|_| !is_too_large)?;
        let (seam, last) = (comm.broadcast_value(pieces[0].cuts[0], 0), pieces.len() - 1);
        for (number, piece) in pieces.iter_mut().enumerate() {
            piece.link(
                comm.is_root() && number == 0,
                comm.rank() + 1 == comm.size() && number == last,
                seam,
            );
        }

        let offsets = [0, 1, 2].map(columns);
        let matrix = Sparse::new(team, support, |row, entries| {
            for (entry, &offset) in (0..).zip(&offsets[row.component()]) {
                let at = marks.beside(row.slot(), offset).filter(|&at| marks.has(at, BAND));
                entries.extend(
                    at.map(|at| (edges.partition_point(|&other| other < at) as u32, entry)),
                );
            }
        });
        Some(Band {
            comm: comm.clone(),
            rows: (0..)
                .zip(support)
                .filter(|&(_, &at)| marks.has(at, BAND))
                .map(|(row, _)| row)
                .collect(),
            pieces,
            neighbours: neighbours_of(x, comm.rank(), comm.size()),
            top: from(end - 1),
            matrix,
            solution: vec![Complex::ZERO; edges.len()],
            edges,
            own,
        })
    }

    /// The slab's own edges, with the last correction to each.
    pub(super) fn correction(&self) -> impl Iterator<Item = (At, Complex)> {
        self.own.clone().map(|number| (self.edges[number], self.solution[number]))
    }

    /// Its own edges, and the numbers in its factors.
    pub(super) fn size(&self) -> [usize; 2] {
        [self.own.len(), self.pieces.iter().map(Piece::stored).sum()]
    }

    /// Factors the band at another frequency. Collective.
    pub(super) fn tune(&mut self, Setting { team, operator, support, .. }: Setting) {
        self.matrix.fill(team, support, |row| {
            let entries = operator.entries(row.component(), row.slot());
            move |entry| entries[usize::from(entry)]
        });
        let mut on_cuts = vec![Vec::new(); self.pieces.len()];
        team.for_each(self.pieces.iter_mut().zip(&mut on_cuts), |(piece, left)| {
            *left = piece.factor(operator, &self.edges)
        });
        let mut carry = self.receive(self.pieces[0].carried()[0].pow(2), self.neighbours[0]);
        for (piece, on_cuts) in self.pieces.iter_mut().zip(on_cuts) {
            carry = piece.factor_link(&on_cuts, &carry);
        }
        self.send(&carry, self.neighbours[1]);
    }

    /// Replaces `residual` by what a correction on the band leaves of it. Collective.
    pub(super) fn apply(&mut self, team: &Team, residual: &mut [Complex]) {
        let ([below, above], first, rows) = (self.neighbours, self.own.start, &self.rows);
        team.for_each(self.pieces.iter_mut(), |piece| {
            piece.forward(|number| residual[rows[number - first] as usize])
        });
        let mut carry = self.receive(self.pieces[0].carried()[0], below);
        self.pieces.iter_mut().for_each(|piece| piece.forward_link(&mut carry));
        self.send(&carry, above);
        carry = self.receive(carry.len(), above);
        self.pieces.iter_mut().rev().for_each(|piece| piece.backward_link(&mut carry));
        self.send(&carry, below);

        let (mut rest, end) = (&mut self.solution[first..], self.own.end);
        let last = self.pieces.len() - 1;
        let parts = self.pieces.iter_mut().enumerate().map_while(|(number, piece)| {
            let length = if number == last { rest.len() } else { piece.own.len() };
            Some((rest.split_off_mut(..length)?, piece))
        });
        team.for_each(parts, |(solution, piece)| piece.backward(solution));

        // The slab's lowest rows also read the plane below.
        let top = &self.solution[self.top..end];
        let upward = above
            .filter(|_| !top.is_empty())
            .map(|rank| self.comm.start_send(top.to_vec(), rank, TAG + 1));
        if let Some(rank) = below.filter(|_| first > 0) {
            self.comm.receive(&mut self.solution[..first], rank, TAG + 1);
        }
        drop(upward);
        self.matrix.subtract(team, &self.solution, residual);
    }

    /// A plane that the band does not cross breaks the chain, and nothing is sent there.
    fn send(&self, numbers: &[Complex], to: Option<usize>) {
        to.into_iter()
            .filter(|_| !numbers.is_empty())
            .for_each(|rank| self.comm.send(numbers, rank, TAG));
    }

    fn receive(&self, count: usize, from: Option<usize>) -> Vec<Complex> {
        let mut numbers = vec![Complex::ZERO; count];
        from.into_iter()
            .filter(|_| count > 0)
            .for_each(|rank| self.comm.receive(&mut numbers, rank, TAG));
        numbers
    }
}
