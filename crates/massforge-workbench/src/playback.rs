//! One replay of a recording, from its options to its results.

use massforge::{Recording, Replay, Rules, Time, WorldSave};
use serde::Serialize;

use crate::error::Error;
use crate::json::JsonLines;
use crate::log::{Log, Verbosity};
use crate::output::Output;
use crate::play::{Format, Progress};
use crate::report::{self, Recorder, Subject};
use crate::runner::{Census, Observer, ReplaySummary, Scene, Summary, Viewer};

/// How to replay a [`Recording`]. By default it is played to its end in silence, and its hashes checked.
///
/// ```
/// use massforge::{Recorder, Recording, Sources};
/// use massforge_workbench::{Play, Playback, Project};
///
/// let rules = r#"
///     attributes.health = { default = 100, lethal = true }
///     templates.orc = {}
///     scenario.steps = [{ spawn = "orc", as = "grok" }, { damage = 30, on = "grok" }]"#;
/// let mut play = Play::default();
/// play.record = Some(Recorder::in_memory());
/// let played = play.run(&Project::from_sources(Sources::new("fight.toml", rules))?)?;
///
/// let mut playback = Playback::default();
/// playback.report = Some("The same again".into());
/// let replayed = playback.run(&Recording::from_bytes(played.recording.unwrap_or_default())?)?;
/// assert!(replayed.summary.passed());
/// assert!(replayed.report.is_some_and(|page| page.contains("grok")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[non_exhaustive]
pub struct Playback {
    /// Plays the same commands under these rules, and checks no hash.
    pub rules: Option<Rules>,
    /// Stops at this game time.
    pub until: Option<Time>,
    /// Where the replay is told as it goes.
    pub output: Option<Box<dyn Output>>,
    /// How it is told there.
    pub format: Format,
    /// Tells every event, with no crowd summarised.
    pub all_events: bool,
    /// Hears of each frame.
    pub progress: Option<Box<dyn Progress>>,
    /// Makes a report with this title.
    pub report: Option<String>,
    /// Saves the world where the replay stops.
    pub save: bool,
}

/// What a replay leaves.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PlayedBack {
    /// What it found.
    pub summary: ReplaySummary,
    /// One page of HTML, if it was asked for.
    pub report: Option<String>,
    /// The last world and its names, if they were asked for.
    pub save: Option<WorldSave>,
    /// Why the output is incomplete, if it is. The other results are whole.
    #[serde(skip)]
    pub output_error: Option<Error>,
}

impl Playback {
    /// Plays the recording. A divergence does not stop it.
    ///
    /// # Errors
    /// If this release cannot play it, or it starts after `until`.
    pub fn run(self, recording: &Recording) -> Result<PlayedBack, Error> {
        let start = || match &self.rules {
            Some(rules) => Replay::under(recording, rules).map_err(Error::new),
            None => Replay::new(recording).map_err(Error::new),
        };
        let (replay, until) = (start()?, self.until);
        let begins = replay.world().time();
        if let Some(until) = until.filter(|&until| until < begins) {
            let message = format!("cannot stop at {until}: the recording starts at {begins}");
            return Err(Error::new(message));
        }
        let tells_names = self.output.is_some() && (self.format == Format::Log || self.all_events);
        let census = match tells_names || self.report.is_some() || self.save {
            true => Census::take(start()?, until)?,
            false => None,
        };
        let verbosity = if self.all_events { Verbosity::Everything } else { Verbosity::Story };
        let mut observers: Vec<Box<dyn Observer>> = Vec::new();
        observers.extend(self.output.map(|out| -> Box<dyn Observer> {
            match self.format {
                Format::Log => Box::new(Log::new(out, None, verbosity)),
                Format::Json => Box::new(JsonLines::new(out, self.all_events)),
            }
        }));
        observers.extend(self.progress.map(|progress| Box::new(Frames(progress)) as _));
        if self.report.is_some() {
            observers.push(Box::new(Recorder::default()));
        }
        let mut viewer = Viewer::new(replay, census, observers);
        viewer.play(until)?;

        let (findings, time) = (viewer.replay.findings().clone(), viewer.replay.world().time());
        let ending = viewer.replay.is_over().then(|| recording.ending());
        let summary = ReplaySummary { time, findings, ending, other_rules: self.rules.is_some() };
        let checks = Summary { time, checks: 0, failed: 0, diverged: false };
        let mut output_error = None;
        viewer.tell(|observer, scene| {
            observer.replay_ended(scene, &summary);
            output_error = observer.finish(scene, &checks).err().or(output_error.take());
        });
        let save = self.save.then(|| viewer.save()).transpose()?;
        let report =
            self.report.zip(viewer.take_observer::<Recorder>()).map(|(title, recorder)| {
                let subject = Subject { title, seed: None, settings: &[], replay: Some(&summary) };
                report::page(&subject, recorder, &checks)
            });
        Ok(PlayedBack { report: report.transpose()?, summary, save, output_error })
    }
}

struct Frames(Box<dyn Progress>);

impl Observer for Frames {
    fn progress(&mut self, _: Scene<'_>) {
        self.0.frame();
    }
}

impl std::fmt::Debug for Playback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Playback").field("until", &self.until).finish_non_exhaustive()
    }
}
