//! `massforge schema`.

use clap::Args;
use massforge_workbench::Error;

use crate::exit::Verdict;
use crate::terminal::Stdout;

/// Print a JSON Schema of rules files, so that an editor can complete and check them
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge schema > massforge.schema.json

Then make `#:schema ./massforge.schema.json` the first line of the rules file.")]
pub struct Schema {}

impl Schema {
    pub fn execute(self) -> Result<Verdict, Error> {
        let schema = massforge_workbench::schema();
        Stdout::print(format_args!("{schema:#}"))?;
        Ok(Verdict::Held)
    }
}
