//! An electromagnetic problem as its author describes it. Units are SI, and angles are degrees.
//!
//! Axes are numbered 0, 1 and 2. Each part keeps the `line` that it came from, for messages.
//! A checkpoint holds these types, so they are a stored format.

mod material;
mod shape;

use serde::{Deserialize, Serialize};

pub use material::Material;
pub(crate) use shape::SLACK;
pub use shape::{Shape, Solid};

/// The id of vacuum.
pub const VACUUM: usize = 0;
/// The id of a perfect conductor.
pub const CONDUCTOR: usize = 1;
/// The id of the first of a model's own materials.
pub const FIRST_MATERIAL: usize = 2;

/// Everything that does not depend on the frequency.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The rising coordinates of the nodes along each axis.
    pub mesh: [Vec<f64>; 3],
    /// The materials with ids from [`FIRST_MATERIAL`] on.
    pub materials: Vec<Material>,
    /// Later shapes overwrite earlier ones.
    pub shapes: Vec<Shape>,
    /// What drives the field.
    pub source: Source,
    /// Lumped elements.
    pub loads: Vec<Load>,
    /// Edges whose voltage is read.
    pub points: Vec<Place>,
    /// The axis along which a wave passes the first point, and whether it travels up that axis.
    pub propagation: (usize, bool),
    /// What ends each axis.
    pub boundaries: [Boundary; 3],
}

impl Model {
    /// An empty domain within Mur boundaries.
    pub fn new(mesh: [Vec<f64>; 3], source: Source) -> Model {
        let (materials, shapes, loads, points) = Default::default();
        let (propagation, boundaries) = ((0, true), [Boundary::Mur; 3]);
        Model { mesh, materials, shapes, source, loads, points, propagation, boundaries }
    }

    /// The feeds: none under a plane wave.
    pub fn feeds(&self) -> &[Feed] {
        match &self.source {
            Source::Feeds { feeds, .. } => feeds,
            Source::PlaneWave(_) => &[],
        }
    }

    /// The resistance in series with each feed, in ohms: 0 under a plane wave.
    pub(crate) fn feed_resistance(&self) -> f64 {
        match self.source {
            Source::Feeds { resistance, .. } => resistance,
            Source::PlaneWave(_) => 0.0,
        }
    }

    /// The plane wave, if the model has no feeds.
    pub fn plane_wave(&self) -> Option<&PlaneWave> {
        match &self.source {
            Source::Feeds { .. } => None,
            Source::PlaneWave(wave) => Some(wave),
        }
    }
}

/// What ends an axis, at both of its faces.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Boundary {
    /// Mur's first-order absorbing condition.
    Mur,
    /// A perfectly matched layer outside the mesh, backed by a conductor.
    Pml {
        /// Its cells, each as wide as the mesh's end cell.
        layers: usize,
        /// The power of its grading.
        order: f64,
        /// Its reflection at normal incidence.
        reflection: f64,
    },
    /// The two faces are one.
    Periodic {
        /// Whether the field gains a plane wave's phase over each period.
        floquet: bool,
    },
}

/// What drives the field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// Voltage gaps, which all act at once.
    Feeds {
        /// The gaps.
        feeds: Vec<Feed>,
        /// A resistance in series with each, or 0.
        resistance: f64,
    },
    /// A wave of 1 V/m, with zero phase at the domain's centre.
    PlaneWave(PlaneWave),
}

/// The edge along `axis` that is nearest to `position`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The edge's direction.
    pub axis: usize,
    /// A point near it.
    pub position: [f64; 3],
    /// Where it was defined.
    pub line: usize,
}

/// A voltage gap on one edge. Its phasor is V exp(j (phase − ω delay)).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feed {
    /// The edge.
    pub place: Place,
    /// V.
    pub volts: f64,
    /// A lead, in degrees.
    pub phase: f64,
    /// A lag, in seconds.
    pub delay: f64,
    /// Z₀, against which reflection is measured. It is not in the circuit.
    pub reference_impedance: f64,
}

/// A plane wave in vacuum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlaneWave {
    /// Where it arrives from.
    pub from: Direction,
    /// Whether E is along −θ̂. Otherwise it is along +φ̂.
    pub is_vertical: bool,
}

impl PlaneWave {
    /// The direction of E.
    pub fn polarisation(&self) -> [f64; 3] {
        let [_, theta, phi] = self.from.unit_vectors();
        if self.is_vertical { theta.map(|component| -component) } else { phi }
    }

    /// Where it travels to.
    pub fn forward(&self) -> Direction {
        Direction { theta: 180.0 - self.from.theta, phi: self.from.phi + 180.0 }
    }
}

/// A direction in degrees: θ from +z, and φ from +x towards +y.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    /// θ.
    pub theta: f64,
    /// φ.
    pub phi: f64,
}

impl Direction {
    /// r̂, θ̂ and φ̂.
    pub fn unit_vectors(&self) -> [[f64; 3]; 3] {
        let [(st, ct), (sp, cp)] = [self.theta, self.phi].map(|angle| angle.to_radians().sin_cos());
        [[st * cp, st * sp, ct], [ct * cp, ct * sp, -st], [-sp, cp, 0.0]]
    }
}

/// A lumped element on one edge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The edge.
    pub place: Place,
    /// The element.
    pub element: Element,
}

/// A lumped element.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    /// In ohms, beside the edge's own capacitance.
    Resistor(f64),
    /// In farads, in place of the edge's own.
    Capacitor(f64),
    /// In henries, beside the edge's own capacitance.
    Inductor(f64),
}
