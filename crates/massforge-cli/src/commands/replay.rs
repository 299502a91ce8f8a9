//! `massforge replay`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use massforge::{Ending, Recording, Rules, Time};
use massforge_workbench::{Error, Format, Playback, Setting};

use crate::exit::Verdict;
use crate::files::{self, Destinations};
use crate::terminal::{self, Stdout};

/// Play a recording again, with no game, and check that it comes out the same
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge run fight.toml --record fight.rec
  massforge replay fight.rec --report fight.html
  massforge replay fight.rec --until 12.5s --save before.save
  massforge replay fight.rec --rules patched.toml

The exit status is 0 if every hash agreed, 1 if one differed, and 2 for a file that is damaged.")]
pub struct Replay {
    /// A recording, from a game or from `run --record`
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Print JSON Lines in place of the combat log
    #[arg(long)]
    json: bool,
    /// Print every event, with no crowd summarised
    #[arg(long)]
    events: bool,
    /// Write the replay as one offline page: a timeline, curves, totals by ability, and the log
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    report: Option<PathBuf>,
    /// Stop at this game time, such as 90s or 2min
    #[arg(long, value_name = "TIME")]
    until: Option<Time>,
    /// Write the world where the replay stops: as JSON if the name ends in .json. Only a save is replaced
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    save: Option<PathBuf>,
    /// Play the same commands under these rules. No hash is checked, and the dice may fall differently
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    rules: Option<PathBuf>,
    /// Replace a value of those rules, as in effects.poison.duration=12
    #[arg(long, value_name = "KEY=VALUE", requires = "rules")]
    set: Vec<Setting>,
}

impl Replay {
    pub fn execute(self) -> Result<Verdict, Error> {
        self.play().inspect_err(|error| {
            if self.json {
                terminal::print_json_errors(error);
            }
        })
    }

    fn play(&self) -> Result<Verdict, Error> {
        let (save, report) = (self.save.as_deref(), self.report.as_deref());
        let destinations = Destinations { save, report, recording: None };
        destinations.check()?;
        let bytes = fs::read(&self.file).map_err(|it| files::error("read", &self.file, it))?;
        let recording =
            Recording::from_bytes(bytes).map_err(|it| files::error("replay", &self.file, it))?;
        let title = self.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut playback = Playback::default();
        playback.rules = self.rules.as_deref().map(|path| self.other_rules(path)).transpose()?;
        playback.until = self.until;
        playback.format = if self.json { Format::Json } else { Format::Log };
        playback.all_events = self.events;
        playback.report = report.map(|_| title);
        playback.save = save.is_some();
        playback.output = Some(Box::new(Stdout::new()));
        let played = playback.run(&recording)?;
        destinations.write(played.save.as_ref(), played.report.as_deref())?;
        if played.summary.ending == Some(Ending::Damaged) {
            let cause = format!("it is damaged after {} of game time", played.summary.time);
            return Err(files::error("finish", &self.file, cause));
        }
        let verdict = if played.summary.passed() { Verdict::Held } else { Verdict::Failed };
        played.output_error.map_or(Ok(verdict), Err)
    }

    fn other_rules(&self, path: &Path) -> Result<Rules, Error> {
        let mut project = files::project(path)?;
        self.set.iter().try_for_each(|setting| project.set(setting).map(drop))?;
        Ok(project.document().rules()?)
    }
}
