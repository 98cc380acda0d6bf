//! The tree as one rank has it: the trunk, its own branches, and those of others that it must open.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use ringfield_comm::Comm;
use ringfield_compute::process::zeroed;
use ringfield_compute::{CacheLine, Team};

use super::branch::Branch;
use super::cell::{
    ABSENT, BRANCH, Cell, LEAF, Link, OURS, THEIRS, WANTED, joint_sensitivity, offset,
};
use super::domains::Domains;
use super::kernel::{MAX_LEAF, Scratch};
use super::terms::count;
use super::trunk::Trunk;
use super::{Method, estimate};

/// The trunk's cells come first, with the branches' roots among them.
pub(super) struct Tree {
    pub(super) cells: Vec<Cell>,
    pub(super) links: Vec<Link>,
    /// What each cell is to those that it acts on, in the kernel's form.
    pub(super) rows: Vec<CacheLine>,
    /// The bodies, leaf by leaf, in the kernel's form. Loads may run a little past the last.
    pub(super) store: Vec<f64>,
    /// For each of this rank's, where it came among its branch's records.
    pub(super) arrivals: Vec<u32>,
    /// The cells below the root, and the bodies, of each of this rank's branches.
    pub(super) extents: Vec<[Range<usize>; 2]>,
}

/// Cuts `whole` into parts of these `lengths`.
fn parts<T>(
    mut whole: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.map(move |length| whole.split_off_mut(..length).expect("there is room for all parts"))
}

/// `link`, with its branch's cells and bodies moved from the starts `from` to those `to`.
fn moved(link: Link, from: [usize; 2], to: [usize; 2]) -> Link {
    let kind = usize::from(link.is(LEAF));
    Link { first: (link.first as usize - from[kind] + to[kind]) as u32, ..link }
}

impl Tree {
    /// From the `records` that have come for this rank's branches. Collective.
    pub(super) fn new(
        comm: &Comm,
        team: &Team,
        method: &Method,
        trunk: &Trunk,
        domains: &Domains,
        records: &mut [Vec<f64>],
    ) -> Tree {
        let (kernel, top) = (&*method.kernel, trunk.nodes.len());
        let counts = domains.totals[domains.own.clone()].iter().map(|&count| count as usize);
        let (bodies, words) = (counts.clone().sum::<usize>(), kernel.words());
        let (mut store, mut arrivals) = (zeroed((bodies + MAX_LEAF) * words), zeroed(bodies));
        let mut branches = Vec::from_iter(domains.own.clone().map(|_| Branch::default()));
        let rooms = parts(&mut store, counts.clone().map(|count| count * words))
            .zip(parts(&mut arrivals, counts.clone()));
        let arrived = domains.by_branch(records, method.record_width);
        team.for_each(branches.iter_mut().zip(arrived).zip(rooms), |((branch, arrived), room)| {
            *branch = match &arrived[..] {
                [all] => Branch::grow(method, trunk, all, room),
                _ => Branch::grow(
                    method,
                    trunk,
                    &Vec::from_iter(arrived.iter().flat_map(|part| part.iter().copied())),
                    room,
                ),
            };
        });

        let mut ends = [top, 0];
        let mut extent = |(branch, count): (&Branch, usize)| {
            let starts = ends;
            ends = [starts[0] + branch.cells.len() - 1, starts[1] + count];
            [starts[0]..ends[0], starts[1]..ends[1]]
        };
        let extents = Vec::from_iter(branches.iter().zip(counts).map(&mut extent));
        let (cells, links, rows) =
            (zeroed(ends[0]), zeroed(ends[0]), zeroed(ends[0] * kernel.row_lines()));
        let mut tree = Tree { cells, links, rows, store, arrivals, extents };
        tree.join_trunk(comm, trunk, domains, &branches);
        let roots = tree.fill_in(team, method, &trunk.branches[domains.own.clone()], branches);
        tree.fill_in_trunk(method, trunk, &comm.all_gather(roots));
        tree
    }

    /// Gives the trunk its cells, but for their sensitivities. Collective.
    fn join_trunk(&mut self, comm: &Comm, trunk: &Trunk, domains: &Domains, branches: &[Branch]) {
        let roots = comm.all_gather(branches.iter().map(|branch| branch.cells[0]).collect());
        let links = comm.all_gather(branches.iter().map(|branch| branch.links[0]).collect());
        for (cell, node) in trunk.nodes.iter().enumerate().rev() {
            let branch = node.branches.start;
            (self.cells[cell], self.links[cell]) = match (
                node.first,
                branch.checked_sub(domains.own.start).and_then(|own| self.extents.get(own)),
            ) {
                (Some(first), _) => {
                    let ([a, b], children) = (
                        [first, first + 1].map(|child| self.links[child]),
                        [&self.cells[first], &self.cells[first + 1]],
                    );
                    let flags = (a.flags | b.flags) & (WANTED | OURS | THEIRS);
                    (
                        Cell::joining(children, roots[node.branches.clone()].iter()),
                        Link { first: first as u32, bodies: a.bodies + b.bodies, flags },
                    )
                }
                (None, Some([cells, bodies])) => {
                    let link = moved(links[branch], [1, 0], [cells.start, bodies.start]);
                    (roots[branch], Link { flags: link.flags | BRANCH | OURS, ..link })
                }
                (None, None) => (
                    roots[branch],
                    Link {
                        flags: links[branch].flags & LEAF | BRANCH | THEIRS | ABSENT,
                        ..links[branch]
                    },
                ),
            };
        }
    }

