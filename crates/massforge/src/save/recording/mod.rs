//! Recordings as bytes: their format, and how they are written and read.

mod entry;
mod error;
mod format;
mod plain;
mod reader;
mod recorder;

pub(crate) use entry::{Change, Entry, Place, RecordedCall, Verdict};
pub use error::RecordingError;
pub(crate) use plain::{PlainUse, Using};
pub(crate) use reader::Cursor;
pub use reader::{Ending, Recording};
pub(crate) use recorder::{Bookmark, Subject};
pub use recorder::{Hashes, Recorder};

/// What recordings say made them.
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");
