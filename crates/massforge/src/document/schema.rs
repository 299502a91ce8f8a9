//! The JSON Schema of a rules file: the spec's, with what the loader adds to it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::Document;
use super::inherit::{ABSTRACT, EXTENDS};
use super::params::PARAMS;
use super::sheet::{SheetKind, SheetSpec};
use crate::number::Number;
use crate::spec::{AbilitySpec, EffectSpec, LimitsSpec, RulesSpec, TemplateSpec};
use crate::time::Time;

/// The schema of a rules file, for editors. It also lets every number in the definitions that the
/// generator has so far be a formula, as [`Document::get`] does.
impl JsonSchema for Document {
    fn schema_name() -> Cow<'static, str> {
        "Document".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut rules = RulesSpec::json_schema(generator);
        let sheet = generator.subschema_for::<SheetSpec>();
        let patterns = [Number::json_schema(generator), Time::json_schema(generator)];
        let patterns: Vec<_> = patterns.iter().filter_map(|it| it.get("pattern")).collect();
        let number = Number::json_schema(generator);
        let params = |description| json!({ "description": description, "type": "object", "additionalProperties": number });

        let heirs =
            [EffectSpec::schema_name(), AbilitySpec::schema_name(), TemplateSpec::schema_name()];
        for (name, definition) in generator.definitions_mut() {
            if *name != LimitsSpec::schema_name() {
                allow_formulas(definition, &patterns);
            }
            if heirs.contains(&name.into()) {
                let keys = &mut definition["properties"];
                keys[EXTENDS] = json!({
                    "description": "A definition of the same kind, whose keys this one inherits.",
                    "type": "string",
                });
                keys[ABSTRACT] = json!({
                    "description": "Whether it is only for extending, and has no ID.",
                    "type": "boolean",
                });
                keys[PARAMS] = params("Numbers that its formulas read as `param.NAME`.");
            }
        }
        let keys = rules.ensure_object().entry("properties").or_insert(json!({}));
        allow_formulas(&mut keys["curves"], &patterns);
        keys[PARAMS] = params("Numbers that any formula reads as `param.NAME`.");
        for kind in SheetKind::ALL {
            keys[kind.key()] = json!({
                "description": format!("Sheets of {}, relative to this file.", kind.table()),
                "type": "array",
                "items": { "anyOf": [{ "type": "string" }, sheet] },
            });
        }
        rules
    }
}

/// Lets a string stand for each whole number, and drops the patterns of numbers and times.
fn allow_formulas(schema: &mut Value, patterns: &[&Value]) {
    match schema {
        Value::Object(entries) => {
            entries.retain(|key, value| key != "pattern" || !patterns.contains(&&*value));
            for (key, value) in entries {
                match (key.as_str(), value) {
                    ("version", _) => {}
                    ("type", value) if *value == "integer" => *value = json!(["integer", "string"]),
                    ("type", Value::Array(types)) if types.contains(&json!("integer")) => {
                        types.retain(|other| other != "string");
                        types.push(json!("string"));
                    }
                    (_, value) => allow_formulas(value, patterns),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| allow_formulas(item, patterns)),
        _ => {}
    }
}
