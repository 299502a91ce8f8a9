//! The rules that a stretch of a scenario is checked against.

use massforge::{Document, KeyPath, Rules};
use massforge_fight::Rotations;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::mistakes::Mistakes;

/// One rules file, as steps need to know it.
#[derive(Debug, Default)]
pub struct Edition {
    /// If the file has mistakes this is only its outline, or nothing, and the scenario never runs.
    pub rules: Option<Rules>,
    pub rotations: Rotations,
    /// Whether the file sets `advance_budget`. If not, a play runs its time to the end.
    pub sets_budget: bool,
    /// The inputs that each ability declares.
    pub(super) inputs: FxHashMap<String, Vec<String>>,
}

/// Each file is compiled once.
impl PartialEq for Edition {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Edition {
    pub(super) fn compile(document: &Document, mistakes: &mut Mistakes) -> Self {
        let rules = document.rules().map_err(|error| mistakes.extend(error));
        let rotations = rules.as_ref().ok().and_then(|rules| {
            Rotations::from_document(document, rules).map_err(|error| mistakes.extend(error)).ok()
        });
        let rotations = rotations.unwrap_or_default();
        let abilities = KeyPath::root().key("abilities");
        let inputs = keys(document, &abilities).map(|name| {
            let inputs = keys(document, &abilities.key(&name).key("inputs")).collect();
            (name, inputs)
        });
        Self {
            rules: rules.ok().or_else(|| outline(document)),
            rotations,
            sets_budget: document.contains(&KeyPath::root().key("limits").key("advance_budget")),
            inputs: inputs.collect(),
        }
    }
}

fn keys(document: &Document, path: &KeyPath) -> impl Iterator<Item = String> {
    document.keys(path).into_iter().flatten().map(str::to_owned)
}

/// Rules with a broken file's names and little else, so that a scenario's mistakes show along with the file's.
fn outline(document: &Document) -> Option<Rules> {
    let root = KeyPath::root();
    let each = |path: KeyPath, definition: &dyn Fn(KeyPath) -> Value| {
        let entries = keys(document, &path).map(|name| (name.clone(), definition(path.key(&name))));
        entries.collect::<Map<_, _>>()
    };
    let empty = |table| each(root.key(table), &|_| json!({}));
    let as_written = |key, or| document.get(&root.key(key)).unwrap_or(or);
    let effect =
        |path: KeyPath| json!({ "duration": 1, "inputs": each(path.key("inputs"), &|_| json!(0)) });
    let spec = json!({
        "attributes": each(root.key("attributes"), &|_| json!({ "lethal": true })),
        "abilities": empty("abilities"),
        "templates": empty("templates"),
        "damage": empty("damage"),
        "effects": each(root.key("effects"), &effect),
        "cooldown_groups": each(root.key("cooldown_groups"), &|_| json!(1)),
        "clocks": each(root.key("clocks"), &|_| json!({ "rate": 0 })),
        "curves": each(root.key("curves"), &|_| json!([[0, 0]])),
        "events": as_written("events", json!([])),
        "host": as_written("host", json!({})),
    });
    Rules::from_spec(&serde_json::from_value(spec).ok()?).ok()
}
