//! The C ABI of massforge. Its interface is `include/massforge.h`, which is generated from this
//! source; Rust programs use the `massforge` crate instead.
//!
//! Every pointer arrives as one of the types in `pointers`, which only a foreign caller can make and
//! which carry that caller's promises. All the `unsafe` code is there, in `growing`, and where
//! `callbacks` calls out.

#![allow(unsafe_code)]
#![deny(clippy::undocumented_unsafe_blocks)]

mod actions;
mod call;
mod callbacks;
mod checkpoints;
mod clock;
mod entities;
mod events;
mod growing;
mod handles;
mod hud;
mod ids;
mod mailbox;
mod pointers;
mod requests;
mod rules;
mod saves;
mod scalars;
mod shared_rules;
mod status;
mod world;
