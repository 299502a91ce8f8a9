//! What the plugin tells the game. Each is both a message and an event to observe.

use bevy_ecs::prelude::*;
use massforge::{Detail, Number, TemplateId};

/// Any event of the kinds that the plugin [publishes](crate::MassforgePlugin::with_events), in the
/// engine's one order.
#[derive(Message, EntityEvent, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameplayEvent {
    /// Whom it is about: the owner, victim or caster.
    pub entity: Entity,
    /// The second party, if it was still a combatant: the source, attacker, healer, killer, target or summoner.
    pub other: Option<Entity>,
    /// The engine's own event, with its time, cause and details.
    pub event: massforge::Event,
}

/// A combatant was hit.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damaged {
    /// The victim.
    pub entity: Entity,
    /// The attacker.
    pub source: Option<Entity>,
    /// What the attribute lost.
    pub amount: Number,
}

/// A combatant was healed.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Healed {
    /// Who was healed.
    pub entity: Entity,
    /// The healer.
    pub source: Option<Entity>,
    /// What the attribute gained.
    pub amount: Number,
}

/// A combatant died. If its template despawns it, the entity stays until
/// [`GameplaySystems::Despawn`](crate::GameplaySystems::Despawn).
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Died {
    /// Who died.
    pub entity: Entity,
    /// The killer.
    pub killer: Option<Entity>,
}

/// The rules summoned a combatant, and this is its new entity. Give it a position and a look here.
///
/// It is published whichever kinds of event are. The entity is despawned when the summon is.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summoned {
    /// The summon.
    pub entity: Entity,
    /// Who summoned it.
    pub summoner: Option<Entity>,
    /// What it is.
    pub template: TemplateId,
}

/// The first rules, or edited ones, are now running.
#[derive(Message, Event, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RulesLoaded;

/// The rules asset could not be used, so the game goes on with the rules that it had.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RulesRejected {
    /// What was logged: every mistake, each with its file and line.
    pub reason: String,
}

/// One of the ways in which Bevy is shown an engine event.
pub(crate) trait Shown: Message + for<'a> Event<Trigger<'a>: Default> {
    fn from_event(event: &GameplayEvent) -> Option<Self>;
}

impl Shown for GameplayEvent {
    #[inline]
    fn from_event(event: &GameplayEvent) -> Option<Self> {
        Some(event.clone())
    }
}

impl Shown for Damaged {
    #[inline]
    fn from_event(event: &GameplayEvent) -> Option<Self> {
        let Detail::Damaged { amount, .. } = *event.event.detail() else { return None };
        Some(Self { entity: event.entity, source: event.other, amount })
    }
}

impl Shown for Healed {
    #[inline]
    fn from_event(event: &GameplayEvent) -> Option<Self> {
        let Detail::Healed { amount, .. } = *event.event.detail() else { return None };
        Some(Self { entity: event.entity, source: event.other, amount })
    }
}

impl Shown for Died {
    #[inline]
    fn from_event(event: &GameplayEvent) -> Option<Self> {
        let died = matches!(event.event.detail(), Detail::Died { .. });
        died.then_some(Self { entity: event.entity, killer: event.other })
    }
}
