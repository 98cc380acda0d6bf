//! The coefficients of the method, to 32 digits. Rounded to 16, they would let the energy drift.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

use ringfield_compute::CacheLine;
use twofloat::TwoFloat;

pub(super) const STAGES: usize = 8;

/// Each has a high and a low part, and a stage in each lane. A matrix is a list of its columns.
pub(super) struct Tableau {
    /// c
    pub(super) nodes: [CacheLine; 2],
    /// b
    pub(super) weights: [CacheLine; 2],
    /// b (1 − c)
    pub(super) position_weights: [CacheLine; 2],
    /// A
    pub(super) once: [CacheLine; STAGES],
    /// A²
    pub(super) twice: [[CacheLine; STAGES]; 2],
    /// They give a function's coefficient of the seventh Legendre polynomial.
    pub(super) roughness: CacheLine,
    /// The factor of each Lagrange polynomial, 1 / Π (cⱼ − cₖ).
    pub(super) lagrange: [f64; STAGES],
}

pub(super) static TABLEAU: LazyLock<Tableau> = LazyLock::new(Tableau::new);

/// 1/x, by a step of Newton's method.
fn reciprocal(x: TwoFloat) -> TwoFloat {
    let estimate = 1.0 / x.hi();
    (1.0 - x * estimate) * estimate + estimate
}

/// The Legendre polynomials of degrees 7 and 8.
fn legendre(x: TwoFloat) -> [TwoFloat; 2] {
    (1..STAGES).fold([1.0.into(), x], |[before, last], n| {
        let n = n as f64;
        [last, (x * last * (2.0 * n + 1.0) - before * n) * reciprocal((n + 1.0).into())]
    })
}

fn split(values: [TwoFloat; STAGES]) -> [CacheLine; 2] {
    [CacheLine(values.map(|value| value.hi())), CacheLine(values.map(|value| value.lo()))]
}

fn sum(term: impl Fn(usize) -> TwoFloat) -> TwoFloat {
    (0..STAGES).fold(0.0.into(), |sum, k| sum + term(k))
}

impl Tableau {
    fn new() -> Tableau {
        let roots: [TwoFloat; STAGES] = from_fn(|i| {
            let guess = -libm::cos(PI * (i as f64 + 0.75) / (STAGES as f64 + 0.5));
            (0..6).fold(guess.into(), |x, _| {
                let [seventh, eighth] = legendre(x);
                x - eighth * (1.0 - x * x) * reciprocal((seventh - x * eighth) * 8.0)
            })
        });
        let c = roots.map(|x| (x + 1.0) * 0.5);
        let b = roots.map(|x| (1.0 - x * x) * reciprocal(legendre(x)[0] * legendre(x)[0] * 64.0));
        let product = |j: usize, x: TwoFloat| {
            (0..STAGES).filter(|&k| k != j).fold(TwoFloat::from(1.0), |all, k| all * (x - c[k]))
        };
        let factors: [TwoFloat; STAGES] = from_fn(|j| reciprocal(product(j, c[j])));
        // Aᵢⱼ is the integral of Lagrange polynomial j up to cᵢ, by the method's own quadrature.
        let once: [[TwoFloat; STAGES]; STAGES] =
            from_fn(|j| from_fn(|i| c[i] * factors[j] * sum(|k| b[k] * product(j, c[i] * c[k]))));
        let twice: [_; STAGES] = from_fn(|j| split(from_fn(|i| sum(|k| once[k][i] * once[j][k]))));
        Tableau {
            nodes: split(c),
            weights: split(b),
            position_weights: split(from_fn(|i| b[i] * (1.0 - c[i]))),
            once: once.map(|column| split(column)[0]),
            twice: [0, 1].map(|part| twice.map(|column| column[part])),
            roughness: split(from_fn(|i| b[i] * legendre(roots[i])[0] * 15.0))[0],
            lagrange: factors.map(|factor| factor.hi()),
        }
    }
}

#[test]
fn it_integrates_powers_to_thirty_digits() {
    let whole = |[high, low]: [CacheLine; 2], i: usize| TwoFloat::new_add(high.0[i], low.0[i]);
    let Tableau { nodes, weights, twice, .. } = *TABLEAU;
    let power =
        |i: usize, n: usize| (0..n).fold(TwoFloat::from(1.0), |all, _| all * whole(nodes, i));
    assert!((sum(|i| whole(weights, i) * power(i, 15)) * 16.0 - 1.0).hi().abs() < 1e-29);
    for i in 0..STAGES {
        let integral = sum(|j| whole([twice[0][j], twice[1][j]], i) * power(j, 6));
        assert!((integral * 56.0 - power(i, 8)).hi().abs() < 1e-29);
    }
}
