//! The far field, from the tangential fields on the mesh's open faces.
//!
//! With the outward normal n, N = Σ (n × η₀H) exp(jk r̂·r) dS and L = Σ (−n × E) exp(jk r̂·r) dS over
//! the faces' cells. The phase is smooth on the scale of a wavelength, so the currents are moved
//! onto a few Chebyshev points a wavelength first. Every rank can then hold all of them.

use std::f64::consts::PI;

use ringfield_compute::{Simd, Team, even_part};
use serde::{Deserialize, Serialize};

use super::Solution;
use super::directions::Sums;
use super::nodes::Nodes;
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

/// The fewest directions that are worth a thread.
const LEAST_SHARE: usize = 24;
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
        let shares: Vec<_> = (0..axis.centres.len()).map(shares).collect();
        let of_node = |node: usize| {
            let mut terms = shares[cells_at(node)].concat();
            terms.sort_by_key(|term| term.0);
            terms
                .chunk_by(|a, b| a.0 == b.0)
                .map(|terms| (terms[0].0, terms.iter().map(|term| term.1).sum()))
                .collect()
        };
        let weights = (0..axis.nodes.len()).map(of_node).collect();
        Points { coordinates, weights }
    }
}

/// The electric and the magnetic current, each along the two axes across a face's normal.
pub(super) type Currents = [Complex; 4];

pub(super) struct Face {
    pub(super) normal: usize,
    pub(super) coordinate: f64,
    /// The other two axes, the lower first.
    pub(super) axes: [usize; 2],
    /// At the points of those axes. The second changes fastest.
    pub(super) currents: Vec<Currents>,
}

#[inline]
fn add_scaled(sums: &mut Currents, currents: &Currents, factor: f64) {
    sums.iter_mut().zip(currents).for_each(|(sum, &current)| *sum += current * factor);
}

/// The currents that give the far field. It is scaled so that |F|² is a cross section in m² for a
/// wave of 1 V/m, or 8π η₀ times the power for each steradian.
pub struct Radiator<'a> {
    team: &'a Team,
    slab: &'a Slab,
    simd: Simd,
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
        let nodes = [Field::Electric, Field::Magnetic].map(|field| self.nodes(field));
        let faces = open.map(|(normal, node)| self.face(&points, &nodes, normal, node)).collect();
        Radiator {
            team: self.team,
            slab: &self.scene.slab,
            simd: self.scene.simd,
            k,
            points,
            faces,
        }
    }

    /// Each line of a current is reduced by the rank that has it, and all ranks add up the lines in order.
    fn face(&self, points: &[Points; 3], nodes: &[Nodes; 2], normal: usize, at: usize) -> Face {
        let sign = if at == 0 { -1.0 } else { 1.0 };
        let [u, v] = across(normal);
        let axes = [u.min(v), u.max(v)];
        let [outer, inner] = axes.map(|axis| &points[axis]);
        let width = inner.coordinates.len();
        let mut lines = vec![Currents::default(); outer.weights.len() * width];
        self.team.for_each_run(lines.chunks_exact_mut(width).enumerate(), |(first, line)| {
            let mut node = [at; 3];
            node[axes[0]] = first;
            node[axes[1]] = 0;
            let [e, h] = nodes.each_ref().map(|nodes| {
                [u, v].map(|c| nodes.line(c, node, axes[1], inner.weights.len(), false))
            });
            for (n, weights) in inner.weights.iter().enumerate() {
                let currents = [-h[1][n], h[0][n], e[1][n], -e[0][n]];
                for &(point, weight) in weights.iter().filter(|_| currents != Currents::default()) {
                    add_scaled(&mut line[point], &currents, sign * weight);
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
        let own = even_part(&(0..directions.len()), comm.rank(), comm.size());
        let share = own.len().div_ceil(self.team.threads()).max(LEAST_SHARE);
        let tasks = directions[own.clone()].chunks(share).zip(fields[own].chunks_mut(share));
        let (k, faces, points) =
            (self.k, &self.faces[..], self.points.each_ref().map(|points| &points.coordinates[..]));
        self.team.for_each(tasks, |(directions, fields)| {
            self.simd.dispatch(Sums { k, points, faces, directions, fields });
        });
        self.slab.share(&mut fields);
        let factor = k / (4.0 * PI).sqrt();
        fields
            .into_iter()
            .map(|[theta, phi]| FarField { theta: theta * factor, phi: phi * factor })
            .collect()
    }
}