    /// Finds the moments and sensitivities in this rank's branches, whose `roots` these are. It gives
    /// each root's sensitivity and moments.
    fn fill_in(
        &mut self,
        team: &Team,
        method: &Method,
        roots: &[usize],
        branches: Vec<Branch>,
    ) -> Vec<f64> {
        let (kernel, top) = (&*method.kernel, self.extents.first().map_or(0, |own| own[0].start));
        let (length, lines) = (count(kernel.order() - 1), kernel.row_lines());
        let ((trunk_cells, cells), (trunk_links, links)) =
            (self.cells.split_at_mut(top), self.links.split_at_mut(top));
        let sizes = self.extents.iter().map(|own| own[0].len());
        let rows = parts(&mut self.rows[top * lines..], sizes.clone().map(|size| size * lines));
        let rooms = parts(cells, sizes.clone()).zip(parts(links, sizes)).zip(rows);
        let mut summaries = vec![0.0; roots.len() * (1 + length)];
        let tasks = branches
            .into_iter()
            .zip(roots)
            .zip(&self.extents)
            .zip(rooms.zip(summaries.chunks_mut(1 + length)));
        team.for_each(
            tasks,
            |(((mut branch, &root), [own, bodies]), (((cells, links), rows), summary))| {
                estimate::sensitivities(kernel, (trunk_cells, trunk_links), root, &mut branch);
                let mut moments = vec![0.0; branch.cells.len() * length];
                Scratch::with(|scratch| {
                    for (number, (cell, link)) in
                        branch.cells.iter().zip(&branch.links).enumerate().rev()
                    {
                        let (own, later) = moments[number * length..].split_at_mut(length);
                        if link.is(LEAF) {
                            let leaf = &self.store
                                [(bodies.start + link.first as usize) * kernel.words()..];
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
                    links[number - 1] =
                        moved(branch.links[number], [1, 0], [own.start, bodies.start]);
                    links[number - 1].flags |= OURS;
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

    /// Gets the `wanted` branches, in rising order, from their ranks. It gives their bodies. Collective.
    pub(super) fn import(
        &mut self,
        comm: &Comm,
        method: &Method,
        trunk: &Trunk,
        domains: &Domains,
        wanted: &[usize],
    ) -> usize {
        let (words, lines, mut asks) =
            (method.kernel.words(), method.kernel.row_lines(), vec![Vec::new(); comm.size()]);
        wanted.iter().for_each(|&branch| asks[domains.owner(branch)].push(branch));
        let pack = |asked: Vec<usize>| {
            let mut parcel = Vec::<u8>::new();
            for branch in asked {
                let [cells, bodies] = self.extents[branch - domains.own.start].clone();
                parcel.extend(cast_slice(&[cells.len(), cells.start, bodies.start]));
                parcel.extend(cast_slice(&self.links[trunk.branches[branch]..][..1]));
                parcel.extend(cast_slice(&self.links[cells.clone()]));
                parcel.extend(cast_slice(&self.cells[cells.clone()]));
                parcel.extend(cast_slice(&self.rows[cells.start * lines..cells.end * lines]));
                parcel.extend(cast_slice(&self.store[bodies.start * words..bodies.end * words]));
            }
            parcel
        };
        let parcels = comm.all_to_all(comm.all_to_all(asks).into_iter().map(pack).collect());
        let mut parcels = Vec::from_iter(parcels.iter().map(Vec::as_slice));
        let own = self.arrivals.len();
        self.store.truncate(own * words);
        for &branch in wanted {
            let (parcel, mut head) = (&mut parcels[domains.owner(branch)], Vec::<usize>::new());
            take(parcel, 3, &mut head);
            let (count, from, to) =
                (head[0], [head[1], head[2]], [self.cells.len(), self.store.len() / words]);
            take(parcel, 1 + count, &mut self.links);
            for link in &mut self.links[to[0]..] {
                *link =
                    Link { flags: link.flags & (LEAF | BRANCH) | THEIRS, ..moved(*link, from, to) };
            }
            self.links[trunk.branches[branch]] = self.links.remove(to[0]);
            take(parcel, count, &mut self.cells);
            take(parcel, count * lines, &mut self.rows);
            take(parcel, domains.totals[branch] as usize * words, &mut self.store);
        }
        let imported = self.store.len() / words - own;
        self.store.resize(self.store.len() + MAX_LEAF * words, 0.0);
        imported
    }
}

/// Moves `count` items from the front of `bytes` to the end of `items`.
fn take<T: bytemuck::Pod>(bytes: &mut &[u8], count: usize, items: &mut Vec<T>) {
    let start = items.len();
    items.resize(start + count, T::zeroed());
    cast_slice_mut(&mut items[start..])
        .copy_from_slice(bytes.split_off(..count * size_of::<T>()).expect("the parcel is whole"));
}
