//! What a play shows to those who watch it.

use std::any::Any;

use massforge::spec::Value;
use massforge::{Diagnostic, Entity, Event, EventKind, EventKinds, Number, Time, World};
use massforge_fight::Sides;
use serde::Serialize;

use super::names::{Directory, Roster};
use super::outcome::ReplaySummary;
use crate::error::Error;
use crate::link::Bandwidth;
use crate::scenario::{Answer, FightStep, Step};

/// Every kind but the two that are raised only while somebody listens.
pub fn gameplay_events() -> EventKinds {
    EventKinds::ALL.without(EventKind::AttributeChanged | EventKind::TagChanged)
}

/// The world, and what the scenario calls its entities.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// It is a new one after a `travel`, perhaps with other rules, so IDs do not last.
    pub world: &'a World,
    pub roster: &'a Roster,
    /// It is empty unless some observer names entities.
    pub directory: &'a Directory,
}

/// Watches one play. It cannot change it.
#[expect(unused_variables, reason = "the names document the methods that do nothing by default")]
pub trait Observer: Any + Send {
    /// The kinds that `event` is called for. It is asked once, and each kind slows the play.
    fn wants(&self) -> EventKinds {
        EventKinds::NONE
    }

    /// Whether it needs `progress` to be called during a fight.
    fn follows_progress(&self) -> bool {
        true
    }

    /// Whether it asks the directory about the entities of its events.
    fn names_entities(&self) -> bool {
        self.wants() != EventKinds::NONE
    }

    /// How long an `advance` may go on without a call of `progress`.
    fn longest_frame(&self) -> Option<Time> {
        None
    }

    /// An `advance` will outlast `longest_frame`, because cutting it could change the play.
    fn frame_uncut(&mut self) {}

    /// The steps of a loop begin and end within the loop's own.
    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {}

