//! Typed IDs that names resolve to once, so that the hot path sees no string.
//!
//! An ID must outlive the rules that gave it, so what identifies it is a [`Key`], which comes from its
//! name. A definition's ID also carries its place, which is all that gameplay indexes by.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A digest of a name that no other name in its table has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(pub(crate) NonZeroU32);

impl Key {
    /// Few enough that a binding can put the kind of ID in the same 32-bit word.
    const BITS: u32 = 26;

    /// The first of the name's keys that is not taken.
    pub(crate) fn of(name: &str, is_taken: impl Fn(Self) -> bool) -> Self {
        let digest = |seed| (xxh3_64_with_seed(name.as_bytes(), seed) >> (64 - Self::BITS)) as u32;
        let mut keys = (0..).filter_map(|seed| NonZeroU32::new(digest(seed))).map(Self);
        keys.find(|&key| !is_taken(key)).expect("a table holds far fewer names than there are keys")
    }
}

/// The ID of a definition.
pub(crate) trait DefinitionId: Copy {
    /// What messages call this kind of definition.
    const KIND: &'static str;

    fn new(key: Key, position: usize) -> Self;
    fn key(self) -> Key;
    /// Its place in the list of the rules that gave it.
    fn position(self) -> usize;
}

/// A definition of the present rules in two bytes, for state that there are millions of.
pub(crate) struct Place<I>(u16, PhantomData<I>);

impl<I> Place<I> {
    pub(crate) const FIRST: Self = Self(0, PhantomData);

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

impl<I: DefinitionId> From<I> for Place<I> {
    #[inline]
    fn from(id: I) -> Self {
        Self(id.position() as u16, PhantomData)
    }
}

impl<I> Clone for Place<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I> Copy for Place<I> {}

impl<I> PartialEq for Place<I> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<I> Eq for Place<I> {}

impl<I: DefinitionId> PartialEq<I> for Place<I> {
    #[inline]
    fn eq(&self, id: &I) -> bool {
        self.index() == id.position()
    }
}

impl<I> Hash for Place<I> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<I> fmt::Debug for Place<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Place({})", self.0)
    }
}

macro_rules! definition_ids {
    ($($(#[$doc:meta])* $name:ident = $kind:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// It keeps its meaning when the rules are [reloaded](crate::World::reload_rules). See [`Id`](crate::Id).
        #[derive(Clone, Copy)]
        // Six bytes fit beside an enum's tag.
        #[repr(Rust, packed(2))]
        pub struct $name {
            key: Key,
            position: u16,
        }

        impl $name {
            /// Its place among the definitions of its kind, from 0, in the rules that gave it.
            #[inline]
            pub const fn index(self) -> usize {
                self.position as usize
            }
        }

        impl DefinitionId for $name {
            const KIND: &'static str = $kind;

            #[inline]
            fn new(key: Key, position: usize) -> Self {
                Self { key, position: position as u16 }
            }

            #[inline]
            fn key(self) -> Key {
                self.key
            }

            #[inline]
            fn position(self) -> usize {
                self.index()
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.key() == other.key()
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.key().hash(state);
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!(stringify!($name), "({})"), self.index())
            }
        }

        /// By key, to agree with equality. For the order of the rules, sort by [`index`](Self::index).
        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                self.key().cmp(&other.key())
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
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

/// An interned dotted name: the bits of its [`Key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol(pub(crate) u32);

/// A name that needs no declaration: a [`Tag`], [`Label`], [`Cue`], [`Input`] or [`Area`].
///
/// It keeps its meaning when the rules are reloaded. This trait is sealed.
pub trait Name: Copy + sealed::Sealed {
    /// A number from 1 to 2²⁶ - 1 that stands for the name, to cross a language boundary. It must not be saved.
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
