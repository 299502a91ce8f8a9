//! Compiled definitions: every name resolved, every formula compiled, every range checked.

use super::step::{Labels, Shape, StepList};
use crate::formula::Formula;
use crate::ids::{
    AbilityId, Area, AttributeId, ClockId, CooldownGroupId, CustomEventId, DamageKindId, EffectId,
    Input, Label, Symbol, Tag,
};
use crate::number::Number;
use crate::spec::Meta;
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
    /// Some modifier on it has labels, so what a formula reads of it depends on what it is read for.
    pub(crate) labelled: bool,
    /// Some live modifier reads it as `live(source.X)`, so a change can reach other entities.
    pub(crate) followed: bool,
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
    pub(crate) repeat: bool,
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

#[derive(Debug)]
pub(crate) struct ClockDef {
    /// A standing formula, to be held to 0..=1000.
    pub(crate) rate: Formula,
}

/// The clock of an effect's duration or of its pulses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct EffectClock {
    /// `None` is `world`, here and wherever a definition names a clock.
    pub(crate) id: Option<ClockId>,
    /// It is the source's reading, not the owner's.
    pub(crate) of_source: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Stacking {
    pub(crate) by: StackBy,
    /// With `limit_formula`, only the most that it may give.
    pub(crate) limit: u32,
    /// A standing formula, whose whole part is held to `1..=limit`. Never a constant.
    pub(crate) limit_formula: Option<Formula>,
    /// It reads inputs and captures, but no var and no `self.*`.
    pub(crate) strength: Option<Formula>,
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
    /// With any, it is no part of the current value, and counts only in reads that have them all.
    pub(crate) labels: Labels,
}

#[derive(Debug)]
pub(crate) struct ShieldDef {
    pub(crate) amount: Formula,
    /// Empty means all.
    pub(crate) kinds: Vec<DamageKindId>,
    pub(crate) priority: i32,
    pub(crate) on_absorb: StepList,
}

#[derive(Debug)]
pub(crate) struct AuraDef {
    /// A lasting effect.
    pub(crate) effect: EffectId,
    pub(crate) area: Area,
    pub(crate) shape: Shape,
}

#[derive(Clone, Debug)]
pub(crate) struct VarDef {
    pub(crate) name: Symbol,
    pub(crate) initial: Number,
    /// A live modifier reads it.
    pub(crate) followed: bool,
}

/// One of the source's attributes, as read for a set of labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Capture {
    pub(crate) attribute: AttributeId,
    /// In the order of their names. Empty if no labelled modifier in the rules would count for them.
    pub(crate) labels: Labels,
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
    BeforeDealing,
    BeforeDamage,
    BeforeLoss,
    BeforeHeal,
    BeforeEffect,
    BeforeAbility,
    DealtHeal,
    GainedEffect,
    AppliedEffect,
    BeganAbility,
    Custom(CustomEventId),
}

impl TriggerEvent {
    /// How many of `BUILT_IN` no custom event may be named after. One wins over any later name.
    pub(crate) const RESERVED: usize = 7;

    pub(crate) const BUILT_IN: [(&str, Self); 17] = [
        ("damaged", Self::Damaged),
        ("dealt_damage", Self::DealtDamage),
        ("healed", Self::Healed),
        ("got_kill", Self::GotKill),
        ("died", Self::Died),
        ("used_ability", Self::UsedAbility),
        ("interrupted", Self::Interrupted),
        ("before_dealing", Self::BeforeDealing),
        ("before_damage", Self::BeforeDamage),
        ("before_loss", Self::BeforeLoss),
        ("before_heal", Self::BeforeHeal),
        ("before_effect", Self::BeforeEffect),
        ("before_ability", Self::BeforeAbility),
        ("dealt_heal", Self::DealtHeal),
        ("gained_effect", Self::GainedEffect),
        ("applied_effect", Self::AppliedEffect),
        ("began_ability", Self::BeganAbility),
    ];

    /// Whether it runs before what it is about, and so can cancel that.
    pub(crate) fn is_hook(self) -> bool {
        self.can_set_amount() || matches!(self, Self::BeforeEffect | Self::BeforeAbility)
    }

    pub(crate) fn can_set_amount(self) -> bool {
        matches!(
            self,
            Self::BeforeDealing | Self::BeforeDamage | Self::BeforeLoss | Self::BeforeHeal
        )
    }
}

#[derive(Debug)]
pub(crate) struct TriggerDef {
    pub(crate) event: TriggerEvent,
    pub(crate) labels: Labels,
    pub(crate) except: Labels,
    pub(crate) when: Option<Formula>,
    pub(crate) cooldown: Option<Formula>,
    pub(crate) priority: i32,
    pub(crate) actions: StepList,
}

