//! The context that an action list or a formula runs in.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::events::Origin;
use crate::formula::{LocalSlot, Role, ValueSlot};
use crate::handles::{Point, Who};
use crate::ids::{AttributeId, Label};
use crate::number::Number;
use crate::rules::Labels;
use crate::state::{Credit, InstanceSlot, PayloadSlot};
use crate::time::Time;
use crate::view::{LabelSet, View};

/// An effect's or ability's inputs, in the order of its definition.
pub(crate) type Inputs = SmallVec<[Number; 4]>;

/// The second party to an event, and the definition behind it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Attribution {
    pub(crate) by: Who,
    pub(crate) origin: Option<Origin>,
}

/// What formulas and triggers see of a hit or a heal as it passes through its stages, and what hooks
/// change. An application, a use or any other event is one with fewer numbers.
#[derive(Debug, Default)]
pub(crate) struct Hit<'a> {
    pub(crate) labels: &'a [Label],
    /// One bit for each of the rules' `added_labels` that a hook has given it.
    pub(crate) added: Cell<u64>,
    /// The kind of damage, which matches like one more label.
    pub(crate) kind: Option<Label>,
    pub(crate) amount: Cell<Number>,
    /// What entered the kind's formula.
    pub(crate) raw: Number,
    pub(crate) absorbed: Number,
    /// The overkill or the overheal.
    pub(crate) excess: Number,
    pub(crate) heals: bool,
    pub(crate) cancelled: Cell<bool>,
    /// The instance that an application made, whose own triggers miss it.
    pub(crate) made: Option<InstanceSlot>,
}

impl<'a> Hit<'a> {
    #[inline]
    pub(crate) fn labelled(labels: &'a [Label]) -> Self {
        Self { labels, ..Self::default() }
    }

    #[inline]
    pub(crate) fn of(amount: Number, labels: &'a [Label]) -> Self {
        Self { amount: Cell::new(amount), ..Self::labelled(labels) }
    }
}

/// The part of a period that a pulse pays for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub(crate) part: Time,
    pub(crate) period: Time,
    /// It runs at an expiry, and not on the grid.
    pub(crate) is_partial: bool,
}

/// What few frames have. It is kept apart, so that the rest are quick to make.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bindings<'a> {
    /// Without an instance, the inputs are here.
    pub(crate) inputs: &'a [Number],
    /// Unless it is zero, this stands in for the instance's stacks.
    pub(crate) stacks: u32,
    pub(crate) locals: &'a [Cell<Number>],
    /// The innermost loop's count so far.
    pub(crate) index: u32,
    pub(crate) chosen: Who,
    pub(crate) share: Option<Share>,
    /// The owner's attributes are read without the instance's own modifiers.
    pub(crate) snapshot: bool,
    /// Attributes are read for these labels and this kind, besides those of the origin.
    pub(crate) labels: &'a [Label],
    pub(crate) kind: Option<Label>,
    /// Where the instance has each of the source's attributes, should the source be gone.
    pub(crate) captured: &'a [(AttributeId, ValueSlot)],
    /// The payload that is being delivered, whose captures stand for the source's attributes.
    pub(crate) payload: Option<PayloadSlot>,
    pub(crate) place: Option<&'a Point>,
}

impl Bindings<'_> {
    pub(crate) const NONE: Self = Self {
        inputs: &[],
        stacks: 0,
        locals: &[],
        index: 0,
        chosen: Who::NOBODY,
        share: None,
        snapshot: false,
        labels: &[],
        kind: None,
        captured: &[],
        payload: None,
        place: None,
    };
    const SNAPSHOT: &'static Bindings<'static> = &Bindings { snapshot: true, ..Bindings::NONE };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<'a> {
    /// The first four roles. The rest follow from these and the bindings.
    roles: [Who; 4],
    pub(crate) origin: Option<Origin>,
    /// The running instance, which has the inputs, the captures and the stacks.
    pub(crate) instance: Option<InstanceSlot>,
    pub(crate) hit: Option<&'a Hit<'a>>,
    pub(crate) bindings: Option<&'a Bindings<'a>>,
    /// It is the instance's `on_pulse`.
    pub(crate) is_pulse: bool,
    /// It is a damage or heal formula, for which the hit has its origin's labels too.
    pub(crate) is_mitigation: bool,
}

