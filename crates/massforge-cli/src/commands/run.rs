//! `massforge run` and `massforge demo`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use clap::{Args, ValueHint};
use massforge::{Hashes, OnMisfit, Recorder, Sources, WorldSave};
use massforge_workbench::{Clock, Error, Format, Play, Project, Resume, Setting};

use crate::exit::Verdict;
use crate::files::{self, Destinations, Kind, Stream};
use crate::terminal::{self, PlayProgress, Stdout};
use crate::watch;

const DEMO: &str = include_str!("demo.toml");

/// Play the scenario in a rules file, and check what it expects
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge run examples/horde.toml
  massforge run fight.toml --seed 7 --json --events
  massforge run fight.toml --report fight.html --watch
  massforge run fight.toml --verify --save fight.save")]
pub struct Run {
    /// A rules file with a `[scenario]` table
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Play again whenever the file, or one that it names, is saved
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    options: Options,
}

/// Play a short fight that is built in
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge demo
  massforge demo --source --output fight.toml")]
pub struct Demo {
    /// Print its rules and scenario instead
    #[arg(long, conflicts_with = "Options")]
    source: bool,
    /// Write them to this new file
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "source")]
    output: Option<PathBuf>,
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
    /// Replay with reloads, with rollbacks, with time sliced differently and to a replica, and report the first divergence
    #[arg(long, conflicts_with = "timings")]
    verify: bool,
    /// Record the play for `massforge replay`. Only a recording is replaced
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    record: Option<PathBuf>,
    /// Hash the state after each command, so that a replay can name the one at which it differs
    #[arg(long, requires = "record")]
    hash_each: bool,
    /// Measure the bytes a second that a server sends a client which sees this many entities
    #[arg(long, value_name = "ENTITIES", value_parser = clap::value_parser!(u32).range(1..=65_536))]
    bandwidth: Option<u32>,
}

impl Run {
    pub fn execute(self) -> Result<Verdict, Error> {
        watch::with_project(&self.file, self.watch, |project| {
            self.options.conclude(project.and_then(|it| self.options.play(it, &self.file)))
        })
    }
}

impl Demo {
    pub fn execute(self) -> Result<Verdict, Error> {
        if self.source {
            return Kind::Rules.deliver(self.output.as_deref(), DEMO);
        }
        let project = Project::from_sources(Sources::new("demo.toml", DEMO))?;
        self.options.conclude(self.options.play(project, Path::new("demo")))
    }
}

impl Options {
    fn play(&self, mut project: Project, file: &Path) -> Result<Verdict, Error> {
        let destinations = Destinations {
            save: self.save.as_deref(),
            report: self.report.as_deref(),
            recording: self.record.as_deref(),
        };
        destinations.check()?;
        self.set.iter().try_for_each(|setting| project.set(setting).map(drop))?;
        let title = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut play = Play::default();
        play.seed = self.seed;
        play.start = self.load.as_deref().map(|path| self.resume(path)).transpose()?;
        play.format = if self.json { Format::Json } else { Format::Log };
        play.all_events = self.events;
        play.clock = self.timings.then_some(wall_clock as Clock);
        play.report = self.report.is_some().then_some(title);
        play.save = self.save.is_some();
        play.verify = self.verify;
        let hashes = if self.hash_each { Hashes::EachCommand } else { Hashes::default() };
        play.record =
            destinations.recording.map(|it| Recorder::to_writer(Stream::to(it)).hashes(hashes));
        play.bandwidth = self.bandwidth.map(|entities| entities as usize);
        let bar = terminal::progress_bar(1, "{wide_msg}");
        play.output = Some(Box::new(Stdout::beside(bar.clone())));
        play.progress = Some(Box::new(PlayProgress(bar)));
        let played = play.run(&project)?;
        destinations.write(played.save.as_ref(), played.report.as_deref())?;
        let verdict = if played.summary.passed() { Verdict::Held } else { Verdict::Failed };
        played.output_error.map_or(Ok(verdict), Err)
    }

    fn resume(&self, path: &Path) -> Result<Resume, Error> {
        let save = WorldSave::read(path).map_err(|error| files::save_error("load", path, error))?;
        Resume::new(save, if self.drop_misfits { OnMisfit::Drop } else { OnMisfit::Refuse })
    }

    /// A program that reads the JSON gets the mistakes there too.
    fn conclude(&self, result: Result<Verdict, Error>) -> Result<Verdict, Error> {
        if let (true, Err(failure)) = (self.json, &result) {
            terminal::print_json_errors(failure);
        }
        result
    }
}

fn wall_clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
