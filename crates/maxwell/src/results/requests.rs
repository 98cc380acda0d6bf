//! The fields that a user asks for, and all results of one frequency together.

use serde::{Deserialize, Serialize};

use super::{Antenna, Circuit, CrossSections, FarField, NearField, Solution};
use crate::model::Direction;
use crate::{Convergence, Field};

/// The far and near fields to compute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    /// Far fields.
    pub far: Vec<FarRequest>,
    /// Near fields.
    pub near: Vec<NearRequest>,
}

/// A set of directions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FarRequest {
    /// One direction.
    Direction(Direction),
    /// θ from 0 to 360° at one φ.
    Vertical {
        /// φ.
        phi: f64,
        /// The steps in θ.
        divisions: usize,
    },
    /// φ from 0 to 360° at one θ.
    Horizontal {
        /// θ.
        theta: f64,
        /// The steps in φ.
        divisions: usize,
    },
    /// The whole sphere, in this many steps of θ and of φ.
    Sphere([usize; 2]),
}

impl Requests {
    /// What outputs call each far request: `direction`, `cut1`, `cut2`, … or `sphere`.
    pub fn far_names(&self) -> Vec<String> {
        let mut cuts = 1..;
        let name = |request: &FarRequest| match request {
            FarRequest::Direction(_) => "direction".into(),
            FarRequest::Sphere(_) => "sphere".into(),
            _ => format!("cut{}", cuts.next().unwrap_or_default()),
        };
        self.far.iter().map(name).collect()
    }

    /// The same for the near ones: `line1`, … or `plane1`, ….
    pub fn near_names(&self) -> Vec<String> {
        let mut counts = [0; 2];
        let name = |request: &NearRequest| {
            let kind = usize::from(request.is_line());
            counts[kind] += 1;
            format!("{}{}", ["plane", "line"][kind], counts[kind])
        };
        self.near.iter().map(name).collect()
    }
}

impl NearRequest {
    /// Whether it is a line. Otherwise it is a plane.
    pub fn is_line(&self) -> bool {
        self.at.iter().flatten().count() == 2
    }
}

impl FarRequest {
    /// Its directions, both ends of each range included. φ changes fastest.
    pub fn directions(&self) -> impl Iterator<Item = Direction> + use<> {
        let range = |start: f64, span: f64, steps: usize| {
            (0..=steps).map(move |step| start + span * step as f64 / steps.max(1) as f64)
        };
        let (thetas, phis) = match *self {
            FarRequest::Direction(Direction { theta, phi }) => {
                (range(theta, 0.0, 0), range(phi, 0.0, 0))
            }
            FarRequest::Vertical { phi, divisions } => {
                (range(0.0, 360.0, divisions), range(phi, 0.0, 0))
            }
            FarRequest::Horizontal { theta, divisions } => {
                (range(theta, 0.0, 0), range(0.0, 360.0, divisions))
            }
            FarRequest::Sphere([thetas, phis]) => {
                (range(0.0, 180.0, thetas), range(0.0, 360.0, phis))
            }
        };
        thetas.flat_map(move |theta| phis.clone().map(move |phi| Direction { theta, phi }))
    }
}

/// A line or plane of nodes: see [`Solution::near_field`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearRequest {
    /// E or H.
    pub field: Field,
    /// The coordinates that are fixed.
    pub at: [Option<f64>; 3],
    /// Whether a plane wave's own field is included.
    pub with_incident: bool,
}

/// The results at one frequency.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The frequency.
    pub hz: f64,
    /// How the solve went.
    pub convergence: Convergence,
    /// The feeds and points.
    pub circuit: Circuit,
    /// For a model with feeds, where fields were asked for.
    pub antenna: Option<Antenna>,
    /// For a model with a plane wave, where fields were asked for.
    pub cross_sections: Option<CrossSections>,
    /// For each far request and direction. |F|² is the gain, or the cross section in m².
    pub far: Vec<Vec<FarField>>,
    /// For each near request.
    pub near: Vec<NearField>,
}

impl Solution<'_> {
    /// The circuit's results, and with `requests` those of the fields too. A model with no open
    /// face has no far field.
    pub fn results(&self, requests: Option<&Requests>) -> Results {
        let mut results = Results {
            hz: self.hz,
            convergence: self.convergence.clone(),
            circuit: self.circuit(),
            ..Results::default()
        };
        let Some(requests) = requests else { return results };
        self.team.enter(|| {
            results.near = requests
                .near
                .iter()
                .map(|near| self.near_field(near.field, near.at, near.with_incident))
                .collect();
            if self.scene.grid.axes.iter().all(|axis| axis.is_periodic()) {
                return;
            }
            let radiator = self.radiator();
            results.antenna = self.antenna(&radiator, &results.circuit);
            results.cross_sections = self.cross_sections(&radiator);
            let factor = results.antenna.map_or(1.0, |antenna| antenna.gain_factor);
            let pattern =
                |request: &FarRequest| radiator.pattern(&request.directions().collect::<Vec<_>>());
            let scaled =
                |fields: Vec<FarField>| fields.iter().map(|field| field.scaled(factor)).collect();
            results.far = requests.far.iter().map(pattern).map(scaled).collect();
        });
        results
    }
}
