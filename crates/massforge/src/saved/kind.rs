//! The kinds of save, and their format numbers.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::error::ensure;
use super::{SaveError, SnapshotFormat};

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
            Self::Attributes | Self::World => 1,
            Self::Entity => SnapshotFormat::LATEST.number(),
        }
    }

    pub(crate) fn check_format(self, found: u32) -> Result<(), SaveError> {
        ensure(found > 0, "formats are numbered from 1")?;
        let newest = self.newest_format();
        if found > newest {
            Err(SaveError::NewerFormat { kind: self, found, newest })
        } else {
            Ok(())
        }
    }

    /// A format comes first in its data, so that a newer one is refused before its fields puzzle the reader.
    pub(crate) fn read_format<'de, D: Deserializer<'de>>(self, from: D) -> Result<u32, D::Error> {
        let format = u32::deserialize(from)?;
        self.check_format(format).map(|()| format).map_err(de::Error::custom)
    }
}

impl fmt::Display for SaveKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
