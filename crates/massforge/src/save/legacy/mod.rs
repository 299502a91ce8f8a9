//! The layouts that go by position: attribute snapshot 1, entity snapshots 1 to 4 and world save 1.
//!
//! Every field and variant here is frozen, and so is their order. Nothing but the encodings uses them:
//! what is read becomes a current record at once.

mod entity;
mod requests;
mod world;

pub(super) use self::entity::{AttributeSnapshot, EntitySnapshot};
pub(super) use self::requests::Request;
pub(super) use self::world::World;
