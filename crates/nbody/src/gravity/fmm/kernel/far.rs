//! The series: a leaf's moments, the field of far cells with one in each lane, and that at a leaf's bodies.
//!
//! In vectors, every length is taken over a radius or a distance, so that no power leaves the range of `f32`.

use bytemuck::cast_slice;
use ringfield_compute::{CacheLine, InstructionSet, Lanes, Wide, axes};

use super::{LOW, Leaf, MASS, SOFTENING, Scratch, Terms, Vectors, columns, inverse, split};
use crate::gravity::fmm::cell::Cell;
use crate::gravity::fmm::terms::{
    DERIVATIVES, FIRST_QUADRUPOLE, GRADIENT, MAX_ORDER, MOMENTS, TERMS, count, number,
};
use crate::gravity::fmm::tree::Tree;

/// The powers of `x` from 0.
#[inline(always)]
fn powers(x: f64) -> [f64; MAX_ORDER + 1] {
    let mut powers = [1.0; MAX_ORDER + 1];
    for degree in 1..=MAX_ORDER {
        powers[degree] = powers[degree - 1] * x;
    }
    powers
}

impl<L: Lanes, S: InstructionSet, const P: usize> Vectors<L, S, P> {
    /// A row starts as a body does, with its least ε². Its radius, its greatest ε² and its moments from
    /// the quadrupole on follow, each over its mass and the powers of its radius.
    const RADIUS: usize = columns(L::SINGLE);
    const MOMENTS: usize = Self::RADIUS + 2 - FIRST_QUADRUPOLE;

    #[inline(always)]
    pub(super) fn lines_in_a_row(&self) -> usize {
        (Self::MOMENTS + count(self.series.order() - 1)).div_ceil(Wide::<L>::WIDTH)
    }

    /// The masses of a leaf's bodies from `start` on, and their offsets from its centre in units of its
    /// radius. Lanes past its end have zeros.
    #[inline(always)]
    fn offsets(
        &self,
        cell: &Cell,
        (leaf, bodies): (&[L::Real], usize),
        start: usize,
    ) -> (Wide<L>, [Wide<L>; 3]) {
        let l = self.l;
        let (last, lanes) = (l.wide((bodies - start) as f64 - 0.5), l.lane_numbers());
        let offsets = axes!(|axis| {
            let [high, low] = split::<L>(cell.centre[axis]);
            let mut offset = self.load(&leaf[axis * bodies + start..]) - high.into();
            if L::SINGLE {
                offset = offset + (self.load(&leaf[(LOW + axis) * bodies + start..]) - low.into());
            }
            (offset * inverse(cell.radius)).zero_where_below(last, lanes)
        });
        (self.load(&leaf[MASS * bodies + start..]).zero_where_below(last, lanes), offsets)
    }

    /// `first` times vⁿ / n!, for the terms in the list `KIND`.
    #[inline(always)]
    fn monomials<const KIND: usize>(
        &self,
        first: Wide<L>,
        v: [Wide<L>; 3],
        values: &mut Terms<CacheLine>,
    ) {
        values[0] = first.line;
        self.series.each::<KIND>(
            #[inline(always)]
            |step| {
                let [out, lower, axis] = step.places();
                values[out] = (self.l.load(&values[lower]) * (v[axis] * step.factor)).line;
            },
        );
    }

    #[inline(always)]
    pub(super) fn leaf_moments(
        &self,
        cell: &Cell,
        (leaf, bodies): (&[f64], usize),
        moments: &mut [f64],
        scratch: &mut Scratch,
    ) {
        let (l, [values, sums, _], length) =
            (self.l, &mut scratch.series, count(self.series.order() - 1));
        for start in (0..bodies).step_by(Wide::<L>::WIDTH) {
            let (masses, offsets) = self.offsets(cell, (cast_slice(leaf), bodies), start);
            self.monomials::<MOMENTS>(masses, offsets, if start == 0 { sums } else { values });
            for (sum, value) in sums[..length].iter_mut().zip(&*values).filter(|_| start > 0) {
                *sum = (l.load(sum) + l.load(value)).line;
            }
        }
        let (scales, moments) = (powers(-cell.radius), &mut moments[..length]);
        moments[0] = cell.mass;
        self.series.each::<MOMENTS>(
            #[inline(always)]
            |step| {
                let [out, ..] = step.places();
                moments[out] = if step.degree() > 1 {
                    l.load(&sums[out]).sum() * scales[step.degree()]
                } else {
                    0.0
                };
            },
        );
    }

