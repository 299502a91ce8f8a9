//! Applying an effect: new instances and reapplication.

use super::admission::{Application, Manner};
use crate::events::{Detail, EventId, Origin};
use crate::formula::VarSlot;
use crate::gameplay::entities::settle::Change;
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Hit};
use crate::gameplay::execution::run::Run;
use crate::handles::{Point, Row, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::outcome::{Outcome, Refusal, RemovalReason};
use crate::rules::{EffectDef, Op, Step, StepList, TriggerEvent};
use crate::state::{InstanceFlags, InstanceSlot};

/// From an action to an application that nothing refuses.
impl Run<'_> {
    pub(crate) fn apply_step(
        &mut self,
        step: &Step,
        frame: &Frame,
        on: Who,
    ) -> Result<Outcome, Refusal> {
        let Op::Apply { effect, link, item, .. } = step.op else {
            unreachable!("it is an application")
        };
        let application = &mut self.application_of(effect, step, frame, on);
        application.item = item;
        if let Some(link) = link {
            self.view().living(on)?;
            application.parent = Some(self.view().parent_for(link, frame, application.by.who)?);
        }
        let existing = self.view().admit(application)?;
        self.eval_arguments(step, frame, application);
        self.apply(application, existing)
    }

    /// An action's application, before any of its formulas is evaluated.
    #[inline]
    pub(crate) fn application_of(
        &self,
        effect: EffectId,
        step: &Step,
        frame: &Frame,
        on: Who,
    ) -> Application {
        let manner = match frame.origin {
            Some(Origin::Ability(ability))
                if on == frame.owner()
                    && self.rules.abilities[ability].while_active.contains(&effect) =>
            {
                Manner::Within(None)
            }
            Some(Origin::Effect(own)) if own == effect && frame.instance.is_some() => {
                Manner::Within(frame.instance)
            }
            _ => Manner::Action,
        };
        let view = self.view();
        let mut application =
            Application::new(view, effect, on, view.credit(frame, step.by), manner);
        (application.payload, application.place) = (frame.payload_for(step.by), view.place(frame));
        application
    }

    #[inline]
    pub(crate) fn eval_arguments(
        &mut self,
        step: &Step,
        frame: &Frame,
        application: &mut Application,
    ) {
        let (Op::Apply { effect, inputs, stacks, .. } | Op::Launch { effect, inputs, stacks, .. }) =
            &step.op
        else {
            return;
        };
        if !inputs.is_empty() {
            let declared = &self.rules.effects[*effect].inputs;
            application.inputs = self.evaluating(frame, |evaluator, evaluation| {
                evaluator.inputs(declared, inputs, frame, evaluation)
            });
        }
        application.stacks = self.eval_count(stacks, frame);
    }

    /// Evaluates the strength of an application, on the values that its instance would have.
    #[inline]
    pub(crate) fn weigh(&mut self, application: &mut Application, existing: Option<InstanceSlot>) {
        let Application { effect, on, by, stacks, .. } = *application;
        if let (Some(strength), None) =
            (&self.rules.effects[effect].stacking.strength, application.strength)
        {
            let inputs = &self.view().captured(application, existing);
            let frame = Frame::between(by.who, on).with_origin(Some(Origin::Effect(effect)));
            let bindings = Bindings { inputs, stacks, ..Bindings::NONE };
            application.strength = Some(self.eval(strength, &frame.with_bindings(&bindings)));
        }
    }

    /// Applies one stack with the default inputs, from the entity to itself.
    pub(crate) fn apply_own(
        &mut self,
        row: Row,
        effect: EffectId,
        manner: Manner,
        place: Option<Point>,
    ) {
        let (view, who) = (self.view(), self.state.entities.who(row));
        let application = Application::new(view, effect, who, view.credit_of(who), manner);
        self.try_apply(&mut Application { place, ..application });
    }

    /// Applies an effect and returns true, or raises the event for its refusal.
    pub(crate) fn try_apply(&mut self, application: &mut Application) -> bool {
        let Application { effect, on, by, .. } = *application;
        let attribution = Attribution { by: by.who, origin: Some(Origin::Effect(effect)) };
        let result = self.view().admit(application).and_then(|met| self.apply(application, met));
        result.map_err(|reason| self.refuse(reason, on, attribution)).is_ok()
    }

    /// Takes an admitted application through its hooks, its own lists and its triggers.
    pub(super) fn apply(
        &mut self,
        application: &mut Application,
        mut existing: Option<InstanceSlot>,
    ) -> Result<Outcome, Refusal> {
        let Application { effect, on, by, stacks, manner, .. } = *application;
        let (def, is_heard) = (&self.rules.effects[effect], manner != Manner::Innate);
        if stacks == 0 {
            return Ok(Outcome::default());
        }
        self.weigh(application, existing);
        if existing.is_some_and(|slot| self.view().is_weaker(application, slot)) {
            return Err(Refusal::Weaker);
        }
        let hit = &mut Hit::of(stacks.into(), &def.labels);
        if is_heard && self.hook(on, TriggerEvent::BeforeEffect, by.who, hit)? {
            existing = self.view().admit(application)?;
        }

        let (mut outcome, mut cause) = (Outcome::default(), self.scratch.chain.cause);
        if def.is_instant() {
            self.run_instant(application);
        } else {
            let (slot, event) = match existing {
                Some(slot) if !def.replaces() => (slot, self.reapply(slot, application)),
                replaced => self.instantiate(replaced, application),
            };
            hit.made = Some(slot).filter(|_| existing != Some(slot));
            outcome.instance = Some(self.state.instances[slot].number.in_world(self.state.world));
            cause = Some(event);
        }
        if is_heard {
            let outer = std::mem::replace(&mut self.scratch.chain.cause, cause);
            self.fire(on.row, TriggerEvent::GainedEffect, by.who, hit);
            if let Some(source) = self.state.entities.find(by.who) {
                self.fire(source, TriggerEvent::AppliedEffect, on, hit);
            }
            self.scratch.chain.cause = outer;
        }
        Ok(outcome)
    }

    #[inline]
    pub(super) fn run_instant(&mut self, application: &Application) {
        let &Application { effect, on, by, stacks, ref inputs, .. } = application;
        let frame = Frame::between(by.who, on).with_origin(Some(Origin::Effect(effect)));
        let bindings = Bindings { inputs, stacks, ..application.bindings() };
        self.run_list(&self.rules.effects[effect].on_apply, &frame.with_bindings(&bindings));
    }
}

