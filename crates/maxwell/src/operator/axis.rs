//! One axis's differences at one frequency. All boundaries are in these numbers.

use crate::Complex;
use crate::grid::Axis;
use crate::model::Boundary;

/// With cell widths h and dual widths d, the difference from nodes to cells is D = h^(−½) Δ d^(−½),
/// and the one from cells to nodes is −Dᵀ.
pub(super) struct Differences {
    /// √d and √h of each slot.
    pub(super) roots: [Vec<Complex>; 2],
    /// Cell i takes these times nodes i and i + 1.
    pub(super) forward: Vec<[Complex; 2]>,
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
    pub(super) fn new(axis: &Axis, k: f64, cosine: f64) -> Differences {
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
                [0, last].into_iter().for_each(|end| d[end] = mur_width(axis.step(end), k, 1.0))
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
        let [d, h] = [d, h].map(|widths| widths.into_iter().map(Complex::sqrt).collect::<Vec<_>>());
        let entry = |cell: usize, node: usize| {
            if cell < axis.cells { 1.0 / (h[cell] * d[node]) } else { Complex::ZERO }
        };
        let wrapping = |wraps: bool, phase: Complex| if wraps { phase } else { Complex::ONE };
        let forward = |i| [-entry(i, i), entry(i, (i + 1) % slots) * wrapping(i == last, phase)];
        let backward =
            |i| [entry(i, i), -entry((i + last) % slots, i) * wrapping(i == 0, phase.conj())];
        let (forward, backward) =
            ((0..slots).map(forward).collect(), (0..slots).map(backward).collect());
        Differences { roots: [d, h], forward, backward, diagonal, phase }
    }
}
