//! Getting from other ranks the parts of their branches that this rank's cells will meet.
//!
//! A first walk finds the branches that must be opened, and their outlines are fetched: cells without
//! series or bodies. A second finds which of those cells act through their series, and which leaves
//! through their bodies. Neither works out any field.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use ringfield_comm::Comm;
use ringfield_compute::Team;
use ringfield_compute::process::lengthen;

use super::cell::{ABSENT, BRANCH, LEAF, OURS, THEIRS, WANTED};
use super::domains::{Domains, parts};
use super::kernel::MAX_LEAF;
use super::tree::Tree;
use super::trunk::Trunk;
use super::tuning::Method;
use super::walk::Partners;

/// The lists of partners that a cell has been in.
const FAR: u8 = 1;
const NEAR: u8 = 2;
/// The children of a cell with more bodies than this may go to two threads.
const SHARED_FROM: u32 = 4000;

/// Completes `tree` for this rank's walk, and gives the number of bodies that it has fetched. Collective.
pub(super) fn fetch_needed(
    comm: &Comm,
    team: &Team,
    (method, trunk, domains): (&Method, &Trunk, &Domains),
    tree: &mut Tree,
) -> usize {
    if comm.size() == 1 {
        return 0;
    }
    let marks = Survey::take(team, method, tree, trunk.nodes.len());
    let (mut outlines, mut opened) = (Order::new(comm, tree.size), Vec::new());
    for (branch, &root) in trunk.branches.iter().enumerate() {
        if tree.links[root].is(ABSENT) && marks[root] & NEAR != 0 {
            let (owner, theirs) = (domains.owner(branch), tree.extents[branch].clone());
            opened.push((owner, root, outlines.add(owner, theirs.clone()), theirs));
        }
    }
    let size = outlines.end;
    let outlines = outlines.place(comm);
    outlines.fetch(comm, &mut tree.cells, 1);
    outlines.fetch(comm, &mut tree.links, 1);
    let cells_of = |root: usize, start: usize, theirs: &Range<usize>| {
        [root].into_iter().chain(start..start + theirs.len())
    };
    for (_, root, start, theirs) in &opened {
        for cell in cells_of(*root, *start, theirs) {
            let link = &mut tree.links[cell];
            link.flags = link.flags & (LEAF | BRANCH) | THEIRS;
            if !link.is(LEAF) {
                link.first = (link.first as usize - theirs.start + start) as u32;
            }
        }
    }

    let marks = Survey::take(team, method, tree, size);
    let (mut rows, mut bodies) = (Order::new(comm, tree.size), Order::new(comm, tree.bodies));
    for (owner, root, start, theirs) in &opened {
        for cell in cells_of(*root, *start, theirs) {
            let link = &mut tree.links[cell];
            let (row, first) = (link.row as usize, link.first as usize);
            if marks[cell] & FAR != 0 && cell != *root {
                link.row = rows.add(*owner, row..row + 1) as u32;
            }
            if marks[cell] & NEAR != 0 {
                link.first = bodies.add(*owner, first..first + link.bodies as usize) as u32;
            }
        }
    }
    let (end, words) = (bodies.end, method.kernel.words());
    rows.place(comm).fetch(comm, &mut tree.rows, method.kernel.row_lines());
    lengthen(&mut tree.store, (end + MAX_LEAF) * words);
    bodies.place(comm).fetch(comm, &mut tree.store, words);
    end - tree.bodies
}

/// Runs of items to get from each rank's list, and to put after this rank's own.
struct Order {
    runs: Vec<Vec<[u32; 2]>>,
    own: usize,
    end: usize,
}

/// An [`Order`], and the runs that each rank wants of this one.
struct Trade(Order, Vec<Vec<[u32; 2]>>);

impl Order {
    fn new(comm: &Comm, own: usize) -> Order {
        Order { runs: vec![Vec::new(); comm.size()], own, end: own }
    }

    /// Gives the place that the `items` will have. Ranks must come in rising order.
    fn add(&mut self, rank: usize, items: Range<usize>) -> usize {
        let [start, end] = [items.start as u32, items.end as u32];
        match self.runs[rank].last_mut() {
            Some(last) if last[1] == start => last[1] = end,
            _ => self.runs[rank].push([start, end]),
        }
        self.end += items.len();
        self.end - items.len()
    }

    /// Collective.
    fn place(self, comm: &Comm) -> Trade {
        let asked = comm.all_to_all(self.runs.clone());
        Trade(self, asked)
    }
}

impl Trade {
    /// Carries it out on a list whose items are `width` values each. Collective.
    fn fetch<T: Pod>(&self, comm: &Comm, values: &mut Vec<T>, width: usize) {
        let Trade(order, asked) = self;
        let span = |&[start, end]: &[u32; 2]| start as usize * width..end as usize * width;
        lengthen(values, order.end * width);
        let (own, rest) = values.split_at_mut(order.own * width);
        let pack = |runs: &Vec<_>| Vec::from_iter(runs.iter().map(|run| &own[span(run)])).concat();
        let parcels = Vec::from_iter(asked.iter().map(pack));
        let lengths = order.runs.iter().map(|runs| runs.iter().map(|run| span(run).len()).sum());
        comm.all_to_all_into(
            &Vec::from_iter(parcels.iter().map(Vec::as_slice)),
            &mut Vec::from_iter(parts(rest, lengths)),
        );
    }
}

/// A walk of this rank's cells with other ranks' cells alone.
struct Survey<'a> {
    team: &'a Team,
    method: &'a Method,
    tree: &'a Tree,
    marks: Vec<AtomicU8>,
}

impl Survey<'_> {
    /// The marks of the first `cells`.
    fn take(team: &Team, method: &Method, tree: &Tree, cells: usize) -> Vec<u8> {
        let marks = Vec::from_iter((0..cells).map(|_| AtomicU8::new(0)));
        let survey = Survey { team, method, tree, marks };
        team.enter(|| survey.descend(0, &mut vec![0], 0, &mut Partners::default()));
        survey.marks.into_iter().map(AtomicU8::into_inner).collect()
    }

    /// The partners of `cell` are those `left` from `start` on.
    fn descend(&self, cell: usize, left: &mut Vec<u32>, start: usize, partners: &mut Partners) {
        let (links, end) = (&self.tree.links, left.len());
        let link = links[cell];
        if !link.is(OURS | WANTED) {
            return;
        }
        let is_open = |&&other: &&u32| {
            let (link, mark) = (links[other as usize], self.marks.get(other as usize));
            let is_settled = link.is(ABSENT) && mark.is_some_and(|m| m.load(Relaxed) & NEAR != 0);
            link.is(THEIRS) && !is_settled
        };
        partners.pending.extend(left[start..].iter().filter(is_open));
        if partners.pending.is_empty() {
            return;
        }
        self.method.kernel.sort(self.tree, cell, partners, left);
        for (list, kind) in [(&partners.far, FAR), (&partners.near, NEAR)] {
            let marks = list.iter().filter_map(|&other| self.marks.get(other as usize));
            for mark in marks.filter(|mark| mark.load(Relaxed) & kind == 0) {
                mark.fetch_or(kind, Relaxed);
            }
        }
        if left.len() == end {
            return;
        }
        let [first, second] = link.children();
        if link.bodies > SHARED_FROM {
            let mut copy = left[end..].to_vec();
            self.team.join(
                || self.descend(first, &mut copy, 0, &mut Partners::default()),
                || self.descend(second, left, end, partners),
            );
        } else {
            self.descend(first, left, end, partners);
            self.descend(second, left, end, partners);
        }
        left.truncate(end);
    }
}
