//! Deterministic attributes, effects, abilities and saves for crowds of game entities.

#![forbid(unsafe_code)]

mod formula;
mod handles;
mod ids;
mod number;
mod random;
mod rules;
mod scalar_serde;
mod symbols;
mod time;

pub use formula::Formula;
pub use handles::{Entity, HostKey, InstanceHandle, Lifecycle, SourceId, Ticket};
pub use ids::{
    AbilityId, Area, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, GroupId,
    HostActionId, HostFunctionId, Input, Label, Name, Tag, TemplateId,
};
pub use number::{Number, NumberError};
pub use rules::{
    AtLimit, AttributeGroup, Commit, DurationPolicy, ExpiryPolicy, Limits, OnDeath, OnMaxChange,
    Operation, PeriodPolicy, Rules, StackBy, Targeting,
};
pub use symbols::NameError;
pub use time::{Time, TimeError};
