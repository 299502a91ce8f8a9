//! The two kinds of snapshot of one entity, as data.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::codec::{Field, Map, Named, Names, Unpacker, record};
use super::error::{Flaw, SaveError, ensure};
use super::kind::{SaveKind, SnapshotFormat};
use super::sections::common::{Holder, Party};
use super::sections::context::NameReader;
use super::sections::links::ensure_no_loop;
use super::sections::record::EntityRecord;
use crate::handles::SourceId;
use crate::number::Number;
use crate::state::PackedSnapshot;

record! {
    struct AttributeData {
        0 format: u32,
        /// Only in JSON.
        1 checksum?: String,
        2 schema: u32,
        3 attributes: BasesByGroup,
    }

    struct EntityData {
        0 format: u32,
        /// Only in JSON.
        1 checksum?: String,
        2 schema: u32,
        3 attributes: BasesByGroup,
        4 state: Named<EntityRecord>,
        5 cast_timing?: Option<CastTiming>,
    }

    /// The groups only arrange the bases, so an attribute may move between them.
    struct BasesByGroup {
        0 vital?: Map<String, Number>,
        1 combat?: Map<String, Number>,
        2 support?: Map<String, Number>,
    }

    /// The formulas for a cast's lengths, as they were written.
    struct CastTiming {
        0 cast?: Option<String>,
        1 channel?: Option<String>,
    }

    /// One of the two, as a pending restore holds it.
    struct AnySnapshot {
        0 attributes?: Option<AttributeData>,
        1 entity?: Option<EntityData>,
    }
}

impl TryFrom<u32> for SnapshotFormat {
    type Error = SaveError;

    fn try_from(number: u32) -> Result<Self, SaveError> {
        SaveKind::Entity.check_format(number)?;
        Ok([Self::V1, Self::V2, Self::V3, Self::V4, Self::V5][number as usize - 1])
    }
}

impl BasesByGroup {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, Number)> {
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

/// One entity's base values by name, and the rules' schema version.
///
/// [`World::snapshot_attributes`](crate::World::snapshot_attributes) takes one. A clone shares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttributeSnapshot(pub(super) Arc<AttributeData>);

impl AttributeSnapshot {
    pub(super) fn checked(mut data: AttributeData) -> Result<Self, SaveError> {
        SaveKind::Attributes.check_format(data.format)?;
        data.checksum.clear();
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

impl EntityData {
    pub(super) fn has(&self, format: SnapshotFormat) -> bool {
        self.format >= format.number()
    }

    fn validate(&self) -> Result<(), Flaw> {
        let state = &self.state.record;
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
        let (places, mut parents) = (1..=state.effects.len() as u64, FxHashMap::default());
        for (place, link) in places
            .clone()
            .zip(&state.effects)
            .filter_map(|(place, effect)| Some((place, effect.parent?)))
        {
            let is_own = link.owner.is_nobody() && places.contains(&link.instance);
            ensure(is_own, "a `parent` must be the place of one of the snapshot's own effects")?;
            parents.insert(place, link.instance);
        }
        ensure_no_loop(parents)?;
        state.validate(&NameReader::without_rules(&self.state.names), Holder::Snapshot)
    }
}

/// One entity's state by names and time left, so that it can be restored in any world at any time.
///
/// [`World::snapshot`](crate::World::snapshot) takes one. A clone shares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntitySnapshot(pub(super) Arc<EntityData>);

impl EntitySnapshot {
    pub(super) fn checked(mut data: EntityData) -> Result<Self, SaveError> {
        SaveKind::Entity.check_format(data.format)?;
        data.checksum.clear();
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
        match self.0.state.record.cast.as_ref()?.target {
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
            && let Some(cast) = &mut Arc::make_mut(&mut self.0).state.record.cast
        {
            cast.target = Party::Outside(Some(reference));
        }
    }
}

/// Either kind, once it has been checked.
#[derive(Clone, Debug)]
pub(super) enum Snapshot {
    Attributes(AttributeSnapshot),
    Entity(EntitySnapshot),
}

impl Snapshot {
    pub(super) fn checked(record: AnySnapshot) -> Result<Self, SaveError> {
        match (record.attributes, record.entity) {
            (Some(data), None) => AttributeSnapshot::checked(data).map(Self::Attributes),
            (None, Some(data)) => EntitySnapshot::checked(data).map(Self::Entity),
            _ => Err(Flaw::new("a restore needs one of `attributes` and `entity`").into()),
        }
    }

    /// Equal snapshots give equal bytes, whatever encodings they have been through, so a hash can take these.
    pub(super) fn pack(&self) -> PackedSnapshot {
        let record = match self {
            Self::Attributes(snapshot) => {
                AnySnapshot { attributes: Some((*snapshot.0).clone()), entity: None }
            }
            Self::Entity(snapshot) => {
                AnySnapshot { attributes: None, entity: Some((*snapshot.0).clone()) }
            }
        };
        let (names, mut bytes) = (&mut Names::default(), Vec::new());
        AnySnapshot::from_text(record.to_text(names), names).pack(&mut bytes);
        PackedSnapshot { bytes: bytes.into(), attributes_only: record.attributes.is_some() }
    }
}

impl AnySnapshot {
    pub(super) fn of(packed: &PackedSnapshot) -> Self {
        Self::unpacked(&mut Unpacker(&packed.bytes)).expect("it was packed in this process")
    }
}
