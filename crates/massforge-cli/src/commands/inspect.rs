//! `massforge inspect`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use massforge::Save;
use massforge_workbench::Error;
use massforge_workbench::text::{escape_controls, grouped};

use crate::digest::Digest;
use crate::exit::Verdict;
use crate::files;
use crate::terminal::Stdout;

/// Show what is in a snapshot or a world save, binary or JSON
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge run fight.toml --save fight.save
  massforge inspect fight.save")]
pub struct Inspect {
    /// The save
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Print all of it as JSON, which loads as a save too
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn execute(self) -> Result<Verdict, Error> {
        let unreadable = |error| files::save_error("read", &self.file, error);
        let save = Save::read(&self.file).map_err(unreadable)?;
        let json = save.to_json().map_err(unreadable)?;
        if self.json {
            Stdout::print(escape_controls(json.trim_end()))?;
        } else {
            let digest: Digest = serde_json::from_str(&json).map_err(Error::new)?;
            Stdout::print(format_args!("{}\n{digest}", heading(&save)))?;
        }
        Ok(Verdict::Held)
    }
}

fn heading(save: &Save) -> String {
    let extent = match save {
        Save::World(world) => {
            let noun = if world.entity_count() == 1 { "entity" } else { "entities" };
            format!(": {} {noun} at {}", grouped(world.entity_count()), world.time())
        }
        _ => String::new(),
    };
    format!("{}, format {}, schema {}{extent}", save.kind(), save.format(), save.schema())
}
