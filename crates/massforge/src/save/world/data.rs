//! Format 1 of a world save. The binary encoding goes by position, so these fields and their order are frozen.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::requests::SavedRequest;
use super::rows::Rows;
use super::terms::Terms;
use crate::number::Number;
use crate::saved::error::{Flaw, ensure};
use crate::saved::shapes::{Bytes, Pairs};
use crate::saved::{SaveKind, SavedEntity};
use crate::state::Clock;
use crate::symbols::Symbols;
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct WorldData {
    #[serde(deserialize_with = "world_format")]
    pub(in crate::save) format: u32,
    pub(super) schema: u32,
    #[serde(with = "SavedClock")]
    pub(super) clock: Clock,
    pub(super) random: u64,
    pub(super) counters: Counters,
    /// The dotted names that the host added to the rules', in the order that it did.
    pub(super) host_names: Vec<String>,
    pub(super) effect_formulas: Pairs<String, Terms>,
    /// In index order.
    pub(super) entities: Rows,
    /// The last entity of each empty index. They are reused from the back.
    pub(super) vacant: Vec<SavedEntity>,
    pub(super) requests: Vec<SavedRequest>,
    pub(super) deaths: Vec<SavedEntity>,
    pub(super) attachments: BTreeMap<String, Bytes>,
}

fn world_format<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    SaveKind::World.read_format(from)
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Clock", deny_unknown_fields)]
struct SavedClock {
    now: Time,
    banked: Time,
    carry: u32,
    dilation: Number,
    paused: bool,
    held: bool,
}

/// The last number of each kind that was given out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Counters {
    pub(super) events: u64,
    pub(super) instances: u64,
    pub(super) lifecycles: u64,
    pub(super) tickets: u64,
}

impl WorldData {
    /// Checks all but the rows, which are checked one by one as they are loaded.
    pub(super) fn validate(&self) -> Result<(), Flaw> {
        validate_clock(self.clock).map_err(|flaw| flaw.within("clock"))?;
        let Counters { events, instances, lifecycles, tickets } = self.counters;
        let highest = events.max(instances).max(lifecycles).max(tickets);
        ensure(i64::try_from(highest).is_ok(), "counters: one is too close to running out")?;
        for name in &self.host_names {
            Symbols::check(name).map_err(|error| Flaw::new(error).within("host_names"))?;
        }
        self.entities.validate()
    }
}

fn validate_clock(clock: Clock) -> Result<(), Flaw> {
    ensure(
        clock.now >= Time::ZERO && clock.banked >= Time::ZERO,
        "`now` and `banked` cannot be negative",
    )?;
    ensure(clock.limit() < Time::LAST, "`now` and `banked` overflow the clock")?;
    ensure(i64::from(clock.carry) < Number::ONE.millionths(), "`carry` must be below a million")?;
    ensure(clock.dilation >= Number::ZERO, "`dilation` cannot be negative")
}
