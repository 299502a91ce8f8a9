//! The engine's tables of verbs, events and reasons as a JSON Schema, from which the build makes types.

use massforge::spec::ActionSpec;
use massforge::{CancelReason, EventKind, Refusal, RemovalReason, Warning};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use wasm_bindgen::prelude::*;

use crate::answers::{HAVE_INPUTS, HAVE_LABELS};

#[wasm_bindgen(js_name = tablesSchema)]
pub fn tables_schema() -> String {
    let mut schema =
        SchemaSettings::draft07().into_generator().into_root_schema_for::<ActionSpec>();
    schema.insert("title".into(), "Action".into());
    let mut schema = schema.to_value();
    let definitions = &mut schema["definitions"];
    definitions["EventDetail"] =
        json!({ "anyOf": Vec::from_iter(EventKind::ALL.iter().map(event)) });
    definitions["Refusal"] = json!({ "enum": Refusal::ALL });
    definitions["CancelReason"] = json!({ "enum": CancelReason::ALL });
    definitions["RemovalReason"] = json!({ "enum": RemovalReason::ALL });
    definitions["Warning"] = json!({ "enum": Warning::ALL });
    schema.to_string()
}

fn event(kind: &EventKind) -> Value {
    let (mut properties, mut required) = (Map::new(), vec!["type"]);
    properties.insert("type".into(), json!({ "const": kind, "description": kind.description() }));
    for (&name, written) in kind.field_names().iter().zip(kind.field_types()) {
        let optional = written.strip_prefix("Option<").and_then(|it| it.strip_suffix('>'));
        required.extend(optional.is_none().then_some(name));
        properties.insert(name.into(), json!({ "tsType": field(optional.unwrap_or(written)) }));
    }
    if HAVE_INPUTS.contains(kind) {
        properties.insert("inputs".into(), json!({ "tsType": "Record<string, number>" }));
        required.push("inputs");
    }
    if HAVE_LABELS.contains(kind) {
        properties.insert("labels".into(), json!({ "tsType": "string[]" }));
        required.push("labels");
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// The type of what `answers::field` gives. A name that TypeScript does not know stops the build.
fn field(rust_type: &str) -> &str {
    match rust_type {
        "Number" | "u32" => "number",
        "bool" => "boolean",
        "HostKey" => "bigint",
        "Tag" | "Cue" => "string",
        id if id.ends_with("Id") => "string",
        same => same,
    }
}
