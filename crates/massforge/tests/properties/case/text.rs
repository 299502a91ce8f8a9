//! A case as a scenario file, which `massforge run` can replay.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Call, Case, RuleSet, Seat};

fn says_nothing(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(false)) || value.as_array().is_some_and(Vec::is_empty)
}

/// The value without the keys that are at their defaults.
fn pruned(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(pruned).collect(),
        Value::Object(fields) => {
            let said = fields.into_iter().filter(|(_, field)| !says_nothing(field));
            said.map(|(key, field)| (key, pruned(field))).collect()
        }
        leaf => leaf,
    }
}

fn tree(value: impl Serialize) -> Value {
    pruned(json!(value))
}

/// The same thing in one of the engine's `spec` types, unless shrinking has left it no such shape.
pub fn to_spec<T: DeserializeOwned>(value: impl Serialize) -> Option<T> {
    serde_json::from_value(tree(value)).ok()
}

fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(key, field)| format!("{key} = {}", inline(field)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        leaf => leaf.to_string(),
    }
}

/// The rules as TOML, one definition a line.
pub fn rules_text(rules: &RuleSet) -> String {
    let mut text = String::new();
    for (section, value) in tree(rules).as_object().into_iter().flatten() {
        match value.as_object().filter(|_| !matches!(section.as_str(), "limits" | "heal")) {
            Some(entries) => text.extend(
                entries
                    .iter()
                    .map(|(name, entry)| format!("{section}.{name} = {}\n", inline(entry))),
            ),
            None => text += &format!("{section} = {}\n", inline(value)),
        }
    }
    text
}

impl Serialize for Seat {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_char(char::from(b'a' + self.0 as u8))
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = match self {
            Self::Spawn { template, seat, source_id } => {
                tree(json!({ "spawn": template, "as": seat, "source_id": source_id }))
            }
            Self::Despawn(seat) => json!({ "despawn": seat }),
            Self::RefreshAuras(seat) => json!({ "refresh_auras": seat }),
            Self::Act { action, on, by, queued } => {
                let mut step = json!(action);
                (step["on"], step["by"], step["queued"]) = (json!(on), json!(by), json!(queued));
                pruned(step)
            }
            Self::Use { ability, by, on, queued } => {
                tree(json!({ "use": ability, "by": by, "on": on, "queued": queued }))
            }
            Self::Tick(delta) => json!({ "tick": delta.to_string() }),
            Self::Advance(delta) => json!({ "advance": delta.to_string() }),
            Self::Flush => json!({ "flush": true }),
            Self::Pause(paused) => json!({ "pause": paused }),
            Self::Hold(held) => json!({ "hold": held }),
            Self::Dilate(dilation) => json!({ "dilation": dilation.to_f64() }),
        };
        f.write_str(&inline(&step))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n[scenario]\nseed = {}\nsteps = [", rules_text(&self.rules), self.seed)?;
        self.calls.iter().try_for_each(|call| writeln!(f, "  {call},"))?;
        f.write_str("]")
    }
}
