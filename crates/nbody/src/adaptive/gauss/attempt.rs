//! One try at a step of length h, for the massive bodies or for a batch of test bodies.
//!
//! It iterates X = x + h c v + h² A² F and F = f(X) to their fixed point. Then
//! x′ = x + h v + h² Σ b (1 − c) F and v′ = v + h Σ b F.

use ringfield_compute::{CacheLine, Doubles, Eight, InstructionSet, Lanes, Wide, axes};

use super::pairs::{Moving, Staged, Sums, mutual, one_sided};
use super::tableau::{STAGES, Tableau};
use super::{Outside, Track};
use crate::adaptive::crew::Crew;
use crate::adaptive::surroundings::Stages;

const MOST_ITERATIONS: usize = 30;
/// A squared relative change that stops falling below this is rounding.
const NOISE: f64 = 1e-20;
/// The last step's forces are not carried over more than this many of its lengths.
const FARTHEST_GUESS: f64 = 3.0;
/// From this many massive bodies on, each pair is taken twice so that threads can share them.
const ONE_SIDED_FROM: usize = 256;
/// A strong external field counts for this little, or errors in the pairs would hide behind it.
const EXTERNAL_SHARE: f64 = 1e-3;
pub(super) const PAIR_NANOSECONDS: f64 = 2.5;

/// What a try says about its length. Each figure is the largest of any body.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    /// The squared share of the forces' last Legendre term, or ∞ if there was no fixed point.
    pub(super) roughness: f64,
    pub(super) rate_squared: f64,
}

impl Verdict {
    pub(super) fn worst(self, other: Verdict) -> Verdict {
        Verdict {
            roughness: self.roughness.max(other.roughness),
            rate_squared: self.rate_squared.max(other.rate_squared),
        }
    }
}

/// Room for the bodies of one try.
#[derive(Clone, Default)]
pub(super) struct Room {
    pub(super) offsets: Vec<Staged>,
    /// The terms of the coefficients' low parts. They change too little to be renewed.
    lows: Vec<[Staged; 2]>,
    sums: Vec<Sums>,
    /// 1 / strength²
    weights: Vec<CacheLine>,
}

pub(super) struct Attempt<'a, S> {
    pub(super) d: Doubles<S>,
    pub(super) tableau: &'a Tableau,
    pub(super) outside: Option<&'a dyn Outside>,
    pub(super) time: f64,
    pub(super) h: f64,
    /// The square of the relative error that the iteration may leave.
    pub(super) slack: f64,
    /// The matrix that carries the last step's forces on to this step's stages.
    pub(super) guess: [CacheLine; STAGES],
}

/// start + matrix × values
#[inline(always)]
fn product<S: InstructionSet>(
    d: Doubles<S>,
    matrix: &[CacheLine; STAGES],
    values: &CacheLine,
    start: Eight<S>,
) -> Eight<S> {
    let mut sum = start;
    for (column, &value) in matrix.iter().zip(&values.0) {
        sum = d.load(column).mul_add(d.wide(value), sum);
    }
    sum
}

/// Adds a × b + small to the sum of `high` and `low`, with no rounding but that of `low`.
#[inline(always)]
pub(super) fn accumulate(high: &mut f64, low: &mut f64, [a, b]: [f64; 2], small: f64) {
    let two_sum = |x: f64, y: f64| {
        let sum = x + y;
        (sum, (x - (sum - (sum - x))) + (y - (sum - x)))
    };
    let (sum, first) = two_sum(*high, a * b);
    let (sum, second) = two_sum(sum, small);
    (*high, *low) = two_sum(sum, *low + (first + second + a.mul_add(b, -(a * b))));
}

/// See [`Attempt::guess`], for a step that is `ratio` times the last.
#[inline(always)]
pub(super) fn guess<S: InstructionSet>(
    d: Doubles<S>,
    tableau: &Tableau,
    ratio: f64,
) -> [CacheLine; STAGES] {
    let nodes = &tableau.nodes[0];
    let times = d.load(nodes) * (if ratio <= FARTHEST_GUESS { ratio } else { 0.0 }) + 1.0;
    let (mut columns, mut before, mut after) = ([*nodes; STAGES], d.wide(1.0), d.wide(1.0));
    for (j, column) in columns.iter_mut().enumerate() {
        *column = (before * tableau.lagrange[j]).line;
        before = before * (times - nodes.0[j]);
    }
    for (j, column) in columns.iter_mut().enumerate().rev() {
        *column = (d.load(column) * after).line;
        after = after * (times - nodes.0[j]);
    }
    columns
}

