//! One integer type for every kind of ID. It carries its kind, so a mix-up is an error and no alias.

use massforge::{
    AbilityId, Area, AttributeId, ClockId, CooldownGroupId, Cue, CustomEventId, DamageKindId,
    EffectId, Entity, HostActionId, Id, Input, Label, Meta, Name, Number, Refusal, Rules, Tag,
    TemplateId, World,
};

use crate::pointers::{Count, InArray};
use crate::status::{Error, Result};
use crate::values::MfNumber;

/// A definition or a name in some rules, resolved once with `mf_rules_find`. Zero is none.
///
/// It stands for the name, so it stays good when the rules are reloaded. It must not be saved.
pub type MfId = u32;

/// What an `MfId` stands for: an `MF_KIND_*`. `MF_KIND_OF(id)` gives it.
pub type MfKind = u32;

/// An attribute.
pub const MF_KIND_ATTRIBUTE: MfKind = 1;
/// An effect.
pub const MF_KIND_EFFECT: MfKind = 2;
/// An ability.
pub const MF_KIND_ABILITY: MfKind = 3;
/// A shared cooldown group.
pub const MF_KIND_COOLDOWN_GROUP: MfKind = 4;
/// A template.
pub const MF_KIND_TEMPLATE: MfKind = 5;
/// A kind of damage.
pub const MF_KIND_DAMAGE: MfKind = 6;
/// A custom event.
pub const MF_KIND_CUSTOM_EVENT: MfKind = 7;
/// An action that the host supplies.
pub const MF_KIND_HOST_ACTION: MfKind = 8;
/// A tag. This kind and the next four are names, which need no definition.
pub const MF_KIND_TAG: MfKind = 9;
/// A label.
pub const MF_KIND_LABEL: MfKind = 10;
/// A cue.
pub const MF_KIND_CUE: MfKind = 11;
/// An input.
pub const MF_KIND_INPUT: MfKind = 12;
/// An area.
pub const MF_KIND_AREA: MfKind = 13;
/// A clock that the rules declare.
pub const MF_KIND_CLOCK: MfKind = 14;

/// Where in an ID its kind is.
pub const MF_KIND_SHIFT: u32 = 26;
const BITS_MASK: u32 = (1 << MF_KIND_SHIFT) - 1;

/// An input or an attribute, and a number for it. It will never grow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MfValue {
    /// The input or attribute.
    id: MfId,
    /// Zero.
    reserved: u32,
    /// Its number.
    value: MfNumber,
}

impl MfValue {
    pub(crate) fn of(&(input, value): &(Input, Number)) -> Self {
        Self { id: input.id(), reserved: 0, value: value.millionths() }
    }
}

impl InArray<MfValue> {
    /// The caller's values, each with its ID resolved.
    pub(crate) fn resolve<I: Identified>(
        self,
        count: Count,
        name: &str,
        rules: &Rules,
    ) -> Result<impl Iterator<Item = Result<(I, Number)>>> {
        let resolve =
            |it: MfValue| Ok((I::resolve(it.id, rules)?, Number::from_millionths(it.value)));
        Ok(self.read(count, name)?.map(resolve))
    }
}

/// An ID of the engine's.
pub(crate) trait Identified: Copy {
    fn id(self) -> MfId;

    fn resolve(id: MfId, rules: &Rules) -> Result<Self>;

    fn optional(id: MfId, rules: &Rules) -> Result<Option<Self>> {
        (id != 0).then(|| Self::resolve(id, rules)).transpose()
    }
}

fn pack(kind: MfKind, bits: u32) -> MfId {
    kind << MF_KIND_SHIFT | bits
}

fn unpack(id: MfId, kind: MfKind) -> Result<u32> {
    if id >> MF_KIND_SHIFT == kind {
        return Ok(id & BITS_MASK);
    }
    let (expected, found) = (noun(kind), noun(id >> MF_KIND_SHIFT));
    Err(Error::argument(format_args!("expected the ID of {expected}, but {id} is that of {found}")))
}

pub(crate) fn wrong_kind(kind: MfKind, expected: &str) -> Error {
    Error::argument(format_args!("expected {expected}, but kind {kind} is that of {}", noun(kind)))
}

