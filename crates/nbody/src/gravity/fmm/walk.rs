//! Going down the tree. Each cell meets the cells that its parent left over, and leaves some to its
//! children.
//!
//! What becomes of two cells does not depend on which of them is asking. So each pair acts both ways
//! by the same terms, although each side is worked out by the thread and rank that has it. No two
//! threads then add to one sum, and no rank sends sums back.

use std::sync::Mutex;

use ringfield_compute::Team;

use super::branch::UNWANTED;
use super::cell::{BRANCH, LEAF, OURS, WANTED, offset};
use super::domains::Domains;
use super::kernel::{Leaf, Scratch, Terms};
use super::terms::count;
use super::tree::Tree;
use super::trunk::Trunk;
use super::tuning::Method;

/// The lists that a cell's partners are sorted into.
#[derive(Default)]
pub(super) struct Partners {
    /// Those still to be sorted.
    pub(super) pending: Vec<u32>,
    pub(super) far: Vec<u32>,
    /// Leaves to be met body by body, and absent branches that would have to be opened.
    pub(super) near: Vec<u32>,
}

/// The time of meeting a far cell of order 4, and of sorting a partner, in pairs of bodies.
const FAR_COST: usize = 60;
const SORT_COST: usize = 20;
/// That of building the tree, for a body.
const BODY_COST: usize = 500;

/// Puts the field at each body of this rank's branches in place of its record, and gives the work that
/// each branch took.
pub(super) fn find_fields(
    team: &Team,
    method: &Method,
    trunk: &Trunk,
    tree: &Tree,
    domains: &mut Domains,
) -> Vec<u64> {
    let first_branch = domains.own().start;
    let answers = domains.by_branch().into_iter().map(|records| Answers { records, work: 0 });
    let answers = answers.map(Mutex::new).collect();
    let walk = Walk { team, method, trunk, tree, answers, first_branch };
    team.enter(|| walk.trunk(0, Box::new([0.0; 256]), &[0]));
    let work = |own: Mutex<Answers>| own.into_inner().expect("no thread has panicked").work;
    walk.answers.into_iter().map(work).collect()
}

/// Where the field at a branch's bodies goes, and the work that it took.
struct Answers<'a> {
    records: Vec<&'a mut [f64]>,
    work: u64,
}

struct Walk<'a> {
    team: &'a Team,
    method: &'a Method,
    trunk: &'a Trunk,
    tree: &'a Tree,
    /// For this rank's branches, from the first.
    answers: Vec<Mutex<Answers<'a>>>,
    first_branch: usize,
}

/// A thread's state within a branch.
struct Descent<'a> {
    scratch: &'a mut Scratch,
    partners: Partners,
    /// The local series, and the partners left over, of each cell on the way down.
    locals: Vec<Terms<f64>>,
    left: Vec<u32>,
    /// The acceleration and depth of potential at each body, in the order of arrival.
    fields: Vec<[f64; 4]>,
    work: usize,
}

impl Walk<'_> {
    /// Finds the field in `cell` of the trunk, given the `local` series so far and the partners.
    fn trunk(&self, cell: usize, mut local: Box<Terms<f64>>, given: &[u32]) {
        let (Walk { method, tree, .. }, link) = (self, self.tree.links[cell]);
        if !link.is(OURS | WANTED) {
            return;
        } else if link.is(BRANCH) {
            return Scratch::with(|scratch| self.branch(cell, vec![*local], given, scratch));
        }
        let (mut partners, mut left) =
            (Partners { pending: given.into(), ..Partners::default() }, Vec::new());
        method.kernel.sort(tree, cell, &mut partners, &mut left);
        Scratch::with(|scratch| {
            method.kernel.meet_far(tree, cell, &partners.far, &mut local, scratch)
        });
        let [first, second] = link.children().map(|child| {
            let (mut theirs, apart) =
                (local.clone(), offset(tree.cells[cell].centre, tree.cells[child].centre));
            method.kernel.hand_down(&local, apart, &mut theirs);
            (child, theirs)
        });
        self.team
            .join(|| self.trunk(first.0, first.1, &left), || self.trunk(second.0, second.1, &left));
    }

    fn branch(&self, root: usize, locals: Vec<Terms<f64>>, given: &[u32], scratch: &mut Scratch) {
        let bodies = self.tree.links[root].bodies as usize;
        let (fields, work) = (vec![[0.0; 4]; bodies], BODY_COST * bodies);
        let mut descent = Descent {
            scratch,
            partners: Partners::default(),
            locals,
            left: given.into(),
            fields,
            work,
        };
        self.descend(root, 0, 0, &mut descent);
        let own = &self.answers[self.trunk.nodes[root].branches.start - self.first_branch];
        let answers = &mut *own.lock().expect("no other thread has this branch");
        let records = answers
            .records
            .iter_mut()
            .flat_map(|part| part.chunks_exact_mut(self.method.record_width));
        records
            .zip(&descent.fields)
            .for_each(|(record, field)| [record[0], record[1], record[2], record[3]] = *field);
        answers.work = descent.work as u64;
    }

    /// The cell's local series is that of its `depth`, and its partners are those left from `start` on.
    fn descend(&self, cell: usize, depth: usize, start: usize, descent: &mut Descent) {
        let (kernel, tree, link) = (&*self.method.kernel, self.tree, self.tree.links[cell]);
        let Descent { scratch, partners, locals, left, fields, work } = descent;
        let (length, end) = (count(kernel.order()), left.len());
        partners.pending.extend_from_slice(&left[start..]);
        let sorted = kernel.sort(tree, cell, partners, left);
        kernel.meet_far(tree, cell, &partners.far, &mut locals[depth], scratch);
        *work += SORT_COST * sorted + FAR_COST * length / 35 * partners.far.len();
        if link.is(LEAF) {
            let arrivals = &tree.arrivals[link.first as usize..][..link.bodies as usize];
            let wanted = arrivals
                .iter()
                .rev()
                .fold(0, |bits, arrival| bits << 1 | u64::from(arrival & UNWANTED == 0));
            let leaf = Leaf { cell, wanted, local: &locals[depth], near: &partners.near };
            let pairs = kernel.meet_near(tree, leaf, scratch);
            *work += pairs;
            for (arrival, field) in arrivals.iter().zip(&scratch.fields) {
                fields[(arrival & !UNWANTED) as usize] = *field;
            }
            return;
        }
        let own_end = left.len();
        if locals.len() == depth + 1 {
            locals.push([0.0; 256]);
        }
        for child in link.children().into_iter().filter(|&child| tree.links[child].is(WANTED)) {
            let (own, below) = descent.locals.split_at_mut(depth + 1);
            let apart = offset(tree.cells[cell].centre, tree.cells[child].centre);
            kernel.hand_down(&own[depth], apart, &mut below[0]);
            self.descend(child, depth + 1, end, descent);
            descent.left.truncate(own_end);
        }
    }
}
