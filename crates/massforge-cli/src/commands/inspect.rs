//! `massforge inspect`.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread;

use clap::{Args, ValueHint};
use massforge::Save;
use massforge_workbench::text::{escape_controls, grouped};
use massforge_workbench::{Error, Output};

use crate::digest::Digest;
use crate::exit::Verdict;
use crate::files::{self, Kind};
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
    /// Write that JSON to this file. Only a save is replaced
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "json")]
    output: Option<PathBuf>,
}

impl Inspect {
    pub fn execute(self) -> Result<Verdict, Error> {
        let unreadable = |error| files::save_error("read", &self.file, error);
        let save = Save::read(&self.file).map_err(unreadable)?;
        if let Some(output) = &self.output {
            return Kind::Save.deliver(Some(output), &save.to_json().map_err(unreadable)?);
        }
        let mut out = Stdout::new();
        // The JSON of a crowd is several times the size of its save, so it is never held whole.
        let (reader, writer) = io::pipe()?;
        thread::scope(|scope| {
            let writing = scope.spawn(|| {
                let mut writer = BufWriter::new(writer);
                if self.json {
                    save.write_json(&mut writer)?;
                } else {
                    serde_json::to_writer(&mut writer, &save)?;
                }
                writer.flush()
            });
            let json = BufReader::new(reader);
            if self.json {
                json.lines()
                    .try_for_each(|line| line.map(|line| out.line(&escape_controls(&line))))?;
            } else {
                let digest: Digest = serde_json::from_reader(json)?;
                out.line(&format_args!("{}\n{digest}", heading(&save)));
            }
            writing.join().unwrap_or_else(|panic| resume_unwind(panic))
        })?;
        out.close()?;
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
