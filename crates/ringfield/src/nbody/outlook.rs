//! What a gravity run would take on other ranks.

use ringfield_comm::{Comm, Error, Partition, Plan, Result};
use ringfield_compute::{Simd, Team};
use ringfield_formats::{Format, Metadata};
use ringfield_nbody::gravity::{self, RankPlan, Settings, Solver, Want};
use ringfield_nbody::units::{UnitSystem, Units};
use ringfield_nbody::{Bodies, MAX_BODIES, System};

use super::adaptive_outlook::AdaptiveOutlook;
use super::multipoles::{rough_field, step_for};
use super::timetable::{Timetable, cost};
use super::{Case, setup, unit_choice};
use crate::Observer;
use crate::cluster::{Demands, Forecast, Kernels, Profile, Times};
use crate::quantities::counted;

/// The copy of a body's position and velocity that an output between two steps keeps.
const PREVIEW_BYTES_A_BODY: usize = 6 * 8;

/// The name of a kernel's speeds in a profile.
pub(crate) fn kernel_name(settings: &Settings, bodies: usize) -> String {
    match settings.takes_pairs_singly(bodies) {
        true => "few".into(),
        false if settings.solver == Solver::Fmm => "ring double".into(),
        false => format!("{} {}", settings.solver, settings.precision),
    }
}

struct Outlook {
    settings: Settings,
    bodies: usize,
    threads: usize,
    reads_text: bool,
    dt: f64,
    steps: u64,
    /// The evaluations in a step, and the number of all bodies that would take as long.
    parts: [f64; 2],
    /// Outputs between two steps, each of which costs two more evaluations.
    previews: u64,
    rows: u64,
    snapshots: u64,
}

/// Reads the case's input to count it, unless `bodies` is given. Collective.
pub(crate) fn forecast(
    world: &Comm,
    simd: Simd,
    (case, bodies): (&Case, Option<usize>),
    threads: usize,
    observer: &mut dyn Observer,
) -> Result<Box<dyn Forecast>> {
    case.validate()?;
    let (bodies, start, units) = match bodies {
        Some(bodies @ 1..=MAX_BODIES) => (bodies, 0.0, case.units.and_then(UnitSystem::units)),
        Some(bodies) => {
            return Err(Error::input(format!(
                "--bodies must be from 1 to {MAX_BODIES}, not {bodies}"
            )));
        }
        None => {
            let mut input = setup::bodies(world, case, None, observer)?;
            let metadata =
                unit_choice::settle(&mut input, case.units, case.gravitational_constant)?;
            if case.is_adaptive() {
                return Ok(Box::new(AdaptiveOutlook::new(
                    case,
                    (&input.system, &metadata),
                    simd,
                    threads,
                )?));
            }
            if case.takes_block_steps() {
                return Ok(Box::new(Outlook::of_blocks(
                    case,
                    (&input.system, &metadata),
                    simd,
                    threads,
                )?));
            }
            (input.system.total(), input.system.time, metadata.units)
        }
    };
    if case.takes_block_steps()
        || case.adaptive_method().is_some()
        || (case.is_adaptive() && case.until.is_some())
    {
        return Err(Error::input(
            "the cost of adaptive steps depends on the bodies: give their file, or --dt",
        ));
    }
    Ok(Box::new(Outlook::new(case, (bodies, start, units), simd, threads)?))
}

impl Outlook {
    fn new(
        case: &Case,
        (bodies, start, units): (usize, f64, Option<Units>),
        simd: Simd,
        threads: usize,
    ) -> Result<Outlook> {
        // With a number of steps and the default outputs, the length of a step changes nothing.
        let has_times = case.until.or(case.snapshot_every).or(case.diagnostics_every).is_some();
        let dt = case.dt.or((!has_times).then_some(1.0.into()));
        let case = &Case { dt, ..case.clone() };
        let timetable = Timetable::new(case, units, (start, bodies), None)?;
        let is_text = |path| Format::of(path, None).map_or(true, Format::is_table);
        let mut outlook = Outlook {
            settings: case.settings(simd),
            bodies,
            threads,
            reads_text: case.input.iter().any(|path| is_text(path)),
            dt: timetable.dt,
            steps: timetable.end.steps_taken(),
            parts: [1.0; 2],
            previews: 0,
            rows: 0,
            snapshots: 0,
        };
        for stop in timetable.stops(None) {
            outlook.previews += u64::from(stop.moment.is_between_steps && !stop.is_end);
            outlook.rows += u64::from(stop.row);
            outlook.snapshots += u64::from(stop.snapshot);
        }
        Ok(outlook)
    }

    /// Collective.
    fn of_blocks(
        case: &Case,
        (system, metadata): (&System, &Metadata),
        simd: Simd,
        threads: usize,
    ) -> Result<Outlook> {
        let settings = Settings {
            gravitational_constant: metadata.effective_constant(),
            ..case.settings(simd)
        };
        let field = rough_field(&Team::solo(), case, settings, system)?;
        let case = &case.with_longest_step(step_for(case, system, &field)?);
        let outlook =
            Outlook::new(case, (system.total(), system.time, metadata.units), simd, threads)?;
        Ok(Outlook { parts: case.blocks().evaluations(system, &field, outlook.dt), ..outlook })
    }

