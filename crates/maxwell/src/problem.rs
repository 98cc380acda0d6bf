//! A model laid out on slabs, ready to be solved at any frequency.

use std::fmt;

use ringfield_comm::{Comm, Error, Result};
use ringfield_compute::{Simd, Team};

use crate::bicgstab::{self, Convergence};
use crate::excitation::Excitation;
use crate::grid::{Edge, Grid};
use crate::medium::Medium;
use crate::model::Model;
use crate::operator::{Operator, OperatorKind, Product};
use crate::paint::Painter;
use crate::results::{Solution, line_samples};
use crate::slab::{Extended, Slab};
use crate::survey::touches_boundary;
use crate::vectors::{self, PlaneOps};
use crate::workspace::{Vectors, Workspace};
use crate::{validate, wavenumber};

const DEFAULT_TOLERANCE: f64 = 1e-6;
const LEAST_DEFAULT_TOLERANCE: f64 = 1e-13;

/// How to solve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// How the operator is applied.
    pub operator: OperatorKind,
    /// The kernels' instructions, which must be the same on all ranks.
    pub simd: Simd,
    /// The relative residual to reach, in place of the default.
    pub tolerance: Option<f64>,
    /// A residual that the default must be within too.
    pub tolerance_at_most: f64,
    /// The most iterations at one frequency.
    pub max_iterations: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        let (operator, simd) = (OperatorKind::default(), Simd::widest());
        Settings {
            operator,
            simd,
            tolerance: None,
            tolerance_at_most: 1.0,
            max_iterations: 100_000,
        }
    }
}

/// A solve that did not reach its tolerance. Every rank gets the same one.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct NotConverged {
    /// The frequency.
    pub hz: f64,

    /// How far it got.
    pub convergence: Convergence,
}

impl fmt::Display for NotConverged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NotConverged { hz, convergence } = self;
        let tolerance = convergence.tolerance;
        let (residual, iterations) = (convergence.residual(), convergence.iterations());
        write!(
            formatter,
            "the solver did not converge at {hz:e} Hz: the residual is {residual:.2e} after \
             {iterations} iterations, and the tolerance is {tolerance:.2e}"
        )
    }
}

impl std::error::Error for NotConverged {}

/// One rank's slab of a model. Its methods are collective.
pub struct Problem<'a> {
    team: &'a Team,
    settings: Settings,
    scene: Scene<'a>,
    ops: Box<dyn PlaneOps>,
    vectors: Vectors,
}

/// What all frequencies share.
pub(crate) struct Scene<'a> {
    pub(crate) model: &'a Model,
    pub(crate) grid: Grid,
    pub(crate) slab: Slab,
    pub(crate) medium: Medium,
    pub(crate) touches_boundary: bool,
    /// The edges beside the first point, if they can give S-parameters.
    pub(crate) line: Option<[Edge; 2]>,
}

impl<'a> Problem<'a> {
    /// Paints this rank's slab, and makes room for its vectors. Each rank of `comm` gets a slab, so
    /// there may be at most [`Survey::max_slabs`](crate::Survey::max_slabs).
    pub fn new(
        comm: &Comm,
        team: &'a Team,
        model: &'a Model,
        settings: Settings,
    ) -> Result<Problem<'a>> {
        validate(model).map_err(|fault| Error::input(fault.cause))?;
        let grid = Grid::new(model);
        if comm.size() > grid.axes[0].cells {
            return Err(Error::input(format!(
                "{} cells cannot be cut into {} slabs",
                grid.axes[0].cells,
                comm.size()
            )));
        }
        let (slab, painter) = (Slab::new(comm, &grid), Painter::new(model, &grid));
        let missing = || Error::input(format!("this processor has no {}", settings.simd));
        let ops = comm.agree(vectors::select(settings.simd, slab.layout).ok_or_else(missing))?;
        let (medium, touches_boundary) =
            (Medium::new(&painter, &slab, team), touches_boundary(model, &painter));
        let (line, vectors) = (line_samples(model, &painter), Vectors::new(&slab));
        Ok(Problem {
            team,
            settings,
            scene: Scene { model, grid, slab, medium, touches_boundary, line },
            ops,
            vectors,
        })
    }

    /// The relative residual that a solve at `hz` must reach.
    pub fn tolerance(&self, hz: f64) -> f64 {
        // The error grows as the residual over (k h)², since a forced gap's right-hand side then
        // dwarfs its current.
        let smallness =
            (10.0 * wavenumber(hz) * self.scene.grid.extreme_widths()[0]).powi(2).min(1.0);
        let default = (DEFAULT_TOLERANCE * smallness).max(LEAST_DEFAULT_TOLERANCE);
        self.settings.tolerance.unwrap_or(default.min(self.settings.tolerance_at_most))
    }

    /// Solves at `hz`. `progress` gets the number and relative residual of each iteration.
    pub fn solve(
        &mut self,
        hz: f64,
        progress: &mut (dyn FnMut(usize, f64) + Send),
    ) -> Result<Solution<'_>, NotConverged> {
        let tolerance = self.tolerance(hz);
        let Problem { team, settings, scene, ops, vectors } = self;
        let operator = Operator::new(scene, wavenumber(hz));
        let excitation = Excitation::new(scene.model, &operator);
        let convergence = team.enter(|| {
            let product = Product::new(&operator, settings.operator, settings.simd, team);
            let mut space = Workspace::new(team, &operator, product, &excitation, &**ops, vectors);
            bicgstab::solve(&mut space, tolerance, settings.max_iterations, progress)
        });
        if convergence.residual().is_nan() || convergence.residual() > tolerance {
            return Err(NotConverged { hz, convergence });
        }
        let exchange = vectors.halo.start(&scene.slab, &vectors.x, true);
        vectors.halo.finish(exchange);
        let field =
            Extended { field: &vectors.x, count: scene.slab.planes.len(), halo: &vectors.halo };
        Ok(Solution { hz, convergence, team, scene, operator, excitation, field })
    }
}
