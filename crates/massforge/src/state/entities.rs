//! Which entities exist, and how the host knows them.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::handles::{HostKey, Row, SourceId, Who};
use crate::ids::TemplateId;
use crate::rules::Definitions;
use crate::store::{Column, flat_fields, prefetch};

bitflags::bitflags! {
    /// What an entity is and has, so that a hot path can skip the rest after reading eight bytes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const EXISTS = 1;
        const DEAD = 1 << 1;
        /// A lethal attribute is at its minimum, and the death check has yet to run.
        const DOOMED = 1 << 2;
        const REGENERATES = 1 << 3;
        /// It is being spawned or restored, so its thresholds run no actions.
        const FORMING = 1 << 4;
        const MODIFIERS = 1 << 5;
        const SHIELDS = 1 << 6;
        const TRIGGERS = 1 << 7;
        const SUSPENDABLE = 1 << 8;
        const IMMUNITY = 1 << 9;
        /// Its last change left thresholds on the wrong side. Only saving reads this.
        const UNSTABLE = 1 << 10;
        /// The traits that come from an entity's instances, suspended or not.
        const FROM_INSTANCES = Self::MODIFIERS.bits()
            | Self::SHIELDS.bits()
            | Self::TRIGGERS.bits()
            | Self::SUSPENDABLE.bits()
            | Self::IMMUNITY.bits();
    }
}

impl Definitions {
    /// The most entities that a world may hold, chosen so that their values fit in 4 GiB.
    pub(crate) fn entity_limit(&self) -> usize {
        (1 << 29) / self.attributes.len().max(32)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    /// Of the entity in the row, or of the last one that was.
    pub(crate) serial: u32,
    pub(crate) traits: Traits,
    pub(crate) template: TemplateId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Entities {
    pub(crate) headers: Vec<Header>,
    /// Empty rows, reused from the back. One whose serials have run out never comes here.
    pub(crate) free: Vec<Row>,
    pub(crate) count: usize,
    source_ids: Column<Option<SourceId>>,
    /// With the entity's serial, so that a host looking up a crowd's keys need not read its headers.
    keys: Column<Option<(HostKey, NonZeroU32)>>,
    /// The reverse of `keys`.
    by_key: FxHashMap<HostKey, Row>,
}

flat_fields!(Entities { headers, free, count, source_ids, keys, by_key });

impl Entities {
    /// The last serial. The one above it belongs to [`Who::STRANGER`].
    pub(crate) const LAST_SERIAL: u32 = u32::MAX - 1;

    pub(crate) fn create(&mut self, template: TemplateId) -> Row {
        self.count += 1;
        let header = |serial| Header { serial, traits: Traits::EXISTS, template };
        if let Some(row) = self.free.pop() {
            self[row] = header(self[row].serial + 1);
            row
        } else {
            self.headers.push(header(1));
            Row(self.headers.len() as u32 - 1)
        }
    }

    pub(crate) fn destroy(&mut self, row: Row) {
        self.count -= 1;
        self[row].traits = Traits::empty();
        self.source_ids.take(row.index());
        self.set_key(row, None);
        self.release(row);
    }

    /// Whether no entity can follow the row's present or last one.
    pub(crate) fn is_last_of_row(&self, row: Row) -> bool {
        self[row].serial == Self::LAST_SERIAL
    }

    /// Lets an empty row be reused.
    pub(crate) fn release(&mut self, row: Row) {
        if !self.is_last_of_row(row) {
            self.free.push(row);
        }
    }

    /// For a loader, which then gives each row a serial, and either occupies or releases it.
    pub(crate) fn make_vacant_rows(&mut self, rows: usize) {
        self.headers
            .resize(rows, Header { serial: 0, traits: Traits::empty(), template: TemplateId(0) });
    }

    pub(crate) fn occupy(&mut self, row: Row, template: TemplateId) {
        self.count += 1;
        self[row] = Header { traits: Traits::EXISTS, template, ..self[row] };
    }

    /// The row of an entity that exists.
    #[inline]
    pub(crate) fn find(&self, who: Who) -> Option<Row> {
        let header = self.headers.get(who.row.index())?;
        (header.serial == who.serial && header.traits.contains(Traits::EXISTS)).then_some(who.row)
    }

    #[inline]
    pub(crate) fn who(&self, row: Row) -> Who {
        Who { row, serial: self[row].serial }
    }

    #[inline]
    pub(crate) fn prefetch(&self, row: Row) {
        prefetch(self.headers.get(row.index()));
    }

    #[inline]
    pub(crate) fn prefetch_key(&self, row: Row) {
        self.keys.prefetch(row.index());
    }

    /// Whether the entity has any of the traits.
    #[inline]
    pub(crate) fn has(&self, row: Row, traits: Traits) -> bool {
        self[row].traits.intersects(traits)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.headers.len() as u32).map(Row).filter(|&row| self.has(row, Traits::EXISTS))
    }

    pub(crate) fn source_id(&self, row: Row) -> Option<SourceId> {
        self.source_ids.get(row.index())
    }

    pub(crate) fn set_source_id(&mut self, row: Row, id: SourceId) {
        *self.source_ids.get_mut(row.index()) = Some(id);
    }

    pub(crate) fn key(&self, row: Row) -> Option<HostKey> {
        self.keys.get(row.index()).map(|(key, _)| key)
    }

    /// `None` also if the entity is gone.
    #[inline]
    pub(crate) fn key_of(&self, who: Who) -> Option<HostKey> {
        let (key, serial) = self.keys.get(who.row.index())?;
        (serial.get() == who.serial).then_some(key)
    }

    pub(crate) fn with_key(&self, key: HostKey) -> Option<Row> {
        self.by_key.get(&key).copied()
    }

    /// No other entity may have the key.
    pub(crate) fn set_key(&mut self, row: Row, key: Option<HostKey>) {
        if let Some((old, _)) = self.keys.take(row.index()) {
            self.by_key.remove(&old);
        }
        if let Some(key) = key {
            let serial = NonZeroU32::new(self[row].serial).expect("serials count from 1");
            *self.keys.get_mut(row.index()) = Some((key, serial));
            self.by_key.insert(key, row);
        }
    }
}

impl Index<Row> for Entities {
    type Output = Header;

    #[inline]
    fn index(&self, row: Row) -> &Header {
        &self.headers[row.index()]
    }
}

impl IndexMut<Row> for Entities {
    #[inline]
    fn index_mut(&mut self, row: Row) -> &mut Header {
        &mut self.headers[row.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_whose_serials_ran_out_is_never_reused() {
        let mut entities = Entities::default();
        let row = entities.create(TemplateId(0));
        entities[row].serial = Entities::LAST_SERIAL;
        entities.destroy(row);
        assert_ne!(entities.create(TemplateId(0)), row);
    }
}
