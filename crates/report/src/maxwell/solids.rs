//! A solid's surface and edges, as rings of points along an axis.

use std::f64::consts::{PI, TAU};

use ringfield_maxwell::across;
use ringfield_maxwell::model::Solid;

use crate::arrays::grid_triangles;

/// The sides of a round section, and the rings of an ellipsoid.
const SIDES: usize = 24;
const RINGS: usize = 13;

/// Any number of solids.
#[derive(Default)]
pub(super) struct Surface {
    pub(super) points: Vec<[f64; 3]>,
    pub(super) triangles: Vec<[usize; 3]>,
    /// Lines through points, with NaN between them. A wire has nothing else to show.
    pub(super) edges: Vec<[f64; 3]>,
    pub(super) wires: Vec<[f64; 3]>,
}

/// A closed section at `height` along `axis`.
fn ring(axis: usize, height: f64, corners: impl Iterator<Item = [f64; 2]>) -> Vec<[f64; 3]> {
    let place = |corner: [f64; 2]| {
        let mut point = [height; 3];
        [point[across(axis)[0]], point[across(axis)[1]]] = corner;
        point
    };
    let mut points = Vec::from_iter(corners.map(place));
    points.push(points[0]);
    points
}

fn section(centre: [f64; 2], widths: [f64; 2], is_round: bool) -> impl Iterator<Item = [f64; 2]> {
    let corner = move |side: usize| match is_round {
        true => [f64::cos, f64::sin].map(|part| part(TAU * side as f64 / SIDES as f64)),
        false => [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]][side],
    };
    let corners = (0..if is_round { SIDES } else { 4 }).map(corner);
    corners.map(move |corner| [0, 1].map(|side| centre[side] + 0.5 * widths[side] * corner[side]))
}

fn rings(solid: &Solid) -> Vec<Vec<[f64; 3]>> {
    let within = |axis: usize, ranges: [[f64; 2]; 3], height: f64, scale: f64, is_round: bool| {
        let sides = across(axis).map(|other| ranges[other]);
        let (centre, widths) =
            (sides.map(|[a, b]| 0.5 * (a + b)), sides.map(|[a, b]| scale * (b - a)));
        ring(axis, height, section(centre, widths, is_round))
    };
    match *solid {
        Solid::Box(ranges) => ranges[2].map(|z| within(2, ranges, z, 1.0, false)).into(),
        Solid::Cylinder { axis, ranges } => {
            ranges[axis].map(|end| within(axis, ranges, end, 1.0, true)).into()
        }
        Solid::Ellipsoid(ranges @ [.., [low, high]]) => (0..RINGS)
            .map(|number| (PI * number as f64 / (RINGS - 1) as f64).sin_cos())
            .map(|(sin, cos)| within(2, ranges, 0.5 * (low + high + cos * (low - high)), sin, true))
            .collect(),
        Solid::Prism { axis, span, corners } => {
            span.map(|end| ring(axis, end, corners.into_iter())).into()
        }
        Solid::Frustum { axis, span, centre, widths, is_round } => {
            [0, 1].map(|end| ring(axis, span[end], section(centre, widths[end], is_round))).into()
        }
    }
}

impl Surface {
    /// Its points of all kinds.
    pub(super) fn size(&self) -> usize {
        self.points.len() + self.edges.len() + self.wires.len()
    }

    /// Adds `solid`, with its lengths divided by `unit`.
    pub(super) fn add(&mut self, solid: &Solid, unit: f64) {
        let bounds = solid.bounds();
        if bounds.iter().filter(|[low, high]| low == high).count() >= 2 {
            let ends = [0, 1].map(|end| bounds.map(|range| range[end] / unit));
            return self.wires.extend(ends.into_iter().chain([[f64::NAN; 3]]));
        }
        let mut rings = rings(solid);
        rings.iter_mut().flatten().flatten().for_each(|length| *length /= unit);
        let (first, width) = (self.points.len(), rings[0].len());
        let last = (rings.len() - 1) * width;
        let caps =
            (2..width - 1).flat_map(|at| [[0, at, at - 1], [last, last + at - 1, last + at]]);
        let triangles = grid_triangles(rings.len(), width).into_iter().chain(caps);
        self.triangles.extend(triangles.map(|corners| corners.map(|corner| first + corner)));
        self.points.extend(rings.iter().flatten());
        if let [near, far] = &rings[..] {
            let lengthwise =
                near.iter().zip(far).filter(|_| width < SIDES).map(|(a, b)| vec![*a, *b]);
            let lines = lengthwise.chain([near.clone(), far.clone()]);
            self.edges.extend(lines.flat_map(|line| line.into_iter().chain([[f64::NAN; 3]])));
        }
    }
}
