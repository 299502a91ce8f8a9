//! Passes what a play shows on to a recording.

use massforge::{Event, EventKind, EventKinds, Time};
use massforge_fight::Sides;

use super::data::Data;
use super::markup::{self, Subject};
use super::recording::Recording;
use crate::error::Error;
use crate::runner::{Battle, Check, Observer, Scene, Summary};
use crate::scenario::{FightStep, Op, Step};

/// The name of a step that swaps the world's state for another.
fn upheaval(step: &Step) -> Option<&'static str> {
    match step.op {
        Op::Travel(_) => Some("travel"),
        Op::Reload => Some("reload"),
        Op::Rollback(_) => Some("rollback"),
        _ => None,
    }
}

/// The observer behind `--report`.
#[derive(Debug, Default)]
pub struct Recorder {
    recording: Recording,
    begun: bool,
}

impl Recorder {
    pub fn page(self, subject: &Subject, summary: &Summary) -> Result<String, Error> {
        let data = Data::new(self.recording, summary);
        Ok(markup::page(subject, &data, summary).map_err(Error::new)?.into_string())
    }

    fn begin(&mut self, scene: Scene<'_>) {
        if !std::mem::replace(&mut self.begun, true) {
            self.recording.begin(scene);
        }
    }
}

impl Observer for Recorder {
    fn wants(&self) -> EventKinds {
        EventKinds::ALL.without(EventKind::TagChanged | EventKind::RequestDone)
    }

    fn longest_frame(&self) -> Option<Time> {
        Some(self.recording.poll_interval())
    }

    fn frame_uncut(&mut self) {
        self.recording.coarse = true;
    }

    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {
        self.begin(scene);
        if upheaval(step).is_some() {
            self.recording.poll(scene);
        }
    }

    fn step_ended(&mut self, scene: Scene<'_>, step: &Step) {
        match upheaval(step) {
            Some(label) => self.recording.resettle(scene, label),
            None => self.recording.poll_if_due(scene),
        }
    }

    fn fight_begun(&mut self, scene: Scene<'_>, _: &FightStep, _: &Sides) {
        self.recording.begin_fight(scene);
    }

    fn fight_ended(&mut self, scene: Scene<'_>, battle: &Battle) {
        self.recording.end_fight(scene, battle);
    }

    fn progress(&mut self, scene: Scene<'_>) {
        self.recording.poll_if_due(scene);
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        self.recording.event(scene, event);
    }

    fn check(&mut self, scene: Scene<'_>, check: &Check<'_>) {
        self.recording.check(scene, check);
    }

    fn finish(&mut self, scene: Scene<'_>, _: &Summary) -> Result<(), Error> {
        self.begin(scene);
        self.recording.poll(scene);
        Ok(())
    }
}
