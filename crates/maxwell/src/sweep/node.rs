//! The system at one node of the interpolation, as the basis sees it.
//!
//! Unknowns are scaled as at the band's centre, the *frame*. Each row is weighted by its true volume
//! over the frame's, which makes the matrix symmetric but for the edges that are odd in a Mur face.

use ringfield_compute::{Simd, Team};

use super::factors::Factors;
use super::sketch::{BUCKETS, Sketch};
use crate::excitation::Excitation;
use crate::grid::Slot;
use crate::operator::{Operator, OperatorKind, PlaneRows, columns};
use crate::scene::Scene;
use crate::slab::Extended;
use crate::{Complex, LIGHT_SPEED};

pub(super) type Edge = (usize, Slot);

/// The feeds with one delay. Their phase is all that cannot be interpolated.
pub(super) struct Drive {
    delay: f64,
    feeds: Vec<usize>,
}

impl Drive {
    pub(super) fn all_of(scene: &Scene) -> Vec<Drive> {
        let feeds = scene.model.feeds();
        let mut order: Vec<usize> = (0..feeds.len()).collect();
        order.sort_by(|&a, &b| feeds[a].delay.total_cmp(&feeds[b].delay));
        let runs = order.chunk_by(|&a, &b| feeds[a].delay == feeds[b].delay);
        runs.map(|run| Drive { delay: feeds[run[0]].delay, feeds: run.into() }).collect()
    }

    pub(super) fn phase(&self, k: f64) -> Complex {
        Complex::cis(-k * LIGHT_SPEED * self.delay)
    }
}

pub(super) struct Node<'a> {
    operator: &'a Operator<'a>,
    pub(super) rows: PlaneRows<'a>,
    pub(super) weights: Factors,
    excitation: Excitation,
    /// For each drive, the rows of b that this slab has.
    pub(super) sides: Vec<Vec<(Edge, Complex)>>,
}

impl<'a> Node<'a> {
    pub(super) fn new(
        scene: &Scene,
        operator: &'a Operator<'a>,
        drives: &[Drive],
        simd: Simd,
        team: &Team,
    ) -> Node<'a> {
        let weight = |axis: usize, centred: usize, slot: usize| {
            let line = &operator.axes[axis];
            line.widths[centred][slot] / line.roots[centred][slot].powi(2)
        };
        let mut node = Node {
            operator,
            rows: PlaneRows::new(operator, OperatorKind::Stencil, simd, team),
            weights: Factors::new(operator, weight),
            excitation: Excitation::new(scene.model, operator),
            sides: Vec::new(),
        };
        node.sides = drives.iter().map(|drive| node.side(drive)).collect();
        node
    }

    fn weight(&self, (component, slot): Edge) -> Complex {
        self.weights.at(self.operator, component, slot) * self.operator.area_ratio(component, slot)
    }

    fn wrapped(&self, slot: Slot, offset: Slot) -> Slot {
        [0, 1, 2].map(|axis| self.operator.grid.axes[axis].wrap(slot[axis] + offset[axis]) as isize)
    }

    /// A drive's feeds, with their values or sources less its phase.
    fn feeds(&self, drive: &Drive) -> impl Iterator<Item = (Edge, Complex)> {
        let value = |&feed: &usize| self.excitation.feeds[feed];
        drive.feeds.iter().map(value).map(|(component, slot, value)| {
            ((component, slot), value / drive.phase(self.operator.k))
        })
    }

    fn side(&self, drive: &Drive) -> Vec<(Edge, Complex)> {
        let (operator, mut side) = (self.operator, Vec::new());
        for (feed @ (component, slot), value) in self.feeds(drive) {
            if !self.excitation.feeds_are_forced {
                // The frame's scaling has put the volume into the source already.
                side.extend(
                    operator
                        .slab
                        .owns(slot[0])
                        .then(|| (feed, value * operator.area_ratio(component, slot))),
                );
                continue;
            }
            let mut rows = columns(component)
                .map(|(other, offset)| (other, self.wrapped(slot, offset)))
                .to_vec();
            rows.sort_unstable();
            rows.dedup();
            for row @ (own, at) in rows
                .into_iter()
                .filter(|&(own, at)| operator.slab.owns(at[0]) && operator.is_free(own, at))
            {
                let entries = columns(own).into_iter().zip(operator.entries(own, at));
                let entry: Complex = entries
                    .filter(|&((other, offset), _)| (other, self.wrapped(at, offset)) == feed)
                    .map(|pair| pair.1)
                    .sum();
                side.push((row, -entry * value * self.weight(row)));
            }
        }
        side
    }

    /// The curl term of each of this slab's feeds, which is its current times kη₀ in the units of b.
    pub(super) fn currents(
        &self,
        field: impl Fn(usize, Slot) -> Complex + Copy,
    ) -> impl Iterator<Item = Complex> {
        let operator = self.operator;
        self.excitation.feeds.iter().map(move |&(component, slot, _)| {
            match operator.slab.owns(slot[0]) {
                true => {
                    self.weight((component, slot))
                        * operator.circulation(component, slot, |normal, face| {
                            operator.flux(normal, face, field)
                        })
                }
                false => Complex::ZERO,
            }
        })
    }

    /// This slab's terms of a drive's readings: the sketch of its b, and the currents of its gaps.
    pub(super) fn readings(
        &self,
        drive: &Drive,
        side: &[(Edge, Complex)],
        sketch: &Sketch,
    ) -> Vec<Complex> {
        let mut readings = vec![Complex::ZERO; BUCKETS];
        for &((component, slot), value) in side {
            let (bucket, sign) = sketch.of_edge(component, slot.map(|at| at as usize));
            readings[bucket] += sign * value;
        }
        let gaps: std::collections::HashMap<_, _> =
            self.feeds(drive).filter(|_| self.excitation.feeds_are_forced).collect();
        readings.extend(self.currents(|component, slot| {
            gaps.get(&(component, self.wrapped(slot, [0; 3]))).copied().unwrap_or_default()
        }));
        readings
    }

    /// Gives an odd edge's row of a weighted product its true area. Returns the part of it that a
    /// symmetric matrix would not have.
    pub(super) fn settle(
        &self,
        (component, slot): Edge,
        field: Extended,
        plane: &mut [f64],
    ) -> Complex {
        let (operator, layout) = (self.operator, self.operator.slab.layout);
        let offset = layout.offset(component, operator.local(slot).1);
        let value = layout.get(plane, offset) * operator.area_ratio(component, slot);
        layout.set(plane, offset, value);
        let entries = operator.entries_in(
            component,
            slot,
            operator.permittivity(component, slot),
            |_, normal, face| operator.reluctance(normal, face),
        );
        let term = |((other, step), entry): (Edge, Complex)| {
            entry * operator.value(field, other, [0, 1, 2].map(|axis| slot[axis] + step[axis]))
        };
        value
            - self.weights.at(operator, component, slot)
                * columns(component).into_iter().zip(entries).map(term).sum::<Complex>()
    }
}
