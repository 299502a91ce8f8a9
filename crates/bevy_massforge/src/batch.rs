//! The events of one call on the engine, with Bevy's entities in place of its handles.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use massforge::{AttributeId, Detail, EventKinds, Number, Warning};

use crate::events::GameplayEvent;
use crate::gameplay::{Gameplay, entity_for};

/// Stands for what was spawned straight into the engine, and so has no Bevy entity.
const NOBODY: Entity = Entity::PLACEHOLDER;

pub(crate) struct Change {
    handle: Option<massforge::Entity>,
    pub(crate) entity: Entity,
    pub(crate) attribute: AttributeId,
    pub(crate) value: Number,
}

#[derive(Default)]
pub(crate) struct Batch {
    /// Those that the game asks for.
    pub(crate) events: Vec<GameplayEvent>,
    pub(crate) kinds: EventKinds,
    pub(crate) changes: Vec<Change>,
    pub(crate) restored: Vec<massforge::Entity>,
    pub(crate) warnings: Vec<Warning>,
    /// The entities behind handles that went stale during the call.
    pub(crate) departed: HashMap<massforge::Entity, Entity>,
    /// Those that the engine despawned by itself.
    pub(crate) doomed: Vec<Entity>,
}

impl Batch {
    pub(crate) fn fill(&mut self, gameplay: &mut Gameplay, published: EventKinds) {
        self.kinds = EventKinds::NONE;
        self.changes.clear();
        for event in gameplay.engine.drain_events() {
            self.note(&event);
            if published.contains(event.kind()) {
                self.kinds = self.kinds | event.kind();
                self.events.push(GameplayEvent { entity: NOBODY, other: None, event });
            }
        }
        self.find_entities(gameplay);
        self.departed.clear();
    }

    #[inline]
    fn note(&mut self, event: &massforge::Event) {
        let handle = event.entity();
        match *event.detail() {
            Detail::AttributeChanged { attribute, after, .. } => {
                self.changes.push(Change { handle, entity: NOBODY, attribute, value: after });
            }
            Detail::Despawned { key: Some(key), .. } => {
                self.departed.extend(handle.zip(entity_for(key)));
                self.doomed.extend(entity_for(key));
            }
            Detail::Restored { .. } => self.restored.extend(handle),
            Detail::Warning { warning, .. } => self.warnings.push(warning),
            _ => {}
        }
    }

    /// In a crowd each lookup misses the cache. Loops this short let the misses overlap.
    fn find_entities(&mut self, gameplay: &Gameplay) {
        let present = |handle: Option<_>| gameplay.entity(handle?);
        for change in &mut self.changes {
            change.entity = present(change.handle).unwrap_or(NOBODY);
        }
        let mut all_present = true;
        for told in &mut self.events {
            told.entity = present(told.event.entity()).unwrap_or(NOBODY);
            told.other = present(told.event.other());
            all_present &= told.entity != NOBODY;
        }
        if !all_present || !self.departed.is_empty() {
            self.find_departed();
        }
    }

    fn find_departed(&mut self) {
        let departed = |handle: Option<_>| self.departed.get(&handle?).copied();
        for change in self.changes.iter_mut().filter(|change| change.entity == NOBODY) {
            change.entity = departed(change.handle).unwrap_or(NOBODY);
        }
        self.events.retain_mut(|told| {
            told.other = told.other.or_else(|| departed(told.event.other()));
            if told.entity == NOBODY {
                told.entity = departed(told.event.entity()).unwrap_or(NOBODY);
            }
            told.entity != NOBODY
        });
    }
}
