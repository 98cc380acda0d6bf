//! A few hundred sums of a vector's entries with random signs, which keep its length to a tenth.
//!
//! Signs and buckets depend on an edge's place in the grid alone, and so not on the slabs.

use crate::Complex;
use crate::plane::{BLOCK, PlaneLayout};
use crate::workspace::scramble;

const GROUPS: usize = 32;
pub(super) const BUCKETS: usize = GROUPS * BLOCK;
/// Rows choose among this many patterns of signs.
const PATTERNS: usize = 16;

/// Each group's real and imaginary parts.
pub(super) type Buckets = [[[f64; BLOCK]; 2]; GROUPS];

pub(super) struct Sketch {
    layout: PlaneLayout,
    signs: Vec<f64>,
}

impl Sketch {
    pub(super) fn new(layout: PlaneLayout) -> Sketch {
        let sign = |number: usize| {
            if scramble((number % (PATTERNS / 2 * layout.padded)) as u64) & 1
                == u64::from(number < PATTERNS / 2 * layout.padded)
            {
                1.0
            } else {
                -1.0
            }
        };
        Sketch { layout, signs: (0..PATTERNS * layout.padded).map(sign).collect() }
    }

    /// A row's group of buckets, and its signs.
    #[inline(always)]
    fn choose(&self, x: usize, row: usize) -> (usize, &[f64]) {
        let bits = scramble(((x + 1) as u64) << 32 | row as u64) as usize;
        (
            bits % GROUPS,
            &self.signs[bits / GROUPS % PATTERNS * self.layout.padded..][..self.layout.padded],
        )
    }

    /// Adds the grid's plane `x`.
    #[inline(always)]
    pub(super) fn add_plane(&self, x: usize, plane: &[f64], buckets: &mut Buckets) {
        for row in 0..3 * self.layout.rows {
            let ((group, signs), values) =
                (self.choose(x, row), self.layout.row::<[f64; BLOCK]>(plane, row, 0));
            let [mut re, mut im] = buckets[group];
            for (k, signs) in signs.as_chunks::<BLOCK>().0.iter().enumerate() {
                let [a, b] = values.at(k);
                for lane in 0..BLOCK {
                    (re[lane], im[lane]) =
                        (re[lane] + signs[lane] * a[lane], im[lane] + signs[lane] * b[lane]);
                }
            }
            buckets[group] = [re, im];
        }
    }

    /// An edge's bucket and sign.
    pub(super) fn of_edge(&self, component: usize, [x, y, z]: [usize; 3]) -> (usize, f64) {
        let (row, place) = self.layout.locate(component, [y, z]);
        let (group, signs) = self.choose(x, row);
        (group * BLOCK + place % BLOCK, signs[place])
    }
}

pub(super) fn in_order(buckets: &Buckets) -> impl Iterator<Item = Complex> {
    buckets.iter().flat_map(|[re, im]| re.iter().zip(im).map(|(&re, &im)| Complex::new(re, im)))
}
