//! Compiles effects.

use super::Compiler;
use super::names::Usage;
use super::site::{Home, Occasion, Site};
use super::standing::Purpose;
use crate::diagnostics::{At, Diagnostic};
use crate::formula::{Expr, Formula, Variable};
use crate::ids::{Area, AttributeId, CustomEventId, DefinitionId, EffectId};
use crate::number::Number;
use crate::rules::{
    AuraDef, EffectDef, ExpiryPolicy, Lifetime, ModifierDef, Operation, Rhythm, ShieldDef,
    Stacking, StepList, TriggerDef, TriggerEvent,
};
use crate::spec::{
    ActionSpec, AuraSpec, EffectSpec, ModifierSpec, ShieldSpec, StackingSpec, TriggerSpec, Value,
};

const INSTANT_KEYS: [&str; 8] =
    ["labels", "inputs", "requires", "blocked_by", "on_apply", "text", "meta", "renamed_from"];

/// The most stacks that can each have a timer.
const MAX_TIMED_STACKS: u32 = 1024;

impl Compiler<'_> {
    pub(super) fn effect(&mut self, at: At, id: EffectId, spec: &EffectSpec) -> EffectDef {
        let rules = self.rules;
        let EffectDef { inputs, vars, .. } = &rules.effects[id];
        let lasts = spec.duration.is_some() || self.refuse_lasting_keys(at, spec);
        let labels = self.labels(at.key("labels"), &spec.labels, Usage::Gives);
        let new_site = |home| Site {
            effect: Some(id),
            labels: &labels,
            vars,
            ..Site::with_inputs(home, inputs)
        };
        let home = if lasts { Home::LastingEffect } else { Home::InstantEffect };
        let site = &mut new_site(home);
        let clock = self.effect_clock(at.key("clock"), spec.clock.as_deref().unwrap_or("default"));
        let lifetime = match &spec.duration {
            None => Lifetime::Instant,
            Some(Value::Formula(text)) if text.trim() == "infinite" => Lifetime::Infinite,
            Some(value) => Lifetime::Finite(self.formula(at.key("duration"), site, value)),
        };
        let mut def = EffectDef {
            labels: labels.clone(),
            inputs: inputs.clone(),
            vars: vars.clone(),
            clock,
            period_clock: (spec.period_clock.as_ref())
                .map_or(clock, |name| self.effect_clock(at.key("period_clock"), name)),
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
            aura: spec.aura.as_ref().and_then(|spec| self.aura(at.key("aura"), site, spec)),
            ends_with_source: spec.ends_with_source,
            keeps_place: spec.keeps_place,
            survives_death: spec.survives_death,
            stacking: self.stacking(at.key("stacking"), id, site, &spec.stacking),
            on_apply: self.steps(at.key("on_apply"), site, &spec.on_apply),
            on_reapply: self.steps(at.key("on_reapply"), site, &spec.on_reapply),
            on_max_stacks: self.steps(at.key("on_max_stacks"), site, &spec.on_max_stacks),
            on_pulse: self.steps(at.key("on_pulse"), site, &spec.on_pulse),
            on_expire: self.steps(at.key("on_expire"), site, &spec.on_expire),
            on_dispel: self.answer(at.key("on_dispel"), site, Occasion::Dispel, &spec.on_dispel),
            on_remove: self.steps(at.key("on_remove"), site, &spec.on_remove),
            presentation: self.presentation(
                at,
                new_site(Home::InstantEffect),
                &spec.text,
                &spec.meta,
            ),
            // Last, once every formula has had its say.
            reads_elapsed: site.reads_elapsed,
            own_captures: site.captures.len(),
            captures: Vec::new(),
            follows: Vec::new(),
        };
        if lasts {
            def.lists_mut().for_each(|list| self.capture_for_hits(site, &mut list.steps));
        }
        def.captures = self.finish_captures(at, site);
        mark_followed(&mut def);
        self.needs_format_5 |= def.reads_elapsed
            || !def.vars.is_empty()
            || def.aura.is_some()
            || def.keeps_place
            || def.stacking.strength.is_some();
        def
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

    fn stacking(&mut self, at: At, id: EffectId, site: &mut Site, spec: &StackingSpec) -> Stacking {
        let StackingSpec { by, at_limit, duration, period, expiry, .. } = *spec;
        let most = if expiry == ExpiryPolicy::Each { MAX_TIMED_STACKS } else { u32::MAX };
        let (limit, limit_formula) = spec.limit.as_ref().map_or((1, None), |limit| {
            self.standing_count(at.key("limit"), Purpose::StackLimit(id), limit, most)
        });
        site.before_instance = true;
        let strength = self.optional(at.key("strength"), site, &spec.strength);
        site.before_instance = false;
        // Stacks with their own timers have no use for a duration policy, not even `replace`.
        let duration = if expiry == ExpiryPolicy::Each { Default::default() } else { duration };
        Stacking { by, limit, limit_formula, strength, at_limit, duration, period, expiry }
    }

    fn modifier(&mut self, at: At, site: &mut Site, spec: &ModifierSpec) -> Option<ModifierDef> {
        let name = self.needed(at, "attribute", &spec.attribute);
        let attribute =
            name.and_then(|name| self.find(at.key("attribute"), &self.rules.attributes, name));
        let strongest_of =
            spec.strongest_of.as_ref().and_then(|name| self.intern(at.key("strongest_of"), name));
        let operations = [
            (Operation::Add, &spec.add),
            (Operation::Percent, &spec.percent),
            (Operation::Multiply, &spec.multiply),
            (Operation::AddFinal, &spec.add_final),
            (Operation::Override, &spec.r#override),
        ];
        let choices = operations
            .map(|(operation, value)| (operation.key(), Some(operation).zip(value.as_ref())));
        let (key, (operation, value)) = self.one_of(at, choices)?;
        let labels = self.labels(at.key("labels"), &spec.labels, Usage::Needs);
        let amount = if spec.live {
            let purpose =
                if labels.is_empty() { Purpose::Modifier } else { Purpose::LabelledModifier };
            self.standing(at.key(key), site, attribute.map(purpose), value)
        } else {
            self.formula(at.key(key), site, value)
        };
        let attribute = attribute?;
        self.refuse_phantom_points(at.key(key), attribute, operation, &amount);
        Some(ModifierDef { attribute, operation, amount, strongest_of, live: spec.live, labels })
    }

    /// Damage comes off the base, so what a modifier adds to a lethal attribute could never be lost.
    fn refuse_phantom_points(
        &mut self,
        at: At,
        attribute: AttributeId,
        operation: Operation,
        amount: &Formula,
    ) {
        let neutral = match operation {
            Operation::Add | Operation::Percent | Operation::AddFinal => Number::ZERO,
            Operation::Multiply => Number::ONE,
            Operation::Override => return,
        };
        if amount.as_constant().is_some_and(|amount| amount > neutral)
            && self.rules.lethal.binary_search_by_key(&attribute.index(), |id| id.index()).is_ok()
        {
            let name = self.rules.attributes.name(attribute);
            let message = format!(
                "`{name}` is lethal, and this would raise it by points that damage cannot take: use a `shield`, or raise its maximum"
            );
            let help = format!(
                "for a maximum, give `{name}` `max = \"max_{name}\"` and `on_max_change = \"keep_missing\"`, and modify `max_{name}`"
            );
            self.report.add(Diagnostic::error(at.path(), message).with_help(help));
        }
    }

    fn answer(
        &mut self,
        at: At,
        site: &mut Site,
        occasion: Occasion,
        specs: &[ActionSpec],
    ) -> StepList {
        site.occasion = Some(occasion);
        let steps = self.steps(at, site, specs);
        site.occasion = None;
        steps
    }

    fn shield(&mut self, at: At, site: &mut Site, spec: &ShieldSpec) -> ShieldDef {
        let amount = self.needed_formula(at, site, "amount", &spec.amount);
        let on_absorb = self.answer(at.key("on_absorb"), site, Occasion::Absorb, &spec.on_absorb);
        let kinds = self.find_set(at.key("kinds"), &self.rules.damage_kinds, &spec.kinds);
        ShieldDef { amount, kinds, priority: spec.priority, on_absorb }
    }

    fn aura(&mut self, at: At, site: &mut Site, spec: &AuraSpec) -> Option<AuraDef> {
        let effect = self.needed(at, "effect", &spec.effect);
        let effect = effect.and_then(|name| self.lasting_effect(at.key("effect"), name, "an aura"));
        let shape = self.shape(at.key("shape"), site, &spec.shape);
        let area = self.needed(at, "area", &spec.area)?;
        let area = self.intern(at.key("area"), area.strip_prefix("area:").unwrap_or(area));
        Some(AuraDef { effect: effect?, area: Area(area?), shape })
    }

    fn trigger(&mut self, at: At, site: &mut Site, spec: &TriggerSpec) -> Option<TriggerDef> {
        let event = self
            .needed(at, "event", &spec.event)
            .and_then(|name| self.event(at.key("event"), name));
        let labels = self.labels(at.key("labels"), &spec.labels, Usage::Needs);
        let except = self.labels(at.key("except"), &spec.except, Usage::Needs);
        // After a mistake in the event, the one that allows most stands in for it.
        site.occasion = Some(Occasion::Trigger(event.unwrap_or(TriggerEvent::BeforeDamage)));
        let when = self.optional(at.key("when"), site, &spec.when);
        let cooldown = self.optional(at.key("cooldown"), site, &spec.cooldown);
        let actions = self.steps(at.key("actions"), site, &spec.actions);
        site.occasion = None;
        Some(TriggerDef {
            event: event?,
            labels,
            except,
            when,
            cooldown,
            priority: spec.priority,
            actions,
        })
    }

    fn event(&mut self, at: At, name: &str) -> Option<TriggerEvent> {
        let custom = &self.rules.events;
        self.note_use(at, CustomEventId::KIND, name);
        let built_in = TriggerEvent::BUILT_IN.iter();
        let event = (custom.lookup(name).map(TriggerEvent::Custom))
            .or_else(|| built_in.clone().find(|event| event.0 == name).map(|event| event.1));
        if event.is_none() {
            let known = built_in.map(|event| event.0).chain(custom.names());
            self.report.unknown(at, "event", name, known);
        }
        event
    }
}

/// Notes the vars and the source's attributes that live modifiers read.
fn mark_followed(def: &mut EffectDef) {
    for modifier in def.modifiers.iter().filter(|modifier| modifier.live) {
        modifier.amount.walk(&mut |expr| match *expr {
            Expr::Variable(Variable::Var(slot)) => def.vars[usize::from(slot.0)].followed = true,
            Expr::Variable(Variable::Live(attribute, _)) => def.follows.push(attribute),
            _ => {}
        });
    }
    def.follows.sort_unstable_by_key(|id| id.index());
    def.follows.dedup();
}
