//! Queries for a HUD or an AI.

use std::ffi::c_char;
use std::ops::Range;

use massforge::{
    AbilityId, CastPhase, CastStatus, CooldownGroupId, Countdown, EffectId, EffectStatus, Entity,
    Number, Refusal, SourceId, Time, World,
};

use crate::ids::{self, Identified, MfId};
use crate::pointers::{Count, Out, OutArray, OutSized, Ref, Text, growing};
use crate::status::{Error, MF_ERROR_NAME, MfStatus};
use crate::values::{
    MfBool, MfEntity, MfInstance, MfItemKey, MfLifecycle, MfNumber, MfPoint, MfSourceId, MfTime,
};
use crate::world::MfWorld;

/// The time until what will not happen.
pub const MF_NEVER: MfTime = -1;

/// Time that is running out, as its own clock counts it. It will never grow.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfCountdown {
    /// Zero once it is over.
    remaining: MfTime,
    /// The full length, as it was last evaluated.
    total: MfTime,
}

impl From<Countdown> for MfCountdown {
    fn from(countdown: Countdown) -> Self {
        Self { remaining: countdown.remaining.flicks(), total: countdown.total.flicks() }
    }
}

/// A run of items in a list. It will never grow.
#[derive(Default)]
#[repr(C)]
pub struct MfRange {
    /// The index of the first.
    start: u32,
    /// How many there are.
    count: u32,
}

impl From<Range<u32>> for MfRange {
    fn from(range: Range<u32>) -> Self {
        Self { start: range.start, count: range.end - range.start }
    }
}

/// One instance of a lasting effect.
#[repr(C)]
pub struct MfEffectStatus {
    /// The effect.
    effect: MfId,
    /// The stacks that it has.
    stacks: u32,
    /// The instance.
    instance: MfInstance,
    /// Both parts are `MF_NEVER` if it is infinite.
    duration: MfCountdown,
    /// The time to its next pulse, or `MF_NEVER`.
    next_pulse: MfTime,
    /// Who applied it last. The handle may be stale.
    source: MfEntity,
    /// The stable identity of its source.
    source_id: MfSourceId,
    /// What its shield can still absorb.
    shield: MfNumber,
    /// Whether a `suspended_by` tag has switched it off.
    suspended: MfBool,
    reserved: u32,
    /// The instance that it ends with, if it is linked to one.
    parent: MfInstance,
    /// The entity that has `parent`.
    parent_owner: MfEntity,
    /// The time until its next stack drops. Both parts are `MF_NEVER` if it is infinite.
    next_drop: MfCountdown,
    /// The key of the item that gave it.
    item: MfItemKey,
    /// Where it was applied, if `has_place` is set.
    place: MfPoint,
    /// Whether its effect has `keeps_place`, and it was given one.
    has_place: MfBool,
    reserved_2: u32,
    /// In a buff bar, where its labels are in the bar's list of them.
    pub(crate) labels: MfRange,
    /// In a buff bar, where its inputs are in the bar's list of them.
    pub(crate) inputs: MfRange,
}

impl From<EffectStatus> for MfEffectStatus {
    fn from(status: EffectStatus) -> Self {
        let endless = MfCountdown { remaining: MF_NEVER, total: MF_NEVER };
        Self {
            effect: status.effect.id(),
            stacks: status.stacks,
            instance: status.instance.into(),
            duration: status.duration.map_or(endless, Into::into),
            next_pulse: status.next_pulse.map_or(MF_NEVER, Time::flicks),
            source: status.source.into(),
            source_id: status.source_id.map_or(0, SourceId::to_bits),
            shield: status.shield.map_or(0, Number::millionths),
            suspended: status.suspended.into(),
            reserved: 0,
            parent: status.parent.map(|(_, instance)| instance).into(),
            parent_owner: status.parent.map(|(owner, _)| owner).into(),
            next_drop: status.next_drop.map_or(endless, Into::into),
            item: status.item.map_or(0, |item| item.0),
            place: status.place.into(),
            has_place: status.place.is_some().into(),
            reserved_2: 0,
            labels: MfRange::default(),
            inputs: MfRange::default(),
        }
    }
}

/// One entity's standing with one ability.
#[derive(Default)]
#[repr(C)]
pub struct MfAbilityStatus {
    size: u32,
    /// Whether the entity has the ability.
    granted: MfBool,
    /// The charges that are ready.
    charges: u32,
    /// Zero if the ability does not use charges.
    max_charges: u32,
    /// The ability's own cooldown.
    cooldown: MfCountdown,
    /// The return of the next charge.
    recharge: MfCountdown,
    /// The time until its cooldown, groups and charges all allow a use.
    ready_in: MfTime,
}

growing!(MfAbilityStatus);

impl MfAbilityStatus {
    fn of(world: &World, entity: Entity, ability: AbilityId) -> Self {
        Self {
            size: 0,
            granted: world.is_granted(entity, ability).into(),
            charges: world.charges(entity, ability),
            max_charges: world.max_charges(entity, ability),
            cooldown: world.cooldown(entity, ability).into(),
            recharge: world.recharge(entity, ability).into(),
            ready_in: world.ready_in(entity, ability).flicks(),
        }
    }
}

/// The part of a use that is running: an `MF_PHASE_*`.
pub type MfPhase = u32;

/// No use is running.
pub const MF_PHASE_NONE: MfPhase = 0;
/// The wait before the ability takes effect.
pub const MF_PHASE_CAST: MfPhase = 1;
/// The pulses after it.
pub const MF_PHASE_CHANNEL: MfPhase = 2;

