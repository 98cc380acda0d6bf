//! Gauss-Legendre collocation with eight stages, of order 16, with one stage in each vector lane
//! (after Antoñana, Makazaga and Murua). All bodies share each step.
//!
//! The massive bodies go first. Test bodies follow in batches, which ranks and threads share.

mod attempt;
mod pace;
mod pairs;
mod tableau;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ringfield_comm::Operation;
use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes};
use serde::{Deserialize, Serialize};

use self::attempt::{Attempt, PAIR_NANOSECONDS, Room, Verdict, accumulate, guess};
use self::pace::Pace;
use self::pairs::{Moving, Staged};
use self::tableau::TABLEAU;
use super::crew::{Crew, Shares};
use super::point::{Point, Stepped, massive_first};
use super::raw;
use super::surroundings::Stages;
use crate::vector::Phase;

/// Test bodies iterate together, so that one's arithmetic fills the waits of another's.
const BATCH: usize = 8;
const TYPICAL_ITERATIONS: f64 = 8.0;

/// What acts on the bodies beside their own gravity. A body is known by its place in the input.
pub(super) trait Outside: Sync {
    fn needs_velocities(&self) -> bool;

    /// If its acceleration is a difference, the size of the terms, which sets its rounding.
    fn cancelled(&self) -> f64 {
        0.0
    }

    /// As [`Point::rate_squared`], for what a step must not jump over.
    fn rate_squared(&self, _phase: Phase) -> f64 {
        0.0
    }

    fn acceleration(&self, place: usize, at: &Stages) -> [CacheLine; 3];

