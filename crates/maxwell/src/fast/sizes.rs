//! How much the fast solver has to do for a model, found without solving it.

use std::ops::ControlFlow;

use ringfield_comm::{Comm, in_process};
use ringfield_compute::{Simd, Team};

use super::green::{Patches, mode_count};
use super::marks::Traits;
use super::preconditioner::Structure;
use super::stage::Stage;
use super::{TOO_LARGE, layers_of};
use crate::grid::Grid;
use crate::model::Model;
use crate::operator::Operator;
use crate::scene::Scene;
use crate::{Problem, Settings, wavenumber};

/// A larger grid is sized from coarser copies, and its messages are not rehearsed.
const MOST_EDGES: u64 = 3_000_000;
const MOST_REHEARSED_SLABS: usize = 64;
/// An axis with fewer cells is not made coarser.
const FEWEST_CELLS: usize = 8;

/// The fast solver's work on a whole model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FastSizes {
    /// The axis that crosses the background's layers.
    pub layered_axis: usize,
    /// Whether the counts are scaled up from coarser grids.
    pub is_scaled: bool,
    /// The rows that GMRES works on.
    pub support: f64,
    /// The edges next to the metal.
    pub band: f64,
    /// The numbers in their factors.
    pub factors: f64,
    /// The waves that fit in a resonant dielectric, if one has its own inverse.
    pub resonances: f64,
    /// The modes of the two other axes.
    pub modes: [f64; 2],
    /// An iteration's complex multiplications in transforms.
    pub products: f64,
    /// Its rows of tridiagonal systems, for each of the two.
    pub tridiagonal_rows: f64,
    /// The numbers that it transposes.
    pub transposed: f64,
    /// The share of the X-planes that the support is in.
    pub share_of_planes: f64,
}

/// The sizes at `hz`, or why the method does not apply.
pub(crate) fn sizes(model: &Model, hz: f64, memory: f64) -> Result<FastSizes, String> {
    let grid = Grid::new(model);
    let coarser = |step: usize| {
        let thin = |nodes: &Vec<f64>| {
            let (cells, fewest) = (nodes.len() - 1, FEWEST_CELLS.min(nodes.len() - 1));
            let kept = (cells / step).max(fewest);
            (0..=kept).map(|node| nodes[node * cells / kept]).collect()
        };
        Model { mesh: model.mesh.each_ref().map(thin), ..model.clone() }
    };
    if grid.edges() <= MOST_EDGES {
        return count(model, &grid, hz, memory);
    }
    let fits = |&step: &usize| Grid::new(&coarser(step)).edges() <= MOST_EDGES;
    let step = (2..crate::MAX_CELLS_AN_AXIS).find(fits).unwrap_or(crate::MAX_CELLS_AN_AXIS);
    let [fine, coarse] = [step, 2 * step].map(|step| count(&coarser(step), &grid, hz, memory));
    let (fine, coarse) = (fine?, coarse?);
    // Each count goes on growing by the power that it shows between the two copies.
    let scaled = |of: fn(&FastSizes) -> f64| {
        let growth = (of(&fine) / of(&coarse).max(1.0)).clamp(1.0, 16.0);
        of(&fine) * growth.powf((step as f64).log2())
    };
    Ok(FastSizes {
        is_scaled: true,
        support: scaled(|sizes| sizes.support).min(grid.edges() as f64),
        band: scaled(|sizes| sizes.band).min(grid.edges() as f64),
        factors: scaled(|sizes| sizes.factors),
        products: scaled(|sizes| sizes.products),
        tridiagonal_rows: scaled(|sizes| sizes.tridiagonal_rows),
        transposed: scaled(|sizes| sizes.transposed),
        ..fine
    })
}

/// Those of `model`, with the modes of `whole`.
fn count(model: &Model, whole: &Grid, hz: f64, memory: f64) -> Result<FastSizes, String> {
    let team = Team::solo();
    let scene = Scene::new(&Comm::solo(), &team, model, Grid::new(model), Simd::widest());
    let (layers, operator) =
        (layers_of(whole, &scene.background)?, Operator::new(&scene, wavenumber(hz)));
    let traits = Traits::new(&operator, &scene.background, layers);
    let resonances = traits
        .resonator
        .map_or(0.0, |id| super::marks::waves(&operator, &scene.background, id.into()));
    let structure = Structure::new(&team, &operator, layers, traits, memory).ok_or(TOO_LARGE)?;
    let modes_in =
        |grid: &Grid| [0, 1].map(|place| mode_count(&grid.axes[layers.axes[place]]) as f64);
    let ([along_a, along_b], [band, factors]) = (modes_in(&scene.grid), structure.band.size());
    let over_stages = |of: &dyn Fn([&Patches; 2]) -> f64| {
        let stages = structure.resonator.iter().chain([&structure.background]);
        stages.map(|stage: &Stage| of([&structure.source, &stage.field])).sum::<f64>()
    };
    let lines = over_stages(&|ends| ends.iter().map(|end| end.lines.count() as f64).sum());
    let values = over_stages(&|ends| ends.iter().map(|end| end.values.len() as f64).sum());
    let planes = structure.support.chunk_by(|a, b| a.x == b.x).count();
    Ok(FastSizes {
        layered_axis: layers.axes[2],
        is_scaled: false,
        support: structure.support.len() as f64,
        band: band as f64,
        factors: factors as f64,
        resonances,
        modes: modes_in(whole),
        products: (lines * along_a + values) * along_b,
        tridiagonal_rows: over_stages(&|[source, field]| {
            source.lines.window(&field.lines).len() as f64
        }) * along_a
            * along_b,
        transposed: lines * along_b,
        share_of_planes: planes as f64 / scene.slab.planes.len() as f64,
    })
}

pub(crate) fn can_rehearse(grid: &Grid, slabs: usize) -> bool {
    grid.edges() <= MOST_EDGES && slabs <= MOST_REHEARSED_SLABS
}

/// The messages and bytes that each slab sends in the second iteration, from running that far on
/// ranks that are threads. `None` if that would be too slow, or there is no second iteration.
pub(crate) fn rehearse(model: &Model, hz: f64, slabs: usize) -> Option<Vec<[u64; 2]>> {
    let sent = |world: &Comm| {
        let (team, mut counts) = (Team::solo(), Vec::new());
        let settings = Settings { tolerance: Some(0.0), max_iterations: 2, ..Settings::default() };
        let _ = Problem::new(world, &team, model, settings).ok()?.solve(hz, &mut |_, _| {
            counts.push(world.traffic());
            ControlFlow::Continue(())
        });
        let [first, second] = counts[..] else { return None };
        Some([second.messages - first.messages, second.bytes - first.bytes])
    };
    can_rehearse(&Grid::new(model), slabs).then(|| in_process(slabs, sent))?.into_iter().collect()
}
