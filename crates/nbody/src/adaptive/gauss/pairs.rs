//! Gravity between bodies at all eight stages of a step.

use ringfield_compute::{CacheLine, Doubles, Eight, InstructionSet, Lanes, Wide, axes};

use super::Track;

/// A vector at each stage.
pub(super) type Staged = [CacheLine; 3];

/// What a body gets from its pairs. The last two are found only by a survey.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub(super) acceleration: Staged,
    /// Σ G m / r², which errors are measured against, since it cannot cancel.
    pub(super) strength: CacheLine,
    /// The largest of [`Point::rate_squared`](super::Point::rate_squared).
    pub(super) rate_squared: CacheLine,
}

/// Bodies, and how far each is from its start at each stage.
#[derive(Clone, Copy)]
pub(super) struct Moving<'a> {
    pub(super) tracks: &'a [Track],
    pub(super) offsets: &'a [Staged],
}

/// One body's sums, in registers.
struct Running<S> {
    acceleration: [Eight<S>; 3],
    strength: Eight<S>,
    rate_squared: Eight<S>,
}

impl<S: InstructionSet> Running<S> {
    #[inline(always)]
    fn load(d: Doubles<S>, sums: &Sums) -> Self {
        let acceleration = axes!(|axis| d.load(&sums.acceleration[axis]));
        Running {
            acceleration,
            strength: d.load(&sums.strength),
            rate_squared: d.load(&sums.rate_squared),
        }
    }

    #[inline(always)]
    fn store<const SURVEY: bool>(self, sums: &mut Sums) {
        sums.acceleration = axes!(|axis| self.acceleration[axis].line);
        if SURVEY {
            (sums.strength, sums.rate_squared) = (self.strength.line, self.rate_squared.line);
        }
    }

    /// Adds the pull of `other`. Gives the separation, 1/r² and 1/r³.
    #[inline(always)]
    fn meet<const SURVEY: bool>(
        &mut self,
        d: Doubles<S>,
        (own, own_offset): (&Track, &Staged),
        (other, offset): (&Track, &Staged),
    ) -> ([Eight<S>; 3], Eight<S>, Eight<S>) {
        // Taking the two differences apart keeps the digits of a close pair far from the origin.
        let (own, other) = (&own.point, &other.point);
        let apart = axes!(|axis| (d.load(&offset[axis]) - d.load(&own_offset[axis]))
            + (d.wide(other.phase.position[axis]) - own.phase.position[axis]));
        let softening = d.wide(own.softening_squared).max(d.wide(other.softening_squared));
        let y = Wide::dot_add(apart, apart, softening).inverse_sqrt();
        let (square, cube) = (y * y, y * y * y);
        self.acceleration =
            axes!(|axis| (cube * other.gm).mul_add(apart[axis], self.acceleration[axis]));
        if SURVEY {
            let speed = d.wide((other.phase.velocity - own.phase.velocity).square());
            self.strength = square.mul_add(d.wide(other.gm), self.strength);
            self.rate_squared =
                self.rate_squared.max(y.mul_add(d.wide(own.gm + other.gm), speed) * square);
        }
        (apart, square, cube)
    }
}

/// Each pair once, for both of its bodies.
#[inline(always)]
pub(super) fn mutual<S: InstructionSet, const SURVEY: bool>(
    d: Doubles<S>,
    bodies: Moving,
    sums: &mut [Sums],
) {
    for (row, own) in bodies.tracks.iter().zip(bodies.offsets).enumerate() {
        let (done, later) = sums.split_at_mut(row + 1);
        let (mut running, gm) = (Running::load(d, &done[row]), d.wide(own.0.point.gm));
        for (other, sums) in
            bodies.tracks[row + 1..].iter().zip(&bodies.offsets[row + 1..]).zip(later)
        {
            let (apart, square, cube) = running.meet::<SURVEY>(d, own, other);
            sums.acceleration = axes!(|axis| (cube * gm)
                .neg_mul_add(apart[axis], d.load(&sums.acceleration[axis]))
                .line);
            if SURVEY {
                sums.strength = square.mul_add(gm, d.load(&sums.strength)).line;
            }
        }
        running.store::<SURVEY>(&mut done[row]);
    }
}

/// The pull of `sources` on `targets`, which may be among them.
#[inline(always)]
pub(super) fn one_sided<S: InstructionSet, const SURVEY: bool>(
    d: Doubles<S>,
    sources: Moving,
    targets: Moving,
    sums: &mut [Sums],
) {
    for (own, sums) in targets.tracks.iter().zip(targets.offsets).zip(sums) {
        let mut running = Running::load(d, sums);
        for other in sources.tracks.iter().zip(sources.offsets) {
            if other.0.place != own.0.place {
                running.meet::<SURVEY>(d, own, other);
            }
        }
        running.store::<SURVEY>(sums);
    }
}
