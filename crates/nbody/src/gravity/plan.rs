//! What an evaluation asks of each rank, known without bodies or a communicator.

use ringfield_comm::{Partition, Plan};
use ringfield_compute::CacheLine;

use super::allgather::Allgather;
use super::cyclic::Cyclic;
use super::direct::Traversal;
use super::few::Few;
use super::kernel::Shape;
use super::ring::Ring;
use super::{Settings, Solver, Want};

/// Those of `ring` in `double`, on the core where the costs of `fmm` and of adaptive steps were fitted.
pub const NANOSECONDS_A_PAIR: f64 = 0.28;

/// A body, and its acceleration and potential.
const BYTES_A_BODY: usize = crate::Bodies::BYTES_A_BODY + size_of::<[f64; 4]>();

/// One rank's part in one evaluation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RankPlan {
    /// Its own bodies.
    pub bodies: usize,
    /// The pairs that its kernel works out, those with padding included.
    pub pairs: f64,
    /// The threads that it can keep busy.
    pub threads: usize,
    /// What it sends.
    pub messages: Plan,
    /// The bytes that it holds.
    pub memory: usize,
}

pub(super) type Planner = Box<dyn Fn(usize) -> RankPlan>;

/// Gives any rank's part in evaluating `total` bodies on `ranks`, each with `threads`. It comes from
/// the solver's own schedule, and this processor need not have the kernel. For `fmm` it is an
/// estimate, in the pairs of `ring` in `double` that take as long.
///
/// ```
/// use ringfield_nbody::gravity::{self, Settings, Solver, Want};
///
/// let cyclic = Settings { solver: Solver::Cyclic, ..Settings::default() };
/// let first = gravity::plan(cyclic, 800, 4, 1, Want::Acceleration)(0);
/// assert_eq!((first.messages.messages, first.messages.bytes), (4, 56 * 800));
/// ```
pub fn plan(
    settings: Settings,
    total: usize,
    ranks: usize,
    threads: usize,
    want: Want,
) -> impl Fn(usize) -> RankPlan {
    let partition = Partition::new(settings.layout(), total, ranks);
    let plan_with = match settings.solver {
        _ if settings.takes_pairs_singly(total) => plan_with::<Few>,
        Solver::Fmm => super::fmm::planner,
        Solver::Ring => plan_with::<Ring>,
        Solver::Allgather => plan_with::<Allgather>,
        Solver::Cyclic => plan_with::<Cyclic>,
    };
    plan_with(settings, partition, threads, want)
}

fn plan_with<T: Traversal>(
    settings: Settings,
    partition: Partition,
    threads: usize,
    want: Want,
) -> Planner {
    let shape = Shape::of(&settings, T::MUTUAL, want);
    let planner = T::planner(partition, threads, shape);
    Box::new(move |rank| {
        let (plan, bodies) = (planner(rank), partition.count(rank));
        let lanes = shape.groups(bodies) * shape.lane_lines * size_of::<CacheLine>();
        RankPlan { bodies, memory: plan.memory + lanes + bodies * BYTES_A_BODY, ..plan }
    })
}
