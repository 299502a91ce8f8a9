//! The state in sections. Each file has one section's record, with its checks, capture, install and hash.
//!
//! A record goes by names, and counts time from the moment of saving: negative where a deadline has
//! passed but its work still waits. To save a new field, give it a tag in its section's record.
//! Capture, install and hash destructure exhaustively, so the compiler shows each place that it needs.

pub(super) mod abilities;
pub(super) mod attributes;
pub(super) mod casts;
pub(super) mod clock;
pub(super) mod common;
pub(super) mod context;
pub(super) mod effects;
pub(super) mod entities;
pub(super) mod links;
pub(super) mod local_clocks;
pub(super) mod mix;
pub(super) mod patch;
pub(super) mod payloads;
pub(super) mod record;
pub(super) mod regeneration;
pub(super) mod tags;
pub(super) mod values;
