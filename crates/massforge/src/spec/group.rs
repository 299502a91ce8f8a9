//! Cooldown groups, which are written as a bare length unless they need a table.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Value;

/// A cooldown that abilities share: its length alone, or a table that adds a clock or former IDs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CooldownGroupSpec {
    /// How long the group stays on cooldown.
    pub cooldown: Value,
    /// The clock that times it. The default is `default`.
    pub clock: Option<String>,
    /// Former IDs, under which older saves still load.
    pub renamed_from: Vec<String>,
}

/// A cooldown group with a clock or former IDs.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct GroupTable {
    /// How long the group stays on cooldown.
    cooldown: Value,
    /// The clock that times it. The default is `default`.
    #[serde(default)]
    clock: Option<String>,
    /// Former IDs, under which older saves still load.
    #[serde(default)]
    renamed_from: Vec<String>,
}

impl GroupTable {
    fn into_spec(self) -> CooldownGroupSpec {
        let Self { cooldown, clock, renamed_from } = self;
        CooldownGroupSpec { cooldown, clock, renamed_from }
    }
}

impl CooldownGroupSpec {
    /// Whether it is written as its length alone.
    pub(crate) fn is_bare(&self) -> bool {
        self.clock.is_none() && self.renamed_from.is_empty()
    }
}

impl Default for CooldownGroupSpec {
    fn default() -> Self {
        0.into()
    }
}

impl<T: Into<Value>> From<T> for CooldownGroupSpec {
    fn from(cooldown: T) -> Self {
        Self { cooldown: cooldown.into(), clock: None, renamed_from: Vec::new() }
    }
}

impl Serialize for CooldownGroupSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && self.is_bare() {
            return self.cooldown.serialize(serializer);
        }
        // TOML has no way to write a missing value.
        let has_clock = self.clock.is_some() || !serializer.is_human_readable();
        let mut table = serializer.serialize_struct("GroupTable", 2 + usize::from(has_clock))?;
        table.serialize_field("cooldown", &self.cooldown)?;
        if has_clock {
            table.serialize_field("clock", &self.clock)?;
        }
        table.serialize_field("renamed_from", &self.renamed_from)?;
        table.end()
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
