//! What the plugin tells the game. Each is both a message and an event to observe.

use bevy_ecs::prelude::*;
use massforge::{DamageKindId, Detail, Number, TemplateId};

use crate::labels::Labels;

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
    /// The labels of a hit or a heal.
    pub labels: Labels,
    /// It was published before a rollback, and its frame is being played again. Act on it if you
    /// change state that was rolled back too, and skip it if you show or sound something.
    pub replayed: bool,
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
    /// The kind of damage, if it had one.
    pub kind: Option<DamageKindId>,
    /// Its labels, such as one that a hook adds to a critical hit.
    pub labels: Labels,
    /// What shields took.
    pub absorbed: Number,
    /// What was left when the attribute reached its minimum.
    pub overkill: Number,
    /// As in [`GameplayEvent::replayed`].
    pub replayed: bool,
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
    /// Its labels.
    pub labels: Labels,
    /// What was left when it reached its maximum.
    pub overheal: Number,
    /// As in [`GameplayEvent::replayed`].
    pub replayed: bool,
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
    /// As in [`GameplayEvent::replayed`].
    pub replayed: bool,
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
pub(crate) trait Shown: Sized + for<'a> Event<Trigger<'a>: Default> {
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
    fn from_event(told: &GameplayEvent) -> Option<Self> {
        let GameplayEvent { entity, other: source, labels, replayed, .. } = *told;
        let Detail::Damaged { amount, kind, absorbed, overkill, .. } = *told.event.detail() else {
            return None;
        };
        Some(Self { entity, source, amount, kind, labels, absorbed, overkill, replayed })
    }
}

impl Shown for Healed {
    #[inline]
    fn from_event(told: &GameplayEvent) -> Option<Self> {
        let GameplayEvent { entity, other: source, labels, replayed, .. } = *told;
        let Detail::Healed { amount, overheal, .. } = *told.event.detail() else { return None };
        Some(Self { entity, source, amount, labels, overheal, replayed })
    }
}

impl Shown for Died {
    #[inline]
    fn from_event(told: &GameplayEvent) -> Option<Self> {
        let GameplayEvent { entity, other: killer, replayed, .. } = *told;
        let died = matches!(told.event.detail(), Detail::Died { .. });
        died.then_some(Self { entity, killer, replayed })
    }
}

pub(crate) type Trigger = fn(&mut World, &GameplayEvent);

pub(crate) fn trigger_if_observed<E: Shown>(world: &World) -> Option<Trigger> {
    world.event_key::<E>()?;
    Some(|world, told| E::from_event(told).into_iter().for_each(|event| world.trigger(event)))
}
