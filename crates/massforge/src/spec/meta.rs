//! The host's own notes on a definition.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Map;
use crate::scalar_serde::JSON_NUMBER_KEY;

/// Any TOML value, which the engine only hands to the host. It serialises as the value that was written.
///
/// ```
/// use massforge::{Meta, Rules};
///
/// let rules = Rules::from_toml(r#"abilities.whip.meta = { icon = "whip.png", slot = 2 }"#)?;
/// let icon = rules.meta(rules.ability("whip")?).and_then(|meta| meta.get("icon"));
/// assert_eq!(icon.and_then(Meta::as_str), Some("whip.png"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Meta {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// A string, or a date or time as it was written.
    Text(String),
    /// An array.
    List(Vec<Meta>),
    /// A table, in the order it was written.
    Table(Map<Meta>),
}

impl Meta {
    /// The value of a key, if this is a table that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Table(table) = self { table.get(key) } else { None }
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// The form for compact formats, which do not say what sort of value comes next.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Meta")]
enum Tagged {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Meta>),
    Table(Map<Meta>),
}

impl Serialize for Meta {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !serializer.is_human_readable() => Tagged::serialize(self, serializer),
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::Float(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
            Self::List(value) => value.serialize(serializer),
            Self::Table(value) => value.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Meta {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(MetaVisitor)
        } else {
            Tagged::deserialize(deserializer)
        }
    }
}

struct MetaVisitor;

impl<'de> Visitor<'de> for MetaVisitor {
    type Value = Meta;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any TOML value")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Meta, E> {
        Ok(Meta::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Meta, E> {
        Ok(Meta::Integer(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Meta, E> {
        i64::try_from(value).map(Meta::Integer).map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Meta, E> {
        Ok(Meta::Float(value))
    }

    /// JSON writes a float that is not finite as null.
    fn visit_unit<E: de::Error>(self) -> Result<Meta, E> {
        Ok(Meta::Float(f64::NAN))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Meta, E> {
        Ok(Meta::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Meta, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Meta::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Meta, A::Error> {
        let table = Meta::Table(Map::deserialize(de::value::MapAccessDeserializer::new(table))?);
        match table.get(JSON_NUMBER_KEY).and_then(Meta::as_str) {
            Some(digits) => (digits.parse().map(Meta::Integer))
                .or_else(|_| digits.parse().map(Meta::Float))
                .map_err(de::Error::custom),
            None => Ok(table),
        }
    }
}
