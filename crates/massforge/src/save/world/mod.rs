//! Whole-world saves.

mod bases;
pub(super) mod data;
pub(super) mod handle_map;
mod links;
pub(super) mod load;
pub(super) mod requests;
pub(super) mod rows;
mod write;
