//! A binary that is nearly alone, so that it needs no steps of its own.
//!
//! It follows Kepler's orbit, which the tide turns by the orbit-averaged equations of Milankovitch.
//! With T = ∂²φ/∂x∂x, the eccentricity vector e, and j along the spin with j² = 1 − e², the mean
//! tidal energy is a² (j² tr T − j·Tj + 5 e·Te) / 4.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::elements::{Conic, eccentricity};
use crate::vector::{Phase, Vector};

/// Below this share of a pair's mass, the lighter body's exact tidal energy would be rounding.
const LIGHTEST: f64 = 1e-6;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tide {
    /// The rows of T.
    rows: [Vector; 3],
    /// The two masses that add most to it, the stronger first.
    strongest: [Mass; 2],
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Mass {
    gm: f64,
    offset: Vector,
    /// G m / r³
    weight: f64,
}

impl Tide {
    pub(super) fn new(rows: [Vector; 3]) -> Tide {
        Tide { rows, ..Tide::default() }
    }

    /// Adds that of a mass at `offset`.
    pub(super) fn add(&mut self, gm: f64, offset: Vector) {
        let inverse_square = 1.0 / offset.square();
        let weight = gm * inverse_square * inverse_square.sqrt();
        for (axis, row) in self.rows.iter_mut().enumerate() {
            *row -= offset * (3.0 * weight * inverse_square * offset[axis]);
            row.0[axis] += weight;
        }
        if weight > self.strongest[1].weight {
            let (new, first) = (Mass { gm, offset, weight }, self.strongest[0]);
            self.strongest = if weight > first.weight { [new, first] } else { [first, new] };
        }
    }

    fn strength(&self) -> f64 {
        self.rows.iter().map(|row| row.square()).sum::<f64>().sqrt()
    }

    fn times(&self, vector: Vector) -> Vector {
        Vector(self.rows.map(|row| row.dot(vector)))
    }

    /// For each unit of reduced mass, where the second body has this `share` of the pair's. A hard
    /// binary can hold hundreds of times its cluster's energy, so the strongest masses count exactly.
    fn energy(&self, separation: Vector, share: f64) -> f64 {
        let beyond_quadrupole = |&Mass { gm, offset, weight }: &Mass| {
            let depth =
                |place: f64| gm / (offset - separation * place).length() - gm / offset.length();
            let quadrupole = 0.5
                * weight
                * (separation.square() - 3.0 * separation.dot(offset).powi(2) / offset.square());
            -depth(-share) / share - depth(1.0 - share) / (1.0 - share) - quadrupole
        };
        let exact = self
            .strongest
            .iter()
            .filter(|mass| mass.weight > 0.0 && share * (1.0 - share) > LIGHTEST);
        0.5 * separation.dot(self.times(separation)) + exact.map(beyond_quadrupole).sum::<f64>()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Orbit {
    gm: f64,
    /// The second body's.
    share: f64,
    /// It stands for the sum of Kepler's energy and the tide's, which is what stays the same.
    a: f64,
    /// j + e and j − e, which are unit vectors.
    poles: [Vector; 2],
    mean_anomaly: f64,
    /// At its present time.
    tide: Tide,
}

impl Orbit {
    /// That of the `relative` phase, if it is bound and not a straight fall.
    pub(super) fn new(relative: Phase, [first, second]: [f64; 2], tide: Tide) -> Option<Orbit> {
        let (gm, share) = (first + second, second / (first + second));
        let [own, tidal] = [relative.energy(gm), tide.energy(relative.position, share)];
        let a = -0.5 * gm / own;
        let (spin, e) = (
            relative.position.cross(relative.velocity) / (gm * a).sqrt(),
            eccentricity(relative, gm),
        );
        let mut orbit =
            Orbit { gm, share, a, poles: [spin + e, spin - e], mean_anomaly: 0.0, tide };
        (own + tidal.abs() < 0.0 && spin.square() > 1e-10).then(|| {
            orbit.mean_anomaly = orbit.conic().mean_anomaly(relative.position);
            Orbit { a: -0.5 * gm / (own + tidal), ..orbit }
        })
    }

    fn vectors(poles: [Vector; 2]) -> [Vector; 2] {
        [(poles[0] + poles[1]) * 0.5, (poles[0] - poles[1]) * 0.5]
    }

    fn conic(&self) -> Conic {
        let [j, e] = Orbit::vectors(self.poles);
        // A circle has no pericentre, so any direction in its plane will do.
        let other = if j[0].abs() < j[1].abs() { [1.0, 0.0, 0.0] } else { [0.0, 1.0, 0.0] };
        let onward = j.cross(if e.square() > 1e-30 { e } else { Vector(other) }).unit();
        Conic {
            a: self.a,
            e: e.length(),
            minor: j.length(),
            axes: [onward.cross(j).unit(), onward],
        }
    }

    /// The least and the greatest separation.
    pub(super) fn range(&self) -> [f64; 2] {
        let [j, e] = Orbit::vectors(self.poles);
        [self.a * j.square() / (1.0 + e.length()), self.a * (1.0 + e.length())]
    }

    /// The tide's share of the force at the greatest separation.
    pub(super) fn disturbance(&self) -> f64 {
        self.tide.strength() * self.range()[1].powi(3) / self.gm
    }

    pub(super) fn relative(&self) -> Phase {
        let Phase { position, velocity } = self.conic().phase(self.gm, self.mean_anomaly);
        let refined = |stretch: f64, _| {
            1.0 / (1.0 + 2.0 * self.a * self.tide.energy(position * stretch, self.share) / self.gm)
        };
        let stretch = (0..4).fold(1.0, refined);
        Phase { position: position * stretch, velocity: velocity / stretch.sqrt() }
    }

    /// Moves on by `h`, to where the tide is `tide`.
    pub(super) fn advance(&mut self, h: f64, tide: Tide) {
        let motion = (self.gm / self.a).sqrt() / self.a;
        let turning = |poles: [Vector; 2], tide: &Tide| {
            let ([j, e], [x, y, z]) = (Orbit::vectors(poles), tide.rows);
            let (by_j, by_e) = (j * (x[0] + y[1] + z[2]) - tide.times(j), tide.times(e) * 5.0);
            [(by_j + by_e).cross(poles[0]), (by_j - by_e).cross(poles[1])]
                .map(|rate| rate * (0.5 * h / motion))
        };
        let first = turning(self.poles, &self.tide);
        let second = turning([0, 1].map(|pole| self.poles[pole] + first[pole]), &tide);
        let [pericentre, _] = self.conic().axes;
        self.poles =
            [0, 1].map(|pole| (self.poles[pole] + (first[pole] + second[pole]) * 0.5).unit());
        // The pericentre of a round orbit can swing far, and must not take the bodies with it.
        let [along, across] = self.conic().axes.map(|axis| axis.dot(pericentre));
        self.mean_anomaly =
            (self.mean_anomaly + libm::atan2(across, along) + (motion * h) % TAU) % TAU;
        self.tide = tide;
    }
}
