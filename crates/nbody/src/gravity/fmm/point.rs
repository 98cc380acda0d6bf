//! Cutting a set of bodies in two, across the middle of its longest side.
//!
//! Cells can act on each other only as far as their bodies share a softening, so ε² is a fourth
//! coordinate.

/// A position, and ε² with a number in its last 32 bits.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Point(pub(super) [f64; 4]);

const NUMBER: u64 = u32::MAX as u64;

/// The least and the greatest of each coordinate.
pub(super) type Bounds = [[f64; 4]; 2];

/// Points below `at` on `axis` come first.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) axis: usize,
    pub(super) at: f64,
}

impl Point {
    #[inline(always)]
    pub(super) fn new([x, y, z]: [f64; 3], softening_squared: f64, number: usize) -> Point {
        let fourth = (softening_squared + f64::MIN_POSITIVE).to_bits() & !NUMBER;
        Point([x, y, z, f64::from_bits(fourth | number as u64)])
    }

    #[inline(always)]
    pub(super) fn number(&self) -> usize {
        (self.0[3].to_bits() & NUMBER) as usize
    }

    #[inline(always)]
    pub(super) fn position(&self) -> [f64; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }
}

#[inline(always)]
pub(super) fn bounds(points: &[Point]) -> Bounds {
    let [mut low, mut high] = [points[0].0; 2];
    for point in points {
        for axis in 0..4 {
            low[axis] = if low[axis] < point.0[axis] { low[axis] } else { point.0[axis] };
            high[axis] = if high[axis] > point.0[axis] { high[axis] } else { point.0[axis] };
        }
    }
    for end in [&mut low, &mut high] {
        end[3] = f64::from_bits(end[3].to_bits() & !NUMBER);
    }
    [low, high]
}

/// Half the diagonal in space.
pub(super) fn half_diagonal([low, high]: &Bounds) -> f64 {
    0.5 * (0..3).map(|axis| (high[axis] - low[axis]).powi(2)).sum::<f64>().sqrt()
}

impl Cut {
    /// There is none between points that are all alike. A spread in ε² counts as the distance at which
    /// it would change a force by about `error`.
    pub(super) fn of([low, high]: &Bounds, error: f64) -> Option<Cut> {
        let mut sides = [0, 1, 2, 3].map(|axis| high[axis] - low[axis]);
        sides[3] = (sides[3] / error).sqrt();
        let axis = (1..4)
            .fold(0, |longest, axis| if sides[axis] > sides[longest] { axis } else { longest });
        let middle = 0.5 * low[axis] + 0.5 * high[axis];
        (sides[axis] > 0.0)
            .then_some(Cut { axis, at: if middle > low[axis] { middle } else { high[axis] } })
    }

    /// Gives the number of points that come first. It does not branch on them.
    #[inline(always)]
    pub(super) fn apply(self, points: &mut [Point]) -> usize {
        let mut first = 0;
        for next in 0..points.len() {
            let is_first = points[next].0[self.axis & 3] < self.at;
            points.swap(first, next);
            first += usize::from(is_first);
        }
        first
    }
}
