//! Positions and masses in the kernel's units and precision.

use bytemuck::{Zeroable, cast_slice_mut};
use ringfield_compute::Lanes;

use crate::gravity::scale::Scale;

/// A position and a mass: of one body, or of one in each lane.
///
/// In mixed precision a coordinate is the sum of two `f32`s. With one alone, a cluster far from
/// the origin would lose the distances inside it.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Source<T> {
    pub(super) high: [T; 3],
    pub(super) low: [T; 3],
    pub(super) mass: T,
}

/// Vectors in a packed group: three coordinates, the mass, and in mixed precision the low parts.
pub(super) const fn vectors(is_single: bool) -> usize {
    if is_single { 7 } else { 4 }
}

#[inline(always)]
pub(super) fn scaled<L: Lanes>(mass: f64, position: &[f64; 3], scale: &Scale) -> Source<L::Real> {
    let mut source = Source { mass: L::round(mass * scale.mass), ..Zeroable::zeroed() };
    for (axis, coordinate) in position.iter().enumerate() {
        let coordinate = coordinate * scale.length;
        source.high[axis] = L::round(coordinate);
        source.low[axis] = L::round(coordinate - source.high[axis].into());
    }
    source
}

#[inline(always)]
pub(super) fn splat<L: Lanes>(lanes: L, body: Source<L::Real>) -> Source<L::Vector> {
    let Source { high: [x, y, z], low: [u, v, w], mass } = body;
    Source {
        high: [lanes.splat(x), lanes.splat(y), lanes.splat(z)],
        low: [lanes.splat(u), lanes.splat(v), lanes.splat(w)],
        mass: lanes.splat(mass),
    }
}

#[inline(always)]
pub(super) fn unpack<L: Lanes>(group: &[L::Vector]) -> Source<L::Vector> {
    let low = if L::SINGLE { [group[4], group[5], group[6]] } else { Zeroable::zeroed() };
    Source { high: [group[0], group[1], group[2]], low, mass: group[3] }
}

/// Packs bodies into `groups`, and fills what is left over with padding.
#[inline(always)]
pub(super) fn pack<L: Lanes>(
    lanes: L,
    masses: &[f64],
    positions: &[[f64; 3]],
    groups: &mut [L::Vector],
    scale: &Scale,
) {
    let mut bodies = masses.chunks(L::WIDTH).zip(positions.chunks(L::WIDTH));
    for group in groups.chunks_exact_mut(vectors(L::SINGLE)) {
        let (masses, positions) = bodies.next().unwrap_or_default();
        if masses.len() < L::WIDTH {
            group[..3].fill(lanes.constant(scale.far_away));
            group[3..].fill(Zeroable::zeroed());
        }
        let values: &mut [L::Real] = cast_slice_mut(group);
        for (lane, (&mass, position)) in masses.iter().zip(positions).enumerate() {
            let Source { high: [x, y, z], low: [u, v, w], mass } =
                scaled::<L>(mass, position, scale);
            for (vector, value) in [x, y, z, mass, u, v, w][..vectors(L::SINGLE)].iter().enumerate()
            {
                values[vector * L::WIDTH + lane] = *value;
            }
        }
    }
}
