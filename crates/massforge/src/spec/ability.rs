//! Abilities, and the cooldown groups that they share.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::choices::{Commit, Targeting};
use super::{ActionSpec, Meta, Value};
use crate::number::Number;

table! {
    /// Something that an entity can use once it has been granted.
    AbilitySpec {
        /// Raise this to refuse saves made in the middle of an older cast. The default is 1.
        version: count u32,
        /// What the ability is, for triggers.
        labels: list String,
        /// Whom it can be used on.
        targeting: plain Targeting,
        /// The numbers that a caller may pass, with their defaults.
        inputs: map Number,
        /// What it takes from the caster's base values.
        cost: map Value,
        /// The time before it can be used again.
        cooldown: optional Value,
        /// The caster's clock that times the cooldown and the recharge. The default is `default`.
        cooldown_clock: optional String,
        /// The cooldown groups that it waits for and starts.
        groups: list String,
        /// How many uses it stores: a whole number, or a standing formula. It needs `recharge`.
        charges: optional Value,
        /// The time in which one charge returns.
        recharge: optional Value,
        /// The time from activation to execution.
        cast: optional Value,
        /// How long it goes on after execution.
        channel: optional Value,
        /// The caster's clock that times the cast and the channel. The default is `default`.
        cast_clock: optional String,
        /// How many times the channel pulses.
        pulses: count u32,
        /// When a cast takes its cost, cooldown and charge.
        commit: plain Commit,
        /// Tags that the caster needs, all of them.
        requires: list String,
        /// Tags that stop the caster from using it.
        blocked_by: list String,
        /// A condition for using it.
        usable_when: optional Value,
        /// Whether the grant and the conditions are asked again at the cast's end and before each pulse.
        recheck: plain bool,
        /// Tags that cancel the cast or channel when the caster gains one.
        interrupted_by: list String,
        /// Whether it ignores the `interrupt` action.
        uninterruptible: plain bool,
        /// Whether this instant ability may be used during a cast or channel.
        while_busy: plain bool,
        /// Whether a client may ask its server to use or cancel it.
        open_to_clients: plain bool,
        /// Lasting effects that the caster holds until the cast and channel end.
        while_active: list String,
        /// Runs when the cast ends, or at once if there is none.
        on_execute: list ActionSpec,
        /// Runs at each pulse of the channel.
        on_pulse: list ActionSpec,
        /// A tooltip. Each `{formula}` in it is evaluated on request, and `{{` and `}}` are braces.
        text: optional String,
        /// Anything at all, such as a title and an icon. The engine only hands it to the host.
        meta: optional Meta,
        /// Former IDs, under which older saves still load.
        renamed_from: list String,
    }
}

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
