//! What a replay finds.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::save::{HashSection, Misfit, RELEASE};
use crate::time::Time;

/// What a [`Replay`](crate::Replay) has found so far.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// The commands that have been played, counted as [`Recording::commands`](crate::Recording::commands) does.
    pub commands: u64,
    /// The hashes that agreed.
    pub hashes: u64,
    /// The commands that were accepted when they were recorded, and are refused now.
    pub newly_refused: u64,
    /// The calls of a callback that have no recorded answer. Each goes as if the host had none.
    pub unanswered: u64,
    /// Where a hash first differed.
    pub divergence: Option<Divergence>,
    /// What the recorded worlds held that the rules have no place for.
    #[serde(serialize_with = "as_text")]
    pub dropped: Vec<Misfit>,
}

fn as_text<S: Serializer>(misfits: &[Misfit], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(misfits.iter().map(Misfit::to_string))
}

/// Where a [`Replay`](crate::Replay) first differs from its recording. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The game time of the last hash that agreed.
    pub from: Time,
    /// The game time of the first that did not.
    pub to: Time,
    /// The parts of the state that differ.
    pub sections: Vec<HashSection>,
    /// The command that made them differ, if there is only one between those hashes.
    pub command: Option<Culprit>,
    /// The release that made the recording, if that is another, and so may have had other faults.
    pub recorded_by: Option<String>,
}

/// The command of a [`Divergence`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Culprit {
    /// Its place among the recording's commands, from 1.
    pub number: u64,
    /// The method that was called, such as `use_ability`.
    pub name: &'static str,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = Vec::from_iter(self.sections.iter().map(|it| it.name())).join(", ");
        write!(f, "the replay first differs from the recording ")?;
        match self.from == self.to {
            true => write!(f, "at {}", self.to)?,
            false => write!(f, "between {} and {}", self.from, self.to)?,
        }
        if let Some(Culprit { number, name }) = self.command {
            write!(f, ", after command {number} (`{name}`)")?;
        }
        write!(f, ", in: {sections}")?;
        self.recorded_by.iter().try_for_each(|release| {
            write!(
                f,
                ". It was recorded by release {release} and this is {RELEASE}, \
                 so corrections between the two may be why"
            )
        })
    }
}