    pub(super) fn write_row(&self, cell: &Cell, moments: &[f64], row: &mut [L::Real]) {
        let (scales, share) = (powers(inverse(cell.radius)), inverse(cell.mass));
        self.series.each::<MOMENTS>(
            #[inline(always)]
            |step| {
                let [out, ..] = step.places();
                row[Self::MOMENTS + out] = L::round(moments[out] * share * scales[step.degree()]);
            },
        );
        for axis in 0..3 {
            let [high, low] = split::<L>(cell.centre[axis]);
            row[axis] = high;
            if L::SINGLE {
                row[LOW + axis] = low;
            }
        }
        (row[MASS], row[SOFTENING]) = (L::round(cell.mass), L::round(cell.softening[0]));
        (row[Self::RADIUS], row[Self::RADIUS + 1]) =
            (L::round(cell.radius), L::round(cell.softening[1]));
    }

    #[inline(always)]
    pub(super) fn add_far(
        &self,
        tree: &Tree,
        cell: usize,
        far: &[u32],
        local: &mut Terms<f64>,
        scratch: &mut Scratch,
    ) {
        let (l, series, own, width, lines) =
            (self.l, &self.series, &tree.cells[cell], Wide::<L>::WIDTH, self.lines_in_a_row());
        let [row, terms, sums] = &mut scratch.series;
        sums[..count(series.order())].fill(CacheLine::default());
        for group in far.chunks(width) {
            let mut rows = [&tree.rows[..lines]; 16];
            for (lane, row) in rows[..width].iter_mut().enumerate() {
                let link = &tree.links[group[lane.min(group.len() - 1)] as usize];
                *row = &tree.rows[link.row as usize * lines..][..lines];
            }
            for line in 0..lines {
                l.transpose_into(
                    #[inline(always)]
                    |lane| rows[lane][line],
                    &mut row[line * width..],
                );
            }
            let apart = axes!(|axis| {
                let [high, low] = split::<L>(own.centre[axis]);
                let apart = l.wide(high.into()) - l.load(&row[axis]);
                if L::SINGLE {
                    apart + (l.wide(low.into()) - l.load(&row[LOW + axis]))
                } else {
                    apart
                }
            });
            let softening = l.load(&row[SOFTENING]).max(l.wide(own.softening[0]))
                + l.load(&row[Self::RADIUS + 1]).max(l.wide(own.softening[1]));
            let g = Wide::dot_add(apart, apart, softening * 0.5).inverse_sqrt();
            let unit = axes!(|axis| apart[axis] * g);
            self.derivatives(unit, terms);

            // A term of degree k is kept as Lₖ times this cell's radius to the power of k − 1.
            let mass = l
                .load(&row[MASS])
                .zero_where_below(l.wide(group.len() as f64 - 0.5), l.lane_numbers());
            let (ratio, mut scales, mut factors) = (
                l.load(&row[Self::RADIUS]) * g,
                [l.wide(1.0); MAX_ORDER + 1],
                [mass * g; MAX_ORDER + 1],
            );
            for degree in 1..series.order() + 1 {
                (scales[degree], factors[degree]) = (
                    scales[degree - 1] * ratio,
                    factors[degree - 1] * if degree == 1 { g } else { g * own.radius },
                );
            }
            let moments = &mut row[Self::MOMENTS..];
            series.each::<MOMENTS>(
                #[inline(always)]
                |step| {
                    let [out, ..] = step.places();
                    if step.degree() > 1 {
                        moments[out] = (l.load(&moments[out]) * scales[step.degree()]).line;
                    }
                },
            );
            if self.order.wants_potentials {
                self.add_terms::<0, 1>(moments, terms, factors[0], sums);
            }
            macro_rules! add_degrees {
                ($($degree:literal)*) => {$(
                    if $degree <= series.order() {
                        const LENGTH: usize = count($degree) - count($degree - 1);
                        self.add_terms::<$degree, LENGTH>(moments, terms, factors[$degree], sums);
                    }
                )*};
            }
            add_degrees!(1 2 3 4 5 6 7 8 9);
        }
        let scales = powers(inverse(own.radius));
        local[0] += l.load(&sums[0]).precise_sum();
        series.each::<TERMS>(
            #[inline(always)]
            |step| {
                let [out, ..] = step.places();
                let sum = l.load(&sums[out]);
                local[out] += match step.degree() {
                    1 => sum.precise_sum(),
                    degree => sum.sum() * scales[degree - 1],
                };
            },
        );
    }

