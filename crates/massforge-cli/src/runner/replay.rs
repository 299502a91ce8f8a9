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
    pub divergence: Option<Diagnostic>,
}
