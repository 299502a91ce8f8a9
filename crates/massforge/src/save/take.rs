//! Taking a snapshot of one entity.

use std::sync::Arc;

use super::codec::{Map, Named};
use super::kind::{SaveKind, SnapshotFormat};
use super::legacy;
use super::sections::common::Holder;
use super::sections::context::{Capture, NameWriter};
use super::sections::effects::EffectRecord;
use super::sections::record::EntityRecord;
use super::snapshot::{
    AttributeData, AttributeSnapshot, BasesByGroup, CastTiming, EntityData, EntitySnapshot,
};
use super::wording::wording;
use crate::handles::Row;
use crate::rules::{AttributeGroup, EntityFlags};
use crate::view::View;

impl BasesByGroup {
    fn capture(view: View, row: Row) -> Self {
        let rules = view.rules;
        // The death rule alone says who is restored dead, and a corpse may have lost the modifier
        // that killed it. Nothing is lost by this, since a revival replaces that base.
        let seems_alive = view.has(row, EntityFlags::DEAD) && !view.is_at_lethal_minimum(row);
        let emptied = rules.lethal.first().filter(|_| seems_alive);
        let base = |id| {
            if emptied == Some(&id) { view.bounds(row, id).min } else { view.values(row, id).base }
        };
        let group = |group| {
            let members =
                rules.stored_attributes().filter(|&id| rules.attributes[id].group == group);
            let mut bases =
                Map::from_iter(members.map(|id| (rules.attributes.name(id).to_owned(), base(id))));
            bases.sort();
            bases
        };
        let [vital, combat, support] =
            [AttributeGroup::Vital, AttributeGroup::Combat, AttributeGroup::Support].map(group);
        Self { vital, combat, support }
    }
}

impl AttributeSnapshot {
    pub(crate) fn capture(view: View, row: Row) -> Self {
        Self(Arc::new(AttributeData {
            format: SaveKind::Attributes.newest_format(),
            checksum: String::new(),
            schema: view.rules.schema,
            attributes: BasesByGroup::capture(view, row),
        }))
    }
}

impl EntityData {
    fn capture(view: View, row: Row) -> Self {
        let (mut names, mut record) = (NameWriter::default(), EntityRecord::default());
        record.capture(&mut Capture {
            view,
            row,
            names: &mut names,
            holder: Holder::Snapshot,
            as_stored: false,
        });
        let cast_timing = view.state.casts.of(row).map(|slot| {
            let def = &view.rules.abilities[view.state.casts[slot].ability];
            CastTiming {
                cast: def.cast.as_ref().map(wording),
                channel: def.channel.as_ref().map(wording),
            }
        });
        Self {
            format: SnapshotFormat::LATEST.number(),
            checksum: String::new(),
            schema: view.rules.schema,
            attributes: BasesByGroup::capture(view, row),
            state: Named { names: names.table, record },
            cast_timing,
        }
    }

    /// As much of it as an earlier format holds.
    fn cut_to(&self, format: SnapshotFormat) -> Self {
        let mut data = self.clone();
        let effects = &mut data.state.record.effects;
        // Unlinked, these would never end. Their aura gives them again.
        effects.retain(|effect| !effect.from_aura);
        effects.iter_mut().for_each(EffectRecord::approximate);
        let mut data = Self { format: format.number(), ..legacy::EntitySnapshot::part_of(&data) };
        let record = &mut data.state.record;
        if format < SnapshotFormat::V4 {
            (record.cast, data.cast_timing) = (None, None);
            // Without their cast, these would never end.
            record.effects.retain(|effect| !effect.held_by_cast);
        }
        if format < SnapshotFormat::V3 {
            record.effects.clear();
        }
        if format < SnapshotFormat::V2 {
            record.regeneration.clear();
        }
        data
    }
}

impl EffectRecord {
    /// Moves what only format 5 can tell apart to the nearest place that earlier ones have.
    fn approximate(&mut self) {
        if let Some(pulse) = &mut self.pulse {
            pulse.owed = pulse
                .debts
                .drain(..)
                .fold(pulse.owed, |owed, debt| owed.saturating_add(debt.pulses));
        }
        for capture in self.labelled_captures.drain(..) {
            if self.captures.iter().all(|&(attribute, _)| attribute != capture.attribute) {
                self.captures.push((capture.attribute, capture.value));
            }
        }
    }
}

impl EntitySnapshot {
    /// In format 4, which more releases read, unless the rules use what came later or it would lose something.
    pub(crate) fn capture(view: View, row: Row) -> Self {
        let whole = EntityData::capture(view, row);
        let older = (!view.rules.needs_format_5).then(|| whole.cut_to(SnapshotFormat::V4));
        Self(Arc::new(older.filter(|older| older.state == whole.state).unwrap_or(whole)))
    }

    pub(crate) fn capture_as(view: View, row: Row, format: SnapshotFormat) -> Self {
        let whole = EntityData::capture(view, row);
        Self(Arc::new(if format == SnapshotFormat::LATEST { whole } else { whole.cut_to(format) }))
    }
}
