//! A world save, as data.

use std::fmt;

use super::requests::RequestRecord;
use super::rows::Rows;
use crate::handles::Who;
use crate::number::Number;
use crate::save::codec::{Blob, Field, Map, Names, record};
use crate::save::error::{Flaw, SaveError};
use crate::save::kind::SaveKind;
use crate::save::sections::clock::{ClockRecord, Counters};
use crate::save::sections::patch::EffectFormulas;
use crate::save::sections::payloads::{self, PayloadRecords};
use crate::symbols::Symbols;
use crate::time::Time;

record! {
    struct WorldData {
        0 format: u32,
        /// Only in JSON.
        1 checksum?: String,
        2 schema: u32,
        3 clock: ClockRecord,
        4 random: u64,
        5 counters: Counters,
        /// The dotted names that the host added to the rules', in the order that it did.
        6 host_names?: Vec<String>,
        7 effect_formulas?: Map<String, EffectFormulas>,
        /// The base of each attribute wherever a row gives none, so that rows hold only what differs.
        8 usual_attributes?: Map<String, Number>,
        /// In index order.
        9 entities: Rows,
        /// The last entity of each empty index. They are reused from the back.
        10 vacant?: Vec<Who>,
        11 pending?: Vec<RequestRecord>,
        12 deaths?: Vec<Who>,
        13 attachments?: Map<String, Blob>,
        14 payloads?: PayloadRecords,
    }
}

impl WorldData {
    /// Checks all but the rows, which are checked one by one as they are loaded.
    fn validate(&self) -> Result<(), SaveError> {
        SaveKind::World.check_format(self.format)?;
        self.clock.validate().map_err(|flaw| flaw.within("clock"))?;
        self.counters.validate()?;
        for name in &self.host_names {
            Symbols::check(name).map_err(|error| Flaw::new(error).within("host_names"))?;
        }
        payloads::validate(&self.payloads, self.counters.payloads)
            .map_err(|flaw| flaw.within("payloads"))?;
        self.pending.iter().try_for_each(RequestRecord::validate)?;
        Ok(self.entities.validate()?)
    }
}

/// A whole world: its entities and the links between them, the clock, the generator and pending requests.
///
/// [`World::save`](crate::World::save) makes one, and [`World::load`](crate::World::load) checks and loads it.
#[derive(Clone)]
pub struct WorldSave(pub(in crate::save) Box<WorldData>);

impl WorldSave {
    pub(in crate::save) fn checked(mut data: WorldData) -> Result<Self, SaveError> {
        data.checksum.clear();
        data.validate()?;
        Ok(Self(Box::new(data)))
    }

    /// The `schema` of the rules that it was made under.
    pub fn schema(&self) -> u32 {
        self.0.schema
    }

    /// The game time at which it was made.
    pub fn time(&self) -> Time {
        self.0.clock.now
    }

    /// How many entities it holds, alive or dead.
    pub fn entity_count(&self) -> usize {
        self.0.entities.len()
    }

    /// Keeps data of the host's own in the save, under its checksum, in place of any other of that name.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        let all = &mut self.0.attachments;
        all.retain(|(other, _)| other != name);
        let place = all.partition_point(|(other, _)| other.as_str() < name);
        all.insert(place, (name.to_owned(), bytes.into().into()));
    }

    /// The host's data of that name.
    pub fn attachment(&self, name: &str) -> Option<&[u8]> {
        self.0.attachments.iter().find(|(other, _)| other == name).map(|(_, bytes)| &**bytes)
    }
}

impl fmt::Debug for WorldSave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldSave")
            .field("schema", &self.schema())
            .field("time", &self.time())
            .field("entities", &self.entity_count())
            .finish_non_exhaustive()
    }
}

/// Two are equal if they hold the same, whichever encodings they have been through.
impl PartialEq for WorldSave {
    fn eq(&self, other: &Self) -> bool {
        let text =
            |save: &Self| WorldData { format: 0, ..(*save.0).clone() }.to_text(&Names::default());
        text(self) == text(other)
    }
}

impl Eq for WorldSave {}
