//! Traces a hit or a heal back to the ability behind it.

use massforge::{
    Detail, EffectId, Entity, Event, EventId, EventKind, InstanceHandle, Origin, Rules,
};
use rustc_hash::FxHashMap;

/// An event under which a list of actions runs.
#[derive(Clone, Copy)]
struct Cause {
    id: EventId,
    /// Whose list it is.
    origin: Origin,
    credit: Origin,
}

/// What an event says of where it came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Trail {
    pub entity: Option<Entity>,
    pub other: Option<Entity>,
    origin: Option<Origin>,
    cause: Option<EventId>,
}

impl Trail {
    pub fn of(event: &Event) -> Self {
        let (entity, other) = (event.entity(), event.other());
        Self { entity, other, origin: event.origin(), cause: event.cause() }
    }
}

/// An effect is credited to the ability that applied it last, directly or through other effects. One
/// that came with a template, or in answer to a hit, stands for itself.
#[derive(Clone, Default)]
pub struct Credits {
    instances: FxHashMap<InstanceHandle, Origin>,
    /// For triggers, whose events name no instance.
    holders: FxHashMap<(Entity, EffectId), Origin>,
    /// Those of this instant, in order. Nothing has a cause at an earlier one.
    causes: Vec<Cause>,
}

impl Credits {
    /// The kinds that `note` needs.
    pub const KINDS: [EventKind; 8] = [
        EventKind::Activated,
        EventKind::Executed,
        EventKind::ChannelPulse,
        EventKind::Applied,
        EventKind::Reapplied,
        EventKind::Pulse,
        EventKind::Expired,
        EventKind::Removed,
    ];

    pub fn clear(&mut self) {
        self.instances.clear();
        self.holders.clear();
        self.causes.clear();
    }

    /// Becomes another again, and keeps its memory.
    pub fn return_to(&mut self, other: &Self) {
        self.instances.clone_from(&other.instances);
        self.holders.clone_from(&other.holders);
        self.causes.clear();
    }

    pub fn end_instant(&mut self) {
        self.causes.clear();
    }

    pub fn note(&mut self, event: &Event) {
        let (origin, credit) = match *event.detail() {
            Detail::Activated { ability, .. }
            | Detail::Executed { ability, .. }
            | Detail::ChannelPulse { ability, .. } => (Origin::Ability(ability), None),
            Detail::Applied { effect, instance, .. }
            | Detail::Reapplied { effect, instance, .. } => {
                let credit =
                    self.cause(event.cause()).map_or(Origin::Effect(effect), |cause| cause.credit);
                self.instances.insert(instance, credit);
                self.holders.extend(event.entity().map(|holder| ((holder, effect), credit)));
                (Origin::Effect(effect), Some(credit))
            }
            Detail::Pulse { effect, instance, .. } => {
                (Origin::Effect(effect), self.instances.get(&instance).copied())
            }
            Detail::Expired { effect, instance, .. } | Detail::Removed { effect, instance, .. } => {
                (Origin::Effect(effect), self.instances.remove(&instance))
            }
            _ => return,
        };
        self.causes.push(Cause { id: event.id(), origin, credit: credit.unwrap_or(origin) });
    }

    /// What a loss or a gain of this instant is credited to.
    pub fn of(&self, rules: &Rules, trail: &Trail) -> Option<Origin> {
        let Some(Origin::Effect(effect)) = trail.origin else { return trail.origin };
        let is_its_own =
            |cause: &Cause| cause.origin == Origin::Effect(effect) || rules.is_instant(effect);
        let mut parties = [trail.other, trail.entity].into_iter().flatten();
        let held = || parties.find_map(|party| self.holders.get(&(party, effect)).copied());
        let cause = self.cause(trail.cause).filter(is_its_own);
        cause.map(|cause| cause.credit).or_else(held).or(trail.origin)
    }

    fn cause(&self, id: Option<EventId>) -> Option<Cause> {
        let place = self.causes.binary_search_by_key(&id?, |cause| cause.id).ok()?;
        Some(self.causes[place])
    }
}
