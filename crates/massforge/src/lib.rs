//! Deterministic attributes, effects, abilities and saves for crowds of game entities.
//!
//! Its goals, in rank: exact at any frame rate and the same on every machine; nothing lost; simple
//! to use; fast. Positions, rendering and AI are the host's.
//!
//! | To | Start at |
//! |---|---|
//! | Load rules | [`Rules`], or [`spec`] to build them in code |
//! | Run them | [`World`], which has an example; [`Action`] and [`Use`] are what you ask of it |
//! | Hear what happened | [`World::drain_events`] and [`Event`] |
//! | Save and roll back | [`World::save`], [`World::snapshot`] and [`World::checkpoint`] |
//! | Send calls, record and replay | [`Command`], [`World::start_recording`] and [`Replay`] |
//!
//! Most examples in these pages start from a `world` with a `mage` and an `orc`, who have 100 `health`,
//! 50 `mana` and 10 `power`. `poison` deals 10 every 2 s for 6 s. The mage's `bolt` takes 1 s and 20 mana,
//! deals 30 for each rank, and has a cooldown of 4 s.

#![forbid(unsafe_code)]

mod action;
mod coordinator;
mod diagnostics;
#[cfg(feature = "toml")]
mod document;
mod events;
mod formula;
mod gameplay;
mod handles;
mod ids;
mod image;
mod number;
mod outcome;
mod random;
pub mod replication;
mod rules;
mod save;
mod scalar_serde;
mod schedule;
mod spawn;
pub mod spec;
mod state;
mod store;
mod symbols;
mod time;
mod view;
mod world;

pub use action::{Action, Use};
pub use diagnostics::{Diagnostic, DiagnosticCode, KeyPath, Location, RulesError, Severity};
#[cfg(feature = "toml")]
pub use document::{Document, Sources};
pub use events::{Detail, Drain, Event, EventId, EventKind, EventKinds, FieldValue, Origin};
pub use formula::{Formula, Scope};
pub use gameplay::{ActionContext, Context, WorldView};
pub use handles::{
    Entity, HostKey, InstanceHandle, ItemKey, Lifecycle, Payload, Point, SourceId, Ticket,
};
pub use ids::{
    AbilityId, Area, AttributeId, ClockId, CooldownGroupId, Cue, CustomEventId, DamageKindId,
    EffectId, HostActionId, HostFunctionId, Input, Label, Name, Tag, TemplateId,
};
pub use number::{Number, NumberError};
pub use outcome::{CancelReason, Outcome, Refusal, RemovalReason, TicketStatus, Warning};
pub use rules::{Cooldowns, Id, Limits, Presented, Rules};
#[cfg(feature = "files")]
pub use save::write_atomically;
pub use save::{
    AttributeSnapshot, Command, Ending, EntitySnapshot, HandleMap, HashSection, Hashes, Misfit,
    MisfitKind, MisfitReason, OnMisfit, Recorder, Recording, RecordingError, Restore, Save,
    SaveError, SaveKind, SavedCommand, SavedEntity, SnapshotFormat, StateHash, WorldSave,
};
pub use schedule::Alarms;
pub use spawn::Spawn;
pub use spec::Meta;
pub use spec::choices::{AttributeGroup, Choose, Operation, Targeting, Visibility};
pub use state::Aspects;
pub use symbols::NameError;
pub use time::{Time, TimeError};
pub use world::{
    AbilityStatus, Attempt, Blocker, Buff, CastPhase, CastStatus, ChangeFeed, Checkpoint,
    CommandError, Cost, Countdown, Culprit, Divergence, EffectStatus, Explanation, Findings,
    Inspection, Loaded, LoadedInPlace, Lockout, ModifierShare, Passage, PayloadStatus, Progress,
    Reads, Replay, Reply, Statistics, Term, World,
};

#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../../docs/authoring.md")]
    struct Authoring;
    #[doc = include_str!("../../../docs/projectiles.md")]
    struct Projectiles;
    #[doc = include_str!("../../../docs/equipment.md")]
    struct Equipment;
    #[doc = include_str!("../../../docs/time.md")]
    struct Time;
    #[doc = include_str!("../../../docs/saves.md")]
    struct Saves;
    #[doc = include_str!("../../../docs/recordings.md")]
    struct Recordings;
    #[doc = include_str!("../../../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../tests/releases/0.1.md")]
    struct FirstRelease;
}
