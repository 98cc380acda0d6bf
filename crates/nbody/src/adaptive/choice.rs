//! Which method suits a system, and about what it will cost.

use super::extent::Extent;
use super::point::Point;
use super::{Method, gauss, hermite};

/// Up to this many massive bodies, shared steps of high order are the quickest.
const FEW: usize = 16;
/// The same for planets, whose errors would pile up over their many orbits.
const PLANETS: usize = 200;
/// A body with this share of the mass is a star among planets.
const DOMINANT: f64 = 0.9;
/// A pair that is this much quicker than the whole would set the cost of shared steps.
const TIGHT: f64 = 1e4;
/// Hermite's method cannot get below this.
const FINEST_FOR_HERMITE: f64 = 1e-12;

/// A method for a system, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The method.
    pub method: Method,
    /// The end of a sentence that starts with "because".
    pub reason: String,
    /// The number of bodies that have mass.
    pub massive: usize,
    /// The system's own time scale.
    pub crossing_time: f64,
    /// A rough figure for one core, for each unit of time.
    pub nanoseconds: f64,
    /// How that is shared.
    pub sharing: Sharing,
}

/// Rough figures of how ranks share a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sharing {
    /// The share of the work that each of them does.
    pub serial: f64,
    /// For each unit of time.
    pub steps: f64,
    /// What they gather in each step. With none, they only agree on its length.
    pub bytes: usize,
    /// The bytes that each holds.
    pub memory: f64,
}

/// The greatest mean motion of a bound pair, or rate of an unbound one, among the first of many.
fn fastest(points: &[Point]) -> f64 {
    let rate = |a: &Point, b: &Point| {
        let (gm, relative) = (a.gm + b.gm, b.phase - a.phase);
        let is_bound =
            relative.energy(gm) < 0.0 && a.softening_squared + b.softening_squared == 0.0;
        if is_bound {
            (-2.0 * relative.energy(gm)).powi(3) / (gm * gm)
        } else {
            a.rate_squared(b).min(gm / relative.position.length().powi(3))
        }
    };
    let massive = points.iter().enumerate().filter(|(_, point)| point.gm > 0.0).take(PLANETS);
    let pairs = massive.flat_map(|(row, a)| {
        points
            .iter()
            .take(50 * PLANETS)
            .enumerate()
            .filter(move |(other, _)| *other != row)
            .map(move |(_, b)| rate(a, b))
    });
    pairs.filter(|rate| rate.is_finite()).fold(0.0, f64::max).sqrt()
}

impl Choice {
    pub(super) fn new(
        points: &[Point],
        extent: &Extent,
        asked: Option<Method>,
        tolerance: Option<f64>,
    ) -> Choice {
        let Extent { massive, gm, time, .. } = *extent;
        let has_star = points.iter().any(|point| point.gm > DOMINANT * gm);
        let is_small = massive <= if has_star { PLANETS } else { FEW };
        let is_fine = tolerance.is_some_and(|tolerance| tolerance < FINEST_FOR_HERMITE);
        let rate = if is_small || is_fine || asked == Some(Method::Gauss) {
            fastest(points).max(1.0 / time)
        } else {
            0.0
        };
        let (method, reason) = match asked {
            Some(method) => (method, "it was asked for".into()),
            None if is_fine => (Method::Gauss, "only it reaches this tolerance".into()),
            None if !is_small => {
                (Method::Hermite, format!("{massive} massive bodies are quicker with a step each"))
            }
            None if massive > 3 && rate * time > TIGHT && !has_star => {
                (Method::Hermite, "a tight pair would set the step of all bodies".into())
            }
            None if has_star && massive > 1 => {
                (Method::Gauss, "one body has most of the mass, as a star among planets".into())
            }
            None => (Method::Gauss, "there are few massive bodies".into()),
        };
        let n = points.len() as f64;
        let (nanoseconds, sharing) = match method {
            Method::Gauss => {
                let [own, all] = [0, points.len() - massive]
                    .map(|tests| gauss::step_nanoseconds(massive, tests));
                (
                    2.0 * rate * all,
                    Sharing { serial: own / all, steps: 2.0 * rate, bytes: 0, memory: 1800.0 * n },
                )
            }
            Method::Hermite => {
                let (blocks, list) = (40.0 * libm::cbrt(n * n), 4.0 * n.sqrt().min(200.0));
                let sharing = Sharing {
                    serial: 0.1,
                    steps: blocks / time,
                    bytes: (1200.0 * libm::cbrt(n)) as usize,
                    memory: (1800.0 + 3.0 * list) * n,
                };
                (hermite::crossing_nanoseconds(massive, points.len() - massive) / time, sharing)
            }
        };
        Choice { method, reason, massive, crossing_time: time, nanoseconds, sharing }
    }
}
