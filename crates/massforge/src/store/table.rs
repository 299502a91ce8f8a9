//! Rows of equal width.

use std::ops::{Index, IndexMut};

use super::flat_fields;

const CELLS_PER_LINE: usize = 8;

/// Aligned so that a row of eight numbers is one cache miss and not two.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Line<T>([T; CELLS_PER_LINE]);

/// Indexed by `(row, column)`. A table with no columns takes no memory.
#[derive(Clone, Debug)]
pub(crate) struct Table<T> {
    lines: Vec<Line<T>>,
    width: usize,
}

flat_fields!(Table<T> { lines, width });

impl<T: Copy + Default> Table<T> {
    pub(crate) fn new(width: usize) -> Self {
        Self { lines: Vec::new(), width }
    }

    /// Makes sure that the row exists, and fills it with the default.
    pub(crate) fn reset(&mut self, row: usize) {
        let lines = ((row + 1) * self.width).div_ceil(CELLS_PER_LINE);
        if self.lines.len() < lines {
            self.lines.resize(lines, Line([T::default(); CELLS_PER_LINE]));
        }
        for column in 0..self.width {
            self[(row, column)] = T::default();
        }
    }

    #[inline]
    pub(crate) fn prefetch(&self, row: usize) {
        super::prefetch(self.lines.get(row * self.width / CELLS_PER_LINE));
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        self.lines.reserve((rows * self.width).div_ceil(CELLS_PER_LINE));
    }
}

impl<T> Index<(usize, usize)> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        let cell = row * self.width + column;
        &self.lines[cell / CELLS_PER_LINE].0[cell % CELLS_PER_LINE]
    }
}

impl<T> IndexMut<(usize, usize)> for Table<T> {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        let cell = row * self.width + column;
        &mut self.lines[cell / CELLS_PER_LINE].0[cell % CELLS_PER_LINE]
    }
}
