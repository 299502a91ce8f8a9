//! What is particular to each kind of event.

use super::EventKind;
use crate::handles::{InstanceHandle, Lifecycle, Ticket};
use crate::ids::{AbilityId, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, Tag};
use crate::number::Number;
use crate::outcome::{CancelReason, Refusal, RemovalReason, Warning};

macro_rules! details {
    ($($(#[$doc:meta])* $kind:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        /// What an [`Event`](crate::Event) says, beyond when and to whom. Match it with `..`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Detail {
            $($(#[$doc])* #[non_exhaustive] $kind { $($(#[$field_doc])* $field: $type,)* },)*
        }

        impl Detail {
            /// The kind of event that it belongs to.
            #[inline]
            pub const fn kind(&self) -> EventKind {
                match self {
                    $(Self::$kind { .. } => EventKind::$kind,)*
                }
            }
        }
    };
}

details! {
    /// A lasting instance began. `other` is its source, as in all events of an instance.
    Applied {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// The stacks that it starts with.
        stacks: u32,
    }
    /// A lasting instance was applied again.
    Reapplied {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// The stacks that it has now.
        stacks: u32,
    }
    /// An instance lost stacks, but not its last.
    StacksDropped {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// The stacks that are left.
        stacks: u32,
    }
    /// An instance pulsed.
    Pulse {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// Which pulse it is, from 1. The one at application is 0.
        number: u32,
    }
    /// An instance ran out.
    Expired {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
    }
    /// An instance ended before its time.
    Removed {
        /// The effect.
        effect: EffectId,
        /// The instance.
        instance: InstanceHandle,
        /// Why.
        reason: RemovalReason,
    }
    /// An action, a use or a restore was refused. The origin is the effect or ability that was
    /// tried, else the one whose action it was.
    Refused {
        /// Why.
        reason: Refusal,
    }
    /// The entity was hit. `other` is the attacker.
    Damaged {
        /// The kind of damage, if it had one.
        kind: Option<DamageKindId>,
        /// What the attribute lost.
        amount: Number,
        /// What shields took.
        absorbed: Number,
        /// What was left when the attribute reached its minimum.
        overkill: Number,
    }
    /// The entity was healed. `other` is the healer.
    Healed {
        /// What the attribute gained.
        amount: Number,
        /// What was left when it reached its maximum.
        overheal: Number,
    }
    /// The entity died. `other` is the killer.
    Died {}
    /// The entity was revived. `other` is who did it.
    Revived {}
    /// A use began. `other` is the chosen target, as in all events of a use.
    Activated {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
    }
    /// An ability took effect.
    Executed {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
    }
    /// A channel pulsed.
    ChannelPulse {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
        /// Which pulse it is, from 1.
        number: u32,
    }
    /// A use ran to its end.
    Completed {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
    }
    /// A cast or channel was cut short.
    Cancelled {
        /// The ability.
        ability: AbilityId,
        /// The use.
        lifecycle: Lifecycle,
        /// Why.
        reason: CancelReason,
    }
    /// A snapshot was restored onto the entity.
    Restored {}
    /// The rules asked for a visual or a sound. Its numbers are in [`Event::inputs`](crate::Event::inputs).
    Cue {
        /// Which.
        cue: Cue,
    }
    /// Something happened that the rules cannot have meant.
    Warning {
        /// What.
        warning: Warning,
    }
    /// The entity was spawned.
    Spawned {}
    /// The entity was despawned, so its handle is stale by now.
    Despawned {
        /// The key that the host had given it.
        key: Option<crate::handles::HostKey>,
    }
    /// A custom event was raised on the entity.
    Raised {
        /// Which.
        event: CustomEventId,
    }
    /// An attribute crossed a threshold.
    Crossed {
        /// The attribute.
        attribute: AttributeId,
        /// The threshold's level.
        level: Number,
        /// Whether the value is now past the threshold.
        entered: bool,
    }
    /// A queued request reached its final status, which [`World::ticket`](crate::World::ticket) gives.
    RequestDone {
        /// The request.
        ticket: Ticket,
    }
    /// A current value changed, other than by regeneration.
    AttributeChanged {
        /// The attribute.
        attribute: AttributeId,
        /// The value before.
        before: Number,
        /// The value now.
        after: Number,
    }
    /// The count of a tag changed. Each parent whose count changed has an event too.
    TagChanged {
        /// The tag.
        tag: Tag,
        /// The count before.
        before: u32,
        /// The count now.
        after: u32,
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
