//! Cooldown groups, which are written as a bare length unless they need a table.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Value;

/// A cooldown that abilities share: its length alone, or a table that adds former IDs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CooldownGroupSpec {
    /// How long the group stays on cooldown.
    pub cooldown: Value,
    /// Former IDs, under which older saves still load.
    pub renamed_from: Vec<String>,
}

/// A cooldown group with former IDs.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct GroupTable {
    /// How long the group stays on cooldown.
    cooldown: Value,
    /// Former IDs, under which older saves still load.
    #[serde(default)]
    renamed_from: Vec<String>,
}

impl GroupTable {
    fn into_spec(self) -> CooldownGroupSpec {
        CooldownGroupSpec { cooldown: self.cooldown, renamed_from: self.renamed_from }
    }
}

impl Default for CooldownGroupSpec {
    fn default() -> Self {
        0.into()
    }
}

impl<T: Into<Value>> From<T> for CooldownGroupSpec {
    fn from(cooldown: T) -> Self {
        Self { cooldown: cooldown.into(), renamed_from: Vec::new() }
    }
}

impl Serialize for CooldownGroupSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && self.renamed_from.is_empty() {
            return self.cooldown.serialize(serializer);
        }
        let Self { cooldown, renamed_from } = self.clone();
        GroupTable { cooldown, renamed_from }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CooldownGroupSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(GroupVisitor)
        } else {
            GroupTable::deserialize(deserializer).map(GroupTable::into_spec)
        }
    }
}

struct GroupVisitor;

fn bare<'de, E: de::Error>(length: impl IntoDeserializer<'de, E>) -> Result<CooldownGroupSpec, E> {
    Value::deserialize(length.into_deserializer()).map(CooldownGroupSpec::from)
}

impl<'de> Visitor<'de> for GroupVisitor {
    type Value = CooldownGroupSpec;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a length such as \"1.5s\", or a table with `cooldown`")
    }

    fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<CooldownGroupSpec, E> {
        bare(seconds)
    }

    fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<CooldownGroupSpec, E> {
        bare(seconds)
    }

    fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<CooldownGroupSpec, E> {
        bare(seconds)
    }

    fn visit_str<E: de::Error>(self, formula: &str) -> Result<CooldownGroupSpec, E> {
        bare(formula)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<CooldownGroupSpec, A::Error> {
        GroupTable::deserialize(MapAccessDeserializer::new(table)).map(GroupTable::into_spec)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for CooldownGroupSpec {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "CooldownGroupSpec".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let forms = [generator.subschema_for::<Value>(), generator.subschema_for::<GroupTable>()];
        schemars::json_schema!({ "anyOf": forms })
    }
}