    fn planner(&self, ranks: usize, want: Want) -> impl Fn(usize) -> RankPlan {
        gravity::plan(self.settings, self.bodies, ranks, self.threads, want)
    }

    /// The arithmetic and the waiting of one evaluation.
    fn evaluation(
        &self,
        profile: &Profile,
        ranks: usize,
        plan: &RankPlan,
        want: Want,
    ) -> Result<[f64; 2]> {
        let (name, cores) = (kernel_name(&self.settings, self.bodies), ranks * self.threads);
        let seconds = |kernels: &Kernels| {
            let Settings { solver, precision, .. } = self.settings;
            let speed = kernels
                .gravity
                .get(&name)
                .or_else(|| kernels.gravity.get(&format!("{solver} {precision}")))?;
            let more = if want == Want::Potential { speed.potential_share } else { 0.0 };
            let pairs = plan.pairs * speed.pair_seconds * (1.0 + more) / plan.threads.max(1) as f64;
            Some(speed.step_seconds + plan.bodies as f64 * speed.body_seconds + pairs)
        };
        let work = profile.work(cores, seconds).ok_or_else(|| profile.lacks(&name))?;
        Ok([work, profile.link(cores).map_or(0.0, |link| link.seconds(&plan.messages, work))])
    }
}

impl Forecast for Outlook {
    fn describe(&self) -> String {
        let Outlook { bodies, steps, settings: Settings { solver, precision, simd, .. }, .. } =
            self;
        format!(
            "N = {bodies}, {}, {solver} gravity, {precision} precision, {simd} kernel",
            counted(*steps as usize, "step")
        )
    }

    fn unit(&self) -> &'static str {
        "step"
    }

    fn estimate(&self) -> Option<String> {
        (self.settings.solver == Solver::Fmm).then(|| {
            "fmm's work and messages are estimates, for bodies like Plummer's sphere that stay as they start".into()
        })
    }

    fn caveats(&self, ranks: usize) -> Vec<String> {
        let idle = ranks
            - Partition::new(self.settings.layout(), self.bodies, ranks).occupied_ranks().max(1);
        Vec::from_iter((idle > 0).then(|| format!("{idle} of {ranks} ranks would have no bodies")))
    }

    fn times(&self, profile: &Profile, ranks: usize) -> Result<Times> {
        let partition = Partition::new(self.settings.layout(), self.bodies, ranks);
        let fullest = (0..ranks).max_by_key(|&rank| partition.count(rank)).unwrap_or(0);
        let evaluations = 1 + self.steps + 2 * self.previews;
        let rows = self.rows.min(evaluations);
        let own = partition.count(fullest) as f64;
        let [mut compute, mut communication] = [
            (rows + 1) as f64 * 1e-9 * cost::sums(self.bodies as f64) * own
                / self.bodies.max(1) as f64,
            0.0,
        ];
        for (want, count) in [(Want::Acceleration, evaluations - rows), (Want::Potential, rows)] {
            let [work, waiting] =
                self.evaluation(profile, ranks, &self.planner(ranks, want)(fullest), want)?;
            compute += count as f64 * self.parts[1] * work;
            communication += count as f64 * self.parts[0] * waiting;
        }

        // Rank 0 reads the input, and writes each snapshot, two checkpoints and the final state.
        let (speeds, files) = (profile.files, self.snapshots + 4);
        let mut io =
            files as f64 * (speeds.file_seconds + self.bodies as f64 * speeds.hdf5_body_seconds);
        io += f64::from(self.reads_text) * self.bodies as f64 * speeds.text_body_seconds;
        if let Some(link) = profile.link(ranks * self.threads) {
            let remote = (self.bodies - partition.count(0)) * Bodies::BYTES_A_BODY;
            io += files as f64
                * link.seconds(&Plan::awaited(partition.occupied_ranks().max(1) - 1, remote), 0.0);
            // Each row agrees on the scales, the state, the sums, the structure, the writing and the clock.
            communication += 17.0 * rows as f64 * link.seconds(&Plan::all_reduce(0, ranks), 0.0);
        }
        Ok(Times { compute, communication, io })
    }

    fn demands(&self, ranks: usize) -> Demands {
        let [step, with_potentials] =
            [Want::Acceleration, Want::Potential].map(|want| self.planner(ranks, want));
        let copy = if self.previews > 0 { PREVIEW_BYTES_A_BODY } else { 0 };
        Demands::most((0..ranks).map(|rank| {
            let RankPlan { memory, bodies, .. } = with_potentials(rank);
            (step(rank).messages, (memory + bodies * copy) as f64)
        }))
    }
}
