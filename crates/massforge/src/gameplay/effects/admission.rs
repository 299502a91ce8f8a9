//! What an application is, and whether anything refuses it.

use crate::gameplay::execution::frame::{Bindings, Frame, Inputs};
use crate::handles::{ItemKey, Point, Row, Who};
use crate::ids::{EffectId, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{AtLimit, DurationPolicy, EffectDef, EntityFlags, Link, StackBy, Topic};
use crate::state::{Credit, InstanceFlags, InstanceSlot, PayloadSlot};
use crate::view::{LabelSet, View};

/// How an application comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    Action,
    /// By the lists of a use that holds the effect, or of the instance in this slot. The instance that
    /// it meets is then still held by its cast.
    Within(Option<InstanceSlot>),
    /// A template's, at a spawn or a revival. No hook or trigger hears of it.
    Innate,
    WhileActive,
    /// By the parent, which is an aura.
    Aura,
    /// A transfer of this instance.
    Copy(InstanceSlot),
}

#[derive(Clone, Debug)]
pub(crate) struct Application {
    pub(crate) effect: EffectId,
    pub(crate) on: Who,
    pub(crate) by: Credit,
    pub(crate) manner: Manner,
    pub(crate) parent: Option<InstanceSlot>,
    pub(crate) stacks: u32,
    pub(crate) inputs: Inputs,
    /// Once it has been evaluated, if the effect has one.
    pub(crate) strength: Option<Number>,
    pub(crate) item: Option<ItemKey>,
    /// The payload whose captures stand for the source's attributes.
    pub(crate) payload: Option<PayloadSlot>,
    pub(crate) place: Option<Point>,
}

impl Application {
    /// One stack with the default inputs.
    #[inline]
    pub(crate) fn new(view: View, effect: EffectId, on: Who, by: Credit, manner: Manner) -> Self {
        let mut inputs = Inputs::new();
        view.rules.effects[effect].inputs.iter().for_each(|&(_, default)| inputs.push(default));
        Self {
            effect,
            on,
            by,
            manner,
            parent: None,
            stacks: 1,
            inputs,
            strength: None,
            item: None,
            payload: None,
            place: None,
        }
    }

    /// What it passes on to the lists that it runs.
    #[inline]
    pub(crate) fn bindings(&self) -> Bindings<'_> {
        Bindings { payload: self.payload, place: self.place.as_ref(), ..Bindings::NONE }
    }
}

/// A required application, worked out before anything is committed. Its parent is found when it is made.
#[derive(Debug)]
pub(crate) struct Planned {
    pub(crate) application: Application,
    pub(crate) link: Option<Link>,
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

    pub(crate) fn replaces(&self) -> bool {
        self.stacking.duration == DurationPolicy::Replace
    }
}

impl View<'_> {
    /// The instance that an application would reapply or replace, if nothing refuses it.
    #[inline]
    pub(crate) fn admit(self, application: &Application) -> Result<Option<InstanceSlot>, Refusal> {
        self.admit_with(application, |_| false)
    }

    /// The same, where the recipient also has the tags that `will_have`.
    #[inline]
    pub(crate) fn admit_with(
        self,
        application: &Application,
        will_have: impl Fn(Tag) -> bool,
    ) -> Result<Option<InstanceSlot>, Refusal> {
        let &Application { effect, on, by, parent, item, .. } = application;
        let (row, def, instances) =
            (self.living(on)?, &self.rules.effects[effect], &self.state.instances);
        let has = |&tag: &Tag| self.tag_count(row, tag) > 0 || will_have(tag);
        if !def.requires.iter().all(has)
            || def.blocked_by.iter().any(has)
            || def.ends_with_source && self.living(by.who).is_err()
            || parent.is_some_and(|parent| instances[parent].is_retired())
        {
            return Err(Refusal::Blocked);
        }
        let bars = |other: &EffectDef| self.any_label(&def.labels, &other.immunity);
        if self.has(row, EntityFlags::IMMUNITY)
            && self.working(row, Topic::Immunity, bars).next().is_some()
        {
            return Err(Refusal::Immune);
        }
        let matches = |&slot: &InstanceSlot| {
            !instances[slot].flags.contains(InstanceFlags::AURA_CHILD)
                && instances.item(slot) == item
        };
        let existing = match def.stacking.by {
            _ if def.is_instant() => return Ok(None),
            _ if application.manner == Manner::Aura => None,
            StackBy::Target => instances.of_effect(row, effect).find(matches),
            StackBy::Source => {
                let own = instances.applied_by(row, effect, by).filter(matches);
                own.min_by_key(|&slot| instances[slot].number)
            }
            StackBy::None => None,
        };
        match existing {
            Some(slot) if self.denies_at(row, def, instances[slot].stacks()) => {
                Err(Refusal::StackLimit)
            }
            Some(slot) if self.is_weaker(application, slot) => Err(Refusal::Weaker),
            None if instances.holdings(row).len() >= self.rules.limits.effect_slots as usize => {
                Err(Refusal::NoSlot)
            }
            _ => Ok(existing),
        }
    }

    pub(crate) fn denies_at(self, row: Row, def: &EffectDef, stacks: u32) -> bool {
        def.stacking.at_limit == AtLimit::Deny && stacks >= self.stack_limit(row, def)
    }

    pub(crate) fn is_weaker(self, application: &Application, than: InstanceSlot) -> bool {
        let at = self.rules.effect_plan(application.effect).strength;
        application.strength.is_some_and(|own| own < self.state.instances.value(than, at))
    }

    /// The instance that an action's `linked` names.
    pub(crate) fn parent_for(
        self,
        link: Link,
        frame: &Frame,
        by: Who,
    ) -> Result<InstanceSlot, Refusal> {
        let instances = &self.state.instances;
        let newest =
            |effect| instances.of_effect(self.state.entities.find(by)?, effect).next_back();
        let parent = match link {
            Link::Running => frame.instance.filter(|&own| !instances[own].is_retired()),
            Link::Newest(effect) => newest(effect),
        };
        parent.ok_or(Refusal::Blocked)
    }

    /// Whether an application leaves the instance that it meets with its source and its captures.
    pub(crate) fn keeps_source(self, application: &Application) -> bool {
        application.by == Credit::default() && !self.rules.effects[application.effect].replaces()
    }

    /// The inputs and captures that an application gives its instance.
    pub(crate) fn captured(
        self,
        application: &Application,
        existing: Option<InstanceSlot>,
    ) -> Inputs {
        let (def, instances) = (&self.rules.effects[application.effect], &self.state.instances);
        let (inputs, all) = (def.inputs.len(), def.inputs.len() + def.captures.len());
        if let Manner::Copy(original) = application.manner {
            return (0..all).map(|at| instances.value(original, at)).collect();
        }
        let mut values = Inputs::from_slice(&application.inputs);
        if let Some(kept) = existing.filter(|_| self.keeps_source(application)) {
            values.extend((inputs..all).map(|at| instances.value(kept, at)));
            return values;
        }
        let source = self.state.entities.find(application.by.who);
        // A capture from the owner itself leaves out the instance's own modifiers.
        let without = existing.filter(|_| source == Some(application.on.row));
        for capture in &def.captures {
            let (attribute, labels) = (capture.attribute, LabelSet::of(&capture.labels));
            let launched =
                application.payload.and_then(|it| self.captured_by(it, attribute, labels));
            values.push(launched.unwrap_or_else(|| match source {
                Some(row) => self.current_for(row, attribute, labels, without),
                None => self.rules.attributes[attribute].default,
            }));
        }
        values
    }
}
