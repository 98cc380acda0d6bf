//! Dense complex algebra: aligned storage, and `faer`'s products on one thread.

use std::ops::{Deref, DerefMut};

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use faer::traits::{ComplexField, Conjugate};
use faer::{Accum, MatMut, MatRef, Par};
use ringfield_compute::CacheLine;
use ringfield_compute::process::prefer_huge_pages;

use crate::Complex;

/// The numbers in a cache line. Every vector's width divides it.
pub(crate) const LINE: usize = size_of::<CacheLine>() / size_of::<Complex>();

/// Complex numbers that start on a cache line.
#[derive(Default)]
pub(crate) struct Numbers {
    lines: Vec<CacheLine>,
    len: usize,
}

impl Numbers {
    pub(crate) fn zeros(len: usize) -> Numbers {
        let mut numbers = Numbers::with_room(len);
        numbers.resize(len);
        numbers
    }

    /// Room that is not used takes no memory.
    pub(crate) fn with_room(len: usize) -> Numbers {
        let mut lines = Vec::with_capacity(len.div_ceil(LINE));
        prefer_huge_pages(&mut lines);
        Numbers { lines, len: 0 }
    }

    /// What is gained has any value.
    pub(crate) fn resize(&mut self, len: usize) {
        self.lines.resize(len.div_ceil(LINE).max(self.lines.len()), CacheLine::zeroed());
        self.len = len;
    }
}

impl Deref for Numbers {
    type Target = [Complex];

    #[inline]
    fn deref(&self) -> &[Complex] {
        &cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for Numbers {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Complex] {
        &mut cast_slice_mut(&mut self.lines)[..self.len]
    }
}

/// The start of `numbers` as a matrix, column after column.
#[inline]
pub(crate) fn matrix<T>(numbers: &[T], rows: usize, columns: usize) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(&numbers[..rows * columns], rows, columns)
}

#[inline]
pub(crate) fn matrix_mut<T>(numbers: &mut [T], rows: usize, columns: usize) -> MatMut<'_, T> {
    MatMut::from_column_major_slice_mut(&mut numbers[..rows * columns], rows, columns)
}

#[inline]
pub(crate) fn column<T>(numbers: &[T]) -> MatRef<'_, T> {
    matrix(numbers, numbers.len(), 1)
}

#[inline]
pub(crate) fn column_mut<T>(numbers: &mut [T]) -> MatMut<'_, T> {
    matrix_mut(numbers, numbers.len(), 1)
}

/// What a product does to its destination.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Set,
    SetNegative,
    Add,
    Subtract,
}

impl Effect {
    /// For the terms of a sum, counted from 0.
    pub(crate) fn of_term(number: usize) -> Effect {
        if number == 0 { Effect::Set } else { Effect::Add }
    }
}

#[inline]
pub(crate) fn multiply<T: ComplexField + From<f64>>(
    destination: MatMut<T>,
    effect: Effect,
    left: MatRef<impl Conjugate<Canonical = T>>,
    right: MatRef<T>,
) {
    let (keeps, factor) = match effect {
        Effect::Set => (Accum::Replace, 1.0),
        Effect::SetNegative => (Accum::Replace, -1.0),
        Effect::Add => (Accum::Add, 1.0),
        Effect::Subtract => (Accum::Add, -1.0),
    };
    faer::linalg::matmul::matmul(destination, keeps, left, right, T::from(factor), Par::Seq);
}

/// Σ |x|², in an order that the compiler can vectorise.
pub(crate) fn square(numbers: &[f64]) -> f64 {
    let (blocks, rest) = numbers.as_chunks::<8>();
    let sums =
        blocks.iter().fold([0.0; 8], |sums, x| std::array::from_fn(|n| sums[n] + x[n] * x[n]));
    sums.iter().sum::<f64>() + rest.iter().map(|x| x * x).sum::<f64>()
}
