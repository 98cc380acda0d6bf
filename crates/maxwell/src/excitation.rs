//! What drives the field: values on fixed edges, and sources on free ones.
//!
//! Under a plane wave the unknown is the scattered field. It is −E_inc on conductors, and elsewhere
//! has the source k² (ε − 1) E_inc − jk curl((1 − 1/μ) η₀ H_inc).

use crate::grid::{Field, Slot};
use crate::model::Model;
use crate::operator::Operator;
use crate::paint::{CONDUCTOR, Id, VACUUM};
use crate::{Complex, ETA_0, LIGHT_SPEED, across};

/// The least difference in ε that makes a material like metal.
pub(crate) const METAL_CONTRAST: f64 = 100.0;
/// The same for a gap's |k² ε| h².
const STIFF_GAP: f64 = 40.0;
/// The greatest source, over the current, from which rounding leaves the current.
const MOST_CANCELLATION: f64 = 1e8;
const ROUNDING: f64 = 4.0 * f64::EPSILON;

fn is_like_metal(operator: &Operator, id: Id) -> bool {
    operator.medium.is_free(id)
        && (operator.permittivities[id as usize] - 1.0).norm_sqr() > METAL_CONTRAST * METAL_CONTRAST
}

pub(crate) struct Excitation {
    wave: Option<Wave>,
    /// Each feed's component, slot and scaled unknown or source.
    pub(crate) feeds: Vec<(usize, Slot, Complex)>,
    /// Whether the feeds fix their edges. Otherwise they are current sources.
    pub(crate) feeds_are_forced: bool,
}

struct Wave {
    /// E and η₀ H.
    amplitudes: [[f64; 3]; 2],
    /// For each axis, the phase at each slot's node and centre.
    phases: [[Vec<Complex>; 2]; 3],
}

impl Excitation {
    pub(crate) fn new(model: &Model, operator: &Operator) -> Excitation {
        let (grid, k) = (operator.grid, operator.k);
        let wave = model.plane_wave().map(|wave| {
            let (radial, e) = (wave.from.unit_vectors()[0], wave.polarisation());
            let h = [0, 1, 2].map(across).map(|[u, v]| e[u] * radial[v] - e[v] * radial[u]);
            let phases = |axis: usize, centred| {
                let line = &grid.axes[axis];
                let phase = |slot| {
                    Complex::cis(k * radial[axis] * (line.position(slot, centred) - line.middle()))
                };
                (0..line.slots).map(phase).collect()
            };
            Wave {
                amplitudes: [e, h],
                phases: [0, 1, 2].map(|axis| [phases(axis, false), phases(axis, true)]),
            }
        });
        let resistance = model.feed_resistance();
        let feeds = model.feeds().iter().map(|feed| {
            let (component, slot) = (feed.place.axis, grid.slot(grid.locate(&feed.place).index));
            let volts =
                feed.volts * Complex::cis(feed.phase.to_radians() - k * LIGHT_SPEED * feed.delay);
            let scale = operator.voltage_scale(component, slot);
            let area = if operator.slab.owns(slot[0]) {
                operator.area_ratio(component, slot)
            } else {
                Complex::ONE
            };
            let source = Complex::new(0.0, -k * ETA_0 / resistance) * volts / (scale * area);
            (component, slot, if resistance == 0.0 { -volts * scale } else { source })
        });
        Excitation { wave, feeds: feeds.collect(), feeds_are_forced: resistance == 0.0 }
    }

    /// The incident E or η₀ H at a sample, in V/m: 0 in a model with feeds.
    #[inline]
    pub(crate) fn incident(
        &self,
        operator: &Operator,
        field: Field,
        component: usize,
        slot: Slot,
    ) -> Complex {
        self.wave_at(operator, (field, component), slot, |axis| field.is_centred(component, axis))
    }

    /// The same at a slot's node.
    pub(crate) fn incident_at_node(
        &self,
        operator: &Operator,
        field: Field,
        component: usize,
        slot: Slot,
    ) -> Complex {
        self.wave_at(operator, (field, component), slot, |_| false)
    }

    #[inline]
    fn wave_at(
        &self,
        operator: &Operator,
        (field, component): (Field, usize),
        slot: Slot,
        is_centred: impl Fn(usize) -> bool,
    ) -> Complex {
        let Some(wave) = &self.wave else { return Complex::ZERO };
        let phase = |a: usize| {
            wave.phases[a][usize::from(is_centred(a))][operator.grid.axes[a].wrap(slot[a])]
        };
        phase(0) * phase(1) * phase(2) * wave.amplitudes[field as usize][component]
    }

