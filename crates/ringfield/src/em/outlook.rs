//! What a Maxwell run would take on other ranks.

use std::path::Path;

use ringfield_comm::{Comm, Error, Plan, Result};
use ringfield_compute::Simd;
use ringfield_formats::oth::{self, ModelFile};
use ringfield_maxwell::{FastSizes, Settings, Solver, Survey, projection_nodes};

use super::case::{self, Stop};
use super::check::check_frequencies;
use super::effort::{self, Counts};
use super::placement::Placement;
use super::{Case, memory};
use crate::cluster::{Demands, Forecast, Kernels, MAX_RANKS, MaxwellSpeed, Profile, Times};
use crate::quantities::counted;

/// BiCGSTAB takes radiators and scatterers in 3 to 30 iterations for each cell along the three axes.
const ITERATIONS_A_CELL: f64 = 8.0;
/// Setting a frequency up costs about this many of its iterations.
const SET_UP_ITERATIONS: f64 = 4.0;
/// The share of an iteration that a long halo can hide behind: the second half of each product,
/// after the pause in which its handshake is made.
const PRODUCT_SHARE: f64 = 0.25;

/// The name of BiCGSTAB's speeds in a profile.
pub(crate) fn kernel_name(settings: &Settings) -> String {
    format!("bicgstab {}", settings.operator)
}

/// What a run has shown of a model, in place of estimates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Known {
    /// The iterations of a full solve.
    pub iterations: Option<f64>,
    /// The full solves of a projected sweep.
    pub solves: Option<usize>,
}

pub(crate) struct Outlook {
    file: ModelFile,
    case: Case,
    settings: Settings,
    stops: Vec<Stop>,
    /// The fast solver's, unless BiCGSTAB is asked for or would be used.
    sizes: Option<FastSizes>,
    known: Known,
    threads: usize,
}

impl Outlook {
    /// Collective.
    pub(crate) fn new(
        world: &Comm,
        simd: Simd,
        case: &Case,
        path: &Path,
        known: Known,
        threads: usize,
    ) -> Result<Outlook> {
        case.validate(MAX_RANKS)?;
        if let Some(count) = known.iterations.filter(|count| !(0.0..=1e9).contains(count)) {
            return Err(Error::input(format!("--iterations must be from 0 to 1e9, not {count:?}")));
        }
        let file = oth::read(world, path)?;
        let (survey, stops, settings) =
            (Survey::new(&file.model), case.stops(&file), case.settings(&file, simd));
        check_frequencies(&stops, &survey).map_err(|error| error.at(path.display()))?;
        let sizes = (settings.solver == Solver::Fast)
            .then(|| survey.fast_sizes(stops[stops.len() - 1].0, &settings).ok())
            .flatten();
        Ok(Outlook { file, case: case.clone(), settings, stops, sizes, known, threads })
    }

    fn placement(&self, ranks: usize, survey: &Survey) -> Placement {
        let groups = self.case.groups.map(|groups| groups.min(ranks));
        Placement::new(ranks, groups, self.case.work(&self.file, survey), memory::USUAL)
    }

    /// Those of the group that has most to do.
    fn counts(&self, placement: &Placement) -> Counts {
        counts(&self.file, &self.stops, placement, self.sizes.as_ref(), &self.settings, self.known)
    }

    /// A BiCGSTAB job's arithmetic and waiting.
    fn bicgstab_times(
        &self,
        profile: &Profile,
        survey: &Survey,
        slabs: usize,
        cores: usize,
        counts: Counts,
    ) -> Result<[f64; 2]> {
        let name = kernel_name(&self.settings);
        let [planes, samples] =
            (0..slabs).map(|slab| survey.slab(slab, slabs)).max().unwrap_or_default();
        let own = (planes.div_ceil(self.threads.min(planes)) * samples) as f64;
        let seconds =
            |kernels: &Kernels| Some(own * interpolate(kernels.maxwell.get(&name)?, own)?);
        let work = profile.work(cores, seconds).ok_or_else(|| profile.lacks(&name))?;
        let cover = PRODUCT_SHARE * work * planes.saturating_sub(2) as f64 / planes as f64;
        let link = profile.link(slabs * self.threads).filter(|_| slabs > 1);
        // The lowest slab has one neighbour, and the next one two unless it is the last.
        let of_slab = |slab: usize| {
            link.map_or(0.0, |link| link.seconds(&survey.messages(slab, slabs), cover))
        };
        let waiting = (0..slabs.min(2)).map(of_slab).fold(0.0, f64::max);
        Ok([work, waiting]
            .map(|seconds| seconds * counts.solves * (counts.iterations + SET_UP_ITERATIONS)))
    }
}

pub(super) fn counts(
    file: &ModelFile,
    stops: &[Stop],
    placement: &Placement,
    sizes: Option<&FastSizes>,
    settings: &Settings,
    known: Known,
) -> Counts {
    let cells: usize = file.model.mesh.iter().map(|nodes| nodes.len() - 1).sum();
    let likely = sizes.map_or(ITERATIONS_A_CELL * cells as f64, effort::likely_iterations);
    let frequencies = stops.len().div_ceil(placement.groups);
    let band = placement.band(0).map(|band| [stops[band.start].0, stops[band.end - 1].0]);
    let solves = band.map_or(frequencies as f64, |[low, high]| {
        known.solves.map_or(effort::likely_solves(high / low), |solves| {
            solves.div_ceil(placement.groups) as f64
        })
    });
    Counts {
        solves: solves.min(frequencies as f64),
        iterations: known.iterations.unwrap_or(likely.min(settings.max_iterations as f64)),
        nodes: band.map_or(0.0, |band| projection_nodes(&file.model, band) as f64),
        frequencies: stops.len() as f64,
        fields: stops.iter().filter(|stop| stop.1).count().div_ceil(placement.groups) as f64,
    }
}

