//! The operator at any frequency of a band, as a weighted sum of those at a few nodes.
//!
//! With Mur faces and plain materials, its weighted rows are exactly a sum over 1/k, 1, k and k². A
//! PML, dispersion or magnetic loss adds poles on the imaginary axis. Polynomials fit those badly, so
//! a few fixed poles stand in for them.

use std::f64::consts::PI;

use crate::Complex;
use crate::model::{Boundary, Material, Model};

const POLYNOMIAL_TERMS: usize = 4;
const POLES_AN_E_FOLD: f64 = 3.5;

pub(super) struct Interpolation {
    /// Wavenumbers: Chebyshev's points in ln k.
    pub(super) nodes: Vec<f64>,
    poles: Vec<Complex>,
}

impl Interpolation {
    pub(super) fn new(model: &Model, low: f64, high: f64, extra_poles: usize) -> Interpolation {
        let has_pole = |material: &Material| match *material {
            Material::Plain { magnetic_conductivity, .. } => magnetic_conductivity != 0.0,
            Material::Dispersive { b, .. } => b != 0.0,
            Material::Plasma { .. } => false,
        };
        let has_layers =
            model.boundaries.iter().any(|boundary| matches!(boundary, Boundary::Pml { .. }));
        let is_rational = has_layers || model.materials.iter().any(has_pole);
        let poles = if is_rational {
            (POLES_AN_E_FOLD * (high / low).ln()) as usize + 2 + extra_poles
        } else {
            0
        };
        let count = POLYNOMIAL_TERMS + poles;
        let node = |n: usize| {
            (low * high).sqrt()
                * (high / low).powf(0.5 * (PI * (n as f64 + 0.5) / count as f64).cos())
        };
        let pole = |n: usize| {
            Complex::new(0.0, low * (2.0 * high / low).powf(n as f64 / (poles - 1) as f64))
        };
        Interpolation {
            nodes: (0..count).map(node).collect(),
            poles: (0..poles).map(pole).collect(),
        }
    }

    /// Each node's weight at `k`. The functions are polynomials over k Π (k − pole), so the weights
    /// are Lagrange's, times the ratio of the denominators.
    pub(super) fn weights(&self, k: f64) -> Vec<Complex> {
        let weight = |(own, &node): (usize, &f64)| {
            let others = self.nodes.iter().enumerate().filter(|&(other, _)| other != own);
            let lagrange: f64 = others.map(|(_, other)| (k - other) / (node - other)).product();
            lagrange * node / k
                * self.poles.iter().map(|pole| (node - pole) / (k - pole)).product::<Complex>()
        };
        self.nodes.iter().enumerate().map(weight).collect()
    }
}

#[test]
fn a_pml_is_fitted_over_a_band_of_1_to_20() {
    let mut model = Model::new(
        [(); 3].map(|()| vec![0.0, 1.0]),
        crate::model::Source::Feeds { feeds: Vec::new(), resistance: 0.0 },
    );
    let worst = |model: &Model, function: &dyn Fn(f64) -> Complex| {
        let fit = Interpolation::new(model, 1.0, 20.0, 0);
        let error = |k: f64| {
            let terms = fit
                .weights(k)
                .into_iter()
                .zip(&fit.nodes)
                .map(|(weight, &node)| weight * function(node));
            (terms.sum::<Complex>() / function(k) - 1.0).norm()
        };
        (10..=200).map(|step| error(0.1 * f64::from(step))).fold(0.0, f64::max)
    };
    assert!(worst(&model, &|k| Complex::new(3.0 - k * k, k + 2.0 / k)) < 1e-12);
    model.boundaries[0] = Boundary::Pml { layers: 5, order: 2.0, reflection: 1e-5 };
    for sigma in [0.1, 1.5, 7.0, 30.0, 300.0] {
        assert!(worst(&model, &|k| 1.0 / Complex::new(1.0, -sigma / k)) < 1e-3, "{sigma}");
    }
}
