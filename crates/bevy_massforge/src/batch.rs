//! The events of one call on the engine, with Bevy's entities in place of its handles.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use massforge::{AttributeId, Detail, EventKinds, Number, Warning};

use crate::events::GameplayEvent;
use crate::gameplay::{Gameplay, entity_for};

/// Stands for what was spawned straight into the engine, and so has no Bevy entity.
const NOBODY: Entity = Entity::PLACEHOLDER;

/// The entities behind handles that went stale during the call.
type Departed = HashMap<massforge::Entity, Entity>;

pub(crate) struct Change {
    handle: Option<massforge::Entity>,
    pub(crate) entity: Entity,
    pub(crate) attribute: AttributeId,
    pub(crate) value: Number,
}

#[derive(Default)]
pub(crate) struct Batch {
    /// The two parties of each event that the game asks for, where they are still combatants.
    parties: Vec<(Option<Entity>, Option<Entity>)>,
    pub(crate) changes: Vec<Change>,
    pub(crate) restored: Vec<massforge::Entity>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) departed: Departed,
    /// Those that the engine despawned by itself.
    pub(crate) doomed: Vec<Entity>,
}

impl Batch {
    /// Notes what the plugin needs from the engine's events, and finds their entities.
    ///
    /// This comes before any is built, since a late despawn names the entity of an early hit.
    pub(crate) fn survey(&mut self, gameplay: &Gameplay, published: EventKinds) {
        self.changes.clear();
        self.parties.clear();
        let present = |handle: Option<_>| gameplay.entity(handle?);
        for event in gameplay.engine.peek_events() {
            let entity = present(event.entity());
            self.note(&event, entity);
            if published.contains(event.kind()) {
                self.parties.push((entity, present(event.other())));
            }
        }
        if !self.departed.is_empty() {
            for change in self.changes.iter_mut().filter(|change| change.entity == NOBODY) {
                change.entity = find(&self.departed, change.handle).unwrap_or(NOBODY);
            }
        }
    }

    #[inline]
    fn note(&mut self, event: &massforge::Event, entity: Option<Entity>) {
        let (handle, entity) = (event.entity(), entity.unwrap_or(NOBODY));
        match *event.detail() {
            Detail::AttributeChanged { attribute, after, .. } => {
                self.changes.push(Change { handle, entity, attribute, value: after });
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

    /// Takes the surveyed events from the engine, and hands over those that the game asks for.
    #[inline]
    pub(crate) fn drain(
        &self,
        gameplay: &mut Gameplay,
        published: EventKinds,
        mut tell: impl FnMut(GameplayEvent),
    ) {
        let mut parties = self.parties.iter();
        for event in gameplay.engine.drain_events() {
            if published.contains(event.kind())
                && let Some(&(entity, other)) = parties.next()
                && let Some(entity) = entity.or_else(|| find(&self.departed, event.entity()))
            {
                let other = other.or_else(|| find(&self.departed, event.other()));
                tell(GameplayEvent { entity, other, event });
            }
        }
    }
}

#[inline]
fn find(departed: &Departed, handle: Option<massforge::Entity>) -> Option<Entity> {
    departed.get(&handle?).copied()
}
