//! The loops round the pair arithmetic, and the places where sums are added up.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use ringfield_compute::Lanes;
use strum::VariantArray;

use super::pairs::{QUAD, Quad};
use super::{Kernel, OwnPartners, Partners, Shape, source};
use crate::gravity::home::Home;
use crate::gravity::parcel::{Sums, Visitors};
use crate::gravity::scale::Scale;

/// Visiting groups that stay in the first-level cache together. Tiles start at multiples of it, and
/// in mixed precision home sums move into `f64` at each tile's end.
const TILE: usize = 64;
/// In mixed precision, travelling sums move into `f64` after each home group whose number is a
/// multiple of this. Such places go by number alone, so that they do not depend on the ranks.
const FLUSH_INTERVAL: usize = 32;

/// The kernel with `SUMS` travelling sums a body: 3, or 4 with the potential.
pub(super) struct Tiled<L: Lanes, const MUTUAL: bool, const SUMS: usize> {
    lanes: L,
    shape: Shape,
    /// For each kind of [`OwnPartners`] and each home lane, 1 in the lanes that it meets.
    masks: Vec<L::Vector>,
}

impl<L: Lanes, const MUTUAL: bool, const SUMS: usize> Tiled<L, MUTUAL, SUMS> {
    pub(super) fn new(lanes: L) -> Self {
        let words = size_of::<L::Vector>() / size_of::<f64>();
        let shape = Shape::new(words, L::SINGLE, if MUTUAL { SUMS } else { 0 });
        let mut masks = vec![L::Vector::zeroed(); OwnPartners::VARIANTS.len() * L::WIDTH];
        for (index, value) in cast_slice_mut(&mut masks).iter_mut().enumerate() {
            let (mask, lane) = (index / L::WIDTH, index % L::WIDTH);
            let meets = OwnPartners::VARIANTS[mask / L::WIDTH].include(mask % L::WIDTH, lane);
            *value = L::round(f64::from(meets));
        }
        Tiled { lanes, shape, masks }
    }

    /// Lets the home group at `row` meet the visiting groups at `run`. Both count from 0.
    #[inline(always)]
    fn meet_run(
        &self,
        home: &mut Home,
        row: usize,
        visitors: &mut Visitors,
        run: Range<usize>,
        own: Option<OwnPartners>,
        scale: &Scale,
    ) {
        let (l, stride) = (self.lanes, source::vectors(L::SINGLE));

        let sources = &cast_slice(visitors.sources)[run.start * stride..run.end * stride];
        let Sums { totals, partials } = &mut visitors.sums;
        let sums: &mut [[L::Vector; SUMS]] =
            cast_slice_mut(if L::SINGLE { partials } else { totals });
        let sums = if MUTUAL { &mut sums[run] } else { sums };
        let lanes: &mut [[[L::Vector; 3]; QUAD]] = cast_slice_mut(home.lanes);
        let bodies = row * L::WIDTH..home.masses.len().min((row + 1) * L::WIDTH);

        for index in (bodies.start / QUAD..bodies.end.div_ceil(QUAD)).rev() {
            let mut quad = Quad {
                lanes: l,
                softening_squared: l.constant(scale.softening_squared),
                bodies: Zeroable::zeroed(),
                masks: own.map(|_| Zeroable::zeroed()),
                accelerations: lanes[index],
                potentials: [0.0; QUAD],
            };
            for member in 0..QUAD {
                // A short group is filled up with massless copies of its last body.
                let body = (index * QUAD + member).min(bodies.end - 1);
                let mass = if body == index * QUAD + member { home.masses[body] } else { 0.0 };
                quad.bodies[member] =
                    source::splat(l, source::scaled::<L>(mass, &home.positions[body], scale));
                if SUMS == 4 {
                    quad.potentials[member] = home.potentials[body];
                }
                if let (Some(own), Some(masks)) = (own, &mut quad.masks) {
                    masks[member] = self.masks[own as usize * L::WIDTH + body % L::WIDTH];
                }
            }
            quad.meet::<MUTUAL, SUMS>(sources, sums);
            lanes[index] = quad.accelerations;
            if SUMS == 4 {
                for (total, sum) in home.potentials[index * QUAD..].iter_mut().zip(quad.potentials)
                {
                    *total = sum;
                }
            }
        }
    }

