//! The one action interpreter.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::application::Application;
use super::damage::Blow;
use super::triggers::Stimulus;
use super::{Blame, Frame, Run};
use crate::action::Action;
use crate::events::{CueInputs, Detail, Origin};
use crate::formula::{Formula, LocalSlot};
use crate::handles::{Row, Who};
use crate::number::Number;
use crate::outcome::{Outcome, Refusal};
use crate::rules::{Arguments, Op, Recipient, Step, StepList, TriggerEvent, Write};
use crate::state::{Call, Traits};

impl Frame<'_> {
    fn set_local(&self, slot: Option<LocalSlot>, value: Number) {
        if let Some(local) = slot.and_then(|slot| self.locals.get(usize::from(slot.0))) {
            local.set(value);
        }
    }
}

impl Run<'_> {
    /// The parties to a host's action, once that is known to suit the rules.
    pub(crate) fn admit_action(&mut self, action: &Action) -> Result<Call, Refusal> {
        let call = action.parties(self.view());
        let blame = Blame { by: call.source, origin: None };
        action.check(self.view()).map_err(|reason| self.refuse(reason, call.target, blame))?;
        Ok(call)
    }

    /// Performs a host's action, whether it was called directly or waited in a queue.
    pub(crate) fn perform(&mut self, step: &Step, call: Call) -> Result<Outcome, Refusal> {
        self.attempt(|run| run.perform_in(step, &Frame::between(call.source, call.target)))
    }

    #[inline]
    pub(super) fn run_list(&mut self, list: &StepList, frame: &Frame) {
        if !list.is_empty() {
            self.run_list_after(list, frame, |_| {});
        }
    }

    /// Runs `first` and then a list, as one level of the chain. Required steps are left to `first`.
    pub(super) fn run_list_after(
        &mut self,
        list: &StepList,
        frame: &Frame,
        first: impl FnOnce(&mut Self),
    ) {
        self.nested(frame.owner, |run| {
            first(run);
            let locals: SmallVec<[_; 4]> = smallvec![Cell::new(Number::ZERO); list.locals.into()];
            let frame = Frame { locals: &locals, ..*frame };
            for step in list.steps.iter().filter(|step| !step.is_required()) {
                if !run.spend_action(frame.owner) {
                    break;
                }
                // A refusal has raised its event, and does not stop the list.
                let _ = run.perform_in(step, &frame);
            }
        });
    }

    /// An action on an area is never refused as a whole.
    #[inline]
    pub(super) fn perform_in(&mut self, step: &Step, frame: &Frame) -> Result<Outcome, Refusal> {
        let area = match step.on {
            Recipient::Role(role) => return self.act(step, frame, frame.role(role)),
            Recipient::Area(area) => area,
        };
        // The step itself has been counted, which pays for the first member.
        let mut paid = true;
        self.for_members(area, frame, |run, member| {
            let allowed = std::mem::take(&mut paid) || run.spend_action(frame.owner);
            if allowed {
                let _ = run.act(step, &Frame { target: member, ..*frame }, member);
            }
            allowed
        });
        Ok(Outcome::default())
    }

    fn act(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        if !self.holds(step.when.as_ref(), frame) {
            return Ok(Outcome::default());
        }
        let result = self.execute_op(step, frame, on);
        if let Op::Damage { store, .. } | Op::Heal { store, .. } = step.op {
            frame.set_local(store, result.map_or(Number::ZERO, |outcome| outcome.amount));
        }
        if let Err(reason) = result {
            let mut blame = frame.blame(step.by);
            if let Op::Apply { effect, .. } = step.op {
                blame.origin = Some(Origin::Effect(effect));
            }
            self.refuse(reason, on, blame);
        }
        self.check_deaths();
        result
    }

    fn existing(&self, who: Who) -> Result<Row, Refusal> {
        self.state.entities.find(who).ok_or(Refusal::Stale)
    }

    #[inline]
    fn living(&self, who: Who) -> Result<Row, Refusal> {
        self.view().living(who)
    }

    /// An amount, scaled down in a partial pulse.
    #[inline]
    fn shared_amount(&mut self, amount: &Formula, frame: &Frame) -> Number {
        let amount = self.eval(amount, frame);
        frame.share.map_or(amount, |(part, whole)| amount.scaled(part.flicks(), whole.flicks()))
    }

    fn execute_op(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        let blame = frame.blame(step.by);
        match &step.op {
            Op::Write { how, attribute, amount } => {
                let row = self.living(on)?;
                let amount = match how {
                    Write::Add => self.shared_amount(amount, frame),
                    Write::Set | Write::Scale => self.eval(amount, frame),
                };
                let (before, after) = self.write_base(row, *attribute, blame, |base| match how {
                    Write::Add => base + amount,
                    Write::Set => amount,
                    Write::Scale => base * amount,
                });
                Ok(Outcome::of(after - before))
            }
            Op::Damage { amount, kind, labels, .. } => {
                let row = self.living(on)?;
                let amount = self.shared_amount(amount, frame);
                self.damage(row, *kind, &Blow { amount, labels, blame }).map(Outcome::of)
            }
            Op::Heal { amount, labels, .. } => {
                let row = self.living(on)?;
                let amount = self.shared_amount(amount, frame);
                self.heal(row, &Blow { amount, labels, blame }).map(Outcome::of)
            }
            Op::Apply { effect, inputs, stacks, .. } => {
                let by = self.reader().credit(frame, step.by);
                let admission = self.view().admit(*effect, on, by)?;
                let inputs = self.eval_inputs(*effect, inputs, frame);
                let stacks = self.eval(stacks, frame).to_count();
                Ok(self.apply(
                    admission,
                    &Application { effect: *effect, by, stacks, inputs: &inputs },
                ))
            }
            _ => self.execute_other(step, frame, on).map(|()| Outcome::default()),
        }
    }

    /// The actions that have no outcome to report, and that the dead accept.
    #[inline(never)]
    fn execute_other(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<(), Refusal> {
        let blame = frame.blame(step.by);
        let row = self.existing(on);
        // Cues and the host's actions may be about nobody, but not about somebody who is gone.
        let optional = || if on.is_nobody() { Ok(()) } else { row.map(drop) };
        match &step.op {
            Op::Revive { amount } => {
                if self.view().has(row?, Traits::DEAD) {
                    let amount = self.eval(amount, frame);
                    self.revive(row?, amount, blame);
                }
            }
            Op::Remove { selection, stacks } => {
                let chosen = self.select(row?, *selection, frame);
                let stacks = stacks.as_ref().map(|stacks| self.eval(stacks, frame).to_count());
                self.remove_selected(&chosen, stacks, blame);
            }
            Op::Refresh { selection } => {
                self.select(row?, *selection, frame)
                    .iter()
                    .for_each(|&slot| self.refresh(slot, blame));
            }
            Op::Extend { selection, amount } => {
                let chosen = self.select(row?, *selection, frame);
                let amount = self.eval_time(amount, frame);
                chosen.iter().for_each(|&slot| self.extend(slot, amount, blame));
            }
            Op::Dispel { label, count } => {
                let row = row?;
                let count =
                    count.as_ref().map_or(u32::MAX, |count| self.eval(count, frame).to_count());
                self.dispel(row, *label, count, blame);
            }
            Op::AddTag { tag, count } => {
                let (row, count) = (row?, self.eval(count, frame).to_count());
                self.write_tag(row, *tag, blame, |own| own.saturating_add(count));
            }
            Op::RemoveTag { tag, count } => {
                let (row, count) = (row?, self.eval(count, frame).to_count());
                self.write_tag(row, *tag, blame, |own| own.saturating_sub(count));
            }
            Op::Grant { ability } => self.set_granted(row?, *ability, true),
            Op::Revoke { ability } => self.set_granted(row?, *ability, false),
            Op::ReduceCooldown { ability, amount } => {
                let (row, amount) = (row?, self.eval_time(amount, frame));
                self.reduce_cooldown(row, *ability, amount);
            }
            Op::Interrupt => self.interrupt_by_action(row?, blame),
            Op::Let { local, value } => frame.set_local(Some(*local), self.eval(value, frame)),
            Op::Raise { event } => self.raise_custom(row?, *event, blame),
            Op::Cue { cue, inputs } => {
                optional()?;
                let inputs = self.eval_named(inputs, frame);
                self.raise_cue((on, blame), Detail::Cue { cue: *cue }, inputs);
            }
            Op::Call { action, inputs } => {
                optional()?;
                let inputs = self.eval_named(inputs, frame);
                self.call_host(*action, Frame { target: on, source: blame.by, ..*frame }, &inputs);
            }
            Op::Write { .. } | Op::Damage { .. } | Op::Heal { .. } | Op::Apply { .. } => {
                unreachable!("execute_op handles the actions that have an outcome")
            }
        }
        Ok(())
    }

    fn eval_named(&mut self, arguments: &Arguments, frame: &Frame) -> CueInputs {
        arguments.iter().map(|(name, formula)| (*name, self.eval(formula, frame))).collect()
    }

    fn raise_custom(&mut self, row: Row, event: crate::ids::CustomEventId, blame: Blame) {
        let raised = self.raise(row, blame, Detail::Raised { event });
        self.because(raised, |run| {
            run.fire(row, &Stimulus::new(TriggerEvent::Custom(event), blame.by))
        });
    }
}
