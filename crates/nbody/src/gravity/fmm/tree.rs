//! The tree as one rank has it: the trunk, its own branches, and those of others that it must open.

use std::ops::Range;

use ringfield_comm::Comm;
use ringfield_compute::process::lengthen;
use ringfield_compute::{CacheLine, Team};

use super::branch::Branch;
use super::cell::{
    ABSENT, BRANCH, Cell, LEAF, Link, OURS, THEIRS, WANTED, joint_sensitivity, offset,
};
use super::domains::{Domains, parts};
use super::estimate;
use super::kernel::{MAX_LEAF, Scratch};
use super::terms::count;
use super::trunk::Trunk;
use super::tuning::Method;

/// The trunk's cells come first, with the branches' roots among them. This rank's follow, and then those
/// that it has imported. Each list has room to spare after them.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) cells: Vec<Cell>,
    pub(super) links: Vec<Link>,
    /// What a cell is to those that it acts on, in the kernel's form.
    pub(super) rows: Vec<CacheLine>,
    /// The bodies, leaf by leaf, in the kernel's form. Loads may run a little past the last.
    pub(super) store: Vec<f64>,
    /// For each of this rank's, where it came among its branch's records.
    pub(super) arrivals: Vec<u32>,
    /// The numbers of cells and bodies, without imports.
    pub(super) size: usize,
    pub(super) bodies: usize,
    /// For each branch, where its own rank has the cells below its root.
    pub(super) extents: Vec<Range<usize>>,
}

/// The `link` of a branch's cell, once the cells below the root and the bodies have these `starts`.
fn placed(link: Link, starts: [usize; 2]) -> Link {
    let start = if link.is(LEAF) { starts[1] } else { starts[0] - 1 };
    Link { first: link.first + start as u32, flags: link.flags | OURS, ..link }
}

impl Tree {
    /// Makes it anew, from the records that have come for this rank's branches. Collective.
    pub(super) fn grow(
        &mut self,
        comm: &Comm,
        team: &Team,
        method: &Method,
        trunk: &Trunk,
        domains: &mut Domains,
    ) {
        let (words, own) = (method.kernel.words(), domains.own());
        let counts = Vec::from_iter(domains.totals[own.clone()].iter().map(|&n| n as usize));
        self.bodies = counts.iter().sum();
        lengthen(&mut self.store, (self.bodies + MAX_LEAF) * words);
        lengthen(&mut self.arrivals, self.bodies);
        let mut branches = Vec::from_iter(own.clone().map(|_| Branch::default()));
        let rooms = parts(&mut self.store, counts.iter().map(|count| count * words))
            .zip(parts(&mut self.arrivals, counts.iter().copied()));
        let tasks = branches.iter_mut().zip(domains.by_branch()).zip(rooms);
        team.for_each(tasks, |((branch, arrived), room)| {
            let arrived = Vec::from_iter(arrived.iter().map(|part| &**part));
            *branch = match arrived[..] {
                [all] => Branch::grow(method, trunk, all, room),
                _ => Branch::grow(method, trunk, &arrived.concat(), room),
            };
        });

        let mut ends = [trunk.nodes.len(), 0];
        let mut start = |(branch, count): (&Branch, &usize)| {
            let next = [ends[0] + branch.cells.len() - 1, ends[1] + count];
            std::mem::replace(&mut ends, next)
        };
        let starts = Vec::from_iter(branches.iter().zip(&counts).map(&mut start));
        self.size = ends[0];
        lengthen(&mut self.cells, self.size);
        lengthen(&mut self.links, self.size);
        lengthen(&mut self.rows, self.size * method.kernel.row_lines());
        self.join_trunk(comm, trunk, own.clone(), (&branches, &starts));
        let roots = (&trunk.branches[own], trunk.nodes.len());
        let roots = self.fill_in(team, method, roots, (branches, &starts));
        self.fill_in_trunk(method, trunk, &comm.all_gather(roots));
    }

    /// Gives the trunk its cells, but for their sensitivities. Collective.
    fn join_trunk(
        &mut self,
        comm: &Comm,
        trunk: &Trunk,
        own: Range<usize>,
        (branches, starts): (&[Branch], &[[usize; 2]]),
    ) {
        let each = || branches.iter().zip(starts);
        let roots = comm.all_gather(branches.iter().map(|branch| branch.cells[0]).collect());
        let links = comm.all_gather(each().map(|(own, &at)| placed(own.links[0], at)).collect());
        let extents = each().map(|(branch, at)| [at[0], at[0] + branch.cells.len() - 1]);
        let extents = comm.all_gather(extents.collect());
        self.extents = extents.into_iter().map(|[start, end]| start..end).collect();
        for (cell, node) in trunk.nodes.iter().enumerate().rev() {
            let (branch, row) = (node.branches.start, cell as u32);
            (self.cells[cell], self.links[cell]) = if let Some(first) = node.first {
                let [a, b] = [first, first + 1].map(|child| self.links[child]);
                let flags = (a.flags | b.flags) & (WANTED | OURS | THEIRS);
                let children = [&self.cells[first], &self.cells[first + 1]];
                (
                    Cell::joining(children, roots[node.branches.clone()].iter()),
                    Link { first: first as u32, bodies: a.bodies + b.bodies, flags, row },
                )
            } else {
                let link = links[branch];
                let flags = match own.contains(&branch) {
                    true => link.flags | BRANCH,
                    false => link.flags & LEAF | BRANCH | THEIRS | ABSENT,
                };
                (roots[branch], Link { flags, row, ..link })
            };
        }
    }

