//! How one X-plane of a field lies in memory.
//!
//! It holds three components, each as rows along y or z. A row is its real parts and then its
//! imaginary parts, each padded with zeros to whole blocks.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use ringfield_compute::prefetch;

use crate::Complex;
use crate::grid::{Axis, Grid};

/// Samples that share one entry in the table of materials. Every vector's width divides it.
pub(crate) const BLOCK: usize = 8;
/// Zeros before and after a plane, so that a row can be read one sample off.
const MARGIN: usize = BLOCK;
/// The samples at the ends of a periodic row are done one by one, which costs about this many.
const SEAM_COST: usize = 24;

/// In bytes. Going to and fro between real and imaginary parts hides the stream from the processor.
const LOOK_AHEAD: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) struct PlaneLayout {
    /// The axis that rows run along: 1 or 2.
    pub(crate) along: usize,
    /// Rows in a component.
    pub(crate) rows: usize,
    /// Samples in a row, with the padding.
    pub(crate) padded: usize,
}

impl PlaneLayout {
    /// Rows run along whichever axis wastes less, which matters for thin and two-dimensional models.
    pub(crate) fn new(grid: &Grid) -> PlaneLayout {
        let padded = |axis: &Axis| axis.slots.next_multiple_of(BLOCK);
        let cost = |along: usize| {
            let axis = &grid.axes[along];
            (padded(axis) + BLOCK + SEAM_COST * usize::from(axis.is_periodic()))
                * grid.axes[3 - along].slots
        };
        let along = if cost(1) < cost(2) { 1 } else { 2 };
        PlaneLayout { along, rows: grid.axes[3 - along].slots, padded: padded(&grid.axes[along]) }
    }

    /// Complex samples in a plane, with the padding.
    pub(crate) fn samples(&self) -> usize {
        3 * self.rows * self.padded
    }

    /// Numbers in a plane.
    pub(crate) fn len(&self) -> usize {
        2 * (self.samples() + MARGIN)
    }

    /// The row, among all components', and the place in it of the sample at slots `[y, z]`.
    #[inline(always)]
    pub(crate) fn locate(&self, component: usize, slots: [usize; 2]) -> (usize, usize) {
        (component * self.rows + slots[2 - self.along], slots[self.along - 1])
    }

    /// The slots `[y, z]` of a place in one of a component's rows.
    #[inline]
    pub(crate) fn slots(&self, row: usize, place: usize) -> [usize; 2] {
        if self.along == 2 { [row, place] } else { [place, row] }
    }

    /// Where a row's real parts start.
    #[inline(always)]
    pub(crate) fn row_start(&self, row: usize) -> usize {
        MARGIN + 2 * row * self.padded
    }

    /// Where a sample's real part is.
    #[inline(always)]
    pub(crate) fn offset(&self, component: usize, slots: [usize; 2]) -> usize {
        let (row, place) = self.locate(component, slots);
        self.row_start(row) + place
    }

    #[inline(always)]
    pub(crate) fn get(&self, plane: &[f64], offset: usize) -> Complex {
        Complex::new(plane[offset], plane[offset + self.padded])
    }

    #[inline(always)]
    pub(crate) fn set(&self, plane: &mut [f64], offset: usize, value: Complex) {
        (plane[offset], plane[offset + self.padded]) = (value.re, value.im);
    }

    /// A row as vectors, read `shift` samples further on.
    #[inline(always)]
    pub(crate) fn row<'a, V: Pod>(&self, plane: &'a [f64], row: usize, shift: isize) -> Row<'a, V> {
        Row::new(&plane[self.row_start(row).wrapping_add_signed(shift)..][..2 * self.padded])
    }

    /// The same row of each component.
    #[inline(always)]
    pub(crate) fn rows_of<'a, V: Pod>(
        &self,
        plane: &'a [f64],
        row: usize,
        shift: isize,
    ) -> [Row<'a, V>; 3] {
        [
            self.row(plane, row, shift),
            self.row(plane, self.rows + row, shift),
            self.row(plane, 2 * self.rows + row, shift),
        ]
    }

    /// One of a component's rows, where −1 is the last and one past the last is the first.
    #[inline(always)]
    pub(crate) fn wrap_row(&self, row: isize) -> usize {
        if row < 0 {
            self.rows - 1
        } else if row as usize == self.rows {
            0
        } else {
            row as usize
        }
    }

    #[inline(always)]
    pub(crate) fn row_mut<'a, V: Pod>(&self, plane: &'a mut [f64], row: usize) -> RowMut<'a, V> {
        let (re, im) = plane[self.row_start(row)..][..2 * self.padded].split_at_mut(self.padded);
        RowMut { re: cast_slice_mut(re), im: cast_slice_mut(im) }
    }

    /// The vectors in a row.
    #[inline(always)]
    pub(crate) fn vectors<V>(&self) -> usize {
        self.padded * size_of::<f64>() / size_of::<V>()
    }
}

/// A vector of complex numbers, as its real and imaginary parts.
pub(crate) type Parts<V> = [V; 2];

#[derive(Clone, Copy)]
pub(crate) struct Row<'a, V> {
    re: &'a [V],
    im: &'a [V],
}

pub(crate) struct RowMut<'a, V> {
    re: &'a mut [V],
    im: &'a mut [V],
}

impl<'a, V: Pod> Row<'a, V> {
    #[inline(always)]
    pub(crate) fn new(numbers: &'a [f64]) -> Self {
        let half = numbers.len() / 2;
        Row { re: cast_slice(&numbers[..half]), im: cast_slice(&numbers[half..][..half]) }
    }

    /// [`Row::at`], in a pass over memory that will soon want the rows after this one.
    #[inline(always)]
    pub(crate) fn stream(&self, vector: usize) -> Parts<V> {
        prefetch(&self.re[vector], LOOK_AHEAD);
        prefetch(&self.im[vector], LOOK_AHEAD);
        self.at(vector)
    }

    #[inline(always)]
    pub(crate) fn at(&self, vector: usize) -> Parts<V> {
        [self.re[vector], self.im[vector]]
    }
}

impl<V: Pod> RowMut<'_, V> {
    #[inline(always)]
    pub(crate) fn at(&self, vector: usize) -> Parts<V> {
        [self.re[vector], self.im[vector]]
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, vector: usize, [re, im]: Parts<V>) {
        prefetch(&self.re[vector], LOOK_AHEAD);
        prefetch(&self.im[vector], LOOK_AHEAD);
        (self.re[vector], self.im[vector]) = (re, im);
    }
}
