//! What a callback can do with the world while the call that runs it holds the world's lock.

use std::sync::Mutex;

use massforge::{Action, ActionContext, Context, Entity, Outcome, Refusal, Rules};

use crate::actions::{MfAction, MfOutcome};
use crate::entities::{MfEntityInfo, Reading};
use crate::growing::growing;
use crate::handles::{MfEntity, host_key};
use crate::ids::MfId;
use crate::pointers::{Count, In, InArray, Mut, Out, OutSized, Ref};
use crate::scalars::{MfKey, MfNumber, MfTime};
use crate::shared_rules::SharedRules;
use crate::status::{Error, MfStatus, Result, guard};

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
    time: MfTime,
    /// The entity that has the effect, or the caster.
    owner: MfEntity,
    /// Whoever applied the effect, or the caster.
    source: MfEntity,
    /// The effect's owner, or the ability's target.
    target: MfEntity,
    /// In a trigger, the second party to its event.
    other: MfEntity,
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
        ..MfContext::default()
    };
    call.read(|roles, _| context.answer("context", flatten(roles)))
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
