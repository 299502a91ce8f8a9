//! `massforge sim`.

use std::path::PathBuf;

use clap::{Args, ValueHint, value_parser};
use indicatif::ProgressBar;
use massforge_workbench::sim::{self, Executor, Findings, Seeds, Variant, show};
use massforge_workbench::{Error, Output, Setting, Sweep};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::exit::Verdict;
use crate::files;
use crate::terminal::{self, Stdout};

/// What a main thread has, so that a run that `massforge run` can play is playable here.
const STACK_BYTES: usize = 8 << 20;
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
    pub fn execute(self) -> Result<Verdict, Error> {
        let findings = self.measure().inspect_err(|failure| {
            if self.json {
                terminal::print_json_errors(failure);
            }
        })?;
        // The runs may have taken long, so one output's failure must not lose the other.
        let printed = self.print(&findings);
        if let Some(path) = &self.report {
            files::write(path, &show::page(&findings).into_string())?;
        }
        printed.map(|()| Verdict::Held)
    }

    fn measure(&self) -> Result<Findings, Error> {
        self.report.as_deref().map(files::check_page).transpose()?;
        let variants = Variant::all(&files::project(&self.file)?, &self.set, &self.vary)?;
        let seeds =
            Seeds { first: self.seed.unwrap_or(variants[0].scenario.seed), count: self.runs };
        let threads = self.threads.map_or(0, usize::from);
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool =
            pool.map_err(|error| Error::new(format_args!("cannot start threads: {error}")))?;
        let bar = terminal::progress_bar(
            seeds.count * variants.len() as u64,
            "{human_pos}/{human_len} runs, {eta} left",
        );
        let totals = sim::play(&variants, seeds, &Threads { pool, bar })?;
        Ok(Findings::new(
            self.file.display().to_string(),
            self.set.clone(),
            &variants,
            seeds,
            &totals,
        ))
    }

    fn print(&self, findings: &Findings) -> Result<(), Error> {
        let mut out = Stdout::new();
        if self.json {
            out.line(&show::json(findings).map_err(Error::new)?);
        } else if self.csv {
            out.line(&show::csv(findings).map_err(Error::new)?.trim_end());
        } else {
            show::table(findings, &mut out);
        }
        Ok(out.close()?)
    }
}

struct Threads {
    pool: ThreadPool,
    bar: ProgressBar,
}

impl Executor for Threads {
    fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.pool.install(|| {
            (0..count).into_par_iter().with_max_len(1).for_each(|number| {
                job(number);
                self.bar.inc(1);
            });
        });
    }
}
