//! What a play leaves in its recording, so that a replay calls the entities by the same names.

use massforge::{Recorder, World};
use serde::{Deserialize, Serialize};

use super::resume::{Run, runs};
use super::state::Runner;
use crate::error::Error;

/// Tells these notes from a game's own.
const PREFIX: &str = "scenario ";

/// Recordings store it as JSON.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Note {
    /// The first of a play, with the names of the save that it starts from.
    Names(Vec<(String, Vec<Run>)>),
    /// What the next command's entities are called, and whether later steps know them so.
    Spawn {
        name: String,
        count: usize,
        binds: bool,
    },
    Checkpoint(String),
    /// It comes before the rollback.
    Rollback(String),
}

impl Note {
    pub(super) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text.strip_prefix(PREFIX)?).ok()
    }
}

pub(super) fn note(world: &mut World, note: impl FnOnce() -> Note) {
    if world.is_recording() {
        world.note(&[PREFIX, &serde_json::to_string(&note()).expect("it has no map")].concat());
    }
}

impl Runner<'_> {
    /// Records the play from here on.
    ///
    /// # Errors
    /// If the start cannot be written.
    pub fn start_recording(&mut self, recorder: Recorder) -> Result<(), Error> {
        self.world.start_recording(recorder).map_err(Error::new)?;
        let host = self.host.lock();
        let names = host.roster.iter().map(|(name, all)| (name.to_owned(), runs(&self.world, all)));
        let names = names.collect();
        note(&mut self.world, || Note::Names(names));
        Ok(())
    }

    /// Closes the recording, if there is one, and gives what of it is in memory.
    pub fn stop_recording(&mut self) -> Option<Result<Vec<u8>, Error>> {
        self.world.is_recording().then(|| self.world.stop_recording().map_err(Error::new))
    }
}