impl<S: InstructionSet> Attempt<'_, S> {
    /// Takes `tracks` to `ends`. Without `sources` they pull each other.
    pub(super) fn run(
        &self,
        crew: Crew,
        sources: Option<Moving>,
        tracks: &[Track],
        ends: &mut [Track],
        room: &mut Room,
    ) -> Verdict {
        room.offsets.resize(tracks.len(), Default::default());
        room.lows.resize(tracks.len(), Default::default());
        room.weights.resize(tracks.len(), Default::default());
        room.sums.clear();
        room.sums.resize(tracks.len(), Default::default());
        self.d.vectorize(
            #[inline(always)]
            || {
                self.start(tracks, ends, room);
                self.evaluate::<true>(crew, sources, tracks, ends, room);
                let mut before = self.take_forces(ends, room);
                for _ in 0..MOST_ITERATIONS {
                    self.evaluate::<false>(crew, sources, tracks, ends, room);
                    // Each change is about the same share of the one before.
                    let change = self.take_forces(ends, room);
                    if change * change <= self.slack * before
                        || (before <= change && change < NOISE)
                    {
                        return self.finish(ends, room);
                    } else if change > before.max(1.0) || change.is_nan() {
                        break;
                    }
                    before = change;
                }
                Verdict { roughness: f64::INFINITY, rate_squared: 0.0 }
            },
        )
    }

    #[inline(always)]
    fn start(&self, tracks: &[Track], ends: &mut [Track], room: &mut Room) {
        let (d, Tableau { nodes, twice, .. }) = (self.d, self.tableau);
        for ((track, end), [of_forces, of_velocity]) in tracks.iter().zip(ends).zip(&mut room.lows)
        {
            *end = *track;
            for axis in 0..3 {
                end.forces[axis] = product(d, &self.guess, &track.forces[axis], d.wide(0.0)).line;
                of_forces[axis] = product(d, &twice[1], &end.forces[axis], d.wide(0.0)).line;
                let low = d.load(&nodes[0]) * track.low.velocity[axis];
                of_velocity[axis] =
                    (d.load(&nodes[1]) * track.point.phase.velocity[axis] + low).line;
            }
        }
    }

    /// A body at its stages, for the forces in `end`.
    #[inline(always)]
    pub(super) fn stages(&self, track: &Track, end: &Track, offset: &Staged) -> Stages {
        let (d, phase) = (self.d, track.point.phase);
        let mut stages = Stages {
            times: (d.load(&self.tableau.nodes[0]) * self.h + self.time).line,
            positions: axes!(|axis| (d.load(&offset[axis]) + phase.position[axis]).line),
            ..Stages::default()
        };
        if self.outside.is_some_and(Outside::needs_velocities) {
            let gain = axes!(|axis| product(d, &self.tableau.once, &end.forces[axis], d.wide(0.0)));
            stages.velocities = axes!(|axis| (gain[axis] * self.h + phase.velocity[axis]).line);
        }
        stages
    }

    /// Places the stages by the forces in `ends`, and sums the forces there.
    #[inline(always)]
    fn evaluate<const SURVEY: bool>(
        &self,
        crew: Crew,
        sources: Option<Moving>,
        tracks: &[Track],
        ends: &[Track],
        room: &mut Room,
    ) {
        let (d, h, Tableau { nodes, twice, .. }) = (self.d, self.d.wide(self.h), self.tableau);
        // A low part enters as the term of a fused product, where rounding cannot drop it.
        for ((end, offset), [of_forces, of_velocity]) in
            ends.iter().zip(&mut room.offsets).zip(&room.lows)
        {
            for axis in 0..3 {
                let bend = product(d, &twice[0], &end.forces[axis], d.load(&of_forces[axis]));
                let bend = h.mul_add(bend, d.load(&of_velocity[axis]));
                let path = d.load(&nodes[0]).mul_add(d.wide(end.point.phase.velocity[axis]), bend);
                offset[axis] = h.mul_add(path, d.wide(end.low.position[axis])).line;
            }
        }
        let own = Moving { tracks, offsets: &room.offsets };
        match sources {
            Some(sources) => one_sided::<S, SURVEY>(d, sources, own, &mut room.sums),
            None if tracks.len() < ONE_SIDED_FROM => mutual::<S, SURVEY>(d, own, &mut room.sums),
            None => {
                let length = tracks
                    .len()
                    .div_ceil(crew.tasks(PAIR_NANOSECONDS * tracks.len().pow(2) as f64));
                let parts = tracks.chunks(length).zip(own.offsets.chunks(length));
                crew.team.for_each(
                    parts.zip(room.sums.chunks_mut(length)),
                    |((tracks, offsets), sums)| {
                        d.vectorize(
                            #[inline(always)]
                            || one_sided::<S, SURVEY>(d, own, Moving { tracks, offsets }, sums),
                        )
                    },
                );
            }
        }
        for (row, sums) in room.sums.iter_mut().enumerate() {
            let mut strength = d.load(&sums.strength);
            if let Some(outside) = self.outside {
                let at = self.stages(&tracks[row], &ends[row], &room.offsets[row]);
                let pull = outside.acceleration(tracks[row].place as usize, &at);
                let pull = axes!(|axis| d.load(&pull[axis]));
                sums.acceleration =
                    axes!(|axis| (d.load(&sums.acceleration[axis]) + pull[axis]).line);
                if SURVEY {
                    let rate_squared = d.wide(outside.rate_squared(tracks[row].point.phase));
                    sums.rate_squared = d.load(&sums.rate_squared).max(rate_squared).line;
                    let share = if strength.largest() > 0.0 { EXTERNAL_SHARE } else { 1.0 };
                    strength = strength
                        + share * Wide::dot(pull, pull).largest().sqrt()
                        + EXTERNAL_SHARE * outside.cancelled();
                }
            }
            if SURVEY {
                let strength = strength.largest();
                room.weights[row] =
                    d.wide(if strength > 0.0 { 1.0 / (strength * strength) } else { 0.0 }).line;
            }
        }
    }

    /// Moves the sums into `ends`, and gives the square of the relative change.
    #[inline(always)]
    fn take_forces(&self, ends: &mut [Track], room: &mut Room) -> f64 {
        let (d, mut total) = (self.d, self.d.wide(0.0));
        for ((end, sums), weight) in ends.iter_mut().zip(&mut room.sums).zip(&room.weights) {
            let change = axes!(|axis| d.load(&sums.acceleration[axis]) - d.load(&end.forces[axis]));
            total = Wide::dot(change, change).mul_add(d.load(weight), total);
            end.forces = std::mem::take(&mut sums.acceleration);
        }
        total.sum()
    }

    #[inline(always)]
    fn finish(&self, ends: &mut [Track], room: &Room) -> Verdict {
        let (d, h, Tableau { weights, position_weights, roughness, .. }) =
            (self.d, self.h, self.tableau);
        let (mut worst, mut rate_squared) = (0.0_f64, d.wide(0.0));
        for ((end, sums), weight) in ends.iter_mut().zip(&room.sums).zip(&room.weights) {
            let (Track { point, low, forces, .. }, mut rough) = (end, 0.0);
            for (axis, forces) in forces.iter().enumerate() {
                let forces = d.load(forces);
                let bend = forces
                    .mul_add(d.load(&position_weights[0]), forces * d.load(&position_weights[1]))
                    .sum();
                let gain = forces.mul_add(d.load(&weights[0]), forces * d.load(&weights[1])).sum();
                let (position, velocity) =
                    (&mut point.phase.position.0[axis], &mut point.phase.velocity.0[axis]);
                let small = h * h.mul_add(bend, low.velocity[axis]);
                accumulate(position, &mut low.position.0[axis], [h, *velocity], small);
                accumulate(velocity, &mut low.velocity.0[axis], [h, gain], 0.0);
                rough += (forces * d.load(roughness)).sum().powi(2);
            }
            worst = worst.max(rough * weight.0[0]);
            rate_squared = rate_squared.max(d.load(&sums.rate_squared));
        }
        Verdict { roughness: worst, rate_squared: rate_squared.largest() }
    }
}
