//! The pair kernel. It is written once over [`Lanes`], and picked at run time.
//!
//! Bodies come in groups as wide as a vector. Four home bodies at a time meet each visiting group.

mod pairs;
mod partners;
mod source;
mod tiles;

use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes, Routine, Singles};

pub(super) use self::pairs::{QUAD, inverse_cubes};
pub(super) use self::partners::{OwnPartners, Partners, half_ring_end};
use self::tiles::Tiled;
use super::home::Home;
use super::parcel::{Sums, Visitors};
use super::scale::Scale;
use super::{Precision, Settings, Want};

/// The sizes of one group in a kernel's packing. A word is 8 bytes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Bodies in a group.
    pub(super) width: usize,
    pub(super) lane_lines: usize,
    pub(super) source_words: usize,
    pub(super) partial_words: usize,
    pub(super) total_words: usize,
}

impl Shape {
    /// For vectors of `words` that hold `f32`s if `is_single`, with `sums` travelling for each body.
    fn new(words: usize, is_single: bool, sums: usize) -> Shape {
        let width = if is_single { 2 * words } else { words };
        Shape {
            width,
            lane_lines: width * 3 * words * size_of::<f64>() / size_of::<CacheLine>(),
            source_words: source::vectors(is_single) * words,
            partial_words: if is_single { sums * words } else { 0 },
            total_words: sums * width,
        }
    }

    /// That of the kernel which [`select`] gives on a processor that has it.
    pub(super) fn of(settings: &Settings, mutual: bool, want: Want) -> Shape {
        let sums = if mutual { 3 + usize::from(want == Want::Potential) } else { 0 };
        Shape::new(settings.simd.doubles(), settings.precision == Precision::Mixed, sums)
    }

    /// The pairs between two numbers of groups.
    pub(super) fn pairs(&self, home: usize, visiting: usize) -> f64 {
        (home * self.width) as f64 * (visiting * self.width) as f64
    }

    pub(super) fn groups(&self, bodies: usize) -> usize {
        bodies.div_ceil(self.width)
    }

    pub(super) fn parcel_words(&self) -> usize {
        self.source_words + self.partial_words + self.total_words
    }
}

/// The steps of an evaluation, in their order. No result depends on how the groups are cut up.
pub(super) trait Kernel: Send + Sync {
    fn shape(&self) -> &Shape;

    /// Packs the home bodies into `sources`, fills the rest with padding, and clears all sums.
    fn start(&self, home: &mut Home, sources: &mut [f64], sums: &mut Sums, scale: &Scale);

    /// Takes the pairs between each home group and the visiting group of the same number.
    fn meet_own(
        &self,
        home: &mut Home,
        visitors: &mut Visitors,
        partners: OwnPartners,
        scale: &Scale,
    );

    /// Takes the pairs between each home group and its partners among the visitors. Home sums take
    /// them in ascending order of group, and travelling sums in descending order.
    fn meet(&self, home: &mut Home, visitors: &mut Visitors, partners: Partners, scale: &Scale);

    /// Adds up the lanes of the home sums, and clears them.
    fn fold(&self, home: &mut Home);

    /// Moves the partial travelling sums into their totals.
    fn flush(&self, sums: &mut Sums);

    /// Adds the travelling `totals`, if there are any, and converts to the user's units.
    fn finish(&self, home: &mut Home, totals: &[f64], scale: &Scale);
}

/// The kernels without and with potentials, or `None` if the processor lacks the instructions.
pub(super) fn select(settings: &Settings, mutual: bool) -> Option<[Box<dyn Kernel>; 2]> {
    settings.simd.dispatch(Choice { precision: settings.precision, mutual })
}

struct Choice {
    precision: Precision,
    mutual: bool,
}

impl Routine for Choice {
    type Output = [Box<dyn Kernel>; 2];

    fn run<S: InstructionSet>(self, set: S) -> Self::Output {
        match (self.precision, self.mutual) {
            (Precision::Double, true) => both::<_, true>(Doubles(set)),
            (Precision::Double, false) => both::<_, false>(Doubles(set)),
            (Precision::Mixed, true) => both::<_, true>(Singles(set)),
            (Precision::Mixed, false) => both::<_, false>(Singles(set)),
        }
    }
}

fn both<L: Lanes, const MUTUAL: bool>(lanes: L) -> [Box<dyn Kernel>; 2] {
    [Box::new(Tiled::<L, MUTUAL, 3>::new(lanes)), Box::new(Tiled::<L, MUTUAL, 4>::new(lanes))]
}
