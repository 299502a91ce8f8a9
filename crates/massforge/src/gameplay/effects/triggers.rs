//! Effects that answer events.

use crate::events::EventId;
use crate::formula::Role;
use crate::gameplay::execution::frame::Hit;
use crate::gameplay::execution::run::{Run, TriggerRef};
use crate::handles::{Row, Who};
use crate::ids::{EffectId, Label};
use crate::rules::{Topic, TriggerDef, TriggerEvent};
use crate::time::Time;
use crate::view::View;

impl View<'_> {
    /// Whether one of the labels, or one under it, is among those of a hit.
    #[inline]
    pub(crate) fn hit_has(self, hit: &Hit, wanted: &[Label]) -> bool {
        self.any_label(hit.labels, wanted) || self.any_label(hit.kind.as_slice(), wanted)
    }

    #[inline]
    fn passes_filters(self, trigger: &TriggerDef, hit: &Hit) -> bool {
        (trigger.labels.is_empty() || self.hit_has(hit, &trigger.labels))
            && (trigger.except.is_empty() || !self.hit_has(hit, &trigger.except))
    }
}

impl Run<'_> {
    /// Runs an entity's triggers for an event, oldest instance first.
    #[inline(always)]
    pub(crate) fn fire(&mut self, owner: Row, event: TriggerEvent, other: Who, hit: &Hit) {
        if self.view().has(owner, event.flag()) {
            self.fire_all(owner, event, other, hit);
        }
    }

    /// The same as the consequence of an event, if the entity exists.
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

    #[inline(never)]
    fn fire_all(&mut self, owner: Row, event: TriggerEvent, other: Who, hit: &Hit) {
        let (rules, topic) = (self.rules, Topic::Trigger(event));
        let listens = |effect: EffectId| rules.effect_plan(effect).flags.intersects(event.flag());
        let cursor = &mut self.state.instances.cursor();
        while let Some(held) = self.state.instances.next_about(cursor, owner, topic, listens) {
            for (index, trigger) in rules.effects[held.effect].triggers.iter().enumerate() {
                if trigger.event == event && self.view().passes_filters(trigger, hit) {
                    self.fire_one(TriggerRef { instance: held.slot, index }, trigger, other, hit);
                }
            }
        }
    }

    #[inline]
    fn fire_one(&mut self, own: TriggerRef, trigger: &TriggerDef, other: Who, hit: &Hit) {
        let (slot, now, instances) = (own.instance, self.now(), &self.state.instances);
        let ready = self.rules.effect_plan(instances[slot].effect).triggers + own.index;
        let is_armed = instances[slot].is_on()
            && (trigger.cooldown.is_none() || instances.time(slot, ready) <= now)
            && !self.scratch.running_triggers.contains(&own)
            && !self.scratch.chain.silent;
        if !is_armed {
            return;
        }
        let frame = &self.view().instance_frame(slot).with(Role::Other, other).with_hit(hit);
        if !self.holds(trigger.when.as_ref(), frame) || !self.may_nest(frame.owner()) {
            return;
        }
        if let Some(cooldown) = &trigger.cooldown {
            let span = self.eval_time(cooldown, frame).max(Time::ZERO);
            self.state.instances.set_time(slot, ready, now.after(span));
        }
        let run_actions = |run: &mut Self| run.run_list(&trigger.actions, frame);
        self.within(|scratch| &mut scratch.running_triggers, own, run_actions);
    }
}
