//! Many growable lists in one vector.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use super::flat::{Column, flat_fields, prefetch};

/// A list lives in a block of `2 << class` items.
const CLASSES: usize = 25;
const CLASS_BITS: u32 = 5;

/// One list. An empty one holds no block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct List<T> {
    start: u32,
    len: u32,
    /// The class of its block, and above that how many items of the block lie unused before `start`.
    room: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { start: 0, len: 0, room: 0, item: PhantomData }
    }
}

impl<T> List<T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    fn class(&self) -> usize {
        (self.room % (1 << CLASS_BITS)) as usize
    }

    fn skipped(&self) -> u32 {
        self.room >> CLASS_BITS
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.len == 0 || self.skipped() + self.len == 2 << self.class()
    }
}

/// Each list is a slice, so it can be searched, and costs one cache miss to reach. Pushing takes
/// constant time on average, and so does removing at either end.
#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    items: Vec<T>,
    /// By class, where the free blocks start.
    free: [Vec<u32>; CLASSES],
}

flat_fields!(Lists<T> { items, free });

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Default::default() }
    }
}

impl<T: Copy> Lists<T> {
    #[inline]
    pub(crate) fn prefetch(&self, list: List<T>) {
        prefetch(self.items.get(list.start as usize));
    }

    #[inline]
    pub(crate) fn push(&mut self, list: &mut List<T>, item: T) {
        if list.is_full() {
            self.relocate(list, item);
        }
        self.items[list.range().end] = item;
        list.len += 1;
    }

    #[inline]
    pub(crate) fn insert(&mut self, list: &mut List<T>, at: usize, item: T) {
        self.push(list, item);
        if at + 1 < list.len() {
            let items = &mut self[*list][at..];
            items.copy_within(..items.len() - 1, 1);
            items[0] = item;
        }
    }

    /// Closes the gap from the nearer end.
    pub(crate) fn remove(&mut self, list: &mut List<T>, at: usize) -> T {
        let items = &mut self[*list];
        let item = items[at];
        if items.len() == 1 {
            self.clear(list);
            return item;
        }
        if at < items.len() / 2 {
            items.copy_within(..at, 1);
            list.start += 1;
            list.room += 1 << CLASS_BITS;
        } else {
            items.copy_within(at + 1.., at);
        }
        list.len -= 1;
        item
    }

    /// Visits the items in order, and drops those for which `keep` is false.
    pub(crate) fn retain(&mut self, list: &mut List<T>, mut keep: impl FnMut(&mut T) -> bool) {
        let (items, mut kept) = (&mut self[*list], 0);
        for at in 0..items.len() {
            if keep(&mut items[at]) {
                items[kept] = items[at];
                kept += 1;
            }
        }
        match kept {
            0 => self.clear(list),
            _ => list.len = kept as u32,
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self, list: &mut List<T>) {
        if list.len > 0 {
            self.free[list.class()].push(list.start - list.skipped());
            *list = List::default();
        }
    }

    /// Moves a list to a block that it half fills at most. The filler only initialises new memory.
    fn relocate(&mut self, list: &mut List<T>, filler: T) {
        let class = list.len.next_power_of_two().ilog2();
        let start = self.free[class as usize].pop().unwrap_or_else(|| {
            let start = self.items.len();
            self.items.resize(start + (2 << class), filler);
            u32::try_from(start).expect("memory runs out before 2³² items do")
        });
        let moved = List { start, len: list.len, room: class, item: PhantomData };
        if list.len > 0 {
            self.items.copy_within(list.range(), start as usize);
            self.clear(list);
        }
        *list = moved;
    }
}

impl<T> Index<List<T>> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &self.items[list.range()]
    }
}

impl<T> IndexMut<List<T>> for Lists<T> {
    #[inline]
    fn index_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.items[list.range()]
    }
}

/// An item that is found by a small number.
pub(crate) trait Keyed: Copy {
    fn key(&self) -> u32;
}

/// A list for each row, in the order of its items' keys.
#[derive(Clone, Debug)]
pub(crate) struct SortedLists<T> {
    rows: Column<List<T>>,
    lists: Lists<T>,
}

flat_fields!(SortedLists<T> { rows, lists });

impl<T> Default for SortedLists<T> {
    fn default() -> Self {
        Self { rows: Column::default(), lists: Lists::default() }
    }
}

