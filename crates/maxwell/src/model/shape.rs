//! Shapes, and which points lie in them.

use serde::{Deserialize, Serialize};

use crate::across;

/// The relative slack of every test, so that points on a surface are inside.
pub(crate) const SLACK: f64 = 1e-6;

/// A solid filled with one material.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The material's id.
    pub material: usize,
    /// The region.
    pub solid: Solid,
    /// Where it was defined.
    pub line: usize,
}

/// A region. The ends of a range may come in either order. Across an `axis`, the coordinates (u, v)
/// are (y, z), (z, x) or (x, y).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Solid {
    /// A box, a sheet or a wire, by its range on each axis.
    Box([[f64; 2]; 3]),
    /// The ellipsoid inscribed in a box.
    Ellipsoid([[f64; 2]; 3]),
    /// The elliptic cylinder inscribed in a box.
    Cylinder {
        /// Its axis.
        axis: usize,
        /// The box.
        ranges: [[f64; 2]; 3],
    },
    /// A triangular prism.
    Prism {
        /// Its axis.
        axis: usize,
        /// Its range on that axis.
        span: [f64; 2],
        /// The corners (u, v).
        corners: [[f64; 2]; 3],
    },
    /// A frustum whose full widths change linearly along its axis.
    Frustum {
        /// Its axis.
        axis: usize,
        /// Its range on that axis.
        span: [f64; 2],
        /// The centre line (u, v).
        centre: [f64; 2],
        /// The widths in u and v at each end of the span.
        widths: [[f64; 2]; 2],
        /// Whether its section is an ellipse. Otherwise it is a rectangle.
        is_round: bool,
    },
}

impl Solid {
    /// The axis that it lies along, if it has one, and all its numbers.
    pub(crate) fn numbers(&self) -> (usize, Vec<f64>) {
        match self {
            Solid::Box(ranges) | Solid::Ellipsoid(ranges) => (0, ranges.concat()),
            Solid::Cylinder { axis, ranges } => (*axis, ranges.concat()),
            Solid::Prism { axis, span, corners } => {
                (*axis, [span, corners.as_flattened()].concat())
            }
            Solid::Frustum { axis, span, centre, widths, .. } => {
                (*axis, [span, centre, widths.as_flattened()].concat())
            }
        }
    }

    /// Moves both ends of each range under `thin` to `nearest_node(axis, first_end)`.
    pub(crate) fn snapped(mut self, thin: f64, nearest_node: impl Fn(usize, f64) -> f64) -> Solid {
        let (ranges, axes) = match &mut self {
            Solid::Box(ranges) | Solid::Ellipsoid(ranges) => (ranges, 0..3),
            Solid::Cylinder { axis, ranges } => (ranges, *axis..*axis + 1),
            Solid::Prism { .. } | Solid::Frustum { .. } => return self,
        };
        for axis in axes {
            let [first, second] = ranges[axis];
            if (first - second).abs() < thin {
                ranges[axis] = [nearest_node(axis, first); 2];
            }
        }
        self
    }

    /// The least and greatest coordinate on each axis.
    pub fn bounds(&self) -> [[f64; 2]; 3] {
        let hull = |values: &[f64]| {
            [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick))
        };
        let turned = |axis: usize, mut ranges: [[f64; 2]; 3]| {
            ranges.rotate_right(axis);
            ranges
        };
        match *self {
            Solid::Box(ranges) | Solid::Ellipsoid(ranges) | Solid::Cylinder { ranges, .. } => {
                ranges.map(|range| hull(&range))
            }
            Solid::Prism { axis, span, corners } => {
                let [u, v] = [0, 1].map(|side| hull(&corners.map(|corner| corner[side])));
                turned(axis, [hull(&span), u, v])
            }
            Solid::Frustum { axis, span, centre, widths, .. } => {
                let half = |side: usize| 0.5 * widths[0][side].abs().max(widths[1][side].abs());
                let [u, v] =
                    [0, 1].map(|side| [centre[side] - half(side), centre[side] + half(side)]);
                turned(axis, [hull(&span), u, v])
            }
        }
    }

    /// Whether `point` is inside. A range of no length reaches `margin` each way, and a long one
    /// hardly at all. A zero width gives NaN or infinity, which selects nothing.
    #[inline]
    pub(crate) fn contains(&self, point: [f64; 3], margin: f64) -> bool {
        let within = |axis: usize, [a, b]: [f64; 2]| {
            (point[axis] - a) * (point[axis] - b) <= margin * margin
        };
        let offset_squared =
            |axis: usize, [a, b]: [f64; 2]| ((2.0 * point[axis] - a - b) / (b - a)).powi(2);
        match *self {
            Solid::Box(ranges) => (0..3).all(|axis| within(axis, ranges[axis])),
            Solid::Ellipsoid(ranges) => {
                (0..3).map(|a| offset_squared(a, ranges[a])).sum::<f64>() < 1.0 + SLACK
            }
            Solid::Cylinder { axis, ranges } => {
                let [u, v] = across(axis).map(|a| offset_squared(a, ranges[a]));
                within(axis, ranges[axis]) && u + v < 1.0 + SLACK
            }
            Solid::Prism { axis, span, corners: [origin, second, third] } => {
                let [p, a, b] = [across(axis).map(|a| point[a]), second, third]
                    .map(|corner| [corner[0] - origin[0], corner[1] - origin[1]]);
                let cross = |a: [f64; 2], b: [f64; 2]| a[0] * b[1] - a[1] * b[0];
                let (s, t) = (cross(p, b) / cross(a, b), cross(a, p) / cross(a, b));
                within(axis, span) && s > -SLACK && t > -SLACK && s + t < 1.0 + SLACK
            }
            Solid::Frustum { axis, span, centre, widths: [start, end], is_round } => {
                let t = if span[0] == span[1] {
                    0.0
                } else {
                    (point[axis] - span[0]) / (span[1] - span[0])
                };
                let [u, v] = [0, 1].map(|side| {
                    let width = start[side] + t * (end[side] - start[side]);
                    (2.0 * (point[across(axis)[side]] - centre[side]) / width).abs()
                });
                let limit = 1.0 + SLACK;
                within(axis, span)
                    && if is_round { u * u + v * v < limit } else { u < limit && v < limit }
            }
        }
    }
}
