//! Saving a world.

use std::collections::BTreeMap;

use super::data::{Counters, WorldData};
use super::row::{Facts, PackedRow};
use super::rows::{Packer, Rows};
use super::terms::Terms;
use super::{WorldSave, saved_requests};
use crate::handles::Row;
use crate::ids::AttributeId;
use crate::rules::{EntityFlags, FlowFields};
use crate::save::capture::{Capture, Scribe};
use crate::saved::{SaveKind, SavedEntity};
use crate::time::Time;
use crate::view::View;

impl WorldSave {
    pub(crate) fn of(view: View) -> Self {
        let (rules, state) = (view.rules, view.state);
        let mut in_use = vec![false; rules.effects.len()];
        state.instances.iter().for_each(|(_, instance)| in_use[instance.effect.index()] = true);
        let effects = rules.effects.iter().filter(|(id, _)| in_use[id.index()]);
        Self(Box::new(WorldData {
            format: SaveKind::World.newest_format(),
            schema: rules.schema,
            clock: state.clock,
            random: state.random.0,
            counters: Counters {
                events: state.last_event.0,
                instances: state.instances.last_number.0,
                lifecycles: state.casts.last_lifecycle.0,
                tickets: state.requests.last_ticket.0,
            },
            host_names: state
                .symbols
                .names()
                .skip(rules.symbols.names().count())
                .map(str::to_owned)
                .collect(),
            effect_formulas: effects
                .map(|(id, def)| (rules.effects.name(id).to_owned(), Terms::of(def)))
                .collect(),
            entities: rows(view),
            vacant: vacant(view),
            requests: saved_requests(view).collect(),
            deaths: state.requests.deaths.iter().copied().map(SavedEntity).collect(),
            attachments: BTreeMap::new(),
        }))
    }
}

fn vacant(view: View) -> Vec<SavedEntity> {
    let entities = &view.state.entities;
    let all = (0..entities.headers.len() as u32).map(Row);
    let spent =
        all.filter(|&row| !entities.has(row, EntityFlags::EXISTS) && entities.is_last_of_row(row));
    spent.chain(entities.free.iter().copied()).map(|row| SavedEntity(entities.who(row))).collect()
}

fn rows(view: View) -> Rows {
    let names = &view.rules.attributes;
    let mut attributes =
        Vec::from_iter(view.rules.stored_attributes().filter(|_| view.state.entities.count > 0));
    attributes.sort_by_key(|&id| names.name(id));
    let mut packer = Packer::default();
    for row in view.state.entities.rows() {
        let saved = saved_row(view, row, &attributes, &mut packer);
        packer.push(&saved);
    }
    packer.finish(attributes.iter().map(|&id| names.name(id).to_owned()).collect())
}

fn saved_row(view: View, row: Row, attributes: &[AttributeId], packer: &mut Packer) -> PackedRow {
    let (state, now) = (view.state, view.now());
    // A crossing that is due but has not run must still be ahead of the saved values, or its actions would be lost.
    let cells = view.cells(row);
    let waiting = (cells.time(FlowFields::WAKE) <= now).then(|| cells.time(FlowFields::ANCHOR));
    let base = |&id: &AttributeId| match waiting {
        None if view.is_moving(row, id) => view.regenerated_base(row, id),
        _ => view.stored(row, id).base,
    };
    let cast = state.casts.of(row).map(|slot| &state.casts[slot]);
    PackedRow {
        entity: SavedEntity(state.entities.who(row)),
        template: packer.name(view.rules.templates.name(state.entities[row].template())),
        facts: Facts {
            dead: view.has(row, EntityFlags::DEAD),
            unstable: view.has(row, EntityFlags::UNSTABLE),
            key: state.entities.key(row),
            source_id: state.entities.source_id(row),
            regeneration_lag: waiting.map_or(Time::ZERO, |anchor| now - anchor),
            instances: state.instances.of(row).map(|(_, instance)| instance.number.0).collect(),
            lifecycle: cast.map(|cast| cast.lifecycle.0),
            ticket: cast.and_then(|cast| cast.ticket).map(|ticket| ticket.0),
        },
        attributes: attributes.iter().map(base).collect(),
        state: Capture { view, row, scribe: packer, as_stored: waiting.is_some() }.record(),
    }
}
