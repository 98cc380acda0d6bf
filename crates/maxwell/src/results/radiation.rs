//! Figures of merit over the whole sphere: gain and efficiency, or cross sections.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::{Circuit, Port, Radiator, Solution};
use crate::grid::{Field, Slot};
use crate::model::Direction;
use crate::{Complex, ETA_0};

/// How many of the pattern's highest lobes are searched for its peak.
const LOBES: usize = 4;
/// The sphere is sampled no finer than for this k R: about a quarter of a degree.
const MAX_SIZE: f64 = 600.0;
/// Each halves the search's step.
const REFINEMENTS: i32 = 9;

/// A fed model's radiation. Gains are ratios, not decibels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Antenna {
    /// The factor from a [`Radiator`]'s |F|² to the gain.
    pub gain_factor: f64,
    /// The greatest gain in any direction.
    pub peak_gain: f64,
    /// The power radiated, over the power that the feeds deliver.
    pub efficiency: f64,
    /// The power that the feeds deliver, over the power that their lines bring.
    pub mismatch: f64,
}

/// A model's cross sections under its plane wave, in m².
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrossSections {
    /// Bistatic, towards where the wave comes from.
    pub backward: f64,
    /// Bistatic, towards where it goes.
    pub forward: f64,
    /// Scattering and absorption together, by the optical theorem. A periodic model has none.
    pub extinction: Option<f64>,
}

impl Solution<'_> {
    /// The cross sections, if a plane wave lights the model.
    pub fn cross_sections(&self, radiator: &Radiator) -> Option<CrossSections> {
        let (wave, axes, k) =
            (self.scene.model.plane_wave()?, &self.scene.grid.axes, self.operator.k);
        let fields = radiator.pattern(&[wave.from, wave.forward()]);
        let [radial, theta, phi] = wave.forward().unit_vectors();
        let amplitude = fields[1].theta * dot(theta, wave.polarisation())
            + fields[1].phi * dot(phi, wave.polarisation());
        // The wave's phase is 0 at the domain's centre, and the far field's at the origin.
        let shift = Complex::cis(-k * dot(radial, axes.each_ref().map(|axis| axis.middle())));
        let extinction = (4.0 * PI).sqrt() / k * (amplitude * shift).re;
        Some(CrossSections {
            backward: fields[0].intensity(),
            forward: fields[1].intensity(),
            extinction: (!self.scene.grid.has_periodic_axis()).then_some(extinction),
        })
    }

    /// The gain and efficiency, if the model has feeds.
    pub fn antenna(&self, radiator: &Radiator, circuit: &Circuit) -> Option<Antenna> {
        circuit.ports.first()?;
        let [power, incident] =
            [Port::power, Port::incident_power].map(|of| circuit.ports.iter().map(of).sum::<f64>());
        let gain_factor = 1.0 / (2.0 * ETA_0 * power);
        let radius =
            0.5 * self.scene.grid.axes.iter().map(|axis| axis.length().powi(2)).sum::<f64>().sqrt();
        let (peak, mean) = peak_and_mean(radiator, self.operator.k * radius);
        // The balance of power is exact on the grid, while the pattern has the boundary's errors in
        // it. But power that a line or a substrate carries out of the mesh is not radiated.
        let is_enclosed = !self.scene.touches_boundary && !self.scene.grid.has_periodic_axis();
        let efficiency =
            if is_enclosed { 1.0 - self.absorbed_power() / power } else { mean * gain_factor };
        Some(Antenna {
            gain_factor,
            peak_gain: peak * gain_factor,
            efficiency,
            mismatch: power / incident,
        })
    }

    /// The power, in watts, that materials and loads inside the mesh take from the total field.
    pub fn absorbed_power(&self) -> f64 {
        let (operator, scene, k) = (&self.operator, self.scene, self.operator.k);
        let permeabilities: Vec<_> = operator.reluctances.iter().map(Complex::inv).collect();
        let mut terms = vec![[Complex::ZERO]; scene.slab.planes.len()];
        self.team.for_each_run(scene.slab.planes.clone().zip(&mut terms), |(plane, [sum])| {
            for (field, constants) in
                [(Field::Electric, &operator.permittivities), (Field::Magnetic, &permeabilities)]
            {
                operator.for_each_sample(
                    field,
                    plane,
                    |id| id < scene.medium.first_feed && constants[id as usize].im != 0.0,
                    |sample| {
                        let (component, slot) = (sample.component, sample.slot);

                        let total = self.sample(field, component, slot)
                            + self.excitation.incident(operator, field, component, slot);
                        *sum -= constants[sample.id as usize].im
                            * total.norm_sqr()
                            * self.volume_inside(field, component, slot);
                    },
                );
            }
        });
        0.5 * k / ETA_0 * scene.slab.total(&terms)[0].re
    }

    /// The part of a sample's volume that is inside the mesh.
    fn volume_inside(&self, field: Field, component: usize, slot: Slot) -> f64 {
        let width = |axis: usize| {
            let line = &self.scene.grid.axes[axis];
            let cell = |slot: isize| {
                let slot = if line.is_periodic() { line.wrap(slot) } else { slot as usize };
                if (line.layers..line.cells - line.layers).contains(&slot) {
                    line.step(slot)
                } else {
                    0.0
                }
            };
            let at = slot[axis];
            if field.is_centred(component, axis) {
                cell(at)
            } else {
                0.5 * (cell(at - 1) + cell(at))
            }
        };
        (0..3).map(width).product()
    }
}

