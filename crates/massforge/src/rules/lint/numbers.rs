//! Values and keys of one definition that defeat each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Linter;
use crate::diagnostics::At;
use crate::formula::{Expr, Formula};
use crate::ids::{AttributeId, Tag};
use crate::number::Number;
use crate::rules::{EffectDef, Lifetime, OnMaxChange, Rhythm};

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
            if spec.on_max_change == OnMaxChange::KeepRatio && spec.max.is_none() {
                self.warn(at.key("on_max_change"), "`keep_ratio` does nothing without a `max`");
            }
        }
    }

    pub(super) fn effects(&mut self) {
        let (rules, table) = (self.rules, At::Root.key("effects"));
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
            (Rhythm::Period(period), Lifetime::Finite(duration)) if !effect.partial_pulse => {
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
            if !ability.on_pulse.is_empty() && ability.pulses == 0 {
                self.warn(
                    at.key("on_pulse"),
                    "`on_pulse` never runs without a `channel` and `pulses`",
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
                let changes = cap.links.base_column.is_some()
                    || cap.links.regenerates
                    || (cap.min.is_some()
                        && constant(&cap.min).is_none_or(|min| min > cap.default))
                    || self.notes.written.contains(attributes.name(id));
                let base =
                    if cap.derived.is_some() { constant(&cap.derived)? } else { cap.default };
                (!changes).then(|| highest.get(&id).map_or(base, |&most| most.max(base)))?
            }
            _ => max.as_constant()?,
        };
        Some(max - if min.is_some() { constant(min)? } else { Number::ZERO })
    }
}
