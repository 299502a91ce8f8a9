//! `massforge run` and `massforge demo`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueHint};
use massforge::{Document, OnMisfit, Sources};

use super::rules_file;
use crate::destination;
use crate::failure::{Failure, Verdict};
use crate::output::{self, JsonLines, Log, Progress, Stdout, Verbosity};
use crate::report::{Destination, Recorder};
use crate::runner::{Observer, Resume, Runner, Trace};
use crate::scenario::Scenario;
use crate::setting::{self, Setting};

const DEMO: &str = include_str!("demo.toml");

/// Play the scenario in a rules file, and check what it expects
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge run examples/horde.toml
  massforge run fight.toml --seed 7 --json --events
  massforge run fight.toml --report fight.html
  massforge run fight.toml --verify --save fight.save")]
pub struct Run {
    /// A rules file with a `[scenario]` table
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
    /// Print every event, with no crowd summarised. JSON leaves out attribute_changed and tag_changed
    #[arg(long)]
    events: bool,
    /// Time the frames of each tick, advance and fight step; the log then leaves out events
    #[arg(long)]
    timings: bool,
    /// Write the play as one offline page: a timeline, curves, totals by ability, and the log
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "timings")]
    report: Option<PathBuf>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Replace a value of the file, as in effects.poison.duration=12
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Setting>,
    /// Write the final world to this file: as JSON if it ends in .json, else in binary. Only a save is replaced
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    save: Option<PathBuf>,
    /// Start from a saved world, with its clock, generator and names
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "seed")]
    load: Option<PathBuf>,
    /// Drop from that save what the rules no longer define, instead of refusing it
    #[arg(long, requires = "load")]
    drop_misfits: bool,
    /// Replay with reloads, with rollbacks and with time sliced differently, and report the first divergence
    #[arg(long, conflicts_with = "timings")]
    verify: bool,
}

impl Run {
    pub fn execute(self) -> Result<Verdict, Failure> {
        let document = rules_file::load(&self.file);
        self.options.conclude(document.and_then(|document| self.options.play(document, &self.file)))
    }
}

impl Demo {
    pub fn execute(self) -> Result<Verdict, Failure> {
        if self.source {
            Stdout::print(DEMO.trim_end())?;
            return Ok(Verdict::Held);
        }
        let document = Document::from_sources(&Sources::new("demo.toml", DEMO))?;
        self.options.conclude(self.options.play(document, Path::new("demo")))
    }
}

impl Options {
    fn play(&self, mut document: Document, file: &Path) -> Result<Verdict, Failure> {
        self.check_destinations()?;
        self.set.iter().try_for_each(|setting| setting.apply(&mut document).map(drop))?;
        let on_misfit = if self.drop_misfits { OnMisfit::Drop } else { OnMisfit::Refuse };
        let start = self.load.as_ref().map(|path| Resume::read(path, on_misfit)).transpose()?;
        let names = start.as_ref().map(Resume::names).unwrap_or_default();
        let scenario =
            Arc::new(Scenario::new(document, names).inspect_err(|_| setting::announce(&self.set))?);
        let seed = self.seed.unwrap_or(scenario.seed);
        let (trace, tracer) = self.verify.then(|| Trace::new(&scenario)).unzip();
        let recorder = self.recorder(file, seed);
        let observers =
            self.observers(&scenario).into_iter().chain(tracer).chain(recorder).collect();
        let mut runner = Runner::new(&scenario, seed, observers);
        runner.set_timed(self.timings);
        if let Some(start) = &start {
            runner.resume(start)?;
        }
        if let Err(failure) = runner.play() {
            // The progress bar and the log must be done with the terminal first.
            drop(runner);
            setting::announce(&self.set);
            return Err(failure);
        }
        if let Some(path) = &self.save {
            runner.write(path)?;
        }
        if let Some(trace) = trace {
            runner.verify(&trace)?;
        }
        Ok(runner.finish()?.verdict())
    }

    fn observers(&self, scenario: &Arc<Scenario>) -> Vec<Box<dyn Observer>> {
        let progress = Progress::new(scenario);
        let out = progress.stdout();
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

    fn check_destinations(&self) -> Result<(), Failure> {
        let page = self.report.as_deref();
        self.save.iter().try_for_each(|save| destination::check_save(save, page))?;
        page.map_or(Ok(()), destination::check_page)
    }

    fn recorder(&self, file: &Path, seed: u64) -> Option<Box<dyn Observer>> {
        let path = self.report.clone()?;
        let title = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let seed = self.load.is_none().then_some(seed);
        Some(Box::new(Recorder::new(Destination { path, title, seed })))
    }

    /// A program that reads the JSON gets the mistakes there too.
    fn conclude(&self, result: Result<Verdict, Failure>) -> Result<Verdict, Failure> {
        if let (true, Err(failure)) = (self.json, &result) {
            output::print_json_errors(failure);
        }
        result
    }
}