/// Making and renewing instances.
impl Run<'_> {
    #[inline(never)]
    fn instantiate(
        &mut self,
        replaced: Option<InstanceSlot>,
        application: &Application,
    ) -> (InstanceSlot, EventId) {
        let &Application { effect, on, by, manner, .. } = application;
        let (def, origin) = (&self.rules.effects[effect], Some(Origin::Effect(effect)));
        let change = &mut self.begin(on.row, Attribution { by: by.who, origin });
        let number = self.state.instances.last_number.next();
        let slot = self.state.instances.create(self.rules, on.row, effect, number);
        let limit = self.view().stack_limit(on.row, def);
        self.state.instances.set_stacks(slot, application.stacks.min(limit));
        let is_held = match replaced {
            Some(old) => self.stays_held(old, manner),
            None => manner == Manner::WhileActive,
        };
        let flags = &mut self.state.instances[slot].flags;
        flags.set(InstanceFlags::HELD_BY_CAST, is_held);
        flags.set(InstanceFlags::AURA_CHILD, manner == Manner::Aura);
        self.state.instances.set_item(slot, application.item);
        self.capture(slot, application, replaced);
        self.start_own_state(slot, def, manner);
        if let Some(old) = replaced {
            self.retire(change, old);
            self.raise_removed(old, RemovalReason::Replaced);
        }
        self.attach(change, slot);
        self.snapshot_modifiers(slot, def);
        match manner {
            Manner::Copy(original) => self.set_shield(slot, self.view().shield_of(original)),
            _ => self.fill_shield(slot, def),
        }
        let stacks = self.state.instances[slot].stacks();
        let aftermath = self.settle(change);

        let instance = number.in_world(self.state.world);
        let applied =
            self.raise_about(on, change.attribution, Detail::Applied { effect, instance, stacks });
        self.because(applied, |run| {
            run.follow_up(&aftermath);
            replaced.into_iter().for_each(|old| run.end_children(old, change.attribution));
            run.run_own_list(slot, &def.on_apply, application);
            run.read_aura(slot, def);
            if def.pulse_on_apply && run.state.instances[slot].is_on() {
                run.pulse_with(slot, 0, &application.bindings());
            }
            if limit > 1 && stacks == limit {
                run.run_own_list(slot, &def.on_max_stacks, application);
            }
        });
        (slot, applied)
    }

    /// Sets a new instance's vars, its age and its deadlines.
    #[inline]
    fn start_own_state(&mut self, slot: InstanceSlot, def: &EffectDef, manner: Manner) {
        let plan = self.rules.effect_plan(self.state.instances[slot].effect);
        let original = if let Manner::Copy(original) = manner { Some(original) } else { None };
        for (at, var) in (plan.vars..).zip(&def.vars) {
            let value =
                original.map_or(var.initial, |original| self.state.instances.value(original, at));
            self.state.instances.set_value(slot, at, value);
        }
        if def.reads_elapsed {
            let [now, _] = self.view().readings(slot);
            self.state.instances.set_time(slot, plan.born, now);
        }
        self.start_timing(slot, def);
        original.into_iter().for_each(|original| self.copy_time_left(original, slot));
    }

    /// Gives a prepared instance to its owner and to the schedule.
    pub(crate) fn attach(&mut self, change: &mut Change, slot: InstanceSlot) {
        let (row, effect) = (change.row, self.state.instances[slot].effect);
        let def = &self.rules.effects[effect];
        self.state.instances.attach(self.rules, slot);
        self.reschedule(slot);
        self.state.entities[row].flags |= self.rules.effect_plan(effect).flags;
        self.hold_tags(change, &def.tags, true);
        change.touch_instance(self.rules, def);
        if self.view().has_any_tag(row, &def.suspended_by) {
            change.recheck_suspension();
        }
    }

    #[inline(never)]
    fn reapply(&mut self, slot: InstanceSlot, application: &Application) -> EventId {
        let &Application { effect, on, by, manner, .. } = application;
        let (def, origin) = (&self.rules.effects[effect], Some(Origin::Effect(effect)));
        let change = &mut self.begin(on.row, Attribution { by: by.who, origin });
        let (is_held, limit) =
            (self.stays_held(slot, manner), self.view().stack_limit(on.row, def));
        self.state.instances[slot].flags.set(InstanceFlags::HELD_BY_CAST, is_held);
        let rose = self.retime(slot, |run| {
            run.capture(slot, application, Some(slot));
            run.restart_timing(slot, def, application.stacks, limit)
        });
        self.snapshot_modifiers(slot, def);
        self.fill_shield(slot, def);
        change.touch_instance(self.rules, def);
        let aftermath = self.settle(change);

        let record = &self.state.instances[slot];
        let (instance, stacks) = (record.number.in_world(self.state.world), record.stacks());
        let attribution = Attribution { by: record.source(), origin };
        let reapplied =
            self.raise_about(on, attribution, Detail::Reapplied { effect, instance, stacks });
        self.because(reapplied, |run| {
            run.follow_up(&aftermath);
            run.run_own_list(slot, &def.on_reapply, application);
            if rose && stacks == limit {
                run.run_own_list(slot, &def.on_max_stacks, application);
            }
        });
        reapplied
    }

    /// Whether an instance that is met by an application still ends with its owner's cast.
    fn stays_held(&self, slot: InstanceSlot, manner: Manner) -> bool {
        self.state.instances[slot].flags.contains(InstanceFlags::HELD_BY_CAST)
            && matches!(manner, Manner::Within(running) if running.is_none_or(|own| own == slot))
    }

    /// Runs one of an instance's lists for an application, unless something has ended it meanwhile.
    #[inline]
    fn run_own_list(&mut self, slot: InstanceSlot, list: &StepList, application: &Application) {
        if !list.is_empty() && !self.state.instances[slot].is_retired() {
            let frame = self.view().instance_frame(slot);
            self.run_list(list, &frame.with_bindings(&application.bindings()));
        }
    }

    /// Takes the inputs, the captures, the strength, the place, the source and the parent.
    #[inline]
    fn capture(
        &mut self,
        slot: InstanceSlot,
        application: &Application,
        met: Option<InstanceSlot>,
    ) {
        let plan = self.rules.effect_plan(application.effect);
        if plan.modifiers > 0 {
            for (at, value) in self.view().captured(application, met).into_iter().enumerate() {
                self.state.instances.set_value(slot, at, value);
            }
        }
        if let Some(strength) = application.strength {
            self.state.instances.set_value(slot, plan.strength, strength);
        }
        if let Some(place) = application.place {
            self.state.instances.set_place(self.rules, slot, place);
        }
        let keeps_source = met.is_some() && self.view().keeps_source(application);
        let credit = if keeps_source { self.state.instances.credit(slot) } else { application.by };
        self.set_source(slot, credit);

        // A link to the instance itself, or to one of its descendants, is left out.
        let links = &mut self.state.links;
        let loops = |parent| {
            met.is_some_and(|met| {
                std::iter::successors(Some(parent), |&it| links.parent(it)).any(|it| it == met)
            })
        };
        let parent = application.parent.filter(|&parent| !loops(parent));
        links.set_parent(slot, parent);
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
        let frame = |run: &Self| run.view().instance_frame(slot).for_snapshots();
        let amount = def.shield.as_ref().map(|shield| self.eval(&shield.amount, &frame(self)));
        self.set_shield(slot, amount);
    }

    #[inline]
    fn set_shield(&mut self, slot: InstanceSlot, amount: Option<Number>) {
        if let Some(amount) = amount {
            let at = self.rules.effect_plan(self.state.instances[slot].effect).shield;
            self.state.instances.set_value(slot, at, amount.max(Number::ZERO));
        }
    }

    /// Writes one of an instance's vars, and settles its owner if a live modifier follows that.
    pub(crate) fn store(
        &mut self,
        slot: InstanceSlot,
        var: VarSlot,
        value: Number,
        by: Attribution,
    ) {
        let (instance, var) = (self.state.instances[slot], usize::from(var.0));
        let (def, at) = (
            &self.rules.effects[instance.effect],
            self.rules.effect_plan(instance.effect).vars + var,
        );
        self.state.changes.watched.touch(instance.owner);
        if !def.vars[var].followed || instance.is_retired() {
            return self.state.instances.set_value(slot, at, value);
        }
        let change = &mut self.begin(instance.owner, by);
        self.state.instances.set_value(slot, at, value);
        change.touch_instance(self.rules, def);
        self.finish(change);
    }
}
