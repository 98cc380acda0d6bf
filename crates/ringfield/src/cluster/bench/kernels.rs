//! The solvers' speeds. Each rank solves a problem of its own, and all do so at once.

use std::ops::ControlFlow::Continue;
use std::time::Instant;

use ringfield_comm::{Comm, Error, Result};
use ringfield_compute::{Simd, Team, process};
use ringfield_maxwell::model::{CONDUCTOR, Direction, Model, PlaneWave, Shape, Solid, Source};
use ringfield_maxwell::{self as maxwell, LIGHT_SPEED, OperatorKind, Problem, Survey};
use ringfield_nbody::gravity::{self, Precision, Settings, Solver, Want};
use ringfield_nbody::integrators::{Integrator, Method};
use ringfield_nbody::models;

use super::timing::seconds;
use crate::cluster::{GravitySpeed, Kernels, MaxwellSpeed};
use crate::em::effort::{self, Counts};
use crate::{em, nbody};

const GRAVITY_BUDGET: f64 = 0.01;
const FEW_BODIES: [usize; 3] = [2, 5, 8];
const BODIES: [usize; 3] = [16, 256, 3072];
/// From the first-level cache to main memory. With the last node, rows fill whole vectors.
const CELLS: [usize; 8] = [7, 15, 23, 31, 39, 47, 63, 87];
const FAST_CELLS: usize = 48;
const FAST_BUDGET: f64 = 0.4;
/// A run takes this much longer than a repeated solve, whose memory is mapped already.
const FRESH_MEMORY: f64 = 1.25;
/// At 15 cells a wavelength.
const HZ: f64 = LIGHT_SPEED / 15.0;
/// The samples of a size, times its iterations.
const SAMPLES_A_SIZE: usize = 12_000_000;
/// For all sizes of one operator.
const MAXWELL_BUDGET: f64 = 2.2;

/// The slowest rank's speeds. Ranks keep in step, as a solver's do, so that one's hold-ups delay
/// all. Collective.
pub(super) fn measure(comm: &Comm, simd: Simd) -> Result<Kernels> {
    let solvers = [Solver::Ring, Solver::Allgather, Solver::Cyclic].into_iter();
    let direct = solvers
        .flat_map(|solver| [Precision::Double, Precision::Mixed].map(|p| (solver, p, BODIES)));
    let mut cases: Vec<_> = direct
        .chain([(Solver::Ring, Precision::Double, FEW_BODIES)])
        .map(|(solver, precision, sizes)| {
            let settings =
                Settings { solver, precision, simd, softening: 0.01, ..Settings::default() };
            (settings, sizes, Vec::new())
        })
        .collect();
    let mut kernels = Kernels::default();
    // Gravity is timed before, between and after Maxwell's operators, to even out busy moments.
    for operator in [Some(OperatorKind::Stencil), Some(OperatorKind::Matrix), None] {
        for (settings, sizes, passes) in &mut cases {
            passes.push(time_gravity(comm, *settings, *sizes)?);
        }
        if let Some(operator) = operator {
            let settings = maxwell::Settings {
                solver: maxwell::Solver::Bicgstab,
                operator,
                simd,
                ..maxwell::Settings::default()
            };
            kernels.maxwell.insert(em::kernel_name(&settings), time_maxwell(comm, settings)?);
        }
    }
    kernels.fast_time_ratio = time_fast(comm, simd)?;
    for (settings, sizes, passes) in cases {
        let times = [0, 1, 2, 3]
            .map(|n| passes.iter().map(|times| times[n]).sum::<f64>() / passes.len() as f64);
        kernels
            .gravity
            .insert(nbody::kernel_name(&settings, sizes[0]), fit_gravity(settings, sizes, times));
    }
    Ok(kernels)
}

/// The seconds of a step at each of `sizes`, and at the last with potentials.
fn time_gravity(comm: &Comm, settings: Settings, sizes: [usize; 3]) -> Result<[f64; 4]> {
    let team = Team::solo();
    let time = |bodies: usize, want| -> Result<f64> {
        let system = models::plummer(&Comm::solo(), settings.layout(), bodies, 1)?;
        let gravity = gravity::solver(&system, &team, settings)?;
        let mut run = Integrator::new(system, gravity, Method::Leapfrog, 1e-6)?;
        let steps = (2_000_000 / (bodies.pow(2) + 200)).max(1) as u64;
        let advance = || {
            run.advance(steps, want).expect("softened forces are finite");
            comm.barrier();
        };
        Ok(seconds(comm, GRAVITY_BUDGET, advance) / steps as f64)
    };
    let [few, more, most] = sizes.map(|bodies| time(bodies, Want::Acceleration));
    Ok([few?, more?, most?, time(sizes[2], Want::Potential)?])
}

