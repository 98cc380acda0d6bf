//! The far field, from the tangential fields on the mesh's open faces.
//!
//! With the outward normal n, N = Σ (n × η₀H) exp(jk r̂·r) dS and L = Σ (−n × E) exp(jk r̂·r) dS over
//! the faces' cells. The phase is smooth on the scale of a wavelength, so the currents are moved
//! onto a few Chebyshev points a wavelength first. Every rank can then hold all of them.

use std::f64::consts::PI;

use ringfield_compute::Team;
use serde::{Deserialize, Serialize};

use super::Solution;
use crate::grid::{Axis, Field};
use crate::model::Direction;
use crate::slab::Slab;
use crate::{Complex, across};

/// The far field in one direction, without the factor −j exp(−jkr)/r.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FarField {
    /// Fθ.
    pub theta: Complex,
    /// Fφ.
    pub phi: Complex,
}

impl FarField {
    /// |F|².
    pub fn intensity(&self) -> f64 {
        self.theta.norm_sqr() + self.phi.norm_sqr()
    }

    /// The parts of |F|² in right-handed and left-handed circular polarisation.
    pub fn circular(&self) -> [f64; 2] {
        [1.0, -1.0].map(|sign| 0.5 * (self.theta + Complex::new(0.0, sign) * self.phi).norm_sqr())
    }

    /// The parts of |F|² on the major and the minor axis of the polarisation ellipse.
    pub fn axes(&self) -> [f64; 2] {
        let linear = (self.theta * self.theta + self.phi * self.phi).norm();
        [linear, -linear].map(|linear| 0.5 * (self.intensity() + linear).max(0.0))
    }

    /// The same, with |F|² multiplied by `factor`.
    pub fn scaled(&self, factor: f64) -> FarField {
        FarField { theta: self.theta * factor.sqrt(), phi: self.phi * factor.sqrt() }
    }
}

/// Each cell has a share in each point, so a very long axis keeps its own centres.
const MAX_POINTS: usize = 512;

/// Points along one axis that stand in for the centres of its cells.
struct Points {
    coordinates: Vec<f64>,
    /// For each node of the mesh, the share of each point in its length.
    weights: Vec<Vec<(usize, f64)>>,
}

impl Points {
    fn new(axis: &Axis, k: f64) -> Points {
        // This many interpolate exp(jkx) over the axis to about 1e-8.
        let half_phase = 0.5 * k * axis.length();
        let count = (half_phase + 7.0 * half_phase.cbrt() + 4.0) as usize;
        let angles = (0..count).map(|point| PI * (point as f64 + 0.5) / count as f64);
        let is_worth_it = count < axis.centres.len().min(MAX_POINTS);
        let coordinates: Vec<f64> = match is_worth_it {
            true => angles
                .clone()
                .map(|angle| axis.middle() + 0.5 * axis.length() * angle.cos())
                .collect(),
            false => axis.centres.clone(),
        };
        let factors: Vec<f64> = angles
            .zip([1.0, -1.0].iter().cycle())
            .map(|(angle, sign)| sign * angle.sin())
            .collect();
        // Lagrange's polynomials at a cell's centre, in barycentric form.
        let shares = |cell: usize| -> Vec<(usize, f64)> {
            let (centre, half) = (axis.centres[cell], 0.5 * axis.width(cell));
            let same = if is_worth_it {
                coordinates.iter().position(|&point| point == centre)
            } else {
                Some(cell)
            };
            if let Some(point) = same {
                return vec![(point, half)];
            }
            let terms =
                coordinates.iter().zip(&factors).map(|(point, factor)| factor / (centre - point));
            let sum: f64 = terms.clone().sum();
            terms.map(|term| half * term / sum).enumerate().collect()
        };
        let cells_at = |node: usize| node.saturating_sub(1)..(node + 1).min(axis.centres.len());
        let weights =
            (0..axis.nodes.len()).map(|node| cells_at(node).flat_map(shares).collect()).collect();
        Points { coordinates, weights }
    }
}

/// The electric and the magnetic current, each along the two axes across a face's normal.
type Currents = [Complex; 4];

struct Face {
    normal: usize,
    coordinate: f64,
    /// The other two axes, the lower first.
    axes: [usize; 2],
    /// At the points of those axes. The second changes fastest.
    currents: Vec<Currents>,
}

fn add_scaled<F: Copy>(sums: &mut Currents, currents: &Currents, factor: F)
where
    Complex: std::ops::Mul<F, Output = Complex>,
{
    sums.iter_mut().zip(currents).for_each(|(sum, &current)| *sum += current * factor);
}