/// The time for each of `samples`, on a straight line in their logarithm between the nearest sizes.
fn interpolate(speeds: &[MaxwellSpeed], samples: f64) -> Option<f64> {
    let by_size = |a: &&MaxwellSpeed, b: &&MaxwellSpeed| a.samples.total_cmp(&b.samples);
    let low = speeds.iter().filter(|speed| speed.samples <= samples).max_by(by_size);
    let high = speeds.iter().filter(|speed| speed.samples > samples).min_by(by_size);
    let Some((low, high)) = low.zip(high) else {
        return low.or(high).map(|speed| speed.sample_seconds);
    };
    let along = (samples / low.samples).log(high.samples / low.samples);
    Some(low.sample_seconds + along * (high.sample_seconds - low.sample_seconds))
}

impl Forecast for Outlook {
    fn describe(&self) -> String {
        let survey = Survey::new(&self.file.model);
        let ([x, y, z], Counts { solves, iterations, .. }) =
            (survey.cells(), self.counts(&self.placement(1, &survey)));
        format!(
            "{x} × {y} × {z} cells, frequencies: {}, full solves: {solves}, iterations in each: {iterations:.0}, {} solver, {} kernel",
            self.stops.len(),
            if self.sizes.is_some() { Solver::Fast } else { Solver::Bicgstab },
            self.settings.simd
        )
    }

    fn unit(&self) -> &'static str {
        "iteration"
    }

    fn estimate(&self) -> Option<String> {
        let projects = self.placement(1, &Survey::new(&self.file.model)).band(0).is_some();
        let text = match (self.known, self.sizes) {
            (Known { iterations: None, .. }, None) => {
                "The number of iterations is an estimate, and so the times are: a finely meshed circuit takes ten times as many. Give --iterations from a run"
            }
            (Known { iterations: None, .. }, _) => {
                "The numbers of solves and iterations are estimates, and so the times are. Give --iterations and --solves from a run"
            }
            (Known { solves: None, .. }, _) if projects => {
                "The number of solves is an estimate, and so the times are. Give --solves from a run"
            }
            _ => return None,
        };
        Some(text.into())
    }

    fn caveats(&self, ranks: usize) -> Vec<String> {
        let survey = Survey::new(&self.file.model);
        let placement = self.placement(ranks, &survey);
        let idle = (placement.idle_ranks() > 0).then(|| {
            format!(
                "The grid makes {} at most, so {} of {ranks} ranks are idle",
                counted(survey.max_slabs(), "slab"),
                placement.idle_ranks()
            )
        });
        let messages =
            self.sizes.filter(|_| !survey.can_rehearse(placement.slabs(placement.groups - 1)));
        let messages = messages.map(|_| {
            "The fast solver's messages are estimates for a grid or a job this large".into()
        });
        idle.into_iter().chain(messages).collect()
    }

    fn times(&self, profile: &Profile, ranks: usize) -> Result<Times> {
        let survey = Survey::new(&self.file.model);
        let placement = self.placement(ranks, &survey);
        // The first group is the smallest.
        let (slabs, cores, counts) =
            (placement.slabs(0), ranks * self.threads, self.counts(&placement));
        let nanosecond =
            profile.work(cores, |kernels| Some(1e-9 * kernels.fast_time_ratio)).unwrap_or(1e-9);
        let [compute, communication] = match &self.sizes {
            None => self.bicgstab_times(profile, &survey, slabs, cores, counts)?,
            Some(sizes) => {
                let samples = survey.slab(0, 1).iter().product::<usize>() as f64;
                let each_solve = effort::fast_messages(sizes, slabs)
                    .repeated(counts.iterations as u64 + 1)
                    + effort::transposition(samples, slabs);
                let waiting = profile
                    .link(slabs * self.threads)
                    .map_or(0.0, |link| link.seconds(&each_solve, 0.0));
                [
                    nanosecond * effort::fast_time(&survey, sizes, counts, slabs, self.threads),
                    counts.solves * waiting,
                ]
            }
        };
        let workers = slabs * self.threads;
        let io =
            nanosecond * effort::output_time(&survey, &case::requests(&self.file), counts, workers);
        Ok(Times { compute, communication, io })
    }

    fn demands(&self, ranks: usize) -> Demands {
        let survey = Survey::new(&self.file.model);
        let placement = self.placement(ranks, &survey);
        let (counts, hz) = (self.counts(&placement), self.stops[self.stops.len() - 1].0);
        let mut sizes = vec![placement.slabs(0), placement.slabs(placement.groups - 1)];
        sizes.dedup();
        let of_group = |slabs: usize| -> Vec<(Plan, f64)> {
            let Some(sizes) = &self.sizes else {
                let of_slab = |slab| {
                    (
                        survey.messages(slab, slabs),
                        survey.memory(slab, slabs, self.threads, self.settings.operator),
                    )
                };
                return (0..slabs).map(of_slab).collect();
            };
            let memory = effort::fast_memory(
                &survey,
                sizes,
                counts,
                slabs,
                self.case.memory.unwrap_or(f64::INFINITY),
            );
            let rehearsed = survey.rehearse(hz, slabs).map(|sent| {
                sent.into_iter()
                    .map(|[messages, bytes]| Plan { messages, bytes, ..Plan::default() })
                    .collect()
            });
            rehearsed
                .unwrap_or(vec![effort::fast_messages(sizes, slabs)])
                .into_iter()
                .map(|plan| (plan, memory))
                .collect()
        };
        Demands::most(sizes.into_iter().flat_map(of_group))
    }
}
