//! Multifrontal elimination of a sparse matrix's first unknowns (Duff and Reid, 1983).
//!
//! `faer`'s own sparse LU orders columns for pivoting, which fills in several times as much, and
//! gives no Schur complement. So it does the ordering and the dense blocks, and this the rest.

use std::mem::take;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::front::{Front, extend_add};
use crate::Complex;

const MOST_PIVOTS: usize = 48;
/// The zeros that a front may hold to save starting another: these, and an eighth of its entries.
const FREE_ZEROS: usize = 6;

/// Each row's columns, with the number of the value that goes there. The pattern is symmetric.
#[derive(Default)]
pub(super) struct Pattern {
    ends: Vec<u32>,
    entries: Vec<(u32, u32)>,
}

impl Pattern {
    pub(super) fn add_row(&mut self, entries: impl Iterator<Item = (u32, u32)>) {
        self.entries.extend(entries);
        self.ends.push(self.entries.len() as u32);
    }

    fn row(&self, row: usize) -> &[(u32, u32)] {
        &self.entries[row.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[row] as usize]
    }

    /// The first `interior` rows in an order of approximate minimum degree, and then the others.
    fn order(&self, interior: usize) -> Vec<u32> {
        let (mut starts, mut rows) = (vec![0], Vec::new());
        for row in 0..interior {
            let mut own: Vec<u32> = self
                .row(row)
                .iter()
                .map(|entry| entry.0)
                .filter(|&other| (other as usize) < interior)
                .collect();
            own.sort_unstable();
            own.dedup();
            rows.extend(own);
            starts.push(rows.len() as u32);
        }
        let pattern =
            SymbolicSparseColMatRef::new_checked(interior, interior, &starts, None, &rows);
        let [mut order, mut inverse] = [(); 2].map(|()| vec![0; interior]);
        let mut room = MemBuffer::new(amd::order_scratch::<u32>(interior, rows.len()));
        amd::order(
            &mut order,
            &mut inverse,
            pattern,
            amd::Control::default(),
            MemStack::new(&mut room),
        )
        .expect("the band is within its limit");
        order.extend(interior as u32..self.ends.len() as u32);
        order
    }
}

#[derive(Default)]
struct Node {
    first: usize,
    pivots: usize,
    /// The later unknowns that its pivots are coupled to.
    rest: Vec<u32>,
    zeros: usize,
    children: Vec<usize>,
    /// The places of `rest` in the parent's front.
    in_parent: Vec<u32>,
    /// The number of each of its values, and its place in the front.
    entries: Vec<(u32, u32)>,
    /// Where its factors start.
    start: usize,
}

impl Node {
    fn front(&self) -> Front {
        Front { pivots: self.pivots, rest: self.rest.len() }
    }

    fn place(&self, unknown: u32) -> u32 {
        match unknown as usize - self.first {
            pivot if pivot < self.pivots => pivot as u32,
            _ => (self.pivots + self.rest.partition_point(|&other| other < unknown)) as u32,
        }
    }
}

pub(super) struct Tree {
    /// The pattern's row for each unknown.
    pub(super) order: Vec<u32>,
    /// The last has no pivots, and collects the Schur complement.
    nodes: Vec<Node>,
    factors: Vec<Complex>,
}

impl Tree {
    /// For eliminating the first `interior` rows. `None` if that takes more numbers than `limit`.
    pub(super) fn new(pattern: &Pattern, interior: usize, limit: usize) -> Option<Tree> {
        let order = pattern.order(interior);
        let mut unknowns = vec![0; order.len()];
        (0..).zip(&order).for_each(|(unknown, &row)| unknowns[row as usize] = unknown);
        let mut nodes = group(pattern, &order, &unknowns, interior, limit)?;

        let owners: Vec<usize> = nodes
            .iter()
            .enumerate()
            .flat_map(|(number, node)| (0..node.pivots).map(move |_| number))
            .collect();
        let last = nodes.len() - 1;
        for (row, &unknown) in unknowns.iter().enumerate() {
            for &(column, value) in pattern.row(row) {
                let column = unknowns[column as usize];
                let node = &mut nodes[*owners.get(unknown.min(column) as usize).unwrap_or(&last)];
                node.entries.push((
                    value,
                    node.place(column) * node.front().size() as u32 + node.place(unknown),
                ));
            }
        }
        let mut start = 0;
        for parent in 0..nodes.len() {
            for child in nodes[parent].children.clone() {
                nodes[child].in_parent =
                    nodes[child].rest.iter().map(|&unknown| nodes[parent].place(unknown)).collect();
            }
            nodes[parent].start = start;
            start += nodes[parent].front().stored();
        }
        Some(Tree { order, nodes, factors: Vec::new() })
    }

