//! Layers at one frequency, and the two tridiagonal systems that each pair of modes has in them.
//!
//! With t² = s_a² + s_b², D the difference along z, and subscript t for what lies in a layer:
//!
//! ```text
//! f_p = s_a f_a + s_b f_b                  f_q = s_a f_b − s_b f_a
//! (Dᵀ μ_t⁻¹ D + t²/μ_z − k² ε_t) q = f_q   (D ε_t⁻¹ Dᵀ + t²/ε_z − k² μ_t) g = D (f_p/ε_t) − t² f_z/ε_z
//! p = (Dᵀ g − f_p) / (k² ε_t)              e_z = −(g + f_z) / (k² ε_z)
//! e_a = (s_a p − s_b q) / t²               e_b = (s_b p + s_a q) / t²
//! ```

use crate::Complex;
use crate::background::{Layers, kind};
use crate::grid::{Field, Slot};
use crate::operator::Operator;
use crate::paint::CONDUCTOR;

/// In a periodic grid a wave can graze the layers, and without this loss the systems are singular.
/// A later pass amplifies rounding by one over its square, so it must be well above 10⁻⁸.
const GRAZING_LOSS: f64 = 1e-7;

/// A medium in layers.
pub(in crate::fast) struct Stack {
    normal: usize,
    /// For each layer, ε in it and across it. A conductor, or a slot outside the grid, has none.
    permittivities: Vec<[Option<Complex>; 2]>,
    reluctances: Vec<[Complex; 2]>,
}

/// Row l of a symmetric tridiagonal is `constant + slope × t²`, and `next` joins it to row l + 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub(super) constant: Complex,
    pub(super) slope: Complex,
    pub(super) next: Complex,
}

/// The numbers of one layer.
#[derive(Clone, Copy, Default)]
pub(super) struct Coefficients {
    /// The rows of the systems for q and for g.
    pub(super) rows: [Row; 2],
    /// The layer's cell takes these times its node and the next.
    pub(super) difference: [Complex; 2],
    /// 1/ε in the layer and across it, or 0 where there is no ε.
    pub(super) inverse_permittivities: [Complex; 2],
    /// 1 unless the edges in the layer are fixed.
    pub(super) freedom: Complex,
    /// 1/k².
    pub(super) inverse_square: Complex,
}

impl Stack {
    /// The model's background.
    pub(in crate::fast) fn background(operator: &Operator, layers: &Layers) -> Stack {
        Stack::new(operator, layers.axes[2], |layer| {
            let [in_layer, across, faces @ ..] = layers.ids[layer].map(usize::from);
            let permittivity =
                |id| (id != usize::from(CONDUCTOR)).then(|| operator.permittivities[id]);
            ([in_layer, across].map(permittivity), faces.map(|id| operator.reluctances[id]))
        })
    }

    /// One material everywhere.
    pub(in crate::fast) fn uniform(
        operator: &Operator,
        normal: usize,
        permittivity: Complex,
        reluctance: Complex,
    ) -> Stack {
        Stack::new(operator, normal, |_| ([Some(permittivity); 2], [reluctance; 2]))
    }

    fn new(
        operator: &Operator,
        normal: usize,
        constants: impl Fn(usize) -> ([Option<Complex>; 2], [Complex; 2]),
    ) -> Stack {
        let axis = &operator.grid.axes[normal];
        let layer = |layer: usize| {
            let (permittivities, reluctances) = constants(layer);
            let live = |across: bool| {
                permittivities[usize::from(across)]
                    .filter(|_| axis.live_slots(across).contains(&layer))
            };
            ([false, true].map(live), reluctances)
        };
        let (permittivities, reluctances) = (0..axis.slots).map(layer).unzip();
        Stack { normal, permittivities, reluctances }
    }

    #[inline]
    pub(in crate::fast) fn permittivity(&self, component: usize, slot: Slot) -> Option<Complex> {
        self.permittivities.get(slot[self.normal] as usize)?
            [kind(Field::Electric, component, self.normal)]
    }

    #[inline]
    pub(in crate::fast) fn reluctance(&self, normal: usize, slot: Slot) -> Complex {
        let layer = self.reluctances.get(slot[self.normal] as usize);
        layer.map_or(Complex::ONE, |layer| layer[usize::from(normal == self.normal)])
    }

    pub(super) fn coefficients(&self, operator: &Operator) -> Vec<Coefficients> {
        let loss = if operator.grid.has_periodic_axis() { GRAZING_LOSS } else { 0.0 };
        let square = Complex::new(operator.k, -loss * operator.k).powi(2);
        let forward = &operator.axes[self.normal].forward;
        let inverse = |layer: usize, across: usize| {
            self.permittivities
                .get(layer)
                .and_then(|pair| pair[across])
                .map_or(Complex::ZERO, |value| value.inv())
        };
        let freedom = |layer: usize| {
            f64::from(self.permittivities.get(layer).is_some_and(|pair| pair[0].is_some()))
        };
        let layer = |l: usize| {
            let ([a, b], [nu_t, nu_z]) = (forward[l], self.reluctances[l]);
            let from_below = l
                .checked_sub(1)
                .map_or(Complex::ZERO, |l| forward[l][1].powi(2) * self.reluctances[l][0]);
            let for_q = match self.permittivities[l][0] {
                Some(permittivity) => Row {
                    constant: a * a * nu_t + from_below - square * permittivity,
                    slope: nu_z,
                    next: a * b * nu_t * freedom(l + 1),
                },
                None => Row { constant: Complex::ONE, ..Row::default() },
            };
            let for_g = Row {
                constant: a * a * inverse(l, 0) + b * b * inverse(l + 1, 0) - square / nu_t,
                slope: inverse(l, 1),
                next: forward
                    .get(l + 1)
                    .map_or(Complex::ZERO, |above| b * above[0] * inverse(l + 1, 0)),
            };
            Coefficients {
                rows: [for_q, for_g],
                difference: [a, b],
                inverse_permittivities: [inverse(l, 0), inverse(l, 1)],
                freedom: freedom(l).into(),
                inverse_square: square.inv(),
            }
        };
        (0..forward.len()).map(layer).collect()
    }
}
