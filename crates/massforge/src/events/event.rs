//! One event, as it is stored and as the host sees it.

use std::fmt;
use std::num::NonZeroU32;

use super::attachment::Attached;
use super::keys::{Keys, PartyKeys};
use super::{Detail, EventKind};
use crate::handles::{Entity, HostKey, Point, Who, WorldId};
use crate::ids::{AbilityId, EffectId, Input, Label};
use crate::number::Number;
use crate::time::Time;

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
///
/// ```
#[doc = include_str!("../example.txt")]
/// world.record_events(EventKind::Damaged);
/// world.perform(&Action::apply(poison).on(orc).by(mage))?;
/// world.advance(Time::from_secs(3))?;
/// let hit = world.drain_events().next().unwrap();
/// assert_eq!((hit.time(), hit.origin()), (Time::from_secs(2), Some(Origin::Effect(poison))));
/// assert_eq!((hit.entity(), hit.other()), (Some(orc), Some(mage)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Event {
    pub(crate) record: EventRecord,
    pub(crate) world: WorldId,
    pub(crate) attachment: Attached,
    pub(crate) keys: PartyKeys,
}

const _: () = assert!(size_of::<Event>() <= 128);

impl Event {
    /// With no keys.
    pub(crate) fn bare(record: EventRecord, attachment: Attached, world: WorldId) -> Self {
        Self { record, world, attachment, keys: PartyKeys::default() }
    }

    #[inline(always)]
    pub(super) fn new(record: EventRecord, attachment: Attached, keys: &Keys) -> Self {
        let (world, keys) = (keys.world, keys.of(record.entity, record.other).into());
        Self { record, world, attachment, keys }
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
    #[inline]
    pub fn cause(&self) -> Option<EventId> {
        self.record.cause_distance.map(|back| EventId(self.id().0.wrapping_sub(back.get().into())))
    }

    /// The effect or ability behind it.
    pub const fn origin(&self) -> Option<Origin> {
        self.record.origin
    }

    /// Whom it is about: the owner, victim or caster.
    #[inline]
    pub fn entity(&self) -> Option<Entity> {
        self.record.entity.in_world(self.world)
    }

    /// The second party: the source, attacker, healer, killer or ability target.
    #[inline]
    pub fn other(&self) -> Option<Entity> {
        self.record.other.in_world(self.world)
    }

    /// The host's key for [`entity`](Self::entity), even if that has been despawned since.
    #[inline]
    pub const fn key(&self) -> Option<HostKey> {
        self.keys.get(0)
    }

    /// The same for [`other`](Self::other).
    #[inline]
    pub const fn other_key(&self) -> Option<HostKey> {
        self.keys.get(1)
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
    #[inline]
    pub fn inputs(&self) -> &[(Input, Number)] {
        self.attachment.get().map_or(&[], |attachment| &attachment.inputs)
    }

    /// The [place](crate::Context::place) of a cue, a launch or a delivery, if the host gave one.
    #[inline]
    pub fn place(&self) -> Option<Point> {
        self.attachment.get()?.place
    }

    /// The labels of a hit or a heal: its action's, and then those that hooks added. Other events have none.
    #[inline]
    pub fn labels(&self) -> &[Label] {
        self.attachment.get().map_or(&[], |attachment| &attachment.labels)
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
