//! A model laid out on slabs, ready to be solved at any frequency.

use std::ops::ControlFlow;

use ringfield_comm::{Comm, Error, Result};
use ringfield_compute::Team;

use crate::excitation::Excitation;
use crate::fast::Goal;
use crate::grid::Grid;
use crate::model::Model;
use crate::operator::Operator;
use crate::results::{Solution, Unknowns};
use crate::scene::Scene;
use crate::solver::Solvers;
use crate::sweep::{Limits, Projection, Trail};
use crate::{Method, NotConverged, Settings, validate, vectors, wavenumber};

/// A projected impedance can be off by 2 × 10⁻⁵, which below this would show in the gain.
const LEAST_POWER_FACTOR: f64 = 3e-3;

/// One rank's slab of a model. Its methods are collective.
pub struct Problem<'a> {
    team: &'a Team,
    scene: Scene<'a>,
    solvers: Solvers,
    trail: Trail,
    projection: Option<Projection>,
    limits: Limits,
}

impl<'a> Problem<'a> {
    /// Paints this rank's slab. Each rank of `comm` gets one, so there may be at most
    /// [`Survey::max_slabs`](crate::Survey::max_slabs).
    pub fn new(
        comm: &Comm,
        team: &'a Team,
        model: &'a Model,
        settings: Settings,
    ) -> Result<Problem<'a>> {
        validate(model).map_err(|fault| Error::input(fault.cause))?;
        let grid = Grid::new(model);
        if comm.size() > grid.axes[0].cells {
            let cells = grid.axes[0].cells;
            return Err(Error::input(format!(
                "{cells} cells cannot be cut into {} slabs",
                comm.size()
            )));
        }
        let scene = team.enter(|| Scene::new(comm, team, model, grid, settings.simd));
        let missing = || Error::input(format!("this processor has no {}", settings.simd));
        let ops =
            comm.agree(vectors::select(settings.simd, scene.slab.layout).ok_or_else(missing))?;
        let solvers = Solvers::new(&scene, settings, ops);
        Ok(Problem {
            team,
            scene,
            solvers,
            trail: Trail::default(),
            projection: None,
            limits: Limits::default(),
        })
    }

    /// The relative residual that a solve at `hz` must reach.
    pub fn tolerance(&self, hz: f64) -> f64 {
        self.solvers.settings.tolerance_at(&self.scene, hz)
    }

    /// Solves at `hz` in full. `progress` gets the number and relative residual of each iteration,
    /// and can break the solve off, if it does so on all ranks.
    ///
    /// The fast solver starts from its last few solves, so nearby frequencies are best taken in order.
    pub fn solve(
        &mut self,
        hz: f64,
        progress: &mut (dyn FnMut(usize, f64) -> ControlFlow<()> + Send),
    ) -> Result<Solution<'_>, NotConverged> {
        let tolerance = self.tolerance(hz);
        let Problem { team, scene, solvers, trail, .. } = self;
        let guess = trail.guess(hz);
        let goal = Goal {
            tolerance,
            margin: 1.0,
            guess: guess.as_ref().map(|(generation, y)| (*generation, &y[..])),
            progress,
        };
        let convergence = team.enter(|| solvers.solve(team, scene, hz, goal))?;
        trail.add(hz, &solvers.fast);
        solvers.fields.complete(&scene.slab);
        let operator = Operator::new(scene, wavenumber(hz));
        let (excitation, field) =
            (Excitation::new(scene.model, &operator), Unknowns::Stored(solvers.fields.extended()));
        Ok(Solution { hz, convergence, team, scene, operator, excitation, field })
    }

    /// Solves a model with feeds at a few of the rising `frequencies`, so that
    /// [`projected`](Problem::projected) can give the others. `progress` also gets the frequency.
    ///
    /// Returns how many of them, from the first, that covers. It is 0 for a plane wave or under three
    /// frequencies, and not all where the band is very wide or the memory runs out. It is also 0
    /// from the time that a projection has turned out not to pay. After an error, `projected` still
    /// gives the frequencies that were solved, and any others that were already good enough.
    pub fn sweep(
        &mut self,
        frequencies: &[f64],
        progress: &mut (dyn FnMut(f64, usize, f64) -> ControlFlow<()> + Send),
    ) -> Result<usize, NotConverged> {
        let Problem { team, scene, solvers, projection, limits, .. } = self;
        *projection = None;
        *projection =
            team.enter(|| Projection::new(team, scene, solvers, frequencies, limits, progress));
        projection.as_ref().map_or(Ok(0), Projection::coverage)
    }

    /// The solution at one of the frequencies that the last [`sweep`](Problem::sweep) covered. Ask for
    /// it `whole` to read far or near fields, and not to read only the circuit: that is quicker.
    /// `None` if it must be solved in full, as it must for the gain of a feed with hardly any resistance.
    pub fn projected(&mut self, hz: f64, whole: bool) -> Option<Solution<'_>> {
        let Problem { team, scene, solvers, projection, .. } = self;
        let (convergence, sum) = projection.as_ref()?.at(hz)?;
        let operator = Operator::new(scene, wavenumber(hz));
        let excitation = Excitation::new(scene.model, &operator);
        let field = if whole {
            team.enter(|| sum.store(team, &operator, &excitation, &mut solvers.fields.x));
            let [_, power_factor] = solvers.fields.feed_state(&operator, &excitation)?;
            if power_factor < LEAST_POWER_FACTOR
                && matches!(convergence.method, Method::Projection { .. })
            {
                return None;
            }
            Unknowns::Stored(solvers.fields.extended())
        } else {
            Unknowns::Combined(sum)
        };
        Some(Solution { hz, convergence, team, scene, operator, excitation, field })
    }
}
