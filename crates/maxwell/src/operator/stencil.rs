//! The operator without a matrix: the fluxes on a row of faces, and then their curl.

use bytemuck::{Zeroable, cast_slice};

use super::Operator;
use super::curl::Site;
use super::product::Kernel;
use crate::Complex;
use crate::complex_lanes::ComplexLanes;
use crate::grid::Field;
use crate::paint::Id;
use crate::plane::{BLOCK, Parts, Row};
use crate::slab::{Extended, Planes};

/// For rows along the axis `ALONG`.
pub(super) struct Stencil<'a, L: ComplexLanes, const ALONG: usize> {
    lanes: L,
    operator: &'a Operator<'a>,
    /// The forward and the backward difference along a row, each as its two factors.
    along: [[Vec<f64>; 2]; 2],
    /// For each pattern of ids, a block of 1/μ.
    reluctances: Vec<Parts<L::Vector>>,
    /// For each pattern, a block of −k² ε, and of 1 on free edges and 0 on fixed ones.
    masses: Vec<(Parts<L::Vector>, L::Vector)>,
}

/// A row of each component, with the neighbouring rows that a difference takes.
struct RowSite<'a, L: ComplexLanes, const ALONG: usize> {
    lanes: L,
    here: [Row<'a, L::Vector>; 3],
    /// For each axis, each component one slot further.
    beside: [[Row<'a, L::Vector>; 3]; 3],
    /// The two factors of the difference along x, and across the rows.
    factors: [[Parts<L::Vector>; 2]; 2],
    along: [Row<'a, L::Vector>; 2],
    /// The vector in the row.
    k: usize,
}

impl<L: ComplexLanes, const ALONG: usize> Site for RowSite<'_, L, ALONG> {
    type Value = Parts<L::Vector>;

    #[inline(always)]
    fn difference(&self, axis: usize, component: usize) -> Self::Value {
        let (l, k) = (self.lanes, self.k);
        let factors = if axis == ALONG {
            [self.along[0].at(k), self.along[1].at(k)]
        } else {
            self.factors[axis.min(1)]
        };
        l.times_plus(
            factors[0],
            self.here[component].at(k),
            l.times(factors[1], self.beside[axis][component].at(k)),
        )
    }

    #[inline(always)]
    fn subtract(&self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.lanes.minus(a, b)
    }
}

impl<'a, L: ComplexLanes, const ALONG: usize> Stencil<'a, L, ALONG> {
    const VECTORS_A_BLOCK: usize = BLOCK / L::WIDTH;

    pub(super) fn new(lanes: L, operator: &'a Operator<'a>) -> Self {
        let (padded, line) = (operator.slab.layout.padded, &operator.axes[ALONG]);
        let as_row = |factors: &[[Complex; 2]], which: usize| {
            let mut row = vec![0.0; 2 * padded];
            for (place, factors) in factors.iter().enumerate() {
                (row[place], row[padded + place]) = (factors[which].re, factors[which].im);
            }
            row
        };
        let table = |value: &dyn Fn(Id) -> f64| -> Vec<L::Vector> {
            cast_slice(
                &operator
                    .medium
                    .patterns
                    .as_flattened()
                    .iter()
                    .map(|&id| value(id))
                    .collect::<Vec<_>>(),
            )
            .to_vec()
        };
        let parts = |value: &dyn Fn(Id) -> Complex| {
            table(&|id| value(id).re)
                .into_iter()
                .zip(table(&|id| value(id).im))
                .map(|(re, im)| [re, im])
        };
        let masses = parts(&|id| -operator.k * operator.k * operator.permittivities[id as usize]);
        Stencil {
            lanes,
            operator,
            along: [&line.forward, &line.backward]
                .map(|factors| [0, 1].map(|which| as_row(factors, which))),
            reluctances: parts(&|id| operator.reluctances[id as usize]).collect(),
            masses: masses.zip(table(&|id| operator.medium.is_free(id).into())).collect(),
        }
    }

    /// The site of `row` in `planes[0]`, whose neighbours are `step` away: in `planes[1]` along x.
    #[inline(always)]
    fn site<'b>(
        &'b self,
        planes: [&'b [f64]; 2],
        plane: isize,
        row: usize,
        step: isize,
    ) -> RowSite<'b, L, ALONG> {
        let (l, operator, layout) = (self.lanes, self.operator, self.operator.slab.layout);
        let x = operator.grid.axes[0].wrap(operator.slab.planes.start as isize + plane);
        let (mut factors, along) = ([Zeroable::zeroed(); 2], &self.along[usize::from(step < 0)]);
        for (factors, (axis, slot)) in factors.iter_mut().zip([(0, x), (3 - ALONG, row)]) {
            let line = &operator.axes[axis];
            let [here, beside] = if step > 0 { line.forward[slot] } else { line.backward[slot] };
            *factors = [l.spread(here), l.spread(beside)];
        }
        let mut beside = [layout.rows_of(planes[1], row, 0); 3];
        beside[3 - ALONG] = layout.rows_of(planes[0], layout.wrap_row(row as isize + step), 0);
        beside[ALONG] = layout.rows_of(planes[0], row, step);
        let along =
            [Row::new(&along[0][..2 * layout.padded]), Row::new(&along[1][..2 * layout.padded])];
        RowSite { lanes: l, here: layout.rows_of(planes[0], row, 0), beside, factors, along, k: 0 }
    }

    /// Where the coefficients of a row's `k`th vector are.
    #[inline(always)]
    fn entry(patterns: &[u32], k: usize) -> usize {
        patterns[k / Self::VECTORS_A_BLOCK] as usize * Self::VECTORS_A_BLOCK
            + k % Self::VECTORS_A_BLOCK
    }

    #[inline(always)]
    fn fluxes(&self, input: Extended, plane: isize, row: usize, output: &mut [f64]) {
        let mut site = self.site([input.plane(plane), input.plane(plane + 1)], plane, row, 1);
        self.flux::<0>(&mut site, plane, row, output);
        self.flux::<1>(&mut site, plane, row, output);
        self.flux::<2>(&mut site, plane, row, output);
    }

    #[inline(always)]
    fn flux<const NORMAL: usize>(
        &self,
        site: &mut RowSite<L, ALONG>,
        plane: isize,
        row: usize,
        output: &mut [f64],
    ) {
        let (operator, layout) = (self.operator, self.operator.slab.layout);
        let patterns = operator.medium.row(Field::Magnetic, plane, NORMAL * layout.rows + row);
        let mut output = layout.row_mut(output, NORMAL * layout.rows + row);
        let (is_magnetic, reluctances) = (operator.is_magnetic, self.reluctances.as_slice());
        for k in 0..layout.vectors::<L::Vector>() {
            site.k = k;
            // The plane above is the one that comes from memory.
            site.beside[0][NORMAL].stream(k);
            let mut flux = site.curl(NORMAL);
            if is_magnetic {
                flux = self.lanes.times(reluctances[Self::entry(patterns, k)], flux);
            }
            output.set(k, flux);
        }
    }

    #[inline(always)]
    fn edges<const COMPONENT: usize>(
        &self,
        site: &mut RowSite<L, ALONG>,
        (input, plane): (&[f64], isize),
        row: usize,
        output: &mut [f64],
    ) {
        let (l, layout) = (self.lanes, self.operator.slab.layout);
        let row = COMPONENT * layout.rows + row;
        let (patterns, masses) =
            (self.operator.medium.row(Field::Electric, plane, row), self.masses.as_slice());
        let (input, mut output) = (layout.row(input, row, 0), layout.row_mut(output, row));
        for k in 0..layout.vectors::<L::Vector>() {
            site.k = k;
            let (mass, is_free) = masses[Self::entry(patterns, k)];
            output.set(k, l.scaled(l.times_plus(mass, input.at(k), site.curl(COMPONENT)), is_free));
        }
    }
}

/// The fluxes of `plane`, and those of the plane below. The two take turns.
fn flux_planes(scratch: &mut Planes, plane: isize) -> [&mut [f64]; 2] {
    let mut both = scratch.planes_mut();
    let mut planes = [(); 2].map(|()| both.next().unwrap_or_default());
    planes.rotate_left(plane.rem_euclid(2) as usize);
    planes
}

impl<L: ComplexLanes, const ALONG: usize> Kernel for Stencil<'_, L, ALONG> {
    fn begin(&self, input: Extended, plane: usize, scratch: &mut Planes) {
        let [_, below] = flux_planes(scratch, plane as isize);
        self.lanes.vectorize(
            #[inline(always)]
            || {
                for row in 0..self.operator.slab.layout.rows {
                    self.fluxes(input, plane as isize - 1, row, below);
                }
            },
        )
    }

    fn apply(&self, input: Extended, plane: usize, scratch: &mut Planes, output: &mut [f64]) {
        let (plane, rows) = (plane as isize, self.operator.slab.layout.rows);
        let ([fluxes, below], own) = (flux_planes(scratch, plane), (input.plane(plane), plane));
        self.lanes.vectorize(
            #[inline(always)]
            || {
                // The last row's fluxes come first, since the first row takes them if the rows wrap round.
                for turn in 0..=rows {
                    let row = if turn == 0 { rows - 1 } else { turn - 1 };
                    if turn < rows {
                        self.fluxes(input, plane, row, fluxes);
                    }
                    if turn > 0 {
                        let mut site = self.site([fluxes, below], plane, row, -1);
                        self.edges::<0>(&mut site, own, row, output);
                        self.edges::<1>(&mut site, own, row, output);
                        self.edges::<2>(&mut site, own, row, output);
                    }
                }
            },
        )
    }
}
