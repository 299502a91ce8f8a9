//! How calls, requests and casts end.

use crate::handles::{InstanceHandle, Lifecycle, Payload};
use crate::number::Number;

/// Defines a fieldless enum whose variants each have a stable name and a description.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $key:literal: $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] #[serde(rename = $key)] $variant,)*
        }

        impl $name {
            /// Every value. Later releases only append to it.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name that scenarios and JSON use.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $key,)*
                }
            }

            /// What it means, as a sentence.
            pub const fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::symbols::NameError;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                let known = Self::ALL.iter().map(|value| value.name());
                let found = Self::ALL.iter().copied().find(|value| value.name() == name);
                found.ok_or_else(|| Self::Err::unknown("name", name, known))
            }
        }
    };
}

pub(crate) use named;

named! {
    /// Why a call or a request did nothing.
    Refusal {
        Stale = "stale": "The handle is missing, has ended, or belongs to another world.",
        Dead = "dead": "The entity is dead.",
        Blocked = "blocked": "A required tag is missing, a blocking tag is present, or `usable_when` is false.",
        Immune = "immune": "The entity is immune to one of the effect's labels.",
        StackLimit = "stack_limit": "The effect is at its stack limit and denies more.",
        NoSlot = "no_slot": "The entity would have more lasting instances than `effect_slots`.",
        NotGranted = "not_granted": "The caster does not have the ability.",
        Busy = "busy": "The caster is casting or channelling.",
        BadTarget = "bad_target": "The ability cannot be used on that target.",
        Cooldown = "cooldown": "The ability is on cooldown.",
        GroupCooldown = "group_cooldown": "One of the ability's groups is on cooldown.",
        NoCharges = "no_charges": "The ability has no charge left.",
        Cost = "cost": "The caster cannot pay the cost.",
        RolledBack = "rolled_back": "A required effect would have been refused.",
        QueueFull = "queue_full": "The request's queue is at `queue_capacity`.",
        Schema = "schema": "The snapshot's schema is newer than the rules.",
        RegenMismatch = "regen_mismatch": "The destination regenerates other attributes, or at other intervals.",
        ActiveState = "active_state": "The destination has effects or a cast that the snapshot's format cannot describe.",
        DefinitionChanged = "definition_changed": "A saved effect or cast no longer fits its definition.",
        UnresolvedTarget = "unresolved_target": "The saved cast's target was not resolved.",
        ChainCut = "chain_cut": "The listener's call is past `chain_depth` or `chain_actions`.",
        UnknownId = "unknown_id": "An ID or a formula belongs to other rules.",
        UnknownInput = "unknown_input": "The effect or ability has no input of that name.",
        BadOption = "bad_option": "The action was given an option that its kind does not take.",
        NotWritable = "not_writable": "The attribute is derived, or the rules have no lethal attribute to damage or heal.",
        KeyTaken = "key_taken": "Another entity has that host key.",
        EntityLimit = "entity_limit": "The world would hold more entities than its limit.",
        Negated = "negated": "A hook cancelled it.",
        Weaker = "weaker": "The application is weaker than the instance that it would reapply or replace.",
        OutOfMemory = "out_of_memory": "There is not enough memory for it.",
        Undrained = "undrained": "Millions of recorded events wait to be drained, and none may be dropped.",
        PayloadLimit = "payload_limit": "Over a million payloads are on their way already.",
    }
}

impl std::error::Error for Refusal {}

named! {
    /// Why a cast, a channel or a pending request was cancelled.
    CancelReason {
        Interrupted = "interrupted": "An `interrupt` action or an `interrupted_by` tag ended it.",
        CasterDied = "caster_died": "The caster died.",
        CasterDespawned = "caster_despawned": "The caster was despawned.",
        TargetDied = "target_died": "The target died.",
        TargetDespawned = "target_despawned": "The target was despawned.",
        Cost = "cost": "The cost could not be paid at the commit.",
        RolledBack = "rolled_back": "A required effect would have been refused at the commit.",
        Withdrawn = "withdrawn": "The host cancelled it.",
        Restored = "restored": "A restore replaced it.",
        Negated = "negated": "A hook on its target cancelled it.",
        Blocked = "blocked": "Its `recheck` failed.",
    }
}

named! {
    /// Why a lasting instance ended before its time.
    RemovalReason {
        Removed = "removed": "A `remove` action or the host removed it.",
        Dispelled = "dispelled": "It was dispelled.",
        ShieldSpent = "shield_spent": "Its shield was used up.",
        Replaced = "replaced": "A new instance took its place.",
        CastEnded = "cast_ended": "The cast or channel that held it ended.",
        Died = "died": "Its owner died.",
        Despawned = "despawned": "Its owner was despawned.",
        Unlinked = "unlinked": "Its parent instance or its source ended, or its owner left the aura.",
    }
}

named! {
    /// Something that the rules cannot have meant. The world stays valid and goes on.
    Warning {
        DivisionByZero = "division_by_zero": "A formula divided by zero, which gave 0.",
        ChainDepth = "chain_depth": "A chain of consequences was cut at `chain_depth`.",
        ChainActions = "chain_actions": "A chain of consequences was cut at `chain_actions`.",
        UnstableThresholds = "unstable_thresholds": "Thresholds kept undoing each other through their tags, and were left as they stood.",
        HostMissing = "host_missing": "The rules use a function, action or area that the host has not supplied.",
        Overflow = "overflow": "A result was out of range, and gave the nearest number.",
        Domain = "domain": "A function was given a number outside its domain, and gave 0.",
    }
}

/// What an accepted action did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// What the attribute lost to damage or gained by healing, or the change that a write made to its base.
    pub amount: Number,
    /// The lasting instance that an application made or reapplied.
    pub instance: Option<InstanceHandle>,
    /// The payload that a launch made. Of several it is the last: each has its `launched` event.
    pub payload: Option<Payload>,
}

impl Outcome {
    pub(crate) fn of(amount: Number) -> Self {
        Self { amount, ..Self::default() }
    }
}

/// Where a queued request stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TicketStatus {
    /// It waits in its queue.
    Pending,
    /// It began a cast or channel that has not ended.
    Running(Lifecycle),
    /// It was done.
    Completed(Outcome),
    /// It was refused when its turn came.
    Refused(Refusal),
    /// It was withdrawn, or its cast or channel was cancelled.
    Cancelled(CancelReason),
}
