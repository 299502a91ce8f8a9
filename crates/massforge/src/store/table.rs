//! Rows of equal width.

use std::ops::{Index, IndexMut};

use super::flat_fields;

pub(crate) const CELLS_PER_LINE: usize = 8;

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
    #[inline]
    pub(crate) fn reset(&mut self, row: usize) {
        let cells = row * self.width..(row + 1) * self.width;
        let existing = self.lines.len() * CELLS_PER_LINE;
        for cell in cells.start..cells.end.min(existing) {
            *cell_mut(&mut self.lines, cell) = T::default();
        }
        if cells.end > existing {
            let blank = Line([T::default(); CELLS_PER_LINE]);
            self.lines.resize(cells.end.div_ceil(CELLS_PER_LINE), blank);
        }
    }

    /// One column, for a loop over many rows.
    #[inline]
    pub(crate) fn column(&self, column: usize) -> impl Fn(usize) -> T {
        let (lines, width) = (&self.lines[..], self.width);
        move |row| *cell(lines, row * width + column)
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// A cell of a row that may never have been made.
    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> Option<T> {
        let cell = row * self.width + column;
        Some(self.lines.get(cell / CELLS_PER_LINE)?.0[cell % CELLS_PER_LINE])
    }

    /// Every cell, row after row. Defaults fill up the last line.
    #[inline]
    pub(crate) fn lines(&self) -> impl Iterator<Item = &[T; CELLS_PER_LINE]> {
        self.lines.iter().map(|line| &line.0)
    }

    #[inline]
    pub(crate) fn column_mut(&mut self, column: usize) -> ColumnMut<'_, T> {
        ColumnMut { lines: &mut self.lines, width: self.width, column }
    }

    #[inline]
    pub(crate) fn prefetch(&self, row: usize) {
        super::prefetch(self.lines.get(row * self.width / CELLS_PER_LINE));
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        self.lines.reserve((rows * self.width).div_ceil(CELLS_PER_LINE));
    }
}

#[inline(always)]
fn cell<T>(lines: &[Line<T>], cell: usize) -> &T {
    &lines[cell / CELLS_PER_LINE].0[cell % CELLS_PER_LINE]
}

#[inline(always)]
fn cell_mut<T>(lines: &mut [Line<T>], cell: usize) -> &mut T {
    &mut lines[cell / CELLS_PER_LINE].0[cell % CELLS_PER_LINE]
}

impl<T> Index<(usize, usize)> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        cell(&self.lines, row * self.width + column)
    }
}

impl<T> IndexMut<(usize, usize)> for Table<T> {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        cell_mut(&mut self.lines, row * self.width + column)
    }
}

/// One column of a table. Unlike the table, it stays in registers while a loop writes to it.
pub(crate) struct ColumnMut<'a, T> {
    lines: &'a mut [Line<T>],
    width: usize,
    column: usize,
}

impl<T> ColumnMut<'_, T> {
    #[inline(always)]
    pub(crate) fn at(&mut self, row: usize) -> &mut T {
        cell_mut(self.lines, row * self.width + self.column)
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, row: usize) {
        super::prefetch(self.lines.get((row * self.width + self.column) / CELLS_PER_LINE));
    }
}
