//! Traces a hit or a heal back to the ability behind it.

use massforge::{
    Detail, EffectId, Entity, Event, EventId, EventKind, InstanceHandle, Origin, Rules, Time,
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

/// An effect is credited to the ability that applied it last, directly or through other effects. One
/// that came with a template, or in answer to a hit, stands for itself.
#[derive(Default)]
pub struct Credits {
    instances: FxHashMap<InstanceHandle, Origin>,
    /// For triggers, whose events name no instance.
    holders: FxHashMap<(Entity, EffectId), Origin>,
    /// Those of `instant`, in order. Nothing has a cause at an earlier one.
    causes: Vec<Cause>,
    instant: Time,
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

    pub fn note(&mut self, event: &Event) {
        if std::mem::replace(&mut self.instant, event.time()) != event.time() {
            self.causes.clear();
        }
        let (origin, credit) = match *event.detail() {
            Detail::Activated { ability, .. }
            | Detail::Executed { ability, .. }
            | Detail::ChannelPulse { ability, .. } => (Origin::Ability(ability), None),
            Detail::Applied { effect, instance, .. }
            | Detail::Reapplied { effect, instance, .. } => {
                let credit = self.cause(event).map_or(Origin::Effect(effect), |cause| cause.credit);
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

    /// Whom a hit or a heal is credited to.
    pub fn of(&self, rules: &Rules, event: &Event) -> Option<Origin> {
        let Some(Origin::Effect(effect)) = event.origin() else { return event.origin() };
        let is_its_own =
            |cause: &Cause| cause.origin == Origin::Effect(effect) || rules.is_instant(effect);
        let mut parties = [event.other(), event.entity()].into_iter().flatten();
        let held = || parties.find_map(|party| self.holders.get(&(party, effect)).copied());
        self.cause(event)
            .filter(is_its_own)
            .map(|cause| cause.credit)
            .or_else(held)
            .or(event.origin())
    }

    fn cause(&self, event: &Event) -> Option<Cause> {
        let place = self.causes.binary_search_by_key(&event.cause()?, |cause| cause.id).ok()?;
        Some(self.causes[place])
    }
}
