//! Applying an effect: admission, new instances and reapplication.

use crate::events::{Detail, Origin};
use crate::formula::Role;
use crate::gameplay::entities::settle::Change;
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Inputs};
use crate::gameplay::execution::run::Run;
use crate::handles::{Row, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::outcome::{Outcome, Refusal, RemovalReason};
use crate::rules::{
    Arguments, AtLimit, DurationPolicy, EffectDef, EntityFlags, StackBy, StepList, Topic,
};
use crate::state::{Credit, InstanceSlot};
use crate::view::View;

pub(crate) struct Application<'a> {
    pub(crate) effect: EffectId,
    pub(crate) by: Credit,
    pub(crate) stacks: u32,
    pub(crate) inputs: &'a [Number],
}

/// An application that nothing refuses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Admission {
    pub(crate) row: Row,
    /// The instance that it would stack on.
    pub(crate) existing: Option<InstanceSlot>,
}

impl EffectDef {
    /// Whether applications by the two would share an instance.
    pub(crate) fn shares(&self, one: Credit, other: Credit) -> bool {
        match self.stacking.by {
            StackBy::Target => true,
            StackBy::Source => one.matches(other),
            StackBy::None => false,
        }
    }

    pub(crate) fn denies_at(&self, stacks: u32) -> bool {
        self.stacking.at_limit == AtLimit::Deny && stacks >= self.stacking.limit
    }
}

impl View<'_> {
    pub(crate) fn admit(
        self,
        effect: EffectId,
        target: Who,
        by: Credit,
    ) -> Result<Admission, Refusal> {
        let (row, def) = (self.living(target)?, &self.rules.effects[effect]);
        if !self.meets(row, &def.requires, &def.blocked_by) {
            return Err(Refusal::Blocked);
        }
        let bars = |other: &EffectDef| self.any_label(&def.labels, &other.immunity);
        if self.has(row, EntityFlags::IMMUNITY)
            && self.working(row, Topic::Immunity, bars).next().is_some()
        {
            return Err(Refusal::Immune);
        }
        let instances = &self.state.instances;
        let existing = match def.stacking.by {
            _ if def.is_instant() => return Ok(Admission { row, existing: None }),
            StackBy::Target => instances.of_effect(row, effect).next(),
            StackBy::Source => {
                instances.from_source(row, effect, by).min_by_key(|&slot| instances[slot].number)
            }
            StackBy::None => None,
        };
        match existing {
            Some(slot) if def.denies_at(instances[slot].stacks()) => Err(Refusal::StackLimit),
            None if instances.holdings(row).len() >= self.rules.limits.effect_slots as usize => {
                Err(Refusal::NoSlot)
            }
            _ => Ok(Admission { row, existing }),
        }
    }
}

