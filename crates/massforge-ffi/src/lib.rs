//! The C ABI of massforge. Its interface is `include/massforge.h`, which is generated from this
//! source; Rust programs use the `massforge` crate instead.
//!
//! Every pointer arrives as one of the types in `pointers`, which only a foreign caller can make and
//! which carry that caller's promises. All the `unsafe` code is there, and where a callback is
//! called.

#![allow(unsafe_code)]
#![deny(clippy::undocumented_unsafe_blocks)]

mod actions;
mod bars;
mod callbacks;
mod clock;
mod commands;
mod documents;
mod entities;
mod events;
mod formulas;
mod hosted;
mod hud;
mod ids;
mod inspection;
mod listeners;
mod particulars;
mod payloads;
mod pointers;
mod recordings;
mod replica;
mod requests;
mod rollback;
mod rules;
mod saves;
mod server;
mod status;
mod values;
mod world;