impl<'a> Frame<'a> {
    /// A frame whose owner is also its target.
    #[inline]
    pub(crate) fn between(source: Who, target: Who) -> Self {
        let frame = Self {
            roles: [target; 4],
            origin: None,
            instance: None,
            hit: None,
            bindings: None,
            is_pulse: false,
            is_mitigation: false,
        };
        frame.with(Role::Source, source).with(Role::Other, Who::NOBODY)
    }

    /// A frame whose owner is also its source, and its target too if that is nobody.
    #[inline]
    pub(crate) fn acting(actor: Who, target: Who) -> Self {
        let target = if target.is_nobody() { actor } else { target };
        Self::between(actor, actor).with(Role::Target, target)
    }

    #[inline]
    pub(crate) fn with(mut self, role: Role, who: Who) -> Self {
        self.roles[role as usize] = who;
        self
    }

    #[inline]
    pub(crate) fn with_origin(self, origin: Option<Origin>) -> Self {
        Self { origin, ..self }
    }

    #[inline]
    pub(crate) fn with_hit(self, hit: &'a Hit<'a>) -> Self {
        Self { hit: Some(hit), ..self }
    }

    #[inline]
    pub(crate) fn with_bindings(self, bindings: &'a Bindings<'a>) -> Self {
        Self { bindings: Some(bindings), ..self }
    }

    /// The same, reading the owner without the instance's own modifiers.
    #[inline]
    pub(crate) fn for_snapshots(self) -> Self {
        self.with_bindings(Bindings::SNAPSHOT)
    }

    #[inline]
    pub(crate) fn owner(&self) -> Who {
        self.roles[Role::Owner as usize]
    }

    #[inline]
    pub(crate) fn source(&self) -> Who {
        self.roles[Role::Source as usize]
    }

    #[inline]
    pub(crate) fn target(&self) -> Who {
        self.roles[Role::Target as usize]
    }

    /// The source, and the definition that is running.
    #[inline]
    pub(crate) fn attribution(&self) -> Attribution {
        Attribution { by: self.source(), origin: self.origin }
    }

    #[inline]
    pub(crate) fn bound(&self) -> &'a Bindings<'a> {
        self.bindings.unwrap_or(&Bindings::NONE)
    }

    /// The payload whose captures stand for a role's attributes, if any do.
    #[inline]
    pub(crate) fn payload_for(&self, role: Role) -> Option<PayloadSlot> {
        self.bindings?.payload.filter(|_| role == Role::Source)
    }

