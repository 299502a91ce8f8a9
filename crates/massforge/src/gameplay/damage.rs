//! The damage and healing pipelines.

use super::frame::Hit;
use super::triggers::Stimulus;
use super::{Blame, Frame, Run};
use crate::events::Detail;
use crate::formula::Formula;
use crate::handles::Row;
use crate::ids::{DamageKindId, Label};
use crate::number::Number;
use crate::outcome::{Refusal, RemovalReason};
use crate::rules::{Harm, TriggerEvent};
use crate::state::{Layout, Traits};

/// A hit or a heal before its formula.
pub(super) struct Blow<'a> {
    pub(super) amount: Number,
    pub(super) labels: &'a [Label],
    pub(super) blame: Blame,
}

impl Run<'_> {
    #[inline]
    fn mitigate(&mut self, row: Row, formula: Option<&Formula>, blow: &Blow) -> Number {
        let amount = blow.amount.max(Number::ZERO);
        let Some(formula) = formula else { return amount };
        let frame = Frame {
            hit: Hit { amount, ..Hit::default() },
            origin: blow.blame.origin,
            ..Frame::between(blow.blame.by, self.state.entities.who(row))
        };
        self.eval(formula, &frame).max(Number::ZERO)
    }

    /// Returns what the attribute lost.
    pub(super) fn damage(
        &mut self,
        victim: Row,
        kind: Option<DamageKindId>,
        blow: &Blow,
    ) -> Result<Number, Refusal> {
        let harm = Harm::of(self.rules, kind).ok_or(Refusal::NotWritable)?;
        let (kind, blame) = (harm.kind, blow.blame);
        let incoming = self.mitigate(victim, harm.formula(), blow);

        self.scratch.sheltered.push(victim);
        let shielded = self.view().has(victim, Traits::SHIELDS);
        let through = if shielded { self.absorb(victim, kind, incoming, blame) } else { incoming };
        let was_doomed = self.view().has(victim, Traits::DOOMED);
        let (before, after) = self.write_base(victim, harm.attribute, blame, |base| base - through);
        let (amount, absorbed) = (before - after, incoming - through);
        let overkill = through - amount;
        let damaged =
            self.raise(victim, blame, Detail::Damaged { kind, amount, absorbed, overkill });
        if !was_doomed {
            self.trace_doom_to(victim, damaged);
        }

        let stimulus = Stimulus {
            labels: blow.labels,
            kind: harm.def.map(|def| def.label),
            hit: Hit { amount, absorbed, overkill, ..Hit::default() },
            ..Stimulus::new(TriggerEvent::Damaged, blame.by)
        };
        self.because(damaged, |run| {
            run.fire(victim, &stimulus);
            if let Some(attacker) = run.state.entities.find(blame.by) {
                let other = run.state.entities.who(victim);
                run.fire(
                    attacker,
                    &Stimulus { event: TriggerEvent::DealtDamage, other, ..stimulus },
                );
            }
        });
        self.scratch.sheltered.pop();
        Ok(amount)
    }

    /// Lets shields take what they can, oldest first, and returns the rest.
    fn absorb(
        &mut self,
        victim: Row,
        kind: Option<DamageKindId>,
        mut amount: Number,
        blame: Blame,
    ) -> Number {
        let covers = |kinds: &[DamageKindId]| {
            kinds.is_empty() || kind.is_some_and(|kind| kinds.contains(&kind))
        };
        for slot in self.choose(victim, |_, def| {
            def.shield.as_ref().is_some_and(|shield| covers(&shield.kinds))
        }) {
            let instance = &self.state.instances[slot];
            if amount == Number::ZERO || !instance.is_on() {
                continue;
            }
            let layout = Layout::of(&self.rules.effects[instance.effect]);
            let shield = &mut self.state.instances.values_mut(slot)[layout.shield];
            let taken = amount.min(*shield);
            *shield -= taken;
            amount -= taken;
            if *shield == Number::ZERO {
                self.remove(slot, RemovalReason::ShieldSpent, blame);
            }
        }
        amount
    }

    /// Returns what the attribute gained.
    pub(super) fn heal(&mut self, patient: Row, blow: &Blow) -> Result<Number, Refusal> {
        let &attribute = self.rules.lethal.first().ok_or(Refusal::NotWritable)?;
        let offered = self.mitigate(patient, self.rules.heal.as_ref(), blow);
        let (before, after) =
            self.write_base(patient, attribute, blow.blame, |base| base + offered);
        let amount = after - before;
        let overheal = offered - amount;
        let healed = self.raise(patient, blow.blame, Detail::Healed { amount, overheal });
        let stimulus = Stimulus {
            labels: blow.labels,
            hit: Hit { amount, overheal, ..Hit::default() },
            ..Stimulus::new(TriggerEvent::Healed, blow.blame.by)
        };
        self.because(healed, |run| run.fire(patient, &stimulus));
        Ok(amount)
    }
}
