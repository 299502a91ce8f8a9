//! The rules: immutable definitions that any number of worlds can share.

mod catalog;
mod compile;
mod definitions;
mod derived;
mod exposure;
mod flags;
mod graph;
mod lint;
mod operands;
mod query;
mod reloading;
mod step;
mod terms;
mod verbs;

use std::sync::Arc;

pub(crate) use catalog::Catalog;
use compile::compile_stored_formula;
pub(crate) use compile::{compile_host_formula, compile_host_step};
pub(crate) use definitions::*;
pub(crate) use derived::{
    AttributePlan, Bounds, ClockFields, DamagePlan, Field, FlowFields, Topic,
};
pub(crate) use flags::EntityFlags;
pub(crate) use operands::Operand;
pub use query::{Id, Presented};
pub(crate) use reloading::{pieces, recompile};
pub use step::Cooldowns;
pub(crate) use step::*;
pub(crate) use terms::{Term, Unreadable};
pub(crate) use verbs::{Op, Queue, Verb};

use crate::formula::{Curve, Formula};
use crate::ids::{
    AbilityId, AttributeId, ClockId, CooldownGroupId, CustomEventId, DamageKindId, EffectId,
    HostActionId, HostFunctionId, Label, TemplateId,
};
pub(crate) use crate::spec::choices::*;
use crate::symbols::Symbols;

/// Compiled rules. They never change, and a clone shares them.
#[derive(Clone, Debug)]
pub struct Rules(pub(crate) Arc<Definitions>);

/// The bounds on a world's work and storage. Each is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Lasting instances on one entity.
    pub effect_slots: u32,
    /// Pending requests in one queue.
    pub queue_capacity: u32,
    /// Requests run from one queue in one pass.
    pub queue_budget: u32,
    /// Action lists nested under one cause.
    pub chain_depth: u32,
    /// Actions under one cause. Unless the rules set it, a large area adds to it.
    pub chain_actions: u32,
    /// Pulses, expiries, crossings and requests in one `advance`.
    pub advance_budget: u64,
    /// Undrained events, past which later ones are dropped and counted. It holds only if the rules set it.
    pub event_capacity: u32,
    pub(crate) explicit: ExplicitLimits,
}

/// Which limits the rules set themselves, of those whose defaults are more lenient than any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExplicitLimits {
    pub(crate) chain_actions: bool,
    pub(crate) event_capacity: bool,
}

#[derive(Debug)]
pub(crate) struct Definitions {
    /// What they were compiled from, which a recording stores.
    pub(crate) spec: Arc<crate::spec::RulesSpec>,
    pub(crate) schema: u32,
    pub(crate) limits: Limits,
    /// A hash of all that a host's formula is compiled from: equal where it would compile the same.
    pub(crate) fingerprint: u64,
    pub(crate) symbols: Arc<Symbols>,

    pub(crate) attributes: Catalog<AttributeId, AttributeDef>,
    pub(crate) effects: Catalog<EffectId, EffectDef>,
    pub(crate) abilities: Catalog<AbilityId, AbilityDef>,
    pub(crate) groups: Catalog<CooldownGroupId, GroupDef>,
    pub(crate) templates: Catalog<TemplateId, TemplateDef>,
    pub(crate) clocks: Catalog<ClockId, ClockDef>,
    pub(crate) damage_kinds: Catalog<DamageKindId, DamageKindDef>,
    pub(crate) events: Catalog<CustomEventId, ()>,
    pub(crate) host_functions: Catalog<HostFunctionId, HostFunctionDef>,
    pub(crate) host_actions: Catalog<HostActionId, ()>,
    /// `None` for a curve with a mistake, so only while rules load.
    pub(crate) curves: crate::spec::Map<Option<Arc<Curve>>>,
    /// In the order of their attributes, then as written.
    pub(crate) thresholds: Vec<ThresholdDef>,
    /// `None` leaves the amount as it is.
    pub(crate) heal: Option<Formula>,

    /// `[damage.default]`, if there is one.
    pub(crate) default_damage: Option<DamageKindId>,
    /// `[clocks.default]`, if there is one.
    pub(crate) default_clock: Option<ClockId>,
    /// The rules use state that snapshot format 4 has no place for.
    pub(crate) needs_format_5: bool,
    /// In ID order. The first is the one that damage, healing and revival use.
    pub(crate) lethal: Vec<AttributeId>,
    /// Every attribute, each after all that it reads.
    pub(crate) attribute_order: Vec<AttributeId>,
    /// The attributes whose bounds, derived base or live modifiers read tags, stacks or instances.
    pub(crate) status_readers: Vec<AttributeId>,
    /// In ID order, what any effect, damage formula or heal formula reads of its source. A launch captures them.
    pub(crate) read_of_sources: Vec<AttributeId>,
    /// The labels that hooks add. At most 64, since a hit keeps one bit for each.
    pub(crate) added_labels: Vec<Label>,
    pub(crate) exposure: exposure::Exposure,
    pub(crate) derived: derived::Derived,
}
