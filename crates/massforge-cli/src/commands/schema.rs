//! `massforge schema`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use massforge_workbench::{Error, schema};

use crate::exit::Verdict;
use crate::files::Kind;

/// Print a JSON Schema of rules files, so that an editor can complete and check them
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge schema --output massforge.schema.json

Then make `#:schema ./massforge.schema.json` the first line of the rules file.")]
pub struct Schema {
    /// Write it to this file. Only a massforge schema is replaced
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
}

impl Schema {
    pub fn execute(self) -> Result<Verdict, Error> {
        Kind::Schema.deliver(self.output.as_deref(), &format!("{:#}\n", schema()))
    }
}