/// The greatest |F|² and its mean over the sphere, for sources within `size` = k R of their centre.
fn peak_and_mean(radiator: &Radiator, size: f64) -> (f64, f64) {
    let size = size.min(MAX_SIZE);
    let rings = (1.2 * size) as usize + 12;
    let step = 180.0 / rings as f64;
    let (mut directions, mut weights) = (Vec::new(), Vec::new());
    for ring in 0..rings {
        let theta = (ring as f64 + 0.5) * step;
        // Fejér's first rule in cos θ. Rings near the poles need fewer points.
        let term = |m: usize| (2.0 * m as f64 * theta.to_radians()).cos() / (4 * m * m - 1) as f64;
        let weight = (1.0 - 2.0 * (1..=rings / 2).map(term).sum::<f64>()) / rings as f64;
        let points = (2.4 * size * theta.to_radians().sin()) as usize + 16;
        directions.extend(
            (0..points).map(|point| Direction { theta, phi: 360.0 * point as f64 / points as f64 }),
        );
        weights.resize(directions.len(), weight / points as f64);
    }
    let intensities = |directions: &[Direction]| -> Vec<(f64, Direction)> {
        radiator
            .pattern(directions)
            .iter()
            .map(|field| field.intensity())
            .zip(directions.iter().copied())
            .collect()
    };
    let mut samples = intensities(&directions);
    let mean = samples.iter().zip(weights).map(|((intensity, _), weight)| intensity * weight).sum();

    samples.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut lobes: Vec<(f64, Direction)> = Vec::new();
    let is_near = |a: &Direction, b: &Direction| {
        let [a, b] = [a, b].map(|direction| direction.unit_vectors()[0]);
        dot(a, b) > (1.5 * step).to_radians().cos()
    };
    for sample in samples {
        if lobes.len() < LOBES && !lobes.iter().any(|lobe| is_near(&lobe.1, &sample.1)) {
            lobes.push(sample);
        }
    }
    for refinement in 0..REFINEMENTS {
        let reach = step.to_radians() * 0.7 * 0.5_f64.powi(refinement);
        let around: Vec<_> =
            lobes.iter().flat_map(|(_, centre)| neighbours(centre, reach)).collect();
        let best =
            |group: &[(f64, Direction)]| group.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0));
        lobes = intensities(&around).chunks(9).filter_map(best).collect();
    }
    (lobes.iter().map(|lobe| lobe.0).fold(0.0, f64::max), mean)
}

/// A square of nine directions, `reach` radians apart.
fn neighbours(centre: &Direction, reach: f64) -> [Direction; 9] {
    let [radial, theta, phi] = centre.unit_vectors();
    std::array::from_fn(|number| {
        let [a, b] = [number / 3, number % 3].map(|place| reach * (place as f64 - 1.0));
        let [x, y, z] = [0, 1, 2].map(|axis| radial[axis] + a * theta[axis] + b * phi[axis]);
        Direction { theta: x.hypot(y).atan2(z).to_degrees(), phi: y.atan2(x).to_degrees() }
    })
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}
