//! Voltages and currents at the feeds and points, and what follows from them.

use serde::{Deserialize, Serialize};

use super::Solution;
use crate::grid::{Edge, Field};
use crate::model::Model;
use crate::paint::Painter;
use crate::{Complex, ETA_0};

/// The state of one feed, while all feeds act.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    /// The voltage across the gap, after any series resistance.
    pub voltage: Complex,
    /// The circulation of H round the gap.
    pub current: Complex,
    /// Z₀.
    pub reference_impedance: f64,
}

impl Port {
    /// Z = V / I, in ohms.
    pub fn impedance(&self) -> Complex {
        self.voltage / self.current
    }

    /// Y = I / V, in siemens.
    pub fn admittance(&self) -> Complex {
        self.current / self.voltage
    }

    /// Γ = (Z − Z₀) / (Z + Z₀).
    pub fn reflection(&self) -> Complex {
        (self.voltage - self.reference_impedance * self.current)
            / (self.voltage + self.reference_impedance * self.current)
    }

    /// (1 + |Γ|) / (1 − |Γ|). It is negative for a feed that takes in more than it gives.
    pub fn vswr(&self) -> f64 {
        let size = self.reflection().norm();
        (1.0 + size) / (1.0 - size)
    }

    /// ½ Re(V I*), in watts.
    pub fn power(&self) -> f64 {
        0.5 * (self.voltage * self.current.conj()).re
    }

    /// The power of the wave that a line of Z₀ brings: the feed's power over 1 − |Γ|².
    pub fn incident_power(&self) -> f64 {
        (self.voltage + self.reference_impedance * self.current).norm_sqr()
            / (8.0 * self.reference_impedance)
    }
}

/// The feeds and points at one frequency.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Circuit {
    /// One for each feed.
    pub ports: Vec<Port>,
    /// The voltage −E ℓ of the total field at each point.
    pub points: Vec<Complex>,
    /// S11, S21, …: the backward wave at the first point and the voltage at each other one, over
    /// the forward wave. Empty without points, or without even cells round the first.
    pub scattering: Vec<Complex>,
}

impl Circuit {
    /// S11, S21, …: the points', or else a single feed's reflection.
    pub fn s_parameters(&self) -> Vec<Complex> {
        match (&self.scattering[..], &self.ports[..]) {
            ([], [port]) => vec![port.reflection()],
            (scattering, _) => scattering.to_vec(),
        }
    }
}

/// The edges one cell ahead of and behind the first point, if they are there and evenly spaced, and
/// the point is not in a conductor.
pub(crate) fn line_samples(model: &Model, painter: &Painter) -> Option<[Edge; 2]> {
    let grid = painter.grid;
    let (first, (axis, is_upward)) = (grid.locate(model.points.first()?), model.propagation);
    let at = first.index[axis];
    let coordinates =
        grid.axes[axis].coordinates(first.component == axis).get(at.checked_sub(1)?..at + 2)?;
    let unevenness = (coordinates[2] - coordinates[1]) / (coordinates[1] - coordinates[0]) - 1.0;
    let beside = if is_upward { [at + 1, at - 1] } else { [at - 1, at + 1] };
    let moved = |to| Edge {
        index: [0, 1, 2].map(|a| if a == axis { to } else { first.index[a] }),
        ..first
    };
    (unevenness.abs() < 1e-3 && !painter.is_shorted(first)).then(|| beside.map(moved))
}

impl Solution<'_> {
    /// The voltages and currents.
    pub fn circuit(&self) -> Circuit {
        let (model, grid, operator) = (self.scene.model, &self.scene.grid, &self.operator);
        let places = model.feeds().iter().map(|feed| &feed.place).chain(&model.points);

        let edges =
            places.map(|place| grid.locate(place)).chain(self.scene.line.into_iter().flatten());
        let read = |(number, Edge { component, index })| {
            let slot = grid.slot(index);
            if !self.scene.slab.owns(slot[0]) {
                return [Complex::ZERO; 2];
            }
            let (scale, volume) = (
                operator.voltage_scale(component, slot),
                operator.root_volume(Field::Electric, component, slot),
            );
            let incident = self.excitation.incident(operator, Field::Electric, component, slot);
            let curl =
                operator.circulation(component, slot, |normal, face| self.flux(normal, face));
            let curl =
                self.excitation.curl_at_feed(operator, number, self.unknown(component, slot), curl)
                    * operator.area_ratio(component, slot);
            [
                -(self.unknown(component, slot) + incident * volume) * self.period_factor(index)
                    / scale,
                Complex::I * curl * scale / (operator.k * ETA_0),
            ]
        };
        let mut readings: Vec<[Complex; 2]> = edges.enumerate().map(read).collect();
        self.scene.slab.share(&mut readings);

        let (feeds, voltages) = readings.split_at(model.feeds().len());
        let ports = feeds.iter().zip(model.feeds()).map(|(&[voltage, current], feed)| Port {
            voltage,
            current,
            reference_impedance: feed.reference_impedance,
        });
        let mut points: Vec<Complex> = voltages.iter().map(|[voltage, _]| *voltage).collect();
        let scattering = match points.split_off(model.points.len())[..] {
            [ahead, behind] => scattering(&points, ahead, behind),
            _ => Vec::new(),
        };
        Circuit { ports: ports.collect(), points, scattering }
    }
}

/// Three samples of a line's two waves give their step q, from q + 1/q = (V₊ + V₋) / V₀.
fn scattering(points: &[Complex], ahead: Complex, behind: Complex) -> Vec<Complex> {
    let half = 0.5 * (ahead + behind) / points[0];
    let root = (half * half - 1.0).sqrt();
    // The forward wave lags or fades. Below a guide's cut-off it only fades.
    let exponent = (half + root).ln();
    let q = if exponent.re + exponent.im >= 0.0 { half + root } else { half - root };
    let [forward, backward] =
        [(ahead, behind), (behind, ahead)].map(|(a, b)| (a / q - b * q) / (1.0 / (q * q) - q * q));
    [backward].iter().chain(&points[1..]).map(|voltage| voltage / forward).collect()
}
