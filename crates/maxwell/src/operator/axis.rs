//! One axis's differences at one frequency. All boundaries are in these numbers.

use crate::Complex;
use crate::grid::Axis;
use crate::model::Boundary;

/// With cell widths h and dual widths d, the difference from nodes to cells is D = h^(−½) Δ d^(−½),
/// and the one from cells to nodes is −Dᵀ.
pub(crate) struct Differences {
    /// d and h of each slot.
    pub(crate) widths: [Vec<Complex>; 2],
    /// The roots that scale the unknowns: those of the widths, unless they are a frame's.
    pub(crate) roots: [Vec<Complex>; 2],
    /// Cell i takes these times nodes i and i + 1.
    pub(crate) forward: Vec<[Complex; 2]>,
    /// Node i takes these times cells i and i − 1.
    pub(super) backward: Vec<[Complex; 2]>,
    /// The shares of cells i and i − 1 in the diagonal of DᵀD, for the preconditioner. They leave out
    /// the boundaries' imaginary widths: scaling by those spreads the spectrum round 0, and costs
    /// twice the iterations with Mur's condition and up to ten times with a PML.
    pub(super) diagonal: Vec<[f64; 2]>,
    /// What the field gains over one period.
    pub(super) phase: Complex,
}

/// Mur's condition is exactly this dual width at the end of an axis, in a material of that index.
pub(super) fn mur_width(cell: f64, k: f64, index: f64) -> Complex {
    Complex::new(0.5 * cell, -1.0 / (k * index))
}

impl Differences {
    /// `cosine` is the axis's component of the direction that a plane wave comes from, or 0.
    /// `indices` are those of the materials at Mur faces.
    pub(super) fn new(
        axis: &Axis,
        k: f64,
        cosine: f64,
        indices: [f64; 2],
        frame: Option<&Differences>,
    ) -> Differences {
        let (slots, last) = (axis.slots, axis.slots - 1);
        let before = |slot: usize| {
            if slot > 0 {
                slot - 1
            } else if axis.is_periodic() {
                last
            } else {
                0
            }
        };
        let mut h: Vec<Complex> = (0..slots).map(|slot| axis.step(slot).into()).collect();
        let mut d: Vec<Complex> =
            (0..slots).map(|slot| 0.5 * (h[slot] + h[before(slot)])).collect();
        let mut phase = Complex::ONE;
        match axis.boundary {
            Boundary::Mur => {
                for (end, index) in [0, last].into_iter().zip(indices) {
                    d[end] = mur_width(axis.step(end), k, index);
                }
            }
            Boundary::Periodic { floquet: true } => {
                phase = Complex::cis(k * cosine * axis.length())
            }
            Boundary::Periodic { floquet: false } => {}
            // s = 1 − j (m + 1) ln(1/R₀) (ρ/LΔ)^m / (2 k LΔ), with the vacuum's k in any material.
            Boundary::Pml { layers, order, reflection } => {
                let layers = layers as f64;
                for (widths, offset) in [(&mut h, 0.5), (&mut d, 0.0)] {
                    for (slot, width) in widths.iter_mut().enumerate() {
                        let at = slot as f64 + offset;
                        let depth = (layers - at).max(at - axis.cells as f64 + layers) / layers;
                        if depth > 0.0 {
                            width.im = (order + 1.0) * reflection.ln() * depth.powf(order)
                                / (2.0 * k * layers);
                        }
                    }
                }
            }
        }
        let shares = |node: usize| {
            let share =
                |cell: usize| if cell < axis.cells { 1.0 / (h[cell].re * d[node].re) } else { 0.0 };
            [share(node), share((node + last) % slots)]
        };
        let diagonal = (0..slots).map(shares).collect();
        let widths = [d, h];
        let own_roots =
            || widths.each_ref().map(|widths| widths.iter().map(|width| width.sqrt()).collect());
        let roots: [Vec<Complex>; 2] = frame.map_or_else(own_roots, |frame| frame.roots.clone());
        // From the node to the cell if `to` is 1, and back if it is 0.
        let entry = |to: usize, cell: usize, node: usize| {
            let (target, source) = if to == 1 { (cell, node) } else { (node, cell) };
            let factor = roots[to][target] / (widths[to][target] * roots[1 - to][source]);
            if cell < axis.cells { factor } else { Complex::ZERO }
        };
        let wrapping = |wraps: bool, phase: Complex| if wraps { phase } else { Complex::ONE };
        let forward =
            |i| [-entry(1, i, i), entry(1, i, (i + 1) % slots) * wrapping(i == last, phase)];
        let backward =
            |i| [entry(0, i, i), -entry(0, (i + last) % slots, i) * wrapping(i == 0, phase.conj())];
        let (forward, backward) =
            ((0..slots).map(forward).collect(), (0..slots).map(backward).collect());
        Differences { widths, roots, forward, backward, diagonal, phase }
    }
}
