//! `massforge sim`.

use std::path::PathBuf;

use clap::{Args, ValueHint, value_parser};

use super::rules_file;
use crate::destination;
use crate::failure::{Failure, Verdict};
use crate::html;
use crate::output::{self, Stdout};
use crate::setting::{Setting, Sweep};
use crate::sim::{self, Findings, Seeds, Variant, show};

const MAX_RUNS: u64 = 1_000_000_000;
const MAX_THREADS: i64 = 1024;

/// Play a scenario on many seeds, and measure who wins its last fight and how
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge sim duel.toml --runs 2000
  massforge sim duel.toml --vary effects.poison.duration=8,12,16 --report sweep.html

Failed checks are counted, and do not change the exit status.")]
pub struct Sim {
    /// A rules file whose `[scenario]` has a fight step
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// How many seeds to play
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..=MAX_RUNS))]
    runs: u64,
    /// The first seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Replace a value of the file in every run, as in effects.poison.duration=12
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Setting>,
    /// Play each of these values on the same seeds, and compare it with the first; several make every combination
    #[arg(long, value_name = "KEY=A,B,..")]
    vary: Vec<Sweep>,
    /// How many threads to use, which does not change the result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Print CSV in place of the table
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also write a self-contained HTML page with histograms
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    report: Option<PathBuf>,
}

impl Sim {
    pub fn execute(self) -> Result<Verdict, Failure> {
        let findings = self.measure().inspect_err(|failure| {
            if self.json {
                output::print_json_errors(failure);
            }
        })?;
        // The runs may have taken long, so one output's failure must not lose the other.
        let printed = self.print(&findings);
        if let Some(path) = &self.report {
            html::write(path, show::page(&findings))?;
        }
        printed.map(|()| Verdict::Held)
    }

    fn measure(&self) -> Result<Findings, Failure> {
        self.report.as_deref().map(destination::check_page).transpose()?;
        let variants = Variant::all(&rules_file::load(&self.file)?, &self.set, &self.vary)?;
        let seeds =
            Seeds { first: self.seed.unwrap_or(variants[0].scenario.seed), count: self.runs };
        let totals = sim::play(&variants, seeds, self.threads.map(usize::from))?;
        Ok(Findings::new(
            self.file.display().to_string(),
            self.set.clone(),
            &variants,
            seeds,
            &totals,
        ))
    }

    fn print(&self, findings: &Findings) -> Result<(), Failure> {
        let mut out = Stdout::new();
        if self.json {
            out.line(show::json(findings).map_err(Failure::new)?);
        } else if self.csv {
            out.line(show::csv(findings).map_err(Failure::new)?.trim_end());
        } else {
            show::table(findings, &mut out);
        }
        Ok(out.close()?)
    }
}
