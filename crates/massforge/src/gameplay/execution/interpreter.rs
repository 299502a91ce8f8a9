//! The one action interpreter: lists, recipients and loops.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::chain::with_stack;
use super::frame::{Attribution, Bindings, Frame};
use super::host::Context;
use super::run::{ActionContext, Run};
use crate::action::{Action, CheckedStep};
use crate::events::Origin;
use crate::formula::{Formula, Role};
use crate::handles::{Entity, Who};
use crate::ids::{Area, Input};
use crate::number::Number;
use crate::outcome::{Outcome, Refusal};
use crate::rules::{Choice, Op, Recipient, Shape, Step, StepList};
use crate::state::Call;

/// What became of one member of an area.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visit {
    /// `when` held for it.
    Taken,
    Passed,
    /// The chain has run out of actions.
    Cut,
}

/// Lists.
impl Run<'_> {
    /// The parties to a host's action, once that is known to suit the rules.
    pub(crate) fn admit_action<'a>(
        &mut self,
        action: &'a Action,
    ) -> Result<(CheckedStep<'a>, Call), Refusal> {
        let call = action.parties(self.view());
        let attribution = Attribution { by: call.source, origin: None };
        let step = action
            .check(self.view())
            .map_err(|reason| self.refuse(reason, call.target, attribution))?;
        Ok((step, call))
    }

    /// Performs a host's action, whether it was called directly or waited in a queue.
    pub(crate) fn perform(&mut self, step: &Step, call: Call) -> Result<Outcome, Refusal> {
        self.attempt(|run| run.perform_alone(step, &call, None))
    }

    /// Performs a step that is in no list.
    fn perform_alone(
        &mut self,
        step: &Step,
        call: &Call,
        origin: Option<Origin>,
    ) -> Result<Outcome, Refusal> {
        let bindings = call.place.as_ref().map(|it| Bindings { place: Some(it), ..Bindings::NONE });
        let frame = &mut Frame::between(call.source, call.target).with_origin(origin);
        frame.bindings = bindings.as_ref();
        match step.op.lists().next() {
            None => self.perform_in(step, frame),
            Some(_) => {
                self.with_locals(step.locals(), frame, |run, frame| run.perform_in(step, frame))
            }
        }
    }

    /// Runs a list as one level of the chain.
    #[inline(always)]
    pub(crate) fn run_list(&mut self, list: &StepList, frame: &Frame) {
        if !list.is_empty() {
            self.nested(
                frame.owner(),
                #[inline(always)]
                |run| run.run_body(list, frame),
            );
        }
    }

    /// Runs a list at the present level. Its required steps are left to the caller.
    #[inline(always)]
    pub(crate) fn run_body(&mut self, list: &StepList, frame: &Frame) {
        match usize::from(list.locals) {
            0 => self.run_steps(&list.steps, frame),
            count => self.with_locals(count, frame, |run, frame| run.run_steps(&list.steps, frame)),
        }
    }

    #[inline(never)]
    fn with_locals<T>(
        &mut self,
        count: usize,
        frame: &Frame,
        body: impl FnOnce(&mut Self, &Frame) -> T,
    ) -> T {
        let locals: SmallVec<[_; 4]> = smallvec![Cell::new(Number::ZERO); count];
        body(self, &frame.with_bindings(&Bindings { locals: &locals, ..*frame.bound() }))
    }

    #[inline(always)]
    fn run_steps(&mut self, steps: &[Step], frame: &Frame) {
        steps.iter().all(|step| self.run_step(step, frame));
    }

    /// Returns whether the list goes on. A refusal has raised its event, and does not stop it.
    #[inline(never)]
    fn run_step(&mut self, step: &Step, frame: &Frame) -> bool {
        if step.is_required() || self.leaves_out(step, frame) {
            return true;
        }
        if !self.spend_action(frame.owner()) {
            return false;
        }
        match step.on {
            Recipient::Role(role) if step.times.is_none() => {
                if self.holds(step.when.as_ref(), frame) {
                    _ = self.act(step, frame, self.view().role(frame, role));
                }
            }
            _ => _ = self.perform_in(step, frame),
        }
        true
    }

    /// Runs the list of a `do` or of one choice, as part of the list around it.
    pub(super) fn run_group(&mut self, steps: &[Step], frame: &Frame, on: Who) {
        with_stack(|| self.run_steps(steps, &frame.with(Role::Target, on)));
    }

    /// Runs so many different choices, drawn by weight.
    pub(super) fn pick(&mut self, choices: &[Choice], count: &Formula, frame: &Frame, on: Who) {
        let frame = &frame.with(Role::Target, on);
        let count = self.eval_count(count, frame);
        let weights =
            choices.iter().map(|choice| self.eval(&choice.weight, frame).max(Number::ZERO));
        let mut weights: SmallVec<[Number; 8]> = weights.collect();
        for _ in 0..count {
            let Some(drawn) = self.state.random.weighted(&weights) else { break };
            weights[drawn] = Number::ZERO;
            self.run_group(&choices[drawn].steps, frame, on);
        }
    }
}

