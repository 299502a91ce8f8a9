//! `massforge schema`.

use clap::Args;
use massforge::spec::RulesSpec;
use massforge_fight::RotationLine;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::failure::{Failure, Verdict};
use crate::output::Stdout;
use crate::scenario;

/// Print a JSON Schema of rules files, so that an editor can complete and check them
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge schema > massforge.schema.json

Then make `#:schema ./massforge.schema.json` the first line of the rules file.")]
pub struct Schema {}

impl Schema {
    pub fn execute(self) -> Result<Verdict, Failure> {
        // Draft 7 is the one that TOML editors support best.
        let mut generator = SchemaSettings::draft07().into_generator();
        let scenario = scenario::schema(&mut generator);
        let rotation = generator.subschema_for::<Vec<RotationLine>>();
        let mut schema = generator.into_root_schema_for::<RulesSpec>().to_value();
        schema["title"] = "massforge rules".into();
        schema["properties"]["scenario"] = scenario;
        schema["definitions"]["TemplateSpec"]["properties"]["rotation"] = rotation.into();
        remove_nulls(&mut schema);
        Stdout::print(format_args!("{schema:#}"))?;
        Ok(Verdict::Held)
    }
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
