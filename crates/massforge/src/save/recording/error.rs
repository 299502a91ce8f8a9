//! Why a recording could not be made, opened or played.

use std::io;
use std::sync::Arc;

use crate::save::error::{Flaw, SaveError};

/// Why a recording could not be made, opened or played.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// The world has a recorder already, or is a replay's.
    #[error("the world is being recorded already, or is a replay")]
    Busy,
    /// The world has no recorder.
    #[error("the world is not being recorded")]
    NotRecording,
    /// The recorder keeps nothing to hand out.
    #[error("the recording goes to a writer, and is not kept in memory")]
    NotInMemory,
    /// The listener is running, perhaps in the middle of a pass.
    #[error("a recording cannot be started, taken or stopped from inside the listener")]
    Listening,
    /// The writer failed, or memory ran out. The recording ends there, and the world goes on.
    #[error("the recording could not be written: {0}")]
    Write(Arc<io::Error>),
    /// The bytes do not begin with the magic number.
    #[error("this is not a massforge recording: it does not begin with the magic number")]
    NotARecording,
    /// A later release of the engine wrote it.
    #[error(
        "recording format {found} is newer than this release, which reads up to format {newest}"
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The recording's format.
        found: u32,
        /// The newest one that can be read.
        newest: u32,
    },
    /// The world that it starts from is not whole, so nothing can be played.
    #[error(
        "the recording is cut short or damaged before the end of the world that it starts from"
    )]
    NoStart,
    /// Its checksums hold, but what it says cannot be played. The text says why.
    #[error("the recording cannot be played: {0}")]
    Invalid(String),
}

impl From<io::Error> for RecordingError {
    fn from(error: io::Error) -> Self {
        Self::Write(Arc::new(error))
    }
}

impl RecordingError {
    pub(crate) fn invalid(why: impl std::fmt::Display) -> Self {
        Self::unplayable(Flaw::new(why).into())
    }

    pub(crate) fn unplayable(error: SaveError) -> Self {
        match error {
            SaveError::Invalid(why) => Self::Invalid(why),
            other => Self::Invalid(other.to_string()),
        }
    }
}
