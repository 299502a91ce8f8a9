//! The context that an action list or a formula runs in.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::events::Origin;
use crate::formula::{LocalSlot, Role};
use crate::handles::Who;
use crate::ids::Label;
use crate::number::Number;
use crate::state::InstanceSlot;
use crate::time::Time;

/// An effect's or ability's inputs, in the order of its definition.
pub(crate) type Inputs = SmallVec<[Number; 4]>;

/// The second party to an event, and the definition behind it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Attribution {
    pub(crate) by: Who,
    pub(crate) origin: Option<Origin>,
}

/// What formulas and triggers see of a hit or a heal, as it passes through its stages. An event that
/// is neither has only labels.
#[derive(Debug, Default)]
pub(crate) struct Hit<'a> {
    pub(crate) labels: &'a [Label],
    /// The kind of damage, which matches like one more label.
    pub(crate) kind: Option<Label>,
    pub(crate) amount: Cell<Number>,
    pub(crate) absorbed: Number,
    /// The overkill or the overheal.
    pub(crate) excess: Number,
    pub(crate) heals: bool,
}

impl<'a> Hit<'a> {
    pub(crate) fn labelled(labels: &'a [Label]) -> Self {
        Self { labels, ..Self::default() }
    }
}

/// The part of a period that a pulse pays for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub(crate) part: Time,
    pub(crate) period: Time,
}

/// What few frames have. It is kept apart, so that the rest are quick to make.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bindings<'a> {
    /// Without an instance, the inputs and the stacks are here.
    pub(crate) inputs: &'a [Number],
    pub(crate) stacks: u32,
    pub(crate) locals: &'a [Cell<Number>],
    pub(crate) share: Option<Share>,
    /// The owner's attributes are read without the instance's own modifiers.
    pub(crate) snapshot: bool,
}

impl Bindings<'_> {
    pub(crate) const SNAPSHOT: &'static Bindings<'static> =
        &Bindings { inputs: &[], stacks: 0, locals: &[], share: None, snapshot: true };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<'a> {
    roles: [Who; 4],
    pub(crate) origin: Option<Origin>,
    /// The running instance, which has the inputs, the captures and the stacks.
    pub(crate) instance: Option<InstanceSlot>,
    pub(crate) hit: Option<&'a Hit<'a>>,
    pub(crate) bindings: Option<&'a Bindings<'a>>,
}

impl<'a> Frame<'a> {
    /// A frame whose owner is also its target.
    #[inline]
    pub(crate) fn between(source: Who, target: Who) -> Self {
        let roles = [target; 4];
        let frame = Self { roles, origin: None, instance: None, hit: None, bindings: None };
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
    pub(crate) fn with_instance(self, instance: InstanceSlot) -> Self {
        Self { instance: Some(instance), ..self }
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
    pub(crate) fn role(&self, role: Role) -> Who {
        self.roles[role as usize]
    }

    #[inline]
    pub(crate) fn owner(&self) -> Who {
        self.role(Role::Owner)
    }

    #[inline]
    pub(crate) fn attribution(&self, role: Role) -> Attribution {
        Attribution { by: self.role(role), origin: self.origin }
    }

    #[inline]
    pub(crate) fn bound(&self) -> Bindings<'a> {
        self.bindings.copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn local(&self, slot: LocalSlot) -> Option<&'a Cell<Number>> {
        self.bindings?.locals.get(usize::from(slot.0))
    }

    /// An amount, scaled down in a partial pulse.
    #[inline]
    pub(crate) fn share_of(&self, amount: Number) -> Number {
        match self.bindings.and_then(|bindings| bindings.share) {
            Some(Share { part, period }) => amount.scaled(part.flicks(), period.flicks()),
            None => amount,
        }
    }
}
