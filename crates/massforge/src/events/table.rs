//! The table of events. Their kinds, details, names, codes and lists of fields all come from it.

use std::fmt;
use std::ops::BitOr;

use crate::handles::{HostKey, InstanceHandle, Lifecycle, Payload, Ticket};
use crate::ids::{
    AbilityId, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, Tag, TemplateId,
};
use crate::number::Number;
use crate::outcome::{CancelReason, Refusal, RemovalReason, Warning, named};

/// Each row is `code Variant = "name": "description" { fields }`, under any notes for [`Detail`].
macro_rules! events {
    ($(
        $(#[$note:meta])* $code:literal $kind:ident = $name:literal: $text:literal
        { $($(#[$doc:meta])* $field:ident: $type:ty,)* }
    )*) => {
        named! {
            /// A kind of event, without its details.
            EventKind { $($kind = $name: $text,)* }
        }

        const _: () = {
            $(assert!(EventKind::$kind.code() == $code, "a new kind of event goes at the end");)*
        };

        impl EventKind {
            /// Its place in [`ALL`](Self::ALL), which is the same in every release.
            #[inline]
            pub const fn code(self) -> u32 {
                self as u32
            }

            /// The names that [`Detail::for_each_field`] gives for this kind, in order.
            pub const fn field_names(self) -> &'static [&'static str] {
                match self {
                    $(Self::$kind => &[$(stringify!($field)),*],)*
                }
            }

            /// The Rust type of each of those fields, such as `"Option<HostKey>"`, to generate a binding's types.
            pub const fn field_types(self) -> &'static [&'static str] {
                match self {
                    $(Self::$kind => &[$(stringify!($type)),*],)*
                }
            }
        }

        /// What an [`Event`](crate::Event) says, beyond when and to whom. Match it with `..`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        // With a tag of its own, the kind of a detail that is being built is a constant. Two bytes
        // leave no run of seven, whose copy overlaps itself and stalls the next read.
        #[repr(u16)]
        pub enum Detail {
            $(#[doc = $text] $(#[$note])* #[non_exhaustive] $kind { $($(#[$doc])* $field: $type,)* },)*
        }

        impl Detail {
            /// The kind of event that it belongs to.
            #[inline]
            pub const fn kind(&self) -> EventKind {
                match self {
                    $(Self::$kind { .. } => EventKind::$kind,)*
                }
            }

            /// The reverse of [`for_each_field`](Self::for_each_field), unless a field is missing.
            pub(crate) fn from_fields(
                kind: EventKind,
                mut next: impl FnMut(FieldType) -> Option<FieldValue>,
            ) -> Option<Self> {
                Some(match kind {
                    $(EventKind::$kind => Self::$kind {
                        $($field: <$type>::from_value(next(<$type>::TYPE)?)?),*
                    },)*
                })
            }

            /// Gives the name and value of each field, in order, for code that must carry every
            /// kind of event: a log, or a binding to another language.
            ///
            /// ```
            /// fn describe(event: &massforge::Event) -> String {
            ///     let mut line = event.kind().to_string();
            ///     event.detail().for_each_field(|name, value| line += &format!(" {name}={value:?}"));
            ///     line
            /// }
            /// ```
            #[inline]
            pub fn for_each_field(&self, mut visit: impl FnMut(&'static str, FieldValue)) {
                match *self {
                    $(Self::$kind { $($field),* } => {
                        $(visit(stringify!($field), $field.into_value());)*
                    })*
                }
            }
        }
    };
}

events! {
    /// `other` is its source, as in all events of an instance.
    0 Applied = "applied": "A lasting instance began." {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// The stacks that it starts with.
        stacks: u32,
    }
    1 Reapplied = "reapplied": "A lasting instance was applied again." {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// The stacks that it has now.
        stacks: u32,
    }
    2 StacksDropped = "stacks_dropped": "An instance lost stacks, but not its last." {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// The stacks that are left.
        stacks: u32,
    }
    3 Pulse = "pulse": "An instance pulsed." {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// Which pulse it is, from 1. The one at application is 0.
        number: u32,
    }
    4 Expired = "expired": "An instance ran out." {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
    }
    5 Removed = "removed": "An instance ended before its time." {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// Why.
        reason: RemovalReason,
    }
    /// The origin is the effect or ability that was tried, else the one whose action it was.
    6 Refused = "refused": "An action, a use or a restore was refused." {
        /// Why.
        reason: Refusal,
    }
    /// `other` is the attacker.
    7 Damaged = "damaged": "An entity was hit." {
        /// The kind of damage, if it had one.
        kind: Option<DamageKindId>,
        /// What the attribute lost.
        amount: Number,
        /// What shields took.
        absorbed: Number,
        /// What was left when the attribute reached its minimum.
        overkill: Number,
    }
    /// `other` is the healer.
    8 Healed = "healed": "An entity was healed." {
        /// What the attribute gained.
        amount: Number,
        /// What was left when it reached its maximum.
        overheal: Number,
    }
    /// `other` is the killer.
    9 Died = "died": "An entity died." {}
    /// `other` is who did it.
    10 Revived = "revived": "A dead entity was revived." {}
    /// `other` is the chosen target, as in all events of a use.
    11 Activated = "activated": "A use of an ability began." {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
    }
    12 Executed = "executed": "An ability took effect." {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
    }
    13 ChannelPulse = "channel_pulse": "A channel pulsed." {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
        /// Which pulse it is, from 1.
        number: u32,
    }
    14 Completed = "completed": "A use of an ability ran to its end." {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
    }
    15 Cancelled = "cancelled": "A cast or channel was cut short." {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
        /// Why.
        reason: CancelReason,
    }
    16 Restored = "restored": "A snapshot was restored onto an entity." {}
    /// Its numbers are in [`Event::inputs`](crate::Event::inputs).
    17 Cue = "cue": "The rules asked for a visual or a sound." {
        /// Which.
        cue: Cue,
    }
    18 Warning = "warning": "Something happened that the rules cannot have meant." {
        /// What.
        warning: Warning,
    }
    /// `other` is its summoner.
    19 Spawned = "spawned": "An entity was spawned." {
        /// Its template.
        template: TemplateId,
    }
    /// Its handle is stale by now.
    20 Despawned = "despawned": "An entity was despawned." {
        /// The key that the host had given it.
        key: Option<HostKey>,
    }
    21 Raised = "raised": "A custom event was raised on an entity." {
        /// Which.
        event: CustomEventId,
    }
    22 Crossed = "crossed": "An attribute crossed a threshold." {
        /// The attribute.
        attribute: AttributeId,
        /// The threshold's level.
        level: Number,
        /// Whether the value is now past the threshold.
        entered: bool,
    }
    /// [`World::ticket`](crate::World::ticket) gives the status.
    23 RequestDone = "request_done": "A queued request reached its final status." {
        /// The request.
        ticket: Ticket,
    }
    24 AttributeChanged = "attribute_changed": "A current value changed, other than by regeneration. It is raised only while asked for." {
        /// The attribute.
        attribute: AttributeId,
        /// The value before.
        before: Number,
        /// The value now.
        after: Number,
    }
    /// Each parent whose count changed has an event too.
    25 TagChanged = "tag_changed": "A tag's count changed. It is raised only while asked for." {
        /// The tag.
        tag: Tag,
        /// The count before.
        before: u32,
        /// The count now.
        after: u32,
    }
    /// It is about the source, and `other` is whom it is aimed at. The effect's inputs are in
    /// [`Event::inputs`](crate::Event::inputs).
    26 Launched = "launched": "An effect was launched as a payload." {
        /// The effect.
        effect: EffectId,
        /// The payload.
        payload: Payload,
    }
    /// `other` is its source. It is about nobody if it was delivered only to a place.
    27 Delivered = "delivered": "A payload reached a target." {
        /// The effect.
        effect: EffectId,
        /// The payload.
        payload: Payload,
    }
    /// It is about the source, and `other` is whom it was aimed at.
    28 Lapsed = "lapsed": "A payload that the host had not released reached the end of its `lifetime`." {
        /// The effect.
        effect: EffectId,
        /// The payload, which is stale by now.
        payload: Payload,
    }
}

impl Detail {
    /// The use of an ability that the event belongs to, if it is one of a use's own.
    pub const fn lifecycle(&self) -> Option<Lifecycle> {
        match *self {
            Self::Activated { lifecycle, .. }
            | Self::Executed { lifecycle, .. }
            | Self::ChannelPulse { lifecycle, .. }
            | Self::Completed { lifecycle, .. }
            | Self::Cancelled { lifecycle, .. } => Some(lifecycle),
            _ => None,
        }
    }
}

trait DetailField: Sized {
    const TYPE: FieldType;

    fn into_value(self) -> FieldValue;
    fn from_value(value: FieldValue) -> Option<Self>;
}

impl<T: DetailField> DetailField for Option<T> {
    const TYPE: FieldType = T::TYPE;

    fn from_value(value: FieldValue) -> Option<Self> {
        Some(T::from_value(value))
    }

    #[inline]
    fn into_value(self) -> FieldValue {
        self.map_or(FieldValue::Absent, T::into_value)
    }
}

macro_rules! field_values {
    ($($variant:ident($type:ty): $text:literal,)*) => {
        /// The value of one field of a [`Detail`].
        ///
        /// It is exhaustive on purpose: a new type of field stops the build of code that would
        /// otherwise drop it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum FieldValue {
            /// An optional field that has no value.
            Absent,
            $(#[doc = $text] $variant($type),)*
        }

        #[derive(Clone, Copy, Debug)]
        pub(crate) enum FieldType {
            $($variant,)*
        }

        $(impl DetailField for $type {
            const TYPE: FieldType = FieldType::$variant;

            fn from_value(value: FieldValue) -> Option<Self> {
                if let FieldValue::$variant(inner) = value { Some(inner) } else { None }
            }

            #[inline]
            fn into_value(self) -> FieldValue {
                FieldValue::$variant(self)
            }
        })*
    };
}

field_values! {
    Number(Number): "An amount, a level or an attribute's value.",
    Count(u32): "A whole number of stacks, pulses or tags.",
    Flag(bool): "Yes or no.",
    Attribute(AttributeId): "An attribute.",
    Effect(EffectId): "An effect.",
    Ability(AbilityId): "An ability.",
    DamageKind(DamageKindId): "A kind of damage.",
    CustomEvent(CustomEventId): "A custom event.",
    Tag(Tag): "A tag.",
    Cue(Cue): "A cue.",
    Instance(InstanceHandle): "An instance of a lasting effect.",
    Lifecycle(Lifecycle): "A use of an ability.",
    Ticket(Ticket): "A queued request.",
    Payload(Payload): "A launched effect.",
    Key(HostKey): "The host's key for an entity.",
    Template(TemplateId): "A template.",
    Refusal(Refusal): "Why something was refused.",
    CancelReason(CancelReason): "Why a use was cancelled.",
    RemovalReason(RemovalReason): "Why an instance was removed.",
    Warning(Warning): "What the rules cannot have meant.",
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
        self.0 >> kind.code() & 1 != 0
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
        Self(1 << kind.code())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_listed_by_name_and_in_order() {
        let [amount, absorbed, overkill] = [7, 2, 1].map(Number::from);
        let hit = Detail::Damaged { kind: None, amount, absorbed, overkill };
        let mut fields = Vec::new();
        hit.for_each_field(|name, value| fields.push((name, value)));
        let expected = [
            ("kind", FieldValue::Absent),
            ("amount", FieldValue::Number(amount)),
            ("absorbed", FieldValue::Number(absorbed)),
            ("overkill", FieldValue::Number(overkill)),
        ];
        assert_eq!(fields, expected);
        assert_eq!(hit.kind().field_names(), expected.map(|(name, _)| name));
    }
}
