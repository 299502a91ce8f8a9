//! Between a world and its [saved](crate::saved) form: snapshots, world saves, encodings and the state hash.
//!
//! [`capture`] writes an entity's record. To read one that is valid, [`fit`] resolves it against the
//! rules, and only then does [`install`] change the world.

mod capture;
mod codec;
#[cfg(feature = "files")]
mod files;
mod fit;
mod hash;
mod install;
mod restore;
mod take;
mod wording;
mod world;

pub use codec::Save;
#[cfg(feature = "files")]
pub use files::write_atomically;
pub use hash::{HashSection, StateHash};
pub use restore::Restore;
pub use world::{HandleMap, OnMisfit, WorldSave};
pub(crate) use world::{Rebuilt, rebuild};