macro_rules! kinds {
    (
        definitions { $($kind:ident: $id:ident, $one:ident, $all:ident, $noun:literal;)* }
        names { $($name_kind:ident: $name:ident, $mentioned:ident, $name_noun:literal;)* }
    ) => {
        $(impl Identified for $id {
            fn id(self) -> MfId {
                pack($kind, self.to_bits())
            }

            fn resolve(id: MfId, rules: &Rules) -> Result<Self> {
                Ok(Self::from_bits(unpack(id, $kind)?, rules).ok_or(Refusal::UnknownId)?)
            }
        })*

        $(impl Identified for $name {
            fn id(self) -> MfId {
                pack($name_kind, self.to_bits())
            }

            fn resolve(id: MfId, _: &Rules) -> Result<Self> {
                unpack(id, $name_kind).map(Self::from_bits)
            }
        })*

        fn noun(kind: MfKind) -> &'static str {
            match kind {
                $($kind => $noun,)*
                $($name_kind => $name_noun,)*
                _ => "nothing",
            }
        }

        pub(crate) fn find(rules: &Rules, kind: MfKind, name: &str) -> Result<MfId> {
            match kind {
                $($kind => Ok(rules.$one(name)?.id()),)*
                $($name_kind => Ok(rules.$mentioned(name)?.id()),)*
                _ => Err(wrong_kind(kind, "an MF_KIND constant")),
            }
        }

        pub(crate) fn list(rules: &Rules, kind: MfKind) -> Result<Vec<MfId>> {
            match kind {
                $($kind => Ok(rules.$all().map(Identified::id).collect()),)*
                _ => Err(wrong_kind(kind, "a kind of definition")),
            }
        }

        pub(crate) fn intern(world: &mut World, kind: MfKind, name: &str) -> Result<MfId> {
            match kind {
                $($name_kind => Ok(world.intern::<$name>(name)?.id()),)*
                _ => Err(wrong_kind(kind, "a kind of name")),
            }
        }

        pub(crate) fn find_name(world: &World, kind: MfKind, name: &str) -> Result<MfId> {
            match kind {
                $($name_kind => Ok(world.find_name::<$name>(name).map_or(0, Identified::id)),)*
                _ => Err(wrong_kind(kind, "a kind of name")),
            }
        }

        pub(crate) fn definition_name(rules: &Rules, id: MfId) -> Result<&str> {
            match id >> MF_KIND_SHIFT {
                $($kind => Ok(rules.name($id::resolve(id, rules)?)),)*
                kind => Err(wrong_kind(kind, "the ID of a definition")),
            }
        }

        pub(crate) fn name(world: &World, id: MfId) -> Result<&str> {
            let name = match id >> MF_KIND_SHIFT {
                $($name_kind => world.name($name::resolve(id, world.rules())?),)*
                _ => definition_name(world.rules(), id)?,
            };
            if name.is_empty() { Err(Refusal::UnknownId.into()) } else { Ok(name) }
        }
    };
}

kinds! {
    definitions {
        MF_KIND_ATTRIBUTE: AttributeId, attribute, attributes, "an attribute";
        MF_KIND_EFFECT: EffectId, effect, effects, "an effect";
        MF_KIND_ABILITY: AbilityId, ability, abilities, "an ability";
        MF_KIND_COOLDOWN_GROUP: CooldownGroupId, cooldown_group, cooldown_groups, "a cooldown group";
        MF_KIND_TEMPLATE: TemplateId, template, templates, "a template";
        MF_KIND_DAMAGE: DamageKindId, damage_kind, damage_kinds, "a kind of damage";
        MF_KIND_CUSTOM_EVENT: CustomEventId, custom_event, custom_events, "a custom event";
        MF_KIND_HOST_ACTION: HostActionId, host_action, host_actions, "a host action";
        MF_KIND_CLOCK: ClockId, clock, clocks, "a clock";
    }
    names {
        MF_KIND_TAG: Tag, tag, "a tag";
        MF_KIND_LABEL: Label, label, "a label";
        MF_KIND_CUE: Cue, cue, "a cue";
        MF_KIND_INPUT: Input, input, "an input";
        MF_KIND_AREA: Area, area, "an area";
    }
}

/// Runs an expression with the ID of a definition that can have `text` and `meta`.
macro_rules! with_presented {
    ($id:expr, $rules:expr, |$definition:ident| $body:expr) => {
        with_presented!(@ $id, $rules, $definition, $body, MF_KIND_ATTRIBUTE AttributeId
            MF_KIND_EFFECT EffectId MF_KIND_ABILITY AbilityId MF_KIND_TEMPLATE TemplateId)
    };
    (@ $id:expr, $rules:expr, $definition:ident, $body:expr, $($kind:ident $type:ident)*) => {
        match $id >> MF_KIND_SHIFT {
            $($kind => $type::resolve($id, $rules).map(|$definition| $body),)*
            kind => Err(wrong_kind(kind, "an attribute, effect, ability or template")),
        }
    };
}

pub(crate) fn meta(rules: &Rules, id: MfId) -> Result<Option<&Meta>> {
    with_presented!(id, rules, |definition| rules.meta(definition))
}

pub(crate) fn tooltip(
    world: &World,
    id: MfId,
    owner: Option<Entity>,
    target: Option<Entity>,
) -> Result<Option<String>> {
    with_presented!(id, world.rules(), |definition| world.tooltip(definition, owner, target))
}
