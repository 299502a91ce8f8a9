//! The one action interpreter.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::frame::{Attribution, Bindings, Frame, Hit};
use super::host::Context;
use super::run::{ActionContext, Run};
use crate::action::Action;
use crate::events::{CueInputs, Detail, Origin};
use crate::formula::{Formula, LocalSlot, Role};
use crate::gameplay::effects::application::Application;
use crate::handles::{Row, Who};
use crate::ids::{Area, CustomEventId, HostActionId, Input};
use crate::number::Number;
use crate::outcome::{Outcome, Refusal, Warning};
use crate::rules::{Arguments, EntityFlags, Op, Recipient, Step, StepList, TriggerEvent, Write};
use crate::state::{Aspects, Call};

/// Lists and their recipients.
impl Run<'_> {
    /// The parties to a host's action, once that is known to suit the rules.
    pub(crate) fn admit_action(&mut self, action: &Action) -> Result<Call, Refusal> {
        let call = action.parties(self.view());
        let attribution = Attribution { by: call.source, origin: None };
        action
            .check(self.view())
            .map_err(|reason| self.refuse(reason, call.target, attribution))?;
        Ok(call)
    }

    /// Performs a host's action, whether it was called directly or waited in a queue.
    pub(crate) fn perform(&mut self, step: &Step, call: Call) -> Result<Outcome, Refusal> {
        self.attempt(|run| run.perform_in(step, &Frame::between(call.source, call.target)))
    }

    /// Runs a list as one level of the chain.
    #[inline(always)]
    pub(crate) fn run_list(&mut self, list: &StepList, frame: &Frame) {
        if !list.is_empty() {
            self.nested(frame.owner(), |run| run.run_body(list, frame));
        }
    }

    /// Runs a list at the present level. Its required steps are left to the caller.
    #[inline(always)]
    pub(crate) fn run_body(&mut self, list: &StepList, frame: &Frame) {
        match list.locals {
            0 => self.run_steps(&list.steps, frame),
            _ => self.run_with_locals(list, frame),
        }
    }

    #[inline(never)]
    fn run_with_locals(&mut self, list: &StepList, frame: &Frame) {
        let locals: SmallVec<[_; 4]> = smallvec![Cell::new(Number::ZERO); list.locals.into()];
        let bindings = Bindings { locals: &locals, ..frame.bound() };
        self.run_steps(&list.steps, &frame.with_bindings(&bindings));
    }

    #[inline(never)]
    fn run_steps(&mut self, steps: &[Step], frame: &Frame) {
        for step in steps {
            if step.is_required() {
                continue;
            }
            if !self.spend_action(frame.owner()) {
                break;
            }
            // A refusal has raised its event, and does not stop the list.
            let _ = match step.on {
                Recipient::Role(role) => self.act(step, frame, frame.role(role)),
                Recipient::Area(_) => self.perform_in(step, frame),
            };
        }
    }

    /// An action on an area is never refused as a whole.
    #[inline(never)]
    fn perform_in(&mut self, step: &Step, frame: &Frame) -> Result<Outcome, Refusal> {
        let area = match step.on {
            Recipient::Role(role) => return self.act_on(step, frame, frame.role(role)),
            Recipient::Area(area) => area,
        };
        // The step itself has been counted, which pays for the first member.
        let mut paid = true;
        self.for_members(area, frame, |run, member| {
            let allowed = std::mem::take(&mut paid) || run.spend_action(frame.owner());
            if allowed {
                let _ = run.act_on(step, &frame.with(Role::Target, member), member);
            }
            allowed
        });
        Ok(Outcome::default())
    }

    /// Calls `visit` for the members of an area, in the host's order, until it returns false.
    pub(crate) fn for_members(
        &mut self,
        area: Area,
        frame: &Frame,
        mut visit: impl FnMut(&mut Self, Who) -> bool,
    ) {
        let Some(answer) = &self.callbacks.areas else {
            return self.warn(Warning::HostMissing, frame.owner(), frame.attribution(Role::Source));
        };
        let mut members = self.scratch.spare_members.pop().unwrap_or_default();
        answer(&Context::new(self.view(), frame), area, &mut members);
        for member in members.drain(..) {
            if !visit(self, self.view().who(Some(member))) {
                break;
            }
        }
        self.scratch.spare_members.push(members);
    }

    /// [`act`](Self::act), out of line.
    #[inline(never)]
    fn act_on(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        self.act(step, frame, on)
    }

    /// Does one action to one recipient, and then checks for deaths.
    #[inline(always)]
    fn act(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        if !self.holds(step.when.as_ref(), frame) {
            return Ok(Outcome::default());
        }
        let result = self.dispatch(step, frame, on);
        if let Err(reason) = result {
            self.refuse_step(reason, step, frame, on);
        }
        self.check_deaths();
        result
    }

    #[cold]
    fn refuse_step(&mut self, reason: Refusal, step: &Step, frame: &Frame, on: Who) {
        let mut attribution = frame.attribution(step.by);
        match step.op {
            Op::Apply { effect, .. } => attribution.origin = Some(Origin::Effect(effect)),
            Op::Damage { store, .. } | Op::Heal { store, .. } => keep(frame, store, Number::ZERO),
            _ => {}
        }
        self.refuse(reason, on, attribution);
    }
}

/// Stores a number in the local that an action's `as` names, if it has one.
#[inline(always)]
fn keep(frame: &Frame, slot: Option<LocalSlot>, value: Number) {
    if let Some(local) = slot.and_then(|slot| frame.local(slot)) {
        local.set(value);
    }
}

