//! BiCGSTAB's vectors on one slab, and the steps of an iteration over its planes.

use ringfield_comm::Plan;

use crate::Complex;
use crate::bicgstab::{Products, Space, Step};
use crate::fields::{Fields, System};
use crate::grid::Grid;
use crate::operator::{OperatorKind, Product};
use crate::plane::{BLOCK, PlaneLayout};
use crate::slab::{Planes, Slab, halo_parts, neighbours_of, planes_of};
use crate::vectors::{PlaneOps, Terms};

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

/// What slab `rank` of `ranks` sends in an iteration: a halo for each of the two products, and its
/// planes' terms for each of the three totals.
pub(crate) fn messages(grid: &Grid, rank: usize, ranks: usize) -> Plan {
    let (x, parts) = (&grid.axes[0], halo_parts(PlaneLayout::new(grid), false));
    let sides = parts.into_iter().zip(neighbours_of(x, rank, ranks));
    let halos = sides.filter(|(_, neighbour)| neighbour.is_some());
    let halo = halos.fold(Plan::default(), |plan, (part, _)| {
        plan + Plan::awaited(1, part.len() * size_of::<f64>()).behind_work()
    });
    let [own, all] = [planes_of(x, rank, ranks).len(), x.slots].map(|n| n * size_of::<Terms>());
    halo.repeated(2) + Plan::all_gather(own, all, ranks).repeated(3)
}

/// Beside these, the field's residual holds r, and in mid-iteration M s.
pub(crate) struct Vectors {
    p: Planes,
    v: Planes,
    t: Planes,
    /// The diagonal of M.
    m: Planes,
    /// One plane of the shadow residual. The others are it times a phase.
    shadow: Vec<f64>,
}

/// Bits that look random and depend on `seed` alone (SplitMix64's finaliser).
#[inline]
pub(crate) fn scramble(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The same as a number in [−1, 1).
fn noise(seed: u64) -> f64 {
    scramble(seed) as i64 as f64 / 2_f64.powi(63)
}

impl Vectors {
    pub(crate) fn new(slab: &Slab) -> Vectors {
        let [p, v, t, m] = [(); 4].map(|()| Planes::zeros(slab.planes.len(), slab.layout.len()));
        Vectors { p, v, t, m, shadow: vec![0.0; slab.layout.len()] }
    }
}

pub(crate) struct Workspace<'a, 'b> {
    system: &'a mut System<'b>,
    ops: &'a dyn PlaneOps,
    fields: &'a mut Fields,
    vectors: &'a mut Vectors,
    /// Each plane's factor on the shadow residual, conjugated.
    phases: Vec<Complex>,
    terms: Vec<Terms>,
}

impl<'a, 'b> Workspace<'a, 'b> {
    pub(crate) fn new(
        system: &'a mut System<'b>,
        ops: &'a dyn PlaneOps,
        fields: &'a mut Fields,
        vectors: &'a mut Vectors,
    ) -> Self {
        let System { team, operator, .. } = *system;
        system.start(fields);
        let planes = operator.slab.planes.clone();
        let terms = vec![Terms::default(); planes.len()];
        team.for_each_run(planes.zip(vectors.m.planes_mut()), |(plane, m)| {
            operator.inverse_diagonal(plane, m)
        });
        Workspace { system, ops, fields, vectors, phases: Vec::new(), terms }
    }

    fn total(&mut self) -> Terms {
        for (terms, phase) in self.terms.iter_mut().zip(&self.phases) {
            terms[..2].iter_mut().for_each(|with_shadow| *with_shadow *= phase);
        }
        self.system.operator.slab.total(&self.terms)
    }
}

impl Space for Workspace<'_, '_> {
    fn restart(&mut self, attempt: usize) -> (Complex, f64) {
        let (ops, planes) = (self.ops, self.system.operator.slab.planes.clone());
        let Vectors { p, m, shadow, .. } = &mut *self.vectors;
        let seed = |stream: u64, index: usize| (2 * attempt as u64 + stream) << 40 | index as u64;
        shadow.iter_mut().enumerate().for_each(|(index, value)| *value = noise(seed(0, index)));
        let phase = |plane| Complex::new(noise(seed(1, 2 * plane)), noise(seed(1, 2 * plane + 1)));
        self.phases =
            planes.clone().map(phase).map(|phase| phase / phase.norm_sqr().sqrt()).collect();

        self.system.residual(self.fields, &mut self.terms, |_, r| ops.inner(shadow, r));
        let r = &self.fields.r;
        self.system.team.for_each_run(p.planes_mut().enumerate(), |(index, p)| {
            p.fill(0.0);
            ops.precondition(p, r.plane(index), -Complex::ONE, m.plane(index));
        });
        let [rho, _, square, _] = self.total();
        (rho, square.re)
    }

    fn search(&mut self) -> Complex {
        let (ops, Vectors { p, v, shadow, .. }, halo) =
            (self.ops, &mut *self.vectors, &mut self.fields.halo);
        self.system
            .product
            .apply(self.system.team, p, halo, v, &mut self.terms, |_, v| ops.inner(shadow, v));
        self.total()[0]
    }

    fn stabilise(&mut self, alpha: Complex) -> Products {
        let (ops, Vectors { v, t, m, shadow, .. }) = (self.ops, &mut *self.vectors);
        let Fields { r, halo, .. } = &mut *self.fields;
        self.system.team.for_each_run(r.planes_mut().enumerate(), |(index, r)| {
            ops.precondition(r, v.plane(index), alpha, m.plane(index));
        });
        self.system.product.apply(self.system.team, r, halo, t, &mut self.terms, |index, t| {
            ops.stabilising_sums([shadow, t, r.plane(index), m.plane(index)])
        });
        let [shadow_s, shadow_t, ts, squares] = self.total();
        Products { ts, tt: squares.re, ss: squares.im, shadow_s, shadow_t }
    }

    fn update(&mut self, step: Step) -> f64 {
        let (ops, Vectors { p, t, v, m, .. }) = (self.ops, &mut *self.vectors);
        let Fields { x, r, .. } = &mut *self.fields;
        let tasks = x.planes_mut().zip(r.planes_mut()).zip(p.planes_mut()).zip(&mut self.terms);
        self.system.team.for_each_run(tasks.enumerate(), |(index, (((x, r), p), terms))| {
            terms[2] = ops
                .update([x, r, p], [t.plane(index), v.plane(index), m.plane(index)], step)
                .into();
        });
        self.total()[2].re
    }
}