impl Run<'_> {
    #[inline]
    pub(crate) fn eval_inputs(
        &mut self,
        effect: EffectId,
        arguments: &Arguments,
        frame: &Frame,
    ) -> Inputs {
        let declared = &self.rules.effects[effect].inputs;
        if declared.is_empty() {
            return Inputs::new();
        }
        self.evaluating(frame, |evaluator, evaluation| {
            evaluator.inputs(declared, arguments, frame, evaluation)
        })
    }

    /// Applies one stack with the default inputs, from the entity to itself.
    pub(crate) fn apply_own(&mut self, row: Row, effect: EffectId) -> Option<Outcome> {
        let who = self.state.entities.who(row);
        let frame = Frame::between(who, who);
        let by = self.view().credit(&frame, Role::Source);
        let inputs = self.eval_inputs(effect, &Arguments::new(), &frame);
        self.try_apply(who, &Application { effect, by, stacks: 1, inputs: &inputs })
    }

    /// Applies an effect, or raises the event for its refusal.
    pub(crate) fn try_apply(&mut self, target: Who, application: &Application) -> Option<Outcome> {
        let Application { effect, by, .. } = *application;
        let attribution = Attribution { by: by.who, origin: Some(Origin::Effect(effect)) };
        let admission = self.view().admit(effect, target, by);
        let admission =
            admission.map_err(|reason| self.refuse(reason, target, attribution)).ok()?;
        Some(self.apply(admission, application))
    }

    pub(crate) fn apply(&mut self, admission: Admission, application: &Application) -> Outcome {
        let Application { effect, by, stacks, inputs } = *application;
        let def = &self.rules.effects[effect];
        let origin = Some(Origin::Effect(effect));
        if stacks == 0 {
            return Outcome::default();
        }
        if def.is_instant() {
            let target = self.state.entities.who(admission.row);
            let frame = Frame::between(by.who, target).with_origin(origin);
            let bindings = Bindings { inputs, stacks, ..Bindings::default() };
            self.run_list(&def.on_apply, &frame.with_bindings(&bindings));
            return Outcome::default();
        }
        let change = &mut self.begin(admission.row, Attribution { by: by.who, origin });
        let slot = match admission.existing {
            Some(slot) if def.stacking.duration != DurationPolicy::Replace => {
                self.reapply(change, slot, application);
                slot
            }
            replaced => self.instantiate(change, replaced, application),
        };
        let instance = self.state.instances[slot].number.in_world(self.state.world);
        Outcome { amount: Number::ZERO, instance: Some(instance) }
    }

    fn instantiate(
        &mut self,
        change: &mut Change,
        replaced: Option<InstanceSlot>,
        application: &Application,
    ) -> InstanceSlot {
        let (effect, def) = (application.effect, &self.rules.effects[application.effect]);
        let number = self.state.instances.last_number.next();
        let slot = self.state.instances.create(self.rules, change.row, effect, number);
        let stacks = application.stacks.min(def.stacking.limit);
        self.state.instances.set_stacks(slot, stacks);
        self.capture(slot, application, replaced);
        self.start_timing(slot, def);
        if let Some(old) = replaced {
            self.retire(change, old);
            self.raise_removed(old, RemovalReason::Replaced);
        }
        self.attach(change, slot);
        self.snapshot_modifiers(slot, def);
        self.fill_shield(slot, def);
        let aftermath = self.settle(change);

        let instance = number.in_world(self.state.world);
        let applied = self.raise(
            change.row,
            change.attribution,
            Detail::Applied { effect, instance, stacks },
        );
        self.because(applied, |run| {
            run.follow_up(&aftermath);
            run.run_own_list(slot, &def.on_apply);
            if def.pulse_on_apply && run.state.instances[slot].is_on() {
                run.pulse(slot, 0, None);
            }
            if def.stacking.limit > 1 && stacks == def.stacking.limit {
                run.run_own_list(slot, &def.on_max_stacks);
            }
        });
        slot
    }

    /// Gives a prepared instance to its owner and to the schedule.
    pub(crate) fn attach(&mut self, change: &mut Change, slot: InstanceSlot) {
        let (row, effect) = (change.row, self.state.instances[slot].effect);
        let def = &self.rules.effects[effect];
        self.state.instances.attach(self.rules, slot);
        self.state.instances.reschedule(slot, self.state.clock.now);
        self.state.entities[row].flags |= self.rules.effect_plan(effect).flags;
        self.hold_tags(change, &def.tags, true);
        change.touch_instance(self.rules, def);
        if self.view().has_any_tag(row, &def.suspended_by) {
            change.recheck_suspension();
        }
    }

    fn reapply(&mut self, change: &mut Change, slot: InstanceSlot, application: &Application) {
        let (effect, def) = (application.effect, &self.rules.effects[application.effect]);
        self.capture(slot, application, Some(slot));
        let rose = self.restart_timing(slot, def, application.stacks);
        self.snapshot_modifiers(slot, def);
        self.fill_shield(slot, def);
        change.touch_instance(self.rules, def);
        let aftermath = self.settle(change);

        let record = &self.state.instances[slot];
        let (instance, stacks) = (record.number.in_world(self.state.world), record.stacks());
        let reapplied = self.raise(
            change.row,
            change.attribution,
            Detail::Reapplied { effect, instance, stacks },
        );
        self.because(reapplied, |run| {
            run.follow_up(&aftermath);
            run.run_own_list(slot, &def.on_reapply);
            if rose && stacks == def.stacking.limit {
                run.run_own_list(slot, &def.on_max_stacks);
            }
        });
    }

    /// Runs one of an instance's lists, unless something has ended it meanwhile.
    #[inline]
    fn run_own_list(&mut self, slot: InstanceSlot, list: &StepList) {
        if !list.is_empty() && !self.state.instances[slot].is_retired() {
            self.run_list(list, &self.view().instance_frame(slot));
        }
    }

    /// Takes the source, the inputs and the source's values. `earlier` is left out of those.
    fn capture(
        &mut self,
        slot: InstanceSlot,
        application: &Application,
        earlier: Option<InstanceSlot>,
    ) {
        let Application { effect, by, inputs, .. } = *application;
        let def = &self.rules.effects[effect];
        self.state.instances.set_credit(slot, by);
        if inputs.is_empty() && def.captures.is_empty() {
            return;
        }
        let view = self.view();
        let source = view.state.entities.find(by.who);
        let without = earlier.filter(|_| source == Some(view.state.instances[slot].owner));
        let captures = def.captures.iter().map(|&attribute| match source {
            Some(row) if without.is_some() => view.projected(row, attribute, without).current,
            Some(row) => view.current(row, attribute),
            None => view.rules.attributes[attribute].default,
        });
        let values: Inputs = inputs.iter().copied().chain(captures).collect();
        for (at, value) in values.into_iter().enumerate() {
            self.state.instances.set_value(slot, at, value);
        }
    }

    #[inline]
    pub(crate) fn snapshot_modifiers(&mut self, slot: InstanceSlot, def: &EffectDef) {
        for (index, modifier) in def.modifiers.iter().enumerate().filter(|(_, it)| !it.live) {
            let frame = self.view().instance_frame(slot).for_snapshots();
            let amount = self.eval(&modifier.amount, &frame);
            self.state.instances.set_modifier(self.rules, slot, index, amount);
        }
    }

    #[inline]
    pub(crate) fn fill_shield(&mut self, slot: InstanceSlot, def: &EffectDef) {
        if let Some(shield) = &def.shield {
            let frame = self.view().instance_frame(slot).for_snapshots();
            let amount = self.eval(&shield.amount, &frame).max(Number::ZERO);
            let at = self.rules.effect_plan(self.state.instances[slot].effect).shield;
            self.state.instances.set_value(slot, at, amount);
        }
    }
}
