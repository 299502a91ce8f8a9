//! One play of a scenario, from its options to its results.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use massforge::{Diagnostic, KeyPath, WorldSave};
use serde::Serialize;

use crate::error::Error;
use crate::json::JsonLines;
use crate::link::Bandwidth;
use crate::log::{self, Log, Verbosity};
use crate::output::Output;
use crate::project::Project;
use crate::report::{self, Recorder, Subject};
use crate::runner::{Check, Clock, Observer, Resume, Runner, Scene, Summary, Tracer};
use crate::scenario::{Scenario, Step};

/// Hears how far a play has come.
#[expect(unused_variables, reason = "the names document the methods that do nothing by default")]
pub trait Progress: Send {
    /// The play will have at most this many steps and frames.
    fn begin(&mut self, calls: u64) {}

    /// A step has begun, such as `use fireball`.
    fn step(&mut self, title: &str) {}

    /// A frame has passed.
    fn frame(&mut self) {}

    /// One of the replays for `verify` or `bandwidth` has moved on. Those are not counted.
    fn replaying(&mut self) {}

    /// Something that does not fail the play, but that its author should know.
    fn warning(&mut self, warning: &Diagnostic) {}

    /// A check has failed. One that is repeated is told of once.
    fn failure(&mut self, failure: &Diagnostic) {}

    /// Only the summary is left to be written.
    fn end(&mut self) {}
}

/// How a play is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A combat log.
    #[default]
    Log,
    /// JSON Lines.
    Json,
}

/// How to play a scenario. By default it is played in silence, on its own seed.
#[derive(Default)]
#[non_exhaustive]
pub struct Play {
    /// In place of the scenario's.
    pub seed: Option<u64>,
    /// A saved world to start from.
    pub start: Option<Resume>,
    /// Where the play is told as it goes.
    pub output: Option<Box<dyn Output>>,
    /// How it is told there.
    pub format: Format,
    /// Tells every event, with no crowd summarised.
    pub all_events: bool,
    /// Times the frames of each `tick`, `advance` and `fight` step.
    pub clock: Option<Clock>,
    /// Hears how far it has come.
    pub progress: Option<Box<dyn Progress>>,
    /// Makes a report with this title.
    pub report: Option<String>,
    /// Saves the final world.
    pub save: bool,
    /// Replays with reloads, rollbacks, other slices of time and a replica. A divergence fails the play.
    pub verify: bool,
    /// Replays for a replica that sees so many entities, and measures what it is sent.
    pub bandwidth: Option<usize>,
    /// Records the play, for a [`Playback`](crate::Playback).
    pub record: Option<massforge::Recorder>,
}

/// What a play leaves.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Played {
    /// How its checks came out.
    pub summary: Summary,
    /// One page of HTML, if it was asked for.
    pub report: Option<String>,
    /// The final world and its names, if they were asked for.
    pub save: Option<WorldSave>,
    /// What a replica was sent, if that was asked for and it agreed with the server.
    pub bandwidth: Option<Bandwidth>,
    /// The recording, if one was asked for. It is empty if it went to a writer.
    pub recording: Option<Vec<u8>>,
    /// Why the output or the recording is incomplete, if it is. The other results are whole.
    #[serde(skip)]
    pub output_error: Option<Error>,
}

impl Play {
    /// Plays the project's `[scenario]`. A failed check does not stop it.
    ///
    /// # Errors
    /// Every mistake in the project, or the step that could not be played.
    pub fn run(self, project: &Project) -> Result<Played, Error> {
        let names = self.start.as_ref().map(Resume::names).unwrap_or_default();
        let scenario = Arc::new(project.scenario(names)?);
        let seed = self.seed.unwrap_or(scenario.seed);
        let mut observers: Vec<Box<dyn Observer>> = Vec::new();
        let progress = self.progress.map(|progress| SharedProgress(Arc::new(Mutex::new(progress))));
        if let Some(progress) = progress.clone() {
            progress.lock().begin(scenario.calls());
            let (scenario, failed) = (Arc::clone(&scenario), HashSet::new());
            observers.push(Box::new(Relay { progress, scenario, failed }));
        }
        let verbosity = match (self.all_events, self.clock) {
            (true, _) => Verbosity::Everything,
            (false, Some(_)) => Verbosity::Steps,
            (false, None) => Verbosity::Story,
        };
        match (self.output, self.format) {
            (Some(out), Format::Log) => {
                observers.push(Box::new(Log::new(out, Some(&scenario), verbosity)))
            }
            (Some(out), Format::Json) => {
                observers.push(Box::new(JsonLines::new(out, self.all_events)))
            }
            (None, _) => {}
        }
        if self.verify {
            observers.push(Box::new(Tracer::new(&scenario)));
        }
        if self.report.is_some() {
            observers.push(Box::new(Recorder::default()));
        }
        let mut runner = Runner::new(&scenario, seed, observers);
        runner.set_clock(self.clock);
        if let Some(progress) = progress {
            runner.set_heartbeat(move || progress.lock().replaying());
        }
        if let Some(start) = &self.start {
            runner.resume(start)?;
        }
        self.record.map(|recorder| runner.start_recording(recorder)).transpose()?;
        // The recording of a play that failed is closed too.
        let (outcome, recording) = (runner.play(), runner.stop_recording().transpose());
        outcome.map_err(|error| project.explain(error))?;
        let save = self.save.then(|| runner.save_play()).transpose()?;
        if self.verify {
            runner.verify()?;
        }
        let bandwidth =
            self.bandwidth.map(|seen| runner.measure_bandwidth(seen)).transpose()?.flatten();
        let (summary, output_error) = (runner.summary(), runner.finish().err());
        let report =
            self.report.zip(runner.take_observer::<Recorder>()).map(|(title, recorder)| {
                let seed = self.start.is_none().then_some(seed);
                report::page(
                    &Subject { title, seed, settings: project.settings(), replay: None },
                    recorder,
                    &summary,
                )
            });
        let (recording, output_error) = match recording {
            Ok(recording) => (recording, output_error),
            Err(error) => (None, Some(error)),
        };
        Ok(Played {
            summary,
            report: report.transpose()?,
            save,
            bandwidth,
            recording,
            output_error,
        })
    }
}

impl std::fmt::Debug for Play {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Play").field("seed", &self.seed).finish_non_exhaustive()
    }
}

#[derive(Clone)]
struct SharedProgress(Arc<Mutex<Box<dyn Progress>>>);

impl SharedProgress {
    fn lock(&self) -> MutexGuard<'_, Box<dyn Progress>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Relay {
    progress: SharedProgress,
    scenario: Arc<Scenario>,
    failed: HashSet<KeyPath>,
}

impl Observer for Relay {
    fn step_begun(&mut self, _: Scene<'_>, step: &Step) {
        self.progress.lock().step(&step.title);
    }

    fn progress(&mut self, _: Scene<'_>) {
        self.progress.lock().frame();
    }

    fn check(&mut self, _: Scene<'_>, check: &Check<'_>) {
        if !check.held() && self.failed.insert(check.step.path.clone()) {
            self.progress.lock().failure(&log::failure(check, &self.scenario));
        }
    }

    fn warning(&mut self, warning: &Diagnostic) {
        self.progress.lock().warning(warning);
    }

    fn finish(&mut self, _: Scene<'_>, _: &Summary) -> Result<(), Error> {
        self.progress.lock().end();
        Ok(())
    }
}
