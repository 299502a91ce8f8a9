//! The kinds of save, and their format numbers.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a save holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SaveKind {
    /// An [`AttributeSnapshot`](crate::AttributeSnapshot).
    #[serde(rename = "attribute_snapshot")]
    Attributes,
    /// An [`EntitySnapshot`](crate::EntitySnapshot).
    #[serde(rename = "entity_snapshot")]
    Entity,
    /// A [`WorldSave`](crate::WorldSave).
    #[serde(rename = "world_save")]
    World,
}

impl SaveKind {
    /// What messages call it, such as "world save".
    pub const fn name(self) -> &'static str {
        match self {
            Self::Attributes => "attribute snapshot",
            Self::Entity => "entity snapshot",
            Self::World => "world save",
        }
    }

    /// The newest format of this kind that this release reads and writes.
    pub const fn newest_format(self) -> u32 {
        match self {
            Self::Attributes => 1,
            Self::World => 2,
            Self::Entity => SnapshotFormat::LATEST.number(),
        }
    }
}

impl fmt::Display for SaveKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How much an [`EntitySnapshot`](crate::EntitySnapshot) holds. Each format has all that the one before has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SnapshotFormat {
    /// Attributes, tags, grants, cooldowns and charges.
    V1 = 1,
    /// Adds regeneration remainders.
    V2,
    /// Adds lasting effects.
    V3,
    /// Adds the cast or channel.
    V4,
    /// Adds vars, elapsed time, links, labelled captures, spent charges and the fractions of clocks.
    V5,
}

impl SnapshotFormat {
    /// The format that holds the most.
    pub const LATEST: Self = Self::V5;

    /// Its number, from 1.
    pub const fn number(self) -> u32 {
        self as u32
    }
}

impl fmt::Display for SnapshotFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