    #[inline]
    fn scaled_incident(
        &self,
        operator: &Operator,
        field: Field,
        component: usize,
        slot: Slot,
    ) -> Complex {
        self.incident(operator, field, component, slot)
            * operator.root_volume(field, component, slot)
    }

    /// Sets a plane of the solution to its given values, and to a first guess elsewhere. That is 0,
    /// but in a material like metal it is −E_inc: the source there is so large that a residual measured
    /// against it could hide any error outside.
    pub(crate) fn fix(&self, operator: &Operator, plane: usize, x: &mut [f64]) {
        let layout = operator.slab.layout;
        x.fill(0.0);
        if self.wave.is_some() {
            operator.for_each_sample(
                Field::Electric,
                plane,
                |id| id == CONDUCTOR || is_like_metal(operator, id),
                |edge| {
                    layout.set(
                        x,
                        edge.offset,
                        -self.scaled_incident(operator, Field::Electric, edge.component, edge.slot),
                    );
                },
            );
        }
        // Likewise a gap behind a very small resistance starts with its whole voltage.
        for &(component, slot, value) in self.feeds_in(plane) {
            let stiff = STIFF_GAP / operator.grid.extreme_widths()[0].powi(2);
            let (offset, mass) = (
                layout.offset(component, operator.local(slot).1),
                operator.k.powi(2) * operator.permittivity(component, slot),
            );
            if self.feeds_are_forced || mass.norm() > stiff {
                layout.set(
                    x,
                    offset,
                    layout.get(x, offset)
                        + if self.feeds_are_forced { value } else { -value / mass },
                );
            }
        }
    }

    /// Adds the sources to a plane of free rows.
    pub(crate) fn add_sources(&self, operator: &Operator, plane: usize, rows: &mut [f64]) {
        let layout = operator.slab.layout;
        // In metal a source nearly cancels its row, and what is left can be rounding alone.
        let mut add = |offset: usize, source: Complex| {
            let sum = layout.get(rows, offset) + source;
            let is_rounding = sum.norm_sqr() < ROUNDING * ROUNDING * source.norm_sqr();
            layout.set(rows, offset, if is_rounding { Complex::ZERO } else { sum });
        };
        for &(component, slot, source) in self.feeds_in(plane).filter(|_| !self.feeds_are_forced) {
            add(layout.offset(component, operator.local(slot).1), source);
        }
        if self.wave.is_none() {
            return;
        }
        let has_source = |id| operator.medium.is_free(id) && (id != VACUUM || operator.is_magnetic);
        operator.for_each_sample(Field::Electric, plane, has_source, |edge| {
            let (k, component, slot) = (operator.k, edge.component, edge.slot);
            let contrast = operator.permittivities[edge.id as usize] - 1.0;
            let mut source =
                k * k * contrast * self.scaled_incident(operator, Field::Electric, component, slot);
            if operator.is_magnetic {
                let current = |normal, face| {
                    let contrast = 1.0 - operator.reluctance(normal, face);
                    if contrast == Complex::ZERO {
                        contrast
                    } else {
                        contrast * self.scaled_incident(operator, Field::Magnetic, normal, face)
                    }
                };
                source -= Complex::new(0.0, k) * operator.circulation(component, slot, current);
            }
            add(edge.offset, source);
        });
    }

    fn feeds_in(&self, plane: usize) -> impl Iterator<Item = &(usize, Slot, Complex)> {
        self.feeds.iter().filter(move |feed| feed.1[0] as usize == plane)
    }

    /// The curl term of a feed's row. Behind a resistance the gap's own equation gives it from the
    /// voltage, and a projection has that far more accurately than the `curl` round the gap.
    pub(crate) fn curl_at_feed(
        &self,
        operator: &Operator,
        feed: usize,
        unknown: Complex,
        curl: Complex,
    ) -> Complex {
        let Some(&(component, slot, source)) =
            self.feeds.get(feed).filter(|_| !self.feeds_are_forced)
        else {
            return curl;
        };
        match source.norm() < MOST_CANCELLATION * curl.norm() {
            true => source + operator.k.powi(2) * operator.permittivity(component, slot) * unknown,
            false => curl,
        }
    }
}
