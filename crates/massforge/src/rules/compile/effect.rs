//! Compiles effects.

use super::Compiler;
use super::notes::Usage;
use super::site::{Home, Site};
use super::standing::Purpose;
use crate::diagnostics::{At, Diagnostic, Part};
use crate::ids::{CustomEventId, DefinitionId, EffectId};
use crate::rules::{
    EffectDef, ExpiryPolicy, Lifetime, ModifierDef, Operation, Rhythm, ShieldDef, Stacking,
    TriggerDef, TriggerEvent,
};
use crate::spec::{EffectSpec, ModifierSpec, ShieldSpec, StackingSpec, TriggerSpec, Value};

pub(super) const TRIGGER_EVENTS: [(&str, TriggerEvent); 7] = [
    ("damaged", TriggerEvent::Damaged),
    ("dealt_damage", TriggerEvent::DealtDamage),
    ("healed", TriggerEvent::Healed),
    ("got_kill", TriggerEvent::GotKill),
    ("died", TriggerEvent::Died),
    ("used_ability", TriggerEvent::UsedAbility),
    ("interrupted", TriggerEvent::Interrupted),
];

const INSTANT_KEYS: [&str; 8] =
    ["labels", "inputs", "requires", "blocked_by", "on_apply", "text", "meta", "renamed_from"];

/// The most stacks that can each have a timer.
const MAX_TIMED_STACKS: u32 = 1024;

