//! What saves hold, as plain data that knows no world.
//!
//! One [`record`] describes an entity, by names and by time left, for snapshots and world saves
//! alike. [`validate`] checks it by itself, whatever the rules.

pub(crate) mod error;
mod kind;
pub(crate) mod lexicon;
pub(crate) mod misfit;
pub(crate) mod record;
pub(crate) mod shapes;
pub(crate) mod snapshot;
pub(crate) mod validate;

pub use error::SaveError;
pub use kind::SaveKind;
pub use misfit::{Misfit, MisfitKind, MisfitReason};
pub use record::SavedEntity;
pub use snapshot::{AttributeSnapshot, EntitySnapshot, SnapshotFormat};
