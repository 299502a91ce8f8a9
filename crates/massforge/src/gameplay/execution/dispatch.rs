//! What each verb does to one recipient.

use super::frame::{Attribution, Frame, Hit};
use super::run::Run;
use crate::events::{Attachment, CueInputs, Detail};
use crate::formula::{Formula, Role};
use crate::gameplay::combat::hits::Strike;
use crate::gameplay::effects::removal::Choosing;
use crate::gameplay::entities::population::Summons;
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, CustomEventId, Input};
use crate::number::Number;
use crate::outcome::{Outcome, Refusal, Warning};
use crate::rules::{EntityFlags, Op, Step, TriggerEvent, Write};
use crate::state::{Aspects, UseRequest};

impl Run<'_> {
    /// Damage, of which a crowd's frame is mostly made, is in line.
    #[inline(always)]
    pub(super) fn dispatch(
        &mut self,
        step: &Step,
        frame: &Frame,
        on: Who,
    ) -> Result<Outcome, Refusal> {
        match &step.op {
            Op::Damage { amount, kind, labels, store, captured } => {
                let strike = Strike { amount, kind: *kind, labels, captured };
                let lost = self.damage(strike, frame, step.by, on)?;
                frame.keep(*store, lost);
                Ok(Outcome::of(lost))
            }
            _ => self.dispatch_other(step, frame, on),
        }
    }

    /// The verbs that have an outcome.
    #[inline(never)]
    fn dispatch_other(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        let (amount, store) = match &step.op {
            Op::Heal { amount, labels, store, prevents_death, captured } => {
                let strike = Strike { amount, kind: None, labels, captured };
                (self.heal(strike, *prevents_death, frame, step.by, on)?, *store)
            }
            Op::Hit { parts, store } => (self.blow(parts, frame, step.by, on)?, *store),
            Op::Write { how, attribute, amount } => {
                let (row, amount) = (self.view().living(on)?, self.eval(amount, frame));
                let amount = if *how == Write::Add { frame.share_of(amount) } else { amount };
                let attribution = self.view().attribution(frame, step.by);
                (self.write(row, *attribute, *how, amount, attribution), None)
            }
            Op::Apply { .. } => return self.apply_step(step, frame, on),
            Op::Launch { .. } => return self.launch(step, frame, on),
            Op::Dispel { label, count, choose, stacks, store } => {
                let row = self.view().existing(on)?;
                let choosing = Choosing {
                    label: *label,
                    count: self.eval_limit(count, frame),
                    choose: *choose,
                };
                let (stacks, by) =
                    (self.eval_limit(stacks, frame), self.view().attribution(frame, step.by));
                (self.dispel(row, choosing, stacks, by).into(), *store)
            }
            Op::Transfer { label, count, choose, to, copy, store } => {
                let (row, to) = (self.view().existing(on)?, self.view().subject(frame, *to));
                let choosing = Choosing {
                    label: *label,
                    count: self.eval_limit(count, frame),
                    choose: *choose,
                };
                (self.transfer(row, choosing, to, *copy, frame, step.by).into(), *store)
            }
            _ => return self.dispatch_rest(step, frame, on).map(|()| Outcome::default()),
        };
        frame.keep(store, amount);
        Ok(Outcome::of(amount))
    }

    /// The verbs that have no outcome to report. The dead accept them.
    #[inline(never)]
    fn dispatch_rest(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<(), Refusal> {
        let attribution = self.view().attribution(frame, step.by);
        let row = self.view().existing(on);
        // Cues and the host's actions may be about nobody, but not about somebody who is gone.
        let optional = || if on.is_nobody() { Ok(()) } else { row.map(drop) };
        match &step.op {
            Op::Damage { .. }
            | Op::Hit { .. }
            | Op::Heal { .. }
            | Op::Write { .. }
            | Op::Apply { .. }
            | Op::Launch { .. }
            | Op::Dispel { .. }
            | Op::Transfer { .. } => unreachable!("it has an outcome"),
            Op::Revive { amount } => {
                if self.view().has(row?, EntityFlags::DEAD) {
                    self.revive(row?, attribution, |run| run.eval(amount, frame));
                }
            }
            Op::Remove { selection, stacks } => {
                let chosen = self.view().select(row?, *selection, frame);
                let stacks = stacks.as_ref().map(|stacks| self.eval_count(stacks, frame));
                self.remove_selected(&chosen, stacks, attribution);
            }
            Op::RemoveItem { item } => {
                let chosen = self.view().of_item(row?, *item);
                self.remove_selected(&chosen, None, attribution);
            }
            Op::Refresh { selection } => {
                let chosen = self.view().select(row?, *selection, frame);
                chosen.iter().for_each(|&slot| self.refresh(slot, attribution));
            }
            Op::Extend { selection, amount } => {
                let chosen = self.view().select(row?, *selection, frame);
                let amount = self.eval_time(amount, frame);
                chosen.iter().for_each(|&slot| self.extend(slot, amount, attribution));
            }
            Op::Store { var, value } => {
                let value = self.eval(value, frame);
                frame
                    .instance
                    .into_iter()
                    .for_each(|own| self.store(own, *var, value, attribution));
            }
            Op::DrainShield { amount } => {
                let amount = self.eval(amount, frame);
                frame
                    .instance
                    .into_iter()
                    .for_each(|own| self.drain_shield(own, amount, attribution));
            }
            Op::AddTag { tag, count } => {
                let (row, count) = (row?, self.eval_count(count, frame));
                self.write_tag(row, *tag, attribution, |own| own.saturating_add(count));
            }
            Op::RemoveTag { tag, count } => {
                let (row, count) = (row?, self.eval_count(count, frame));
                self.write_tag(row, *tag, attribution, |own| own.saturating_sub(count));
            }
            Op::Grant { ability } => self.set_granted(row?, *ability, true),
            Op::Revoke { ability } => self.set_granted(row?, *ability, false),
            Op::Use { ability, inputs, triggered } => {
                let inputs =
                    inputs.iter().map(|(name, value)| (*name, self.eval(value, frame).into()));
                let (inputs, target) = (inputs.collect(), self.view().target_for(*ability, on));
                let (caster, place) = (attribution.by, self.view().place(frame));
                let request = UseRequest { ability: *ability, caster, target, place, inputs };
                self.attempt(|run| run.activate(&request, *triggered, None))?;
            }
            Op::StartCooldown { ability, amount } => {
                let (row, span) =
                    (row?, amount.as_ref().map(|amount| self.eval_time(amount, frame)));
                self.start_cooldowns(row, *ability, span);
            }
            Op::ReduceCooldown { ability, amount } => {
                let (row, amount) = (row?, self.eval_time(amount, frame));
                self.reduce_cooldowns(row, *ability, amount);
            }
            Op::Interrupt => self.interrupt_by_action(row?, attribution),
            Op::DelayCast { amount } => {
                let (row, amount) = (row?, self.eval_time(amount, frame));
                self.delay_cast(row, amount);
            }
            Op::FinishCast => self.hurry_cast(row?),
            Op::AdvanceClock { clock, amount } => {
                let (row, amount) = (row?, self.eval_time(amount, frame));
                self.advance_clock(row, *clock, amount, attribution);
            }
            Op::Summon { template, count, attributes, link } => {
                let summons = Summons { template: *template, count, attributes, link: *link };
                self.summon(&summons, frame, attribution)?;
            }
            Op::Dismiss => self.dismiss(row?),
            Op::SetAmount { amount } => {
                let amount = self.eval(amount, frame).max(Number::ZERO);
                frame.hit.into_iter().for_each(|hit| hit.amount.set(amount));
            }
            Op::AddLabel { label } => {
                frame.hit.into_iter().for_each(|hit| self.view().add_label(hit, *label));
            }
            Op::Cancel => frame.hit.into_iter().for_each(|hit| hit.cancelled.set(true)),
            Op::Do { steps, together: false } => self.run_group(steps, frame, on),
            Op::Do { steps, together: true } => {
                self.together(attribution, |run| run.run_group(steps, frame, on));
            }
            Op::Pick { choices, count } => self.pick(choices, count, frame, on),
            Op::Let { local, value } => frame.keep(Some(*local), self.eval(value, frame)),
            Op::Raise { event } => self.raise_custom(row?, *event, attribution),
            Op::Cue { cue, inputs } => {
                optional()?;
                let (inputs, place) = (self.eval_named(inputs, frame), self.view().place(frame));
                self.raise_attached(
                    on,
                    attribution,
                    Detail::Cue { cue: *cue },
                    Attachment { inputs, place, ..Attachment::default() },
                );
            }
            Op::Call { action, inputs } => {
                optional()?;
                let inputs = self.eval_named(inputs, frame);
                let frame = frame.with(Role::Target, on).with(Role::Source, attribution.by);
                self.call_host(*action, frame, &inputs);
            }
        }
        // Many of these move a deadline or a grant, with no event and nothing to settle.
        if !matches!(step.op, Op::Let { .. } | Op::Cue { .. } | Op::Raise { .. }) {
            self.state.changes.mark(on, Aspects::STATUS | Aspects::TIMERS | Aspects::HASTE);
        }
        Ok(())
    }

    /// Returns how far the base moved.
    fn write(
        &mut self,
        row: Row,
        attribute: AttributeId,
        how: Write,
        amount: Number,
        attribution: Attribution,
    ) -> Number {
        let new = |base: Number| match how {
            Write::Add => base.checked_add(amount).ok_or_else(|| base + amount),
            Write::Set => Ok(amount),
            Write::Scale => base.checked_mul(amount).ok_or_else(|| base * amount),
        };
        let saturated = |base| new(base).unwrap_or_else(|saturated| saturated);
        let written = self.write_base(row, attribute, attribution, saturated);
        if new(written.before).is_err() {
            self.warn(Warning::Overflow, self.state.entities.who(row), attribution);
        }
        written.after - written.before
    }

    /// A count that is endless by default.
    fn eval_limit(&mut self, count: &Option<Formula>, frame: &Frame) -> u32 {
        count.as_ref().map_or(u32::MAX, |count| self.eval_count(count, frame))
    }

    pub(super) fn eval_named(
        &mut self,
        arguments: &[(Input, Formula)],
        frame: &Frame,
    ) -> CueInputs {
        arguments.iter().map(|(name, formula)| (*name, self.eval(formula, frame))).collect()
    }

    fn raise_custom(&mut self, row: Row, event: CustomEventId, attribution: Attribution) {
        let raised = self.raise(row, attribution, Detail::Raised { event });
        self.because(raised, |run| {
            run.fire(row, TriggerEvent::Custom(event), attribution.by, &Hit::default());
        });
    }
}
