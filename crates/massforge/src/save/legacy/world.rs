//! World save 1, which is only read.

use serde::Deserialize;

use super::entity::{Record, Upgrade};
use super::requests::Request;
use crate::handles::{HostKey, SourceId};
use crate::number::Number;
use crate::save::codec::{Blob, Map, Name, Names, Pairs};
use crate::save::error::{Flaw, SaveError, ensure};
use crate::save::sections::clock::{ClockRecord, Counters};
use crate::save::sections::common::SavedEntity;
use crate::save::sections::entities::Facts;
use crate::save::sections::patch::EffectFormulas;
use crate::save::world::data::WorldData;
use crate::save::world::rows::{RowRecord, Rows, RowsWriter};
use crate::time::Time;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct World {
    format: u32,
    schema: u32,
    clock: Clock,
    random: u64,
    counters: LastNumbers,
    host_names: Vec<String>,
    effect_formulas: Pairs<String, Formulas>,
    entities: Entities,
    vacant: Vec<SavedEntity>,
    requests: Vec<Request>,
    deaths: Vec<SavedEntity>,
    attachments: Pairs<String, Blob>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Clock {
    now: Time,
    banked: Time,
    carry: u32,
    dilation: Number,
    paused: bool,
    held: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LastNumbers {
    events: u64,
    instances: u64,
    lifecycles: u64,
    tickets: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Formulas {
    duration: Option<String>,
    period: Option<String>,
    pulses: Option<u32>,
    modifiers: Vec<String>,
}

#[derive(Deserialize)]
struct Entities {
    attributes: Vec<String>,
    names: Vec<String>,
    count: u32,
    /// Rows in Postcard, whatever the encoding around them.
    packed: Blob,
}

#[derive(Deserialize)]
struct Row {
    entity: SavedEntity,
    template: u32,
    condition: Condition,
    key: Option<HostKey>,
    source_id: Option<SourceId>,
    regeneration_lag: Time,
    instances: Vec<u64>,
    lifecycle: Option<u64>,
    ticket: Option<u64>,
    /// In the order of `Entities::attributes`.
    attributes: Vec<Number>,
    state: Record<u32>,
}

#[derive(Deserialize)]
enum Condition {
    Alive,
    Dead,
    AliveAndUnstable,
    DeadAndUnstable,
}

impl Row {
    fn upgrade(self, attributes: &[Name], name: &mut impl FnMut(u32) -> Name) -> RowRecord {
        let Self {
            condition, key, source_id, regeneration_lag, instances, lifecycle, ticket, ..
        } = self;
        let facts = Facts {
            dead: matches!(condition, Condition::Dead | Condition::DeadAndUnstable),
            unstable: matches!(condition, Condition::AliveAndUnstable | Condition::DeadAndUnstable),
            key,
            source_id,
            regeneration_lag,
            instances,
            lifecycle,
            ticket,
            ..Facts::default()
        };
        RowRecord {
            entity: self.entity.who(),
            template: name(self.template),
            facts,
            attributes: attributes.iter().copied().zip(self.attributes).collect(),
            state: self.state.upgrade(name),
        }
    }
}

impl Entities {
    fn upgrade(self) -> Result<Rows, SaveError> {
        let (mut table, mut rows, mut rest) =
            (Names::default(), RowsWriter::default(), &*self.packed);
        let [attributes, names] = [&self.attributes, &self.names]
            .map(|texts| Vec::from_iter(texts.iter().map(|text| table.intern(text))));
        for place in 0..self.count {
            let row: Row;
            (row, rest) = postcard::take_from_bytes(rest).map_err(|error| {
                Flaw::new(error).within(format_args!("row {place} cannot be decoded"))
            })?;
            ensure(
                row.attributes.len() == attributes.len(),
                "entities: a row has the wrong number of attributes",
            )?;
            let mut name = |old: u32| names.get(old as usize).copied().unwrap_or(Name(u32::MAX));
            rows.push(&row.upgrade(&attributes, &mut name))?;
        }
        ensure(rest.is_empty(), "entities: there are more than their count")?;
        Ok(rows.finish(table))
    }
}

impl TryFrom<World> for WorldData {
    type Error = SaveError;

    fn try_from(old: World) -> Result<Self, SaveError> {
        let Clock { now, banked, carry, dilation, paused, held } = old.clock;
        let LastNumbers { events, instances, lifecycles, tickets } = old.counters;
        let formulas = old.effect_formulas.0.into_iter().map(|(effect, formulas)| {
            let Formulas { duration, period, pulses, modifiers } = formulas;
            (effect, EffectFormulas { duration, period, pulses, modifiers })
        });
        Ok(Self {
            format: old.format,
            schema: old.schema,
            clock: ClockRecord { now, banked, carry, dilation, paused, held },
            random: old.random,
            counters: Counters { events, instances, lifecycles, tickets, payloads: 0 },
            host_names: old.host_names,
            effect_formulas: formulas.collect(),
            entities: old.entities.upgrade()?,
            vacant: old.vacant.into_iter().map(SavedEntity::who).collect(),
            pending: old.requests.into_iter().map(Into::into).collect(),
            deaths: old.deaths.into_iter().map(SavedEntity::who).collect(),
            attachments: Map(old.attachments.0),
            ..Self::default()
        })
    }
}
