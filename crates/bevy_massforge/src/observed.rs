//! An event to observe for each kind that has no message of its own.
//!
//! Observing one is all it takes: it need not be among the kinds that the plugin
//! [publishes](crate::MassforgePlugin::with_events), and until then it costs nothing.
//!
//! ```
//! use bevy_ecs::prelude::*;
//! use bevy_massforge::{observed::Cancelled, prelude::*};
//!
//! fn spawn_boss(mut commands: Commands) {
//!     commands.spawn(Combatant::new("boss")).observe(|cast: On<Cancelled>, gameplay: Res<Gameplay>| {
//!         println!("{} was cut short: {}", gameplay.rules().name(cast.ability), cast.reason);
//!     });
//! }
//! ```

use bevy_ecs::prelude::*;
use massforge::{
    AbilityId, AttributeId, CancelReason, CustomEventId, Detail, EffectId, EventKind,
    InstanceHandle, Lifecycle, Number, Payload, Refusal, RemovalReason, Tag, TemplateId, Ticket,
};

use crate::events::{Damaged, Died, GameplayEvent, Healed, Shown, Trigger, trigger_if_observed};

/// Each row is `Kind { the second party, the fields of its Detail }`.
macro_rules! observed {
    ($($(#[$doc:meta])* $kind:ident { $other:ident $(, $field:ident: $type:ty)* })*) => {
        $(
            $(#[$doc])*
            #[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
            #[non_exhaustive]
            pub struct $kind {
                /// Whom it is about.
                pub entity: Entity,
                /// The second party, if there is one.
                pub $other: Option<Entity>,
                $(
                    #[doc = concat!("As in [`Detail::", stringify!($kind), "`].")]
                    pub $field: $type,
                )*
                /// As in [`GameplayEvent::replayed`].
                pub replayed: bool,
            }

            impl Shown for $kind {
                fn from_event(told: &GameplayEvent) -> Option<Self> {
                    let GameplayEvent { entity, other: $other, replayed, .. } = *told;
                    let Detail::$kind { $($field,)* .. } = *told.event.detail() else { return None };
                    Some(Self { entity, $other, $($field,)* replayed })
                }
            }
        )*

        /// How to trigger a kind's own event, if anything has ever observed it.
        pub(crate) fn trigger_for(kind: EventKind, world: &World) -> Option<Trigger> {
            match kind {
                EventKind::Damaged => trigger_if_observed::<Damaged>(world),
                EventKind::Healed => trigger_if_observed::<Healed>(world),
                EventKind::Died => trigger_if_observed::<Died>(world),
                $(EventKind::$kind => trigger_if_observed::<$kind>(world),)*
                _ => None,
            }
        }
    };
}

observed! {
    /// A lasting instance began on the entity.
    Applied { source, effect: EffectId, instance: InstanceHandle, stacks: u32 }
    /// A lasting instance was applied again.
    Reapplied { source, effect: EffectId, instance: InstanceHandle, stacks: u32 }
    /// An instance lost stacks, but not its last.
    StacksDropped { source, effect: EffectId, instance: InstanceHandle, stacks: u32 }
    /// An instance pulsed.
    Pulse { source, effect: EffectId, instance: InstanceHandle, number: u32 }
    /// An instance ran out.
    Expired { source, effect: EffectId, instance: InstanceHandle }
    /// An instance ended before its time.
    Removed { source, effect: EffectId, instance: InstanceHandle, reason: RemovalReason }
    /// An action, a use or a restore was refused.
    Refused { other, reason: Refusal }
    /// The entity was revived.
    Revived { source }
    /// The entity began to use an ability.
    Activated { target, ability: AbilityId, lifecycle: Lifecycle }
    /// The entity's ability took effect.
    Executed { target, ability: AbilityId, lifecycle: Lifecycle }
    /// The entity's channel pulsed.
    ChannelPulse { target, ability: AbilityId, lifecycle: Lifecycle, number: u32 }
    /// The entity's use of an ability ran to its end.
    Completed { target, ability: AbilityId, lifecycle: Lifecycle }
    /// The entity's cast or channel was cut short.
    Cancelled { target, ability: AbilityId, lifecycle: Lifecycle, reason: CancelReason }
    /// A snapshot was restored onto the entity.
    Restored { other }
    /// The entity came into play.
    Spawned { summoner, template: TemplateId }
    /// The entity left play.
    Despawned { other }
    /// A custom event was raised on the entity.
    Raised { source, event: CustomEventId }
    /// An attribute crossed a threshold.
    Crossed { other, attribute: AttributeId, level: Number, entered: bool }
    /// A queued request reached its final status.
    RequestDone { other, ticket: Ticket }
    /// A current value changed, other than by regeneration.
    AttributeChanged { other, attribute: AttributeId, before: Number, after: Number }
    /// A payload landed on the entity.
    Delivered { source, effect: EffectId, payload: Payload }
    /// One of the entity's payloads ran out its lifetime.
    Lapsed { other, effect: EffectId, payload: Payload }
    /// A tag's count changed.
    TagChanged { other, tag: Tag, before: u32, after: u32 }
}