/// The verbs.
impl Run<'_> {
    /// The verbs of which a crowd's frame is made are in line, and the rest are not.
    #[inline(always)]
    fn dispatch(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        let (amount, store) = match &step.op {
            Op::Damage { amount, kind, labels, store } => {
                self.view().living(on)?;
                let amount = frame.share_of(self.eval(amount, frame));
                (self.damage(on, amount, *kind, labels, frame.attribution(step.by))?, store)
            }
            Op::Heal { amount, labels, store } => {
                self.view().living(on)?;
                let amount = frame.share_of(self.eval(amount, frame));
                (self.heal(on, amount, labels, frame.attribution(step.by))?, store)
            }
            _ => return self.dispatch_other(step, frame, on),
        };
        keep(frame, *store, amount);
        Ok(Outcome::of(amount))
    }

    #[inline(never)]
    fn dispatch_other(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        let attribution = frame.attribution(step.by);
        let row = self.view().existing(on);
        // Cues and the host's actions may be about nobody, but not about somebody who is gone.
        let optional = || if on.is_nobody() { Ok(()) } else { row.map(drop) };
        match &step.op {
            Op::Damage { .. } | Op::Heal { .. } => unreachable!("`dispatch` handles them"),
            Op::Write { how, attribute, amount } => {
                let row = self.view().living(on)?;
                let amount = self.eval(amount, frame);
                let written = self.write_base(row, *attribute, attribution, |base| match how {
                    Write::Add => base + frame.share_of(amount),
                    Write::Set => amount,
                    Write::Scale => base * amount,
                });
                return Ok(Outcome::of(written.after - written.before));
            }
            Op::Apply { effect, inputs, stacks, .. } => {
                let by = self.view().credit(frame, step.by);
                let admission = self.view().admit(*effect, on, by)?;
                let inputs = self.eval_inputs(*effect, inputs, frame);
                let stacks = self.eval_count(stacks, frame);
                let application = Application { effect: *effect, by, stacks, inputs: &inputs };
                return Ok(self.apply(admission, &application));
            }
            Op::Revive { amount } => {
                if self.view().has(row?, EntityFlags::DEAD) {
                    let amount = self.eval(amount, frame);
                    self.revive(row?, amount, attribution);
                }
            }
            Op::Remove { selection, stacks } => {
                let chosen = self.view().select(row?, *selection, frame);
                let stacks = stacks.as_ref().map(|stacks| self.eval_count(stacks, frame));
                self.remove_selected(&chosen, stacks, attribution);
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
            Op::Dispel { label, count } => {
                let (row, count) = (row?, self.eval_limit(count.as_ref(), frame));
                self.dispel(row, *label, count, attribution);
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
            Op::ReduceCooldown { ability, amount } => {
                let (row, amount) = (row?, self.eval_time(amount, frame));
                self.reduce_cooldown(row, *ability, amount);
            }
            Op::Interrupt => self.interrupt_by_action(row?, attribution),
            Op::Let { local, value } => keep(frame, Some(*local), self.eval(value, frame)),
            Op::Raise { event } => self.raise_custom(row?, *event, attribution),
            Op::Cue { cue, inputs } => {
                optional()?;
                let inputs = self.eval_named(inputs, frame);
                self.raise_cue(on, attribution, Detail::Cue { cue: *cue }, inputs);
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
        Ok(Outcome::default())
    }

    /// A count that is endless by default.
    fn eval_limit(&mut self, count: Option<&Formula>, frame: &Frame) -> u32 {
        count.map_or(u32::MAX, |count| self.eval_count(count, frame))
    }

    fn eval_named(&mut self, arguments: &Arguments, frame: &Frame) -> CueInputs {
        arguments.iter().map(|(name, formula)| (*name, self.eval(formula, frame))).collect()
    }

    fn raise_custom(&mut self, row: Row, event: CustomEventId, attribution: Attribution) {
        let raised = self.raise(row, attribution, Detail::Raised { event });
        self.because(raised, |run| {
            run.fire(row, TriggerEvent::Custom(event), attribution.by, &Hit::default());
        });
    }

    fn call_host(&mut self, action: HostActionId, frame: Frame, inputs: &[(Input, Number)]) {
        match self.callbacks.actions.get(self.rules.host_actions.name(action)) {
            Some(callback) => self.nested(frame.owner(), |run| {
                callback(&mut ActionContext { run: run.reborrow(), frame, inputs });
            }),
            None => self.warn(Warning::HostMissing, frame.owner(), frame.attribution(Role::Source)),
        }
    }
}

impl ActionContext<'_> {
    /// The world and the roles. The target is the action's `on`, and the source its `by`.
    pub fn context(&self) -> Context<'_> {
        Context::new(self.run.view(), &self.frame)
    }

    /// The numbers that the action passed.
    pub fn inputs(&self) -> &[(Input, Number)] {
        self.inputs
    }

    /// Performs an action at once, as part of the same chain of consequences.
    ///
    /// # Errors
    /// The action's refusal, or [`Refusal::ChainCut`] past `chain_actions`.
    pub fn perform(&mut self, action: &Action) -> Result<Outcome, Refusal> {
        if !self.run.spend_action(self.frame.owner()) {
            return Err(Refusal::ChainCut);
        }
        let call = self.run.admit_action(action)?;
        let frame = Frame::between(call.source, call.target).with_origin(self.frame.origin);
        self.run.perform_in(action.step(), &frame)
    }
}
