//! Counted tags.

use crate::handles::Row;
use crate::ids::Tag;
use crate::store::{Keyed, SortedLists, flat_fields};
use crate::symbols::Symbols;

/// The most tags that are quicker to look through than one name is to look up.
const FEW: usize = 8;

/// One tag on one entity. It is dropped when its total is zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TagCount {
    pub(crate) tag: Tag,
    /// Its name's place in the order of interning. Lists are in that order, in which names are dense and new
    /// ones come last. A world's names only ever grow at the end, through a rollback too.
    place: u32,
    /// From the template and `add_tag`.
    pub(crate) own: u32,
    /// From instances and thresholds.
    pub(crate) held: u32,
    /// Both, and those of all the tags under it.
    total: u64,
}

impl Keyed for TagCount {
    fn key(&self) -> u32 {
        self.place
    }
}

impl TagCount {
    fn none(tag: Tag, symbols: &Symbols) -> Self {
        let place = symbols.position(tag.0).expect("a tag is checked before it is held") as u32;
        Self { tag, place, own: 0, held: 0, total: 0 }
    }

    /// The count without that of the tags under it.
    #[inline]
    pub(crate) fn direct(&self) -> u64 {
        u64::from(self.own) + u64::from(self.held)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tags {
    pub(super) counts: SortedLists<TagCount>,
}

flat_fields!(Tags { counts });

impl Tags {
    /// In the order in which their names were interned, which must never show.
    #[inline]
    pub(crate) fn of(&self, row: Row) -> impl Iterator<Item = &TagCount> {
        self.counts.of(row.index()).iter().filter(|count| count.direct() > 0)
    }

    /// The same for every entity.
    #[inline]
    pub(crate) fn by_row(&self) -> impl Iterator<Item = (Row, impl Iterator<Item = &TagCount>)> {
        let rows = self.counts.by_row().map(|all| all.iter().filter(|count| count.direct() > 0));
        (0..).map(Row).zip(rows)
    }

    /// The count of a tag and of all those under it.
    #[inline]
    pub(crate) fn count(&self, row: Row, tag: Tag, symbols: &Symbols) -> u32 {
        let count = match self.counts.of(row.index()) {
            few if few.len() <= FEW => few.iter().find(|count| count.tag == tag),
            _ => self.among_many(row, tag, symbols),
        };
        count.map_or(0, |count| u32::try_from(count.total).unwrap_or(u32::MAX))
    }

    #[inline(never)]
    fn among_many(&self, row: Row, tag: Tag, symbols: &Symbols) -> Option<&TagCount> {
        self.counts.find(row.index(), symbols.position(tag.0)? as u32)
    }

    /// Returns whether the entity gained the tag or lost it. Only then can it have gained or lost a parent.
    pub(crate) fn change(
        &mut self,
        row: Row,
        tag: Tag,
        symbols: &Symbols,
        change: impl FnOnce(&mut TagCount),
    ) -> bool {
        let none = TagCount::none(tag, symbols);
        let count = self.counts.find_or_insert(row.index(), none);
        let (had, before) = (count.total > 0, count.direct());
        change(count);
        let after = count.direct();
        count.total = count.total + after - before;
        let has = count.total > 0;
        if !has {
            self.counts.remove(row.index(), none.place);
        }
        for parent in symbols.lineage(tag.0).skip(1) {
            let none = TagCount::none(Tag(parent), symbols);
            let count = self.counts.find_or_insert(row.index(), none);
            count.total = count.total + after - before;
            if count.total == 0 {
                self.counts.remove(row.index(), none.place);
            }
        }
        had != has
    }

    pub(crate) fn clear(&mut self, row: Row) {
        self.counts.clear(row.index());
    }
}
