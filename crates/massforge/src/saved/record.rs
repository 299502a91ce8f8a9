//! An entity's state apart from its attributes, as every format holds it.
//!
//! A name is an `N`: its text, or its place in a world save's table. A time is counted from the
//! moment of saving, and is negative where a deadline has passed but its work still waits.
//!
//! The binary encoding goes by position. The fields and variants here, and their order, are frozen.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::SaveError;
use super::error::Flaw;
use super::shapes::{Key, Pairs};
use crate::handles::{Entity, Row, SourceId, Who};
use crate::number::Number;
use crate::rules::Operation;
use crate::time::Time;

/// An entity as a world save knows it. Unlike a handle, it may be stored beside that save.
///
/// It is written as an entity is, such as `3v1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SavedEntity(pub(crate) Who);

impl SavedEntity {
    /// The entity that had this [`index`](Entity::index) and [`serial`](Entity::serial).
    pub const fn new(index: u32, serial: u32) -> Self {
        Self(Who { row: Row(index), serial })
    }

    /// Its index.
    pub const fn index(self) -> u32 {
        self.0.row.0
    }

    /// Its serial.
    pub const fn serial(self) -> u32 {
        self.0.serial
    }

    pub(crate) fn of(who: Who) -> Option<Self> {
        (!who.is_nobody()).then_some(Self(who))
    }

    pub(crate) fn who(saved: Option<Self>) -> Who {
        saved.map(|saved| saved.0).filter(|who| !who.is_nobody()).unwrap_or(Who::NOBODY)
    }
}

impl From<Entity> for SavedEntity {
    fn from(entity: Entity) -> Self {
        Self(entity.who)
    }
}

impl fmt::Display for SavedEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.serial())
    }
}

impl FromStr for SavedEntity {
    type Err = SaveError;

    fn from_str(text: &str) -> Result<Self, SaveError> {
        parse_entity(text).ok_or_else(|| Flaw::new(not_an_entity(text)).into())
    }
}

fn parse_entity(text: &str) -> Option<SavedEntity> {
    let (index, serial) = text.split_once('v')?;
    Some(SavedEntity::new(index.parse().ok()?, serial.parse().ok()?))
}

fn not_an_entity(text: &str) -> String {
    format!("`{text}` is not an entity's index and serial, such as `3v1`")
}

impl Serialize for SavedEntity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            (self.index(), self.serial()).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for SavedEntity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer)
                .map(|(index, serial)| Self::new(index, serial));
        }
        let text = String::deserialize(deserializer)?;
        parse_entity(&text).ok_or_else(|| serde::de::Error::custom(not_an_entity(&text)))
    }
}

/// An effect's source or a cast's target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Party {
    Nobody,
    /// The entity whose record it is.
    Itself,
    /// In a world save.
    Entity(SavedEntity),
    /// A snapshot's cast target, with the project's reference to it if there is one.
    Outside(Option<SourceId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Timer {
    pub(crate) remaining: Time,
    /// The full length, as last evaluated.
    pub(crate) total: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "N: Deserialize<'de> + Key"))]
