//! Counted tags.

use super::Depth;
use crate::handles::Row;
use crate::ids::Tag;
use crate::store::{Column, List, Lists, flat_fields};
use crate::symbols::Symbols;

/// One tag on one entity, without its children. It is dropped when both counts are zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TagCount {
    pub(crate) tag: Tag,
    /// From the template and `add_tag`.
    pub(crate) own: u32,
    /// From instances and thresholds.
    pub(crate) held: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tags {
    heads: Column<List<TagCount>>,
    counts: Lists<TagCount>,
}

flat_fields!(Tags { heads, counts });

impl Tags {
    /// In an order that follows from history and must never show.
    pub(crate) fn of(&self, row: Row) -> impl Iterator<Item = &TagCount> {
        self.counts.iter(self.heads.get(row.index()))
    }

    /// The same for every entity.
    #[inline]
    pub(crate) fn by_row(&self) -> impl Iterator<Item = (Row, impl Iterator<Item = &TagCount>)> {
        (0..).map(Row).zip(self.heads.as_slice().iter().map(|&list| self.counts.iter(list)))
    }

    /// The count of a tag and of all those under it.
    pub(crate) fn count(&self, row: Row, tag: Tag, symbols: &Symbols) -> u32 {
        self.of(row)
            .filter(|count| symbols.is_under(count.tag.0, tag.0))
            .fold(0, |sum, count| count.own.saturating_add(count.held).saturating_add(sum))
    }

    pub(crate) fn change(&mut self, row: Row, tag: Tag, change: impl FnOnce(&mut TagCount)) {
        let list = self.heads.get_mut(row.index());
        let none = TagCount { tag, own: 0, held: 0 };
        let count = self.counts.find_or_push(list, |count| count.tag == tag, none);
        change(count);
        if (count.own, count.held) == (0, 0) {
            self.counts.retain(list, |count| count.tag != tag);
        }
    }

    #[inline]
    pub(super) fn prefetch(&self, row: Row, depth: Depth) {
        match depth {
            Depth::Heads => self.heads.prefetch(row.index()),
            Depth::Lists => self.counts.prefetch(self.heads.get(row.index())),
        }
    }

    pub(crate) fn clear(&mut self, row: Row) {
        self.counts.clear(&mut self.heads.take(row.index()));
    }
}
