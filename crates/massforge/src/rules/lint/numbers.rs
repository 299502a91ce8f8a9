//! Values and keys that defeat each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Linter;
use super::steps::{Owner, flattened};
use crate::diagnostics::{At, Diagnostic};
use crate::formula::{Expr, Formula};
use crate::ids::{AttributeId, Tag};
use crate::number::Number;
use crate::rules::compile::ImplicitWrite;
use crate::rules::{AbilityDef, EffectDef, Lifetime, OnMaxChange, Op, Rhythm};

fn constant(formula: &Option<Formula>) -> Option<Number> {
    formula.as_ref()?.as_constant()
}

impl Linter<'_> {
    pub(super) fn attributes(&mut self) {
        let table = At::Root.key("attributes");
        for ((_, attribute), (name, spec)) in
            self.rules.attributes.iter().zip(&self.spec.attributes)
        {
            let at = table.key(name);
            match (constant(&attribute.min), constant(&attribute.max)) {
                (Some(min), Some(max)) if min > max => {
                    self.warn(
                        at.key("max"),
                        format!("`max` is below `min`, so `{name}` is always {min}"),
                    );
                }
                (_, Some(max)) if spec.default > max && spec.formula.is_none() => {
                    self.warn(
                        at.key("default"),
                        format!("`default` is above `max`, so `{name}` starts at {max}"),
                    );
                }
                _ => {}
            }
            if spec.on_max_change != OnMaxChange::Clamp && spec.max.is_none() {
                self.warn(at.key("on_max_change"), "`on_max_change` does nothing without a `max`");
            }
            for (index, threshold) in spec.thresholds.iter().enumerate() {
                if threshold.repeat && threshold.on_enter.is_empty() {
                    let message = "`repeat` does nothing without an `on_enter`";
                    self.warn(at.key("thresholds").index(index).key("repeat"), message);
                }
            }
        }
    }

    pub(super) fn clocks(&mut self) {
        let (clocks, table) = (&self.rules.clocks, At::Root.key("clocks"));
        for (id, clock) in clocks.iter() {
            let Some(rate) = clock.rate.as_constant() else { continue };
            let held = rate.clamp(Number::ZERO, 1000.into());
            if held != rate {
                let message = format!("a rate runs from 0 to 1000, so this one is {held}");
                self.warn(table.key(clocks.name(id)).key("rate"), message);
            }
        }
    }

    pub(super) fn effects(&mut self) {
        let (rules, table) = (self.rules, At::Root.key("effects"));
        for placed in self.steps {
            if let (Op::DrainShield { .. }, Owner::Effect(id)) =
                (&placed.step.op, placed.list.owner)
                && rules.effects[id].shield.is_none()
            {
                let message =
                    "`drain_shield` takes only from this effect's own shield, and it has none";
                self.advise(placed.verb_path(), message, "give it `shield = { amount = … }`");
            }
        }
        for (id, effect) in rules.effects.iter() {
            let at = table.key(rules.effects.name(id));
            self.pulses(at, effect);
            self.contradictions(at, &effect.requires, &effect.blocked_by);
            if !effect.on_expire.is_empty() && matches!(effect.lifetime, Lifetime::Infinite) {
                self.warn(
                    at.key("on_expire"),
                    "`on_expire` never runs, since the duration is infinite",
                );
            }
            if !effect.on_max_stacks.is_empty() && effect.stacking.limit == 1 {
                self.warn(
                    at.key("on_max_stacks"),
                    "`on_max_stacks` never runs, since the stack limit is 1",
                );
            }
        }
    }

    fn pulses(&mut self, at: At, effect: &EffectDef) {
        match (&effect.rhythm, &effect.lifetime) {
            (Rhythm::None, _) if !effect.on_pulse.is_empty() && !effect.pulse_on_apply => {
                self.warn(
                    at.key("on_pulse"),
                    "`on_pulse` never runs without a `period` or `pulses`",
                );
            }
            (Rhythm::None, _) if effect.clock != effect.period_clock => {
                self.warn(
                    at.key("period_clock"),
                    "`period_clock` does nothing without a `period` or `pulses`",
                );
            }
            (Rhythm::Period(period), Lifetime::Finite(duration))
                if !effect.partial_pulse && effect.clock == effect.period_clock =>
            {
                if let Some((period, duration)) = period.as_constant().zip(duration.as_constant())
                    && period > duration
                {
                    let message = format!(
                        "the period of {period}s is longer than the duration of {duration}s"
                    );
                    self.warn(at.key("period"), message);
                }
            }
            _ => {}
        }
    }

    fn contradictions(&mut self, at: At, requires: &[Tag], blocked_by: &[Tag]) {
        let symbols = &self.rules.symbols;
        let blocking: FxHashSet<_> = blocked_by.iter().map(|tag| tag.0).collect();
        let is_blocked =
            |tag: &&Tag| symbols.lineage(tag.0).any(|symbol| blocking.contains(&symbol));
        if let Some(tag) = requires.iter().find(is_blocked) {
            let message = format!(
                "`{}` is both required and blocked, so this is always refused",
                symbols.name(tag.0)
            );
            self.warn(at.key("blocked_by"), message);
        }
    }

    pub(super) fn abilities(&mut self) {
        let (rules, table) = (self.rules, At::Root.key("abilities"));
        let mut highest = FxHashMap::<_, Number>::default();
        for &(attribute, value) in
            rules.templates.iter().flat_map(|(_, template)| &template.attributes)
        {
            highest.entry(attribute).and_modify(|most| *most = value.max(*most)).or_insert(value);
        }
        for (id, ability) in rules.abilities.iter() {
            let at = table.key(rules.abilities.name(id));
            self.contradictions(at, &ability.requires, &ability.blocked_by);
            self.held_effects(at.key("while_active"), ability);
            if !ability.on_pulse.is_empty() && ability.pulses == 0 {
                self.warn(
                    at.key("on_pulse"),
                    "`on_pulse` never runs without a `channel` and `pulses`",
                );
            }
            if ability.recheck && ability.cast.is_none() && ability.channel.is_none() {
                self.warn(
                    at.key("recheck"),
                    "`recheck` does nothing without a `cast` or a `channel`",
                );
            }
            for (attribute, cost) in &ability.cost {
                if let Some((cost, most)) =
                    cost.as_constant().zip(self.most_to_spend(*attribute, &highest))
                    && cost > most
                {
                    let name = rules.attributes.name(*attribute);
                    let message = format!(
                        "the cost of {cost} can never be paid: the maximum of `{name}` leaves {most} to spend"
                    );
                    self.warn(at.key("cost").key(name), message);
                }
            }
        }
    }

    fn held_effects(&mut self, at: At, ability: &AbilityDef) {
        let length = |phase: &Option<Formula>| {
            phase.as_ref().map_or(Some(Number::ZERO), Formula::as_constant)
        };
        let Some((cast, channel)) = length(&ability.cast).zip(length(&ability.channel)) else {
            return;
        };
        let (effects, busy) = (&self.rules.effects, cast + channel.max(Number::ZERO));
        let steps = flattened(&ability.on_execute).chain(flattened(&ability.on_pulse));
        let renewed: FxHashSet<_> = steps
            .filter_map(|step| match step.op {
                Op::Apply { effect, .. } => Some(effect),
                Op::Refresh { selection } | Op::Extend { selection, .. } => selection.effect,
                _ => None,
            })
            .collect();
        for (index, &effect) in ability.while_active.iter().enumerate() {
            if let Lifetime::Finite(duration) = &effects[effect].lifetime
                && let Some(duration) = duration.as_constant().filter(|&lasts| lasts < busy)
                && effects[effect].clock.id == ability.cast_clock
                && !renewed.contains(&effect)
            {
                let name = effects.name(effect);
                let message =
                    format!("`{name}` expires after {duration}s, but the use takes {busy}s");
                let help = "with `duration = \"infinite\"`, it lasts until the use ends";
                self.report
                    .add(Diagnostic::warning(at.index(index).path(), message).with_help(help));
            }
        }
    }

    /// Only the first action of each verb is named, since one edit mends them all.
    pub(super) fn implicit_writes(&mut self) {
        let (rules, mut warned) = (self.rules, FxHashSet::default());
        if !rules.lethal.is_empty() {
            return;
        }
        for (path, write) in &self.notes.implicit_writes {
            let (verb, otherwise) = match *write {
                ImplicitWrite::Damage(kind) => match kind.or(rules.default_damage) {
                    Some(kind) if rules.damage_kinds[kind].attribute.is_some() => continue,
                    _ => ("damage", ", or give the kind of damage an `attribute`"),
                },
                ImplicitWrite::Heal => ("heal", ""),
                ImplicitWrite::Revive => ("revive", ""),
            };
            if warned.insert(verb) {
                let message = format!("`{verb}` has no attribute to act on, so it does nothing");
                let help = format!("give an attribute such as health `lethal = true`{otherwise}");
                self.report
                    .add(Diagnostic::warning(path.clone(), message).at_key().with_help(help));
            }
        }
    }

    /// Known if the maximum is a number, or another attribute that nothing in the rules changes.
    fn most_to_spend(
        &self,
        attribute: AttributeId,
        highest: &FxHashMap<AttributeId, Number>,
    ) -> Option<Number> {
        let attributes = &self.rules.attributes;
        let (min, max) = (&attributes[attribute].min, attributes[attribute].max.as_ref()?);
        let max = match max.program().map(|program| &program.root) {
            Some(&Expr::Attribute(_, id)) => {
                let cap = &attributes[id];
                let changes = self.rules.attribute_plan(id).modified
                    || cap.links.regenerates
                    || (cap.min.is_some()
                        && constant(&cap.min).is_none_or(|min| min > cap.default))
                    || self.notes.written.contains(&id);
                let base =
                    if cap.derived.is_some() { constant(&cap.derived)? } else { cap.default };
                (!changes).then(|| highest.get(&id).map_or(base, |&most| most.max(base)))?
            }
            _ => max.as_constant()?,
        };
        Some(max - if min.is_some() { constant(min)? } else { Number::ZERO })
    }
}
