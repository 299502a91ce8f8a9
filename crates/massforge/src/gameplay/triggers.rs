//! Effects that answer events.

use super::frame::Hit;
use super::{Frame, Run};
use crate::handles::{Row, Who};
use crate::ids::Label;
use crate::rules::{EffectDef, TriggerDef, TriggerEvent};
use crate::state::{InstanceSlot, Layout, Traits};
use crate::time::Time;
use crate::view::View;

/// An event as triggers see it.
#[derive(Clone, Copy)]
pub(super) struct Stimulus<'a> {
    pub(super) event: TriggerEvent,
    pub(super) other: Who,
    pub(super) labels: &'a [Label],
    /// The kind of damage, which matches like one more label.
    pub(super) kind: Option<Label>,
    pub(super) hit: Hit,
}

impl Stimulus<'_> {
    pub(super) fn new(event: TriggerEvent, other: Who) -> Self {
        Self { event, other, labels: &[], kind: None, hit: Hit::default() }
    }

    fn matches(&self, trigger: &TriggerDef, view: View) -> bool {
        let has = |wanted| {
            view.any_label(self.labels, wanted) || view.any_label(self.kind.as_slice(), wanted)
        };
        trigger.event == self.event
            && (trigger.labels.is_empty() || has(&trigger.labels))
            && !has(&trigger.except)
    }
}

impl Run<'_> {
    #[inline]
    pub(super) fn fire(&mut self, owner: Row, stimulus: &Stimulus) {
        if self.view().has(owner, Traits::TRIGGERS) {
            self.fire_all(owner, stimulus);
        }
    }

    fn fire_all(&mut self, owner: Row, stimulus: &Stimulus) {
        let listens =
            |def: &EffectDef| def.triggers.iter().any(|trigger| trigger.event == stimulus.event);
        for slot in self.choose(owner, |_, def| listens(def)) {
            let def = &self.rules.effects[self.state.instances[slot].effect];
            for (index, trigger) in def.triggers.iter().enumerate() {
                if stimulus.matches(trigger, self.view()) {
                    self.fire_one((slot, index), def, stimulus);
                }
            }
        }
    }

    fn fire_one(
        &mut self,
        (slot, index): (InstanceSlot, usize),
        def: &EffectDef,
        stimulus: &Stimulus,
    ) {
        let (trigger, layout, now) = (&def.triggers[index], Layout::of(def), self.now());
        let frame = Frame { other: stimulus.other, hit: stimulus.hit, ..self.instance_frame(slot) };
        let fires = self.state.instances[slot].is_on()
            && self.state.instances.trigger_ready(slot, layout, index) <= now
            && !self.scratch.running_triggers.contains(&(slot, index))
            && !self.scratch.chain.silent
            && self.holds(trigger.when.as_ref(), &frame)
            && self.may_nest(frame.owner);
        if !fires {
            return;
        }
        if let Some(cooldown) = &trigger.cooldown {
            let ready = now.after(self.eval_time(cooldown, &frame).max(Time::ZERO));
            self.state.instances.set_trigger_ready(slot, layout, index, ready);
        }
        self.scratch.running_triggers.push((slot, index));
        self.run_list(&trigger.actions, &frame);
        self.scratch.running_triggers.pop();
    }
}
