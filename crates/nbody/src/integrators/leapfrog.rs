//! The kick-drift-kick leapfrog: symplectic, reversible and of second order.
//!
//! u = v + a(x) h/2, x′ = x + u h, v′ = u + a(x′) h/2
//!
//! The next step starts from a(x′), so a step costs one evaluation of the forces.

pub(super) fn before_forces(h: f64, positions: &mut [f64], velocities: &mut [f64], old: &[f64]) {
    for ((x, v), a) in positions.iter_mut().zip(velocities).zip(old) {
        *v += a * (0.5 * h);
        *x += *v * h;
    }
}

pub(super) fn after_forces(h: f64, velocities: &mut [f64], new: &[f64]) {
    for (v, a) in velocities.iter_mut().zip(new) {
        *v += a * (0.5 * h);
    }
}
