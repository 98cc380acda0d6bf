//! The product A x on a slab: the halo exchange, the threads, and the choice of kernel.

use std::ops::Range;

use ringfield_compute::{Doubles, InstructionSet, Routine, Simd, Team, even_part};
use strum::{Display, EnumString, VariantNames};

use super::Operator;
use super::matrix::Matrix;
use super::rows::{ENTRIES, OddRow};
use super::stencil::Stencil;
use crate::Complex;
use crate::grid::Grid;
use crate::plane::PlaneLayout;
use crate::slab::{Extended, Halo, Planes};

/// How the operator is applied. The two differ only by rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum OperatorKind {
    /// From the axes' differences and the materials, with no matrix.
    #[default]
    Stencil,
    /// From 13 stored numbers a row.
    Matrix,
}

/// Applies the operator to one plane after another.
pub(super) trait Kernel: Send + Sync {
    /// Prepares `scratch` for a run of planes that starts at `plane`.
    fn begin(&self, _input: Extended, _plane: usize, _scratch: &mut Planes) {}

    /// Writes the rows of `plane`, counted from the slab's first. Fixed rows get 0.
    fn apply(&self, input: Extended, plane: usize, scratch: &mut Planes, output: &mut [f64]);
}

/// The operator's rows, a plane at a time.
pub(crate) struct PlaneRows<'a> {
    operator: &'a Operator<'a>,
    kernel: Box<dyn Kernel + 'a>,
    odd_rows: Vec<Vec<OddRow>>,
}

pub(crate) struct Product<'a> {
    rows: PlaneRows<'a>,
    /// Two planes for each thread.
    scratch: Vec<Planes>,
}

struct Choice<'a, 'b>(&'a Operator<'a>, OperatorKind, &'b Team);

impl<'a> Routine for Choice<'a, '_> {
    type Output = Box<dyn Kernel + 'a>;

    fn run<S: InstructionSet>(self, set: S) -> Self::Output {
        let Choice(operator, kind, team) = self;
        match (kind, operator.slab.layout.along) {
            (OperatorKind::Stencil, 1) => Box::new(Stencil::<_, 1>::new(Doubles(set), operator)),
            (OperatorKind::Stencil, _) => Box::new(Stencil::<_, 2>::new(Doubles(set), operator)),
            (OperatorKind::Matrix, _) => Box::new(Matrix::new(Doubles(set), operator, team)),
        }
    }
}

impl<'a> PlaneRows<'a> {
    pub(crate) fn new(
        operator: &'a Operator<'a>,
        kind: OperatorKind,
        simd: Simd,
        team: &Team,
    ) -> PlaneRows<'a> {
        let planes = operator.slab.planes.clone();
        let mut odd_rows: Vec<_> = planes.clone().map(|_| Vec::new()).collect();
        team.for_each_run(planes.zip(&mut odd_rows), |(plane, rows)| {
            *rows = OddRow::all_in(operator, plane)
        });
        let kernel =
            simd.dispatch(Choice(operator, kind, team)).expect("the problem checked the processor");
        PlaneRows { operator, kernel, odd_rows }
    }

    /// Writes the rows of the slab's `plane`. Unless it `starts` a run, the two planes of `scratch`
    /// must come from the call for the plane below.
    pub(crate) fn apply(
        &self,
        input: Extended,
        plane: usize,
        starts: bool,
        scratch: &mut Planes,
        output: &mut [f64],
    ) {
        if starts {
            self.kernel.begin(input, plane, scratch);
        }
        self.kernel.apply(input, plane, scratch, output);
        self.odd_rows[plane].iter().for_each(|row| row.apply(self.operator, input, plane, output));
    }
}

impl<'a> Product<'a> {
    /// The bytes for each plane, without the odd rows in Mur faces.
    pub(crate) fn bytes_a_plane(grid: &Grid, layout: PlaneLayout, kind: OperatorKind) -> f64 {
        let seam = if grid.axes[layout.along].is_periodic() { 2 * 3 * layout.rows } else { 0 };
        let stored = if kind == OperatorKind::Matrix { ENTRIES * layout.samples() } else { 0 };
        (seam * size_of::<OddRow>() + stored * size_of::<Complex>()) as f64
    }

    pub(crate) fn new(
        operator: &'a Operator<'a>,
        kind: OperatorKind,
        simd: Simd,
        team: &Team,
    ) -> Product<'a> {
        let (planes, layout) = (operator.slab.planes.len(), operator.slab.layout);
        Product {
            rows: PlaneRows::new(operator, kind, simd, team),
            scratch: (0..team.threads().min(planes))
                .map(|_| Planes::zeros(2, layout.len()))
                .collect(),
        }
    }

    /// output = A input. Each plane of it goes to `finish` while it is in cache, and what that
    /// returns goes into `terms`. Collective.
    pub(crate) fn apply<T: Send>(
        &mut self,
        team: &Team,
        input: &Planes,
        halo: &mut Halo,
        output: &mut Planes,
        terms: &mut [T],
        finish: impl Fn(usize, &mut [f64]) -> T + Sync,
    ) {
        let (slab, count) = (self.rows.operator.slab, terms.len());
        let [below, above] = slab.has_neighbours().map(usize::from);
        let interior = below..(count - above).max(below);
        let mut planes: Vec<_> = output.planes_mut().zip(terms).collect();
        let mut run = |runs: Vec<Range<usize>>, halo: &Halo| {
            let input = Extended::new(input, halo);
            self.apply_runs(team, input, runs, &mut planes, &finish);
        };

        // Long messages move only while the library is being called, so the interior has a pause.
        let mut exchange = halo.start(slab, input, false);
        let stages = if below + above > 0 && interior.len() >= PLANES_FOR_A_PAUSE * team.threads() {
            2
        } else {
            1
        };
        for stage in split(&interior, stages) {
            run(split(&stage, team.threads()).collect(), halo);
            exchange.make_progress();
        }
        halo.finish(exchange);
        run(vec![0..interior.start, interior.end..count], halo);
    }

    fn apply_runs<T: Send>(
        &mut self,
        team: &Team,
        input: Extended,
        mut runs: Vec<Range<usize>>,
        mut planes: &mut [(&mut [f64], &mut T)],
        finish: &(impl Fn(usize, &mut [f64]) -> T + Sync),
    ) {
        runs.retain(|run| !run.is_empty());
        let mut taken = 0;
        for batch in runs.chunks(self.scratch.len()) {
            let tasks = batch.iter().zip(&mut self.scratch).map(|(run, scratch)| {
                let own;
                (own, planes) =
                    std::mem::take(&mut planes)[run.start - taken..].split_at_mut(run.len());
                taken = run.end;
                (run.clone(), own, scratch)
            });
            team.for_each(tasks, |(run, own, scratch)| {
                let first = run.start;
                for (plane, (output, terms)) in run.zip(own) {
                    self.rows.apply(input, plane, plane == first, scratch, output);
                    **terms = finish(plane, output);
                }
            });
        }
    }
}

/// Each run of planes costs half a plane to start, so short ones are not worth cutting.
const PLANES_FOR_A_PAUSE: usize = 24;

fn split(range: &Range<usize>, parts: usize) -> impl Iterator<Item = Range<usize>> {
    (0..parts).map(move |part| even_part(range, part, parts))
}
