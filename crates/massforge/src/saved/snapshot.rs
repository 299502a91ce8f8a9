//! The two kinds of snapshot of one entity.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use super::error::{Flaw, ensure};
use super::lexicon::Spelled;
use super::record::{Party, Record};
use super::shapes::Pairs;
use super::validate::Holder;
use super::{SaveError, SaveKind};
use crate::handles::SourceId;
use crate::number::Number;

/// How much an [`EntitySnapshot`] holds. Each format has all that the one before has.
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
}

impl SnapshotFormat {
    /// The format that holds the most.
    pub const LATEST: Self = Self::V4;

    /// Its number, from 1.
    pub const fn number(self) -> u32 {
        self as u32
    }
}

impl TryFrom<u32> for SnapshotFormat {
    type Error = SaveError;

    fn try_from(number: u32) -> Result<Self, SaveError> {
        SaveKind::Entity.check_format(number)?;
        Ok([Self::V1, Self::V2, Self::V3, Self::V4][number as usize - 1])
    }
}

impl fmt::Display for SnapshotFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

/// Base values by name. The groups only arrange them, so an attribute may move between groups.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedBases {
    pub(crate) vital: Pairs<String, Number>,
    pub(crate) combat: Pairs<String, Number>,
    pub(crate) support: Pairs<String, Number>,
}

impl SavedBases {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, Number)> {
        let all = self.vital.iter().chain(&*self.combat).chain(&*self.support);
        all.map(|(name, base)| (name.as_str(), *base))
    }

    fn validate(&self) -> Result<(), Flaw> {
        let mut seen = std::collections::BTreeSet::new();
        let twice = self.iter().find(|(name, _)| !seen.insert(*name));
        twice.map_or(Ok(()), |(name, _)| {
            Err(Flaw::new(format_args!("attribute `{name}` is given twice")))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AttributeData {
    #[serde(deserialize_with = "attributes_format")]
    pub(crate) format: u32,
    pub(crate) schema: u32,
    pub(crate) attributes: SavedBases,
}

fn attributes_format<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    SaveKind::Attributes.read_format(from)
}

/// One entity's base values by name, and the rules' schema version.
///
/// [`World::snapshot_attributes`](crate::World::snapshot_attributes) takes one. A clone shares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttributeSnapshot(pub(crate) Arc<AttributeData>);

impl AttributeSnapshot {
    pub(crate) fn checked(data: AttributeData) -> Result<Self, SaveError> {
        data.attributes.validate()?;
        Ok(Self(Arc::new(data)))
    }

    /// The `schema` of the rules that it was taken under.
    pub fn schema(&self) -> u32 {
        self.0.schema
    }

    /// Each attribute's name and base value. Derived attributes are not saved.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, Number)> {
        self.0.attributes.iter()
    }
}

/// The formulas for a cast's lengths, as they were written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AuthoredTiming {
    pub(crate) cast: Option<String>,
    pub(crate) channel: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EntityData {
    #[serde(deserialize_with = "entity_format")]
    pub(crate) format: u32,
    pub(crate) schema: u32,
    pub(crate) attributes: SavedBases,
    pub(crate) state: Record<String>,
    pub(crate) cast_timing: Option<AuthoredTiming>,
}

fn entity_format<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    SaveKind::Entity.read_format(from)
}

impl EntityData {
    pub(crate) fn has(&self, format: SnapshotFormat) -> bool {
        self.format >= format.number()
    }

    fn validate(&self) -> Result<(), Flaw> {
        let state = &self.state;
        ensure(
            self.has(SnapshotFormat::V2) || state.regeneration.is_empty(),
            "regeneration needs format 2",
        )?;
        ensure(self.has(SnapshotFormat::V3) || state.effects.is_empty(), "effects need format 3")?;
        ensure(self.has(SnapshotFormat::V4) || state.cast.is_none(), "a cast needs format 4")?;
        ensure(
            state.cast.is_some() == self.cast_timing.is_some(),
            "`cast` and `cast_timing` go together",
        )?;
        self.attributes.validate()?;
        state.validate(Spelled, Holder::Snapshot)
    }
}

/// One entity's state by names and time left, so that it can be restored in any world at any time.
///
/// [`World::snapshot`](crate::World::snapshot) takes one. A clone shares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntitySnapshot(pub(crate) Arc<EntityData>);

impl EntitySnapshot {
    pub(crate) fn checked(data: EntityData) -> Result<Self, SaveError> {
        data.validate()?;
        Ok(Self(Arc::new(data)))
    }

    /// Its format.
    pub fn format(&self) -> SnapshotFormat {
        SnapshotFormat::try_from(self.0.format).unwrap_or(SnapshotFormat::LATEST)
    }

    /// The `schema` of the rules that it was taken under.
    pub fn schema(&self) -> u32 {
        self.0.schema
    }

    /// Each attribute's name and base value. Derived attributes are not saved.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, Number)> {
        self.0.attributes.iter()
    }

    fn outside_target(&self) -> Option<Option<SourceId>> {
        match self.0.state.cast.as_ref()?.target {
            Party::Outside(reference) => Some(reference),
            _ => None,
        }
    }

    /// Whether it holds a cast at somebody else, whom [`Restore::target`](crate::Restore::target) must name.
    pub fn needs_target(&self) -> bool {
        self.outside_target().is_some()
    }

    /// The project's reference to that target: at first its [`SourceId`], if it had one.
    pub fn target_reference(&self) -> Option<SourceId> {
        self.outside_target().flatten()
    }

    /// Sets the reference to the target. It does nothing unless the snapshot [needs one](Self::needs_target).
    pub fn set_target_reference(&mut self, reference: SourceId) {
        if self.needs_target()
            && let Some(cast) = &mut Arc::make_mut(&mut self.0).state.cast
        {
            cast.target = Party::Outside(Some(reference));
        }
    }
}

/// Either kind, as a restore holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Snapshot {
    Attributes(AttributeSnapshot),
    Entity(EntitySnapshot),
}
