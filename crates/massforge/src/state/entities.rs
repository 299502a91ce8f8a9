//! Which entities exist, their numbers, and how the host knows them.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::clock::LocalClock;
use super::fields::{Cells, CellsMut, Extent, Fields};
use crate::events::PresentKeys;
use crate::handles::{HostKey, Row, SourceId, Who};
use crate::ids::{Place, TemplateId};
use crate::rules::{ClockFields, Definitions, EntityFlags, Field};
use crate::store::{Column, flat_fields, prefetch};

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
    pub(crate) flags: EntityFlags,
    pub(crate) extent: Extent,
}

const _: () = assert!(size_of::<Header>() == 16);

impl Header {
    #[inline]
    pub(crate) fn template(&self) -> Place<TemplateId> {
        self.extent.template
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Entities {
    pub(crate) headers: Vec<Header>,
    /// Empty rows, reused from the back. One whose serials have run out never comes here.
    pub(crate) free: Vec<Row>,
    pub(crate) count: usize,
    pub(crate) fields: Fields,
    source_ids: Column<Option<SourceId>>,
    /// With the entity's serial, so that a host looking up a crowd's keys need not read its headers.
    keys: Column<Option<(HostKey, NonZeroU32)>>,
    /// The reverse of `keys`.
    by_key: FxHashMap<HostKey, Row>,
}

flat_fields!(Entities { headers, free, count, fields, source_ids, keys, by_key });

impl Entities {
    /// The last serial. The one above it belongs to [`Who::STRANGER`].
    pub(crate) const LAST_SERIAL: u32 = u32::MAX - 1;

    pub(crate) fn create(&mut self, rules: &Definitions, template: TemplateId) -> Row {
        let row = self.free.pop().unwrap_or_else(|| {
            self.make_vacant_rows(self.headers.len() + 1);
            Row(self.headers.len() as u32 - 1)
        });
        self[row].serial += 1;
        self.occupy(rules, row, template);
        row
    }

    pub(crate) fn destroy(&mut self, row: Row) {
        debug_assert!(self.has(row, EntityFlags::EXISTS));
        self.count -= 1;
        self[row].flags = EntityFlags::empty();
        self.fields.free(self[row].extent);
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
        let vacant = Header { serial: 0, flags: EntityFlags::empty(), extent: Extent::NONE };
        self.headers.resize(rows, vacant);
    }

    /// Puts an entity in a vacant row, with every field at its usual value.
    pub(crate) fn occupy(&mut self, rules: &Definitions, row: Row, template: TemplateId) {
        debug_assert!(!self.has(row, EntityFlags::EXISTS));
        self.count += 1;
        let extent = self.fields.allocate(rules, template);
        self[row] = Header { flags: EntityFlags::EXISTS, extent, ..self[row] };
    }

    #[inline(always)]
    pub(crate) fn cells(&self, row: Row) -> Cells<'_> {
        debug_assert!(self.has(row, EntityFlags::EXISTS));
        self.fields.cells(self[row].extent)
    }

    #[inline(always)]
    pub(crate) fn cells_mut(&mut self, row: Row) -> CellsMut<'_> {
        debug_assert!(self.has(row, EntityFlags::EXISTS));
        self.fields.cells_mut(self.headers[row.index()].extent)
    }

    #[inline]
    pub(crate) fn set(&mut self, row: Row, field: Field, value: i64) {
        if !self.cells_mut(row).try_set(field, value) {
            self.fields.widen_and_set(&mut self.headers[row.index()].extent, field, value);
        }
    }

    pub(crate) fn set_clock(&mut self, row: Row, fields: &ClockFields, clock: LocalClock) {
        let LocalClock { anchor, base, carry, rate, earlier_rate, jump } = clock;
        self.set(row, fields.anchor, anchor.flicks());
        self.set(row, fields.base, base.flicks());
        self.set(row, fields.carry, carry);
        self.set(row, fields.rate, rate.millionths());
        self.set(row, fields.earlier_rate, earlier_rate.millionths());
        self.set(row, fields.jump, jump.flicks());
    }

    /// The header of an entity that exists.
    #[inline(always)]
    pub(crate) fn header(&self, who: Who) -> Option<&Header> {
        let header = self.headers.get(who.row.index())?;
        (header.serial == who.serial && header.flags.contains(EntityFlags::EXISTS))
            .then_some(header)
    }

    /// Whether the entity exists and has any of the flags. A vacant row has none.
    #[inline(always)]
    pub(crate) fn listens(&self, who: Who, flags: EntityFlags) -> bool {
        let header = self.headers.get(who.row.index());
        header.is_some_and(|header| header.flags.intersects(flags) && header.serial == who.serial)
    }

    /// The row of an entity that exists.
    #[inline]
    pub(crate) fn find(&self, who: Who) -> Option<Row> {
        self.header(who).map(|_| who.row)
    }

    #[inline]
    pub(crate) fn who(&self, row: Row) -> Who {
        Who { row, serial: self[row].serial }
    }

    #[inline]
    pub(crate) fn prefetch(&self, row: Row) {
        prefetch(self.headers.get(row.index()));
    }

    /// Whether the entity has any of the flags.
    #[inline]
    pub(crate) fn has(&self, row: Row, flags: EntityFlags) -> bool {
        self[row].flags.intersects(flags)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.headers.len() as u32).map(Row).filter(|&row| self.has(row, EntityFlags::EXISTS))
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
        self.keys().of(who)
    }

    #[inline]
    pub(crate) fn keys(&self) -> PresentKeys<'_> {
        PresentKeys(self.keys.as_slice())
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
        let mut spec = crate::spec::RulesSpec::default();
        spec.templates.insert("unit".into(), Default::default());
        let (rules, mut entities) =
            (crate::rules::Rules::from_spec(&spec).unwrap(), Entities::default());
        let row = entities.create(&rules.0, rules.0.templates.id_at(0));
        entities[row].serial = Entities::LAST_SERIAL;
        entities.destroy(row);
        assert_ne!(entities.create(&rules.0, rules.0.templates.id_at(0)), row);
    }
}
