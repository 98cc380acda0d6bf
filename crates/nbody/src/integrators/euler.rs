//! Euler's method, of first order. It is here for teaching: its energy drifts.
//!
//! x′ = x + v h, v′ = v + a(x) h

pub(super) fn before_forces(h: f64, positions: &mut [f64], velocities: &mut [f64], old: &[f64]) {
    for ((x, v), a) in positions.iter_mut().zip(velocities).zip(old) {
        *x += *v * h;
        *v += a * h;
    }
}
