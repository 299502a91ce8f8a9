//! Compiled definitions: every name resolved, every formula compiled, every range checked.

use super::Presentation;
use super::step::{Labels, StepList};
use crate::formula::Formula;
use crate::ids::{
    AbilityId, AttributeId, CooldownGroupId, CustomEventId, DamageKindId, EffectId, Input, Label,
    Symbol, Tag,
};
use crate::number::Number;
use crate::spec::choices::{
    AtLimit, AttributeGroup, Commit, DurationPolicy, ExpiryPolicy, OnDeath, OnMaxChange, Operation,
    PeriodPolicy, StackBy, Targeting,
};
use crate::time::Time;

#[derive(Debug, Default)]
pub(crate) struct AttributeDef {
    pub(crate) group: AttributeGroup,
    /// What a formula reads when there is no entity.
    pub(crate) default: Number,
    /// The base of a new entity, before the bounds cut it.
    pub(crate) initial: Number,
    /// Always present if lethal.
    pub(crate) min: Option<Formula>,
    pub(crate) max: Option<Formula>,
    pub(crate) on_max_change: OnMaxChange,
    pub(crate) lethal: bool,
    pub(crate) derived: Option<Formula>,
    pub(crate) links: AttributeLinks,
    pub(crate) presentation: Option<Box<Presentation>>,
}

/// What the rules as a whole imply about one attribute.
#[derive(Debug, Default)]
pub(crate) struct AttributeLinks {
    /// Its place in `Definitions::attribute_order`.
    pub(crate) rank: u16,
    /// What its bounds, its derived base and the live modifiers on it read directly. Never itself.
    pub(crate) reads: Vec<AttributeId>,
    /// The attributes whose `reads` name it.
    pub(crate) readers: Vec<AttributeId>,
    /// Some template regenerates it.
    pub(crate) regenerates: bool,
    /// It regenerates, or reads one that is volatile, so it can change by time alone.
    pub(crate) volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Below,
    Above,
}

#[derive(Debug)]
pub(crate) struct ThresholdDef {
    pub(crate) attribute: AttributeId,
    pub(crate) side: Side,
    pub(crate) level: Formula,
    pub(crate) tags: Vec<Tag>,
    pub(crate) on_enter: StepList,
    pub(crate) on_exit: StepList,
}

#[derive(Debug, Default)]
pub(crate) enum Lifetime {
    #[default]
    Instant,
    Finite(Formula),
    Infinite,
}

