//! A case as a scenario file, which `massforge run` can replay.

use std::fmt;

use massforge::Rules;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Call, Case, RuleSet, Seat, Upset};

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

impl RuleSet {
    /// The rules as TOML, one definition a line.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (section, value) in tree(self).as_object().into_iter().flatten() {
            match value.as_object().filter(|_| !matches!(section.as_str(), "limits" | "heal")) {
                Some(entries) => lines.extend(
                    entries.iter().map(|(name, it)| format!("{section}.{name} = {}", inline(it))),
                ),
                None => lines.push(format!("{section} = {}", inline(value))),
            }
        }
        lines.extend(self.more.iter().map(ToString::to_string));
        lines
    }

    /// The engine's rules, with some of those lines in place of their own.
    pub fn edited(&self, edits: &[String]) -> Result<Rules, String> {
        let key = |line: &str| line.split_once(" = ").map(|(key, _)| key.to_owned());
        let mut lines = self.lines();
        lines.retain(|line| edits.iter().all(|edit| key(edit) != key(line)));
        Rules::from_toml(&[&lines, edits].concat().join("\n")).map_err(|it| it.to_string())
    }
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
            Self::Upset(upset) => return upset.fmt(f),
        };
        f.write_str(&inline(&step))
    }
}

/// What no scenario can do is a comment.
impl fmt::Display for Upset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = match self {
            Self::Checkpoint => json!([{ "checkpoint": "latest" }]),
            Self::Rollback => json!([{ "rollback": "latest" }]),
            Self::Reload => json!([{ "reload": true }]),
            Self::Edit { edits, retune } => {
                let edits = Vec::from_iter(edits.iter().map(|it| it.replacen(" = ", "=", 1)));
                json!([{ "reload": true, "edits": edits, "retune": retune }])
            }
            Self::Copy { from, onto, queued } => json!([
                { "save": from, "as": "copy" },
                { "restore": "copy", "on": onto, "queued": queued },
            ]),
            _ => return write!(f, "# {self:?}"),
        };
        let steps = pruned(steps);
        f.write_str(&Vec::from_iter(steps.as_array().into_iter().flatten().map(inline)).join(", "))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = self.rules.lines().join("\n");
        writeln!(f, "{rules}\n\n[scenario]\nseed = {}\nsteps = [", self.seed)?;
        self.calls.iter().try_for_each(|call| writeln!(f, "  {call},"))?;
        f.write_str("]")
    }
}
