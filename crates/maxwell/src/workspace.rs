//! The solver's vectors on one slab, and the steps of an iteration over its planes.

use ringfield_compute::Team;

use crate::Complex;
use crate::bicgstab::Space;
use crate::excitation::Excitation;
use crate::grid::Grid;
use crate::operator::{Operator, OperatorKind, Product};
use crate::plane::{BLOCK, PlaneLayout};
use crate::slab::{Halo, Planes, Slab};
use crate::vectors::PlaneOps;

/// The bytes that a slab of `planes` needs.
pub(crate) fn memory(
    grid: &Grid,
    layout: PlaneLayout,
    planes: usize,
    threads: usize,
    kind: OperatorKind,
) -> f64 {
    // Six vectors, and planes for the shadow, the halo, its buffers and each thread's fluxes.
    let whole_planes = 6 * planes + 1 + 6 + 2 * threads.min(planes);
    let patterns = 2.0 * size_of::<u32>() as f64 / BLOCK as f64;
    let samples = layout.samples() as f64;
    whole_planes as f64 * samples * size_of::<Complex>() as f64
        + planes as f64 * (samples * patterns + Product::bytes_a_plane(grid, layout, kind))
}

pub(crate) struct Vectors {
    /// The solution, with the given values on fixed edges. The others are 0 there.
    pub(crate) x: Planes,
    /// The residual r, and in mid-iteration M s.
    r: Planes,
    p: Planes,
    v: Planes,
    t: Planes,
    /// The diagonal of M.
    m: Planes,
    /// One plane of the shadow residual. The others are it times a phase.
    shadow: Vec<f64>,
    pub(crate) halo: Halo,
}

/// A number in [−1, 1) that looks random and depends on `seed` alone (SplitMix64's finaliser).
fn noise(seed: u64) -> f64 {
    let mut bits = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) as i64 as f64 / 2_f64.powi(63)
}

impl Vectors {
    pub(crate) fn new(slab: &Slab) -> Vectors {
        let [x, r, p, v, t, m] =
            [(); 6].map(|()| Planes::zeros(slab.planes.len(), slab.layout.len()));
        Vectors {
            x,
            r,
            p,
            v,
            t,
            m,
            shadow: vec![0.0; slab.layout.len()],
            halo: Halo::new(slab.layout),
        }
    }
}

/// One frequency's linear system.
pub(crate) struct Workspace<'a> {
    team: &'a Team,
    operator: &'a Operator<'a>,
    excitation: &'a Excitation,
    ops: &'a dyn PlaneOps,
    product: Product<'a>,
    vectors: &'a mut Vectors,
    /// Each plane's factor on the shadow residual, conjugated.
    phases: Vec<Complex>,
    /// Each plane's terms of the sums under way.
    terms: Vec<[Complex; 2]>,
}

impl<'a> Workspace<'a> {
    pub(crate) fn new(
        team: &'a Team,
        operator: &'a Operator<'a>,
        product: Product<'a>,
        excitation: &'a Excitation,
        ops: &'a dyn PlaneOps,
        vectors: &'a mut Vectors,
    ) -> Workspace<'a> {
        let planes = operator.slab.planes.clone();
        let tasks = planes.clone().zip(vectors.x.planes_mut()).zip(vectors.m.planes_mut());
        team.for_each_run(tasks, |((plane, x), m)| {
            excitation.fix(operator, plane, x);
            operator.inverse_diagonal(plane, m);
        });
        let terms = vec![[Complex::ZERO; 2]; planes.len()];
        Workspace { team, operator, excitation, ops, product, vectors, phases: Vec::new(), terms }
    }

    /// The totals of terms whose first is a product with the shadow's plane.
    fn shadow_total(&mut self) -> (Complex, f64) {
        self.terms.iter_mut().zip(&self.phases).for_each(|(terms, phase)| terms[0] *= phase);
        let [product, square] = self.operator.slab.total(&self.terms);
        (product, square.re)
    }
}

impl Space for Workspace<'_> {
    fn restart(&mut self, attempt: usize) -> (Complex, f64) {
        let Workspace { ops, excitation, operator, .. } = *self;
        let planes = operator.slab.planes.clone();
        let Vectors { x, r, p, v, shadow, halo, .. } = &mut *self.vectors;
        let seed = |stream: u64, index: usize| (2 * attempt as u64 + stream) << 40 | index as u64;
        shadow.iter_mut().enumerate().for_each(|(index, value)| *value = noise(seed(0, index)));
        let phase = |plane| Complex::new(noise(seed(1, 2 * plane)), noise(seed(1, 2 * plane + 1)));
        self.phases =
            planes.clone().map(phase).map(|phase| phase / phase.norm_sqr().sqrt()).collect();
        self.team.for_each_run(p.planes_mut().chain(v.planes_mut()), |plane| plane.fill(0.0));
        self.product.apply(self.team, x, halo, r, &mut self.terms, |index, r| {
            r.iter_mut().for_each(|value| *value = -*value);
            excitation.add_sources(operator, planes.start + index, r);
            ops.inner(shadow, r)
        });
        self.shadow_total()
    }

    fn search(&mut self, beta: Complex, omega: Complex) -> Complex {
        let (ops, Vectors { r, p, v, m, shadow, halo, .. }) = (self.ops, &mut *self.vectors);
        self.team.for_each_run(p.planes_mut().enumerate(), |(index, p)| {
            ops.precondition(
                p,
                Some((r.plane(index), beta)),
                v.plane(index),
                beta * omega,
                m.plane(index),
            );
        });
        self.product.apply(self.team, p, halo, v, &mut self.terms, |_, v| ops.inner(shadow, v));
        self.shadow_total().0
    }

    fn stabilise(&mut self, alpha: Complex) -> (Complex, f64, f64) {
        let (ops, Vectors { r, v, t, m, halo, .. }) = (self.ops, &mut *self.vectors);
        self.team.for_each_run(r.planes_mut().enumerate(), |(index, r)| {
            ops.precondition(r, None, v.plane(index), alpha, m.plane(index));
        });
        self.product.apply(self.team, r, halo, t, &mut self.terms, |index, t| {
            ops.stabilising_sums(t, r.plane(index), m.plane(index))
        });
        let [product, squares] = self.operator.slab.total(&self.terms);
        (product, squares.re, squares.im)
    }

    fn update(&mut self, alpha: Complex, omega: Complex) -> (Complex, f64) {
        let (ops, Vectors { x, r, p, t, m, shadow, .. }) = (self.ops, &mut *self.vectors);
        let tasks = x.planes_mut().zip(r.planes_mut()).zip(&mut self.terms).enumerate();
        self.team.for_each_run(tasks, |(index, ((x, r), terms))| {
            *terms = ops.update(
                [x, r],
                [p.plane(index), t.plane(index), m.plane(index), shadow],
                alpha,
                omega,
            );
        });
        self.shadow_total()
    }
}
