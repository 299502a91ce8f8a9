//! Typed IDs that names resolve to once, so that the hot path sees no string.

/// The ID of a definition: its place in the rules' list of that kind.
pub(crate) trait DefinitionId: Copy {
    /// What messages call this kind of definition.
    const KIND: &'static str;

    fn at(index: usize) -> Self;
    fn position(self) -> usize;
}

macro_rules! definition_ids {
    ($($(#[$doc:meta])* $name:ident = $kind:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// It belongs to the [`Rules`](crate::Rules) that gave it. Resolve the name again after loading others.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u16);

        impl $name {
            /// Its place among the definitions of its kind, from 0.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl DefinitionId for $name {
            const KIND: &'static str = $kind;

            fn at(index: usize) -> Self {
                Self(index as u16)
            }

            #[inline]
            fn position(self) -> usize {
                self.index()
            }
        }
    )*};
}

definition_ids! {
    /// An attribute.
    AttributeId = "attribute";
    /// An effect.
    EffectId = "effect";
    /// An ability.
    AbilityId = "ability";
    /// A shared cooldown group.
    CooldownGroupId = "cooldown group";
    /// A template.
    TemplateId = "template";
    /// A clock that the rules declare.
    ClockId = "clock";
    /// A kind of damage.
    DamageKindId = "damage kind";
    /// A custom event that triggers can answer.
    CustomEventId = "event";
    /// A formula function that the host supplies.
    HostFunctionId = "host function";
    /// An action that the host supplies.
    HostActionId = "host action";
}

/// An interned dotted name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol(pub(crate) u32);

/// A name that needs no declaration: a [`Tag`], [`Label`], [`Cue`], [`Input`] or [`Area`].
///
/// This trait is sealed.
pub trait Name: Copy + sealed::Sealed {
    /// A small number that stands for the name, to cross a language boundary. It must not be saved.
    fn to_bits(self) -> u32;

    /// The reverse of [`to_bits`](Self::to_bits).
    fn from_bits(bits: u32) -> Self;
}

mod sealed {
    pub trait Sealed {
        const KIND: &'static str;
    }
}

pub(crate) fn kind_of<N: Name>() -> &'static str {
    N::KIND
}

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident = $kind:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) Symbol);

        impl sealed::Sealed for $name {
            const KIND: &'static str = $kind;
        }

        impl Name for $name {
            fn to_bits(self) -> u32 {
                self.0.0
            }

            fn from_bits(bits: u32) -> Self {
                Self(Symbol(bits))
            }
        }
    )*};
}

names! {
    /// A dotted name that entities hold a count of. `state.stunned` counts towards `state`.
    Tag = "tag";
    /// A dotted name for what an effect, ability, hit or heal is. It matches by the same rule as a tag.
    Label = "label";
    /// The name of a visual or a sound.
    Cue = "cue";
    /// The name of a number that a caller passes.
    Input = "input";
    /// The name of an area whose members the host supplies.
    Area = "area";
}
