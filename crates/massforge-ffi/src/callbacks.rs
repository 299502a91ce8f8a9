//! What the host answers for the world: areas, liveness, and functions and actions of its own.
//!
//! Callbacks are declared as able to unwind. One that does breaks the header's rule, but then ends in
//! a poisoned world or an abort, and not in undefined behaviour.

use std::sync::Mutex;

use massforge::{Action, ActionContext, Context, Entity, Number, Outcome, Refusal, Rules, World};

use crate::actions::{MfAction, MfOutcome};
use crate::entities::{MfEntityInfo, Reading};
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{
    Count, In, InArray, Mut, Out, OutArray, OutSized, Ref, Text, UserData, growing,
};
use crate::status::{Error, MF_ERROR_NULL, MfStatus, Result, guard};
use crate::values::{MfBool, MfEntity, MfKey, MfNumber, MfPoint, MfTime, host_key, key_bits};
use crate::world::{Held, MfWorld, SharedRules};

/// One run of a callback, and its only way into the world. It is valid on the callback's thread,
/// until the callback returns.
pub struct MfCall<'a> {
    access: Mutex<Access<'a>>,
    rules: Rules,
}

pub(crate) enum Access<'a> {
    Function(Context<'a>),
    Area(Context<'a>, &'a mut Vec<Entity>),
    Action(&'a mut dyn Performer),
}

/// An [`ActionContext`] with its own lifetime hidden.
pub(crate) trait Performer {
    fn context(&self) -> Context<'_>;
    fn perform(&mut self, action: &Action) -> std::result::Result<Outcome, Refusal>;
}

impl Performer for ActionContext<'_> {
    fn context(&self) -> Context<'_> {
        self.context()
    }

    fn perform(&mut self, action: &Action) -> std::result::Result<Outcome, Refusal> {
        self.perform(action)
    }
}

impl Access<'_> {
    fn context(&self) -> Context<'_> {
        match self {
            Self::Function(context) | Self::Area(context, _) => *context,
            Self::Action(performer) => performer.context(),
        }
    }
}

impl MfCall<'_> {
    /// Runs a callback with a call of its own.
    pub(crate) fn lend<T>(
        rules: &SharedRules,
        access: Access,
        callback: impl FnOnce(*mut MfCall) -> T,
    ) -> T {
        let call = MfCall { access: Mutex::new(access), rules: rules.get() };
        let answer = callback((&raw const call).cast_mut());
        // A panic under the callback stopped at the boundary, but must still poison the world.
        assert!(!call.access.is_poisoned(), "a call from a callback panicked");
        answer
    }
}

impl Ref<MfCall<'_>> {
    fn read(self, body: impl FnOnce(Context, &Rules) -> Result) -> MfStatus {
        guard(|| {
            let call = self.get("call")?;
            body(call.access.try_lock()?.context(), &call.rules)
        })
    }

    fn reading(self, body: impl FnOnce(Reading) -> Result) -> MfStatus {
        self.read(|context, rules| body(Reading(context.world(), rules)))
    }
}

impl Mut<MfCall<'_>> {
    fn add_members(self, add: impl FnOnce(Context, &mut Vec<Entity>) -> Result) -> MfStatus {
        guard(|| match &mut *self.get("call")?.access.try_lock()? {
            Access::Area(context, members) => add(*context, members),
            _ => Err(Error::argument("only an area callback can add members")),
        })
    }
}

/// The time, and the roles as the formula or action that called the host has them.
#[derive(Default)]
#[repr(C)]
pub struct MfContext {
    size: u32,
    reserved: u32,
    /// The game time.
    time: MfTime,
    /// The entity that has the effect, or the caster.
    owner: MfEntity,
    /// Whoever applied the effect, or the caster.
    source: MfEntity,
    /// The effect's owner, or the ability's target.
    target: MfEntity,
    /// In a trigger, the second party to its event.
    other: MfEntity,
    /// The place that the host gave the action, use or delivery behind it, if `has_place` is set.
    place: MfPoint,
    /// Whether there is such a place.
    has_place: MfBool,
    reserved_2: u32,
}

growing!(MfContext);

