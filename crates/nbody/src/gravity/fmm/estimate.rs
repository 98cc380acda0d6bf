//! About how large each leaf's accelerations will be, from the masses of nearby leaves and of the
//! trunk's cells. An error is judged against that. No earlier step is needed, so nothing is stored.

use super::branch::Branch;
use super::cell::{BRANCH, Cell, LEAF, Link, joint_sensitivity, offset};
use super::kernel::Kernel;
use crate::vector::Vector;

/// A cell of the trunk stands for its branches if its radius is under this share of its distance.
const OPENING: f64 = 0.7;
/// The pulls may cancel at a leaf's centre, but across it they differ by this share of its own, and
/// the estimate cannot see a sum of under this share of its terms.
const OWN_SHARE: f64 = 0.5;
const RESOLUTION: f64 = 0.01;

/// Sets those of `branch`, whose `root` is among the `cells` of the trunk.
pub(super) fn sensitivities(
    kernel: &dyn Kernel,
    (cells, links): (&[Cell], &[Link]),
    root: usize,
    branch: &mut Branch,
) {
    // A cell is taken as a Plummer sphere of about its size.
    let mut sources: [Vec<f64>; 5] = std::array::from_fn(|_| Vec::with_capacity(256));
    let mut add = |&Cell { centre: [x, y, z], radius, mass, softening, .. }: &Cell| {
        let values = [
            x,
            y,
            z,
            mass,
            0.25 * radius * radius + softening[1] + f64::MIN_POSITIVE.sqrt().sqrt(),
        ];
        sources.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
    };
    let (own, mut stack) = (cells[root], vec![0]);
    while let Some(next) = stack.pop() {
        let gap = offset(own.centre, cells[next].centre).length() - own.radius;
        if !links[next].is(BRANCH) && cells[next].radius >= OPENING * gap {
            stack.extend(links[next].children());
        } else if next != root {
            add(&cells[next]);
        }
    }
    branch
        .cells
        .iter()
        .zip(&branch.links)
        .filter(|(_, link)| link.is(LEAF))
        .for_each(|(leaf, _)| add(leaf));
    let length = sources[0].len().next_multiple_of(8);
    sources
        .iter_mut()
        .zip([0.0, 0.0, 0.0, 0.0, 1.0])
        .for_each(|(column, filler)| column.resize(length, filler));

    for (number, link) in branch.links.iter().enumerate().rev() {
        let Cell { centre, radius, sensitivity: lighter_mass, softening, .. } =
            branch.cells[number];
        branch.cells[number].sensitivity = if link.is(LEAF) {
            let (pull, sizes) = kernel.pull(centre, softening[1], &sources);
            let own = if radius > 0.0 {
                lighter_mass * radius / (radius * radius + softening[1]).sqrt().powi(3)
            } else {
                0.0
            };
            1.0 / (Vector(pull).square() + (OWN_SHARE * own).powi(2) + (RESOLUTION * sizes).powi(2))
                .max(1e-200)
        } else {
            joint_sensitivity(&branch.cells, &branch.links, link.children())
        };
    }
}
