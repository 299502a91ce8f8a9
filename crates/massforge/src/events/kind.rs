//! The kinds of event, and sets of them.

use std::fmt;
use std::ops::BitOr;

use crate::outcome::named;

named! {
    /// A kind of event, without its details.
    EventKind {
        Applied = "applied": "A lasting instance began.",
        Reapplied = "reapplied": "A lasting instance was applied again.",
        StacksDropped = "stacks_dropped": "An instance lost stacks, but not its last.",
        Pulse = "pulse": "An instance pulsed.",
        Expired = "expired": "An instance ran out.",
        Removed = "removed": "An instance ended before its time.",
        Refused = "refused": "An action, a use or a restore was refused.",
        Damaged = "damaged": "An entity was hit.",
        Healed = "healed": "An entity was healed.",
        Died = "died": "An entity died.",
        Revived = "revived": "A dead entity was revived.",
        Activated = "activated": "A use of an ability began.",
        Executed = "executed": "An ability took effect.",
        ChannelPulse = "channel_pulse": "A channel pulsed.",
        Completed = "completed": "A use of an ability ran to its end.",
        Cancelled = "cancelled": "A cast or channel was cut short.",
        Restored = "restored": "A snapshot was restored onto an entity.",
        Cue = "cue": "The rules asked for a visual or a sound.",
        Warning = "warning": "Something happened that the rules cannot have meant.",
        Spawned = "spawned": "An entity was spawned.",
        Despawned = "despawned": "An entity was despawned.",
        Raised = "raised": "A custom event was raised on an entity.",
        Crossed = "crossed": "An attribute crossed a threshold.",
        RequestDone = "request_done": "A queued request reached its final status.",
        AttributeChanged = "attribute_changed": "A current value changed, other than by regeneration. It is raised only while asked for.",
        TagChanged = "tag_changed": "A tag's count changed. It is raised only while asked for.",
    }
}

/// A set of event kinds. Build one with `|`, or collect it.
///
/// ```
/// use massforge::EventKind;
///
/// let kinds = EventKind::Damaged | EventKind::Died;
/// assert!(kinds.contains(EventKind::Died) && !kinds.contains(EventKind::Pulse));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EventKinds(u64);

impl EventKinds {
    /// No kind.
    pub const NONE: Self = Self(0);
    /// Every kind.
    pub const ALL: Self = Self((1 << EventKind::ALL.len()) - 1);

    /// Whether the kind is in the set.
    #[inline]
    pub const fn contains(self, kind: EventKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    /// The set, less some kinds.
    #[must_use]
    pub fn without(self, kinds: impl Into<Self>) -> Self {
        Self(self.0 & !kinds.into().0)
    }

    /// The kinds in the set.
    pub fn iter(self) -> impl Iterator<Item = EventKind> {
        EventKind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}

impl From<EventKind> for EventKinds {
    fn from(kind: EventKind) -> Self {
        Self(1 << kind as u32)
    }
}

impl FromIterator<EventKind> for EventKinds {
    fn from_iter<I: IntoIterator<Item = EventKind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

impl<T: Into<Self>> BitOr<T> for EventKinds {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<EventKinds>> BitOr<T> for EventKind {
    type Output = EventKinds;

    fn bitor(self, other: T) -> EventKinds {
        EventKinds::from(self) | other
    }
}

impl fmt::Debug for EventKinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
