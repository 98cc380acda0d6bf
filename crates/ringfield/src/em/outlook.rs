//! What a Maxwell run would take on other ranks.

use std::path::Path;

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::oth::{self, ModelFile};
use ringfield_maxwell::{Settings, Survey};

use super::Case;
use super::check::check_frequencies;
use super::placement::Placement;
use crate::cluster::{Demands, Forecast, Kernels, MAX_RANKS, MaxwellSpeed, Profile, Times};

/// Radiators and scatterers take 3 to 30 iterations for each cell along the three axes together.
const ITERATIONS_A_CELL: f64 = 8.0;
/// Setting a frequency up, and its outputs, cost about this many iterations.
const SET_UP_ITERATIONS: f64 = 5.0;
/// The share of an iteration that a long halo can hide behind: the second half of each product,
/// after the pause in which its handshake is made.
const PRODUCT_SHARE: f64 = 0.25;
/// Roughly what a run's files and far fields take, however small its grid.
const OUTPUT_SECONDS: f64 = 0.01;

/// The name of a kernel's speeds in a profile.
pub(crate) fn kernel_name(settings: &Settings) -> String {
    format!("bicgstab {}", settings.operator)
}

pub(crate) struct Outlook<'a> {
    profile: &'a Profile,
    file: ModelFile,
    settings: Settings,
    groups: Option<usize>,
    frequencies: usize,
    iterations: Option<f64>,
    threads: usize,
}

impl<'a> Outlook<'a> {
    /// Collective.
    pub(crate) fn new(
        world: &Comm,
        profile: &'a Profile,
        case: &Case,
        path: &Path,
        iterations: Option<f64>,
        threads: usize,
    ) -> Result<Outlook<'a>> {
        case.validate(MAX_RANKS)?;
        if let Some(count) = iterations.filter(|count| !(0.0..=1e9).contains(count)) {
            return Err(Error::input(format!("--iterations must be from 0 to 1e9, not {count:?}")));
        }
        let file = oth::read(world, path)?;
        let stops = case.stops(&file);
        check_frequencies(&stops, &Survey::new(&file.model))
            .map_err(|error| error.at(path.display()))?;
        let (settings, groups) = (case.settings(&file, profile.kernel), case.groups);
        Ok(Outlook {
            profile,
            file,
            settings,
            groups,
            frequencies: stops.len(),
            iterations,
            threads,
        })
    }

    fn iterations(&self) -> f64 {
        let cells: usize = self.file.model.mesh.iter().map(|nodes| nodes.len() - 1).sum();
        self.iterations.unwrap_or(ITERATIONS_A_CELL * cells as f64)
    }

    fn placement(&self, ranks: usize, survey: &Survey) -> Placement {
        Placement::new(
            ranks,
            self.groups.map(|groups| groups.min(ranks)),
            Case::default().work(&self.file, survey),
            super::memory::USUAL,
        )
    }
}

/// The time for each of `samples`, on a straight line in their logarithm between the nearest sizes.
fn interpolate(speeds: &[MaxwellSpeed], samples: f64) -> Option<f64> {
    let above = speeds.iter().position(|speed| speed.samples > samples).unwrap_or(speeds.len());
    let (low, high) = (speeds.get(above.saturating_sub(1))?, speeds.get(above).or(speeds.last())?);
    let along = if high.samples > low.samples {
        (samples / low.samples).log(high.samples / low.samples)
    } else {
        0.0
    };
    Some(low.sample_seconds + along * (high.sample_seconds - low.sample_seconds))
}

impl Forecast for Outlook<'_> {
    fn describe(&self) -> String {
        let ([x, y, z], name) =
            (Survey::new(&self.file.model).cells(), kernel_name(&self.settings));
        format!(
            "{x} × {y} × {z} cells, frequencies: {}, iterations at each: {:.0}, {name}, {} kernel",
            self.frequencies,
            self.iterations(),
            self.settings.simd
        )
    }

    fn unit(&self) -> &'static str {
        "iteration"
    }

    fn estimate(&self) -> Option<String> {
        self.iterations.is_none().then(|| {
            "The number of iterations is an estimate, and so the times are: it may be several times \
             off. Give --iterations from a run. Efficiency hardly depends on it"
                .into()
        })
    }

    fn times(&self, ranks: usize) -> Result<Times> {
        let survey = Survey::new(&self.file.model);
        let placement = self.placement(ranks, &survey);
        // The first group is the smallest.
        let (slabs, name) = (placement.slabs(0), kernel_name(&self.settings));
        let sizes = (0..slabs).map(|slab| survey.slab(slab, slabs));
        let [planes, samples] = sizes.max().unwrap_or_default();
        let threads = self.threads.min(planes);
        let (cores, own) = (ranks * self.threads, (planes.div_ceil(threads) * samples) as f64);
        let seconds =
            |kernels: &Kernels| Some(own * interpolate(kernels.maxwell.get(&name)?, own)?);
        let missing = || Error::input(format!("the machine's file has no speed for `{name}`"));
        let work = self.profile.work(cores, seconds).ok_or_else(missing)?;
        let cover = PRODUCT_SHARE * work * planes.saturating_sub(2) as f64 / planes as f64;
        let link = self.profile.link(slabs * self.threads).filter(|_| slabs > 1);
        // The lowest slab has one neighbour, and the next one two unless it is the last.
        let of_slab = |slab: usize| {
            link.map_or(0.0, |link| link.seconds(&survey.messages(slab, slabs), cover))
        };
        let waiting = (0..slabs.min(2)).map(of_slab).fold(0.0, f64::max);
        let count = self.frequencies.div_ceil(placement.groups) as f64
            * (self.iterations() + SET_UP_ITERATIONS);
        Ok(Times { compute: count * work, communication: count * waiting, io: OUTPUT_SECONDS })
    }

    fn demands(&self, ranks: usize) -> Demands {
        let survey = Survey::new(&self.file.model);
        let placement = self.placement(ranks, &survey);
        Demands::most((0..ranks).filter_map(|rank| {
            let (group, slab) = placement.of(rank)?;
            let memory =
                survey.memory(slab, placement.slabs(group), self.threads, self.settings.operator);
            Some((survey.messages(slab, placement.slabs(group)), memory))
        }))
    }
}
