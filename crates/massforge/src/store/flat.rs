//! Plain vectors: copying them over storage that already exists, fetching ahead, and sparse columns.

use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::hash::{BuildHasher, Hash};

/// State that can be copied over an earlier copy without allocating.
///
/// A derived `Clone` would not do: its `clone_from` builds a new value.
pub(crate) trait Flat {
    fn copy_from(&mut self, source: &Self);

    /// The bytes that a copy moves.
    fn size(&self) -> usize;
}

/// Implements [`Flat`] field by field. Leaving a field out does not compile.
macro_rules! flat_fields {
    ($name:ident $(<$param:ident>)? { $($field:ident),* $(,)? }) => {
        impl $(<$param: Copy>)? $crate::store::Flat for $name $(<$param>)? {
            fn copy_from(&mut self, source: &Self) {
                let Self { $($field),* } = self;
                $($crate::store::Flat::copy_from($field, &source.$field);)*
            }

            fn size(&self) -> usize {
                0 $(+ $crate::store::Flat::size(&self.$field))*
            }
        }
    };
}

/// Implements [`Flat`] for types whose clone never allocates.
macro_rules! flat_values {
    ($($name:ty),* $(,)?) => {$(
        impl $crate::store::Flat for $name {
            fn copy_from(&mut self, source: &Self) {
                self.clone_from(source);
            }

            fn size(&self) -> usize {
                size_of::<Self>()
            }
        }
    )*};
}

macro_rules! flat_collections {
    ($($name:ident),*) => {$(
        impl<T: Clone> Flat for $name<T> {
            fn copy_from(&mut self, source: &Self) {
                self.clone_from(source);
            }

            fn size(&self) -> usize {
                self.len() * size_of::<T>()
            }
        }
    )*};
}

pub(crate) use {flat_fields, flat_values};

flat_values!(u32, u64, usize, crate::time::Time);
flat_collections!(Vec, VecDeque, BinaryHeap);

impl<K: Clone + Eq + Hash, V: Clone, S: Clone + BuildHasher> Flat for HashMap<K, V, S> {
    fn copy_from(&mut self, source: &Self) {
        // `clone_from` would trade a larger table for one of the source's size, only to grow again.
        if self.capacity().next_power_of_two() > source.capacity().next_power_of_two() {
            self.clear();
            self.extend(source.iter().map(|(key, value)| (key.clone(), value.clone())));
        } else {
            self.clone_from(source);
        }
    }

    fn size(&self) -> usize {
        self.capacity() * size_of::<(K, V)>()
    }
}

impl<T: Copy> Flat for Option<T> {
    fn copy_from(&mut self, source: &Self) {
        *self = *source;
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

impl<T: Flat, const N: usize> Flat for [T; N] {
    fn copy_from(&mut self, source: &Self) {
        self.iter_mut().zip(source).for_each(|(copy, source)| copy.copy_from(source));
    }

    fn size(&self) -> usize {
        self.iter().map(Flat::size).sum()
    }
}

/// How many scattered records to ask for together. Asking waits for each address to be translated, and
/// so a few must wait side by side, but too many stall the processor.
pub(crate) const BURST: usize = 16;

/// Starts loading a value's cache line, without waiting for it. Only x86-64 has a safe way to ask.
///
/// It goes to the second-level cache, which can wait on far more lines at once than the first can.
#[inline(always)]
pub(crate) fn prefetch<T>(value: Option<&T>) {
    let Some(value) = value else { return };
    #[cfg(target_arch = "x86_64")]
    safe_arch::prefetch_t1(value);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// One optional value for each row.
///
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
        prefetch(self.cells.get(row));
    }

    /// Leaves the default in the cell, and returns what was there.
    pub(crate) fn take(&mut self, row: usize) -> T {
        self.cells.get_mut(row).map(std::mem::take).unwrap_or_default()
    }
}
