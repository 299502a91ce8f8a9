//! The leaves of a spec that plain types cannot express.

use std::fmt;

use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::number::Number;
use crate::scalar_serde::{NumberVisitor, visit_json_number};
use crate::time::Time;

/// A number, or the text of a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// A plain number.
    Number(Number),
    /// A formula such as `"10 * stacks"`, or a time such as `"3s"`.
    Formula(String),
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(whole: i32) -> Self {
        Self::Number(whole.into())
    }
}

impl From<u32> for Value {
    fn from(whole: u32) -> Self {
        Self::Number(whole.into())
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        Self::Number(time.as_secs_number())
    }
}

impl From<String> for Value {
    fn from(formula: String) -> Self {
        Self::Formula(formula)
    }
}

impl From<&str> for Value {
    fn from(formula: &str) -> Self {
        Self::Formula(formula.to_owned())
    }
}

/// Writes the value as a formula.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Formula(text) => text.fmt(f),
        }
    }
}

/// The form for compact formats, which may not know a number from a string.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Value", rename_all = "snake_case")]
enum Tagged {
    Number(Number),
    Formula(String),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !serializer.is_human_readable() => Tagged::serialize(self, serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Formula(text) => text.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(ValueVisitor)
        } else {
            Tagged::deserialize(deserializer)
        }
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a formula in a string")
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<Value, E> {
        NumberVisitor.visit_i64(whole).map(Value::Number)
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<Value, E> {
        NumberVisitor.visit_u64(whole).map(Value::Number)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        NumberVisitor.visit_f64(value).map(Value::Number)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Value, A::Error> {
        visit_json_number(self, map)
    }

    /// A number with more digits than a float holds arrives as a string.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Ok(text.parse().map_or_else(|_| text.into(), Value::Number))
    }
}

/// Stands for a key whose value is accepted and dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct Ignored;

impl<'de> Deserialize<'de> for Ignored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_ignored_any(IgnoredAny)?;
        } else {
            deserializer.deserialize_unit_struct("Ignored", IgnoredAny)?;
        }
        Ok(Self)
    }
}

#[cfg(feature = "schema")]
mod schema {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    use super::{Ignored, Number, Time, Value};
    use crate::spec::Meta;

    macro_rules! leaves {
        ($($leaf:ident => $schema:tt)*) => {$(
            impl JsonSchema for $leaf {
                fn inline_schema() -> bool {
                    true
                }

                fn schema_name() -> Cow<'static, str> {
                    stringify!($leaf).into()
                }

                fn json_schema(_: &mut SchemaGenerator) -> Schema {
                    json_schema!($schema)
                }
            }
        )*};
    }

    leaves! {
        Number => { "type": ["number", "string"], "pattern": r"^[+-]?[0-9]*\.?[0-9]*$" }
        Time => { "type": ["number", "string"], "pattern": r"^ *[+-]?[0-9.]+ *(ms|s|min|h)? *$" }
        Value => { "type": ["number", "string"] }
        Ignored => {}
        Meta => {}
    }
}