/// The currents that give the far field. It is scaled so that |F|² is a cross section in m² for a
/// wave of 1 V/m, or 8π η₀ times the power for each steradian.
pub struct Radiator<'a> {
    team: &'a Team,
    slab: &'a Slab,
    k: f64,
    points: [Points; 3],
    faces: Vec<Face>,
}

impl Solution<'_> {
    /// The source of the far field: of the scattered one under a plane wave. Periodic faces are
    /// left out.
    pub fn radiator(&self) -> Radiator<'_> {
        let (axes, k) = (&self.scene.grid.axes, self.operator.k);
        let points = axes.each_ref().map(|axis| Points::new(axis, k));
        let open = self.scene.grid.open_faces();
        let faces = open.map(|(normal, node)| self.face(&points, normal, node)).collect();
        Radiator { team: self.team, slab: &self.scene.slab, k, points, faces }
    }

    /// Each line of a current is reduced by the rank that has it, and all ranks add up the lines in order.
    fn face(&self, points: &[Points; 3], normal: usize, at: usize) -> Face {
        let sign = if at == 0 { -1.0 } else { 1.0 };
        let [u, v] = across(normal);
        let axes = [u.min(v), u.max(v)];
        let [outer, inner] = axes.map(|axis| &points[axis]);
        let width = inner.coordinates.len();
        let mut lines = vec![Currents::default(); outer.weights.len() * width];
        self.team.for_each(lines.chunks_exact_mut(width).enumerate(), |(first, line)| {
            let mut node = [at; 3];
            node[axes[0]] = first;
            for (second, weights) in inner.weights.iter().enumerate() {
                node[axes[1]] = second;
                let [e, h] = [Field::Electric, Field::Magnetic]
                    .map(|f| [u, v].map(|c| sign * self.at_node(f, c, node, false)));
                let currents = [-h[1], h[0], e[1], -e[0]];
                for &(point, weight) in weights.iter().filter(|_| currents != Currents::default()) {
                    add_scaled(&mut line[point], &currents, weight);
                }
            }
        });
        self.scene.slab.share(&mut lines);
        let mut currents = vec![Currents::default(); outer.coordinates.len() * width];
        for (line, weights) in lines.chunks_exact(width).zip(&outer.weights) {
            for &(point, weight) in weights {
                currents[point * width..]
                    .iter_mut()
                    .zip(line)
                    .for_each(|(sums, line)| add_scaled(sums, line, weight));
            }
        }
        Face { normal, coordinate: self.scene.grid.axes[normal].nodes[at], axes, currents }
    }
}

impl Radiator<'_> {
    /// The far field in each direction, with its phase measured from the origin. Collective.
    pub fn pattern(&self, directions: &[Direction]) -> Vec<FarField> {
        let (comm, mut fields) = (&self.slab.comm, vec![[Complex::ZERO; 2]; directions.len()]);
        let own = fields.iter_mut().zip(directions).skip(comm.rank()).step_by(comm.size());
        self.team.for_each_run(own, |(field, direction)| *field = self.towards(direction));
        self.slab.share(&mut fields);
        fields.into_iter().map(|[theta, phi]| FarField { theta, phi }).collect()
    }

    fn towards(&self, direction: &Direction) -> [Complex; 2] {
        let [radial, theta, phi] = direction.unit_vectors();
        let phase = |axis: usize, coordinate: f64| Complex::cis(self.k * radial[axis] * coordinate);
        let phases = [0, 1, 2]
            .map(|a| self.points[a].coordinates.iter().map(|&x| phase(a, x)).collect::<Vec<_>>());
        let (mut electric, mut magnetic) = ([Complex::ZERO; 3], [Complex::ZERO; 3]);
        for face in &self.faces {
            let ([outer, inner], mut total) =
                (face.axes.map(|axis| &phases[axis]), Currents::default());
            for (line, &outer_phase) in face.currents.chunks_exact(inner.len()).zip(outer) {
                let mut sums = Currents::default();
                line.iter()
                    .zip(inner)
                    .for_each(|(currents, &phase)| add_scaled(&mut sums, currents, phase));
                add_scaled(&mut total, &sums, outer_phase);
            }
            for (side, axis) in across(face.normal).into_iter().enumerate() {
                electric[axis] += total[side] * phase(face.normal, face.coordinate);
                magnetic[axis] += total[2 + side] * phase(face.normal, face.coordinate);
            }
        }
        let along = |vector: [Complex; 3], unit: [f64; 3]| {
            (0..3).map(|a| vector[a] * unit[a]).sum::<Complex>()
        };
        let factor = self.k / (4.0 * PI).sqrt();
        [
            along(electric, theta) + along(magnetic, phi),
            along(electric, phi) - along(magnetic, theta),
        ]
        .map(|f| f * factor)
    }
}
