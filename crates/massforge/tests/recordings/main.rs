//! Commands, recordings and replays, through the public API.

mod commands;
mod files;
mod fixtures;
mod host;
mod other_rules;
mod replays;
