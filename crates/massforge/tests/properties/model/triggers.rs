//! Triggers, and the hooks among them that change or cancel their event.

use std::cmp::Reverse;

use super::formulas::{Figures, Frame};
use super::instances::Handle;
use super::{Model, any_under};
use crate::case::{Id, Name, Trigger};

#[derive(Clone, Copy)]
pub struct Stimulus<'a> {
    pub event: Name,
    pub other: Option<Id>,
    pub labels: &'a [Name],
    /// The instance that the event made, which does not hear of it.
    pub made: Option<Handle>,
}

impl<'a> Stimulus<'a> {
    pub fn new(event: Name, other: Option<Id>, labels: &'a [Name]) -> Self {
        Self { event, other, labels, made: None }
    }

    fn suits(&self, trigger: &Trigger, figures: &Figures) -> bool {
        let labels = &figures.with_added(self.labels);
        trigger.event == self.event
            && (trigger.labels.is_empty() || any_under(labels, &trigger.labels))
            && !any_under(labels, &trigger.except)
    }
}

impl Model<'_> {
    /// Runs the entity's triggers, by priority and then age, and gives the figures that they leave.
    pub(super) fn fire(
        &mut self,
        id: Option<Id>,
        stimulus: &Stimulus,
        mut figures: Figures,
    ) -> Figures {
        let instances = id.into_iter().flat_map(|id| &self.entities[id].instances);
        let mut triggers = Vec::new();
        for instance in instances.filter(|it| Some(it.handle) != stimulus.made) {
            let all = instance.def.triggers.iter().enumerate();
            triggers.extend(
                all.map(|(nth, it)| (Reverse(it.priority.unwrap_or(0)), instance.handle, nth)),
            );
        }
        triggers.sort();
        for (_, handle, nth) in triggers {
            if !figures.cancelled {
                figures = self.run_trigger(handle, nth, stimulus, figures).unwrap_or(figures);
            }
        }
        figures
    }

    fn run_trigger(
        &mut self,
        handle: Handle,
        nth: usize,
        stimulus: &Stimulus,
        figures: Figures,
    ) -> Option<Figures> {
        let instance = self.instance(handle).filter(|it| it.on)?;
        let now = self.reading(instance.timing.clock);
        let cooling = instance.timing.triggers_ready.get(&nth).is_some_and(|&ready| ready > now);
        let (trigger, other, subject) =
            (&instance.def.triggers[nth], stimulus.other, stimulus.labels.to_vec());
        let frame = Frame { other, figures, subject, in_trigger: true, ..instance.frame() };
        if !stimulus.suits(trigger, &figures)
            || cooling
            || instance.triggers_running.contains(&nth)
            || !self.holds(trigger.when.as_ref(), &frame)
            || !self.may_nest()
        {
            return None;
        }
        let ready = now + self.wait(trigger.cooldown.as_ref(), &frame);
        self.instance_mut(handle).timing.triggers_ready.insert(nth, ready);
        self.instance_mut(handle).triggers_running.insert(nth);
        let frame = self.run_list(&trigger.actions, frame);
        self.instance_mut(handle).triggers_running.remove(&nth);
        Some(frame.figures)
    }
}
