//! `massforge show`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use massforge_workbench::{Error, Setting};

use crate::exit::Verdict;
use crate::files;
use crate::terminal::Stdout;

/// Print a definition as it was resolved: with what it inherits, its params, and its tooltip
#[derive(Debug, Args)]
#[command(
    allow_missing_positional = true,
    after_help = "\
Example:
  massforge show venom
  massforge show game/rules.toml abilities.strike --owner knight"
)]
pub struct Show {
    /// A rules file
    #[arg(default_value = "rules.toml", value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// A definition's name, or its table and name as in effects.poison
    name: String,
    /// Replace a value of the file, as in params.level=3
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Setting>,
    /// Word the tooltip for an entity of this template, in place of the attributes' defaults
    #[arg(long, value_name = "TEMPLATE")]
    owner: Option<String>,
}

impl Show {
    pub fn execute(self) -> Result<Verdict, Error> {
        let mut project = files::project(&self.file)?;
        self.set.iter().try_for_each(|setting| project.set(setting).map(drop))?;
        Stdout::print(project.show(&self.name, self.owner.as_deref())?.trim_end())?;
        Ok(Verdict::Held)
    }
}
