//! Applying an effect: admission, new instances and reapplication.

use super::frame::Inputs;
use super::settle::{Change, traits_of};
use super::{Blame, Frame, Run};
use crate::events::{Detail, Origin};
use crate::formula::Role;
use crate::handles::{Row, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::outcome::{Outcome, Refusal, RemovalReason};
use crate::rules::{Arguments, AtLimit, DurationPolicy, EffectDef, StackBy};
use crate::state::{Credit, InstanceSlot, Layout, Traits};
use crate::view::View;

pub(super) struct Application<'a> {
    pub(super) effect: EffectId,
    pub(super) by: Credit,
    pub(super) stacks: u32,
    pub(super) inputs: &'a [Number],
}

/// An application that nothing refuses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Admission {
    pub(super) row: Row,
    /// The instance that it would stack on.
    pub(super) existing: Option<InstanceSlot>,
}

impl EffectDef {
    /// Whether applications by the two would share an instance.
    pub(super) fn shares(&self, one: Credit, other: Credit) -> bool {
        match self.stacking.by {
            StackBy::Target => true,
            StackBy::Source => one.matches(other),
            StackBy::None => false,
        }
    }

    pub(super) fn denies_at(&self, stacks: u32) -> bool {
        self.stacking.at_limit == AtLimit::Deny && stacks >= self.stacking.limit
    }
}

impl View<'_> {
    pub(super) fn admit(
        self,
        effect: EffectId,
        target: Who,
        by: Credit,
    ) -> Result<Admission, Refusal> {
        let (row, def) = (self.living(target)?, &self.rules.effects[effect]);
        if !self.meets(row, &def.requires, &def.blocked_by) {
            return Err(Refusal::Blocked);
        }
        if self.has(row, Traits::IMMUNITY)
            && self.working(row).any(|(_, other)| self.any_label(&def.labels, &other.immunity))
        {
            return Err(Refusal::Immune);
        }
        if def.is_instant() {
            return Ok(Admission { row, existing: None });
        }
        let instances = &self.state.instances;
        let mut slots = 0;
        for (slot, instance) in instances.of(row) {
            if instance.effect == effect && def.shares(instances.credit(slot), by) {
                let admission = Admission { row, existing: Some(slot) };
                return if def.denies_at(instance.stacks) {
                    Err(Refusal::StackLimit)
                } else {
                    Ok(admission)
                };
            }
            slots += 1;
        }
        let admission = Admission { row, existing: None };
        if slots < self.rules.limits.effect_slots { Ok(admission) } else { Err(Refusal::NoSlot) }
    }
}