/// Fits t = step + body × bodies + pair × pairs through three sizes.
fn fit_gravity(
    settings: Settings,
    sizes: [usize; 3],
    [t0, t1, t2, with_potentials]: [f64; 4],
) -> GravitySpeed {
    let [n0, n1, n2] = sizes.map(|bodies| bodies as f64);
    let [p0, p1, p2] =
        sizes.map(|bodies| gravity::plan(settings, bodies, 1, 1, Want::Acceleration)(0).pairs);
    let curvature = |[a, b, c]: [f64; 3]| (c - b) / (n2 - n1) - (b - a) / (n1 - n0);
    // Noise must not make a term negative.
    let pair_seconds =
        (curvature([t0, t1, t2]) / curvature([p0, p1, p2])).clamp(0.25 * t2 / p2, t2 / p2);
    let body_seconds = ((t1 - t0 - pair_seconds * (p1 - p0)) / (n1 - n0)).max(0.0);
    GravitySpeed {
        step_seconds: (t0 - body_seconds * n0 - pair_seconds * p0).max(0.0),
        body_seconds,
        pair_seconds,
        potential_share: (with_potentials / t2 - 1.0).max(0.0),
    }
}

/// A metal cube under a plane wave, in cells of one metre.
fn cube(cells: usize) -> Model {
    let mesh = [(); 3].map(|()| (0..=cells).map(|node| node as f64).collect());
    let wave = PlaneWave { from: Direction { theta: 90.0, phi: 0.0 }, is_vertical: true };
    let mut model = Model::new(mesh, Source::PlaneWave(wave));
    let solid = Solid::Box([[cells / 3, 2 * cells / 3].map(|node| node as f64); 3]);
    model.shapes.push(Shape { material: CONDUCTOR, solid, line: 0 });
    model
}

/// Whole solves of a cube, over the time that the manual's core takes.
fn time_fast(comm: &Comm, simd: Simd) -> Result<f64> {
    let (team, model, settings) =
        (Team::solo(), cube(FAST_CELLS), maxwell::Settings { simd, ..Default::default() });
    let (survey, mut iterations) = (Survey::new(&model), Ok(0));
    let time = seconds(comm, FAST_BUDGET, || {
        iterations = Problem::new(&Comm::solo(), &team, &model, settings).map(|mut problem| {
            problem
                .solve(HZ, &mut |_, _| Continue(()))
                .map_or(0, |solution| solution.convergence.iterations())
        });
    });
    let counts = Counts {
        solves: 1.0,
        iterations: iterations? as f64,
        nodes: 0.0,
        frequencies: 1.0,
        fields: 0.0,
    };
    let sizes = survey.fast_sizes(HZ, &settings).map_err(Error::failure)?;
    Ok(1e9 * FRESH_MEMORY * time / effort::fast_time(&survey, &sizes, counts, 1, 1))
}

fn time_maxwell(comm: &Comm, settings: maxwell::Settings) -> Result<Vec<MaxwellSpeed>> {
    let (team, start, mut speeds) = (Team::solo(), Instant::now(), Vec::new());
    let room = process::available_memory().unwrap_or(1 << 32) / comm.split_by_node().size() as u64;
    for cells in CELLS {
        let model = cube(cells);
        let survey = Survey::new(&model);
        // A size takes about as long as all those before it.
        let is_late = 2.0 * start.elapsed().as_secs_f64() > MAXWELL_BUDGET;
        let is_large = survey.memory(0, 1, 1, settings.operator) > 0.5 * room as f64;
        if !speeds.is_empty() && comm.first_rank_where(is_late || is_large).is_some() {
            break;
        }
        let samples = survey.slab(0, 1).iter().product::<usize>();
        let max_iterations = (SAMPLES_A_SIZE / samples).clamp(8, 200);
        let settings = maxwell::Settings { tolerance: Some(0.0), max_iterations, ..settings };
        let mut problem = Problem::new(&Comm::solo(), &team, &model, settings)?;
        let mut ends = Vec::new();
        // No solve reaches a tolerance of 0, so all ranks take all iterations.
        let _ = problem.solve(HZ, &mut |_, _| {
            comm.barrier();
            ends.push(Instant::now());
            Continue(())
        });
        let seconds = (ends[ends.len() - 1] - ends[0]).as_secs_f64() / (ends.len() - 1) as f64;
        speeds.push(MaxwellSpeed {
            samples: samples as f64,
            sample_seconds: seconds / samples as f64,
        });
    }
    Ok(speeds)
}
