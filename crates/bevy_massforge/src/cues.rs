//! What a game shows and sounds, with the notes that the rules give for it.

use std::collections::HashMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use massforge::{
    Detail, EffectId, EventKind, EventKinds, InstanceHandle, Meta, Number, Origin, Point,
};

use crate::calls::{Measures, coordinates};
use crate::events::GameplayEvent;
use crate::gameplay::Gameplay;

/// Something to show or sound. It comes once, however often a rollback plays its frame again.
///
/// Each lasting effect that has `meta` gives cues, and so does the action `cue`. They are published
/// if [`EventKind::Cue`] is.
#[derive(Message, EntityEvent, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GameplayCue {
    /// Where to show it.
    pub entity: Entity,
    /// Who caused it.
    pub source: Option<Entity>,
    /// What happened.
    pub kind: CueKind,
    /// The name of the effect, or the one that the action gives.
    pub name: Arc<str>,
    /// The effect's `meta`, or that of the effect or ability that ran the action. It may be an empty table.
    pub meta: Arc<Meta>,
    place: Option<Point>,
    inputs: Measures,
}

impl GameplayCue {
    /// One of the numbers that the action `cue` passed.
    pub fn input(&self, name: &str) -> Option<Number> {
        self.inputs.get(name)
    }

    /// Where the action `cue` happened, if the game said, as a `Vec3` say: where a projectile landed.
    pub fn place<V: From<[f32; 3]>>(&self) -> Option<V> {
        self.place.map(coordinates)
    }
}

/// The occasion of a [`GameplayCue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CueKind {
    /// An instance began, or a load brought it.
    Began(InstanceHandle),
    /// It pulsed.
    Pulsed(InstanceHandle),
    /// It ran out or was removed, or a load replaced it.
    Ended(InstanceHandle),
    /// The rules ran the action `cue`.
    Action,
}

struct Notes {
    name: Arc<str>,
    meta: Arc<Meta>,
}

/// The definitions that have `meta`, in a form that cues can share.
pub(crate) struct Cues {
    notes: HashMap<Origin, Notes>,
    no_meta: Arc<Meta>,
}

impl Cues {
    pub(crate) fn new(rules: &massforge::Rules) -> Self {
        let effects =
            rules.effects().map(|id| (Origin::Effect(id), rules.name(id), rules.meta(id)));
        let abilities =
            rules.abilities().map(|id| (Origin::Ability(id), rules.name(id), rules.meta(id)));
        let notes = effects.chain(abilities).filter_map(|(origin, name, meta)| {
            Some((origin, Notes { name: name.into(), meta: Arc::new(meta?.clone()) }))
        });
        Self { notes: notes.collect(), no_meta: Arc::new(Meta::Table(Default::default())) }
    }

    /// The kinds of event that give cues under these rules.
    pub(crate) fn kinds(&self) -> EventKinds {
        use EventKind::{Applied, Cue, Expired, Pulse, Removed};
        if self.has_effects() { Cue | Applied | Pulse | Expired | Removed } else { Cue.into() }
    }

    #[cfg(feature = "replicon")]
    pub(crate) fn has(&self, effect: EffectId) -> bool {
        self.notes.contains_key(&Origin::Effect(effect))
    }

    fn has_effects(&self) -> bool {
        self.notes.keys().any(|origin| matches!(origin, Origin::Effect(_)))
    }

    pub(crate) fn of_event(
        &self,
        told: &GameplayEvent,
        gameplay: &Gameplay,
    ) -> Option<GameplayCue> {
        let GameplayEvent { entity, other: source, ref event, .. } = *told;
        let (effect, kind) = match *event.detail() {
            // A client begins and ends them by its state.
            Detail::Applied { .. } | Detail::Expired { .. } | Detail::Removed { .. }
                if !gameplay.is_authority() =>
            {
                return None;
            }
            Detail::Applied { effect, instance, .. } => (effect, CueKind::Began(instance)),
            Detail::Pulse { effect, instance, .. } => (effect, CueKind::Pulsed(instance)),
            Detail::Expired { effect, instance, .. } | Detail::Removed { effect, instance, .. } => {
                (effect, CueKind::Ended(instance))
            }
            Detail::Cue { cue, .. } => {
                let engine = gameplay.engine();
                let notes = event.origin().and_then(|origin| self.notes.get(&origin));
                return Some(GameplayCue {
                    entity,
                    source,
                    kind: CueKind::Action,
                    name: engine.name(cue).into(),
                    meta: notes.map_or(&self.no_meta, |notes| &notes.meta).clone(),
                    place: event.place(),
                    inputs: Measures::new(event.inputs(), |input| engine.name(input)),
                });
            }
            _ => return None,
        };
        self.of_effect(effect, kind, entity, source)
    }

    /// A cue for each instance that there is.
    pub(crate) fn of_all(
        &self,
        gameplay: &Gameplay,
        kind: fn(InstanceHandle) -> CueKind,
    ) -> Vec<GameplayCue> {
        let of_one = |(handle, entity)| {
            gameplay.engine().effects(handle).filter_map(move |status| {
                let source = status.source.and_then(|source| gameplay.entity(source));
                self.of_effect(status.effect, kind(status.instance), entity, source)
            })
        };
        if self.has_effects() { gameplay.pairs().flat_map(of_one).collect() } else { Vec::new() }
    }

    pub(crate) fn of_effect(
        &self,
        effect: EffectId,
        kind: CueKind,
        entity: Entity,
        source: Option<Entity>,
    ) -> Option<GameplayCue> {
        let Notes { name, meta } = self.notes.get(&Origin::Effect(effect))?;
        let (name, meta) = (name.clone(), meta.clone());
        Some(GameplayCue {
            entity,
            source,
            kind,
            name,
            meta,
            place: None,
            inputs: Measures::default(),
        })
    }
}