impl Compiler<'_> {
    pub(super) fn effect(&mut self, at: At, id: EffectId, spec: &EffectSpec) -> EffectDef {
        let rules = self.rules;
        let inputs = &rules.effects[id].inputs;
        let lasts = spec.duration.is_some() || self.refuse_lasting_keys(at, spec);
        let site = &mut Site::with_inputs(
            if lasts { Home::LastingEffect } else { Home::InstantEffect },
            inputs,
        );
        let lifetime = match &spec.duration {
            None => Lifetime::Instant,
            Some(Value::Formula(text)) if text.trim() == "infinite" => Lifetime::Infinite,
            Some(value) => Lifetime::Finite(self.formula(at.key("duration"), site, value)),
        };
        EffectDef {
            labels: self.labels(at.key("labels"), &spec.labels, Usage::Gives),
            inputs: inputs.clone(),
            rhythm: self.rhythm(at, site, &lifetime, spec),
            lifetime,
            pulse_on_apply: spec.pulse_on_apply,
            partial_pulse: spec.partial_pulse,
            requires: self.tags(at.key("requires"), &spec.requires, Usage::Needs),
            blocked_by: self.tags(at.key("blocked_by"), &spec.blocked_by, Usage::Needs),
            suspended_by: self.tags(at.key("suspended_by"), &spec.suspended_by, Usage::Needs),
            modifiers: self.each(at.key("modifiers"), &spec.modifiers, |this, at, spec| {
                this.modifier(at, site, spec)
            }),
            tags: self.tags(at.key("tags"), &spec.tags, Usage::Gives),
            abilities: self.find_set(at.key("abilities"), &rules.abilities, &spec.abilities),
            immunity: self.labels(at.key("immunity"), &spec.immunity, Usage::Needs),
            shield: spec.shield.as_ref().map(|spec| self.shield(at.key("shield"), site, spec)),
            triggers: self.each(at.key("triggers"), &spec.triggers, |this, at, spec| {
                this.trigger(at, site, spec)
            }),
            survives_death: spec.survives_death,
            stacking: self.stacking(at.key("stacking"), &spec.stacking),
            on_apply: self.steps(at.key("on_apply"), site, &spec.on_apply),
            on_reapply: self.steps(at.key("on_reapply"), site, &spec.on_reapply),
            on_max_stacks: self.steps(at.key("on_max_stacks"), site, &spec.on_max_stacks),
            on_pulse: self.steps(at.key("on_pulse"), site, &spec.on_pulse),
            on_expire: self.steps(at.key("on_expire"), site, &spec.on_expire),
            on_remove: self.steps(at.key("on_remove"), site, &spec.on_remove),
            presentation: self.presentation(
                at,
                Site { effect: Some(id), ..Site::with_inputs(Home::InstantEffect, inputs) },
                &spec.text,
                &spec.meta,
            ),
            // Last, once every formula has had its say.
            captures: site.captures.iter().copied().collect(),
        }
    }

    /// Whether an effect with no duration has keys that need one. That is one mistake, however many.
    fn refuse_lasting_keys(&mut self, at: At, spec: &EffectSpec) -> bool {
        let Some((key, _)) = spec.keys().find(|(key, set)| *set && !INSTANT_KEYS.contains(key))
        else {
            return false;
        };
        let message = format!("`{key}` needs a `duration`: without one the effect is instant");
        let error = Diagnostic::error(at.key(key).path(), message).at_key();
        self.report.add(
            error.with_help("add a time such as `duration = \"5s\"`, or `duration = \"infinite\"`"),
        );
        true
    }

    fn rhythm(
        &mut self,
        at: At,
        site: &mut Site,
        lifetime: &Lifetime,
        spec: &EffectSpec,
    ) -> Rhythm {
        let period = self.optional(at.key("period"), site, &spec.period);
        let Some(pulses) = spec.pulses else {
            return period.map_or(Rhythm::None, Rhythm::Period);
        };
        let at = at.key("pulses");
        if period.is_some() {
            self.report.key_error(at, "`period` and `pulses` cannot be used together");
        } else if matches!(lifetime, Lifetime::Infinite) {
            self.report.key_error(at, "`pulses` cannot divide an infinite duration: use `period`");
        }
        Rhythm::Pulses(self.report.within(at, pulses, 1..=u32::MAX))
    }

    fn stacking(&mut self, at: At, spec: &StackingSpec) -> Stacking {
        let StackingSpec { by, limit, at_limit, duration, period, expiry } = *spec;
        let most = if expiry == ExpiryPolicy::Each { MAX_TIMED_STACKS } else { u32::MAX };
        let limit = self.report.within(at.key("limit"), limit.unwrap_or(1), 1..=most);
        // Stacks with their own timers have no use for a duration policy, not even `replace`.
        let duration = if expiry == ExpiryPolicy::Each { Default::default() } else { duration };
        Stacking { by, limit, at_limit, duration, period, expiry }
    }

    fn modifier(&mut self, at: At, site: &mut Site, spec: &ModifierSpec) -> Option<ModifierDef> {
        let name = self.needed(at, "attribute", &spec.attribute);
        let attribute =
            name.and_then(|name| self.find(at.key("attribute"), &self.rules.attributes, name));
        let strongest_of =
            spec.strongest_of.as_ref().and_then(|name| self.intern(at.key("strongest_of"), name));
        let operations = [
            ("add", Operation::Add, &spec.add),
            ("percent", Operation::Percent, &spec.percent),
            ("multiply", Operation::Multiply, &spec.multiply),
            ("add_final", Operation::AddFinal, &spec.add_final),
            ("override", Operation::Override, &spec.r#override),
        ];
        let choices =
            operations.map(|(key, operation, value)| (key, Some(operation).zip(value.as_ref())));
        let (key, (operation, value)) = self.one_of(at, choices)?;
        let amount = if spec.live {
            self.standing(at.key(key), site, (attribute, Purpose::Modifier), value)
        } else {
            self.formula(at.key(key), site, value)
        };
        Some(ModifierDef {
            attribute: attribute?,
            operation,
            amount,
            strongest_of,
            live: spec.live,
        })
    }

    fn shield(&mut self, at: At, site: &mut Site, spec: &ShieldSpec) -> ShieldDef {
        ShieldDef {
            amount: self.needed_formula(at, site, "amount", &spec.amount),
            kinds: self.find_set(at.key("kinds"), &self.rules.damage_kinds, &spec.kinds),
        }
    }

    fn trigger(&mut self, at: At, site: &mut Site, spec: &TriggerSpec) -> Option<TriggerDef> {
        let event = self
            .needed(at, "event", &spec.event)
            .and_then(|name| self.event(at.key("event"), name));
        let labels = self.labels(at.key("labels"), &spec.labels, Usage::Needs);
        let except = self.labels(at.key("except"), &spec.except, Usage::Needs);
        site.in_trigger = true;
        let when = self.optional(at.key("when"), site, &spec.when);
        let cooldown = self.optional(at.key("cooldown"), site, &spec.cooldown);
        let actions = self.steps(at.key("actions"), site, &spec.actions);
        site.in_trigger = false;
        Some(TriggerDef { event: event?, labels, except, when, cooldown, actions })
    }

    fn event(&mut self, at: At, name: &str) -> Option<TriggerEvent> {
        let custom = &self.rules.events;
        self.note_use(at, CustomEventId::KIND, name);
        let built_in = TRIGGER_EVENTS.iter().find(|event| event.0 == name).map(|event| event.1);
        let event = built_in.or_else(|| custom.lookup(name).map(TriggerEvent::Custom));
        if event.is_none() {
            let known = TRIGGER_EVENTS.iter().map(|event| event.0).chain(custom.names());
            self.report.unknown((at, Part::Value), "event", name, known);
        }
        event
    }
}