impl Run<'_> {
    #[inline]
    pub(super) fn eval_inputs(
        &mut self,
        effect: EffectId,
        arguments: &Arguments,
        frame: &Frame,
    ) -> Inputs {
        let declared = &self.rules.effects[effect].inputs;
        if declared.is_empty() {
            return Inputs::new();
        }
        self.evaluating(frame, |reader, evaluation| {
            reader.inputs((declared, arguments), frame, evaluation)
        })
    }

    /// Applies one stack with the default inputs, from the entity to itself.
    pub(super) fn apply_own(&mut self, row: Row, effect: EffectId) -> Option<Outcome> {
        let who = self.state.entities.who(row);
        let frame = Frame::between(who, who);
        let by = self.reader().credit(&frame, Role::Source);
        let inputs = self.eval_inputs(effect, &Arguments::new(), &frame);
        self.try_apply(who, &Application { effect, by, stacks: 1, inputs: &inputs })
    }

    /// Applies an effect, or raises the event for its refusal.
    pub(super) fn try_apply(&mut self, target: Who, application: &Application) -> Option<Outcome> {
        let Application { effect, by, .. } = *application;
        let blame = Blame { by: by.who, origin: Some(Origin::Effect(effect)) };
        let admission = self.view().admit(effect, target, by);
        let admission = admission.map_err(|reason| self.refuse(reason, target, blame)).ok()?;
        Some(self.apply(admission, application))
    }

    pub(super) fn apply(&mut self, admission: Admission, application: &Application) -> Outcome {
        let Application { effect, by, stacks, inputs } = *application;
        let def = &self.rules.effects[effect];
        let origin = Some(Origin::Effect(effect));
        if stacks == 0 {
            return Outcome::default();
        }
        if def.is_instant() {
            let target = self.state.entities.who(admission.row);
            self.run_list(
                &def.on_apply,
                &Frame { origin, inputs, stacks, ..Frame::between(by.who, target) },
            );
            return Outcome::default();
        }
        let change = &mut self.begin(admission.row, Blame { by: by.who, origin });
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
        let slot = self.state.instances.create(change.row, (effect, def), number);
        let stacks = application.stacks.min(def.stacking.limit);
        self.state.instances[slot].stacks = stacks;
        self.capture(slot, application, replaced);
        self.start_timing(slot, def);
        if let Some(old) = replaced {
            self.retire(change, old);
            self.raise_removed(old, RemovalReason::Replaced);
        }
        self.link(change, slot);
        self.snapshot_modifiers(slot, def);
        self.fill_shield(slot, def);
        let aftermath = self.settle(change);

        let instance = number.in_world(self.state.world);
        let applied =
            self.raise(change.row, change.blame, Detail::Applied { effect, instance, stacks });
        self.because(applied, |run| {
            run.follow_up(&aftermath);
            run.run_hook(slot, &def.on_apply);
            if def.pulse_on_apply && run.state.instances[slot].is_on() {
                run.pulse(slot, 0, None);
            }
            if def.stacking.limit > 1 && stacks == def.stacking.limit {
                run.run_hook(slot, &def.on_max_stacks);
            }
        });
        slot
    }

    /// Gives a prepared instance to its owner and to the schedule.
    pub(crate) fn link(&mut self, change: &mut Change, slot: InstanceSlot) {
        let def = &self.rules.effects[self.state.instances[slot].effect];
        self.state.instances.link(slot);
        self.state.instances.reschedule(slot, self.state.clock.now);
        self.state.entities[change.row].traits |= traits_of(def);
        self.hold_tags(change, &def.tags, true);
        change.touch_instance(self.rules, def);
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
        let (instance, stacks) = (record.number.in_world(self.state.world), record.stacks);
        let reapplied =
            self.raise(change.row, change.blame, Detail::Reapplied { effect, instance, stacks });
        self.because(reapplied, |run| {
            run.follow_up(&aftermath);
            run.run_hook(slot, &def.on_reapply);
            if rose && stacks == def.stacking.limit {
                run.run_hook(slot, &def.on_max_stacks);
            }
        });
    }

    /// Runs one of an instance's lists, unless something has ended it meanwhile.
    #[inline]
    fn run_hook(&mut self, slot: InstanceSlot, list: &crate::rules::StepList) {
        if !list.is_empty() && !self.state.instances[slot].is_retired() {
            self.run_list(list, &self.instance_frame(slot));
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
        self.state.instances.values_mut(slot)[..values.len()].copy_from_slice(&values);
    }

    pub(super) fn snapshot_modifiers(&mut self, slot: InstanceSlot, def: &EffectDef) {
        let frame = self.instance_frame(slot).for_snapshots();
        for (at, modifier) in (Layout::of(def).modifiers..).zip(&def.modifiers) {
            if !modifier.live {
                self.state.instances.values_mut(slot)[at] = self.eval(&modifier.amount, &frame);
            }
        }
    }

    pub(crate) fn fill_shield(&mut self, slot: InstanceSlot, def: &EffectDef) {
        if let Some(shield) = &def.shield {
            let frame = self.instance_frame(slot).for_snapshots();
            let amount = self.eval(&shield.amount, &frame).max(Number::ZERO);
            self.state.instances.values_mut(slot)[Layout::of(def).shield] = amount;
        }
    }
}
