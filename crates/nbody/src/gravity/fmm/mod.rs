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
mod import;
mod kernel;
mod point;
mod scaled;
mod terms;
mod tree;
mod trunk;
mod tuning;
mod walk;

use libm::scalbn;
use ringfield_comm::{Comm, Partition};
use ringfield_compute::process::zeroed;
use ringfield_compute::{Team, axes};

use self::domains::{Domains, STRIPE};
pub use self::forecast::nanoseconds_a_body;
pub(super) use self::forecast::planner;
use self::scaled::{Scaled, exponents};
use self::tree::Tree;
use self::trunk::Trunk;
pub use self::tuning::FORCE_ERRORS;
use super::{Audit, Effort, Field, Gravity, Precision, Scope, Settings, Want};
use crate::{Bodies, System};

pub(super) struct Fmm<'a> {
    comm: Comm,
    partition: Partition,
    team: &'a Team,
    settings: Settings,
    has_own_softenings: bool,
    audit: Audit,
    effort: Effort,
    /// The work that each body took in the last evaluation of all. Only the ranks' shares depend on it.
    costs: Vec<u32>,
    /// Each evaluation makes these anew in the last one's memory, since fresh pages are slow.
    domains: Domains,
    tree: Tree,
}

impl<'a> Fmm<'a> {
    pub(super) fn new(
        system: &System,
        team: &'a Team,
        settings: Settings,
        has_own_softenings: bool,
    ) -> Self {
        Fmm {
            comm: system.comm.clone(),
            partition: system.partition,
            team,
            settings,
            has_own_softenings,
            audit: Audit::default(),
            effort: Effort::default(),
            costs: Vec::new(),
            domains: Domains::default(),
            tree: Tree::default(),
        }
    }

    /// Fills `field` by the force law `settings`. If all of it is finite, it gives the |a|² that was
    /// expected in each branch. Collective.
    fn attempt(
        &mut self,
        (bodies, scope): (&Bodies, Scope),
        [length, mass]: [i32; 2],
        (settings, want): (Settings, Want),
        field: &mut Field,
    ) -> Option<Vec<f64>> {
        let Fmm { ref comm, team, ref mut domains, ref mut tree, .. } = *self;
        let scaled = Scaled {
            bodies,
            wanted: if let Scope::Only(wanted) = scope { wanted } else { &[] },
            length: scalbn(1.0, length),
            mass: scalbn(1.0, mass),
            softening: settings.softening,
            has_own_softenings: self.has_own_softenings,
        };
        let method = tuning::method(settings, &scaled, want == Want::Potential);
        let trunk = Trunk::new(comm, self.partition, &scaled, &method);
        domains.send_bodies(comm, team, &trunk, &scaled, &self.costs);
        tree.grow(comm, team, &method, &trunk, domains);
        let imported = import::fetch_needed(comm, team, (&method, &trunk, domains), tree);
        let work = walk::find_fields(team, &method, &trunk, tree, domains);
        self.effort = Effort { work: work.iter().sum(), bodies: tree.bodies, imported };
        domains.send_back(comm);
        if comm.size() > 1 && !matches!(scope, Scope::Only(_)) {
            domains.spread(&comm.all_gather(work), &mut self.costs);
        }

        let g = settings.gravitational_constant;
        let [pull, depth] = [scalbn(g, 2 * length - mass), -scalbn(g, length - mass)];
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
                    let row = stripe * STRIPE + at;
                    if scaled.is_wanted(row) {
                        let answer = domains.answer(row);
                        *acceleration = axes!(|axis| answer[axis] * pull);
                        *is_faulty |= !(answer[0] + answer[1] + answer[2]).is_finite();
                        if let Some(potential) = potentials.get_mut(at) {
                            *potential = answer[3] * depth;
                        }
                    }
                }
            },
        );
        let expected = |&root: &usize| pull * pull / tree.cells[root].sensitivity;
        let is_finite = comm.first_rank_where(faults.contains(&true)).is_none();
        is_finite.then(|| trunk.branches.iter().map(expected).collect())
    }
}

impl Gravity for Fmm<'_> {
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field) {
        self.evaluate_within(bodies, Scope::All, want, field);
    }

    fn evaluate_within(&mut self, bodies: &Bodies, scope: Scope, want: Want, field: &mut Field) {
        let potentials = if want == Want::Potential { bodies.len() } else { 0 };
        if field.potentials.len() != potentials {
            field.potentials = zeroed(potentials);
        }
        if field.accelerations.len() != bodies.len() {
            field.accelerations = zeroed(bodies.len());
        }
        let exponents = exponents(&self.comm, self.team, bodies, self.settings.softening);
        let Some(exponents) = exponents.filter(|_| self.partition.total() > 0) else {
            return field.accelerations.fill([f64::NAN; 3]);
        };
        let is_first = self.audit.checks == 0;
        let is_checked = matches!((scope, is_first), (Scope::Checked, _) | (Scope::All, true));
        loop {
            let settings = self.audit.tightened(self.settings);
            let mut attempt =
                |settings| self.attempt((bodies, scope), exponents, (settings, want), field);
            let mut expected = attempt(settings);
            // The range of `f32` can be too small.
            if expected.is_none() && settings.precision == Precision::Mixed {
                expected = attempt(Settings { precision: Precision::Double, ..settings });
            }
            let Some(expected) = expected.filter(|_| is_checked) else { break };
            let error = self.measure(bodies, field, &|row| expected[self.domains.branch_of(row)]);
            if self.audit.judge(error, self.settings, is_first) {
                break;
            }
        }
        field.audit = Some(self.audit);
    }

    fn audit(&self) -> Audit {
        self.audit
    }

    fn restore(&mut self, audit: Audit) {
        self.audit = audit;
    }

    fn effort(&self) -> Effort {
        self.effort
    }
}
