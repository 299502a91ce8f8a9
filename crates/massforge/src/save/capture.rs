//! Reading an entity's state into a record.

use smallvec::SmallVec;

use crate::handles::{Row, Who};
use crate::ids::{AttributeId, Input};
use crate::number::Number;
use crate::rules::{Definitions, EffectDef, RegenDef, TriggerEvent};
use crate::saved::record::{
    Party, Record, SavedAbility, SavedCast, SavedCharges, SavedEffect, SavedFlow, SavedModifier,
    SavedPulse, Timer,
};
use crate::saved::shapes::Pairs;
use crate::state::{CastSlot, Cooldown, Flow, InstanceFlags, InstanceSlot, Phase};
use crate::time::Time;
use crate::view::View;

/// What a snapshot and a world save write differently.
pub(super) trait Scribe {
    type Name;

    fn name(&mut self, text: &str) -> Self::Name;

    /// A source that is somebody else.
    fn source(who: Who) -> Party;

    /// A cast's target that is somebody else.
    fn target(view: View, who: Who) -> Party;
}

impl Definitions {
    /// The attributes whose bases are state, and not the result of a formula.
    pub(super) fn stored_attributes(&self) -> impl Iterator<Item = AttributeId> {
        self.attributes.iter().filter(|(_, def)| def.derived.is_none()).map(|(id, _)| id)
    }

    /// Each threshold's index, with its attribute and its place among that attribute's.
    pub(super) fn threshold_places(&self) -> impl Iterator<Item = (usize, (AttributeId, u32))> {
        let groups = self.thresholds.chunk_by(|one, other| one.attribute == other.attribute);
        groups.flat_map(|same| same.iter().map(|def| def.attribute).zip(0..)).enumerate()
    }

    pub(super) fn event_name(&self, event: TriggerEvent) -> &str {
        match event {
            TriggerEvent::Damaged => "damaged",
            TriggerEvent::DealtDamage => "dealt_damage",
            TriggerEvent::Healed => "healed",
            TriggerEvent::GotKill => "got_kill",
            TriggerEvent::Died => "died",
            TriggerEvent::UsedAbility => "used_ability",
            TriggerEvent::Interrupted => "interrupted",
            TriggerEvent::Custom(event) => self.events.name(event),
        }
    }
}

impl SavedFlow {
    fn of(rule: &RegenDef, flow: Flow) -> Self {
        match rule.interval {
            Some(length) => Self::Interval { length, elapsed: Time::from_flicks(flow.carry) },
            None => Self::Continuous { remainder: flow.carry },
        }
    }
}

pub(super) struct Capture<'a, S> {
    pub(super) view: View<'a>,
    pub(super) row: Row,
    pub(super) scribe: &'a mut S,
    /// Regeneration is taken as it was last stored, and not as of now.
    pub(super) as_stored: bool,
}

