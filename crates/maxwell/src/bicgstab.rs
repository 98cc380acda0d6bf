//! BiCGSTAB (van der Vorst, 1992), preconditioned from the right so that its residual is b − A x.
//!
//! Two choices halve the iterations on these indefinite systems: a random shadow residual, and
//! Sleijpen and van der Vorst's (1995) lower limit on ω.

use std::ops::ControlFlow;

use crate::{Complex, Convergence, Method};

/// ω is enlarged as if the cosine between t and s were at least this.
const MIN_COSINE: f64 = 0.7;

/// r̃·r starts near |r| and fades. Below this share of it, rounding spoils α and β: the iteration
/// stalls or drifts off, so it counts as a breakdown.
const MIN_OVERLAP: f64 = 1e-10;

/// The fused steps of an iteration, on vectors that the method never looks into. With M the
/// preconditioner and r̃ the shadow residual, whose entries are of order 1; all are collective.
pub(crate) trait Space {
    /// r = b − A x and p = M r, with a new r̃ for each `attempt`. Returns r̃·r and |r|².
    fn restart(&mut self, attempt: usize) -> (Complex, f64);
    /// v = A p. Returns r̃·v.
    fn search(&mut self) -> Complex;
    /// s = r − α v and t = A M s.
    fn stabilise(&mut self, alpha: Complex) -> Products;
    /// x += α p + ω M s, r = s − ω t and p = M (r − β ω v) + β p. Returns |r|².
    fn update(&mut self, step: Step) -> f64;
}

/// Inner products after the first half of an iteration. With those of r̃, β is known before r is,
/// so one pass over memory makes x, r and p.
pub(crate) struct Products {
    pub(crate) ts: Complex,
    pub(crate) tt: f64,
    pub(crate) ss: f64,
    pub(crate) shadow_s: Complex,
    pub(crate) shadow_t: Complex,
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) alpha: Complex,
    pub(crate) omega: Complex,
    pub(crate) beta: Complex,
}

/// Iterates until the true residual is within `tolerance`, for `limit` iterations, or until
/// `progress` breaks off.
pub(crate) fn solve(
    space: &mut impl Space,
    tolerance: f64,
    mut limit: usize,
    progress: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
) -> Convergence {
    let (mut rho, first_square) = space.restart(0);
    let relative = |square: f64| if square == 0.0 { 0.0 } else { (square / first_square).sqrt() };
    let mut done = Convergence {
        history: vec![relative(first_square)],
        restarts: 0,
        tolerance,
        method: Method::Bicgstab,
    };
    let goes_on =
        |done: &Convergence, limit| done.residual() > tolerance && done.iterations() < limit;
    while goes_on(&done, limit) {
        let mut is_sound = true;
        while is_sound && goes_on(&done, limit) {
            let alpha = rho / space.search();
            let Products { ts, tt, ss, shadow_s, shadow_t } = space.stabilise(alpha);
            let enlargement = (MIN_COSINE * tt.sqrt() * ss.sqrt() / ts.norm()).max(1.0);
            let omega = if tt == 0.0 { Complex::ZERO } else { ts / tt * enlargement };
            let next_rho = shadow_s - omega * shadow_t;
            let beta = next_rho / rho * alpha / omega;
            // A breakdown in α or ω leaves x as it is. The iteration counts, so that the loop ends.
            let can_step = alpha.is_finite() && omega.is_finite();
            let step = Step { alpha, omega, beta };
            let residual = if can_step { relative(space.update(step)) } else { done.residual() };
            (rho, is_sound) = (
                next_rho,
                can_step
                    && beta.is_finite()
                    && next_rho.norm() > MIN_OVERLAP * residual * first_square.sqrt(),
            );
            done.history.push(residual);
            if progress(done.iterations(), residual).is_break() {
                limit = 0;
            }
        }
        let square;
        (rho, square) = space.restart(done.restarts + 1);
        done.history.pop();
        done.history.push(relative(square));
        done.restarts += usize::from(goes_on(&done, limit));
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    type Vector = [Complex; 3];

    /// A = diag(1, −2, 3j) and b = (1, 1, 1). The first shadow residual is orthogonal to A b.
    #[derive(Default)]
    struct Diagonal {
        x: Vector,
        r: Vector,
        p: Vector,
        v: Vector,
        shadow: Vector,
    }

    const A: Vector = [Complex::new(1.0, 0.0), Complex::new(-2.0, 0.0), Complex::new(0.0, 3.0)];

    fn each(value: impl Fn(usize) -> Complex) -> Vector {
        [0, 1, 2].map(value)
    }

    fn dot(a: Vector, b: Vector) -> Complex {
        each(|i| a[i].conj() * b[i]).iter().sum()
    }

    impl Space for Diagonal {
        fn restart(&mut self, attempt: usize) -> (Complex, f64) {
            let shadow = [2.0, 1.0, attempt as f64].map(Complex::from);
            let r = each(|i| 1.0 - A[i] * self.x[i]);
            (self.r, self.p, self.shadow) = (r, r, shadow);
            (dot(shadow, self.r), dot(self.r, self.r).re)
        }

        fn search(&mut self) -> Complex {
            self.v = each(|i| A[i] * self.p[i]);
            dot(self.shadow, self.v)
        }

        fn stabilise(&mut self, alpha: Complex) -> Products {
            self.r = each(|i| self.r[i] - alpha * self.v[i]);
            let t = each(|i| A[i] * self.r[i]);
            let [ts, tt, ss, shadow_s, shadow_t] =
                [(t, self.r), (t, t), (self.r, self.r), (self.shadow, self.r), (self.shadow, t)]
                    .map(|(a, b)| dot(a, b));
            Products { ts, tt: tt.re, ss: ss.re, shadow_s, shadow_t }
        }

        fn update(&mut self, Step { alpha, omega, beta }: Step) -> f64 {
            self.x = each(|i| self.x[i] + alpha * self.p[i] + omega * self.r[i]);
            self.r = each(|i| self.r[i] * (1.0 - omega * A[i]));
            self.p = each(|i| self.r[i] + beta * (self.p[i] - omega * self.v[i]));
            dot(self.r, self.r).re
        }
    }

    #[test]
    fn a_breakdown_is_restarted() {
        let mut space = Diagonal::default();
        let done = solve(&mut space, 1e-12, 20, &mut |_, _| ControlFlow::Continue(()));
        assert_eq!((done.restarts, done.history[1]), (1, 1.0));
        assert!((0..3).all(|i| (space.x[i] * A[i] - 1.0).norm() < 1e-12));
    }

    #[test]
    fn the_residual_at_the_limit_is_the_true_one() {
        let mut space = Diagonal::default();
        let done = solve(&mut space, 1e-12, 2, &mut |_, _| ControlFlow::Continue(()));
        let r = each(|i| 1.0 - A[i] * space.x[i]);
        assert_eq!((done.iterations(), done.residual()), (2, (dot(r, r).re / 3.0).sqrt()));
    }
}