    /// Finds the moments and sensitivities in this rank's branches, whose `roots` these are among the
    /// `top` cells. It gives each root's sensitivity and moments.
    fn fill_in(
        &mut self,
        team: &Team,
        method: &Method,
        (roots, top): (&[usize], usize),
        (branches, starts): (Vec<Branch>, &[[usize; 2]]),
    ) -> Vec<f64> {
        let kernel = &*method.kernel;
        let (length, lines) = (count(kernel.order() - 1), kernel.row_lines());
        let ((trunk_cells, cells), (trunk_links, links)) =
            (self.cells.split_at_mut(top), self.links.split_at_mut(top));
        let sizes =
            Vec::from_iter(branches.iter().map(|branch| branch.cells.len() - 1)).into_iter();
        let rows = parts(&mut self.rows[top * lines..], sizes.clone().map(|size| size * lines));
        let rooms = parts(cells, sizes.clone()).zip(parts(links, sizes)).zip(rows);
        let mut summaries = vec![0.0; roots.len() * (1 + length)];
        let tasks = branches
            .into_iter()
            .zip(roots)
            .zip(starts)
            .zip(rooms.zip(summaries.chunks_mut(1 + length)));
        team.for_each(
            tasks,
            |(((mut branch, &root), &starts), (((cells, links), rows), summary))| {
                estimate::sensitivities(kernel, (trunk_cells, trunk_links), root, &mut branch);
                let mut moments = vec![0.0; branch.cells.len() * length];
                Scratch::with(|scratch| {
                    for (number, (cell, link)) in
                        branch.cells.iter().zip(&branch.links).enumerate().rev()
                    {
                        let (own, later) = moments[number * length..].split_at_mut(length);
                        if link.is(LEAF) {
                            let leaf =
                                &self.store[(starts[1] + link.first as usize) * kernel.words()..];
                            kernel.moments(cell, (leaf, link.bodies as usize), own, scratch);
                        }
                        for child in link.children().into_iter().filter(|_| !link.is(LEAF)) {
                            let theirs = &later[(child - number - 1) * length..][..length];
                            kernel.gather_up(
                                theirs,
                                offset(cell.centre, branch.cells[child].centre),
                                own,
                                scratch,
                            );
                        }
                    }
                });
                for (number, row) in (1..).zip(rows.chunks_mut(lines)) {
                    kernel.describe(
                        &branch.cells[number],
                        &moments[number * length..][..length],
                        row,
                    );
                    let row = (starts[0] + number - 1) as u32;
                    links[number - 1] = Link { row, ..placed(branch.links[number], starts) };
                }
                cells.copy_from_slice(&branch.cells[1..]);
                summary[0] = branch.cells[0].sensitivity;
                summary[1..].copy_from_slice(&moments[..length]);
            },
        );
        summaries
    }

    /// The same in the trunk, from those of all `roots`.
    fn fill_in_trunk(&mut self, method: &Method, trunk: &Trunk, roots: &[f64]) {
        let kernel = &*method.kernel;
        let (length, lines) = (count(kernel.order() - 1), kernel.row_lines());
        let mut moments = vec![0.0; trunk.nodes.len() * length];
        for (cell, node) in trunk.nodes.iter().enumerate().rev() {
            let (own, later) = moments[cell * length..].split_at_mut(length);
            if let Some(first) = node.first {
                for child in first..first + 2 {
                    let apart = offset(self.cells[cell].centre, self.cells[child].centre);
                    Scratch::with(|scratch| {
                        kernel.gather_up(&later[(child - cell - 1) * length..], apart, own, scratch)
                    });
                }
                self.cells[cell].sensitivity =
                    joint_sensitivity(&self.cells, &self.links, [first, first + 1]);
            } else {
                let root = &roots[node.branches.start * (1 + length)..][..1 + length];
                self.cells[cell].sensitivity = root[0];
                own.copy_from_slice(&root[1..]);
            }
            kernel.describe(&self.cells[cell], own, &mut self.rows[cell * lines..][..lines]);
        }
    }
}
