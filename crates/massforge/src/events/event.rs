//! One event, as it is stored and as the host sees it.

use std::fmt;
use std::num::NonZeroU32;

use smallvec::SmallVec;

use super::keys::Keys;
use super::{Detail, EventKind};
use crate::handles::{Entity, HostKey, Point, Who, WorldId};
use crate::ids::{AbilityId, EffectId, Input, Label};
use crate::number::Number;
use crate::rules::Labels;
use crate::time::Time;

pub(crate) type CueInputs = SmallVec<[(Input, Number); 4]>;

/// What a cue, a launch or a delivery has besides its record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attachment {
    pub(crate) inputs: CueInputs,
    pub(crate) place: Option<Point>,
}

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
    pub(crate) attachment: Attachment,
    pub(crate) labels: Labels,
    /// Of the entity and of the other party.
    pub(crate) keys: [Option<HostKey>; 2],
}

impl Event {
    /// With no inputs, place, labels or keys.
    pub(crate) fn bare(record: EventRecord, world: WorldId) -> Self {
        Self {
            record,
            world,
            attachment: Attachment::default(),
            labels: Labels::new(),
            keys: [None; 2],
        }
    }

    #[inline(always)]
    pub(super) fn new(
        record: EventRecord,
        attachment: Attachment,
        labels: &[Label],
        keys: &Keys,
    ) -> Self {
        let labels = if labels.is_empty() { Labels::new() } else { Labels::from_slice(labels) };
        Self {
            record,
            world: keys.world,
            attachment,
            labels,
            keys: keys.of(record.entity, record.other),
        }
    }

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

    /// The host's key for [`entity`](Self::entity), even if that has been despawned since.
    #[inline]
    pub const fn key(&self) -> Option<HostKey> {
        self.keys[0]
    }

    /// The same for [`other`](Self::other).
    #[inline]
    pub const fn other_key(&self) -> Option<HostKey> {
        self.keys[1]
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

    /// The numbers that a cue or a launch carries. Other events have none.
    pub fn inputs(&self) -> &[(Input, Number)] {
        &self.attachment.inputs
    }

    /// The [place](crate::Context::place) of a cue, a launch or a delivery, if the host gave one.
    pub const fn place(&self) -> Option<Point> {
        self.attachment.place
    }

    /// The labels of a hit or a heal: its action's, and then those that hooks added. Other events have none.
    #[inline]
    pub fn labels(&self) -> &[Label] {
        &self.labels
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
            .field("place", &self.place())
            .field("labels", &self.labels())
            .finish()
    }
}
