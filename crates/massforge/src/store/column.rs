//! One optional value for each row.

use super::flat_fields;

/// It grows only when a value is written, so a feature that a world does not use takes no memory.
#[derive(Clone, Debug)]
pub(crate) struct Column<T> {
    cells: Vec<T>,
}

flat_fields!(Column<T> { cells });

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { cells: Vec::new() }
    }
}

impl<T: Copy + Default> Column<T> {
    #[inline]
    pub(crate) fn get(&self, row: usize) -> T {
        self.cells.get(row).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, row: usize) -> &mut T {
        if row >= self.cells.len() {
            self.cells.resize(row + 1, T::default());
        }
        &mut self.cells[row]
    }

    /// The values of the rows up to the last that was written.
    #[inline]
    pub(crate) fn as_slice(&self) -> &[T] {
        &self.cells
    }

    #[inline]
    pub(crate) fn prefetch(&self, row: usize) {
        super::prefetch(self.cells.get(row));
    }

    /// Leaves the default in the cell, and returns what was there.
    pub(crate) fn take(&mut self, row: usize) -> T {
        self.cells.get_mut(row).map(std::mem::take).unwrap_or_default()
    }
}
