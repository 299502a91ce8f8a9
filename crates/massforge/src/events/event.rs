//! One event, as it is stored and as the host sees it.

use std::fmt;
use std::num::NonZeroU32;

use smallvec::SmallVec;

use super::{Detail, EventKind};
use crate::handles::{Entity, Who, WorldId};
use crate::ids::{AbilityId, EffectId, Input};
use crate::number::Number;
use crate::time::Time;

pub(crate) type CueInputs = SmallVec<[(Input, Number); 4]>;

/// An event's place in its world's order. Kinds that nobody records leave gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(pub(crate) u64);

impl EventId {
    /// The place, from 1.
    pub const fn number(self) -> u64 {
        self.0
    }
}

/// The definition whose actions brought an event about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// An effect, or one of its triggers.
    Effect(EffectId),
    /// An ability.
    Ability(AbilityId),
}

/// An event as the buffer holds it. A frame may write a million, so it is kept small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EventRecord {
    pub(crate) time: Time,
    pub(crate) id: EventId,
    /// How many events earlier the cause was.
    pub(crate) cause_distance: Option<NonZeroU32>,
    pub(crate) origin: Option<Origin>,
    pub(crate) entity: Who,
    pub(crate) other: Who,
    pub(crate) detail: Detail,
}

/// Something that happened in a world.
#[derive(Clone, PartialEq, Eq)]
pub struct Event {
    pub(crate) record: EventRecord,
    pub(crate) world: WorldId,
    pub(crate) inputs: CueInputs,
}

impl Event {
    /// The game time at which it was raised.
    pub const fn time(&self) -> Time {
        self.record.time
    }

    /// Its place in the world's order.
    pub const fn id(&self) -> EventId {
        self.record.id
    }

    /// The event that led to it: the pulse behind a hit, say, or the hit behind a death.
    pub fn cause(&self) -> Option<EventId> {
        self.record.cause_distance.map(|back| EventId(self.id().0.wrapping_sub(back.get().into())))
    }

    /// The effect or ability behind it.
    pub const fn origin(&self) -> Option<Origin> {
        self.record.origin
    }

    /// Whom it is about: the owner, victim or caster.
    pub fn entity(&self) -> Option<Entity> {
        self.record.entity.in_world(self.world)
    }

    /// The second party: the source, attacker, healer, killer or ability target.
    pub fn other(&self) -> Option<Entity> {
        self.record.other.in_world(self.world)
    }

    /// Its kind.
    #[inline]
    pub const fn kind(&self) -> EventKind {
        self.record.detail.kind()
    }

    /// What is particular to its kind.
    #[inline]
    pub const fn detail(&self) -> &Detail {
        &self.record.detail
    }

    /// The numbers that a cue carries. Other events have none.
    pub fn inputs(&self) -> &[(Input, Number)] {
        &self.inputs
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("time", &self.time())
            .field("id", &self.id())
            .field("cause", &self.cause())
            .field("origin", &self.origin())
            .field("entity", &self.entity())
            .field("other", &self.other())
            .field("detail", self.detail())
            .field("inputs", &self.inputs())
            .finish()
    }
}
