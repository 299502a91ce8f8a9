//! An action bar and a buff bar, each in one query.

use std::ffi::c_char;

use massforge::{AbilityStatus, Blocker, Cost, Label, Rules};

use crate::hud::{MfCountdown, MfEffectStatus, MfRange};
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, In, Out, OutArray, OutList, Ref};
use crate::requests::MfUse;
use crate::status::{Error, MfStatus, Result};
use crate::values::{MfBool, MfEntity, MfNumber, MfTime};
use crate::world::MfWorld;

/// What keeps an ability from being used: an `MF_BLOCKER_*`. Later releases may add to them.
pub type MfBlockerKind = u32;

/// The caster is dead.
pub const MF_BLOCKER_DEAD: MfBlockerKind = 1;
/// The caster does not have the ability.
pub const MF_BLOCKER_NOT_GRANTED: MfBlockerKind = 2;
/// The caster is casting or channelling the ability `subject`.
pub const MF_BLOCKER_BUSY: MfBlockerKind = 3;
/// The target does not suit the ability's `targeting`.
pub const MF_BLOCKER_BAD_TARGET: MfBlockerKind = 4;
/// The caster lacks the tag `subject`.
pub const MF_BLOCKER_REQUIRES: MfBlockerKind = 5;
/// The caster has the tag `subject`.
pub const MF_BLOCKER_BLOCKED_BY: MfBlockerKind = 6;
/// The `usable_when` of the ability `subject` is false.
pub const MF_BLOCKER_USABLE_WHEN: MfBlockerKind = 7;
/// The ability's own cooldown is running.
pub const MF_BLOCKER_COOLDOWN: MfBlockerKind = 8;
/// The cooldown of the group `subject` is running.
pub const MF_BLOCKER_GROUP_COOLDOWN: MfBlockerKind = 9;
/// No charge is left.
pub const MF_BLOCKER_NO_CHARGES: MfBlockerKind = 10;
/// The caster has too little of the attribute `subject`.
pub const MF_BLOCKER_COST: MfBlockerKind = 11;

/// One thing that keeps an ability from being used now. It will never grow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MfBlocker {
    /// What it is.
    kind: MfBlockerKind,
    /// The ability, tag, group or attribute that it is about, if any.
    subject: MfId,
}

macro_rules! blockers {
    (plain { $($plain:ident = $plain_kind:ident,)* } about { $($about:ident = $kind:ident,)* }) => {
        impl MfBlocker {
            fn of(blocker: &Blocker) -> Self {
                match *blocker {
                    $(Blocker::$plain => Self { kind: $plain_kind, subject: 0 },)*
                    $(Blocker::$about(subject) => Self { kind: $kind, subject: subject.id() },)*
                    _ => Self { kind: 0, subject: 0 },
                }
            }

            fn resolve(self, rules: &Rules) -> Result<Blocker> {
                match self.kind {
                    $($plain_kind => Ok(Blocker::$plain),)*
                    $($kind => Identified::resolve(self.subject, rules).map(Blocker::$about),)*
                    kind => Err(Error::argument(format_args!("{kind} is not an MF_BLOCKER"))),
                }
            }
        }

        // A new kind of blocker stops the build until it has a constant.
        const _: () = assert!([$($plain_kind,)* $($kind,)*].len() == Blocker::KINDS.len());
    };
}

blockers! {
    plain {
        Dead = MF_BLOCKER_DEAD,
        NotGranted = MF_BLOCKER_NOT_GRANTED,
        BadTarget = MF_BLOCKER_BAD_TARGET,
        Cooldown = MF_BLOCKER_COOLDOWN,
        NoCharges = MF_BLOCKER_NO_CHARGES,
    }
    about {
        Busy = MF_BLOCKER_BUSY,
        Requires = MF_BLOCKER_REQUIRES,
        BlockedBy = MF_BLOCKER_BLOCKED_BY,
        UsableWhen = MF_BLOCKER_USABLE_WHEN,
        GroupCooldown = MF_BLOCKER_GROUP_COOLDOWN,
        Cost = MF_BLOCKER_COST,
    }
}

/// One part of an ability's price, as a use would pay it now.
#[repr(C)]
pub struct MfCost {
    /// What it is paid in.
    attribute: MfId,
    reserved: u32,
    /// How much it takes.
    amount: MfNumber,
    /// How much the caster can pay.
    available: MfNumber,
}