pub(crate) struct Record<N> {
    /// Only the counts that no instance or threshold holds.
    pub(crate) tags: Pairs<N, u32>,
    /// Those that are held, by attribute and place among its thresholds. Where a level reads its
    /// own threshold's tag, the values alone cannot tell.
    pub(crate) thresholds: Vec<(N, u32)>,
    pub(crate) abilities: Pairs<N, SavedAbility>,
    pub(crate) cooldown_groups: Pairs<N, Timer>,
    pub(crate) regeneration: Pairs<N, SavedFlow>,
    /// Oldest first.
    pub(crate) effects: Vec<SavedEffect<N>>,
    pub(crate) cast: Option<SavedCast<N>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedAbility {
    /// Other than by an effect.
    pub(crate) granted: bool,
    pub(crate) cooldown: Option<Timer>,
    /// `None` when they are full.
    pub(crate) charges: Option<SavedCharges>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedCharges {
    pub(crate) stored: u32,
    pub(crate) recharge: Timer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum SavedFlow {
    Interval {
        length: Time,
        elapsed: Time,
    },
    /// The part of a millionth that has been earned, out of a second's flicks.
    Continuous {
        remainder: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "N: Deserialize<'de> + Key"))]
pub(crate) struct SavedEffect<N> {
    pub(crate) effect: N,
    pub(crate) stacks: u32,
    pub(crate) source: Party,
    pub(crate) source_id: Option<SourceId>,
    /// Until it, or one of its stacks, next runs out. `None` if it is infinite.
    pub(crate) duration: Option<Timer>,
    /// With `expiry = "each"`, oldest stack first.
    pub(crate) stack_timers: Vec<Time>,
    pub(crate) pulse: Option<SavedPulse>,
    pub(crate) inputs: Pairs<N, Number>,
    pub(crate) captures: Pairs<N, Number>,
    /// One for each of the definition's, in its order.
    pub(crate) modifiers: Vec<SavedModifier<N>>,
    pub(crate) shield: Option<Number>,
    /// One for each of the definition's, by event, with the cooldown that it has left.
    pub(crate) triggers: Vec<(N, Time)>,
    pub(crate) held_by_cast: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedPulse {
    pub(crate) period: Time,
    pub(crate) next: Time,
    pub(crate) done: u32,
    /// Earned before the timing last changed.
    pub(crate) owed: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedModifier<N> {
    pub(crate) attribute: N,
    pub(crate) operation: Operation,
    /// `None` if it is live.
    pub(crate) amount: Option<Number>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "N: Deserialize<'de> + Key"))]
pub(crate) struct SavedCast<N> {
    pub(crate) ability: N,
    pub(crate) version: u32,
    pub(crate) target: Party,
    pub(crate) inputs: Pairs<N, Number>,
    pub(crate) committed: bool,
    pub(crate) channelling: bool,
    /// The lengths as evaluated at activation.
    pub(crate) cast: Time,
    pub(crate) channel: Time,
    /// When the cast ends and the channel begins.
    pub(crate) cast_ends: Time,
    pub(crate) pulses: u32,
    pub(crate) pulses_done: u32,
}

fn rename_all<N, M, V>(list: Vec<(N, V)>, name: &mut impl FnMut(N) -> M) -> Vec<(M, V)> {
    Pairs(list).rename(name).0
}

impl<N> Record<N> {
    pub(crate) fn rename<M>(self, name: &mut impl FnMut(N) -> M) -> Record<M> {
        Record {
            tags: self.tags.rename(name),
            thresholds: rename_all(self.thresholds, name),
            abilities: self.abilities.rename(name),
            cooldown_groups: self.cooldown_groups.rename(name),
            regeneration: self.regeneration.rename(name),
            effects: self.effects.into_iter().map(|effect| effect.rename(name)).collect(),
            cast: self.cast.map(|cast| cast.rename(name)),
        }
    }
}

impl<N> SavedEffect<N> {
    fn rename<M>(self, name: &mut impl FnMut(N) -> M) -> SavedEffect<M> {
        let modifier = |SavedModifier { attribute, operation, amount }| SavedModifier {
            attribute: name(attribute),
            operation,
            amount,
        };
        SavedEffect {
            modifiers: self.modifiers.into_iter().map(modifier).collect(),
            effect: name(self.effect),
            stacks: self.stacks,
            source: self.source,
            source_id: self.source_id,
            duration: self.duration,
            stack_timers: self.stack_timers,
            pulse: self.pulse,
            inputs: self.inputs.rename(name),
            captures: self.captures.rename(name),
            shield: self.shield,
            triggers: rename_all(self.triggers, name),
            held_by_cast: self.held_by_cast,
        }
    }
}

impl<N> SavedCast<N> {
    fn rename<M>(self, name: &mut impl FnMut(N) -> M) -> SavedCast<M> {
        SavedCast {
            ability: name(self.ability),
            version: self.version,
            target: self.target,
            inputs: self.inputs.rename(name),
            committed: self.committed,
            channelling: self.channelling,
            cast: self.cast,
            channel: self.channel,
            cast_ends: self.cast_ends,
            pulses: self.pulses,
            pulses_done: self.pulses_done,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::formula::Role;
    use crate::rules::Operation::{Add, AddFinal, Multiply, Override, Percent};

    #[test]
    fn enums_that_saves_share_with_the_rules_keep_their_positions() {
        let roles = [Role::Owner, Role::Source, Role::Target, Role::Other];
        let bytes = postcard::to_allocvec(&([Add, Percent, Multiply, AddFinal, Override], roles));
        assert_eq!(bytes.unwrap(), [0, 1, 2, 3, 4, 0, 1, 2, 3]);
    }
}
