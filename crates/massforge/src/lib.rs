//! Deterministic attributes, effects, abilities and saves for crowds of game entities.

#![forbid(unsafe_code)]

mod diagnostics;
#[cfg(feature = "toml")]
mod document;
mod formula;
mod handles;
mod ids;
mod number;
mod random;
mod rules;
mod scalar_serde;
pub mod spec;
mod symbols;
mod time;

pub use diagnostics::{Diagnostic, KeyPath, Location, RulesError, Severity};
#[cfg(feature = "toml")]
pub use document::{Document, Sources};
pub use formula::{Formula, Scope};
pub use handles::{Entity, HostKey, InstanceHandle, Lifecycle, SourceId, Ticket};
pub use ids::{
    AbilityId, Area, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, GroupId,
    HostActionId, HostFunctionId, Input, Label, Name, Tag, TemplateId,
};
pub use number::{Number, NumberError};
pub use rules::{
    AtLimit, AttributeGroup, Commit, DurationPolicy, ExpiryPolicy, Id, Limits, OnDeath,
    OnMaxChange, Operation, PeriodPolicy, Rules, StackBy, Targeting,
};
pub use symbols::NameError;
pub use time::{Time, TimeError};