    /// The numbers in its factors.
    pub(super) fn stored(&self) -> usize {
        self.nodes[self.nodes.len() - 1].start
    }

    /// Factors the matrix of `values`, and gives the Schur complement of the other rows.
    pub(super) fn factor(&mut self, values: &[Complex]) -> Vec<Complex> {
        self.factors.resize(self.stored(), Complex::ZERO);
        let mut fronts: Vec<Vec<Complex>> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let (front, size) = (node.front(), node.front().size());
            let mut numbers = vec![Complex::ZERO; size * size];
            node.entries
                .iter()
                .for_each(|&(value, place)| numbers[place as usize] += values[value as usize]);
            for &child in &node.children {
                extend_add(
                    self.nodes[child].front(),
                    &take(&mut fronts[child]),
                    &self.nodes[child].in_parent,
                    &mut numbers,
                    size,
                );
            }
            front.eliminate(&mut numbers, &mut self.factors[node.start..]);
            fronts.push(numbers);
        }
        fronts.pop().unwrap_or_default()
    }

    /// Eliminates the interior from a right-hand side, which is in this tree's order.
    pub(super) fn forward(&self, vector: &mut [Complex], spare: &mut Vec<Complex>) {
        for node in &self.nodes[..self.nodes.len() - 1] {
            spare.clear();
            spare.extend(node.rest.iter().map(|&unknown| vector[unknown as usize]));
            node.front().forward(
                &self.factors[node.start..],
                &vector[node.first..][..node.pivots],
                spare,
            );
            node.rest
                .iter()
                .zip(&*spare)
                .for_each(|(&unknown, &value)| vector[unknown as usize] = value);
        }
    }

    /// Completes the solution, once the other rows hold theirs.
    pub(super) fn backward(&self, vector: &mut [Complex], spare: &mut Vec<Complex>) {
        for node in self.nodes.iter().rev().skip(1) {
            spare.clear();
            spare.extend_from_slice(&vector[node.first..][..node.pivots]);
            spare.extend(node.rest.iter().map(|&unknown| vector[unknown as usize]));
            node.front().backward(
                &self.factors[node.start..],
                spare,
                &mut vector[node.first..][..node.pivots],
            );
        }
    }
}

/// Finds each pivot's later neighbours, fill included, and joins pivots that have nearly the same.
fn group(
    pattern: &Pattern,
    order: &[u32],
    unknowns: &[u32],
    interior: usize,
    limit: usize,
) -> Option<Vec<Node>> {
    let mut nodes: Vec<Node> = Vec::new();
    // The finished nodes whose first later neighbour is each unknown, or is not in the interior.
    let (mut waiting, mut stored) = (vec![Vec::new(); interior + 1], 0);
    let mut seen = vec![u32::MAX; order.len()];
    for pivot in 0..=interior as u32 {
        let is_last = pivot as usize == interior;
        let open = nodes.len().checked_sub(1);
        let follows = open.filter(|&open| !is_last && nodes[open].rest.first() == Some(&pivot));
        let mut children = take(&mut waiting[pivot as usize]);
        let mut rest: Vec<u32> = Vec::new();
        if !is_last {
            let own = pattern
                .row(order[pivot as usize] as usize)
                .iter()
                .map(|entry| unknowns[entry.0 as usize]);
            let inherited = follows
                .iter()
                .chain(&children)
                .flat_map(|&child| nodes[child].rest.iter().copied());
            rest.extend(inherited.chain(own).filter(|&other| {
                other > pivot && std::mem::replace(&mut seen[other as usize], pivot) != pivot
            }));
            rest.sort();
        }
        if let Some(node) = follows.map(|open| &mut nodes[open]) {
            let zeros = node.zeros + node.pivots * (rest.len() + 1 - node.rest.len());
            if node.pivots < MOST_PIVOTS && zeros <= FREE_ZEROS + node.pivots * rest.len() / 8 {
                (node.pivots, node.rest, node.zeros) = (node.pivots + 1, rest, zeros);
                node.children.extend(children);
                continue;
            }
        }
        if let Some(open) = open {
            stored += nodes[open].front().stored();
            match nodes[open].rest.first().map(|&first| (first as usize).min(interior)) {
                _ if stored + nodes[open].front().size().pow(2) > limit => return None,
                Some(first) if first == pivot as usize => children.push(open),
                Some(first) => waiting[first].push(open),
                None => {}
            }
        }
        let rest = if is_last { (pivot..order.len() as u32).collect() } else { rest };
        nodes.push(Node {
            first: pivot as usize,
            pivots: usize::from(!is_last),
            rest,
            children,
            ..Node::default()
        });
    }
    Some(nodes)
}