    /// ∂ⁿg over g to the power of |n| + 1, where `unit` is R g. It is McMurchie and Davidson's recurrence,
    /// in place. Each pass raises the degree that has been reached, and takes its terms from the top down.
    #[inline(always)]
    fn derivatives(&self, unit: [Wide<L>; 3], terms: &mut Terms<CacheLine>) {
        let l = self.l;
        self.series.each::<DERIVATIVES>(
            #[inline(always)]
            |step| {
                let [out, once, twice] = step.places();
                let (lower, along) = (l.load(&terms[once]), unit[step.axis()]);
                terms[out] = match (out, step.factor) {
                    (0, value) => l.wide(value),
                    (_, 0.0) if P > 0 => lower * along,
                    (_, factor) => lower.mul_add(along, l.load(&terms[twice]) * factor),
                }
                .line;
            },
        );
    }

    /// Adds Lₖ = Σₙ Mₙ ∂ᵏ⁺ⁿg times `factor` to `sums`, for the `LENGTH` terms k of one `DEGREE`. They stay
    /// in registers. Terms that differ only in how they share a power between y and z are in a run.
    #[inline(always)]
    fn add_terms<const DEGREE: usize, const LENGTH: usize>(
        &self,
        moments: &[CacheLine],
        derivatives: &Terms<CacheLine>,
        factor: Wide<L>,
        sums: &mut Terms<CacheLine>,
    ) {
        let (l, order, first) = (self.l, self.series.order(), number([DEGREE, 0, 0]));
        let (mut terms, own) = ([factor; LENGTH], &derivatives[first..first + LENGTH]);
        for term in 0..LENGTH {
            terms[term] = l.load(&own[term]);
        }
        for degree in 2..order + 1 - DEGREE.max(1) {
            for rest in 0..degree + 1 {
                let run = &moments[number([degree - rest, rest, 0])..][..rest + 1];
                let mut theirs = [run; MAX_ORDER + 1];
                for own in 0..DEGREE + 1 {
                    let start = number([DEGREE + degree - own - rest, own + rest, 0]);
                    theirs[own] = &derivatives[start..][..run.len() + own];
                }
                for z in 0..run.len() {
                    let moment = l.load(&run[z]);
                    for own in 0..DEGREE + 1 {
                        let (start, theirs) = (own * (own + 1) / 2, &theirs[own][z..][..own + 1]);
                        for term in 0..own + 1 {
                            terms[start + term] =
                                moment.mul_add(l.load(&theirs[term]), terms[start + term]);
                        }
                    }
                }
            }
        }
        let sums = &mut sums[first..first + LENGTH];
        for term in 0..LENGTH {
            sums[term] = terms[term].mul_add(factor, l.load(&sums[term])).line;
        }
    }

    /// Sets the fields at a leaf's bodies to those of its local series.
    #[inline(always)]
    pub(super) fn evaluate_local(&self, tree: &Tree, leaf: &Leaf, scratch: &mut Scratch) {
        let (l, series, cell, link) =
            (self.l, &self.series, &tree.cells[leaf.cell], tree.links[leaf.cell]);
        let (bodies, store): (_, &[L::Real]) = (link.bodies as usize, cast_slice(&tree.store));
        let ([monomials, terms, _], scales, width) =
            (&mut scratch.series, powers(cell.radius), Wide::<L>::WIDTH);
        series.each::<TERMS>(
            #[inline(always)]
            |step| {
                let [out, ..] = step.places();
                terms[out] = l.wide(leaf.local[out] * scales[step.degree() - 1]).line;
            },
        );
        for start in (0..bodies).step_by(width) {
            let (_, offsets) = self.offsets(
                cell,
                (&store[link.first as usize * columns(L::SINGLE)..], bodies),
                start,
            );
            self.monomials::<TERMS>(l.wide(1.0), offsets, monomials);
            let mut sums = [CacheLine::default(); 4];
            series.each::<GRADIENT>(
                #[inline(always)]
                |step| {
                    let [out, term, monomial] = step.places();
                    sums[out] = l
                        .load(&terms[term])
                        .mul_add(l.load(&monomials[monomial]), l.load(&sums[out]))
                        .line;
                },
            );
            for term in (1..count(series.order())).filter(|_| self.order.wants_potentials) {
                sums[0] =
                    l.load(&terms[term]).mul_add(l.load(&monomials[term]), l.load(&sums[0])).line;
            }
            let values: &[L::Real] = cast_slice(&sums);
            for (lane, field) in scratch.fields[start..bodies].iter_mut().take(width).enumerate() {
                // The field at the centre is most of it, and is not rounded.
                let [x, y, z] =
                    axes!(|axis| leaf.local[1 + axis] + values[(1 + axis) * width + lane].into());
                *field = [x, y, z, leaf.local[0] + cell.radius * values[lane].into()];
            }
        }
    }
}
