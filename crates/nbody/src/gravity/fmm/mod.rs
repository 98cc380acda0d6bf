//! The fast multipole method, with cells that act on each other as in Dehnen (2002).
//!
//! The tree follows from the bodies alone, and every sum has a fixed order. So the bits are the same on
//! any ranks and threads.

mod audit;
mod branch;
mod cell;
mod domains;
mod estimate;
mod forecast;
mod kernel;
mod point;
mod terms;
mod tree;
mod trunk;
mod tuning;
mod walk;

use std::sync::Mutex;

use libm::{ilogb, scalbn};
use ringfield_comm::{Comm, Operation, Partition};
use ringfield_compute::process::zeroed;
use ringfield_compute::{Team, axes};

use self::domains::{Domains, STRIPE};
pub use self::forecast::nanoseconds_a_body;
pub(super) use self::forecast::planner;
use self::kernel::Kernel;
use self::point::Point;
use self::tree::Tree;
use self::trunk::{Trunk, sampler};
pub use self::tuning::{FORCE_ERRORS, precision_for};
use self::walk::{Answers, Walk, branches_to_import};
use super::{Approximation, Effort, Field, Gravity, Precision, Settings, Want};
use crate::{Bodies, System};

/// The largest coordinate becomes about 2 to this power. In `f32`, that keeps 1/r³ in range down to
/// 10⁻²² of it.
const EXTENT_EXPONENT: i32 = 32;
const MAX_EXPONENT: i32 = 950;
/// A sample's error must be under this share of what was asked for, since it is only a sample's.
const MARGIN: f64 = 0.75;
/// By then every pair is summed directly.
const MOST_HALVINGS: u32 = 200;

pub(super) struct Fmm<'a> {
    comm: Comm,
    partition: Partition,
    team: &'a Team,
    settings: Settings,
    has_own_softenings: bool,
    approximation: Approximation,
    /// The work that each body took in the last evaluation of all. Only the ranks' shares depend on it.
    costs: Vec<u32>,
}

/// How one evaluation is done.
struct Method {
    kernel: Box<dyn Kernel>,
    /// The relative error that it aims at.
    error: f64,
    /// The most bodies in a leaf.
    leaf: usize,
    /// In a cell's radii, the distance from which its series holds for all that pulls on it together.
    clearance: f64,

    /// The numbers in a body's record, and ε² if that is not among them.
    record_width: usize,
    softening: f64,
}

impl Method {
    #[inline(always)]
    fn softening_of(&self, record: &[f64]) -> f64 {
        record.get(4).copied().unwrap_or(self.softening)
    }
}

/// This rank's bodies in the solver's units, which differ from the user's by powers of two.
struct Scaled<'a> {
    bodies: &'a Bodies,
    wanted: &'a [bool],
    length: f64,
    mass: f64,
    softening: f64,
    has_own_softenings: bool,
}

impl Scaled<'_> {
    fn len(&self) -> usize {
        self.bodies.len()
    }

    fn width(&self) -> usize {
        4 + usize::from(self.has_own_softenings)
    }

    #[inline(always)]
    fn softening_squared(&self, row: usize) -> f64 {
        let own =
            self.bodies.softenings.get(row).map_or(self.softening, |own| own.max(self.softening));
        (own * self.length).powi(2)
    }

    #[inline(always)]
    fn point(&self, row: usize) -> Point {
        Point::new(
            axes!(|axis| self.bodies.positions[row][axis] * self.length),
            self.softening_squared(row),
            0,
        )
    }

    #[inline(always)]
    fn record(&self, row: usize, record: &mut [f64]) {
        let ([x, y, z], mass) =
            (self.point(row).position(), self.bodies.masses[row].abs() * self.mass);
        [record[0], record[1], record[2], record[3]] =
            [x, y, z, if self.wanted.get(row) == Some(&false) { -mass } else { mass }];
        if let Some(softening) = record.get_mut(4) {
            *softening = self.softening_squared(row);
        }
    }
}

