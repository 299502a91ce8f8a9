//! Effects that answer events: hooks before them, and triggers after.

use crate::events::EventId;
use crate::formula::Role;
use crate::gameplay::execution::frame::Hit;
use crate::gameplay::execution::run::{Run, TriggerRef};
use crate::handles::{Row, Who};
use crate::ids::{EffectId, Place};
use crate::outcome::Refusal;
use crate::rules::{Topic, TriggerDef, TriggerEvent};
use crate::state::Holding;
use crate::time::Time;
use crate::view::View;

impl View<'_> {
    #[inline]
    fn passes_filters(self, trigger: &TriggerDef, hit: &Hit) -> bool {
        (trigger.labels.is_empty() || self.hit_has(hit, &trigger.labels))
            && (trigger.except.is_empty() || !self.hit_has(hit, &trigger.except))
    }
}

impl Run<'_> {
    /// The one dispatcher for triggers, hooks and shields. It visits, for each priority from the highest,
    /// the entity's instances that are `wanted` at it, oldest first, until `visit` returns false.
    /// Those that begin meanwhile are left out.
    #[inline(always)]
    pub(crate) fn by_priority(
        &mut self,
        owner: Row,
        topic: Topic,
        wanted: impl Fn(Place<EffectId>, i32) -> bool,
        mut visit: impl FnMut(&mut Self, Holding, i32) -> bool,
    ) {
        let start = self.state.instances.cursor();
        for &priority in self.rules.priorities(topic) {
            let (mut cursor, wanted) = (start, |effect| wanted(effect, priority));
            while let Some(held) =
                self.state.instances.next_about(&mut cursor, owner, topic, wanted)
            {
                if !visit(self, held, priority) {
                    return;
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn fire(&mut self, owner: Row, event: TriggerEvent, other: Who, hit: &Hit) {
        if self.view().has(owner, event.flag()) {
            self.fire_all(owner, event, other, hit);
        }
    }

    /// Runs an entity's triggers as the consequences of an event, if the entity exists.
    #[inline(always)]
    pub(crate) fn fire_after(
        &mut self,
        cause: EventId,
        owner: Who,
        event: TriggerEvent,
        other: Who,
        hit: &Hit,
    ) {
        if self.state.entities.listens(owner, event.flag()) {
            self.because(cause, |run| run.fire_all(owner.row, event, other, hit));
        }
    }

    /// Runs an entity's hooks, and returns whether it may have any. What they drew stays drawn.
    #[inline(always)]
    pub(crate) fn hook(
        &mut self,
        owner: Who,
        event: TriggerEvent,
        other: Who,
        hit: &Hit,
    ) -> Result<bool, Refusal> {
        if !self.state.entities.listens(owner, event.flag()) {
            return Ok(false);
        }
        self.fire_all(owner.row, event, other, hit);
        self.keep_draws();
        if hit.cancelled.get() { Err(Refusal::Negated) } else { Ok(true) }
    }

    #[inline(never)]
    fn fire_all(&mut self, owner: Row, event: TriggerEvent, other: Who, hit: &Hit) {
        let (rules, flag) = (self.rules, event.flag());
        let listens = |effect, _| rules.effect_plan(effect).flags.intersects(flag);
        self.by_priority(owner, Topic::Trigger(event), listens, |run, held, priority| {
            for (index, trigger) in rules.effects[held.effect].triggers.iter().enumerate() {
                if (trigger.event, trigger.priority) == (event, priority)
                    && hit.made != Some(held.slot)
                    && !hit.cancelled.get()
                    && run.view().passes_filters(trigger, hit)
                {
                    run.fire_one(TriggerRef { instance: held.slot, index }, trigger, other, hit);
                }
            }
            !hit.cancelled.get()
        });
    }

    #[inline]
    fn fire_one(&mut self, own: TriggerRef, trigger: &TriggerDef, other: Who, hit: &Hit) {
        let (slot, instances) = (own.instance, &self.state.instances);
        let ready = self.rules.effect_plan(instances[slot].effect).triggers + own.index;
        let now = trigger.cooldown.as_ref().map(|_| self.view().readings(slot)[0]);
        let is_armed = instances[slot].is_on()
            && now.is_none_or(|now| instances.time(slot, ready) <= now)
            && !self.scratch.running_triggers.contains(&own)
            && !self.scratch.chain.silent;
        if !is_armed {
            return;
        }
        let frame = &self.view().instance_frame(slot).with(Role::Other, other).with_hit(hit);
        if !self.holds(trigger.when.as_ref(), frame) || !self.may_nest(frame.owner()) {
            return;
        }
        if let Some((cooldown, now)) = trigger.cooldown.as_ref().zip(now) {
            let span = self.eval_time(cooldown, frame).max(Time::ZERO);
            self.state.instances.set_time(slot, ready, now.after(span));
            self.state.changes.watched.touch(frame.owner().row);
        }
        let run_actions = |run: &mut Self| run.run_list(&trigger.actions, frame);
        self.within(|scratch| &mut scratch.running_triggers, own, run_actions);
    }
}
