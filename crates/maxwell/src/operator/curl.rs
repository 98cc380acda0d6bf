//! The one definition of the curl, for vectors of samples and single samples alike.

use crate::across;

/// The surroundings of one sample.
pub(super) trait Site {
    type Value;

    /// The difference along `axis` of a `component`.
    fn difference(&self, axis: usize, component: usize) -> Self::Value;

    fn subtract(&self, a: Self::Value, b: Self::Value) -> Self::Value;

    /// (curl F)_w = ∂_u F_v − ∂_v F_u
    #[inline(always)]
    fn curl(&self, component: usize) -> Self::Value {
        let [u, v] = across(component);
        self.subtract(self.difference(u, v), self.difference(v, u))
    }
}
