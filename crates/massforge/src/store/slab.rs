//! Records with stable places, reused last freed first.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use super::flat::{flat_fields, prefetch};

/// The place of a `T`. It holds the index plus one, so that an `Option` of it is no larger.
pub(crate) struct Slot<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Slot<T> {
    #[inline]
    pub(crate) fn at(index: usize) -> Self {
        let above = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
        Self(above.expect("memory runs out before 2³² records do"), PhantomData)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

impl<T> PartialEq for Slot<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Slot<T> {}

impl<T> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slot({})", self.index())
    }
}

/// A freed record stays readable until its slot is reused.
#[derive(Clone, Debug)]
pub(crate) struct Slab<T> {
    records: Vec<T>,
    free: Vec<Slot<T>>,
    /// One bit a slot, so that visiting the records in use skips the free ones 64 at a time.
    used: Vec<u64>,
}

flat_fields!(Slab<T> { records, free, used });

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { records: Vec::new(), free: Vec::new(), used: Vec::new() }
    }
}

impl<T> Slab<T> {
    /// Stores what `make` builds from the record that had the slot before, if one did.
    #[inline]
    pub(crate) fn insert_after(&mut self, make: impl FnOnce(Option<&T>) -> T) -> Slot<T> {
        let slot = if let Some(slot) = self.free.pop() {
            self[slot] = make(Some(&self[slot]));
            slot
        } else {
            self.records.push(make(None));
            self.used.resize(self.records.len().div_ceil(64), 0);
            Slot::at(self.records.len() - 1)
        };
        self.used[slot.index() / 64] |= 1 << (slot.index() % 64);
        slot
    }

    pub(crate) fn insert(&mut self, record: T) -> Slot<T> {
        self.insert_after(|_| record)
    }

    pub(crate) fn free(&mut self, slot: Slot<T>) {
        self.used[slot.index() / 64] &= !(1 << (slot.index() % 64));
        self.free.push(slot);
    }

    #[inline]
    pub(crate) fn prefetch(&self, slot: Slot<T>) {
        prefetch(self.records.get(slot.index()));
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len() - self.free.len()
    }

    /// Every record, in use or not, at its slot's index.
    #[inline]
    pub(crate) fn as_slice(&self) -> &[T] {
        &self.records
    }

    pub(crate) fn spare(&self) -> usize {
        self.records.capacity() - self.len()
    }

    pub(crate) fn reserve(&mut self, records: usize) {
        self.records.reserve(records);
    }

    /// The records in use. Their order follows from history and must never show.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot<T>, &T)> {
        self.used.iter().enumerate().flat_map(move |(word, &bits)| {
            let set = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(set(bits), move |bits| set(bits & (bits - 1))).map(move |bits| {
                let index = word * 64 + bits.trailing_zeros() as usize;
                (Slot::at(index), &self.records[index])
            })
        })
    }
}

impl<T> Index<Slot<T>> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: Slot<T>) -> &T {
        &self.records[slot.index()]
    }
}

impl<T> IndexMut<Slot<T>> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, slot: Slot<T>) -> &mut T {
        &mut self.records[slot.index()]
    }
}
