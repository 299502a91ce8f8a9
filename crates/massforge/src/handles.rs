//! Handles to things that live in one world.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::number::Number;
use crate::scalar_serde::integer;

/// Tells worlds apart. It stays out of hashes and saves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WorldId(NonZeroU32);

impl WorldId {
    /// For handles that are made only to be dropped.
    pub(crate) const NONE: Self = Self(NonZeroU32::MAX);

    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        loop {
            if let Some(id) = NonZeroU32::new(NEXT.fetch_add(1, Ordering::Relaxed)) {
                return Self(id);
            }
        }
    }

    fn pack(self, low: u64) -> u128 {
        u128::from(self.0.get()) << 64 | u128::from(low)
    }

    fn unpack(bits: u128) -> Option<(Self, u64)> {
        let world = NonZeroU32::new(u32::try_from(bits >> 64).ok()?)?;
        Some((Self(world), bits as u64))
    }
}

/// An entity's place in the tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Row(pub(crate) u32);

impl Row {
    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An entity as its own world refers to it. It may be stale, or nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Who {
    pub(crate) row: Row,
    /// Counts the entities that have used the row, from 1.
    pub(crate) serial: u32,
}

impl Who {
    pub(crate) const NOBODY: Self = Self { row: Row(0), serial: 0 };
    /// Stands for a handle from another world: somebody, but never found.
    pub(crate) const STRANGER: Self = Self { row: Row(u32::MAX), serial: u32::MAX };

    pub(crate) const fn is_nobody(self) -> bool {
        self.serial == 0
    }

    /// Whether it is, or was, an entity of this world.
    pub(crate) fn is_known(self) -> bool {
        !self.is_nobody() && self != Self::STRANGER
    }

    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.row.0)
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self { row: Row(bits as u32), serial: (bits >> 32) as u32 }
    }

    pub(crate) fn in_world(self, world: WorldId) -> Option<Entity> {
        (!self.is_nobody()).then_some(Entity { who: self, world })
    }
}

/// A handle to an entity. Once the entity is despawned, and in any other world, it is stale.
///
/// Handles order as due work does: by index, then by serial.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity {
    pub(crate) who: Who,
    pub(crate) world: WorldId,
}

impl Entity {
    /// A small number that no other existing entity of the world has, for the host's own tables.
    pub const fn index(self) -> u32 {
        self.who.row.0
    }

    /// Which of the entities that have had this index it is, from 1.
    pub const fn serial(self) -> u32 {
        self.who.serial
    }

    /// The handle as a non-zero integer, to cross a language boundary. It must not be saved.
    pub fn to_bits(self) -> u128 {
        self.world.pack(self.who.to_bits())
    }

    /// The reverse of [`to_bits`](Self::to_bits). Zero gives `None`.
    #[inline]
    pub fn from_bits(bits: u128) -> Option<Self> {
        let (world, who) = WorldId::unpack(bits)?;
        Who::from_bits(who).in_world(world)
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.serial())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({self})")
    }
}

macro_rules! numbered_handle {
    ($(#[$doc:meta])* $name:ident, $number:ident) => {
        /// The handle's number within its world, from 1 and never reused.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $number(pub(crate) u64);

        impl $number {
            /// Steps a counter and returns its new value.
            pub(crate) fn next(&mut self) -> Self {
                self.0 = self.0.wrapping_add(1);
                *self
            }

            pub(crate) fn in_world(self, world: WorldId) -> $name {
                $name { number: self, world }
            }
        }

        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) number: $number,
            pub(crate) world: WorldId,
        }

        impl $name {
            /// Its place among the handles of this kind that its world has given out, from 1.
            pub const fn number(self) -> u64 {
                self.number.0
            }

            /// The handle as a non-zero integer, to cross a language boundary. It must not be saved.
            pub fn to_bits(self) -> u128 {
                self.world.pack(self.number.0)
            }

            /// The reverse of [`to_bits`](Self::to_bits). Zero gives `None`.
            pub fn from_bits(bits: u128) -> Option<Self> {
                WorldId::unpack(bits).map(|(world, number)| $number(number).in_world(world))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!(stringify!($name), "({})"), self.number.0)
            }
        }
    };
}

numbered_handle! {
    /// A handle to one instance of a lasting effect. Older instances order first.
    InstanceHandle, InstanceNumber
}
numbered_handle! {
    /// A handle to one use of an ability, from its activation to its completion or cancellation.
    Lifecycle, LifecycleNumber
}
numbered_handle! {
    /// The ID of a queued request, by which it can be polled or cancelled.
    Ticket, TicketNumber
}
numbered_handle! {
    /// A handle to an effect that has been launched and is on its way: see [`World::deliver`](crate::World::deliver).
    Payload, PayloadNumber
}

/// The host's own name for an entity, such as the bits of an ECS handle. It is saved with the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct HostKey(#[serde(with = "integer")] pub u64);

/// The host's own name for an item, which the instances that the item gives carry.
///
/// It is part of the gameplay state: saves, snapshots and the hash all hold it. So it must be the
/// same in every run and on every peer, as an inventory's ID is and an ECS handle is not.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct ItemKey(#[serde(with = "integer")] pub u64);

/// A place in the host's space, such as where a fireball fell. The engine only carries it to the
/// host's callbacks, so the axes and units are the host's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    /// The first coordinate.
    pub x: Number,
    /// The second coordinate.
    pub y: Number,
    /// The third coordinate, which a flat game leaves at zero.
    pub z: Number,
}

impl Point {
    /// The point with these coordinates.
    pub fn new(x: impl Into<Number>, y: impl Into<Number>, z: impl Into<Number>) -> Self {
        Self { x: x.into(), y: y.into(), z: z.into() }
    }
}

/// A stable identity that outlives handles, worlds and saves, such as a player's.
///
/// Effects remember the source ID of whoever applied them, and per-source stacking matches on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(NonZeroU64);

impl SourceId {
    /// The ID for a name: its 64-bit XXH3 hash, which is the same on every machine and in every release.
    pub fn named(name: &str) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        Self(NonZeroU64::new(hash).unwrap_or(NonZeroU64::MAX))
    }

    /// The ID with this number. Zero gives `None`.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }

    /// The ID's number.
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }
}

impl Serialize for SourceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        integer::serialize(&self.to_bits(), serializer)
    }
}

impl<'de> Deserialize<'de> for SourceId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bits(integer::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("a source ID cannot be 0"))
    }
}
