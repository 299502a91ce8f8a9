//! Snapshots, world saves, commands and recordings, their encodings, and the state hash.
//!
//! Each module uses only those before it:
//!
//! | Modules | Job |
//! |---|---|
//! | `kind`, `misfit`, `error`, `wording`, `files` | The vocabulary, and files |
//! | `codec` | Records of tagged fields, as bytes and as text |
//! | `sections` | Each part of the state: its record, checks, capture, install and hash |
//! | `snapshot`, `restore`, `world`, `hash` | One entity, and a whole world |
//! | `legacy` | The layouts that go by position, as conversions |
//! | `take`, `payload`, `embedded`, `encodings` | Choosing a format, and reading and writing it |
//! | `command`, `recording` | A host's calls, and a play as a list of them |

mod codec;
mod command;
mod embedded;
mod encodings;
mod error;
#[cfg(feature = "files")]
mod files;
mod hash;
mod kind;
mod legacy;
mod misfit;
mod payload;
mod recording;
mod restore;
mod sections;
mod snapshot;
mod take;
mod wording;
mod world;

pub(crate) use command::Resolver;
pub use command::{Command, SavedCommand};
pub use encodings::Save;
pub use error::SaveError;
#[cfg(feature = "files")]
pub use files::write_atomically;
pub use hash::{HashSection, StateHash};
pub use kind::{SaveKind, SnapshotFormat};
pub use misfit::{Misfit, MisfitKind, MisfitReason};
pub(crate) use recording::{
    Bookmark, Change, Cursor, Entry, Place, PlainUse, RELEASE, RecordedCall, Subject, Using,
    Verdict,
};
pub use recording::{Ending, Hashes, Recorder, Recording, RecordingError};
pub use restore::Restore;
pub use sections::common::SavedEntity;
pub use snapshot::{AttributeSnapshot, EntitySnapshot};
pub use world::data::WorldSave;
pub use world::handle_map::HandleMap;
pub use world::load::OnMisfit;
pub(crate) use world::load::{Destination, Rebuilt};
