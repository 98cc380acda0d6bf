//! The size and time scale of a system, by medians, so that a few far bodies do not count.

use super::point::Point;
use crate::external::Potential;
use crate::vector::{Phase, Vector};

pub(super) struct Extent {
    pub(super) massive: usize,
    pub(super) gm: f64,
    pub(super) centre: Phase,
    /// Half of the massive bodies are within it.
    pub(super) radius: f64,
    /// √(r³ / GM), or that of the potentials if it is shorter.
    pub(super) time: f64,
}

/// The value with half of the weight below it.
fn median(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut left = 0.5 * values.iter().map(|value| value.1).sum::<f64>();
    let middle = values.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    middle.map_or(0.0, |value| value.0)
}

/// The median by mass along each axis: the middle of a cluster, or a planetary system's star.
pub(super) fn centre(points: &[Point]) -> Phase {
    let along = |value: &dyn Fn(&Phase) -> f64| {
        median(
            points
                .iter()
                .filter(|point| point.gm > 0.0)
                .map(|point| (value(&point.phase), point.gm)),
        )
    };
    Phase {
        position: Vector([0, 1, 2].map(|axis| along(&|phase| phase.position[axis]))),
        velocity: Vector([0, 1, 2].map(|axis| along(&|phase| phase.velocity[axis]))),
    }
}

impl Extent {
    pub(super) fn new(points: &[Point], potentials: &[Potential], g: f64) -> Extent {
        let (centre, massive) =
            (centre(points), points.iter().filter(|point| point.gm > 0.0).count());
        let counted = points.iter().filter(|point| point.gm > 0.0 || massive < 2);
        let distances = counted.map(|point| {
            (point.phase.position - centre.position).length().max(point.softening_squared.sqrt())
        });
        let radius =
            median(distances.filter(|distance| *distance > 0.0).map(|distance| (distance, 1.0)));
        let (radius, gm) = (
            if radius > 0.0 { radius } else { 1.0 },
            points.iter().map(|point| point.gm).sum::<f64>(),
        );
        let external = potentials.iter().map(|potential| {
            let distance = (centre.position - Vector(potential.centre)).length() + radius;
            g * potential.mass / (distance + potential.a).powi(3)
        });
        let rate = (gm / radius.powi(3) + external.sum::<f64>()).sqrt();
        Extent {
            massive,
            gm,
            centre,
            radius,
            time: if rate.is_normal() { 1.0 / rate } else { 1.0 },
        }
    }
}
