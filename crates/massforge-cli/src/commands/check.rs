//! `massforge check`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use massforge::Diagnostic;
use massforge_workbench::text::{counted, printable};
use massforge_workbench::{Error, Output, write_warnings};

use crate::exit::Verdict;
use crate::files;
use crate::terminal::{self, Stdout};

/// Find the mistakes in a rules file, and warn of what loads but cannot be meant
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge check rules.toml
  massforge check rules.toml --strict

The exit status is 2 if the file does not load.")]
pub struct Check {
    /// A rules file. Its `[scenario]`, if it has one, is checked but not played
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    strict: bool,
    /// In place of the warnings, show what can play differently than in release 0.1
    #[arg(long)]
    upgrade: bool,
    /// Print the mistakes or the warnings as JSON Lines
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn execute(self) -> Result<Verdict, Error> {
        let (warnings, notes) = files::project(&self.file)
            .and_then(|project| match self.upgrade {
                true => Ok((project.upgrade_notes()?, Vec::new())),
                false => Ok((project.check()?, project.upgrade_notes()?)),
            })
            .inspect_err(|failure| {
                if self.json {
                    terminal::print_json_errors(failure);
                }
            })?;
        self.print(&warnings, &notes)?;
        Ok(if self.strict && !warnings.is_empty() { Verdict::Failed } else { Verdict::Held })
    }

    fn print(&self, warnings: &[Diagnostic], notes: &[Diagnostic]) -> io::Result<()> {
        let mut out = Stdout::new();
        if self.json {
            write_warnings(&mut out, warnings);
            return out.close();
        }
        for warning in warnings {
            out.line(&if out.has_colour() {
                format!("{warning:#}\n")
            } else {
                format!("{warning}\n")
            });
        }
        for (file, lines) in lines_by_file(notes) {
            let lines = Vec::from_iter(lines.iter().map(usize::to_string)).join(", ");
            out.line(&format_args!(
                "{}:{lines}: can play differently than in release 0.1; `--upgrade` says how",
                printable(file)
            ));
        }
        let name = printable(&self.file.to_string_lossy());
        out.line(&format_args!("{name}: no errors, {}", counted(warnings.len() as u64, "warning")));
        out.close()
    }
}

fn lines_by_file(notes: &[Diagnostic]) -> BTreeMap<&str, BTreeSet<usize>> {
    let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
    for place in notes.iter().filter_map(Diagnostic::location) {
        lines.entry(place.file()).or_default().insert(place.line());
    }
    lines
}
