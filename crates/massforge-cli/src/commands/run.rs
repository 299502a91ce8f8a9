//! `massforge run` and `massforge demo`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueHint};
use massforge::{Document, Sources};

use crate::failure::{Failure, Verdict};
use crate::output::{self, JsonLines, Log, Progress, Stdout, Verbosity};
use crate::runner::{Observer, Runner};
use crate::scenario::{Scenario, Sizes};

const DEMO: &str = include_str!("demo.toml");

/// Play the scenario in a rules file, and check what it expects
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge run examples/horde.toml
  massforge run fight.toml --seed 7 --json --events")]
pub struct Run {
    /// A rules file with a [scenario] table
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    #[command(flatten)]
    options: Options,
}

/// Play a short fight that is built in
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge demo
  massforge demo --source > fight.toml")]
pub struct Demo {
    /// Print its rules and scenario instead
    #[arg(long, exclusive = true)]
    source: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Args)]
struct Options {
    /// Print JSON Lines in place of the combat log
    #[arg(long)]
    json: bool,
    /// Print every event, with no crowd summarised
    #[arg(long)]
    events: bool,
    /// Time the frames of each tick and advance step; the log then leaves out events
    #[arg(long)]
    timings: bool,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Run {
    pub fn execute(self) -> Result<Verdict, Failure> {
        let document = Document::load(&self.file).map_err(Failure::from);
        self.options.conclude(document.and_then(|document| self.options.play(document)))
    }
}

impl Demo {
    pub fn execute(self) -> Result<Verdict, Failure> {
        if self.source {
            Stdout::print(DEMO.trim_end())?;
            return Ok(Verdict::Held);
        }
        let document = Document::from_sources(&Sources::new("demo.toml", DEMO))?;
        self.options.conclude(self.options.play(document))
    }
}

impl Options {
    fn play(&self, document: Document) -> Result<Verdict, Failure> {
        let scenario = Arc::new(Scenario::new(document, Sizes::default())?);
        let seed = self.seed.unwrap_or(scenario.seed);
        let mut runner = Runner::new(&scenario, seed, self.observers(&scenario));
        runner.set_timed(self.timings);
        runner.play()?;
        Ok(runner.finish()?.verdict())
    }

    fn observers(&self, scenario: &Arc<Scenario>) -> Vec<Box<dyn Observer>> {
        let progress = Progress::new(scenario);
        let out = Stdout::beside(&progress);
        let verbosity = match (self.events, self.timings) {
            (true, _) => Verbosity::Everything,
            (false, true) => Verbosity::Steps,
            (false, false) => Verbosity::Story,
        };
        let printer: Box<dyn Observer> = if self.json {
            Box::new(JsonLines::new(out, self.events))
        } else {
            Box::new(Log::new(out, scenario, verbosity))
        };
        vec![Box::new(progress), printer]
    }

    /// A program that reads the JSON gets the mistakes there too.
    fn conclude(&self, result: Result<Verdict, Failure>) -> Result<Verdict, Failure> {
        if let (true, Err(failure)) = (self.json, &result) {
            output::print_json_errors(failure);
        }
        result
    }
}
