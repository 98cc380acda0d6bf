//! BiCGSTAB (van der Vorst, 1992), preconditioned from the right so that its residual is b − A x.
//!
//! Two choices halve the iterations on these indefinite systems: a random shadow residual, and
//! Sleijpen and van der Vorst's (1995) lower limit on ω.

use serde::{Deserialize, Serialize};

use crate::Complex;

/// ω is enlarged as if the cosine between t and s were at least this.
const MIN_COSINE: f64 = 0.7;

/// The fused steps of an iteration, on vectors that the method never looks into. With M the
/// preconditioner and r̃ the shadow residual; all are collective.
pub(crate) trait Space {
    /// r = b − A x, p = v = 0, and a new r̃ for each `attempt`. Returns r̃·r and |r|².
    fn restart(&mut self, attempt: usize) -> (Complex, f64);
    /// p = M (r − β ω v) + β p and v = A p. Returns r̃·v.
    fn search(&mut self, beta: Complex, omega: Complex) -> Complex;
    /// s = r − α v and t = A M s. Returns t·s, |t|² and |s|².
    fn stabilise(&mut self, alpha: Complex) -> (Complex, f64, f64);
    /// x += α p + ω M s and r = s − ω t. Returns r̃·r and |r|².
    fn update(&mut self, alpha: Complex, omega: Complex) -> (Complex, f64);
}

/// How a solve went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// The relative residual at the start and after each iteration. The last is computed afresh
    /// from the solution, and the others by the method's recurrence.
    pub history: Vec<f64>,
    /// How often the method broke down, or drifted from the true residual, and started again.
    pub restarts: usize,
}

impl Convergence {
    /// The iterations taken.
    pub fn iterations(&self) -> usize {
        self.history.len() - 1
    }

    /// |b − A x| / |b|.
    pub fn residual(&self) -> f64 {
        self.history[self.iterations()]
    }
}

/// Iterates from x = 0 until the true residual is within `tolerance`, or for `limit` iterations.
pub(crate) fn solve(
    space: &mut impl Space,
    tolerance: f64,
    limit: usize,
    progress: &mut dyn FnMut(usize, f64),
) -> Convergence {
    let (mut rho, first_square) = space.restart(0);
    let relative = |square: f64| if square == 0.0 { 0.0 } else { (square / first_square).sqrt() };
    let mut done = Convergence { history: vec![relative(first_square)], restarts: 0 };
    let goes_on = |done: &Convergence| done.residual() > tolerance && done.iterations() < limit;
    while goes_on(&done) {
        let (mut beta, mut omega, mut is_sound) = (Complex::ZERO, Complex::ZERO, true);
        while is_sound && goes_on(&done) {
            let alpha = rho / space.search(beta, omega);
            let (ts, tt, ss) = space.stabilise(alpha);
            omega = if tt == 0.0 {
                Complex::ZERO
            } else {
                ts / tt * (MIN_COSINE * (tt * ss).sqrt() / ts.norm()).max(1.0)
            };
            // After a breakdown x stays as it is. The iteration counts, so that the loop ends.
            let mut residual = done.residual();
            is_sound = alpha.is_finite() && omega.is_finite();
            if is_sound {
                let (next_rho, square) = space.update(alpha, omega);
                (beta, rho, residual) =
                    (next_rho / rho * alpha / omega, next_rho, relative(square));
                is_sound = beta.is_finite() && beta != Complex::ZERO;
            }
            done.history.push(residual);
            progress(done.iterations(), residual);
        }
        let square;
        (rho, square) = space.restart(done.restarts + 1);
        done.history.pop();
        done.history.push(relative(square));
        done.restarts += usize::from(goes_on(&done));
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
            *self = Diagonal {
                x: self.x,
                r: each(|i| 1.0 - A[i] * self.x[i]),
                shadow,
                ..Diagonal::default()
            };
            (dot(shadow, self.r), dot(self.r, self.r).re)
        }

        fn search(&mut self, beta: Complex, omega: Complex) -> Complex {
            self.p = each(|i| self.r[i] + beta * (self.p[i] - omega * self.v[i]));
            self.v = each(|i| A[i] * self.p[i]);
            dot(self.shadow, self.v)
        }

        fn stabilise(&mut self, alpha: Complex) -> (Complex, f64, f64) {
            self.r = each(|i| self.r[i] - alpha * self.v[i]);
            let t = each(|i| A[i] * self.r[i]);
            (dot(t, self.r), dot(t, t).re, dot(self.r, self.r).re)
        }

        fn update(&mut self, alpha: Complex, omega: Complex) -> (Complex, f64) {
            self.x = each(|i| self.x[i] + alpha * self.p[i] + omega * self.r[i]);
            self.r = each(|i| self.r[i] * (1.0 - omega * A[i]));
            (dot(self.shadow, self.r), dot(self.r, self.r).re)
        }
    }

    #[test]
    fn a_breakdown_is_restarted() {
        let mut space = Diagonal::default();
        let done = solve(&mut space, 1e-12, 20, &mut |_, _| {});
        assert_eq!((done.restarts, done.history[1]), (1, 1.0));
        assert!((0..3).all(|i| (space.x[i] * A[i] - 1.0).norm() < 1e-12));
    }

    #[test]
    fn the_residual_at_the_limit_is_the_true_one() {
        let mut space = Diagonal::default();
        let done = solve(&mut space, 1e-12, 2, &mut |_, _| {});
        let r = each(|i| 1.0 - A[i] * space.x[i]);
        assert_eq!((done.iterations(), done.residual()), (2, (dot(r, r).re / 3.0).sqrt()));
    }
}
