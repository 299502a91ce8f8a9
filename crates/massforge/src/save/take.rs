//! Taking a snapshot of one entity.

use std::sync::Arc;

use super::capture::{Capture, Scribe};
use super::wording::wording;
use crate::handles::{Row, Who};
use crate::rules::AttributeGroup;
use crate::saved::record::Party;
use crate::saved::shapes::Pairs;
use crate::saved::snapshot::{AttributeData, AuthoredTiming, EntityData, SavedBases};
use crate::saved::{AttributeSnapshot, EntitySnapshot, SaveKind, SnapshotFormat};
use crate::view::View;

impl SavedBases {
    fn of(view: View, row: Row) -> Self {
        let attributes = &view.rules.attributes;
        let group = |group| {
            let members =
                view.rules.stored_attributes().filter(|&id| attributes[id].group == group);
            let mut bases: Vec<_> = members
                .map(|id| (attributes.name(id).to_owned(), view.values(row, id).base))
                .collect();
            bases.sort();
            Pairs(bases)
        };
        let [vital, combat, support] =
            [AttributeGroup::Vital, AttributeGroup::Combat, AttributeGroup::Support].map(group);
        Self { vital, combat, support }
    }
}

impl AttributeSnapshot {
    pub(crate) fn of(view: View, row: Row) -> Self {
        let format = SaveKind::Attributes.newest_format();
        Self(Arc::new(AttributeData {
            format,
            schema: view.rules.schema,
            attributes: SavedBases::of(view, row),
        }))
    }
}

/// Keeps no handle: an outside source is cleared, and an outside target goes by its source ID.
struct Portable;

impl Scribe for Portable {
    type Name = String;

    fn name(&mut self, text: &str) -> String {
        text.to_owned()
    }

    fn source(_: Who) -> Party {
        Party::Nobody
    }

    fn target(view: View, who: Who) -> Party {
        Party::Outside(view.state.entities.source_id(who.row))
    }
}

impl EntitySnapshot {
    pub(crate) fn of(view: View, row: Row, format: SnapshotFormat) -> Self {
        let mut state = Capture { view, row, scribe: &mut Portable, as_stored: false }.record();
        if format < SnapshotFormat::V4 {
            state.cast = None;
            // Without their cast, these would never end.
            state.effects.retain(|effect| !effect.held_by_cast);
        }
        if format < SnapshotFormat::V3 {
            state.effects.clear();
        }
        if format < SnapshotFormat::V2 {
            state.regeneration.0.clear();
        }
        let cast_timing = view.state.casts.of(row).filter(|_| state.cast.is_some()).map(|slot| {
            let def = &view.rules.abilities[view.state.casts[slot].ability];
            AuthoredTiming {
                cast: def.cast.as_ref().map(wording),
                channel: def.channel.as_ref().map(wording),
            }
        });
        let (format, schema, attributes) =
            (format.number(), view.rules.schema, SavedBases::of(view, row));
        Self(Arc::new(EntityData { format, schema, attributes, state, cast_timing }))
    }
}
