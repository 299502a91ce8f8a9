//! Copying state into storage that already exists.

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