impl<S: Scribe> Capture<'_, S> {
    pub(super) fn record(&mut self) -> Record<S::Name> {
        let (view, row, now) = (self.view, self.row, self.view.now());
        let (rules, state) = (view.rules, view.state);
        let tags = state.tags.of(row).filter(|count| count.own > 0);
        let held = rules.threshold_places().filter(|&(index, _)| view.holds_threshold(row, index));
        let held = held.map(|(_, (attribute, place))| (rules.attributes.name(attribute), place));
        let abilities = state.abilities.of(row, now).map(|ability| {
            let charges = (ability.spent > 0).then(|| SavedCharges {
                stored: view.charges(row, ability.ability),
                recharge: timer(ability.recharge, now),
            });
            let cooldown = (ability.cooldown.ends > now).then(|| timer(ability.cooldown, now));
            let saved = SavedAbility { granted: ability.granted, cooldown, charges };
            (rules.abilities.name(ability.ability), saved)
        });
        let groups = state.abilities.groups_of(row, now);
        let as_stored = self.as_stored;
        let flows = view.flows(row).map(|(rule, flow)| {
            let flow = if as_stored { flow } else { view.regenerated(row, rule, flow).1 };
            (rules.attributes.name(rule.attribute), SavedFlow::of(rule, flow))
        });
        Record {
            tags: self.by_name(tags.map(|count| (state.symbols.name(count.tag.0), count.own))),
            thresholds: self.by_name(held).0,
            abilities: self.by_name(abilities),
            cooldown_groups: self.by_name(
                groups.map(|(id, cooldown)| (rules.groups.name(id), timer(cooldown, now))),
            ),
            regeneration: self.by_name(flows),
            effects: view.instances(row).map(|(slot, _, def)| self.effect(slot, def)).collect(),
            cast: state.casts.of(row).map(|slot| self.cast(slot)),
        }
    }

    /// In name order, so that equal states give equal bytes whatever their histories.
    fn by_name<'n, V>(&mut self, pairs: impl Iterator<Item = (&'n str, V)>) -> Pairs<S::Name, V> {
        let mut pairs: SmallVec<[_; 4]> = pairs.collect();
        pairs.sort_by_key(|pair| pair.0);
        pairs.into_iter().map(|(name, value)| (self.scribe.name(name), value)).collect()
    }

    fn party(&self, who: Who, other: impl FnOnce() -> Party) -> Party {
        match who {
            _ if who.is_nobody() => Party::Nobody,
            _ if who == self.view.state.entities.who(self.row) => Party::Itself,
            _ => other(),
        }
    }

    fn inputs(
        &mut self,
        declared: &[(Input, Number)],
        values: &[Number],
    ) -> Pairs<S::Name, Number> {
        let symbols = &self.view.state.symbols;
        let names = declared.iter().map(|(input, _)| self.scribe.name(symbols.name(input.0)));
        names.zip(values.iter().copied()).collect()
    }

    fn effect(&mut self, slot: InstanceSlot, def: &EffectDef) -> SavedEffect<S::Name> {
        let (view, rules, now) = (self.view, self.view.rules, self.view.now());
        let instances = &view.state.instances;
        let (instance, extras) = (&instances[slot], instances.extras(slot));
        let layout = rules.effect_plan(instance.effect);
        let values: SmallVec<[_; 8]> =
            (0..layout.shield).map(|at| instances.value(slot, at)).collect();
        let values = &values[..];
        let scribe = &mut *self.scribe;
        let effect = scribe.name(rules.effects.name(instance.effect));
        let captures = def.captures.iter().map(|&id| scribe.name(rules.attributes.name(id)));
        let captures = captures.zip(values[def.inputs.len()..].iter().copied()).collect();
        let modifiers =
            def.modifiers.iter().zip(&values[layout.modifiers..]).map(|(def, &amount)| {
                SavedModifier {
                    attribute: scribe.name(rules.attributes.name(def.attribute)),
                    operation: def.operation,
                    amount: (!def.live).then_some(amount),
                }
            });
        let modifiers = modifiers.collect();
        let triggers = def.triggers.iter().enumerate().map(|(index, trigger)| {
            let ready = instances.time(slot, layout.triggers + index);
            (scribe.name(rules.event_name(trigger.event)), ready.left_at(now))
        });
        let triggers = triggers.collect();
        SavedEffect {
            effect,
            stacks: instance.stacks(),
            source: self.party(instance.source(), || S::source(instance.source())),
            source_id: instances.credit(slot).source_id,
            duration: (instance.expires != Time::NEVER)
                .then(|| Timer { remaining: instance.expires - now, total: extras.duration }),
            stack_timers: instances.timers(slot).iter().map(|&timer| timer - now).collect(),
            pulse: (instance.next_pulse != Time::NEVER).then(|| SavedPulse {
                period: instance.period,
                next: instance.next_pulse - now,
                done: instance.pulses,
                owed: instances.owed(slot),
            }),
            inputs: self.inputs(&def.inputs, values),
            captures,
            modifiers,
            shield: view.shield_of(slot),
            triggers,
            held_by_cast: instance.flags.contains(InstanceFlags::HELD_BY_CAST),
        }
    }

    fn cast(&mut self, slot: CastSlot) -> SavedCast<S::Name> {
        let (view, casts) = (self.view, &self.view.state.casts);
        let (cast, abilities) = (&casts[slot], &view.rules.abilities);
        let def = &abilities[cast.ability];
        SavedCast {
            ability: self.scribe.name(abilities.name(cast.ability)),
            version: def.version,
            target: self.party(cast.target, || S::target(view, cast.target)),
            inputs: self.inputs(&def.inputs, casts.inputs(slot)),
            committed: cast.committed,
            channelling: cast.phase == Phase::Channelling,
            cast: cast.cast,
            channel: cast.channel,
            cast_ends: cast.cast_ends - view.now(),
            pulses: cast.pulses,
            pulses_done: cast.pulses_done,
        }
    }
}

fn timer(cooldown: Cooldown, now: Time) -> Timer {
    Timer { remaining: cooldown.ends - now, total: cooldown.span }
}