    #[inline]
    pub(crate) fn local(&self, slot: LocalSlot) -> Option<&'a Cell<Number>> {
        self.bindings?.locals.get(usize::from(slot.0))
    }

    /// Stores a number in the local that an action's `as` names, if it has one.
    #[inline(always)]
    pub(crate) fn keep(&self, slot: Option<LocalSlot>, value: Number) {
        if let Some(local) = slot.and_then(|slot| self.local(slot)) {
            local.set(value);
        }
    }

    /// An amount, scaled down in a pulse that pays for part of a period.
    #[inline(always)]
    pub(crate) fn share_of(&self, amount: Number) -> Number {
        match self.bindings.and_then(|bindings| bindings.share) {
            Some(Share { part, period, .. }) => amount.scaled(part.flicks(), period.flicks()),
            None => amount,
        }
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub(crate) fn instance_frame(self, slot: InstanceSlot) -> Frame<'static> {
        let instance = &self.state.instances[slot];
        let frame = Frame::between(instance.source(), self.state.entities.who(instance.owner));
        Frame {
            origin: Some(Origin::Effect(self.rules.effects.id(instance.effect))),
            instance: Some(slot),
            ..frame
        }
    }

    #[inline(always)]
    pub(crate) fn role(self, frame: &Frame, role: Role) -> Who {
        frame.roles.get(role as usize).copied().unwrap_or_else(|| self.derived_role(frame, role))
    }

    #[cold]
    fn derived_role(self, frame: &Frame, role: Role) -> Who {
        if role == Role::Chosen {
            return frame.bound().chosen;
        }
        let owner = self.state.entities.find(frame.owner());
        let summoner = owner.and_then(|owner| self.state.links.summoner(owner));
        summoner.map_or(Who::NOBODY, |row| self.state.entities.who(row))
    }

    #[inline(always)]
    pub(crate) fn attribution(self, frame: &Frame, role: Role) -> Attribution {
        Attribution { by: self.role(frame, role), origin: frame.origin }
    }

    #[inline]
    pub(crate) fn credit_of(self, who: Who) -> Credit {
        let entities = &self.state.entities;
        Credit { who, source_id: entities.find(who).and_then(|row| entities.source_id(row)) }
    }

    /// The source of an instance or a payload keeps its ID even when it is gone.
    #[inline]
    pub(crate) fn credit(self, frame: &Frame, role: Role) -> Credit {
        let (who, instances) = (self.role(frame, role), &self.state.instances);
        match frame.instance.filter(|&own| role == Role::Source && instances[own].source() == who) {
            Some(own) => instances.credit(own),
            None => match frame.payload_for(role) {
                Some(payload) => self.state.payloads[payload].source,
                None => self.credit_of(who),
            },
        }
    }

    /// Where the frame's actions happen: the place that came with them, else the one that its instance keeps.
    #[inline]
    pub(crate) fn place(self, frame: &Frame) -> Option<Point> {
        let kept = || self.state.instances.place(self.rules, frame.instance?);
        frame.bound().place.copied().or_else(kept)
    }

    /// What attributes are read for in a frame.
    pub(crate) fn labels_in(self, frame: &Frame<'a>) -> LabelSet<'a> {
        let own: &[Label] = match frame.origin {
            Some(Origin::Effect(effect)) => &self.rules.effects[effect].labels,
            Some(Origin::Ability(ability)) => &self.rules.abilities[ability].labels,
            None => &[],
        };
        LabelSet([own, frame.bound().labels, frame.bound().kind.as_slice()])
    }

    /// The answer to `has_label`. A trigger sees only what its filters see.
    pub(crate) fn has_label(self, frame: &Frame<'a>, label: Label) -> bool {
        let LabelSet([origin, ..]) = self.labels_in(frame);
        frame.hit.is_some_and(|hit| self.hit_has(hit, &[label]))
            || frame.is_mitigation && self.any_label(origin, &[label])
    }

    /// Whether one of the labels, or one under it, is among those of a hit.
    #[inline]
    pub(crate) fn hit_has(self, hit: &Hit, wanted: &[Label]) -> bool {
        self.any_label(hit.labels, wanted)
            || self.any_label(hit.kind.as_slice(), wanted)
            || self.added_to(hit).any(|label| self.any_label(&[label], wanted))
    }

    pub(crate) fn add_label(self, hit: &Hit, label: Label) {
        let place = self.rules.added_labels.iter().position(|&other| other == label);
        if !hit.labels.contains(&label) {
            hit.added
                .update(|bits| bits | 1 << place.expect("the rules list what their hooks add"));
        }
    }

    #[inline]
    fn added_to(self, hit: &Hit) -> impl Iterator<Item = Label> {
        let some = |bits: u64| (bits != 0).then_some(bits);
        let rests =
            std::iter::successors(some(hit.added.get()), move |bits| some(bits & (bits - 1)));
        rests.map(move |bits| self.rules.added_labels[bits.trailing_zeros() as usize])
    }

    /// A hit's own labels, and then those that hooks have added.
    pub(crate) fn labels_of(self, hit: &Hit) -> Labels {
        hit.labels.iter().copied().chain(self.added_to(hit)).collect()
    }
}