/// Where the key is, or where it would go.
#[inline(always)]
fn search<T: Keyed>(items: &[T], key: u32) -> Result<usize, usize> {
    const SHORT: usize = 8;
    if items.len() > SHORT {
        return search_long(items, key);
    }
    match items.iter().position(|item| item.key() >= key) {
        Some(at) if items[at].key() == key => Ok(at),
        at => Err(at.unwrap_or(items.len())),
    }
}

#[inline(never)]
fn search_long<T: Keyed>(items: &[T], key: u32) -> Result<usize, usize> {
    // Keys are distinct and mostly dense, so the two ends leave few places for one, and few lines to miss.
    let (first, last) = (items[0].key(), items[items.len() - 1].key());
    let (Some(above_first), Some(below_last)) = (key.checked_sub(first), last.checked_sub(key))
    else {
        return Err(if key < first { 0 } else { items.len() });
    };
    let start = (items.len() - 1).saturating_sub(below_last as usize);
    let end = (items.len() - 1).min(above_first as usize);
    items[start..=end]
        .binary_search_by_key(&key, T::key)
        .map(|at| start + at)
        .map_err(|at| start + at)
}

impl<T: Keyed> SortedLists<T> {
    #[inline]
    pub(crate) fn of(&self, row: usize) -> &[T] {
        &self.lists[self.rows.get(row)]
    }

    /// The lists of the rows up to the last that ever had one.
    #[inline]
    pub(crate) fn by_row(&self) -> impl Iterator<Item = &[T]> {
        self.rows.as_slice().iter().map(|&list| &self.lists[list])
    }

    #[inline(always)]
    pub(crate) fn find(&self, row: usize, key: u32) -> Option<&T> {
        let items = self.of(row);
        search(items, key).ok().map(|at| &items[at])
    }

    /// The item with the key of `new`, which is `new` itself if there was none.
    #[inline]
    pub(crate) fn find_or_insert(&mut self, row: usize, new: T) -> &mut T {
        let list = self.rows.get_mut(row);
        let at = search(&self.lists[*list], new.key()).unwrap_or_else(|at| {
            self.lists.insert(list, at, new);
            at
        });
        &mut self.lists[*list][at]
    }

    #[inline]
    pub(crate) fn remove(&mut self, row: usize, key: u32) {
        let list = self.rows.get_mut(row);
        if let Ok(at) = search(&self.lists[*list], key) {
            self.lists.remove(list, at);
        }
    }

    pub(crate) fn clear(&mut self, row: usize) {
        self.lists.clear(&mut self.rows.take(row));
    }

    #[inline]
    pub(crate) fn prefetch_row(&self, row: usize) {
        self.rows.prefetch(row);
    }

    #[inline]
    pub(crate) fn prefetch_items(&self, row: usize) {
        self.lists.prefetch(self.rows.get(row));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Keyed for u32 {
        fn key(&self) -> u32 {
            *self
        }
    }

    #[test]
    fn the_search_agrees_with_a_binary_one() {
        let mut random = fastrand::Rng::with_seed(2);
        for density in [1, 5, 50, 95, 100] {
            let items = Vec::from_iter((5..100).filter(|_| random.u8(..100) < density));
            for key in 0..110 {
                assert_eq!(search(&items, key), items.binary_search(&key));
            }
        }
    }

    #[test]
    fn lists_act_as_vectors_and_reuse_their_blocks() {
        let (mut lists, mut random) = (Lists::default(), fastrand::Rng::with_seed(1));
        let mut pairs = [(); 4].map(|()| (List::default(), Vec::new()));
        for item in 0..20_000 {
            let (list, model) = &mut pairs[random.usize(..4)];
            match random.u8(..100) {
                0 => {
                    lists.retain(list, |item| *item % 3 == 0);
                    model.retain(|item| item % 3 == 0);
                }
                1..50 if !model.is_empty() => {
                    let at = random.usize(..model.len());
                    assert_eq!(lists.remove(list, at), model.remove(at));
                }
                _ => {
                    let at = random.usize(..=model.len());
                    lists.insert(list, at, item);
                    model.insert(at, item);
                }
            }
            assert_eq!(lists[*list], model[..]);
        }
        assert!(lists.items.len() < 2000, "{} items", lists.items.len());
    }
}
