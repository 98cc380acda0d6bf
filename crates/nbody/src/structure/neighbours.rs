//! Each star's local density, and its companion if it has one.

use bytemuck::{Pod, Zeroable};
use ringfield_compute::{Team, even_part};

use crate::vector::{Phase, Vector};
use crate::{Body, System};

/// The density is that within the sixth neighbour (Casertano and Hut 1985).
const RANK: usize = 6;
/// The stars in a thread's task.
const STRIPE: usize = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Found {
    density: f64,
    nearest: usize,
}

/// What a star's neighbours tell of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Local {
    pub(super) density: f64,
    /// Each is the other's nearest, and they are bound.
    pub(super) companion: Option<Body>,
}

/// `stars` are in the order of x, so the search can stop where x alone is too far.
fn search(stars: &[(Vector, f64)], row: usize) -> Found {
    let (own, mut nearest) = (stars[row].0, [(f64::INFINITY, row); RANK]);
    let mut visit = |other: usize| {
        let offset = stars[other].0 - own;
        if offset.square() < nearest[RANK - 1].0 {
            let place = nearest.partition_point(|known| known.0 <= offset.square());
            nearest.copy_within(place..RANK - 1, place + 1);
            nearest[place] = (offset.square(), other);
        }
        offset[0] * offset[0] < nearest[RANK - 1].0
    };
    let (mut below, mut above) = ((0..row).rev(), row + 1..stars.len());
    while below.next().is_some_and(&mut visit) | above.next().is_some_and(&mut visit) {}
    let density = nearest[..RANK - 1].iter().map(|near| stars[near.1].1).sum::<f64>()
        / nearest[RANK - 1].0.sqrt().powi(3);
    Found { density: if density.is_finite() { density } else { 0.0 }, nearest: nearest[0].1 }
}

/// One for each of this rank's bodies. `binding` gives a pair's binding energy. Collective.
pub(super) fn survey(
    system: &System,
    team: &Team,
    binding: impl Fn(&Body, &Body) -> f64,
) -> Vec<Local> {
    let (bodies, comm) = (system.everyone(), &system.comm);
    let mut order = Vec::from_iter((0..bodies.len()).filter(|&index| bodies[index].mass > 0.0));
    order.sort_by(|&a, &b| bodies[a].position[0].total_cmp(&bodies[b].position[0]));
    let stars = Vec::from_iter(
        order.iter().map(|&index| (Phase::of(&bodies[index]).position, bodies[index].mass)),
    );
    let own = even_part(&(0..stars.len()), comm.rank(), comm.size());
    let mut found = vec![Found::zeroed(); own.len()];
    team.for_each(found.chunks_mut(STRIPE).zip(own.step_by(STRIPE)), |(found, first)| {
        found.iter_mut().zip(first..).for_each(|(found, row)| *found = search(&stars, row));
    });
    let found = comm.all_gather(found);

    let (mut locals, mut rows) =
        (vec![Local::default(); system.bodies.len()], vec![None; bodies.len()]);
    order.iter().enumerate().for_each(|(row, &index)| rows[index] = Some(row));
    for (local, index) in locals.iter_mut().zip(system.indices()) {
        let Some(row) = rows[index] else { continue };
        let Found { density, nearest } = found[row];
        let companion = Some(bodies[order[nearest]])
            .filter(|other| found[nearest].nearest == row && binding(&bodies[index], other) > 0.0);
        *local = Local { density, companion };
    }
    locals
}