impl MfCost {
    fn of(cost: &Cost) -> Self {
        let (amount, available) = (cost.amount.millionths(), cost.available.millionths());
        Self { attribute: cost.attribute.id(), reserved: 0, amount, available }
    }
}

/// All that a button shows of an ability.
#[repr(C)]
pub struct MfButton {
    /// The ability.
    ability: MfId,
    /// It cannot be used without a target, and was given none. What depends on one was not asked.
    needs_target: MfBool,
    /// The charges that are ready.
    charges: u32,
    /// Zero if the ability does not use charges.
    max_charges: u32,
    /// Its own cooldown, a group's, or with no charge left the next one: whichever ends last.
    wait: MfCountdown,
    /// The same in game time.
    ready_in: MfTime,
    /// The return of the next charge, which runs while others are left too.
    recharge: MfCountdown,
    /// Where its price is in the list of costs.
    costs: MfRange,
    /// Where all that blocks it is in the list of blockers, in the order in which a use is refused.
    blockers: MfRange,
}

fn fill_buttons(
    statuses: impl IntoIterator<Item = AbilityStatus>,
    buttons: OutList<MfButton>,
    costs: OutList<MfCost>,
    blockers: OutList<MfBlocker>,
) -> Result {
    let mut buttons = buttons.open("buttons")?;
    let (mut costs, mut blockers) = (costs.open("costs")?, blockers.open("blockers")?);
    buttons.extend(statuses.into_iter().map(|status| MfButton {
        ability: status.ability.id(),
        needs_target: status.needs_target.into(),
        charges: status.charges,
        max_charges: status.max_charges,
        wait: status.wait.into(),
        ready_in: status.ready_in.flicks(),
        recharge: status.recharge.into(),
        costs: costs.extend(status.costs().iter().map(MfCost::of)).into(),
        blockers: blockers.extend(status.blockers().iter().map(MfBlocker::of)).into(),
    }));
    buttons.close().and(costs.close()).and(blockers.close())
}

/// An `MfButton` for each ability that an entity has, with lists of their `MfCost`s and `MfBlocker`s.
/// It changes nothing. Any list may be null, and each takes its count even if another is short.
///
/// `target` is whom the player has selected, or nobody. An ability that takes none ignores it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_action_bar(
    world: Ref<MfWorld>,
    entity: MfEntity,
    target: MfEntity,
    buttons: OutList<MfButton>,
    costs: OutList<MfCost>,
    blockers: OutList<MfBlocker>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        fill_buttons(world.action_bar(entity, target.optional()?), buttons, costs, blockers)
    })
}

/// The same with one button, for any ability and with any inputs.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_button(
    world: Ref<MfWorld>,
    usage: In<MfUse>,
    buttons: OutList<MfButton>,
    costs: OutList<MfCost>,
    blockers: OutList<MfBlocker>,
) -> MfStatus {
    world.read(|world| {
        fill_buttons(
            [world.ability_status(&usage.build(world.rules())?)?],
            buttons,
            costs,
            blockers,
        )
    })
}

/// The name of a blocker's subject, or the text of its condition, or else its kind, such as
/// `no_charges`. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_blocker_name(
    world: Ref<MfWorld>,
    blocker: MfBlocker,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        let blocker = blocker.resolve(world.rules())?;
        text.text(blocker.name(world).unwrap_or(blocker.kind()), capacity, length)
    })
}

/// An `MfEffectStatus` for each of an entity's instances, oldest first, with lists of their labels as
/// `MfId`s and their inputs as `MfValue`s. Any list may be null.
///
/// Unless `label` is zero, it has only the effects with that label or one under it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_buff_bar(
    world: Ref<MfWorld>,
    entity: MfEntity,
    label: MfId,
    buffs: OutList<MfEffectStatus>,
    labels: OutList<MfId>,
    inputs: OutList<MfValue>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let mut buffs = buffs.open("buffs")?;
        let (mut labels, mut inputs) = (labels.open("labels")?, inputs.open("inputs")?);
        buffs.extend(world.buff_bar(entity, Label::optional(label, world.rules())?).map(|buff| {
            let values = world.inputs(entity, buff.status.instance).map(|it| MfValue::of(&it));
            let mut status = MfEffectStatus::from(buff.status);
            status.labels = labels.extend(buff.labels.iter().map(|label| label.id())).into();
            status.inputs = inputs.extend(values).into();
            status
        }));
        buffs.close().and(labels.close()).and(inputs.close())
    })
}
