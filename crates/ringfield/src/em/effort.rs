//! The work, memory and messages of a Maxwell job on one group of slabs.
//!
//! Times are nanoseconds on the core of the manual's benchmarks, fitted to whole runs of 40 models. A
//! profile tells how another machine compares.

use ringfield_comm::Plan;
use ringfield_maxwell::results::Requests;
use ringfield_maxwell::{FastSizes, Survey};

const COMPLEX: f64 = 16.0;
/// The planes that a slab holds beyond its own: halos, their buffers and the fluxes.
const SPARE_PLANES: f64 = 8.0;
/// Each stage of the fast solver waits for its slowest worker, who takes this much over the mean.
const IMBALANCE: f64 = 1.12;

/// How often each part of a job is done.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counts {
    /// Full solves, and the iterations of each.
    pub(crate) solves: f64,
    pub(crate) iterations: f64,
    /// The nodes of a projection, or 0 if there is none.
    pub(crate) nodes: f64,
    /// All frequencies, and those with far and near fields.
    pub(crate) frequencies: f64,
    pub(crate) fields: f64,
}

/// A guess from the published models. It is seldom off by more than half.
pub(super) fn likely_iterations(sizes: &FastSizes) -> f64 {
    (5.0 + 0.18 * sizes.support.sqrt()).min(50.0) + 0.5 * sizes.resonances
}

/// The same for the solves of a projection over a `ratio` of frequencies.
pub(super) fn likely_solves(ratio: f64) -> f64 {
    (4.0 + 6.5 * ratio.ln()).round()
}

/// Far and near fields and their files, which are the same for both solvers.
pub(super) fn output_time(
    survey: &Survey,
    requests: &Requests,
    counts: Counts,
    workers: usize,
) -> f64 {
    let [x, y, z] = survey.cells().map(|cells| cells as f64);
    let directions: usize = requests.far.iter().map(|request| request.directions().count()).sum();
    let nodes = |at: [Option<f64>; 3]| {
        at.iter().zip([x, y, z]).map(|(at, cells)| at.map_or(cells, |_| 1.0)).product::<f64>()
    };
    let near: f64 = requests.near.iter().map(|request| nodes(request.at)).sum();
    // Rank 0 alone writes the rows of the frequencies and directions.
    let (shared, written) = (
        35.0 * (x * y + y * z + z * x + near) + 3500.0 * directions as f64,
        2000.0 * directions as f64,
    );
    1.6e6 + 7e4 * counts.frequencies + counts.fields * (shared / workers as f64 + written)
}

/// The fast solver's arithmetic on each of `slabs` with `threads`.
pub(crate) fn fast_time(
    survey: &Survey,
    sizes: &FastSizes,
    counts: Counts,
    slabs: usize,
    threads: usize,
) -> f64 {
    let Counts { solves, iterations, nodes, fields, .. } = counts;
    let ([a, b], [planes, a_plane]) = (sizes.modes, survey.slab(0, 1).map(|count| count as f64));
    let (samples, applications, workers) =
        (planes * a_plane, solves * (iterations + 1.0), (slabs * threads) as f64);
    let projecting = if nodes > 0.0 {
        1.8 * nodes + 0.45 * (solves * (nodes + 4.0) + 4.0 * fields)
    } else {
        0.0
    };
    let on_modes = 0.124 * (applications * sizes.products + solves * samples * (a + b))
        + 4.2 * applications * sizes.tridiagonal_rows;
    let on_support = applications * (6.2 * sizes.factors + 1.4 * iterations * sizes.support)
        + 1200.0 * solves * sizes.band
        + 310.0 * sizes.support;
    // Each part, with the workers that it can use.
    let parts = [
        (on_modes, workers.min(b / 4.0)),
        (
            on_support,
            (slabs as f64 * sizes.share_of_planes).max(slabs.min(2) as f64) * threads as f64,
        ),
        (samples * (40.0 + solves * projecting), workers.min(planes)),
        (solves * (a.powi(3) + b.powi(3)), workers.min(2.0)),
    ];
    let imbalance = if workers > 1.0 { IMBALANCE } else { 1.0 };
    imbalance * parts.into_iter().map(|(time, workers)| time / workers).sum::<f64>()
}

/// The bytes of the thickest of `slabs`, with all that the fast solver holds.
pub(super) fn fast_memory(
    survey: &Survey,
    sizes: &FastSizes,
    counts: Counts,
    slabs: usize,
    budget: f64,
) -> f64 {
    let [planes, samples] = survey.slab(slabs - 1, slabs).map(|count| count as f64);
    // The field, the residual, and the lines' modes, which several ranks hold both ways round.
    let vectors = if slabs > 1 { 4.0 } else { 3.0 };
    let share = 1.0 / (slabs as f64 * sizes.share_of_planes).max(slabs.min(2) as f64);
    let part = |bytes: f64| bytes.min(budget / 3.0);
    let krylov = part(COMPLEX * share * sizes.support * counts.iterations);
    let basis = if counts.nodes > 0.0 {
        part(COMPLEX * samples * (planes + 2.0) * counts.solves)
    } else {
        0.0
    };
    let band = share * (COMPLEX * 1.5 * sizes.factors + 1200.0 * sizes.band);
    let transforms =
        COMPLEX * (2.0 * sizes.transposed + 2.0 * sizes.tridiagonal_rows) / slabs as f64;
    let bases = COMPLEX * 8.0 * sizes.modes.iter().map(|modes| modes * modes).sum::<f64>();
    1.15 * COMPLEX * samples * (vectors * planes + SPARE_PLANES + 4.0 * counts.nodes)
        + 200.0 * share * sizes.support
        + krylov
        + basis
        + band
        + transforms
        + bases
}

/// A transposition of `numbers` among `slabs`, which each hold an even share.
pub(super) fn transposition(numbers: f64, slabs: usize) -> Plan {
    let others = slabs - 1;
    Plan::awaited(others, (COMPLEX * numbers * others as f64 / (slabs * slabs) as f64) as usize)
}

/// Roughly what a slab sends in an iteration: the transpositions to and from the modes, GMRES's two
/// sums, and the band's halo and chain, which goes up and down twice through the slabs that it is in.
pub(super) fn fast_messages(sizes: &FastSizes, slabs: usize) -> Plan {
    let mut plan = transposition(0.5 * sizes.transposed, slabs).repeated(2)
        + Plan::all_reduce(256, slabs).repeated(2);
    if slabs > 1 && sizes.band > 0.0 {
        plan = plan + Plan::awaited(6, (6.0 * COMPLEX * sizes.band.sqrt()) as usize);
        plan.awaited.latencies += 4.0 * sizes.share_of_planes * slabs as f64;
    }
    plan
}
