//! Passes what a play shows on to a recording.

use massforge::{Event, EventKind, EventKinds, Time};
use massforge_fight::Sides;

use super::Destination;
use super::recording::Recording;
use crate::failure::Failure;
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

/// The observer behind `--report`. It writes the page when the play ends.
#[derive(Debug)]
pub struct Recorder {
    destination: Destination,
    recording: Recording,
    begun: bool,
}

impl Recorder {
    pub fn new(destination: Destination) -> Self {
        Self { destination, recording: Recording::default(), begun: false }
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

    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Failure> {
        self.begin(scene);
        self.recording.poll(scene);
        self.destination.write(std::mem::take(&mut self.recording), summary)
    }
}