/// The time and the roles.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_context(call: Ref<MfCall>, context: OutSized<MfContext>) -> MfStatus {
    let flatten = |roles: Context| MfContext {
        time: roles.world().time().flicks(),
        owner: roles.owner().into(),
        source: roles.source().into(),
        target: roles.target().into(),
        other: roles.other().into(),
        place: roles.place().into(),
        has_place: roles.place().is_some().into(),
        ..MfContext::default()
    };
    call.read(|roles, _| context.answer("context", flatten(roles)))
}

/// In an area callback, the numbers of the action's or aura's `shape`, by the IDs of inputs.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_shape(
    call: Ref<MfCall>,
    shape: OutArray<MfValue>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    call.read(|context, _| {
        shape.buffer(capacity, "shape")?.fill(context.shape().iter().map(MfValue::of), count)
    })
}

/// One of those numbers, or `fallback` if the shape lacks it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_measure(
    call: Ref<MfCall>,
    input: MfId,
    fallback: MfNumber,
    value: Out<MfNumber>,
) -> MfStatus {
    call.read(|context, rules| {
        let found = context.measure(Identified::resolve(input, rules)?);
        value.answer("value", found.map_or(fallback, Number::millionths))
    })
}

/// As `mf_entity_info`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_entity_info(
    call: Ref<MfCall>,
    entity: MfEntity,
    info: OutSized<MfEntityInfo>,
) -> MfStatus {
    call.reading(|world| world.info(entity, info))
}

/// As `mf_world_entity_with_key`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_entity_with_key(
    call: Ref<MfCall>,
    key: MfKey,
    entity: Out<MfEntity>,
) -> MfStatus {
    call.reading(|world| world.with_key(key, entity))
}

/// As `mf_entity_attribute`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_attribute(
    call: Ref<MfCall>,
    entity: MfEntity,
    attribute: MfId,
    value: Out<MfNumber>,
) -> MfStatus {
    call.reading(|world| world.attribute(entity, attribute, value))
}

/// As `mf_entity_tag_count`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_tag_count(
    call: Ref<MfCall>,
    entity: MfEntity,
    tag: MfId,
    count: Out<u32>,
) -> MfStatus {
    call.reading(|world| world.tag_count(entity, tag, count))
}

/// As `mf_entity_summons`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_summons(
    call: Ref<MfCall>,
    entity: MfEntity,
    summons: OutArray<MfEntity>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    call.reading(|world| {
        let found = world.0.summons(world.existing(entity)?).map(Into::into);
        summons.buffer(capacity, "summons")?.fill(found, count)
    })
}

/// In an area callback, appends members. Null handles are left out.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_add_members(
    call: Mut<MfCall>,
    entities: InArray<MfEntity>,
    count: Count,
) -> MfStatus {
    call.add_members(|_, members| {
        members.extend(entities.read(count, "entities")?.filter_map(|entity| entity.get().ok()));
        Ok(())
    })
}

/// In an area callback, appends members by their keys. Keys that no entity has are left out.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_add_keys(
    call: Mut<MfCall>,
    keys: InArray<MfKey>,
    count: Count,
) -> MfStatus {
    call.add_members(|context, members| {
        let keys = keys.read(count, "keys")?.filter_map(host_key);
        members.extend(keys.filter_map(|key| context.world().entity_with_key(key)));
        Ok(())
    })
}

/// In a host action, performs an action at once, in the same chain. `outcome` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_call_perform(
    call: Mut<MfCall>,
    action: In<MfAction>,
    outcome: OutSized<MfOutcome>,
) -> MfStatus {
    guard(|| {
        let call = call.get("call")?;
        let (action, put) = (action.build(&call.rules)?, outcome.optional("outcome")?);
        let Access::Action(performer) = &mut *call.access.try_lock()? else {
            return Err(Error::argument("only a host action can perform actions"));
        };
        put(performer.perform(&action)?.into());
        Ok(())
    })
}

/// Lists an area with `mf_call_add_members` or `mf_call_add_keys`. The order must be the same on
/// every machine for the world to be.
pub type MfAreaCallback =
    Option<unsafe extern "C-unwind" fn(user: UserData, call: *mut MfCall, area: MfId)>;