/// Recipients and loops.
impl Run<'_> {
    /// Performs a step that has been counted as one action. One on an area is never refused as a whole.
    #[inline(never)]
    fn perform_in(&mut self, step: &Step, frame: &Frame) -> Result<Outcome, Refusal> {
        let (mut result, mut paid) = (Ok(Outcome::default()), true);
        self.for_recipients(step, frame, |run, frame, on| {
            if !std::mem::take(&mut paid) && !run.spend_action(frame.owner()) {
                return Visit::Cut;
            }
            run.repeat(step, frame, on, &mut result)
        });
        if step.on.is_many() { Ok(Outcome::default()) } else { result }
    }

    /// Calls `visit` with each recipient of a step, and the frame that it is met in.
    pub(crate) fn for_recipients(
        &mut self,
        step: &Step,
        frame: &Frame,
        mut visit: impl FnMut(&mut Self, &Frame, Who) -> Visit,
    ) {
        match step.on {
            Recipient::Role(role) => _ = visit(self, frame, self.view().role(frame, role)),
            Recipient::Named(entity) => _ = visit(self, frame, self.view().who(entity)),
            Recipient::Area(area) => self.for_members(Some(area), step, frame, visit),
            Recipient::Summons => self.for_members(None, step, frame, visit),
        }
    }

    /// The same for the members of an area, or else for the owner's summons.
    fn for_members(
        &mut self,
        area: Option<Area>,
        step: &Step,
        frame: &Frame,
        mut visit: impl FnMut(&mut Self, &Frame, Who) -> Visit,
    ) {
        let owner = self.state.entities.find(frame.owner());
        let mut members = self.scratch.spare_members.pop().unwrap_or_default();
        match area {
            Some(area) => drop(self.read_area(area, &step.shape, frame, &mut members)),
            None => {
                let summons = owner.into_iter().flat_map(|row| self.view().summons(row));
                members.extend(summons.map(|row| self.view().entity(row)));
            }
        }
        let most = step.take.as_ref().map_or(u32::MAX, |take| self.eval_count(take, frame));
        if step.shuffled {
            self.state.random.shuffle(&mut members);
        }
        let mut bindings = Bindings { index: 0, ..*frame.bound() };
        for member in members.drain(..) {
            let member = self.view().who(Some(member));
            if bindings.index == most {
                break;
            }
            match visit(self, &frame.with(Role::Target, member).with_bindings(&bindings), member) {
                Visit::Taken => bindings.index += 1,
                Visit::Passed => {}
                Visit::Cut => break,
            }
        }
        self.scratch.spare_members.push(members);
    }

    /// Asks the host for the members of an area. Returns false if it answers for none.
    pub(crate) fn read_area(
        &mut self,
        area: Area,
        shape: &Shape,
        frame: &Frame,
        members: &mut Vec<Entity>,
    ) -> bool {
        let shape = self.eval_named(shape, frame);
        let context = Context::new(self.view(), frame).with_shape(&shape);
        if !self.callbacks.area(&context, area, members) {
            self.miss_host(frame);
            return false;
        }
        self.allow_for_crowd(members.len());
        true
    }

    /// Does a step to one recipient, as often as it says. `result` keeps the first refusal, or else
    /// adds up the amounts.
    fn repeat(
        &mut self,
        step: &Step,
        frame: &Frame,
        on: Who,
        result: &mut Result<Outcome, Refusal>,
    ) -> Visit {
        let (turns, mut visit) =
            (step.times.as_ref().map(|it| self.eval_count(it, frame)), Visit::Passed);
        for index in 0..turns.unwrap_or(1) {
            if index > 0 && !self.spend_action(frame.owner()) {
                return Visit::Cut;
            }
            let bindings = Bindings { index, ..*frame.bound() };
            let frame = &if turns.is_some() { frame.with_bindings(&bindings) } else { *frame };
            if !self.holds(step.when.as_ref(), frame) {
                continue;
            }
            visit = Visit::Taken;
            let turn = self.act(step, frame, on);
            if turn.is_ok() {
                self.keep_draws();
            }
            *result = result.and_then(|so_far| {
                turn.map(|last| Outcome { amount: so_far.amount + last.amount, ..last })
            });
        }
        visit
    }

    /// Does one action to one recipient, and then checks for deaths.
    #[inline(always)]
    fn act(&mut self, step: &Step, frame: &Frame, on: Who) -> Result<Outcome, Refusal> {
        let result = self.dispatch(step, frame, on);
        if let Err(reason) = result {
            self.refuse_step(reason, step, frame, on);
        }
        self.check_deaths();
        result
    }

    #[cold]
    fn refuse_step(&mut self, reason: Refusal, step: &Step, frame: &Frame, on: Who) {
        let (mut about, mut attribution) = (on, self.view().attribution(frame, step.by));
        match step.op {
            Op::Apply { effect, .. } | Op::Launch { effect, .. } => {
                attribution.origin = Some(Origin::Effect(effect));
            }
            Op::Use { ability, .. } => {
                about = attribution.by;
                let by = self.view().target_for(ability, on);
                attribution = Attribution { by, origin: Some(Origin::Ability(ability)) };
            }
            Op::Damage { store, .. }
            | Op::Hit { store, .. }
            | Op::Heal { store, .. }
            | Op::Dispel { store, .. }
            | Op::Transfer { store, .. } => frame.keep(store, Number::ZERO),
            _ => {}
        }
        self.refuse(reason, about, attribution);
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
        self.performed.iter_mut().for_each(|performed| performed.push(action.clone()));
        if !self.run.spend_action(self.frame.owner()) {
            return Err(Refusal::ChainCut);
        }
        let (step, call) = self.run.admit_action(action)?;
        self.run.perform_alone(&step, &call, self.frame.origin)
    }
}