    fn step_ended(&mut self, scene: Scene<'_>, step: &Step) {}

    /// A frame has passed, or a loop has begun a turn.
    fn progress(&mut self, scene: Scene<'_>) {}

    /// No event is lost. The world is as it was at the end of the call or pulse that raised it.
    fn event(&mut self, scene: Scene<'_>, event: &Event) {}

    /// `sides` numbers the teams as `step` lists them.
    fn fight_begun(&mut self, scene: Scene<'_>, step: &FightStep, sides: &Sides) {}

    fn fight_ended(&mut self, scene: Scene<'_>, battle: &Battle) {}

    fn check(&mut self, scene: Scene<'_>, check: &Check<'_>) {}

    fn timing(&mut self, scene: Scene<'_>, timing: &Timing) {}

    /// Something that does not fail the play, but that its author should know.
    fn warning(&mut self, warning: &Diagnostic) {}

    /// One replay of `--verify` has ended.
    fn replayed(&mut self, scene: Scene<'_>, replay: &Replay) {}

    /// A recording is about to be played from this world. It has no steps, and these calls instead.
    fn replay_begun(&mut self, scene: Scene<'_>) {}

    /// The recorded host left a text.
    fn noted(&mut self, scene: Scene<'_>, text: &str) {}

    /// A recorded command has been played, and has spawned these, if any.
    fn entered(&mut self, scene: Scene<'_>, entities: &[Entity]) {}

    /// The world's state or rules are about to be swapped for others.
    fn replacing(&mut self, scene: Scene<'_>) {}

    /// They have been, by a `load` for example.
    fn replaced(&mut self, scene: Scene<'_>, cause: &str) {}

    /// Only `finish` follows.
    fn replay_ended(&mut self, scene: Scene<'_>, summary: &ReplaySummary) {}

    /// A replay has measured what a replica is sent.
    fn measured(&mut self, scene: Scene<'_>, bandwidth: &Bandwidth) {}

    /// The last call, unless the play stopped on an error.
    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Error> {
        Ok(())
    }
}

/// One `expect` or `outcome`.
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    pub step: &'a Step,
    pub finding: Finding<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Finding<'a> {
    Formula { formula: &'a Value, value: Number, expected: Option<Number> },
    Outcome { answer: Answer, expected: Answer },
}

impl Check<'_> {
    pub fn held(&self) -> bool {
        match self.finding {
            Finding::Formula { value, expected: Some(expected), .. } => value == expected,
            Finding::Formula { value, expected: None, .. } => value != Number::ZERO,
            Finding::Outcome { answer, expected } => answer == expected,
        }
    }

    /// What was checked: the formula, or the call.
    pub fn subject(&self) -> String {
        match self.finding {
            Finding::Formula { formula, .. } => formula.to_string(),
            Finding::Outcome { .. } => self.step.title.clone(),
        }
    }
}

/// How long the frames of one step took by the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Timing {
    pub frames: usize,
    pub mean_ms: f64,
    pub median_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

/// How a play came out.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The world's time at the end.
    pub time: Time,
    /// How many checks were made.
    pub checks: u64,
    /// How many of them failed.
    pub failed: u64,
    /// A replay did not match the play.
    pub diverged: bool,
}

impl Summary {
    /// Whether every check held and every replay agreed.
    pub fn passed(&self) -> bool {
        self.failed == 0 && !self.diverged
    }
}

/// How a fight came out.
#[derive(Clone, Debug)]
pub struct Battle {
    pub length: Time,
    /// In the step's order.
    pub teams: Vec<Survivors>,
    pub ending: Ending,
}

#[derive(Clone, Debug)]
pub struct Survivors {
    pub team: String,
    pub living: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By the team at this place.
    Won(usize),
    /// Nobody is left.
    Draw,
    Timeout,
}

impl Battle {
    pub fn winner(&self) -> Option<&Survivors> {
        let Ending::Won(team) = self.ending else { return None };
        self.teams.get(team)
    }
}

/// A way to play a scenario differently that must not change how it comes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disturbance {
    Reload,
    Rollback,
    Slicing,
    /// It is compared with its own server, and not with the play.
    Replica,
}

impl Disturbance {
    /// Those that are compared with the play.
    pub const ALL: [Self; 3] = [Self::Reload, Self::Rollback, Self::Slicing];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reload => "reload",
            Self::Rollback => "rollback",
            Self::Slicing => "slicing",
            Self::Replica => "replica",
        }
    }

    /// It completes "a replay with ...".
    pub fn description(self) -> &'static str {
        match self {
            Self::Reload => "reloads between steps",
            Self::Rollback => "rollbacks between steps",
            Self::Slicing => "`advance` sliced differently",
            Self::Replica => "a replica behind a bad link",
        }
    }
}

#[derive(Debug)]
pub struct Replay {
    pub disturbance: Disturbance,
    pub result: Comparison,
}

#[derive(Debug)]
pub enum Comparison {
    Agreed,
    Diverged(Box<Diagnostic>),
    Skipped(Skip),
}

/// Why a replay would prove nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Checkpoint,
    Budget,
    Vanish,
    NoStep,
}

impl Skip {
    pub fn name(self) -> &'static str {
        match self {
            Self::Checkpoint => "checkpoint",
            Self::Budget => "budget",
            Self::Vanish => "vanish",
            Self::NoStep => "no_step",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Checkpoint => "reloads stop at a `checkpoint`, and the play begins with one",
            Self::Budget => "the play ran out of `advance_budget`, which is for each call",
            Self::Vanish => "an entity vanished, and each call probes for it",
            Self::NoStep => "the play has no step that it would change",
        }
    }
}

/// Shows that a replay is still at work.
#[derive(Clone, Default)]
pub(super) struct Heartbeat(pub(super) Option<std::sync::Arc<dyn Fn() + Send + Sync>>);

impl Observer for Heartbeat {
    fn step_begun(&mut self, scene: Scene<'_>, _: &Step) {
        self.progress(scene);
    }

    fn progress(&mut self, _: Scene<'_>) {
        self.0.iter().for_each(|beat| beat());
    }
}
