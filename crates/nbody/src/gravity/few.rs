//! Systems of a few bodies, for which packing vectors would cost more than the pairs.

use ringfield_comm::{Comm, Partition};

use super::direct::{Job, Traversal};
use super::home::Home;
use super::kernel::Shape;
use super::plan::{Planner, RankPlan};

/// The most bodies that are taken one pair at a time.
pub(super) const AT_MOST: usize = 9;

pub(super) struct Few;

impl Traversal for Few {
    const MUTUAL: bool = true;

    fn new(_: &Comm, partition: Partition, _: usize, _: &Shape) -> Few {
        assert!(partition.occupied_ranks() <= 1);
        Few
    }

    fn planner(partition: Partition, _: usize, _: Shape) -> Planner {
        Box::new(move |rank| {
            let bodies = partition.count(rank) as f64;
            RankPlan { pairs: 0.5 * bodies * (bodies - 1.0), ..RankPlan::default() }
        })
    }

    #[inline]
    fn traverse(&mut self, Job { scale, .. }: Job, home: Home) {
        let Home { masses, positions, accelerations, potentials, .. } = home;
        let mut sums = [[0.0; 4]; AT_MOST];
        for (i, position) in positions.iter().enumerate() {
            let mut own = sums[i];
            for j in i + 1..positions.len() {
                let d = [0, 1, 2].map(|axis| (positions[j][axis] - position[axis]) * scale.length);
                let square = (d[0] * d[0] + d[1] * d[1]) + (d[2] * d[2] + scale.softening_squared);
                let weight = 1.0 / (square * square.sqrt());
                let [on_i, on_j] = [j, i].map(|other| masses[other] * scale.mass * weight);
                for (axis, d) in d.into_iter().enumerate() {
                    own[axis] += on_i * d;
                    sums[j][axis] -= on_j * d;
                }
                own[3] += on_i * square;
                sums[j][3] += on_j * square;
            }
            accelerations[i] = [0, 1, 2].map(|axis| own[axis] * scale.acceleration);
            if let Some(potential) = potentials.get_mut(i) {
                *potential = own[3] * scale.potential;
            }
        }
    }
}
