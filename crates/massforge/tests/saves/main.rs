//! Snapshots, world saves, checkpoints and the state hash, through the public API.

mod checkpoints;
mod corruption;
mod definitions;
mod encodings;
mod files;
mod fixtures;
mod hashes;
mod ids;
mod mechanics;
#[cfg(target_os = "linux")]
mod memory;
mod netcode;
mod patches;
mod restores;
mod snapshots;
mod support;
mod travel;
mod tuning;
mod worlds;
