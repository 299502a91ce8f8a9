//! One entity of a world save. The binary encoding goes by position, so these fields and their order are frozen.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::handles::{HostKey, SourceId};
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
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Facts {
    pub(super) dead: bool,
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

/// With names by their place in a table, and bases in the order of the table's attributes.
pub(super) type PackedRow = SavedRow<u32, Vec<Number>>;
pub(super) type SpelledRow = SavedRow<String, Pairs<String, Number>>;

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