#[derive(Debug, Default)]
pub(crate) enum Rhythm {
    #[default]
    None,
    Period(Formula),
    /// At least 1, and only with a finite lifetime.
    Pulses(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stacking {
    pub(crate) by: StackBy,
    pub(crate) limit: u32,
    pub(crate) at_limit: AtLimit,
    pub(crate) duration: DurationPolicy,
    pub(crate) period: PeriodPolicy,
    pub(crate) expiry: ExpiryPolicy,
}

#[derive(Debug)]
pub(crate) struct ModifierDef {
    pub(crate) attribute: AttributeId,
    pub(crate) operation: Operation,
    pub(crate) amount: Formula,
    pub(crate) strongest_of: Option<Symbol>,
    pub(crate) live: bool,
}

#[derive(Debug)]
pub(crate) struct ShieldDef {
    pub(crate) amount: Formula,
    /// Empty means all.
    pub(crate) kinds: Vec<DamageKindId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TriggerEvent {
    Damaged,
    DealtDamage,
    Healed,
    GotKill,
    Died,
    UsedAbility,
    Interrupted,
    Custom(CustomEventId),
}

#[derive(Debug)]
pub(crate) struct TriggerDef {
    pub(crate) event: TriggerEvent,
    pub(crate) labels: Labels,
    pub(crate) except: Labels,
    pub(crate) when: Option<Formula>,
    pub(crate) cooldown: Option<Formula>,
    pub(crate) actions: StepList,
}

#[derive(Debug, Default)]
pub(crate) struct EffectDef {
    pub(crate) labels: Labels,
    /// With their defaults. Input `i` is value slot `i`.
    pub(crate) inputs: Vec<(Input, Number)>,
    /// The source's attributes that a lasting effect reads. Capture `i` is value slot `inputs.len() + i`.
    pub(crate) captures: Vec<AttributeId>,
    pub(crate) lifetime: Lifetime,
    pub(crate) rhythm: Rhythm,
    pub(crate) pulse_on_apply: bool,
    pub(crate) partial_pulse: bool,
    pub(crate) requires: Vec<Tag>,
    pub(crate) blocked_by: Vec<Tag>,
    pub(crate) suspended_by: Vec<Tag>,
    pub(crate) modifiers: Vec<ModifierDef>,
    /// With no repeats.
    pub(crate) tags: Vec<Tag>,
    pub(crate) abilities: Vec<AbilityId>,
    pub(crate) immunity: Labels,
    pub(crate) shield: Option<ShieldDef>,
    pub(crate) triggers: Vec<TriggerDef>,
    pub(crate) survives_death: bool,
    pub(crate) stacking: Stacking,
    pub(crate) on_apply: StepList,
    pub(crate) on_reapply: StepList,
    pub(crate) on_max_stacks: StepList,
    pub(crate) on_pulse: StepList,
    pub(crate) on_expire: StepList,
    pub(crate) on_remove: StepList,
    pub(crate) presentation: Option<Box<Presentation>>,
}

impl EffectDef {
    pub(crate) fn is_instant(&self) -> bool {
        matches!(self.lifetime, Lifetime::Instant)
    }
}

#[derive(Debug)]
pub(crate) struct DamageKindDef {
    /// `None` leaves the amount as it is.
    pub(crate) formula: Option<Formula>,
    /// Its own, else the first lethal one, if there is any.
    pub(crate) attribute: Option<AttributeId>,
    /// The kind's name, as triggers match it.
    pub(crate) label: Label,
}

#[derive(Debug)]
pub(crate) struct ChargesDef {
    /// At least 1.
    pub(crate) count: u32,
    pub(crate) recharge: Formula,
}

#[derive(Debug, Default)]
pub(crate) struct AbilityDef {
    pub(crate) version: u32,
    pub(crate) labels: Labels,
    pub(crate) targeting: Targeting,
    /// With their defaults. Input `i` is value slot `i`.
    pub(crate) inputs: Vec<(Input, Number)>,
    pub(crate) cost: Vec<(AttributeId, Formula)>,
    pub(crate) cooldown: Option<Formula>,
    pub(crate) groups: Vec<CooldownGroupId>,
    pub(crate) charges: Option<ChargesDef>,
    pub(crate) cast: Option<Formula>,
    pub(crate) channel: Option<Formula>,
    /// Zero with no channel, or for one that does not pulse.
    pub(crate) pulses: u32,
    pub(crate) commit: Commit,
    pub(crate) requires: Vec<Tag>,
    pub(crate) blocked_by: Vec<Tag>,
    pub(crate) usable_when: Option<Formula>,
    /// At most 64, since a cast keeps one bit for each.
    pub(crate) interrupted_by: Vec<Tag>,
    pub(crate) uninterruptible: bool,
    /// Only with no cast and no channel.
    pub(crate) while_busy: bool,
    /// Lasting effects.
    pub(crate) while_active: Vec<EffectId>,
    pub(crate) on_execute: StepList,
    pub(crate) on_pulse: StepList,
    pub(crate) presentation: Option<Box<Presentation>>,
}

#[derive(Debug)]
pub(crate) struct GroupDef {
    pub(crate) cooldown: Formula,
}

#[derive(Debug)]
pub(crate) struct RegenDef {
    pub(crate) attribute: AttributeId,
    /// For each interval, or for each second if there is none.
    pub(crate) amount: Formula,
    /// At least 1 ms.
    pub(crate) interval: Option<Time>,
}

#[derive(Debug, Default)]
pub(crate) struct TemplateDef {
    pub(crate) attributes: Vec<(AttributeId, Number)>,
    /// A repeated tag counts each time.
    pub(crate) tags: Vec<Tag>,
    pub(crate) abilities: Vec<AbilityId>,
    pub(crate) effects: Vec<EffectId>,
    pub(crate) on_death: OnDeath,
    pub(crate) regen: Vec<RegenDef>,
    pub(crate) presentation: Option<Box<Presentation>>,
}

#[derive(Clone, Debug)]
pub(crate) struct HostFunctionDef {
    pub(crate) arguments: u8,
}
