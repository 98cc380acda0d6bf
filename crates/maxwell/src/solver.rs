//! One full solve, by the method that was asked for or else by BiCGSTAB.

use ringfield_compute::Team;

use crate::excitation::Excitation;
use crate::fast::{Fast, Goal};
use crate::fields::{Fields, System};
use crate::operator::{Operator, Product};
use crate::scene::Scene;
use crate::vectors::PlaneOps;
use crate::workspace::{Vectors, Workspace};
use crate::{Convergence, Method, NotConverged, Settings, Solver, bicgstab, wavenumber};

/// The vectors of both methods. Each method gets its own when it is first used.
pub(crate) struct Solvers {
    pub(crate) settings: Settings,
    pub(crate) fields: Fields,
    pub(crate) fast: Fast,
    ops: Box<dyn PlaneOps>,
    bicgstab: Option<Vectors>,
}

impl Solvers {
    pub(crate) fn new(scene: &Scene, settings: Settings, ops: Box<dyn PlaneOps>) -> Solvers {
        Solvers {
            settings,
            fields: Fields::new(&scene.slab),
            fast: Fast::default(),
            ops,
            bicgstab: None,
        }
    }

    /// Leaves the field in `fields`, without the planes beside the slab. Collective.
    pub(crate) fn solve(
        &mut self,
        team: &Team,
        scene: &Scene,
        hz: f64,
        goal: Goal,
    ) -> Result<Convergence, NotConverged> {
        let (
            Solvers { settings, fields, fast, ops, bicgstab },
            Goal { tolerance, margin, guess, progress },
        ) = (self, goal);
        let mut was_stopped = false;
        let progress = &mut |number, residual| {
            let flow = progress(number, residual);
            was_stopped |= flow.is_break();
            flow
        };
        let operator = Operator::new(scene, wavenumber(hz));
        let excitation = Excitation::new(scene.model, &operator);
        let product = Product::new(&operator, settings.operator, settings.simd, team);
        let mut system = System { team, operator: &operator, excitation: &excitation, product };
        let quickly = match settings.solver {
            Solver::Fast => fast
                .solve(
                    &mut system,
                    &scene.background,
                    fields,
                    settings,
                    Goal { tolerance, margin, guess, progress },
                )
                .map_err(|reason| Method::Fallback { reason }),
            Solver::Bicgstab => Err(Method::Bicgstab),
        };
        let convergence = quickly.unwrap_or_else(|method| {
            fast.release();
            let vectors = bicgstab.get_or_insert_with(|| Vectors::new(&scene.slab));
            let mut space = Workspace::new(&mut system, &**ops, fields, vectors);
            Convergence {
                method,
                ..bicgstab::solve(&mut space, tolerance, settings.max_iterations, progress)
            }
        });
        match convergence.is_done() && !was_stopped {
            true => Ok(convergence),
            false => Err(NotConverged { hz, convergence, was_stopped }),
        }
    }
}