#[derive(Debug, Default)]
pub(crate) struct EffectDef {
    pub(crate) labels: Labels,
    /// With their defaults. Input `i` is value slot `i`.
    pub(crate) inputs: Vec<(Input, Number)>,
    /// The source's attributes that a lasting effect reads. Capture `i` is value slot `inputs.len() + i`.
    pub(crate) captures: Vec<Capture>,
    /// How many captures its own formulas read. The rest are for damage and heal formulas.
    pub(crate) own_captures: usize,
    pub(crate) vars: Vec<VarDef>,
    /// Some formula reads `self.elapsed`.
    pub(crate) reads_elapsed: bool,
    /// What its live modifiers read as `live(source.X)`.
    pub(crate) follows: Vec<AttributeId>,
    pub(crate) clock: EffectClock,
    pub(crate) period_clock: EffectClock,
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
    pub(crate) aura: Option<AuraDef>,
    pub(crate) ends_with_source: bool,
    pub(crate) keeps_place: bool,
    pub(crate) survives_death: bool,
    pub(crate) stacking: Stacking,
    pub(crate) on_apply: StepList,
    pub(crate) on_reapply: StepList,
    pub(crate) on_max_stacks: StepList,
    pub(crate) on_pulse: StepList,
    pub(crate) on_expire: StepList,
    pub(crate) on_dispel: StepList,
    pub(crate) on_remove: StepList,
    pub(crate) presentation: Option<Box<Presentation>>,
}

impl EffectDef {
    pub(crate) fn is_instant(&self) -> bool {
        matches!(self.lifetime, Lifetime::Instant)
    }

    pub(crate) fn lists_mut(&mut self) -> impl Iterator<Item = &mut StepList> {
        let shield = self.shield.iter_mut().map(|shield| &mut shield.on_absorb);
        let triggers = self.triggers.iter_mut().map(|trigger| &mut trigger.actions);
        shield.chain(triggers).chain([
            &mut self.on_apply,
            &mut self.on_reapply,
            &mut self.on_max_stacks,
            &mut self.on_pulse,
            &mut self.on_expire,
            &mut self.on_dispel,
            &mut self.on_remove,
        ])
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
    /// At least 1. With `count_formula`, only the most that it may give.
    pub(crate) count: u32,
    /// A standing formula, whose whole part is held to `1..=count`. Never a constant.
    pub(crate) count_formula: Option<Formula>,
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
    pub(crate) cooldown_clock: Option<ClockId>,
    pub(crate) groups: Vec<CooldownGroupId>,
    pub(crate) charges: Option<ChargesDef>,
    pub(crate) cast: Option<Formula>,
    pub(crate) channel: Option<Formula>,
    pub(crate) cast_clock: Option<ClockId>,
    /// Zero with no channel, or for one that does not pulse.
    pub(crate) pulses: u32,
    pub(crate) commit: Commit,
    pub(crate) requires: Vec<Tag>,
    pub(crate) blocked_by: Vec<Tag>,
    pub(crate) usable_when: Option<Formula>,
    /// `usable_when`, cut at its outermost `and`s.
    pub(crate) conditions: Vec<Formula>,
    /// If set, `usable_when` throws no dice.
    pub(crate) recheck: bool,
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
    pub(crate) clock: Option<ClockId>,
}

#[derive(Debug)]
pub(crate) struct RegenDef {
    pub(crate) attribute: AttributeId,
    /// For each interval, or for each second if there is none.
    pub(crate) amount: Formula,
    /// At least 1 ms.
    pub(crate) interval: Option<Time>,
    pub(crate) clock: Option<ClockId>,
}

#[derive(Debug, Default)]
pub(crate) struct TemplateDef {
    pub(crate) attributes: Vec<(AttributeId, Number)>,
    /// A repeated tag counts each time.
    pub(crate) tags: Vec<Tag>,
    pub(crate) abilities: Vec<AbilityId>,
    pub(crate) effects: Vec<EffectId>,
    pub(crate) on_death: OnDeath,
    pub(crate) shares_kills: bool,
    pub(crate) regen: Vec<RegenDef>,
    pub(crate) presentation: Option<Box<Presentation>>,
}

#[derive(Clone, Debug)]
pub(crate) struct HostFunctionDef {
    pub(crate) arguments: u8,
}

/// What a host shows of a definition.
#[derive(Debug)]
pub struct Presentation {
    pub(crate) text: Option<Vec<TextPiece>>,
    /// What the formulas of the text read attributes for.
    pub(crate) labels: Labels,
    pub(crate) meta: Option<Meta>,
}

#[derive(Debug)]
pub(crate) enum TextPiece {
    Literal(String),
    /// It reads only entities: inputs and the like stand at their defaults.
    Formula(Formula),
}
