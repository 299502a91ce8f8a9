//! For tooltips and debuggers: why an attribute has its value, and an entity's whole state.

use std::ffi::c_char;

use massforge::{
    AttributeId, Entity, Explanation, Inspection, Label, ModifierShare, Number, Operation, Refusal,
    World,
};
use serde_json::Value;

use crate::callbacks::required;
use crate::ids::{Identified, MfId};
use crate::pointers::{
    Count, In, InArray, Mut, Out, OutArray, OutSized, Ref, Text, UserData, growing,
};
use crate::status::{Error, MfStatus, Result};
use crate::values::{MfBool, MfEntity, MfInstance, MfNumber};
use crate::world::MfWorld;

/// An attribute of an entity, as something with these labels reads it.
#[derive(Default)]
#[repr(C)]
pub struct MfExplain {
    size: u32,
    attribute: MfId,
    entity: MfEntity,
    /// With none, the modifiers that ask for labels are left out, as they are from the current value.
    labels: InArray<MfId>,
    label_count: Count,
}

growing!(MfExplain);

impl In<MfExplain> {
    fn ask(&self, world: &World) -> Result<Explanation> {
        let (given, rules) = (self.read("question")?, world.rules());
        let attribute = AttributeId::resolve(given.attribute, rules)?;
        let labels = given.labels.read(given.label_count, "labels")?;
        let labels: Vec<_> = labels.map(|id| Label::resolve(id, rules)).collect::<Result<_>>()?;
        Ok(world.explain_for(given.entity.get()?, attribute, &labels).ok_or(Refusal::Stale)?)
    }
}

/// An attribute's way from its base to its current value.
#[derive(Default)]
#[repr(C)]
pub struct MfExplanation {
    size: u32,
    /// Whether it has a lower bound.
    has_min: MfBool,
    /// Whether it has an upper bound.
    has_max: MfBool,
    reserved: u32,
    /// The value before modifiers.
    base: MfNumber,
    /// The value after modifiers and before the bounds.
    unclamped: MfNumber,
    /// The lower bound, or the least number.
    min: MfNumber,
    /// The upper bound, or the greatest number.
    max: MfNumber,
    /// The value that counts.
    current: MfNumber,
}

growing!(MfExplanation);

impl From<&Explanation> for MfExplanation {
    fn from(found: &Explanation) -> Self {
        Self {
            has_min: found.min.is_some().into(),
            has_max: found.max.is_some().into(),
            base: found.base.millionths(),
            unclamped: found.unclamped.millionths(),
            min: found.min.unwrap_or(Number::MIN).millionths(),
            max: found.max.unwrap_or(Number::MAX).millionths(),
            current: found.current.millionths(),
            ..Self::default()
        }
    }
}

/// How a modifier shapes a value: an `MF_OPERATION_*`.
pub type MfOperation = u32;

/// Added to the base.
pub const MF_OPERATION_ADD: MfOperation = 1;
/// Summed with the other percentages, then applied.
pub const MF_OPERATION_PERCENT: MfOperation = 2;
/// Multiplied in, oldest first.
pub const MF_OPERATION_MULTIPLY: MfOperation = 3;
/// Added last.
pub const MF_OPERATION_ADD_FINAL: MfOperation = 4;
/// Replaces the value. The newest instance wins.
pub const MF_OPERATION_OVERRIDE: MfOperation = 5;

/// One modifier's part in a value.
#[repr(C)]
pub struct MfModifierShare {
    /// The effect behind it.
    effect: MfId,
    /// What it does.
    operation: MfOperation,
    /// That effect's instance.
    instance: MfInstance,
    /// By how much.
    amount: MfNumber,
    /// It lost to a stronger one with the same `strongest_of`, and does not count.
    beaten: MfBool,
    /// An override has replaced it, and it does not count.
    overridden: MfBool,
}

impl From<ModifierShare> for MfModifierShare {
    fn from(share: ModifierShare) -> Self {
        Self {
            effect: share.effect.id(),
            operation: match share.operation {
                Operation::Add => MF_OPERATION_ADD,
                Operation::Percent => MF_OPERATION_PERCENT,
                Operation::Multiply => MF_OPERATION_MULTIPLY,
                Operation::AddFinal => MF_OPERATION_ADD_FINAL,
                Operation::Override => MF_OPERATION_OVERRIDE,
                _ => 0,
            },
            instance: share.instance.into(),
            amount: share.amount.millionths(),
            beaten: share.beaten.into(),
            overridden: share.overridden.into(),
        }
    }
}

/// The breakdown of an attribute, and the modifiers of the instances that are not suspended, oldest first.
///
/// `element_size` is `sizeof(MfModifierShare)`. `explanation` is written even if the buffer is short.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_explain(
    world: Ref<MfWorld>,
    question: In<MfExplain>,
    explanation: OutSized<MfExplanation>,
    modifiers: OutArray<MfModifierShare>,
    capacity: Count,
    element_size: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        let found = question.ask(world)?;
        let modifiers = modifiers.sized_buffer(capacity, element_size, "modifiers")?;
        explanation.answer("explanation", (&found).into())?;
        modifiers.fill(found.modifiers.into_iter().map(Into::into), count)
    })
}

/// An entity's whole state as a JSON object, with everything by name. The length counts the NUL.
///
/// It has `entity`, `template`, `alive`, `key`, `source_id`, `attributes`, `tags`, `effects`, `abilities`,
/// `cooldown_groups`, `cast`, `regeneration`, `clocks`, `summoner`, `summons` and `host`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_inspect(
    world: Ref<MfWorld>,
    entity: MfEntity,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.about(entity, |world, entity| {
        let json = serde_json::to_string(&world.inspect(entity)).map_err(Error::argument)?;
        text.text(&json, capacity, length)
    })
}

/// Gives JSON about an entity, or null if it knows nothing of it. The library copies the string before it
/// calls or returns to the host again. The callback may query the world, since it runs under a query.
pub type MfInspector =
    Option<unsafe extern "C-unwind" fn(user: UserData, entity: MfEntity) -> Text>;

fn from_json(value: Value) -> Inspection {
    match value {
        Value::Null => Inspection::Nothing,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => {
            let digits = number.to_string();
            digits.parse::<Number>().map_or_else(|_| digits.into(), Into::into)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => Inspection::List(items.into_iter().map(from_json).collect()),
        Value::Object(fields) => {
            Inspection::map(fields.into_iter().map(|(name, it)| (name, from_json(it))))
        }
    }
}

/// Adds a section of the host's own under `host` in `mf_entity_inspect`, in place of any other of
/// that name. An answer that is not JSON shows as an `error`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_add_inspector(
    world: Mut<MfWorld>,
    section: Text,
    callback: MfInspector,
    user: UserData,
) -> MfStatus {
    world.write(|world| {
        let callback = required(callback)?;
        world.add_inspector(section.read("section")?, move |_, entity: Entity| {
            // SAFETY: the host promises a callback of this type for as long as the world has it.
            let answer = unsafe { callback(user, entity.into()) };
            let json = answer.optional("the section").transpose()?;
            let parsed = json.and_then(|json| serde_json::from_str(json).map_err(Error::argument));
            let failure = |why: Error| Inspection::map([("error", why.to_string().into())]);
            Some(parsed.map_or_else(failure, from_json))
        });
        Ok(())
    })
}
