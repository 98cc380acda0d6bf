//! The top of the tree, which every rank has. Its leaves are the branches: each is one rank's, and
//! their order is a curve that fills space.
//!
//! It is cut from a sample that does not depend on the ranks, and so nor does any result.

use std::ops::Range;

use ringfield_comm::{Comm, Partition};

use super::point::{Bounds, Cut, Point, bounds, half_diagonal};
use super::scaled::Scaled;
use super::tuning::Method;

/// The most of the sample in a branch.
const SAMPLES_A_BRANCH: usize = 16;
/// A branch counts as large enough to hold this many leaves' bodies, at its own density.
const CONTRAST: f64 = 40.0;
/// Bodies that descend together, so that the processor can overlap their loads.
const ABREAST: usize = 8;

#[derive(Clone, Copy)]
struct Fork {
    /// A branch's leads back to itself.
    at: f64,
    axis: u32,
    first: u32,
}

pub(super) struct Node {
    /// The first of its two children, unless it is a branch.
    pub(super) first: Option<usize>,
    pub(super) branches: Range<usize>,
    bounds: Bounds,
    /// The least half diagonal of its branches.
    finest: f64,
}

/// Parents come before their children.
pub(super) struct Trunk {
    pub(super) nodes: Vec<Node>,
    /// Each branch's node.
    pub(super) branches: Vec<usize>,
    forks: Vec<Fork>,
}

/// It makes about a thousand branches, unless they would have under 200 bodies or over 3,000, and never
/// much over 20,000.
fn bodies_a_sample(total: usize) -> usize {
    (total / 12_000).clamp(16, 256).max(total / 250_000)
}

impl Trunk {
    /// Collective.
    pub(super) fn new(
        comm: &Comm,
        partition: Partition,
        bodies: &Scaled,
        method: &Method,
    ) -> Trunk {
        // Multiples of the golden ratio spread evenly, and start at 0.
        let stride = bodies_a_sample(partition.total());
        let limit = u64::MAX / stride as u64;
        let own = partition
            .indices(comm.rank())
            .enumerate()
            .filter(|&(_, index)| (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) <= limit);
        let sample = comm.all_gather(own.map(|(row, _)| bodies.point(row).0).collect());
        let mut sample = Vec::from_iter(sample.into_iter().map(Point));
        let mut trunk = Trunk { nodes: Vec::new(), branches: Vec::new(), forks: Vec::new() };
        trunk.add_node();
        trunk.grow(0, &mut sample, method.error);
        let shortfall = CONTRAST * method.leaf as f64 / (SAMPLES_A_BRANCH * stride) as f64;
        let growth = libm::cbrt(shortfall.max(1.0));
        trunk.nodes.iter_mut().for_each(|node| node.finest *= growth);
        trunk
    }

    fn add_node(&mut self) {
        self.forks.push(Fork { at: f64::INFINITY, axis: 0, first: self.nodes.len() as u32 });
        self.nodes.push(Node {
            first: None,
            branches: 0..0,
            bounds: Bounds::default(),
            finest: 0.0,
        });
    }

    fn grow(&mut self, node: usize, sample: &mut [Point], error: f64) {
        let (bounds, start) = (bounds(sample), self.branches.len());
        let (first, finest) = match Cut::of(&bounds, error)
            .filter(|_| sample.len() > SAMPLES_A_BRANCH)
        {
            Some(cut) => {
                let (first, middle) = (self.nodes.len(), cut.apply(sample));
                self.forks[node] = Fork { at: cut.at, axis: cut.axis as u32, first: first as u32 };
                (0..2).for_each(|_| self.add_node());
                self.grow(first, &mut sample[..middle], error);
                self.grow(first + 1, &mut sample[middle..], error);
                (Some(first), self.nodes[first].finest.min(self.nodes[first + 1].finest))
            }
            None => {
                self.branches.push(node);
                // A few stragglers tell nothing of how dense it is.
                (
                    None,
                    if 4 * sample.len() > SAMPLES_A_BRANCH {
                        half_diagonal(&bounds)
                    } else {
                        f64::INFINITY
                    },
                )
            }
        };
        self.nodes[node] = Node { first, branches: start..self.branches.len(), bounds, finest };
    }

    /// Finds the branch of each of as many points as there are `branches`.
    pub(super) fn locate(&self, point: impl Fn(usize) -> Point, branches: &mut [u32]) {
        for (group, branches) in branches.chunks_mut(ABREAST).enumerate() {
            let mut points = [Point::default(); ABREAST];
            for (lane, own) in points.iter_mut().enumerate().take(branches.len()) {
                *own = point(group * ABREAST + lane);
            }
            let mut nodes = [0_u32; ABREAST];
            loop {
                let mut moves = 0;
                for (node, point) in nodes.iter_mut().zip(&points) {
                    let fork = self.forks[*node as usize];
                    let next = fork.first + u32::from(point.0[fork.axis as usize & 3] >= fork.at);
                    moves |= next ^ *node;
                    *node = next;
                }
                if moves == 0 {
                    break;
                }
            }
            for (branch, node) in branches.iter_mut().zip(nodes) {
                *branch = self.nodes[node as usize].branches.start as u32;
            }
        }
    }

    /// Whether a whole branch that is smaller than `radius` is within `reach` of `centre`.
    pub(super) fn has_finer(&self, node: usize, centre: [f64; 3], radius: f64, reach: f64) -> bool {
        let Node { first, bounds: [low, high], finest, .. } = &self.nodes[node];
        let gap = |axis: usize| (low[axis] - centre[axis]).max(centre[axis] - high[axis]).max(0.0);
        *finest < radius
            && (0..3).map(|axis| gap(axis).powi(2)).sum::<f64>() < reach * reach
            && first.is_none_or(|first| {
                (first..first + 2).any(|child| self.has_finer(child, centre, radius, reach))
            })
    }
}
