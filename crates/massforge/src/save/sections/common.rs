//! The values that several sections hold: entities, parties, places and timers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::handles::{Entity, Point, Row, SourceId, Who};
use crate::number::Number;
use crate::save::codec::{Field, Names, Undecodable, Unpacker, pack_uint, record};
use crate::save::error::{Flaw, SaveError, ensure};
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
        /// A tagged or flattened type claims to be readable, whatever it is read from.
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "an entity's index and serial, such as `3v1`")]
        enum Either {
            Text(String),
            Parts(u32, u32),
        }
        let either = match deserializer.is_human_readable() {
            true => Either::deserialize(deserializer)?,
            false => Deserialize::deserialize(deserializer)
                .map(|(index, serial)| Either::Parts(index, serial))?,
        };
        match either {
            Either::Text(text) => {
                parse_entity(&text).ok_or_else(|| serde::de::Error::custom(not_an_entity(&text)))
            }
            Either::Parts(index, serial) => Ok(Self::new(index, serial)),
        }
    }
}

/// What readable formats show of an entity. Nobody is `0v0`.
#[derive(Default, PartialEq)]
pub(in crate::save) struct WhoText(Who);

impl Serialize for WhoText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedEntity(self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for WhoText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedEntity::deserialize(deserializer).map(|saved| Self(saved.who()))
    }
}

impl SavedEntity {
    /// Serial 0 is nobody, whatever the index.
    #[inline]
    pub(in crate::save) fn who(self) -> Who {
        if self.0.is_nobody() { Who::NOBODY } else { self.0 }
    }
}

impl Field for Who {
    type Text = WhoText;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.is_nobody()
    }

    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        (self.row.0, self.serial).pack(out);
    }

    #[inline(always)]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        let mut parts = (0_u32, 0_u32);
        parts.unpack(from)?;
        *self = SavedEntity::new(parts.0, parts.1).who();
        Ok(())
    }

    fn to_text(&self, _: &Names) -> WhoText {
        WhoText(*self)
    }

    fn from_text(text: WhoText, _: &mut Names) -> Self {
        text.0
    }
}

/// What holds a record, which decides how it may refer to other entities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::save) enum Holder {
    Snapshot,
    World,
}

/// An effect's source or a cast's target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::save) enum Party {
    #[default]
    Nobody,
    /// The entity whose record it is.
    Itself,
    /// In a world save.
    Entity(Who),
    /// A snapshot's cast target, with the project's reference to it if there is one.
    Outside(Option<SourceId>),
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::save) enum PartyText {
    #[default]
    Nobody,
    Itself,
    Entity(WhoText),
    Outside(Option<SourceId>),
    /// Outside with no reference, for formats such as TOML that have no null.
    Anyone,
}

impl Field for Party {
    type Text = PartyText;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        matches!(self, Self::Nobody)
    }

    #[inline]
    fn pack(&self, out: &mut Vec<u8>) {
        match self {
            Self::Nobody => pack_uint(0, out),
            Self::Itself => pack_uint(1, out),
            Self::Entity(who) => (2_u32, *who).pack(out),
            Self::Outside(reference) => (3_u32, *reference).pack(out),
        }
    }

    #[inline]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        *self = match from.uint()? {
            0 => Self::Nobody,
            1 => Self::Itself,
            2 => Self::Entity(Field::unpacked(from)?),
            3 => Self::Outside(Field::unpacked(from)?),
            _ => return Err(Undecodable::OutOfRange),
        };
        Ok(())
    }

    fn to_text(&self, _: &Names) -> PartyText {
        match *self {
            Self::Nobody => PartyText::Nobody,
            Self::Itself => PartyText::Itself,
            Self::Entity(who) => PartyText::Entity(WhoText(who)),
            Self::Outside(None) => PartyText::Anyone,
            Self::Outside(reference) => PartyText::Outside(reference),
        }
    }

    fn from_text(text: PartyText, _: &mut Names) -> Self {
        match text {
            PartyText::Nobody => Self::Nobody,
            PartyText::Itself => Self::Itself,
            PartyText::Entity(who) => Self::Entity(who.0),
            PartyText::Outside(reference) => Self::Outside(reference),
            PartyText::Anyone => Self::Outside(None),
        }
    }
}

record! {
    #[derive(Copy)]
    struct Timer {
        0 remaining: Time,
        /// The full length, as last evaluated.
        1 total: Time,
    }

    #[derive(Copy)]
    struct PlaceRecord {
        0 x?: Number,
        1 y?: Number,
        2 z?: Number,
    }
}

impl From<Point> for PlaceRecord {
    fn from(Point { x, y, z }: Point) -> Self {
        Self { x, y, z }
    }
}

impl From<PlaceRecord> for Point {
    fn from(PlaceRecord { x, y, z }: PlaceRecord) -> Self {
        Self { x, y, z }
    }
}

impl Timer {
    pub(super) fn validate_running(self) -> Result<(), Flaw> {
        ensure(
            self.remaining > Time::ZERO && self.total > Time::ZERO,
            "a running timer's `remaining` and `total` must be above 0",
        )
    }
}
