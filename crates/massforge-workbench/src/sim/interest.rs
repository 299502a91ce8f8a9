//! Which kinds of event a scenario's figures need. Two of them are half of all, and most rules need neither.

use massforge::{Document, EventKind, EventKinds, KeyPath};
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::credit::Credits;

/// The keys by which an attribute follows others.
const BOUNDS: [&str; 3] = ["min", "max", "formula"];

/// `document` has the rules and the scenario. Without one, any kind may be needed.
pub fn kinds(document: Option<&Document>) -> EventKinds {
    use EventKind::*;
    let amounts = Damaged | Healed | AttributeChanged;
    let lives = Spawned | Died | Revived | Despawned;
    let all = amounts | lives | Refused | Warning | EventKinds::from_iter(Credits::KINDS);
    all.without(document.and_then(needless).unwrap_or_default())
}

/// It goes by the words that the file has anywhere, so a doubt only costs time.
fn needless(document: &Document) -> Option<EventKinds> {
    let mut file: Map<String, Value> = document.get(&KeyPath::root()).ok()?;
    let attributes = file.remove("attributes")?;
    let mut words = FxHashSet::default();
    file.values().for_each(|table| gather(table, &mut words));
    let definitions = attributes.as_object()?.values().filter_map(Value::as_object).flatten();
    let unbounded = definitions.filter(|(key, _)| !BOUNDS.contains(&key.as_str()));
    unbounded.for_each(|(_, value)| gather(value, &mut words));
    let has_any = |list: &[&str]| list.iter().any(|word| words.contains(word));
    if has_any(&["travel", "reload"]) {
        return None;
    }
    // Only a hit, a heal, a revival and a restore change an attribute without naming it.
    let mut lethal = attributes.as_object()?.iter().filter(|(_, it)| it["lethal"] == true);
    let is_written = has_any(&["revive", "restore"])
        || lethal.any(|(name, _)| !is_untouched(name, &attributes, &words));
    let acts_on_activation = has_any(&["while_active", "began_ability"]);
    let unused =
        [(EventKind::AttributeChanged, is_written), (EventKind::Activated, acts_on_activation)];
    Some(unused.into_iter().filter(|(_, is_needed)| !is_needed).map(|(kind, _)| kind).collect())
}

/// Every key and text, but for the values that something spawns with.
fn gather<'a>(value: &'a Value, words: &mut FxHashSet<&'a str>) {
    match value {
        Value::String(text) => _ = words.insert(text),
        Value::Array(items) => items.iter().for_each(|item| gather(item, words)),
        Value::Object(table) => {
            for (key, value) in table {
                words.insert(key);
                if key != "attributes" || !value.as_object().is_some_and(is_flat) {
                    gather(value, words);
                }
            }
        }
        _ => {}
    }
}

/// A definition may be called `attributes` too, but one that does anything has a list in it.
fn is_flat(table: &Map<String, Value>) -> bool {
    table.values().all(|value| value.is_number() || value.is_string())
}

/// Whether nothing names the attribute, and its bounds are numbers or attributes of the same kind.
/// Rules that compile have no cycle of those.
fn is_untouched(name: &str, attributes: &Value, words: &FxHashSet<&str>) -> bool {
    let Some(definition) = attributes.get(name) else { return false };
    let is_fixed = |key| match &definition[key] {
        Value::String(other) => is_untouched(other, attributes, words),
        _ => true,
    };
    !words.contains(name) && BOUNDS.into_iter().all(is_fixed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_followed_if_anything_but_hits_and_heals_could_make_one() {
        let is_needless = |more: &str| {
            let rules = format!(
                r#"attributes.health = {{ max = "limit", lethal = true }}
                attributes.limit = {{}}
                templates.orc.attributes = {{ health = 5, limit = 5 }}
                abilities.hit = {{ cost = {{ mana = 1 }}, on_execute = [{{ damage = "target.health / 2" }}] }}
                {more}"#
            );
            let kinds = needless(&Document::from_toml(&rules).unwrap());
            kinds.is_some_and(|kinds| kinds.contains(EventKind::AttributeChanged))
        };
        assert!(is_needless(""));
        for more in [
            "abilities.bleed.cost = { health = 1 }",
            r#"abilities.attributes.on_execute = [{ add = "health", amount = 1 }]"#,
            r#"effects.frail.modifiers = [{ attribute = "limit", add = -1 }]"#,
            r#"templates.troll.regen = [{ attribute = "health", per_second = 1 }]"#,
            r#"attributes.rage.thresholds = [{ above = 9, on_enter = [{ set = "health", amount = 1 }] }]"#,
            "abilities.raise.on_execute = [{ revive = 1 }]",
            r#"scenario.steps = [{ travel = true, rules = "other.toml" }]"#,
        ] {
            assert!(!is_needless(more), "{more}");
        }
    }
}