impl<'a> Fmm<'a> {
    pub(super) fn new(
        system: &System,
        team: &'a Team,
        settings: Settings,
        has_own_softenings: bool,
    ) -> Self {
        let approximation = Approximation { is_check_due: true, ..Approximation::default() };
        Fmm {
            comm: system.comm.clone(),
            partition: system.partition,
            team,
            settings,
            has_own_softenings,
            approximation,
            costs: Vec::new(),
        }
    }

    /// The powers of two that scale lengths and masses, unless a position is not finite. Collective.
    fn exponents(&self, bodies: &Bodies) -> Option<[i32; 2]> {
        // The bits of a size rise with it, and a NaN's are above all others.
        let largest =
            |values: &[f64]| values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
        let mut stripes = vec![[0; 2]; bodies.len().div_ceil(STRIPE)];
        let columns = bodies.positions.chunks(STRIPE).zip(bodies.masses.chunks(STRIPE));
        self.team.for_each(stripes.iter_mut().zip(columns), |(sizes, (positions, masses))| {
            *sizes = [largest(positions.as_flattened()), largest(masses)]
        });
        let softest = largest(&bodies.softenings).max(self.settings.softening.to_bits());
        let mut sizes = stripes
            .iter()
            .fold([softest, 0], |most, own| [most[0].max(own[0]), most[1].max(own[1])]);
        self.comm.all_reduce(&mut sizes, Operation::Max);
        let exponent =
            |size: f64| if size > 0.0 { ilogb(size).clamp(-MAX_EXPONENT, MAX_EXPONENT) } else { 0 };
        let [extent, heaviest] = sizes.map(f64::from_bits);
        extent.is_finite().then(|| [EXTENT_EXPONENT - exponent(extent), -exponent(heaviest)])
    }

    /// Fills `field`. It gives whether all of it is finite, and each body's branch with the |a|² that was
    /// expected in each. Collective.
    fn attempt(
        &mut self,
        bodies: &Bodies,
        exponents: [i32; 2],
        want: Want,
        precision: Precision,
        field: &mut Field,
    ) -> (bool, Vec<u32>, Vec<f64>) {
        let (comm, team, [length, mass], g) =
            (&self.comm, self.team, exponents, self.settings.gravitational_constant);
        let Approximation { wanted, audit, .. } = &self.approximation;
        let (softening, has_own_softenings) = (self.settings.softening, self.has_own_softenings);
        let scaled = Scaled {
            bodies,
            wanted,
            length: scalbn(1.0, length),
            mass: scalbn(1.0, mass),
            softening,
            has_own_softenings,
        };
        let error = scalbn(self.settings.force_error, -(audit.halvings as i32));
        let method = tuning::method(
            Settings { force_error: error, precision, ..self.settings },
            &scaled,
            want == Want::Potential,
        );

        let is_sampled = sampler(self.partition.total());
        let own =
            self.partition.indices(comm.rank()).enumerate().filter(|&(_, index)| is_sampled(index));
        let sample = comm.all_gather(own.map(|(row, _)| scaled.point(row).0).collect());
        let trunk = Trunk::new(&mut Vec::from_iter(sample.into_iter().map(Point)), error);
        let (domains, mut records) = Domains::new(comm, team, &trunk, &scaled, &self.costs);
        let mut tree = Tree::new(comm, team, &method, &trunk, &domains, &mut records);
        let absent =
            if comm.size() > 1 { branches_to_import(&method, &trunk, &tree) } else { Vec::new() };
        let imported = tree.import(comm, &method, &trunk, &domains, &absent);

        // Each body's field takes the place of its record.
        let answers = domains
            .by_branch(&mut records, method.record_width)
            .into_iter()
            .map(|records| Mutex::new(Answers { records, work: 0 }));
        let answers = Vec::from_iter(answers);
        let walk = Walk {
            team,
            method: &method,
            trunk: &trunk,
            tree: &tree,
            answers: &answers,
            first_branch: domains.own.start,
        };
        team.enter(|| walk.trunk(0, Box::new([0.0; 256]), &[0]));
        let work = Vec::from_iter(
            answers.into_iter().map(|own| own.into_inner().expect("no thread has panicked").work),
        );
        let [pull, depth] = [scalbn(g, 2 * length - mass), -scalbn(g, length - mass)];
        let expected = Vec::from_iter(
            trunk.branches.iter().map(|&root| pull * pull / tree.cells[root].sensitivity),
        );
        let effort = Effort { work: work.iter().sum(), bodies: tree.arrivals.len(), imported };
        drop(tree);

        let (records, work) = (comm.all_to_all(records), comm.all_gather(work));
        let mut faults = vec![false; bodies.len().div_ceil(STRIPE)];
        let mut potentials = field.potentials.chunks_mut(STRIPE);
        let stripes = field
            .accelerations
            .chunks_mut(STRIPE)
            .map(|own| (own, potentials.next().unwrap_or_default()));
        team.for_each(
            stripes.zip(&mut faults).enumerate(),
            |(stripe, ((accelerations, potentials), is_faulty))| {
                for (at, acceleration) in accelerations.iter_mut().enumerate() {
                    let answer =
                        domains.answer(&records, method.record_width, stripe * STRIPE + at);
                    *acceleration = axes!(|axis| answer[axis] * pull);
                    *is_faulty |= !(answer[0] + answer[1] + answer[2]).is_finite();
                    if let Some(potential) = potentials.get_mut(at) {
                        *potential = answer[3] * depth;
                    }
                }
            },
        );
        if wanted.is_empty() && comm.size() > 1 {
            let each = Vec::from_iter(
                work.iter()
                    .zip(&domains.totals)
                    .map(|(work, bodies)| (work / bodies).min(u32::MAX.into()) as u32),
            );
            self.costs = domains.branch_of.iter().map(|&branch| each[branch as usize]).collect();
        }
        self.approximation.effort = effort;
        (comm.first_rank_where(faults.contains(&true)).is_none(), domains.branch_of, expected)
    }
}

