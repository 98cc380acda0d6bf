//! Numbers as plotly's typed arrays, and thinning them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};

fn packed<T: Pod>(kind: &str, values: &[T]) -> Value {
    let mut array = json!({ "dtype": kind });
    array["bdata"] = BASE64_STANDARD.encode(cast_slice(values)).into();
    array
}

pub(crate) fn doubles(values: impl IntoIterator<Item = f64>) -> Value {
    packed("f8", &Vec::from_iter(values))
}

pub(crate) fn singles(values: impl IntoIterator<Item = f64>) -> Value {
    packed("f4", &Vec::from_iter(values.into_iter().map(|value| value as f32)))
}

pub(crate) fn raw_singles(values: &[f32]) -> Value {
    packed("f4", values)
}

/// A trace of `points`, with these other `properties`.
pub(crate) fn in_space(points: &[[f64; 3]], mut properties: Value) -> Value {
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        properties[name] = singles(points.iter().map(|point| point[axis]));
    }
    properties
}

/// The same for a surface's `triangles`.
pub(crate) fn with_triangles(triangles: &[[usize; 3]], mut properties: Value) -> Value {
    for (corner, name) in ["i", "j", "k"].into_iter().enumerate() {
        let corners = triangles.iter().map(|triangle| triangle[corner] as u32);
        properties[name] = packed("u4", &Vec::from_iter(corners));
    }
    properties
}

/// The triangles of a grid of points that come row by row.
pub(crate) fn grid_triangles(rows: usize, columns: usize) -> Vec<[usize; 3]> {
    let corners = (1..rows).flat_map(|row| (1..columns).map(move |column| row * columns + column));
    corners
        .flat_map(|at| [[at - columns - 1, at - 1, at], [at - columns - 1, at, at - columns]])
        .collect()
}

/// Up to `most` evenly spaced places among `count`, with the first and the last.
pub(crate) fn spread(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most.max(1));
    (0..kept).map(|number| number * (count - 1) / (kept - 1).max(1)).collect()
}

/// The places of about `most` of `values`, with the ends and every peak and dip that can be seen.
pub(crate) fn extremes(values: &[f64], most: usize) -> Vec<usize> {
    if values.len() <= most.max(4) {
        return (0..values.len()).collect();
    }
    let length = values.len().div_ceil(most.max(4) / 2);
    let mut kept = vec![0, values.len() - 1];
    for start in (0..values.len()).step_by(length) {
        let known = (start..values.len().min(start + length)).filter(|&at| !values[at].is_nan());
        let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        kept.extend(known.clone().min_by(order).into_iter().chain(known.max_by(order)));
    }
    kept.sort_unstable();
    kept.dedup();
    kept
}

/// The least and the greatest finite value, or zeros.
pub(crate) fn ends(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]).unwrap_or_default()
}

#[test]
fn thinning_keeps_a_narrow_dip() {
    let values = Vec::from_iter((0..100_001).map(|at| if at == 54_321 { -40.0 } else { 0.0 }));
    let kept = extremes(&values, 500);
    assert!(kept.len() <= 502 && [0, 54_321, 100_000].iter().all(|at| kept.contains(at)));
    assert_eq!((spread(10, 4), spread(1, 4), spread(0, 4)), (vec![0, 3, 6, 9], vec![0], vec![]));
}
