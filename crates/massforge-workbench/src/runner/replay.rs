//! The replays of `--verify`, and how they can come out.

use massforge::Diagnostic;

/// A way to play a scenario differently that must not change how it comes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disturbance {
    Reload,
    Rollback,
    Slicing,
}

impl Disturbance {
    pub const ALL: [Self; 3] = [Self::Reload, Self::Rollback, Self::Slicing];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reload => "reload",
            Self::Rollback => "rollback",
            Self::Slicing => "slicing",
        }
    }

    /// It completes "a replay with ...".
    pub fn description(self) -> &'static str {
        match self {
            Self::Reload => "reloads between steps",
            Self::Rollback => "rollbacks between steps",
            Self::Slicing => "`advance` sliced differently",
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