impl Gravity for Fmm<'_> {
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field) {
        let potentials = if want == Want::Potential { bodies.len() } else { 0 };
        if field.potentials.len() != potentials {
            field.potentials = zeroed(potentials);
        }
        if field.accelerations.len() != bodies.len() {
            field.accelerations = zeroed(bodies.len());
        }
        let is_checked = std::mem::take(&mut self.approximation.is_check_due);
        let Some(exponents) = self.exponents(bodies).filter(|_| self.partition.total() > 0) else {
            return field.accelerations.fill([f64::NAN; 3]);
        };
        let is_first = self.approximation.audit.checks == 0;
        let (asked, mut is_out_of_range) = (self.settings.force_error, false);
        loop {
            let halvings = self.approximation.audit.halvings;
            let precision = match self.settings.precision {
                Precision::Mixed if !is_out_of_range => {
                    precision_for(scalbn(asked, -(halvings as i32)))
                }
                _ => Precision::Double,
            };
            let (is_finite, branch_of, expected) =
                self.attempt(bodies, exponents, want, precision, field);
            if !is_finite && precision == Precision::Mixed {
                is_out_of_range = true;
                continue;
            } else if !(is_finite && is_checked) {
                return field.measured_error = Some(self.approximation.audit.error);
            }
            let error = self.measure(bodies, field, |row| expected[branch_of[row] as usize]);
            let audit = &mut self.approximation.audit;
            audit.checks += 1;
            let passes = error <= MARGIN * asked || halvings >= MOST_HALVINGS;
            // After the first, a failure tells of evaluations that have been used.
            if passes || !is_first {
                audit.error = audit.error.max(error);
            }
            if !passes {
                audit.halvings +=
                    libm::log2(error / (0.7 * MARGIN * asked)).ceil().clamp(1.0, 20.0) as u32;
            } else {
                return field.measured_error = Some(audit.error);
            }
        }
    }

    fn approximation(&mut self) -> Option<&mut Approximation> {
        Some(&mut self.approximation)
    }
}
