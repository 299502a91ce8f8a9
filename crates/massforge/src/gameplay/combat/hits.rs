//! The pipeline for damage and healing. A [`Hit`] passes through the formula, the shields, the
//! attribute, the event and the triggers.

use crate::events::Detail;
use crate::formula::Formula;
use crate::gameplay::execution::frame::{Attribution, Frame, Hit};
use crate::gameplay::execution::run::Run;
use crate::handles::{Row, Who};
use crate::ids::{DamageKindId, EffectId, Label};
use crate::number::Number;
use crate::outcome::{Refusal, RemovalReason};
use crate::rules::{EntityFlags, Topic, TriggerEvent};
use crate::state::Aspects;

/// `whole - part`, where both are known not to be negative.
#[inline(always)]
fn rest(whole: Number, part: Number) -> Number {
    Number::from_millionths(whole.millionths().wrapping_sub(part.millionths()))
}

impl Run<'_> {
    /// Hits a living entity, and returns what its attribute lost.
    #[inline(always)]
    pub(crate) fn damage(
        &mut self,
        victim: Who,
        amount: Number,
        kind: Option<DamageKindId>,
        labels: &[Label],
        attribution: Attribution,
    ) -> Result<Number, Refusal> {
        let (rules, row) = (self.rules, victim.row);
        let kind = rules.kind_of(kind);
        let def = kind.map(|kind| &rules.damage_kinds[kind]);
        let attribute = def.map_or(rules.lethal.first().copied(), |def| def.attribute);
        let attribute = attribute.ok_or(Refusal::NotWritable)?;
        let hit = &mut Hit { labels, kind: def.map(|def| def.label), ..Hit::default() };
        hit.amount.set(amount.max(Number::ZERO));
        self.mitigate(victim, def.and_then(|def| def.formula.as_ref()), hit, attribution);

        Ok(self.sheltering(row, |run| {
            if run.view().has(row, EntityFlags::SHIELDS) {
                run.absorb(row, kind, hit, attribution);
            }
            let (through, was_doomed) =
                (hit.amount.get(), run.view().has(row, EntityFlags::DOOMED));
            let written = run.write_base(row, attribute, attribution, |base| base - through);
            let amount = written.before - written.after;
            hit.amount.set(amount);
            hit.excess = rest(through, amount);

            let (absorbed, overkill) = (hit.absorbed, hit.excess);
            let detail = Detail::Damaged { kind, amount, absorbed, overkill };
            let damaged = run.raise_about(victim, attribution, detail);
            if !was_doomed {
                run.trace_doom_to(row, damaged);
            }
            run.fire_after(damaged, victim, TriggerEvent::Damaged, attribution.by, hit);
            run.fire_after(damaged, attribution.by, TriggerEvent::DealtDamage, victim, hit);
            amount
        }))
    }

    /// Heals a living entity, and returns what its attribute gained.
    #[inline(never)]
    pub(crate) fn heal(
        &mut self,
        patient: Who,
        amount: Number,
        labels: &[Label],
        attribution: Attribution,
    ) -> Result<Number, Refusal> {
        let &attribute = self.rules.lethal.first().ok_or(Refusal::NotWritable)?;
        let hit = &mut Hit { labels, heals: true, ..Hit::default() };
        hit.amount.set(amount.max(Number::ZERO));
        self.mitigate(patient, self.rules.heal.as_ref(), hit, attribution);

        let offered = hit.amount.get();
        let written = self.write_base(patient.row, attribute, attribution, |base| base + offered);
        let amount = written.after - written.before;
        hit.amount.set(amount);
        hit.excess = rest(offered, amount);

        let detail = Detail::Healed { amount, overheal: hit.excess };
        let healed = self.raise_about(patient, attribution, detail);
        self.fire_after(healed, patient, TriggerEvent::Healed, attribution.by, hit);
        Ok(amount)
    }

    /// Puts the amount through the damage kind's formula, or the heal formula.
    #[inline(always)]
    fn mitigate(
        &mut self,
        on: Who,
        formula: Option<&Formula>,
        hit: &Hit,
        attribution: Attribution,
    ) {
        if let Some(formula) = formula {
            let frame = Frame::between(attribution.by, on).with_origin(attribution.origin);
            hit.amount.set(self.eval(formula, &frame.with_hit(hit)).max(Number::ZERO));
        }
    }

    /// Lets shields take what they can, oldest first.
    #[inline(never)]
    fn absorb(
        &mut self,
        victim: Row,
        kind: Option<DamageKindId>,
        hit: &mut Hit,
        attribution: Attribution,
    ) {
        let rules = self.rules;
        let covers = |effect: EffectId| {
            rules.effects[effect].shield.as_ref().is_some_and(|shield| {
                shield.kinds.is_empty() || kind.is_some_and(|kind| shield.kinds.contains(&kind))
            })
        };
        let cursor = &mut self.state.instances.cursor();
        while hit.amount.get() > Number::ZERO
            && let Some(held) =
                self.state.instances.next_about(cursor, victim, Topic::Shield, covers)
        {
            let (instances, at) =
                (&mut self.state.instances, rules.effect_plan(held.effect).shield);
            if !instances[held.slot].is_on() {
                continue;
            }
            let shield = instances.value(held.slot, at);
            let taken = hit.amount.get().min(shield);
            instances.set_value(held.slot, at, shield - taken);
            hit.amount.update(|amount| amount - taken);
            hit.absorbed += taken;
            self.state.mark(victim, Aspects::STATUS);
            if taken == shield {
                self.remove(held.slot, RemovalReason::ShieldSpent, attribution);
            }
        }
    }
}
