//! The memory that a job's ranks have, and whether a grid fits in it.

use ringfield_comm::{Comm, Error, Operation, Result};
use ringfield_compute::process;

use crate::quantities::in_bytes;

/// What a rank is taken to have where the system does not tell, or the job is only planned.
pub(super) const USUAL: f64 = 4e9;
/// The share of what the grid leaves that the fast solver may use by default.
const SPARE_SHARE: f64 = 0.75;

pub(super) struct Memory {
    world: Comm,
    node: Comm,
    on_node: Option<u64>,
    in_process: Option<u64>,
    /// The least that any rank has, if each node's is shared evenly.
    pub(super) a_rank: f64,
}

impl Memory {
    /// Collective.
    pub(super) fn new(world: &Comm) -> Memory {
        let (node, on_node, in_process) =
            (world.split_by_node(), process::available_memory(), process::address_space_left());
        let share = on_node.map_or(USUAL, |bytes| bytes as f64 / node.size() as f64);
        let a_rank = world.all_reduce_value(
            in_process.map_or(share, |bytes| share.min(bytes as f64)),
            Operation::Min,
        );
        Memory { world: world.clone(), node, on_node, in_process, a_rank }
    }

    /// Refuses a grid of `cells`, of which this rank needs `own` bytes, unless it fits. Gives what the
    /// fast solver may use beside it. Collective.
    pub(super) fn admit(&self, own: f64, [x, y, z]: [usize; 3]) -> Result<f64> {
        let limits = [
            (self.node.all_reduce_value(own, Operation::Sum), self.on_node, "on this node"),
            (own, self.in_process, "in each process"),
        ];
        let excess = limits.into_iter().find_map(|(needed, available, place)| {
            let available = available.filter(|&bytes| needed > bytes as f64)?;
            Some(Error::input(format!(
                "the grid of {x} × {y} × {z} cells needs {} of memory {place}, and {} are available. \
                 Run it on more nodes, or make the mesh coarser",
                in_bytes(needed),
                in_bytes(available as f64)
            )))
        });
        self.world.agree(excess.map_or(Ok(()), Err))?;
        Ok(SPARE_SHARE * (self.a_rank - self.world.all_reduce_value(own, Operation::Max)).max(0.0))
    }
}
