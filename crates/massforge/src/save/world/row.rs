//! One entity of a world save. The binary encoding goes by position, so these fields and their order are frozen.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::handles::{HostKey, SourceId, Who};
use crate::number::Number;
use crate::saved::SavedEntity;
use crate::saved::record::Record;
use crate::saved::shapes::{Key, Pairs};
use crate::time::Time;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "N: Deserialize<'de> + Key, B: DeserializeOwned"))]
pub(super) struct SavedRow<N, B> {
    pub(super) entity: SavedEntity,
    pub(super) template: N,
    pub(super) facts: Facts,
    pub(super) attributes: B,
    pub(super) state: Record<N>,
}

/// What a snapshot leaves out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub(super) struct Facts {
    pub(super) dead: bool,
    /// Its thresholds kept undoing each other, and were left as they stood.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) unstable: bool,
    pub(super) key: Option<HostKey>,
    pub(super) source_id: Option<SourceId>,
    /// How long ago the bases and the remainders were true. It is zero unless a crossing still waits.
    pub(super) regeneration_lag: Time,
    /// The number of each effect's handle.
    pub(super) instances: Vec<u64>,
    /// The numbers of the cast's handle, and of the request that began it.
    pub(super) lifecycle: Option<u64>,
    pub(super) ticket: Option<u64>,
}

/// How `dead` and `unstable` share the first byte of packed facts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Condition {
    Alive,
    Dead,
    AliveAndUnstable,
    DeadAndUnstable,
}

impl Condition {
    fn new(dead: bool, unstable: bool) -> Self {
        match (dead, unstable) {
            (false, false) => Self::Alive,
            (true, false) => Self::Dead,
            (false, true) => Self::AliveAndUnstable,
            (true, true) => Self::DeadAndUnstable,
        }
    }

    pub(super) fn is_dead(self) -> bool {
        matches!(self, Self::Dead | Self::DeadAndUnstable)
    }

    pub(super) fn is_unstable(self) -> bool {
        matches!(self, Self::AliveAndUnstable | Self::DeadAndUnstable)
    }
}

impl Serialize for Facts {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return Self::serialize(self, serializer);
        }
        let Self { dead, unstable, key, source_id, regeneration_lag, instances, lifecycle, ticket } =
            self;
        let condition = Condition::new(*dead, *unstable);
        (condition, key, source_id, regeneration_lag, instances, lifecycle, ticket)
            .serialize(serializer)
    }
}

/// For readable formats. Packed rows are read by [`unpack`](super::unpack).
impl<'de> Deserialize<'de> for Facts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

/// With names by their place in a table, and bases in the order of the table's attributes.
pub(super) type PackedRow = SavedRow<u32, Vec<Number>>;
pub(super) type SpelledRow = SavedRow<String, Pairs<String, Number>>;

impl PackedRow {
    /// Something to unpack over.
    pub(super) fn blank() -> Self {
        let (template, facts, attributes, state) = Default::default();
        Self { entity: SavedEntity(Who::NOBODY), template, facts, attributes, state }
    }
}

impl<N, B> SavedRow<N, B> {
    pub(super) fn convert<M, C>(
        self,
        mut name: impl FnMut(N) -> M,
        bases: impl FnOnce(B) -> C,
    ) -> SavedRow<M, C> {
        let Self { entity, template, facts, attributes, state } = self;
        SavedRow {
            entity,
            template: name(template),
            facts,
            attributes: bases(attributes),
            state: state.rename(&mut name),
        }
    }
}