    #[inline(always)]
    fn fold_bodies(&self, home: &mut Home, bodies: Range<usize>) {
        let lanes: &mut [[L::Vector; 3]] = &mut cast_slice_mut(home.lanes)[bodies.start..];
        for (totals, lanes) in home.accelerations[bodies].iter_mut().zip(lanes) {
            for (total, lanes) in totals.iter_mut().zip(lanes) {
                *total += self.lanes.sum(*lanes);
                *lanes = Zeroable::zeroed();
            }
        }
    }

    #[inline(always)]
    fn flush_values(sums: &mut Sums, values: Range<usize>) {
        let partials: &mut [L::Real] = &mut cast_slice_mut(sums.partials)[values.clone()];
        for (total, partial) in sums.totals[values].iter_mut().zip(partials) {
            *total += (*partial).into();
            *partial = Zeroable::zeroed();
        }
    }
}

impl<L: Lanes, const MUTUAL: bool, const SUMS: usize> Kernel for Tiled<L, MUTUAL, SUMS> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn start(&self, home: &mut Home, sources: &mut [f64], sums: &mut Sums, scale: &Scale) {
        self.lanes.vectorize(
            #[inline(always)]
            || {
                source::pack(
                    self.lanes,
                    home.masses,
                    home.positions,
                    cast_slice_mut(sources),
                    scale,
                );
                home.accelerations.fill([0.0; 3]);
                sums.totals.fill(0.0);
                if SUMS == 4 {
                    home.potentials.fill(0.0);
                }
                if L::SINGLE {
                    sums.partials.fill(0.0);
                }
            },
        );
    }

    fn meet_own(
        &self,
        home: &mut Home,
        visitors: &mut Visitors,
        partners: OwnPartners,
        scale: &Scale,
    ) {
        self.lanes.vectorize(
            #[inline(always)]
            || {
                for row in 0..home.masses.len().div_ceil(L::WIDTH) {
                    self.meet_run(home, row, visitors, row..row + 1, Some(partners), scale);
                }
            },
        );
    }

    fn meet(&self, home: &mut Home, visitors: &mut Visitors, partners: Partners, scale: &Scale) {
        let (first, end) = (visitors.first_group, visitors.first_group + visitors.groups);
        self.lanes.vectorize(
            #[inline(always)]
            || {
                for tile in first / TILE..end.div_ceil(TILE) {
                    let tile = first.max(tile * TILE)..end.min((tile + 1) * TILE);
                    for row in (0..home.masses.len().div_ceil(L::WIDTH)).rev() {
                        let group = home.first_group + row;
                        let wanted = partners.of(group);
                        let (from, to) = (wanted.start.max(tile.start), wanted.end.min(tile.end));
                        if from >= to {
                            continue;
                        }
                        self.meet_run(home, row, visitors, from - first..to - first, None, scale);
                        if L::SINGLE && to.is_multiple_of(TILE) {
                            let last = home.masses.len().min((row + 1) * L::WIDTH);
                            self.fold_bodies(home, row * L::WIDTH..last);
                        }
                        if L::SINGLE && MUTUAL && group.is_multiple_of(FLUSH_INTERVAL) {
                            let values = SUMS * L::WIDTH;
                            Self::flush_values(
                                &mut visitors.sums,
                                (from - first) * values..(to - first) * values,
                            );
                        }
                    }
                }
            },
        );
    }

    fn fold(&self, home: &mut Home) {
        self.lanes.vectorize(
            #[inline(always)]
            || self.fold_bodies(home, 0..home.masses.len()),
        );
    }

    fn flush(&self, sums: &mut Sums) {
        if L::SINGLE {
            self.lanes.vectorize(
                #[inline(always)]
                || Self::flush_values(sums, 0..sums.totals.len()),
            );
        }
    }

    fn finish(&self, home: &mut Home, totals: &[f64], scale: &Scale) {
        let nothing = [0.0; 4 * 16];
        let mut groups = totals.chunks_exact(SUMS * L::WIDTH);
        for (row, bodies) in home.accelerations.chunks_mut(L::WIDTH).enumerate() {
            let group = groups.next().unwrap_or(&nothing[..SUMS * L::WIDTH]);
            for (lane, acceleration) in bodies.iter_mut().enumerate() {
                for (axis, value) in acceleration.iter_mut().enumerate() {
                    *value = (*value + group[axis * L::WIDTH + lane]) * scale.acceleration;
                }
                if SUMS == 4 {
                    let potential = &mut home.potentials[row * L::WIDTH + lane];
                    *potential = (*potential + group[3 * L::WIDTH + lane]) * scale.potential;
                }
            }
        }
    }
}