    /// A massive body has taken a step. A function's integral over it is its sum under `weights`.
    fn account(&mut self, place: usize, at: &Stages, weights: [f64; 8]);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Track {
    /// At the stages of the last step.
    forces: Staged,
    point: Point,
    /// What rounding has left out of the point's phase.
    low: Phase,
    place: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Gauss {
    /// The massive ones first. Other ranks' test bodies are stale until they are gathered.
    #[serde(with = "raw")]
    tracks: Vec<Track>,
    massive: usize,
    has_radii: bool,
    /// A high and a low part.
    time: [f64; 2],
    longest_step: f64,
    pace: Pace,
    #[serde(skip)]
    ends: Vec<Track>,
    #[serde(skip)]
    room: Room,
}

/// About the time of a step on one core.
pub(super) fn step_nanoseconds(massive: usize, massless: usize) -> f64 {
    let (massive, massless) = (massive as f64, massless as f64);
    let pairs = massive * (0.5 * massive + massless);
    TYPICAL_ITERATIONS * (PAIR_NANOSECONDS * pairs + 8.0 * (massive + massless) + 20.0)
}

impl Gauss {
    pub(super) fn new(points: &[Point], tolerance: f64, longest_step: f64) -> Gauss {
        let (order, massive) = massive_first(points);
        let track =
            |place: usize| Track { point: points[place], place: place as u64, ..Track::zeroed() };
        let tracks: Vec<Track> = order.into_iter().map(track).collect();
        let (rate_squared, _) =
            extreme(&tracks, massive, massive..tracks.len(), Point::rate_squared);
        Gauss {
            tracks,
            massive,
            has_radii: points.iter().any(|point| point.radius > 0.0),
            time: [0.0; 2],
            longest_step,
            pace: Pace::new(tolerance, rate_squared.sqrt()),
            ends: Vec::new(),
            room: Room::default(),
        }
    }

    pub(super) fn last_step(&self) -> f64 {
        self.pace.last
    }

    pub(super) fn time(&self) -> f64 {
        self.time[0]
    }

    /// The bodies, in the order of the input. Call [`Gauss::gather`] first.
    pub(super) fn points(&self, points: &mut Vec<Point>) {
        points.resize(self.tracks.len(), Point::default());
        self.tracks.iter().for_each(|track| points[track.place as usize] = track.point);
    }

    /// Counts the time from now on, and the phases from `origin`.
    pub(super) fn recentre(&mut self, origin: Phase) {
        self.time = [0.0; 2];
        let origin: [f64; 6] = bytemuck::cast(origin);
        for Track { point, low, .. } in &mut self.tracks {
            let [high, low] = [&mut point.phase, low].map(bytemuck::cast_mut::<_, [f64; 6]>);
            (0..6).for_each(|k| accumulate(&mut high[k], &mut low[k], [0.0; 2], -origin[k]));
        }
    }

    pub(super) fn scale_velocities(&mut self, factor: f64) {
        self.tracks
            .iter_mut()
            .for_each(|track| track.point.phase.velocity = track.point.phase.velocity * factor);
    }

    fn shares(&self, crew: Crew) -> Shares {
        crew.shares(
            step_nanoseconds(self.massive, self.tracks.len() - self.massive)
                - step_nanoseconds(self.massive, 0),
        )
    }

    fn test_bodies_of(&self, shares: Shares, rank: usize) -> Range<usize> {
        let part = shares.part(rank, self.tracks.len() - self.massive, BATCH);
        self.massive + part.start..self.massive + part.end
    }

    /// Gives each rank the others' test bodies. Collective.
    pub(super) fn gather(&mut self, crew: Crew) {
        let shares = self.shares(crew);
        if shares.ranks > 1 {
            let counts = Vec::from_iter(
                (0..shares.ranks).map(|rank| self.test_bodies_of(shares, rank).len()),
            );
            crew.comm.all_gather_in_place(&mut self.tracks[self.massive..], &counts);
        }
    }

    /// The places of the pair for which `measure` is largest. Collective.
    fn culprits(&mut self, crew: Crew, measure: impl Fn(&Point, &Point) -> f64) -> [usize; 2] {
        self.gather(crew);
        extreme(&self.tracks, self.massive, self.massive..self.tracks.len(), measure).1
    }

    /// Takes a step that ends by `limit`. If it `lands`, it shortens one to end there. Collective.
    pub(super) fn step<S: InstructionSet>(
        &mut self,
        (d, crew): (Doubles<S>, Crew),
        mut outside: Option<&mut (dyn Outside + '_)>,
        limit: f64,
        lands: bool,
    ) -> Stepped {
        let (shares, left) = (self.shares(crew), (limit - self.time[0]) - self.time[1]);
        let (own, mut longest) = (self.test_bodies_of(shares, shares.rank), self.longest_step);
        let agree = |values: &mut [f64]| {
            if shares.ranks > 1 {
                crew.comm.all_reduce(values, Operation::Max);
            }
        };
        if self.has_radii {
            let urgency = |a: &Point, b: &Point| 1.0 / a.time_to_touch(b);
            let mut most = [extreme(&self.tracks, self.massive, own.clone(), urgency).0];
            agree(&mut most);
            if most[0] == f64::INFINITY {
                return Stepped::Touching(self.culprits(crew, urgency), 0.0);
            }
            longest = longest.min(1.0 / most[0]);
        }
        loop {
            let whole = self.pace.planned.min(longest);
            if self.pace.is_singular() {
                return Stepped::Singular(self.culprits(crew, Point::rate_squared), 0.0);
            } else if left <= 0.0 || (whole > left && !lands) {
                return Stepped::Waiting;
            }
            let (h, tableau) = (whole.min(left), &*TABLEAU);
            let guess = d.vectorize(
                #[inline(always)]
                || guess(d, tableau, h / self.pace.last),
            );
            let (time, slack) = (self.time[0], self.pace.slack);
            let attempt =
                Attempt { d, tableau, outside: outside.as_deref(), time, h, slack, guess };
            let Verdict { roughness, rate_squared } =
                self.try_step(&attempt, crew, shares.tasks, own.clone());
            let mut figures = [roughness, rate_squared];
            agree(&mut figures);
            if !self.pace.accepts(h, Verdict { roughness: figures[0], rate_squared: figures[1] }) {
                continue;
            }
            let stages = |row: usize| {
                attempt.stages(&self.tracks[row], &self.ends[row], &self.room.offsets[row])
            };
            let stages =
                Vec::from_iter((0..attempt.outside.map_or(0, |_| self.massive)).map(stages));
            for (track, at) in self.tracks.iter().zip(&stages) {
                let weights = tableau.weights[0].0.map(|weight| weight * h);
                outside
                    .iter_mut()
                    .for_each(|outside| outside.account(track.place as usize, at, weights));
            }
            std::mem::swap(&mut self.tracks, &mut self.ends);
            let [high, low] = &mut self.time;
            accumulate(high, low, [0.0; 2], h);
            if h < whole {
                self.time = [limit, 0.0];
            }
            return Stepped::Taken;
        }
    }

    fn try_step<S: InstructionSet>(
        &mut self,
        attempt: &Attempt<S>,
        crew: Crew,
        tasks: usize,
        own: Range<usize>,
    ) -> Verdict {
        self.ends.resize(self.tracks.len(), Track::zeroed());
        let tracks = &self.tracks[..self.massive];
        let verdict =
            attempt.run(crew, None, tracks, &mut self.ends[..self.massive], &mut self.room);
        if own.is_empty() || verdict.roughness == f64::INFINITY {
            return verdict;
        }
        let sources = Some(Moving { tracks, offsets: &self.room.offsets });
        let (mut verdicts, length) =
            (vec![verdict; tasks], own.len().div_ceil(tasks).next_multiple_of(BATCH));
        let parts = self.tracks[own.clone()].chunks(length).zip(self.ends[own].chunks_mut(length));
        crew.team.for_each(parts.zip(&mut verdicts), |((tracks, ends), verdict)| {
            let mut room = Room::default();
            let batches = tracks.chunks(BATCH).zip(ends.chunks_mut(BATCH));
            *verdict = batches
                .map(|(tracks, ends)| attempt.run(crew, sources, tracks, ends, &mut room))
                .fold(*verdict, Verdict::worst);
        });
        verdicts.into_iter().fold(verdict, Verdict::worst)
    }
}

/// The largest `measure` of a massive body with another or with one of the `tests`, and their places.
fn extreme(
    tracks: &[Track],
    massive: usize,
    tests: Range<usize>,
    measure: impl Fn(&Point, &Point) -> f64,
) -> (f64, [usize; 2]) {
    let mut most = (0.0, [0; 2]);
    for row in (1..massive).chain(tests) {
        for other in &tracks[..massive.min(row)] {
            let value = measure(&other.point, &tracks[row].point);
            if value > most.0 {
                most = (value, [other.place as usize, tracks[row].place as usize]);
            }
        }
    }
    most
}