/// A cast or channel in progress.
#[derive(Default)]
#[repr(C)]
pub struct MfCastStatus {
    size: u32,
    /// The part that is running.
    phase: MfPhase,
    /// The ability.
    ability: MfId,
    /// Whether the cost, cooldown and charge have been taken.
    committed: MfBool,
    /// The use.
    lifecycle: MfLifecycle,
    /// Who uses it.
    caster: MfEntity,
    /// Whom it is aimed at.
    target: MfEntity,
    /// The time of the present phase.
    progress: MfCountdown,
    /// The channel's pulses so far.
    pulses_done: u32,
    /// The channel's pulses in all.
    pulses: u32,
    /// The place that it is aimed at, if `has_place` is set.
    place: MfPoint,
    /// Whether it was given a place.
    has_place: MfBool,
    reserved: u32,
}

growing!(MfCastStatus);

impl From<CastStatus> for MfCastStatus {
    fn from(cast: CastStatus) -> Self {
        Self {
            size: 0,
            phase: match cast.phase {
                CastPhase::Cast => MF_PHASE_CAST,
                CastPhase::Channel => MF_PHASE_CHANNEL,
                _ => MF_PHASE_NONE,
            },
            ability: cast.ability.id(),
            committed: cast.committed.into(),
            lifecycle: cast.lifecycle.into(),
            caster: cast.caster.into(),
            target: cast.target.into(),
            progress: cast.progress.into(),
            pulses_done: cast.pulses_done,
            pulses: cast.pulses,
            place: cast.place.into(),
            has_place: cast.place.is_some().into(),
            reserved: 0,
        }
    }
}

/// An entity's lasting instances, oldest first. `element_size` is `sizeof(MfEffectStatus)`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_effects(
    world: Ref<MfWorld>,
    entity: MfEntity,
    effects: OutArray<MfEffectStatus>,
    capacity: Count,
    element_size: Count,
    count: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let effects = effects.sized_buffer(capacity, element_size, "effects")?;
        effects.fill(world.effects(entity).map(Into::into), count)
    })
}

/// The stacks of an effect on an entity, over all its instances.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_stacks(
    world: Ref<MfWorld>,
    entity: MfEntity,
    effect: MfId,
    stacks: Out<u32>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        stacks.answer("stacks", world.stacks(entity, EffectId::resolve(effect, world.rules())?))
    })
}

/// The most stacks that one instance of an effect can have on an entity now.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_stack_limit(
    world: Ref<MfWorld>,
    entity: MfEntity,
    effect: MfId,
    limit: Out<u32>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        limit.answer("limit", world.stack_limit(entity, EffectId::resolve(effect, world.rules())?))
    })
}

/// One of the `vars` of an entity's instance.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_var(
    world: Ref<MfWorld>,
    entity: MfEntity,
    instance: MfInstance,
    name: Text,
    value: Out<MfNumber>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let (instance, name) = (instance.get()?, name.read("name")?);
        if let Some((_, found)) = world.vars(entity, instance).find(|&(var, _)| var == name) {
            return value.answer("value", found.millionths());
        }
        let status = world.effects(entity).find(|status| status.instance == instance);
        let effect = world.rules().name(status.ok_or(Refusal::Stale)?.effect);
        Err(Error::new(MF_ERROR_NAME, format_args!("effect `{effect}` has no var `{name}`")))
    })
}

/// What an entity's shields can still absorb.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_shield(
    world: Ref<MfWorld>,
    entity: MfEntity,
    shield: Out<MfNumber>,
) -> MfStatus {
    world.about(entity, |world, entity| shield.answer("shield", world.shield(entity).millionths()))
}

/// The abilities that an entity has.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_abilities(
    world: Ref<MfWorld>,
    entity: MfEntity,
    abilities: OutArray<MfId>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let granted = world.abilities(entity).map(Identified::id);
        abilities.buffer(capacity, "abilities")?.fill(granted, count)
    })
}

/// An ability's grant, cooldown and charges.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_ability(
    world: Ref<MfWorld>,
    entity: MfEntity,
    ability: MfId,
    status: OutSized<MfAbilityStatus>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let ability = AbilityId::resolve(ability, world.rules())?;
        status.answer("status", MfAbilityStatus::of(world, entity, ability))
    })
}

/// A shared group's cooldown.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_group_cooldown(
    world: Ref<MfWorld>,
    entity: MfEntity,
    group: MfId,
    cooldown: Out<MfCountdown>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let group = CooldownGroupId::resolve(group, world.rules())?;
        cooldown.answer("cooldown", world.group_cooldown(entity, group).into())
    })
}

/// An entity's cast or channel. With none, the phase is `MF_PHASE_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_cast(
    world: Ref<MfWorld>,
    entity: MfEntity,
    cast: OutSized<MfCastStatus>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        cast.answer("cast", world.cast(entity).map(Into::into).unwrap_or_default())
    })
}

/// The cast or channel of a use. Once that has ended, the handle is stale.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_lifecycle(
    world: Ref<MfWorld>,
    lifecycle: MfLifecycle,
    cast: OutSized<MfCastStatus>,
) -> MfStatus {
    world.read(|world| {
        cast.answer("cast", world.lifecycle(lifecycle.get()?).ok_or(Refusal::Stale)?.into())
    })
}

/// The `text` of an attribute, effect, ability or template, with each `{formula}` evaluated now; or an
/// empty string. `owner` may be nobody, and stands in for a `target` that is. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_tooltip(
    world: Ref<MfWorld>,
    id: MfId,
    owner: MfEntity,
    target: MfEntity,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        let role =
            |entity: MfEntity| entity.optional()?.map(|_| entity.existing(world)).transpose();
        let tooltip = ids::tooltip(world, id, role(owner)?, role(target)?)?;
        text.text(&tooltip.unwrap_or_default(), capacity, length)
    })
}
