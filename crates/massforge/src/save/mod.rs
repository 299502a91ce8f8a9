//! Snapshots, whole-world saves, checkpoints and the state hash.
//!
//! One [`record`] describes an entity, by names and by time left, for snapshots and world saves
//! alike. It is written by [`capture`], and read in three steps: [`validate`] checks it by itself,
//! [`fit`] resolves it against the rules, and only then does [`install`] change the world.

mod capture;
mod codec;
mod error;
#[cfg(feature = "files")]
mod files;
mod fit;
mod hash;
mod install;
mod record;
mod restore;
mod shapes;
mod snapshot;
mod validate;
mod wording;
mod world;

pub use codec::{Save, SaveKind};
pub use error::{Misfit, SaveError};
#[cfg(feature = "files")]
pub use files::write_atomically;
pub use hash::{HashSection, StateHash};
pub use record::SavedEntity;
pub use restore::Restore;
pub(crate) use restore::RestoreRequest;
pub use snapshot::{AttributeSnapshot, EntitySnapshot, SnapshotFormat};
pub use world::{HandleMap, OnMisfit, WorldSave};
pub(crate) use world::{Rebuilt, rebuild};
