//! The JSON Schema of rules files, from the types that read them.

use massforge::Document;
use massforge::spec::ActionSpec;
use massforge_fight::RotationLine;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::read::{FightOptions, Header, Slicing, step_verbs};
use super::step::{
    Answer, ExpectStep, RestoreStep, SaveAttributesStep, SaveStep, SpawnStep, SummonsStep, UseStep,
};

/// The JSON Schema of a rules file, with its `[scenario]`.
pub fn schema() -> Value {
    // Draft 7 is the one that TOML editors support best.
    let mut generator = SchemaSettings::draft07().into_generator();
    let scenario = scenario(&mut generator);
    let rotation = generator.subschema_for::<Vec<RotationLine>>();
    let mut reaction = generator.subschema_for::<massforge::Time>().to_value();
    reaction["description"] =
        "In a fight, the time from when it can use a line until it does.".into();
    let mut schema = generator.into_root_schema_for::<Document>().to_value();
    schema["title"] = "massforge rules".into();
    schema["properties"]["scenario"] = scenario;
    schema["definitions"]["TemplateSpec"]["properties"]["rotation"] = rotation.into();
    schema["definitions"]["TemplateSpec"]["properties"]["reaction"] = reaction;
    remove_nulls(&mut schema);
    schema
}

/// TOML has no null, so an editor must not offer one.
fn remove_nulls(schema: &mut Value) {
    match schema {
        Value::Object(entries) => {
            entries.retain(|_, entry| !entry.is_null());
            entries.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| item != "null" && item["type"] != "null");
            items.iter_mut().for_each(remove_nulls);
        }
        _ => {}
    }
}

fn properties<T: JsonSchema>(generator: &mut SchemaGenerator) -> Map<String, Value> {
    match T::json_schema(generator).remove("properties") {
        Some(Value::Object(properties)) => properties,
        _ => Map::new(),
    }
}

/// A step offers the keys of every kind of step, and leaves it to `check` to say which go together.
fn scenario(generator: &mut SchemaGenerator) -> Value {
    let steps = json!({ "type": "array", "items": { "$ref": "#/definitions/Step" } });
    let mut keys: Map<_, _> = step_verbs().map(|verb| (verb.to_owned(), json!({}))).collect();
    // Where two kinds share a key, the later one accepts more.
    keys.extend(properties::<SpawnStep>(generator));
    keys.extend(properties::<SummonsStep>(generator));
    keys.extend(properties::<SaveStep>(generator));
    keys.extend(properties::<SaveAttributesStep>(generator));
    keys.extend(properties::<RestoreStep>(generator));
    keys.extend(properties::<UseStep>(generator));
    keys.extend(properties::<ExpectStep>(generator));
    keys.extend(properties::<FightOptions>(generator));
    keys.extend(properties::<Slicing>(generator));
    keys.extend(properties::<ActionSpec>(generator));
    let text = |description| json!({ "type": "string", "description": description });
    keys.extend([
        ("on".into(), text("The entity, crowd or `area:NAME` that receives it.")),
        ("by".into(), text("The entity that does it.")),
        ("as".into(), text("The name that later steps know the result by.")),
        ("outcome".into(), json!({ "enum": Vec::from_iter(Answer::all().map(Answer::name)) })),
        ("fight".into(), json!({
            "description": "Each team's name, with the entity, crowd or list of them that is on it.",
            "type": "object",
            "additionalProperties": { "type": ["string", "array"], "items": { "type": "string" } },
        })),
        ("rules".into(), text("The rules file that a `travel` or a `reload` changes to.")),
        ("edits".into(), json!({
            "description": "The values that a `reload` changes, each as `KEY=VALUE`.",
            "type": "array",
            "items": { "type": "string" },
        })),
        ("retune".into(), json!({
            "description": "Brings a reload's changed defaults and templates to the entities that exist.",
            "type": "boolean",
        })),
        ("steps".into(), steps.clone()),
    ]);
    generator
        .definitions_mut()
        .insert("Step".into(), json!({ "type": "object", "properties": keys }));
    let mut header = properties::<Header>(generator);
    header.insert("steps".into(), steps);
    json!({
        "description": "What `massforge run` plays.",
        "type": "object",
        "properties": header,
        "additionalProperties": false,
    })
}