/// Says whether the host still has an entity.
pub type MfProbeCallback =
    Option<unsafe extern "C-unwind" fn(user: UserData, entity: MfEntity, key: MfKey) -> MfBool>;

/// Gives the value of a formula function. Queries call it too, so it must have no side effect.
pub type MfFunctionCallback = Option<
    unsafe extern "C-unwind" fn(
        user: UserData,
        call: *const MfCall,
        arguments: *const MfNumber,
        count: usize,
    ) -> MfNumber,
>;

/// Carries out a host action, with `mf_call_perform` if it changes the world.
pub type MfActionCallback = Option<
    unsafe extern "C-unwind" fn(
        user: UserData,
        call: *mut MfCall,
        inputs: *const MfValue,
        count: usize,
    ),
>;

impl Mut<MfWorld<'_>> {
    pub(crate) fn hook(self, body: impl FnOnce(&mut World, SharedRules) -> Result) -> MfStatus {
        self.write_hosted(|hosted| body(hosted.world.get_mut()?, hosted.shared_rules.clone()))
    }
}

pub(crate) fn required<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| Error::new(MF_ERROR_NULL, "`callback` is null"))
}

/// Answers `on = "area:NAME"`. With a null callback, areas are empty and raise a warning.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_areas(
    world: Mut<MfWorld>,
    callback: MfAreaCallback,
    user: UserData,
) -> MfStatus {
    world.hook(|world, rules| {
        match callback {
            None => world.clear_areas(),
            Some(callback) => world.set_areas(move |context, area, members| {
                MfCall::lend(&rules, Access::Area(*context, members), |call| {
                    // SAFETY: the host promises a callback of this type for as long as the world has it.
                    unsafe { callback(user, call, area.id()) }
                });
            }),
        }
        Ok(())
    })
}

/// For a host that destroys entities without telling the world. Each advance, tick or flush first asks
/// about the owner of every instance and cast, and despawns those that are gone. Null removes it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_liveness_probe(
    world: Mut<MfWorld>,
    callback: MfProbeCallback,
    user: UserData,
) -> MfStatus {
    world.change(|world| {
        let Some(callback) = callback else { return world.clear_liveness_probe() };
        world.set_liveness_probe(move |entity, key| {
            // SAFETY: the host promises a callback of this type for as long as the world has it.
            unsafe { callback(user, entity.into(), key_bits(key)) != 0 }
        });
    })
}

/// Supplies a formula function that the rules declare under `[host]`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_define_function(
    world: Mut<MfWorld>,
    name: Text,
    callback: MfFunctionCallback,
    user: UserData,
) -> MfStatus {
    world.write_hosted(|hosted| {
        let (callback, name, rules) =
            (required(callback)?, name.read("name")?, hosted.shared_rules.clone());
        let function = move |context: &Context, arguments: &[Number]| {
            let arguments: Vec<_> = arguments.iter().map(|number| number.millionths()).collect();
            Number::from_millionths(MfCall::lend(&rules, Access::Function(*context), |call| {
                // SAFETY: the host promises a callback of this type, and the array outlives the call.
                unsafe { callback(user, call, arguments.as_ptr(), arguments.len()) }
            }))
        };
        Ok(match &mut hosted.world {
            Held::Replica(client) => client.replica.define_function(name, function),
            world => world.get_mut()?.define_function(name, function),
        }?)
    })
}

/// Supplies an action that the rules declare under `[host]` and run with `call`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_define_action(
    world: Mut<MfWorld>,
    name: Text,
    callback: MfActionCallback,
    user: UserData,
) -> MfStatus {
    world.hook(|world, rules| {
        let callback = required(callback)?;
        Ok(world.define_action(name.read("name")?, move |context| {
            let inputs: Vec<_> = context.inputs().iter().map(MfValue::of).collect();
            MfCall::lend(&rules, Access::Action(context), |call| {
                // SAFETY: the host promises a callback of this type, and the array outlives the call.
                unsafe { callback(user, call, inputs.as_ptr(), inputs.len()) }
            });
        })?)
    })
}
