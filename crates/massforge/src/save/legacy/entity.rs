//! Attribute snapshot 1 and entity snapshots 1 to 4, which are still written as well as read.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::handles::SourceId;
use crate::number::Number;
use crate::rules::Operation;
use crate::save::codec::{Map, Name, Named, Names, Pairs};
use crate::save::sections::abilities::{AbilityRecord, ChargesRecord};
use crate::save::sections::casts::CastRecord;
use crate::save::sections::common::{self, SavedEntity};
use crate::save::sections::effects::{EffectRecord, PulseRecord};
use crate::save::sections::record::EntityRecord;
use crate::save::sections::regeneration::FlowRecord;
use crate::save::sections::values::ModifierRecord;
use crate::save::snapshot::{AttributeData, BasesByGroup, CastTiming, EntityData};
use crate::time::Time;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct AttributeSnapshot {
    format: u32,
    schema: u32,
    attributes: Bases,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct EntitySnapshot {
    format: u32,
    schema: u32,
    attributes: Bases,
    state: Record<String>,
    cast_timing: Option<Timing>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bases {
    vital: Pairs<String, Number>,
    combat: Pairs<String, Number>,
    support: Pairs<String, Number>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Timing {
    cast: Option<String>,
    channel: Option<String>,
}

/// A name is an `N`: its text, or its place in a world save's table.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record<N: Ord + Display> {
    tags: Pairs<N, u32>,
    thresholds: Vec<(N, u32)>,
    abilities: Pairs<N, Ability>,
    cooldown_groups: Pairs<N, Timer>,
    regeneration: Pairs<N, Flow>,
    effects: Vec<Effect<N>>,
    cast: Option<Cast<N>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Party {
    Nobody,
    Itself,
    Entity(SavedEntity),
    Outside(Option<SourceId>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Timer {
    remaining: Time,
    total: Time,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ability {
    granted: bool,
    cooldown: Option<Timer>,
    charges: Option<Charges>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Charges {
    stored: u32,
    recharge: Timer,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Flow {
    Interval { length: Time, elapsed: Time },
    Continuous { remainder: i64 },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Effect<N: Ord + Display> {
    effect: N,
    stacks: u32,
    source: Party,
    source_id: Option<SourceId>,
    duration: Option<Timer>,
    stack_timers: Vec<Time>,
    pulse: Option<Pulse>,
    inputs: Pairs<N, Number>,
    captures: Pairs<N, Number>,
    modifiers: Vec<Modifier<N>>,
    shield: Option<Number>,
    triggers: Vec<(N, Time)>,
    held_by_cast: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pulse {
    period: Time,
    next: Time,
    done: u32,
    owed: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Modifier<N> {
    attribute: N,
    operation: Operation,
    amount: Option<Number>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cast<N: Ord + Display> {
    ability: N,
    version: u32,
    target: Party,
    inputs: Pairs<N, Number>,
    committed: bool,
    channelling: bool,
    cast: Time,
    channel: Time,
    cast_ends: Time,
    pulses: u32,
    pulses_done: u32,
}

/// An old layout that has a current form. `N` is how it holds names.
pub(super) trait Upgrade<N> {
    type Current;

    fn upgrade(self, name: &mut impl FnMut(N) -> Name) -> Self::Current;
}

/// The way back, which leaves out whatever later formats added.
trait Downgrade<Current> {
    fn downgrade(current: &Current, names: &Names) -> Self;
}

/// Both ways for a struct whose fields all live on under their names. Those in brackets are names.
macro_rules! structs {
    ($($old:ident $(<$n:ident>)? => $current:ty { $([$name:ident])? $($field:ident),* })*) => {$(
        impl<N: Ord + Display> Upgrade<N> for $old $(<$n>)? {
            type Current = $current;

            fn upgrade(self, name: &mut impl FnMut(N) -> Name) -> $current {
                let mut current = <$current>::default();
                $(current.$name = name(self.$name);)?
                $(current.$field = self.$field.upgrade(name);)*
                current
            }
        }

        impl Downgrade<$current> for $old $(<spelled!($n)>)? {
            fn downgrade(current: &$current, names: &Names) -> Self {
                Self {
                    $($name: names[current.$name].to_owned(),)?
                    $($field: Downgrade::downgrade(&current.$field, names),)*
                }
            }
        }
    )*};
}

macro_rules! spelled {
    ($n:ident) => {
        String
    };
}

structs! {
    Record<N> => EntityRecord { tags, thresholds, abilities, cooldown_groups, regeneration, effects, cast }
    Timer => common::Timer { remaining, total }
    Ability => AbilityRecord { granted, cooldown, charges }
    Charges => ChargesRecord { stored, recharge }
    Effect<N> => EffectRecord {
        [effect] stacks, source, source_id, duration, stack_timers, pulse, inputs, captures,
        modifiers, shield, triggers, held_by_cast
    }
    Pulse => PulseRecord { period, next, done, owed }
    Modifier<N> => ModifierRecord { [attribute] operation, amount }
    Cast<N> => CastRecord {
        [ability] version, target, inputs, committed, channelling, cast, channel, cast_ends, pulses,
        pulses_done
    }
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl<N> Upgrade<N> for $type {
            type Current = Self;

            fn upgrade(self, _: &mut impl FnMut(N) -> Name) -> Self {
                self
            }
        }

        impl Downgrade<Self> for $type {
            fn downgrade(current: &Self, _: &Names) -> Self {
                *current
            }
        }
    )*};
}

unchanged!(bool, u32, Number, Time, SourceId, Operation);

impl<N, T: Upgrade<N>> Upgrade<N> for Option<T> {
    type Current = Option<T::Current>;

    fn upgrade(self, name: &mut impl FnMut(N) -> Name) -> Self::Current {
        self.map(|old| old.upgrade(name))
    }
}

impl<C, T: Downgrade<C>> Downgrade<Option<C>> for Option<T> {
    fn downgrade(current: &Option<C>, names: &Names) -> Self {
        current.as_ref().map(|current| T::downgrade(current, names))
    }
}

impl<N, T: Upgrade<N>> Upgrade<N> for Vec<T> {
    type Current = Vec<T::Current>;

    fn upgrade(self, name: &mut impl FnMut(N) -> Name) -> Self::Current {
        self.into_iter().map(|old| old.upgrade(name)).collect()
    }
}

impl<C, T: Downgrade<C>> Downgrade<Vec<C>> for Vec<T> {
    fn downgrade(current: &Vec<C>, names: &Names) -> Self {
        current.iter().map(|current| T::downgrade(current, names)).collect()
    }
}

impl<N, T: Upgrade<N>> Upgrade<N> for (N, T) {
    type Current = (Name, T::Current);

    fn upgrade(self, name: &mut impl FnMut(N) -> Name) -> Self::Current {
        (name(self.0), self.1.upgrade(name))
    }
}

impl<C, T: Downgrade<C>> Downgrade<(Name, C)> for (String, T) {
    fn downgrade(current: &(Name, C), names: &Names) -> Self {
        (names[current.0].to_owned(), T::downgrade(&current.1, names))
    }
}

impl<N, T: Upgrade<N>> Upgrade<N> for Pairs<N, T> {
    type Current = Map<Name, T::Current>;

    fn upgrade(self, name: &mut impl FnMut(N) -> Name) -> Self::Current {
        Map(self.0.upgrade(name))
    }
}

impl<C, T: Downgrade<C>> Downgrade<Map<Name, C>> for Pairs<String, T> {
    fn downgrade(current: &Map<Name, C>, names: &Names) -> Self {
        Self(Vec::downgrade(&current.0, names))
    }
}

impl<N> Upgrade<N> for Party {
    type Current = common::Party;

    fn upgrade(self, _: &mut impl FnMut(N) -> Name) -> common::Party {
        match self {
            Self::Nobody => common::Party::Nobody,
            Self::Itself => common::Party::Itself,
            Self::Entity(entity) => common::Party::Entity(entity.who()),
            Self::Outside(reference) => common::Party::Outside(reference),
        }
    }
}

impl Downgrade<common::Party> for Party {
    fn downgrade(current: &common::Party, _: &Names) -> Self {
        match *current {
            common::Party::Nobody => Self::Nobody,
            common::Party::Itself => Self::Itself,
            common::Party::Entity(who) => Self::Entity(SavedEntity(who)),
            common::Party::Outside(reference) => Self::Outside(reference),
        }
    }
}

impl<N> Upgrade<N> for Flow {
    type Current = FlowRecord;

    fn upgrade(self, _: &mut impl FnMut(N) -> Name) -> FlowRecord {
        match self {
            Self::Interval { length, elapsed } => FlowRecord::Interval { length, elapsed },
            Self::Continuous { remainder } => FlowRecord::Continuous { remainder },
        }
    }
}

impl Downgrade<FlowRecord> for Flow {
    fn downgrade(current: &FlowRecord, _: &Names) -> Self {
        match *current {
            FlowRecord::Interval { length, elapsed } => Self::Interval { length, elapsed },
            FlowRecord::Continuous { remainder } => Self::Continuous { remainder },
        }
    }
}

impl From<Bases> for BasesByGroup {
    fn from(Bases { vital, combat, support }: Bases) -> Self {
        Self { vital: Map(vital.0), combat: Map(combat.0), support: Map(support.0) }
    }
}

impl From<&BasesByGroup> for Bases {
    fn from(current: &BasesByGroup) -> Self {
        let BasesByGroup { vital, combat, support } = current.clone();
        Self { vital: Pairs(vital.0), combat: Pairs(combat.0), support: Pairs(support.0) }
    }
}

impl From<AttributeSnapshot> for AttributeData {
    fn from(AttributeSnapshot { format, schema, attributes }: AttributeSnapshot) -> Self {
        Self { format, schema, attributes: attributes.into(), ..Self::default() }
    }
}

impl From<&AttributeData> for AttributeSnapshot {
    fn from(data: &AttributeData) -> Self {
        Self { format: data.format, schema: data.schema, attributes: (&data.attributes).into() }
    }
}

impl From<EntitySnapshot> for EntityData {
    fn from(old: EntitySnapshot) -> Self {
        let mut names = Names::default();
        let record = old.state.upgrade(&mut |text| names.intern(&text));
        Self {
            format: old.format,
            schema: old.schema,
            attributes: old.attributes.into(),
            state: Named { names, record },
            cast_timing: old
                .cast_timing
                .map(|Timing { cast, channel }| CastTiming { cast, channel }),
            ..Self::default()
        }
    }
}

impl From<&EntityData> for EntitySnapshot {
    fn from(data: &EntityData) -> Self {
        let timing = data.cast_timing.clone();
        Self {
            format: data.format,
            schema: data.schema,
            attributes: (&data.attributes).into(),
            state: Record::downgrade(&data.state.record, &data.state.names),
            cast_timing: timing.map(|CastTiming { cast, channel }| Timing { cast, channel }),
        }
    }
}

impl EntitySnapshot {
    /// The part of a snapshot that formats 1 to 4 have a place for.
    pub(in crate::save) fn part_of(data: &EntityData) -> EntityData {
        Self::from(data).into()
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::Operation::{Add, AddFinal, Multiply, Override, Percent};

    #[test]
    fn the_operations_that_saves_share_with_the_rules_keep_their_positions() {
        let bytes = postcard::to_allocvec(&[Add, Percent, Multiply, AddFinal, Override]);
        assert_eq!(bytes.unwrap(), [0, 1, 2, 3, 4]);
    }
}
